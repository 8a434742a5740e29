"""One more serving process, for `serve --workers`."""

import gc
import sys

from gateway.app import app_for
from gateway.cli.logs import start_logging
from gateway.domain.errors import GatewayError
from gateway.processes.children import Inheritance, from_parent
from gateway.processes.loop import run_loop
from gateway.server.serving import serving
from gateway.settings.live import LiveSettings


async def _serve(inherited: Inheritance) -> None:
    settings, origin, others = inherited.given
    start_logging(settings.log)
    async with serving(app_for(LiveSettings(settings, origin), others), inherited.listener) as server:
        gc.freeze()
        await server


if __name__ == "__main__":
    try:
        run_loop(_serve(from_parent()))
    except GatewayError as error:
        sys.exit(f"memory-gateway: {error}")
