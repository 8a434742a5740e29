"""Counters for Prometheus. No label holds anything that a client chose."""

from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_TOKENS = (50, 100, 200, 400, 800, 1600, 3200, 6400)
name = "memory_gateway_{}".format


class Metrics:
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(name("requests"), "Chat requests, by X-Memory-Status.", ["status"], registry=registry)
        self._stages = Histogram(
            name("stage_seconds"), "Time in each stage.", ["stage"], buckets=_SECONDS, registry=registry
        )
        self._tokens = Histogram(name("tokens_added"), "Tokens added to a request.", buckets=_TOKENS, registry=registry)
        self._cache = Counter(name("cache_lookups"), "Look-ups in the per-user cache.", ["result"], registry=registry)
        self._jobs = Gauge(name("jobs"), "Background work.", ["state"], registry=registry)
        self.backlog_seconds = Gauge(
            name("backlog_seconds"), "How long the oldest background work has waited.", ["queue"], registry=registry
        )
        self.rebuilding = Gauge(name("index_rebuilding"), "1 while the index is being rebuilt.", registry=registry)
        self._counted = {"hit": 0, "miss": 0}

    def observe(self, status: str, timings: Mapping[str, float], tokens: int | None) -> None:
        """`timings` are in milliseconds."""
        self._requests.labels(status).inc()
        for stage, milliseconds in timings.items():
            self._stages.labels(stage).observe(milliseconds / 1000)
        if tokens is not None:
            self._tokens.observe(tokens)

    def exposition(self, lookups: Mapping[str, int], jobs: Mapping[str, int]) -> bytes:
        for result, count in lookups.items():
            self._cache.labels(result).inc(count - self._counted[result])
        self._counted |= lookups
        for state, count in jobs.items():
            self._jobs.labels(state).set(count)
        return generate_latest(self._registry)


class MiningMetrics:
    """Apart, since the worker may be another process."""

    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        self.mining_tokens = Counter(name("mining_tokens"), "Tokens that the mining model used.", registry=registry)
        self.reviews = Counter(name("mining_reviews"), "Reviews, by how they ended.", ["outcome"], registry=registry)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)
