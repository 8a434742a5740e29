"""The command's log: lines for a person at a terminal, JSON for anything else."""

import json
import logging
import sys
from datetime import UTC, datetime

from gateway.language.secrets import redact
from gateway.settings.schema import Log

_handler = logging.StreamHandler()


class _Formatter(logging.Formatter):
    """We log no message text, but a library's error may quote some: so secrets are redacted here too."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message, fields = redact(super().format(record)), getattr(record, "fields", {})
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            return json.dumps({"time": time, "level": record.levelname.lower(), "message": message, **fields})
        return " ".join([self.formatTime(record), record.levelname, message, *(f"{k}={v}" for k, v in fields.items())])


def start_logging(settings: Log | None = None) -> None:
    as_json = settings is not None and (
        settings.format == "json" or (settings.format == "auto" and not sys.stderr.isatty())
    )
    _handler.setStream(sys.stderr)
    _handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[_handler])
    logging.getLogger("gateway").setLevel(settings.level.upper() if settings else logging.INFO)
