"""The memory-gateway command."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from gateway.cli.logs import start_logging
from gateway.domain.errors import GatewayError

# Each of our processes begins here. Imports and requests both make thousands of objects that are no garbage.
gc.set_threshold(20_000)

_COMMANDS = "serve worker run mcp demo init check import export backup restore reindex remine eval tune"
_FILES = {"import": "importing", "export": "exporting"}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="memory-gateway", description="Long-term memory for any LLM app.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('memory-gateway')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    # Only the one that is asked for, since loading them all takes a second.
    names, first = _COMMANDS.split(), list(sys.argv[1:] if argv is None else argv)[:1]
    names = [name for name in names if name in first] or names
    modules = {name: import_module(f"gateway.cli.commands.{_FILES.get(name, name)}") for name in names}
    for name, module in modules.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    args = parser.parse_args(argv)
    start_logging()
    try:
        return int(modules[args.command].run(args))
    except GatewayError as error:
        print(f"memory-gateway: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
