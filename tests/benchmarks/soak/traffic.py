"""The soak's users: what they say, what goes wrong, and which replies they got whole."""

import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPException
from queue import Queue

from tests.support import assistant, human

USERS, CLIENTS, PER_SECOND = 200, 8, 20
SUBJECTS = [
    ("My dog is called {}.", "What is my dog called?"),
    ("I work at a company named {}.", "Where do I work?"),
    ("I live in a village called {}.", "Where do I live?"),
    ("I'm allergic to a medicine called {}.", "Which medicine am I allergic to?"),
    ("My sister's name is {}.", "What is my sister's name?"),
    ("We decided to use {} for billing.", "What did we decide to use for billing?"),
    ("My favourite band is {}.", "What is my favourite band?"),
    ("I own a sailing boat named {}.", "What is the name of my boat?"),
]
# In a hundred requests.
FATES = {"whole": 88, "500": 2, "429": 2, "cut": 2, "dropped": 2, "hang-up": 4}


@dataclass(frozen=True, slots=True)
class Turn:
    user: int
    token: str
    text: str
    reply_token: str
    is_fact: bool

    @property
    def reply(self):
        return f"Very well, that goes under {self.reply_token} for now."


class Person:
    """A third each: resend the transcript, resend it and name the conversation, name it and send one message."""

    def __init__(self, number):
        self.number, self.random = number, random.Random(number)
        self.is_named, self.resends = number % 3 > 0, number % 3 < 2
        self.transcript, self.conversation = [], 0
        self.retry = None
        self._turns, self._told = 0, []

    def next_turn(self):
        if self.retry:
            return self.retry
        if len(self.transcript) >= 2 * self.random.randint(3, 12):
            self.transcript, self.conversation = [], self.conversation + 1
        self._turns += 1
        is_fact = not self._told or self.random.random() < 0.5
        token, reply = (f"Zq{self.number:03}{kind}{self._turns:04}" for kind in ("f" if is_fact else "q", "r"))
        if is_fact:
            statement, question = self.random.choice(SUBJECTS)
            self._told.append(question)
            text = statement.format(token)
        else:
            text = f"{self.random.choice(self._told)} Label the answer {token}."
        return Turn(self.number, token, text, reply, is_fact)


class Traffic:
    """Runs for the length of a `with` block."""

    def __init__(self, gateway, provider, tally):
        self._gateway, self._provider, self._tally = gateway, provider, tally
        self.acknowledged = []
        self.just_acknowledged, self.gateway_up, self._ended = (threading.Event() for _ in range(3))
        self._idle = Queue()
        for number in range(USERS):
            self._idle.put(Person(number))

    def __enter__(self):
        self.gateway_up.set()
        self._pool = ThreadPoolExecutor(CLIENTS)
        self._clients = [self._pool.submit(self._client, number) for number in range(CLIENTS)]
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._pool.shutdown()
        for client in self._clients:
            client.result()

    def _client(self, number):
        pace = random.Random(number)
        while not self._ended.is_set():
            if not self.gateway_up.wait(0.1):
                continue
            next_at = time.monotonic() + pace.uniform(0.5, 1.5) * CLIENTS / PER_SECOND
            person = self._idle.get()
            # A few turns in a row, so that one can arrive while the last is being mined.
            for _ in range(burst := pace.randint(1, 3)):
                if self.gateway_up.is_set():
                    self._take_turn(person)
            self._idle.put(person)
            self._ended.wait(next_at + (burst - 1) * CLIENTS / PER_SECOND - time.monotonic())

    def _take_turn(self, person):
        turn, kills = person.next_turn(), self._tally["kills"]
        [fate] = person.random.choices(list(FATES), FATES.values())
        messages = [*(person.transcript if person.resends else ()), human(turn.text)]
        self._tally.add("requests")
        self._tally.add(fate)
        try:
            got = self._reply(person, turn, messages, fate)
        except (OSError, HTTPException):
            got = None
        person.retry = None
        if got == turn.reply:
            person.transcript += [human(turn.text), assistant(got)]
            self.acknowledged.append(turn)
            self.just_acknowledged.set()
            return
        if fate == "whole":
            killed = kills != self._tally["kills"] or not self.gateway_up.is_set()
            self._tally.add("cut by a kill" if killed else "unexplained")
        # A lone message that repeats one whose reply was stored is, by contract, a new turn.
        if len(messages) > 1 or fate not in ("whole", "hang-up"):
            person.retry = turn

    def _reply(self, person, turn, messages, fate):
        """The text of the reply, if it came whole."""
        stream = fate in ("cut", "hang-up") or person.random.random() < 0.5
        headers = self._provider.headers("slow" if fate == "hang-up" else fate, person.number, turn.reply)
        headers["X-User-Id"] = user_id(person.number)
        # Every user has the same conversation ids.
        headers["X-Conversation-Id"] = f"chat-{person.conversation}" if person.is_named else None
        body = {"model": "scripted", "messages": messages, "stream": stream}
        with self._gateway.connected(body, headers) as connection:
            if fate == "hang-up" and person.random.random() < 0.5:
                time.sleep(person.random.uniform(0, 0.15))
                return None
            with connection.getresponse() as response:
                self._tally.add("degraded", response.headers["X-Memory-Status"] == "degraded")
                if response.status != 200 or fate == "hang-up":
                    return None
                return _streamed(response) if stream else json.load(response)["choices"][0]["message"]["content"]


def user_id(number):
    return f"user-{number}"


def _streamed(response):
    """Like the SDKs, it stops at the closing event."""
    text = ""
    for line in response:
        if line == b"data: [DONE]\n":
            return text
        if line.startswith(b"data: ") and line.endswith(b"\n"):
            text += json.loads(line[6:])["choices"][0]["delta"].get("content", "")
    return None
