"""Run the gateway."""

import asyncio
import gc
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from ipaddress import ip_address
from socket import socket
from urllib.parse import urlsplit

from starlette.applications import Starlette

from gateway.cli.logs import start_logging
from gateway.cli.processes.family import CAN_START_OTHERS, Family
from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.domain.errors import GatewayError
from gateway.processes.loop import run_loop
from gateway.server.serving import address, bind, serving
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.upstream.routes import OPENAI_URL

log = logging.getLogger(__name__)
_OPEN_FILES, _MOST_WORKERS = 65_536, 64
# Work that runs for as long as the server does.
Beside = Callable[[Starlette], Awaitable[None]]


def add_arguments(parser: ArgumentParser) -> None:
    add_settings_flags(parser)
    parser.add_argument(
        "--workers", metavar="N", type=int, default=1, help="processes that serve requests (default: 1)"
    )


def run(args: Namespace) -> int:
    if not 1 <= args.workers <= (_MOST_WORKERS if CAN_START_OTHERS else 1):
        raise GatewayError(f"--workers must be from 1 to {_MOST_WORKERS}, and on Windows 1")
    serve(settings_from(args), workers=args.workers)
    return 0


def serve(settings: Settings, beside: Beside | None = None, workers: int = 1) -> None:
    start_logging(settings.log)
    _allow_many_connections()
    run_loop(_serve(settings, beside, workers))


async def _serve(settings: Settings, beside: Beside | None, workers: int) -> None:
    async with AsyncExitStack() as stack:
        listener, live = stack.enter_context(bind(settings.server.host, settings.server.port)), LiveSettings(settings)
        _check_keys(settings, listener)
        log.info("Starting, with data in %s", settings.storage.directory)
        family = await stack.enter_async_context(Family(live).running()) if CAN_START_OTHERS else None
        # Only now, so that the other processes load their libraries meanwhile.
        from gateway.app import app_for

        app = app_for(live, family.others if family else None)
        server = await stack.enter_async_context(serving(app, listener))
        if family:
            await stack.enter_async_context(family.joining(listener, workers - 1))
        path = "/v1" if settings.identity.default_user else "/u/{user}/v1"
        provider = urlsplit(settings.upstream.url or OPENAI_URL).netloc.rpartition("@")[2]
        log.info("Ready. Set a client's base URL to %s%s; requests go on to %s", address(listener), path, provider)
        # What the start made lives for good, and each full collection would stall a request to look through it.
        gc.freeze()
        if beside:
            stack.callback(asyncio.ensure_future(beside(app)).cancel)
        await server


def _check_keys(settings: Settings, listener: socket) -> None:
    if settings.auth.keys or ip_address(listener.getsockname()[0]).is_loopback:
        return
    if not settings.auth.allow_keyless:
        raise GatewayError(
            f"refusing to listen on {settings.server.host} with no keys, since whoever reaches the port could "
            "use any user's memory. Set auth.keys, or auth.allow_keyless if the network is closed."
        )
    log.warning("Listening beyond this machine: whoever can reach the port can use any user's memory.")


def _allow_many_connections() -> None:
    """A stream takes two sockets, and the usual limit of 1,024 open files is only a soft one."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < _OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 < hard < _OPEN_FILES else _OPEN_FILES, hard))
