"""How long ago, in the short form that prompts use."""

from datetime import datetime

_UNITS = (("y", 365 * 86400, 2), ("mo", 30 * 86400, 2), ("d", 86400, 1), ("h", 3600, 1), ("m", 60, 1))


def ago(then: datetime, now: datetime) -> str:
    seconds = max(0, int((now - then).total_seconds()))
    for unit, length, least in _UNITS:
        if seconds >= least * length:
            return f"{seconds // length}{unit} ago"
    return f"{seconds}s ago"
