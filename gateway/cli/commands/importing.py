"""Import a user's memory from an export of this gateway, ChatGPT, Claude, Gemini, Open WebUI, LibreChat or Mem0."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import IO, Any

from gateway.cli.admin_client import call_admin
from gateway.cli.cost import running_gateways_model, show_estimate, tokens_to_import
from gateway.cli.finding import is_running
from gateway.cli.owner_flags import add_transfer_flags, owner_from
from gateway.cli.progress import bar, wait_until_indexed, wait_until_mined
from gateway.cli.settings_flags import settings_from
from gateway.cli.sources import opened
from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.mining.review.estimate import model_for_imports
from gateway.processes.loop import run_loop
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.storage import instructions, jobs
from gateway.transfer.formats.upload import Upload
from gateway.wiring.opening import open_parts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, a zip or a folder; - is standard input")
    parser.add_argument("--user", metavar="NAME", help="whose memory it is")
    parser.add_argument("--each-user", action="store_true", help="or: each user that the file names, under that id")
    add_transfer_flags(parser)


def run(args: Namespace) -> int:
    if (args.user is not None) == args.each_user:
        raise GatewayError("give either --user NAME or --each-user")
    settings = settings_from(args)
    owner = owner_from(args, settings)
    with opened(args.file) as file:
        upload = Upload(file, owner, args.each_user)
        if is_running(settings):
            run_loop(_send(file, upload, settings))
        else:
            # Before the stores are opened, which may download the model.
            with bar("Checking") as checked:
                total = upload.check(checked.update)
            if model := model_for_imports(settings):
                show_estimate(model, _tokens(upload))
            run_loop(_store(upload, total, settings))
    return 0


async def _send(file: IO[bytes], upload: Upload, settings: Settings) -> None:
    async def chunks() -> AsyncIterator[bytes]:
        file.seek(0)
        while chunk := file.read(2**18):
            yield chunk
            sent.update(len(chunk))
        sent.set_description("Sent; the gateway is storing it")

    owner, path = upload.owner, "/import/users" if upload.each_user else "/import"
    if model := (await running_gateways_model(settings, owner))[0]:
        upload.check()
        show_estimate(model, _tokens(upload))
    with bar("Sending", file.seek(0, os.SEEK_END), "B") as sent:
        answer = b"".join([chunk async for chunk in call_admin(settings, "POST", path, owner, chunks())])
    _report(tally := json.loads(answer))
    if tally["imported"]:
        print("The running gateway mines and indexes them in the background.")
        if "message" in tally["by_kind"]:
            print("Instructions that it finds in another product's chats are off until accepted in the console.")


async def _store(upload: Upload, total: int, settings: Settings) -> None:
    async with open_parts(LiveSettings(settings)) as parts:
        with bar("Storing", total) as stored:
            tally = await parts.importer.upload(upload, settings, datetime.now(UTC), stored.update)
        _report(tally)

        _, failed_before = await jobs.counts(parts.database)
        async with parts.worker.running():
            # In this order: a job's commit adds changes to index.
            await wait_until_mined(parts)
            await wait_until_indexed(parts)
        for user in tally.get("users", [upload.owner.user]):
            rules = await instructions.listed(parts.database, Owner(upload.owner.app, user), "active", 0, 10**6)
            if offered := sum(rule.offered for rule in rules):
                print(f"Instructions of {user!r} that are off until they are accepted in the console: {offered}.")
        if (failed := (await jobs.counts(parts.database))[1] - failed_before) > 0:
            raise GatewayError(f"all is stored, but {failed} mining jobs failed; the log above says why")


def _report(tally: dict[str, Any]) -> None:
    print(f"Records imported: {tally['imported']}. Already there: {tally['already_there']}.")
    if not any(tally.values()):
        print("Nothing in the file was there to import. Was its export cut short?")
    for user, its in tally.get("users", {}).items():
        print(f"  {user!r}: {its['imported']} imported, {its['already_there']} already there")
    if retired := tally.get("retired"):
        print(f"Memories that Mem0 has since changed or deleted: {retired}.")
    if left_out := tally.get("left_out"):
        whose = "naming no user" if "users" in tally else "other users'"
        print(f"Left out, as {whose} or marked not to be remembered: {left_out}.")


def _tokens(upload: Upload) -> int:
    return tokens_to_import(record for _, record in upload.records())
