"""Run the gateway."""

import asyncio
import gc
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.applications import Starlette

from gateway.app import create_app
from gateway.cli.logs import start_logging
from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.domain.errors import GatewayError
from gateway.server.serving import address, bind, run_loop, serving
from gateway.settings import Settings
from gateway.upstream.routes import OPENAI_URL

log = logging.getLogger(__name__)
_OPEN_FILES = 65_536
# Work that runs for as long as the server does.
Beside = Callable[[Starlette], Awaitable[None]]


def add_arguments(parser: ArgumentParser) -> None:
    add_settings_flags(parser)


def run(args: Namespace) -> int:
    serve(settings_from(args))
    return 0


def serve(settings: Settings, beside: Beside | None = None) -> None:
    start_logging(settings.log)
    _allow_many_connections()
    run_loop(_serve(settings, beside))


async def _serve(settings: Settings, beside: Beside | None) -> None:
    with bind(settings.server.host, settings.server.port) as listener:
        if not (settings.auth.keys or ip_address(listener.getsockname()[0]).is_loopback):
            if not settings.auth.allow_keyless:
                raise GatewayError(
                    f"refusing to listen on {settings.server.host} with no keys, since whoever reaches the port could "
                    "use any user's memory. Set auth.keys, or auth.allow_keyless if the network is closed."
                )
            log.warning("Listening beyond this machine: whoever can reach the port can use any user's memory.")
        log.info("Starting, with data in %s", settings.storage.directory)
        async with serving(app := create_app(settings), listener) as server:
            path = "/v1" if settings.identity.default_user else "/u/{user}/v1"
            provider = urlsplit(settings.upstream.url or OPENAI_URL).netloc.rpartition("@")[2]
            log.info("Ready. Set a client's base URL to %s%s; requests go on to %s", address(listener), path, provider)
            # What the start made lives for good, and each full collection would stall a request to look through it.
            gc.freeze()
            task = asyncio.ensure_future(beside(app)) if beside else None
            await server
            if task:
                task.cancel()


def _allow_many_connections() -> None:
    """A stream takes two sockets, and the usual limit of 1,024 open files is only a soft one."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < _OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 < hard < _OPEN_FILES else _OPEN_FILES, hard))
