"""The soak's provider: a fixed set of scripts, so that it keeps nothing of a request but counts."""

import re
import threading
import time
from collections import Counter

from tests.support import Provider, answer, cut_stream, event, failure
from tests.support.provider import DONE

# A user's number, and a turn's.
_TOKEN = re.compile(r"zq(\d{3})[fqr]\d+", re.IGNORECASE)
# Long enough for a kill to find requests in flight.
_THINKING = 0.1


def owners_named(text):
    return [int(number) for number in _TOKEN.findall(text)]


class Tally:
    def __init__(self):
        self._counts, self._lock = Counter(), threading.Lock()

    def add(self, name, amount=1):
        with self._lock:
            self._counts[name] += amount

    def __getitem__(self, name):
        return self._counts[name]


class SoakProvider(Provider):
    def __init__(self, tally):
        super().__init__()
        self._tally = tally
        scripts = {
            "whole": lambda wire: answer(wire.headers["X-Soak-Reply"])(wire),
            "slow": _slow,
            "500": failure(500),
            "429": failure(429),
            "cut": cut_stream("Let me"),
            "dropped": lambda wire: wire.cut(),
        }
        self._tickets = {name: self.expect(self._watched(script)) for name, script in scripts.items()}

    def headers(self, script, user, reply):
        return self._tickets[script].headers | {"X-Soak-User": str(user), "X-Soak-Reply": reply}

    def _watched(self, script):
        def watched(wire):
            user, body = int(wire.headers["X-Soak-User"]), wire.received.body.decode()
            self._tally.add("prompts")
            self._tally.add("crossed prompts", any(owner != user for owner in owners_named(body)))
            self._tally.add(
                "prompts with recall", user in owners_named(body.partition("<memory>")[2].partition("</memory>")[0])
            )
            time.sleep(_THINKING)
            script(wire)

        return watched


def _slow(wire):
    wire.start()
    for word in re.findall(r"\S+\s*", wire.headers["X-Soak-Reply"]):
        wire.send(event({"content": word}))
        time.sleep(_THINKING / 4)
    wire.send(event(finish="stop") + DONE)
    wire.end()
