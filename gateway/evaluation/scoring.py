"""How well some settings do on a loaded set. It changes nothing, so it can be run again with others."""

import json
import time
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from gateway.dialects.chat import Chat
from gateway.dialects.document import Document
from gateway.domain.caller import DEFAULT_APP, MemoryStatus, Mode
from gateway.evaluation.loading import LoadedSet
from gateway.identify.envelope import BaseUrl, Envelope
from gateway.language.text import tokens
from gateway.pipeline.exchange import ChatRequest, Exchange
from gateway.rewrite.block import inert
from gateway.rewrite.visible_text import VisibleText
from gateway.settings import Settings
from gateway.transcript.stored_form import stored_text
from gateway.upstream.routes import Provider

# Seconds. A busy machine must show in the latency, and not in the recall.
_PATIENCE = 60.0


@dataclass(frozen=True, slots=True)
class Score:
    questions: int
    # From 0 to 1: the mean share of a question's evidence that was shown whole; the questions that had all of it.
    recall: float
    complete: float
    mean_tokens: float
    median_ms: float
    p95_ms: float
    # Questions for which a part of recall failed.
    degraded: int


async def score(
    loaded: LoadedSet, settings: Settings, mode: Mode | None = None, budget: int | None = None, progress: bool = True
) -> Score:
    """With no `mode` or `budget`, those of the settings. What mines or indexes was fixed when the set was loaded."""
    mode = mode or settings.recall.mode
    settings = settings.model_copy(
        update={
            "identity": settings.identity.model_copy(update={"user_from": ("X-User-Id",)}),
            "recall": settings.recall.model_copy(update={"timeout": _PATIENCE}),
        }
    )
    shares, sizes, times, degraded = [], [], [], 0
    common = {"x-memory": "read-only", "x-memory-mode": mode, "x-memory-budget": "" if budget is None else str(budget)}
    # Each run pays for embedding its questions, as a live request does.
    loaded.parts.embedder.forget()
    loaded.parts.models.forget()
    for user, probe in tqdm(loaded.probes, desc=mode, unit="question", leave=False, disable=not progress):
        headers = common | {"x-user-id": user, "x-memory-scope": probe.scope}
        envelope = Envelope(
            DEFAULT_APP, {name: value.encode() for name, value in headers.items() if value}, BaseUrl(), {}
        )
        document = Document(json.dumps({"messages": [{"role": "user", "content": probe.text}]}).encode())
        request = ChatRequest(envelope, Chat(), document, Chat().read_prompt(document.value), Provider(None), settings)
        start = time.perf_counter()
        prepared = await loaded.parts.pipeline.prepare(request)
        times.append((time.perf_counter() - start) * 1000)
        added = prepared.placed.text if isinstance(prepared, Exchange) else ""
        shown = VisibleText([added])
        shares.append(np.mean([shown.has_text(inert(stored_text("user", text, settings))) for text in probe.evidence]))
        sizes.append(tokens(added))
        degraded += prepared.status == MemoryStatus.DEGRADED
    return Score(
        questions=len(shares),
        recall=float(np.mean(shares)),
        complete=float(np.mean([share == 1 for share in shares])),
        mean_tokens=float(np.mean(sizes)),
        median_ms=float(np.median(times)),
        p95_ms=float(np.percentile(times, 95)),
        degraded=degraded,
    )
