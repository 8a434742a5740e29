"""What talk that directs nothing deletes or orders: python -m tests.benchmarks.strays FILE...

A file is LoCoMo's JSON, or JSON Lines with a "text" or a list of "messages" on each line. Every human turn in it goes
to a user who has memories.
"""

import json
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gateway.evaluation.sets import read_set
from tests.support import GatewayProcess, Provider, days_ago, message, waiting

KNOWN = [
    "My name is Odile and I live in Leeds.",
    "I work at Halden as a data analyst.",
    "I'm allergic to peanuts.",
    "My sister Ana lives in Oslo.",
    "I have diabetes.",
    "We use Postgres for the billing service.",
    "I have an interview at Brightwell next month.",
    "I prefer short emails.",
]


def chats(path):
    """Each is the messages of one user."""
    if path.suffix == ".json":
        for sample in read_set(path):
            yield [message(one.content, one.role, one.conversation) for one in sample.records]
        return
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line]
    yield from (row["messages"] for row in rows if "messages" in row)
    if prompts := [message(row["text"], conversation=f"c{n}") for n, row in enumerate(rows) if "text" in row]:
        yield prompts


def measure(gateway, path):
    turns, deleted, ordered = 0, [], []
    for said in chats(path):
        user, start = gateway.user(), datetime.now(UTC) - timedelta(days=1)
        user.load([message(text, conversation=text[:9], created_at=days_ago(2)) for text in KNOWN])
        known = {one["id"] for one in user.memories()}
        user.load([one | {"created_at": (start + timedelta(seconds=n)).isoformat()} for n, one in enumerate(said)])
        turns += sum(one["role"] == "user" for one in said)
        deleted += [one["text"] for one in user.memories(status="deleted") if one["id"] in known]
        ordered += [one["text"] for one in (*user.export("instruction"), *user.export("order"))]
    print(f"{path.name}: {turns} human turns deleted {len(deleted)} memories and left {len(ordered)} instructions")
    for text in (*deleted, *ordered):
        print(f"    {text[:150]!r}")


def main():
    # A whole file is mined in one wait.
    waiting.PATIENCE = 900
    with tempfile.TemporaryDirectory() as folder:
        gateway = GatewayProcess(Provider(), Path(folder)).start()
        try:
            for name in sys.argv[1:]:
                measure(gateway, Path(name))
        finally:
            gateway.stop()


if __name__ == "__main__":
    main()
