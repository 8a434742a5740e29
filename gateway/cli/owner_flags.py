"""What `import` and `export` share: whose data it is."""

from argparse import ArgumentParser, Namespace

from gateway.cli.settings_flags import add_settings_flags
from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.ids import app_named, checked_id
from gateway.settings import Settings


def add_transfer_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--app", metavar="NAME", default="", help="the user's app, where auth.keys is set")
    parser.add_argument("--port", metavar="PORT", help="the port of the gateway that holds the data dir, if one does")
    add_settings_flags(parser, "data_dir")


def owner_from(args: Namespace, settings: Settings) -> Owner:
    if args.user is not None and not args.user.strip():
        raise GatewayError("--user must not be empty")
    return Owner(app_named(args.app, settings.auth.keys, "--app"), checked_id(args.user or "", "--user"))
