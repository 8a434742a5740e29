"""Running an application on uvicorn."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette

from gateway.domain.errors import GatewayError
from gateway.server.head_limit import HeadLimit


def bind(host: str, port: int) -> socket.socket:
    """Done first, so that a taken port is reported before the model is downloaded."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise GatewayError(f"cannot listen on {host}:{port}: {error.strerror}. See --host and --port.") from error
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(app: Starlette, listener: socket.socket) -> AsyncIterator[asyncio.Task[None]]:
    """Yields the server's task, which ends on SIGINT or SIGTERM once open requests are done."""
    config = uvicorn.Config(
        app,
        # Run here instead, so that a failed start is one clear line and not a traceback.
        lifespan="off",
        http=HeadLimit,
        ws="none",
        log_config=None,
        # Paths hold user ids, and the provider's own Date and Server pass through.
        access_log=False,
        date_header=False,
        server_header=False,
        # Longer than clients keep an idle connection, so that they never reuse one as we close it.
        timeout_keep_alive=95,
    )
    server = uvicorn.Server(config)
    async with app.router.lifespan_context(app):
        # uvicorn raises the signal again when it is done, which would skip closing the stores.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        listener.listen(config.backlog)
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield task
        finally:
            server.should_exit = True
            await task
