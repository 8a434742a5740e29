"""Search the ranking weights on a set of questions, and print the YAML to paste. Leaves your data alone."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import yaml

from gateway.cli.set_flags import add_set_arguments, set_from
from gateway.domain.errors import GatewayError
from gateway.evaluation.loading import load_set
from gateway.evaluation.sets import Sample
from gateway.evaluation.tuning import Tuned, tune
from gateway.processes.loop import run_loop
from gateway.settings import Settings


def add_arguments(parser: ArgumentParser) -> None:
    add_set_arguments(parser)
    parser.add_argument("--trials", metavar="N", type=int, default=30, help="how many to try (default: 30)")


def run(args: Namespace) -> int:
    if args.trials < 1:
        raise GatewayError("--trials must be 1 or more")
    samples, settings = set_from(args)
    tuned = run_loop(_tuned(samples, settings, args.trials, args.budget))
    # The report is comments, so that all of the output is YAML.
    for half, (before, after) in (("searched", tuned.searched), ("held out", tuned.held_out)):
        print(f"# Recall on the half that was {half}: {before:.1%} before, {after:.1%} after.")
    better = tuned.held_out[1] > tuned.held_out[0]
    if not better:
        print("# Nothing did better on the held-out half, so these are your present weights.")
    ranking = tuned.ranking if better else settings.ranking
    print(yaml.safe_dump({"ranking": ranking.model_dump(include={"relevance", "weights"})}, sort_keys=False), end="")
    return 0


async def _tuned(samples: Sequence[Sample], settings: Settings, trials: int, budget: int | None) -> Tuned:
    async with load_set(samples, settings) as loaded:
        return await tune(loaded, settings, trials, budget)
