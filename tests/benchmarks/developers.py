"""What developers tell an agent, and the tasks that need it: python -m tests.benchmarks.developers FILE... [--show]

All of a file is said in one project, a conversation for each message. Then each task is set in a new conversation,
there and in another project.
"""

import sys
import tempfile
import tomllib
from pathlib import Path

from gateway.language.text import tokens
from tests.support import GatewayProcess, Provider

HERE, ELSEWHERE = {"X-Memory-Project": "first-repo"}, {"X-Memory-Project": "second-repo"}


def measure(gateway, path, show):
    cases, user = tomllib.loads(path.read_text("utf-8")), gateway.user()
    for number, case in enumerate([*cases["work"], *cases["person"], *cases["passing"]]):
        user.say(case["say"], f"chat {number}", headers=HERE)
    here, elsewhere = ([user.ask(case["task"], where).added for case in cases["work"]] for where in (HERE, ELSEWHERE))
    abroad = [user.ask(case["task"], ELSEWHERE).added for case in cases["person"]]
    said = {one["id"]: one["content"] for one in user.export("message")}
    kept = {said[id] for one in (*user.memories(status="all"), *user.instructions()) for id in one["messages"]}

    def holds(text, case):
        return case["shows"].casefold() in text.casefold()

    faults = {
        "not shown": [case for case, text in zip(cases["work"], here, strict=True) if not holds(text, case)],
        "shown in another project": [case for case in cases["work"] if holds("\n".join(elsewhere + abroad), case)],
        "of the person, not shown elsewhere": [
            case for case, text in zip(cases["person"], abroad, strict=True) if not holds(text, case)
        ],
        "one-off, and kept": [case for case in cases["passing"] if case["say"] in kept],
    }
    print(f"{path.name}: {round(sum(map(tokens, here)) / len(here))} tokens a task")
    for (name, wrong), kind in zip(faults.items(), ("work", "work", "person", "passing"), strict=True):
        print(f"  {name}: {len(wrong)} of {len(cases[kind])}")
        for case in wrong if show else ():
            print(f"      {case}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        gateway = GatewayProcess(Provider(), Path(folder)).start()
        try:
            for name in (name for name in sys.argv[1:] if name != "--show"):
                measure(gateway, Path(name), "--show" in sys.argv)
        finally:
            gateway.stop()


if __name__ == "__main__":
    main()
