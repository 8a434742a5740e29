"""A PostgreSQL URL as a host gives it, made into one that asyncpg takes.

asyncpg sends each parameter that it does not know to the server as a setting, and the server refuses it.
"""

import os
import ssl
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

import certifi

from gateway.domain.errors import GatewayError

_TIMEOUT = 10
_OWN_ROOTS = "~/.postgresql/root.crt"
# These tune libpq, Prisma or another driver, and protect nothing.
_IGNORED = """keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout sslcompression
    fallback_application_name load_balance_hosts connection_limit pool_timeout socket_timeout statement_cache_size
    supa uselibpqcompat"""
# The values that we can honour, with the default first. Any other is refused, since it may be a demand.
_CHOICES = {
    "channel_binding": ("prefer", "disable", "require"),
    "gssencmode": ("prefer", "disable"),
    "pgbouncer": ("false", "true"),
    "require_auth": ("",),
    "requirepeer": ("",),
    "requiressl": ("0", "1"),
    "ssl": ("false", "0", "true", "1", "require"),
    "sslaccept": ("accept_invalid_certs", "strict"),
    "sslcertmode": ("allow",),
    "sslcrldir": ("",),
    "sslsni": ("1",),
}
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")


@dataclass(frozen=True, slots=True)
class Address:
    url: str = field(repr=False)
    timeout: int
    is_pooled: bool
    wants_channel_binding: bool


def read_url(url: str) -> Address:
    base, _, rest = url.partition("?")
    query = {name: value for name, value in parse_qsl(rest) if name not in _IGNORED.split()}
    chosen = {name: _take(query, name) or choices[0] for name, choices in _CHOICES.items()}
    for name, choices in _CHOICES.items():
        if chosen[name] not in choices:
            advice = f"must be {' or '.join(choices)}" if any(choices) else "is not supported"
            raise GatewayError(f"storage.url: {name} {advice}")
    timeout = _take(query, "connect_timeout") or "0"
    if not timeout.isdecimal():
        raise GatewayError("storage.url: connect_timeout must be a whole number of seconds")
    # Prisma's name for it. A pooler refuses search_path, so the default is left unsaid.
    if (schema := query.pop("schema", "public")) != "public":
        query["search_path"] = '"{}"'.format(schema.replace('"', '""'))
    query |= _tls(query, chosen)
    binds = chosen["channel_binding"] == "require"
    return Address(f"{base}?{urlencode(query)}", int(timeout) or _TIMEOUT, chosen["pgbouncer"] == "true", binds)


def _tls(query: dict[str, str], chosen: dict[str, str]) -> dict[str, str]:
    """The strictest mode that any parameter asks for, and the authorities to trust."""
    mode, roots = _take(query, "sslmode").replace("_", "-"), _take(query, "sslrootcert")
    modes = [mode.replace("no-verify", "require")] if mode else []
    if not set(modes) <= set(_SSL_MODES):
        raise GatewayError(f"storage.url: sslmode must be {' or '.join(_SSL_MODES)}")
    if chosen["ssl"] not in ("false", "0") or chosen["requiressl"] == "1":
        modes.append("require")
    # asyncpg has no channel binding. Checking the certificate and its name also keeps out a server in between.
    if chosen["channel_binding"] == "require" or chosen["sslaccept"] == "strict" or roots == "system":
        modes.append("verify-full")
    mode = max(modes, key=_SSL_MODES.index, default="")
    if mode.startswith("verify") and not roots and not os.path.exists(os.path.expanduser(_OWN_ROOTS)):
        if mode == "verify-ca":
            # Anyone can get a certificate from a public authority, and this mode checks no name.
            raise GatewayError("storage.url: sslmode=verify-ca needs sslrootcert, the file of your host's authority")
        roots = "system"
    if roots == "system":
        roots = ssl.get_default_verify_paths().cafile or certifi.where()
    elif roots and mode in _SSL_MODES[3:] and not os.path.isfile(roots):
        raise GatewayError("storage.url: sslrootcert names no file")
    return {name: value for name, value in (("sslmode", mode), ("sslrootcert", roots)) if value}


def _take(query: dict[str, str], name: str) -> str:
    """Out of the URL, or else from libpq's variable for it."""
    variable = "PG" + (name if name == "connect_timeout" else name.replace("_", "")).upper()
    return query.pop(name, "") or os.environ.get(variable, "")
