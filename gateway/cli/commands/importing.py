"""Import a user's memory from an export of this gateway, ChatGPT, Claude or Mem0, zipped or not."""

import json
import os
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from gateway.cli.admin_client import call_admin, is_running
from gateway.cli.cost import running_gateways_model, show_estimate, tokens_to_import
from gateway.cli.owner_flags import add_transfer_flags, owner_from
from gateway.cli.progress import bar, wait_until_indexed, wait_until_mined
from gateway.cli.settings_flags import settings_from
from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.mining.review.estimate import model_for_imports
from gateway.server.serving import run_loop
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.storage import jobs
from gateway.transfer.formats.upload import Upload
from gateway.wiring import open_parts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the format is detected; - is standard input")
    add_transfer_flags(parser)


def run(args: Namespace) -> int:
    settings = settings_from(args)
    owner = owner_from(args, settings)
    with _opened(args.file) as file:
        if is_running(settings):
            run_loop(_send(file, owner, settings))
        else:
            upload = Upload(file, owner)
            # Before the stores are opened, which may download the model.
            with bar("Checking") as checked:
                total = upload.check(checked.update)
            if model := model_for_imports(settings):
                show_estimate(model, tokens_to_import(upload.records()))
            run_loop(_store(upload, total, settings))
    return 0


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            file: IO[bytes] = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
            # It is read twice, which a pipe cannot be.
            if not file.seekable():
                pipe, file = file, stack.enter_context(TemporaryFile())
                shutil.copyfileobj(pipe, file)
        except IsADirectoryError:
            raise GatewayError(f"{name} is a folder: name the zip, or a file such as conversations.json") from None
        except OSError as error:
            raise GatewayError(f"cannot read {name}: {error.strerror}") from error
        yield file


async def _send(file: IO[bytes], owner: Owner, settings: Settings) -> None:
    async def chunks() -> AsyncIterator[bytes]:
        file.seek(0)
        while chunk := file.read(2**18):
            yield chunk
            sent.update(len(chunk))
        sent.set_description("Sent; the gateway is storing it")

    if model := (await running_gateways_model(settings, owner))[0]:
        (upload := Upload(file, owner)).check()
        show_estimate(model, tokens_to_import(upload.records()))
    with bar("Sending", file.seek(0, os.SEEK_END), "B") as sent:
        answer = b"".join([chunk async for chunk in call_admin(settings, "POST", "/import", owner, chunks())])
    _report(tally := json.loads(answer))
    if tally["imported"]:
        print("The running gateway mines and indexes them in the background.")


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
        if (failed := (await jobs.counts(parts.database))[1] - failed_before) > 0:
            raise GatewayError(f"all is stored, but {failed} mining jobs failed; the log above says why")


def _report(tally: dict[str, int]) -> None:
    print(f"Records imported: {tally['imported']}. Already there: {tally['already_there']}.")
    if not any(tally.values()):
        print("The file holds no records. Was its export cut short?")
    if left_out := tally.get("left_out"):
        print(f"Left out, as other users' or marked not to be remembered: {left_out}.")
