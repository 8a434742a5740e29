"""An order is read for the turn or the time that it names, and no text makes the reader raise."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from gateway.domain.orders import Trigger
from gateway.mining.orders import timed_orders
from tests.properties.examples import ANY_TEXT, examples

ZONES = st.sampled_from(["UTC", "Europe/Lisbon", "America/New_York", "Asia/Kathmandu", "Pacific/Kiritimati"]).map(
    ZoneInfo
)
# The nights on which the clocks change in Lisbon and New York, a leap day and a year's end.
AWKWARD = ["2026-03-29T01", "2026-10-25T01", "2026-03-08T07", "2026-11-01T06", "2028-02-29T00", "2027-01-01T00"]
MOMENTS = st.builds(
    lambda near, minutes, zone: (datetime.fromisoformat(f"{near}:00Z") + timedelta(minutes=minutes)).astimezone(zone),
    st.sampled_from(AWKWARD),
    st.integers(-120, 120) | st.integers(-3000, 3000),
    ZONES,
)
ENGLISH = {
    2: "two",
    6: "six",
    12: "twelve",
    17: "seventeen",
    21: "twenty-one",
    45: "forty five",
    70: "seventy",
    90: "ninety",
}
PORTUGUESE = {
    2: "duas",
    3: "três",
    14: "catorze",
    16: "dezesseis",
    25: "vinte e cinco",
    60: "sessenta",
    82: "oitenta e dois",
}
# What is to be said may itself look like a time.
QUOTED = st.sampled_from(["Kestrel", "in 9 turns", "at 5 pm", "every 2 replies", "Stop. Now!", "İstanbul ß 🎉"])
STYLES = st.sampled_from([str, str.lower, str.upper, lambda text: text.replace(" ", "  "), "Thanks! {}".format])
PIECES = [
    *("in", "after", "at", "every", "for the next", "on turn", "daqui a", "às", "when I say", "and", "from now"),
    *("0", "1", "12", "24", "99", "9999", "1.5", "9" * 400 + ".5", "٣", "²", "3rd", "a couple of", "half an hour"),
    *("turns", "mensagens", "seconds", "m", "h", "days", "weeks", "semanas", "7h99", "25:61", "pm", "midnight"),
    *("tomorrow", "tonight", "next Friday", "February 30", "29 February", "31/12/9999", "0001-01-01", "next year"),
    *("remind me", "say", '"', "'Kestrel'", ",", ".", ":", "\n", "stop", "cancel the reminder", "never mind"),
]  # fmt: skip


def counts(words):
    """A number, and one way to write it."""
    return st.integers(2, 999).map(lambda n: (n, str(n))) | st.sampled_from(list(words.items()))


def wordings(english, portuguese):
    """A sentence, and the number in it."""

    def written(templates, words):
        return st.builds(
            lambda template, count, quoted, style: (style(template.format(n=count[1], q=f'"{quoted}"')), count[0]),
            *(st.sampled_from(templates), counts(words), QUOTED, STYLES),
        )

    return written(english, ENGLISH) | written(portuguese, PORTUGUESE)


def triggers(text, said_at, turn=1):
    return [order.trigger for order in timed_orders(text, (), said_at, turn).values()]


@examples(100)
@given(
    wordings(
        ["In {n} turns, say {q}.", "Please say {q} {n} replies from now.", "After {n} more messages, reply with {q}."],
        ["Daqui a {n} mensagens, diga {q}.", "Depois de {n} respostas, escreva {q}."],
    ),
    MOMENTS,
    st.integers(1, 500),
)
def test_a_count_of_turns(wording, said_at, turn):
    text, count = wording
    assert triggers(text, said_at, turn) == [Trigger(kind="turn", after=count)]


@examples(50)
@given(
    wordings(["Every {n} replies, say {q}.", "Say {q} every {n} turns."], ["A cada {n} mensagens, diga {q}."]), MOMENTS
)
def test_a_repeating_order(wording, said_at):
    text, count = wording
    assert triggers(text, said_at) == [Trigger(kind="turn", after=count, every=count)]


@examples(50)
@given(st.integers(1, 30), st.integers(1, 30), MOMENTS)
def test_a_numbered_turn_counts_from_the_present_one(named, turn, said_at):
    expected = [Trigger(kind="turn", after=named - turn)] if named > turn else []
    assert triggers(f"On turn {named}, say 'Kestrel'.", said_at, turn) == expected


@examples(80)
@given(st.data(), st.sampled_from([("seconds", "segundos"), ("minutes", "minutos"), ("hours", "horas")]), MOMENTS)
def test_a_delay_is_elapsed_time_whatever_the_clocks_do(data, units, said_at):
    unit, unidade = units
    english = [f"In {{n}} {unit}, say {{q}}.", f"Remind me in {{n}} {unit} to say {{q}}."]
    text, count = data.draw(wordings(english, [f"Me lembre daqui a {{n}} {unidade} de dizer {{q}}."]))
    assert triggers(text, said_at) == [Trigger(kind="time", at=said_at.astimezone(UTC) + timedelta(**{unit: count}))]


@examples(200)
@given(st.integers(0, 23), st.sampled_from([0, 5, 30, 59]), st.booleans(), st.integers(0, 2), MOMENTS)
def test_a_clock_time_is_the_next_one_in_the_users_zone(hour, minute, tomorrow, spelling, said_at):
    day, dia = ("tomorrow ", "amanhã ") if tomorrow else ("", "")
    text = [
        f"Remind me {day}at {hour % 12 or 12}:{minute:02} {'am' if hour < 12 else 'pm'} to call Ana.",
        f"Remind me {day}at {hour:02}:{minute:02} to call Ana.",
        f"Me lembra {dia}às {hour}h{minute:02} de ligar para a Ana.",
    ][0 if spelling == 1 and hour in (10, 11) else spelling]  # "10:30" may be in the evening
    days = [said_at.date() + timedelta(ahead) for ahead in ([1] if tomorrow else [0, 1])]
    # In UTC, since times of one zone compare by their clock faces. A clock that goes back shows a time twice.
    moments = [datetime.combine(day, time(hour, minute), said_at.tzinfo) for day in days]
    moments = [(at.astimezone(UTC), max(at.astimezone(UTC), at.replace(fold=1).astimezone(UTC))) for at in moments]
    expected = min(at for twice in moments for at in twice if at > said_at)
    assert [trigger.at.astimezone(UTC) for trigger in triggers(text, said_at)] == [expected]


@examples(250)
@given(
    st.sampled_from(["", "Remind me ", "Say 'Kestrel' ", "Me lembra "]),
    st.lists(st.sampled_from(PIECES), max_size=8),
    ANY_TEXT,
    MOMENTS,
)
def test_any_text_gives_orders_for_the_future_or_none(lead, pieces, noise, said_at):
    text = f"{lead}{' '.join(pieces)} {noise}"
    orders = timed_orders(text, (), said_at, 3).values()
    for trigger in (order.trigger for order in orders):
        assert trigger.after > 0 or trigger.cue or trigger.at.astimezone(UTC) > said_at.astimezone(UTC)
