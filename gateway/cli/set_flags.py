"""The arguments that `eval` and `tune` share."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from gateway.cli.settings_flags import add_config_flag, settings_from
from gateway.domain.errors import GatewayError
from gateway.evaluation.sets import Sample, read_set
from gateway.settings import Settings


def add_set_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", type=Path, help="LoCoMo's JSON, or records and questions as JSON or CSV"
    )
    parser.add_argument("--budget", metavar="N", type=int, help="tokens in all (default: the configured budgets)")
    add_config_flag(parser)


def set_from(args: Namespace) -> tuple[Sequence[Sample], Settings]:
    settings = settings_from(args)
    if args.budget is not None and not 0 <= args.budget <= settings.recall.max_budget:
        raise GatewayError(f"--budget must be from 0 to {settings.recall.max_budget} (recall.max_budget)")
    logging.getLogger("gateway").setLevel(logging.WARNING)
    return read_set(args.file), settings
