"""Time zones by name."""

from functools import cache
from zoneinfo import ZoneInfo, available_timezones


def zone_named(name: str) -> ZoneInfo:
    """In any letter case, which ZoneInfo leaves to the file system. Raises ValueError."""
    try:
        return ZoneInfo(_keys().get("_".join(name.lower().split()), name))
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name[:60]!r} is not a time zone; give an IANA name, such as Europe/Lisbon") from None


@cache
def _keys() -> dict[str, str]:
    return {key.lower(): key for key in available_timezones()}
