"""Export all that is held on a user, as JSON Lines that `import` reads back without loss."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import IO

from gateway.cli.admin_client import call_admin
from gateway.cli.finding import is_running
from gateway.cli.owner_flags import add_transfer_flags, owner_from
from gateway.cli.progress import bar
from gateway.cli.settings_flags import settings_from
from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.processes.loop import run_loop
from gateway.settings import Settings
from gateway.storage.connect import open_database, stored_format
from gateway.transfer.exporting import export_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", default="-", help="default: standard output")
    parser.add_argument("--user", metavar="NAME", required=True, help="whose memory it is")
    add_transfer_flags(parser)


def run(args: Namespace) -> int:
    settings = settings_from(args)
    owner = owner_from(args, settings)
    chunks = call_admin(settings, "GET", "/export", owner) if is_running(settings) else _read(settings, owner)
    try:
        with _output(args.file) as file:
            count = run_loop(_write(chunks, file))
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        raise GatewayError(f"cannot export to {args.file}: {error.strerror}") from error
    if not count:
        print(f"Nothing is held on {owner.user!r}.", file=sys.stderr)
    return 0


async def _read(settings: Settings, owner: Owner) -> AsyncGenerator[bytes, None]:
    """From the database alone, with neither the index nor the model."""
    if not await stored_format(settings.storage):
        raise GatewayError(f"there is no data in {settings.storage.directory}. See --data-dir and --config.")
    async with aclosing(await open_database(settings.storage)) as database:
        async for lines in export_file(database, owner):
            yield lines


async def _write(chunks: AsyncGenerator[bytes, None], file: IO[bytes]) -> int:
    async with aclosing(chunks):
        with bar("Exporting") as written:
            async for chunk in chunks:
                file.write(chunk)
                written.update(chunk.count(b"\n"))
            file.flush()
            return int(written.n)


@contextmanager
def _output(name: str) -> Iterator[IO[bytes]]:
    path = Path(name)
    if name == "-":
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    else:
        # Renamed at the end, so that a failed export never replaces a good one.
        path = path.resolve()
        descriptor, draft = mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with open(descriptor, "wb") as file:
                yield file
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
