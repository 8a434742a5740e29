"""In an append-only conversation, only what the model has not been shown is added."""

from dataclasses import replace

from gateway.domain.additions import Sent
from gateway.domain.caller import Caller
from gateway.domain.recall import ON_TOPIC, Recollection
from gateway.rewrite.block import inert
from gateway.settings.schema import Wording


def unseen(found: Recollection, caller: Caller, sent: Sent, places: int) -> tuple[Recollection, Caller]:
    seen = sent.shown
    # One that was shown before keeps its place, or each turn would reach further down.
    best = [entry for entry in found.memories if entry.kept and entry.reason == ON_TOPIC][:places]
    memories = [entry for entry in found.memories if entry in best or entry.reason != ON_TOPIC]
    left = replace(
        found,
        instructions=[row for row in found.instructions if row.id not in seen],
        orders=[one for one in found.orders if one.order.kind != "condition" or one.order.id not in seen],
        memories=[entry for entry in memories if entry.item.id not in seen],
        quotes=[entry for entry in found.quotes if entry.item.id not in seen],
        recent=[message for message in found.recent if message.id not in seen],
        resumed=[message for message in found.resumed if message.id not in seen],
        series=[message for message in found.series if message.id not in seen],
        working_memory={k: v for k, v in found.working_memory.items() if not _is_last_said(sent.text, k, v)},
    )
    return left, replace(caller, guidelines=tuple(line for line in caller.guidelines if line not in sent.text))


def still_standing(sent: Sent, wording: Wording) -> str:
    """What was sent, less what was taken back: if that becomes true again, it must be said again."""
    lines, label = sent.text.split("\n"), f"- {wording.outdated} "
    taken_back = [line.removeprefix(label) for line in lines if line.startswith(label)]
    taken_back += map(inert, sent.outdated.values())
    return "\n".join(line for line in lines if not any(text in line for text in taken_back))


def _is_last_said(text: str, name: str, value: str) -> bool:
    _, said, rest = text.rpartition(f"\n{name}: ")
    return bool(said) and rest.partition("\n")[0].rstrip(".") == inert(value).rstrip(".")
