"""Fill the configured database, which must be empty, from a backup or from another data dir."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gateway.cli.commands.backup import check_holds_data, copy
from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.processes.loop import run_loop
from gateway.runtime.data_dir import lock_data_dir
from gateway.settings.schema import Storage


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="what `backup` wrote, or a data dir")
    add_settings_flags(parser, "data_dir")


def run(args: Namespace) -> int:
    source, target = Storage(data_dir=args.folder, url=None), settings_from(args).storage
    run_loop(check_holds_data(source))
    with lock_data_dir(target.directory):
        copied = run_loop(copy(source, target))
    print(f"Restored {copied}. The gateway indexes them in the background when it starts; `reindex` does so now.")
    return 0
