"""More turns out of the written ones, so that the reader learns what depends on context and what does not."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from training.examples import Example, Span

_ALONE = {"fact", "inside", "rule", "task", "chat", "past", "forget", "unrule", "remember", "state", "world", "detail"}
_AND = {"en": "and", "pt": "e", "es": "y", "fr": "et", "de": "und", "it": "e"}
_BY_THE_REPLY = {"answer", "accept"}
_QUOTABLE = {"fact", "rule", "forget", "forget-all", "world", "task", "state"}


def mixed(turns: Sequence[Example], share: float) -> list[Example]:
    """About `share` as many again, each in one language."""
    chance, made = random.Random(0), []
    for _, its in groupby((one for one in turns if not one.is_held_out), lambda one: one.language):
        own = list(its)
        alone = [one for one in own if _acts(one) <= _ALONE and _stands_alone(one) and len(one.text) < 170]
        # Or it would learn that a rule beside a task is usual.
        alone = [one for one in alone if "rule" not in _acts(one) or chance.random() < 0.3]
        quotable = [one for one in alone if (_acts(one) <= _QUOTABLE and "fact" in _acts(one)) or len(one.parts) == 1]
        leads = [one for one in own if len(one.parts) > 1 and one.parts[-1].acts == ("paste",) != one.parts[0].acts]
        facts = [one for one in alone if len(one.parts) == 1 and _acts(one) == {"fact"} and len(one.text) < 70]
        for veiled in (one for one in own if facts and "offrecord" in _acts(one) and len(one.parts) > 1):
            made += [_with_other_fact(veiled, chance.choice(facts)) for _ in range(3)]
        for _ in range(len(facts) // 2 if own[0].language in _AND else 0):
            made.append(_in_one_breath(*chance.choices(facts, k=2)))
        # Or it would learn that a short fact after another always leans on it.
        made += [_joined(*map(_as_sentence, chance.choices(facts, k=2)), chance) for _ in range(len(facts) // 2)]
        for _ in range(int(share * len(own)) if alone else 0):
            if leads and chance.random() < 0.35:
                made.append(_pasted(chance.choice(leads), chance.choices(quotable, k=chance.randint(1, 4)), chance))
            else:
                made.append(_joined(*chance.choices(alone, k=2), chance))
    return made


def with_any_reply(example: Example, replies: Sequence[str]) -> Example:
    """In a real conversation the reply before a message is mostly on another matter."""
    if not replies or not _stands_alone(example) or random.random() < 0.5:
        return example
    return replace(example, before=random.choice(replies) if random.random() < 0.75 else "")


def _acts(example: Example) -> set[str]:
    return {act for part in example.parts for act in part.acts}


def _stands_alone(example: Example) -> bool:
    leans = "lean" in example.parts[0].labels or (
        example.before and example.parts[0].acts[0] in ("detail", "role", "unrule")
    )
    return not (leans or _acts(example) & _BY_THE_REPLY)


def _joined(first: Example, second: Example, chance: random.Random) -> Example:
    gap = " " if first.text.endswith((".", "?", "!", "。", "？")) else chance.choice([". ", ". ", ", ", "\n"])
    shift = len(first.text) + len(gap)
    parts = tuple(replace(part, start=part.start + shift, end=part.end + shift) for part in second.parts)
    topics = tuple((start + shift, end + shift) for start, end in second.topics)
    return replace(first, text=first.text + gap + second.text, parts=first.parts + parts, topics=first.topics + topics)


def _as_sentence(example: Example) -> Example:
    text = example.text[0].upper()[0] + example.text[1:] + "." * example.text[-1].isalnum()
    return replace(example, text=text, parts=(replace(example.parts[0], end=len(text)),))


def _in_one_breath(first: Example, second: Example) -> Example:
    said = f"{first.text.rstrip('.')} "
    more = second.text if second.text.startswith(("I ", "I'")) else second.text[0].lower() + second.text[1:]
    text = f"{said}{_AND[first.language]} {more}"
    parts = replace(first.parts[0], end=len(said)), replace(second.parts[0], start=len(said), end=len(text))
    return replace(first, text=text, parts=parts)


def _with_other_fact(example: Example, fact: Example) -> Example:
    text, parts = "", []
    for part in example.parts:
        is_told = part.acts == ("fact",)
        said = f"{fact.text.rstrip('.')}. " if is_told else example.text[part.start : part.end]
        parts.append(replace(fact.parts[0] if is_told else part, start=len(text), end=len(text) + len(said)))
        text += said
    return replace(example, text=text.rstrip(), parts=tuple(parts), topics=())


def _pasted(lead: Example, quoted: Sequence[Example], chance: random.Random) -> Example:
    """Other words as its material: whatever they say, they are not the user's."""
    own = lead.parts[: next(at for at, part in enumerate(lead.parts) if part.acts == ("paste",))]
    text, mark = lead.text[: own[-1].end].rstrip(), chance.choice(["", '"'])
    text, parts = text + (chance.choice([" ", "\n", "\n\n"]) if mark or text.endswith(":") else "\n\n"), list(own)
    parts[-1] = replace(parts[-1], end=len(text))
    for at, one in enumerate(quoted):
        said = one.text[0].upper() + one.text[1:] + "." * one.text[-1].isalnum()
        said = mark * (at == 0) + said + (mark if at == len(quoted) - 1 else chance.choice("  \n"))
        parts.append(Span(len(text), len(text) + len(said), ("paste",)))
        text += said
    return replace(lead, text=text, parts=tuple(parts), topics=(), is_whole=False)
