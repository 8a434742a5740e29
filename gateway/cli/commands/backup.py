"""Copy the database as it is at one moment, also while a gateway serves. The copy is a data dir of its own."""

import shutil
from argparse import ArgumentParser, Namespace
from contextlib import aclosing
from pathlib import Path
from tempfile import mkdtemp

from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.domain.errors import GatewayError
from gateway.index.index import INDEX_FOLDER
from gateway.processes.loop import run_loop
from gateway.settings.schema import Storage
from gateway.storage.connect import DATABASE_FILE, connect, stored_format
from gateway.storage.copying import copy_all


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    add_settings_flags(parser, "data_dir")


def run(args: Namespace) -> int:
    folder, source = args.folder, settings_from(args).storage
    run_loop(check_holds_data(source))
    if folder.resolve().is_relative_to((source.directory / INDEX_FOLDER).resolve()):
        raise GatewayError(f"{folder} is inside the index, which a rebuild empties: name another folder")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(path.name != "lost+found" for path in folder.iterdir()):
            raise GatewayError(f"{folder} is not empty, and a backup replaces nothing: name a new folder")
        # Moved into place at the end, so that a failed backup never looks like a good one.
        draft = Path(mkdtemp(dir=folder, prefix="unfinished-"))
        try:
            copied = run_loop(copy(source, Storage(data_dir=draft, url=None)))
            (draft / DATABASE_FILE).chmod(0o600)
            (draft / DATABASE_FILE).rename(folder / DATABASE_FILE)
        finally:
            shutil.rmtree(draft)
    except OSError as error:
        raise GatewayError(f"cannot back up to {folder}: {error.strerror}") from error
    print(f"Backed up {copied} to {folder}.")
    return 0


async def check_holds_data(storage: Storage) -> None:
    if not await stored_format(storage):
        raise GatewayError(f"there is no data in {'the database at storage.url' if storage.url else storage.directory}")


async def copy(source: Storage, target: Storage) -> str:
    """Says what was copied."""
    async with aclosing(await connect(source, read_only=True)) as read, aclosing(await connect(target)) as written:
        counts = await copy_all(read, written)
        # Until then the rows are in SQLite's log, and not in its file.
        if not await written.scrub():
            raise GatewayError(f"another program has {target.directory / DATABASE_FILE} open")
    return f"{counts['messages']} messages and {counts['memories']} memories"
