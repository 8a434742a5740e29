"""Measure recall, tokens and latency on a set of questions. Calls no model, and leaves your data alone."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from gateway.cli.options import settings_from
from gateway.cli.server import run_loop
from gateway.domain.caller import Mode
from gateway.domain.errors import GatewayError
from gateway.evaluation.bench import load_set
from gateway.evaluation.scoring import score
from gateway.evaluation.sets import Sample, read_set
from gateway.settings import Settings

_ROW = "{:<18}{:>10}{:>9}{:>10}{:>8}{:>11}{:>8}"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="LoCoMo's JSON, or JSON Lines of records and questions")
    parser.add_argument("--budget", metavar="N", type=int, help="tokens in all (default: the configured budgets)")
    parser.add_argument(
        "--mode",
        metavar="M",
        nargs="+",
        action="extend",
        choices=get_args(Mode),
        help="a row for each of these: %(choices)s (default: recall.mode)",
    )
    parser.add_argument("--config", metavar="PATH", help="a YAML file, or a folder that `init` wrote")


def run(args: Namespace) -> int:
    settings = settings_from(args)
    if args.budget is not None and not 0 <= args.budget <= settings.recall.max_budget:
        raise GatewayError(f"--budget must be from 0 to {settings.recall.max_budget} (recall.max_budget)")
    modes = list(dict.fromkeys(args.mode or [settings.recall.mode]))
    samples = read_set(args.file)
    logging.getLogger("gateway").setLevel(logging.WARNING)
    run_loop(_report(samples, settings, modes, args.budget))
    return 0


async def _report(samples: Sequence[Sample], settings: Settings, modes: Sequence[Mode], budget: int | None) -> None:
    async with load_set(samples, settings) as bench:
        print(_ROW.format("mode", "questions", "recall", "complete", "tokens", "median ms", "p95 ms"), flush=True)
        for mode in modes:
            got = await score(bench, settings, mode, budget)
            if got.degraded:
                raise GatewayError(f"recall failed for {got.degraded} of the questions; the log above says why")
            costs = (f"{value:.0f}" for value in (got.mean_tokens, got.median_ms, got.p95_ms))
            print(_ROW.format(mode, got.questions, f"{got.recall:.1%}", f"{got.complete:.1%}", *costs), flush=True)
