"""Saying what the mining model would cost, before the work starts."""

import json
from collections import Counter
from collections.abc import Iterable

from gateway.cli.admin_client import call_admin
from gateway.domain.caller import Owner
from gateway.mining.review.estimate import LONGEST, estimate
from gateway.settings import Settings
from gateway.transfer.records import MessageRecord, Record


async def running_gateways_model(settings: Settings, whose: Owner) -> tuple[str | None, int]:
    """The one that it has for imports, and the tokens that a remine would take."""
    answer = json.loads(b"".join([chunk async for chunk in call_admin(settings, "GET", "/mining", whose)]))
    return answer["model_for_imports"], answer["tokens_to_remine"]


def tokens_to_import(records: Iterable[Record]) -> int:
    turns, sizes = Counter[str](), Counter[str]()
    for record in records:
        if isinstance(record, MessageRecord) and record.role == "user" and not record.mined:
            turns[record.conversation] += 1
            sizes[record.conversation] += min(LONGEST, len(record.content))
    return estimate((count, sizes[conversation]) for conversation, count in turns.items())


def show_estimate(model: str, tokens: int) -> None:
    print(f"Having {model} review this takes up to about {tokens:,} tokens, within mining.daily_tokens.", flush=True)
