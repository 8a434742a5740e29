"""The days that words name."""

import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.language import periods as reading
from gateway.language.dating import dated, undated
from gateway.language.periods import periods

# A Wednesday.
TODAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("yesterday", "2026-03-10"),
        ("anteontem", "2026-03-09"),
        ("this week", "2026-03-09 to 2026-03-15"),
        ("last week", "2026-03-02 to 2026-03-08"),
        ("na semana passada", "2026-03-02 to 2026-03-08"),
        ("in the past week", "2026-03-05 to 2026-03-11"),
        ("over the last couple of weeks", "2026-02-26 to 2026-03-11"),
        ("in the past few days", "2026-03-09 to 2026-03-11"),
        ("in the last 48 hours", "2026-03-09 to 2026-03-11"),
        ("nos últimos quinze dias", "2026-02-25 to 2026-03-11"),
        ("nos últimos dias", "2026-03-05 to 2026-03-11"),
        ("last month", "2026-02"),
        ("este mês", "2026-03"),
        ("ano passado", "2025"),
        ("last weekend", "2026-03-07 to 2026-03-08"),
        ("on Monday", "2026-03-09"),
        ("last Wednesday", "2026-03-04"),
        ("na segunda-feira", "2026-03-09"),
        ("three days ago", "2026-03-08"),
        ("há duas semanas", "2026-02-25"),
        ("in November", "2025-11"),
        ("em março de 2024", "2024-03"),
        ("since Monday", "2026-03-09 to 2026-03-11"),
        ("desde janeiro", "2026-01-01 to 2026-03-11"),
        ("between March 2 and March 5", "2026-03-02 to 2026-03-05"),
        ("from Monday to Tuesday", "2026-03-09 to 2026-03-10"),
        ("from January to February", "2026-01-01 to 2026-02-28"),
        ("on 2025-12-31", "2025-12-31"),
    ],
)
def test_a_period(text, expected):
    assert [str(period) for period in periods(text, TODAY)] == [expected]


@pytest.mark.parametrize(
    ("text", "expected"), [("on Monday", "2026-03-16"), ("in January", "2027-01"), ("daqui a 3 dias", "2026-03-14")]
)
def test_a_period_ahead(text, expected):
    assert [str(period) for period in periods(text, TODAY, ahead=True)] == [expected]


@pytest.mark.parametrize("text", ["You may go.", "na segunda tentativa", "the last day of school", "on 2026-02-30"])
def test_no_period(text):
    assert periods(text, TODAY) == []


def test_a_relative_date_is_pinned_and_can_be_taken_off():
    pinned = dated("I moved yesterday.", TODAY)
    assert (pinned, undated(pinned)) == ("I moved yesterday. [yesterday: 2026-03-10]", "I moved yesterday.")


@pytest.mark.parametrize(
    "form, kind", [(pattern, kind) for pattern, _, kind in reading._FORMS], ids=range(len(reading._FORMS))
)
def test_no_form_is_hidden_by_the_look_for_cues(form, kind):
    # Its context is left out, since the generator cannot look behind.
    bare = re.sub(r"\(\?<[=!][^()]*\)", "", form.pattern).removesuffix(r"(?![\w'])")

    @settings(max_examples=20, derandomize=True, deadline=None, database=None)
    @given(st.from_regex(re.compile(re.sub(r"\(\?= .*?\$\)", "", bare), re.ASCII), fullmatch=True))
    def holds(text):
        assert reading._CUES[kind].intersection(reading._LETTERS.findall(text))

    holds()
