"""What `import` and `export` share: their flags and their progress bars."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from tqdm import tqdm

from gateway.cli.options import add_settings_flags
from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.memory.ids import app_named, checked_id
from gateway.settings import Settings


def add_transfer_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--user", metavar="NAME", required=True, help="whose memory it is")
    parser.add_argument("--app", metavar="NAME", default="", help="the user's app, where auth.keys is set")
    parser.add_argument("--port", metavar="PORT", help="the port of the gateway that holds the data dir, if one does")
    add_settings_flags(parser, "data_dir")


def owner_from(args: Namespace, settings: Settings) -> Owner:
    if not args.user.strip():
        raise GatewayError("--user must not be empty")
    return Owner(app_named(args.app, settings.auth.keys, "--app"), checked_id(args.user, "--user"))


def bar(label: str, total: int | None = None, unit: str = " records") -> "tqdm[Any]":
    # Seldom where standard error is a log.
    interval = 0.1 if sys.stderr.isatty() else 10
    return tqdm(desc=label, total=total, unit=unit, unit_scale=unit == "B", mininterval=interval, file=sys.stderr)
