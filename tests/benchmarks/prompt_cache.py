"""How much of each previous prompt a llama.cpp server reuses over one conversation, by placement.

llama-server -m MODEL.gguf --host 127.0.0.1 --port 8098 -c 8192 -np 1 --jinja
python -m tests.benchmarks.prompt_cache http://127.0.0.1:8098/v1
"""

import argparse
import json
import tempfile
from pathlib import Path
from types import SimpleNamespace
from urllib.request import Request, urlopen

from tests.support import Gateway, assistant, human, memory, system

ROOMS = ["kitchen", "cellar", "attic", "porch", "garage", "pantry", "study", "hallway", "laundry", "workshop"]
THINGS = ["lamps", "shelves", "windows"]
# Just over the 1,024 tokens at which `auto` starts to append.
HANDBOOK = "You help the people of one house. Answer briefly.\n" + "\n".join(
    f"If asked about the {thing} in the {room}, say who last checked them, what was found, and "
    "whether the owner should call someone about it this week."
    for room in ROOMS
    for thing in THINGS
)
MEMORIES = [
    memory("I cannot eat sesame.", category="constraint"),
    memory("Paying off the roof loan comes first this year.", category="priority"),
    memory("I live in a wooden house in Viljandi."),
    memory("My dog Pontu is a beagle."),
    memory("I cycle to work along the lake."),
    memory("My sister Maarja teaches chemistry."),
    memory("I grow tomatoes in a greenhouse."),
    memory("I play the accordion on Sundays."),
    memory("I prefer green tea to coffee.", category="preference"),
    memory("I am learning Portuguese.", category="goal"),
]
TURNS = [
    "Good morning.",
    "What could I cook tonight?",
    "Where could I walk my dog?",
    "Is the house hard to heat?",
    "How do I oil a bicycle chain?",
    "What gift would suit my sister?",
    "When should tomatoes be watered?",
    "Thanks, that helps.",
    "Suggest a tune to practise.",
    "I started swimming on Tuesdays.",
    "What should I drink after that?",
    "How can I learn a language faster?",
    "Should I buy a new sofa?",
    "Who checked the attic windows?",
    "I moved to Rakvere last week.",
    "Where do I live?",
    "What should I plant next?",
    "Does a beagle need a coat?",
    "Plan my Sunday.",
    "That is all for today.",
]


def converse(url, placement):
    """For each turn: the prompt's tokens, and how many of them came from the server's cache."""
    with tempfile.TemporaryDirectory() as folder:
        gateway = Gateway(SimpleNamespace(url=url), Path(folder), prompt={"placement": placement}).start()
        try:
            user, messages, counts = gateway.user(), [system(HANDBOOK)], []
            user.load(MEMORIES)
            for text in TURNS:
                messages.append(human(text))
                body = {"model": "local", "messages": messages, "max_tokens": 4, "temperature": 0}
                headers = {"Content-Type": "application/json", "X-User-Id": user.id}
                with urlopen(Request(f"{gateway.url}/v1/chat/completions", json.dumps(body).encode(), headers)) as got:
                    assert got.headers["X-Memory-Status"] == "injected"
                    reply = json.load(got)
                messages.append(assistant(reply["choices"][0]["message"]["content"]))
                counts.append((reply["usage"]["prompt_tokens"], reply["timings"]["cache_n"]))
            return counts
        finally:
            gateway.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url", help="the server's base URL, on loopback")
    url = parser.parse_args().url
    for placement in ("auto", "system"):
        sizes, cached = zip(*converse(url, placement), strict=True)
        shares = [min(1, reused / before) for before, reused in zip(sizes, cached[1:], strict=False)]
        print(
            f"{placement}: reused {sum(shares) / len(shares):.1%} of the previous prompt on average, "
            f"{min(shares):.1%} at least; read {sum(sizes[1:]) - sum(cached[1:])} tokens anew after turn 1; "
            f"prompts grew from {sizes[0]} to {sizes[-1]} tokens",
            flush=True,
        )


if __name__ == "__main__":
    main()
