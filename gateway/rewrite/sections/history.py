"""HISTORY DATA, in words."""

from collections.abc import Sequence
from datetime import date

from gateway.domain.tallies import Tally
from gateway.language.text import tokens
from gateway.rewrite.block import Section, inert
from gateway.rewrite.draft import Draft

_MOST_DATES = 40


def add_history(draft: Draft, tallies: Sequence[Tally]) -> list[str]:
    """The figures, and then the newest entries that fit. Returns the texts that are shown."""
    block, note = draft.block, draft.settings.wording.left_out
    if tallies:
        block.note(Section.HISTORY, _covering(tallies[0]))
    for number, tally in enumerate(tallies):
        if not block.add(Section.HISTORY, f"{_covering(tally) + ' ' if number else ''}{_figures(tally)}", (0, number)):
            return []
    entries = sorted(dict.fromkeys(one for tally in tallies for one in tally.occasions), key=lambda one: one.day)
    texts = []
    for order, entry in reversed(list(enumerate(entries))):
        line = f"{entry.day}: {inert(entry.text)}"
        if draft.held.has_message(entry.text):
            continue
        if tokens(f"{line}\n{note}") > block.room(Section.HISTORY):
            block.add(Section.HISTORY, note, (1, -1))
            break
        block.add(Section.HISTORY, line, (1, order))
        texts.append(entry.text)
        # A sentence of a long message leaves the rest of it to be quoted.
        if entry.is_whole:
            draft.shown[entry.message] = entry.text
    return texts


def _covering(tally: Tally) -> str:
    period = tally.period
    return f"Counted from the records, {period.first} to {period.last} ({period.days} days)."


def _figures(tally: Tally) -> str:
    found, days = len(tally.occasions), tally.days
    counted = f"{tally.conversations} conversations, {tally.messages} messages."
    if not tally.activity:
        if not found:
            return f"{counted} No data for this period."
        return f"{counted} The user's words tell of {len(days)} days. {_trend(found, tally.before, 'messages')}"
    name = inert(tally.activity)
    if not found:
        return f'{counted} No data on "{name}": 0 times in this period. {_trend(0, tally.before, "times")}'.rstrip()
    return (
        f'{counted} The user told of "{name}" {found} times, on {len(days)} days: {_listed(days)}. '
        f"Longest streak: {tally.longest_streak} days in a row. Current streak: {tally.current_streak} days. "
        f"{_trend(found, tally.before, 'times')}"
    ).rstrip()


def _trend(now: int, before: int, unit: str) -> str:
    if not before:
        return ""
    direction = "up from" if now > before else "down from" if now < before else "level with"
    return f"Trend: {direction} {before} {unit} in the period before."


def _listed(days: Sequence[date]) -> str:
    return ("…, " if len(days) > _MOST_DATES else "") + ", ".join(map(str, days[-_MOST_DATES:]))
