"""Build the search index anew from the database."""

import json
from argparse import ArgumentParser, Namespace

from gateway.cli.admin_client import call_admin
from gateway.cli.commands.backup import check_holds_data
from gateway.cli.finding import is_running
from gateway.cli.progress import wait_until_indexed
from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.domain.errors import GatewayError
from gateway.processes.loop import run_loop
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.wiring.opening import open_parts


def add_arguments(parser: ArgumentParser) -> None:
    add_settings_flags(parser, "data_dir", "port")


def run(args: Namespace) -> int:
    settings = settings_from(args)
    run_loop(_ask_gateway(settings) if is_running(settings) else _rebuild(settings))
    return 0


async def _ask_gateway(settings: Settings) -> None:
    answer = json.loads(b"".join([chunk async for chunk in call_admin(settings, "POST", "/reindex", None)]))
    print(f"The running gateway indexes {answer['pending_jobs']} changes in the background: see /memory/v1/status.")


async def _rebuild(settings: Settings) -> None:
    await check_holds_data(settings.storage)
    async with open_parts(LiveSettings(settings)) as parts:
        if not parts.index.is_open:
            raise GatewayError(f"cannot open the index: {parts.faults.current['indexing']}")
        await parts.indexer.start_again()
        async with parts.worker.running():
            await wait_until_indexed(parts)
    print("The index is in line with the database.")
