"""A tally as JSON, for the admin API and for the model's tool."""

from typing import Any

from gateway.domain.history import Tally

_MOST_ENTRIES = 50


def as_figures(tally: Tally) -> dict[str, Any]:
    return {
        "from": str(tally.period.first),
        "to": str(tally.period.last),
        "days": tally.period.days,
        "conversations": tally.conversations,
        "messages": tally.messages,
        "activity": tally.activity or None,
        "times": len(tally.occasions),
        "times_in_the_period_before": tally.before,
        "dates": [str(day) for day in tally.days],
        "longest_streak": tally.longest_streak,
        "current_streak": tally.current_streak,
        "latest": [{"date": str(one.day), "text": one.text} for one in tally.occasions[-_MOST_ENTRIES:]],
    }
