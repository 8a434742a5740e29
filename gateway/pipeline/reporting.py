"""Counting, logging and tracing a request, once its reply has ended."""

import logging
from dataclasses import dataclass

from gateway.domain.caller import Owner
from gateway.pipeline.exchange import Bypass, Exchange
from gateway.pipeline.tracing import trace
from gateway.record.recorder import Receipt
from gateway.runtime import counting
from gateway.runtime.backlog import Backlog
from gateway.runtime.metrics import Metrics
from gateway.runtime.trace_writer import TraceWriter

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Reporter:
    traces: TraceWriter
    metrics: Metrics
    backlog: Backlog

    def finish(self, prepared: Exchange | Bypass, receipt: Receipt | None, provider_status: int) -> None:
        """However it ended. `provider_status` is 0 if the client left first."""
        guard, added = prepared.guard, prepared.tokens_added if isinstance(prepared, Exchange) else None
        # Only now, or mining would come before the reply's end.
        if receipt:
            self.backlog.wake()
        self.metrics.observe(prepared.status, guard.timings, added)
        fields = {"id": prepared.request.id, "status": prepared.status, "tokens": added or 0}
        log.info("request", extra={"fields": fields | {"added_ms": guard.added_ms, "provider_status": provider_status}})
        self._count(prepared, provider_status)
        if isinstance(prepared, Exchange) and prepared.request.settings.traces.count:
            kept = trace(prepared, receipt, provider_status)
            self.traces.add(prepared.caller.owner, kept, prepared.thread.erasure_noted)

    def _count(self, prepared: Exchange | Bypass, provider_status: int) -> None:
        request, nobody = prepared.request, Owner(prepared.request.envelope.app, "")
        # Many providers cannot count tokens, and clients expect that. Nor is a provider's state any one user's.
        if provider_status and not request.is_dry:
            self.traces.count(nobody, request.at, {f"{counting.PROVIDER}:{provider_status}": 1})
        counted = counting.of_request(prepared.status, provider_status)
        if isinstance(prepared, Exchange):
            counted += counting.of_exchange(
                prepared.tokens_added, prepared.guard.added_ms, prepared.placed.addition.shown
            )
            self.traces.count(prepared.caller.owner, request.at, counted, prepared.thread.erasure_noted)
        else:
            self.traces.count(nobody, request.at, counted)
