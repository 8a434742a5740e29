"""The data dirs that are measured. They take minutes to build, so they are kept between runs."""

import hashlib
import shutil
from itertools import chain
from pathlib import Path

from tests.benchmarks.speed import corpus, servers

USER, MESSAGES = "ana", 10_000
_CROWD = 10_000


def named(work, kind, *made_from):
    """A folder whose name changes with all that shapes its content, so that a stale one is never used."""
    recipe = b"".join(file.read_bytes() for file in (*corpus.FILES, Path(__file__)))
    return work / f"{kind}-{hashlib.sha256(recipe + repr(made_from).encode()).hexdigest()[:12]}"


def usual(work, provider, messages, product=servers.OURS):
    """The user's messages, mined."""

    def fill(gateway):
        gateway.load(USER, corpus.history(messages, 0, planted=True))

    return _built(named(work, "usual", messages, product.fingerprint), provider, product, fill)


def larger(work, provider, messages):
    """Ten times the messages and memories; and 10,000 more users beside the first."""

    def long(gateway):
        more = corpus.memories(9 * _memories(gateway), 1)
        gateway.load(USER, chain(corpus.history(9 * messages, 1, mined=True), more))

    def crowded(gateway):
        for n in range(_CROWD):
            gateway.load(f"user-{n}", chain(corpus.history(10, n, mined=True), corpus.memories(1, n)))

    base = usual(work, provider, messages)
    return {
        name: _built(named(work, name, base.name), provider, servers.OURS, fill, base)
        for name, fill in {"long": long, "crowded": crowded}.items()
    }


def _built(folder, provider, product, fill, base=None):
    if not folder.exists():
        print(f"Building {folder}", flush=True)
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        if base:
            shutil.copytree(base, draft)
        with servers.serving(folder.parent, provider, draft, product, may_fetch=True) as gateway:
            fill(gateway)
            gateway.settle(every=0.5)
        draft.rename(folder)
    return folder


def _memories(gateway):
    count, after = 0, ""
    while True:
        page = gateway.admin("GET", f"/memories?user={USER}&status=all&limit=1000{after}")
        count += len(page["data"])
        if not page["has_more"]:
            return count
        after = f"&after={page['data'][-1]['id']}"
