"""How time and memory grow with the input: python -m tests.benchmarks.growth [kinds] [places] [histories] [KIND ...]"""

import base64
import json
import random
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tests.benchmarks.speed import corpus
from tests.support import GatewayProcess, Provider, assistant, human, message, system, tool_call, tool_result
from tests.support.provider import completion
from tests.support.watching import watched

PROSE = " ".join(said["content"] for said in corpus.history(4000, 0))
RANDOM = random.Random(0)
KINDS = {
    "prose": PROSE.replace(". ", ".\n"),
    "one line": PROSE,
    "one word": "x",
    "digits": " ".join(str(RANDOM.randrange(10**4)) for _ in range(10**5)),
    "whitespace": " \t\n ",
    "CJK": "我的猫很喜欢在窗边睡觉。",
    "base64": base64.b64encode(RANDOM.randbytes(10**6)).decode(),
    "JSON": json.dumps([{"id": n, "key": f"k{n}", "tags": ["a", "b"]} for n in range(10**4)]),
    "tags": "<context></b>",
    "brackets": "[({",
    "quotes": "' a\"“ ",
    "password:": "password:",
}
PLACES = {
    "newest": lambda text: ([human(text)], "Noted."),
    "earlier": lambda text: ([human(text), assistant("Noted."), human("Go on.")], "Noted."),
    "system": lambda text: ([system(text), human("Go on.")], "Noted."),
    "tool result": lambda text: ([human("Read it."), tool_call("fetch"), tool_result(text)], "Noted."),
    "reply": lambda text: ([human("Write it.")], text),
}


def text_of(kind, megabytes):
    unit, size = KINDS[kind].encode(), megabytes * 10**6
    return "Notes: " + (unit * (size // len(unit) + 1))[:size].decode(errors="ignore") + " The end."


def history(length, tools):
    if tools:
        steps = [said for n in range(length // 2) for said in (tool_call("fetch", page=n), tool_result(f"Page {n}."))]
        return [human("Read them all."), *steps]
    return [(human, assistant)[n % 2](f"{n}. {PROSE[n * 20 : n * 20 + 200]}") for n in range(length + 1)]


def measure(name, user, messages, reply="Noted."):
    # Both are made beforehand, so that the clock sees only the gateway.
    body = json.dumps({"model": "scripted", "messages": messages}, ensure_ascii=False).encode()
    answer, times = completion(assistant(reply)), [time.perf_counter()]
    with watched(user.gateway) as cost:
        exchange = user.send(body, lambda wire: wire.respond(200, answer))
        exchange.upstream.body = b""
        times.append(time.perf_counter())
        user.gateway.settle()
        times.append(time.perf_counter())
        later = user.ask("What did I say in my notes?")
        times.append(time.perf_counter())
    spans = "".join(f"{end - start:9.2f}" for start, end in pairwise(times))
    statuses = "/".join(dict.fromkeys([exchange.memory_status, later.memory_status]))
    print(f"{name:34}{spans}{cost.longest_wait:9.2f}{cost.megabytes:9.0f}  {statuses}", flush=True)


def main(gateway, wanted):
    print(f"{'seconds':34}{'request':>9}{'mining':>9}{'recall':>9}{'others':>9}{'peak MB':>9}")
    gateway.user().ask("Is everything loaded?")
    for kind in [kind for kind in KINDS if kind in wanted] or KINDS:
        for place in PLACES if "places" in wanted else ["newest"] if "kinds" in wanted else []:
            for size in (1, 3, 10) if place == "newest" else (10,):
                measure(f"{kind}, {place}, {size} MB", gateway.user(), *PLACES[place](text_of(kind, size)))
    for length in (500, 5000) if "histories" in wanted else ():
        user, chat = gateway.user(), history(length, tools=False)
        measure(f"{length} messages, unknown", gateway.user(), chat)
        # Only a history's end is looked up, so the rest need not be stored.
        user.load([message(said["content"], role=said["role"]) for said in chat[-101:-1]])
        measure(f"{length} messages, known", user, chat)
        user, loop = gateway.user(), history(length, tools=True)
        measure(f"{length} tool steps, unknown", user, loop)
        measure(f"{length} tool steps, known", user, [*loop, tool_call("fetch"), tool_result("The last page.")])


if __name__ == "__main__":
    provider = Provider()
    with tempfile.TemporaryDirectory() as folder:
        process = GatewayProcess(provider, Path(folder), recall={"timeout": 2}).start()
        try:
            main(process, sys.argv[1:] or ["kinds", "histories"])
        finally:
            process.stop()
            provider.close()
