"""Read stored messages again with today's reader. What people set, edited, deleted or had forgotten stays so."""

import json
from argparse import ArgumentParser, Namespace

from gateway.cli.admin_client import call_admin
from gateway.cli.commands.backup import check_holds_data
from gateway.cli.cost import running_gateways_model, show_estimate
from gateway.cli.finding import is_running
from gateway.cli.progress import wait_until_indexed, wait_until_mined
from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.domain.caller import Owner
from gateway.ids import app_named, checked_id
from gateway.mining.review.estimate import LONGEST, estimate, model_for_imports
from gateway.processes.loop import run_loop
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.storage import jobs
from gateway.wiring.opening import open_parts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--user", metavar="NAME", dest="only", default="", help="default: all of the app's users")
    parser.add_argument("--app", metavar="NAME", default="", help="the app, where auth.keys is set")
    add_settings_flags(parser, "data_dir", "port")


def run(args: Namespace) -> int:
    settings = settings_from(args)
    whose = Owner(app_named(args.app, settings.auth.keys, "--app"), checked_id(args.only, "--user"))
    run_loop(_ask_gateway(settings, whose) if is_running(settings) else _remine(settings, whose))
    return 0


async def _ask_gateway(settings: Settings, whose: Owner) -> None:
    model, tokens = await running_gateways_model(settings, whose)
    if model:
        show_estimate(model, tokens)
    answer = json.loads(b"".join([chunk async for chunk in call_admin(settings, "POST", "/remine", whose)]))
    print(f"The running gateway reads {answer['messages']} messages in the background: see /memory/v1/status.")


async def _remine(settings: Settings, whose: Owner) -> None:
    await check_holds_data(settings.storage)
    async with open_parts(LiveSettings(settings)) as parts:
        if model := model_for_imports(settings):
            show_estimate(model, estimate(await jobs.sizes_of_mined(parts.database, whose, LONGEST)))
        async with parts.database.transaction(whose) as tx:
            count = await jobs.add_for_mined(tx, whose)
        async with parts.worker.running():
            await wait_until_mined(parts)
            await wait_until_indexed(parts)
    print(f"Read {count} messages again.")
