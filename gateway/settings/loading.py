"""Settings from a file or folder and from the environment, with errors that name the key."""

import os
import weakref
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from gateway.domain.errors import GatewayError
from gateway.settings.files import SHIPPED, merged, read_config
from gateway.settings.schema import Settings

Origin = tuple[Path | None, Mapping[str, Any]]
# Beside the settings and not in them, so that equal values compare equal wherever they came from.
_ORIGINS: dict[int, Origin] = {}
_PREFIX = "MEMORY_GATEWAY_"


def load_settings(config: str | os.PathLike[str] | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, then `config` (a file or folder), then the environment, then `overrides` (nested by section)."""
    values = read_config(Path(config)) if config is not None else {}
    values = merged(merged(values, _from_environment()), overrides or {})
    try:
        settings = Settings(**{str(key): value for key, value in values.items()})
    except ValidationError as error:
        raise GatewayError("bad settings:\n" + "\n".join(_explain(fault) for fault in error.errors())) from None
    _ORIGINS[id(settings)] = Path(config).absolute() if config is not None else None, overrides or {}
    weakref.finalize(settings, _ORIGINS.pop, id(settings))
    return settings


def origin_of(settings: Settings) -> Origin | None:
    """The arguments that `load_settings` made them from, if it did."""
    return _ORIGINS.get(id(settings))


def _from_environment() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, text in sorted(os.environ.items()):
        if name.startswith(_PREFIX) and "__" in name:
            value = _parse(name, text)
            for key in reversed(name.removeprefix(_PREFIX).lower().split("__")):
                value = {key: value}
            values = merged(values, value)
    return values


def _parse(name: str, text: str) -> Any:
    """Only lists and maps are read as YAML, so that a user called "no" or "007" stays text."""
    if text in ("", "null"):
        return None
    try:
        return yaml.safe_load(text) if text.startswith(("[", "{")) else text
    except yaml.YAMLError:
        raise GatewayError(f"{name} is not a valid list or map") from None


def _explain(fault: ErrorDetails) -> str:
    path = [str(part) for part in fault["loc"] if part != "[key]"]
    reason = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        known: Any = read_config(SHIPPED)
        for part in path[:-1]:
            known = known.get(part, {}) if isinstance(known, dict) else {}
        reason = "unknown key" + "".join(f"; did you mean {near}?" for near in get_close_matches(path[-1], known, 1))
    elif fault["type"] in ("tuple_type", "model_type"):
        reason = "must be a list" if fault["type"] == "tuple_type" else "must be a map of keys to values"
    return f"  {'.'.join(path)}: {reason}"
