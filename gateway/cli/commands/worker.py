"""Do background work for gateways on other machines that share its PostgreSQL."""

import asyncio
import logging
from argparse import ArgumentParser, Namespace

from gateway.cli.logs import start_logging
from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.domain.errors import GatewayError
from gateway.processes.children import stop_signal
from gateway.processes.loop import run_loop
from gateway.runtime.data_dir import lock_data_dir
from gateway.settings.live import LiveSettings
from gateway.wiring.core import open_core
from gateway.wiring.working import open_worker
from gateway.worker.upkeep import side_by_side

log = logging.getLogger(__name__)
# Seconds. No gateway can wake it.
_LOOK_EVERY = 0.1


def add_arguments(parser: ArgumentParser) -> None:
    add_settings_flags(parser, "data_dir")


def run(args: Namespace) -> int:
    settings = settings_from(args)
    if not settings.storage.url:
        raise GatewayError("worker needs storage.url, a PostgreSQL database. On SQLite, `serve` starts its own worker.")
    start_logging(settings.log)
    with lock_data_dir(settings.storage.directory):
        run_loop(_work(LiveSettings(settings)))
    return 0


async def _work(live: LiveSettings) -> None:
    async def look() -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            core.backlog.jobs_added.set()

    async with (
        open_core(live.current) as core,
        open_worker(core, live) as worker,
        worker.running(),
        side_by_side(live.follow(), look()),
    ):
        stop = stop_signal()
        log.info("Ready. Working on the database's jobs.")
        await stop.wait()
