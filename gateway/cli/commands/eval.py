"""Measure recall, tokens and latency on a set of questions. Calls no model, and leaves your data alone."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import get_args

from gateway.cli.set_flags import add_set_arguments, set_from
from gateway.domain.caller import Mode
from gateway.domain.errors import GatewayError
from gateway.evaluation.loading import load_set
from gateway.evaluation.scoring import score
from gateway.evaluation.sets import Sample
from gateway.processes.loop import run_loop
from gateway.settings import Settings
from gateway.settings.values import respelled

_ROW = "{:<18}{:>10}{:>9}{:>10}{:>8}{:>11}{:>8}"


def add_arguments(parser: ArgumentParser) -> None:
    add_set_arguments(parser)
    parser.add_argument(
        "--mode",
        metavar="M",
        nargs="+",
        action="extend",
        type=lambda word: respelled(word, Mode),
        choices=get_args(Mode),
        help="a row for each of these: %(choices)s (default: recall.mode)",
    )


def run(args: Namespace) -> int:
    samples, settings = set_from(args)
    modes = list(dict.fromkeys(args.mode or [settings.recall.mode]))
    run_loop(_report(samples, settings, modes, args.budget))
    return 0


async def _report(samples: Sequence[Sample], settings: Settings, modes: Sequence[Mode], budget: int | None) -> None:
    async with load_set(samples, settings) as loaded:
        print(_ROW.format("mode", "questions", "recall", "complete", "tokens", "median ms", "p95 ms"), flush=True)
        for mode in modes:
            got = await score(loaded, settings, mode, budget)
            if got.degraded:
                raise GatewayError(f"recall failed for {got.degraded} of the questions; the log above says why")
            costs = (f"{value:.0f}" for value in (got.mean_tokens, got.median_ms, got.p95_ms))
            print(_ROW.format(mode, got.questions, f"{got.recall:.1%}", f"{got.complete:.1%}", *costs), flush=True)
