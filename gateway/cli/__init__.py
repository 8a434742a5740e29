"""The memory-gateway command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from gateway.cli.commands import (
    backup,
    check,
    demo,
    eval,
    exporting,
    importing,
    init,
    mcp,
    reindex,
    remine,
    restore,
    run,
    serve,
    tune,
)
from gateway.cli.logs import start_logging
from gateway.domain.errors import GatewayError

_COMMANDS = {
    "serve": serve,
    "run": run,
    "mcp": mcp,
    "demo": demo,
    "init": init,
    "check": check,
    "import": importing,
    "export": exporting,
    "backup": backup,
    "restore": restore,
    "reindex": reindex,
    "remine": remine,
    "eval": eval,
    "tune": tune,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="memory-gateway", description="Long-term memory for any LLM app.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('memory-gateway')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    args = parser.parse_args(argv)
    start_logging()
    try:
        return int(_COMMANDS[args.command].run(args))
    except GatewayError as error:
        print(f"memory-gateway: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
