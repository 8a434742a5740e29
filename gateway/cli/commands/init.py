"""Write a copy of the configuration to edit."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gateway.domain.errors import GatewayError
from gateway.settings.files import SHIPPED


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", type=Path, help="the folder to write; no file in it is replaced")


def run(args: Namespace) -> int:
    copies = {file: args.directory / file.relative_to(SHIPPED) for file in sorted(SHIPPED.rglob("*.yaml"))}
    if taken := [copy for copy in copies.values() if copy.exists()]:
        raise GatewayError(f"{taken[0]} exists already, so nothing was written")
    try:
        for file, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    except OSError as error:
        raise GatewayError(f"cannot write {error.filename}: {error.strerror}") from error
    print(f"Wrote {len(copies)} files. Edit {args.directory / 'gateway.yaml'}, then run:")
    print(f"  memory-gateway serve --config {args.directory}")
    return 0
