"""Prometheus metrics. Counters are of this process, and gauges of the whole workspace."""

import collections
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.ledger import Ledger
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.model.errors import StorageError
from casework.core.model.money import NANOS
from casework.features.monitoring import store

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_LEVELS = {ids.JOB_ID_LENGTH: "job", ids.CASE_ID_LENGTH: "case"}
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, ledger: Ledger) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_OfLedger(ledger))
        self._ended = Counter(
            "casework_ended", "Jobs, cases and steps that have ended.", ["level", "status"], registry=registry
        )
        self._ended_by_agent = Counter(
            "casework_agent_ended",
            "The same for each agent.",
            ["agent", "level", "status"],
            registry=registry,
        )
        self._commits = Histogram(
            "casework_commit_seconds",
            "Commits, with their wait for their turn.",
            buckets=_SECONDS,
            registry=registry,
        )
        self._requests = Histogram(
            "casework_request_seconds",
            "Until an answer begins.",
            ["route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )

    def observe_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).observe(seconds)

    def hear(self, changes: ChangeSet) -> None:
        if changes.seconds:
            self._commits.observe(changes.seconds)
        counts = collections.Counter(
            (changes.agent_slugs.get(ids.job_of(its_id), ""), _LEVELS.get(len(its_id), "step"), status)
            for its_id, status in changes.ended
        )
        for (agent, level, status), number in counts.items():
            self._ended.labels(level, status).inc(number)
            self._ended_by_agent.labels(agent, level, status).inc(number)

    def text(self) -> bytes:
        """Return the metrics in Prometheus's format. This reads the ledger, so call it on a thread."""
        return generate_latest(self._registry)


class _OfLedger(Collector):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def collect(self) -> Iterator[Metric]:
        now = self._ledger.clock.now()
        try:
            it = self._ledger.read_now(store.figures, now)
        except StorageError:
            it = None
        yield GaugeMetricFamily(
            "casework_ledger_up",
            "Whether it can be read and written.",
            it is not None and not self._ledger.trouble,
        )
        if it is None:
            return
        for name, about, value in (
            ("open_questions", "In the inbox.", it.questions),
            ("running_cases", "They have a pass under way.", it.running),
            ("due_cases", "They wait for a pass.", it.due),
            (
                "overdue_seconds",
                "How long a case that is to resume has waited at most.",
                (now - (it.due_since or now)) / SECOND,
            ),
            ("runners", "Those of `casework runner`.", it.runners),
        ):
            yield GaugeMetricFamily(f"casework_{name}", about, value)
        jobs = GaugeMetricFamily("casework_jobs", "By status.", labels=["status"])
        for status, number in it.jobs.items():
            jobs.add_metric([status], number)
        dollars = GaugeMetricFamily(
            "casework_spent_dollars", "In all. A correction can lower it.", labels=["agent", "model"]
        )
        tokens = GaugeMetricFamily("casework_spent_tokens", "In all.", labels=["agent", "model", "direction"])
        for agent, model, cost, sent, got in it.spent:
            dollars.add_metric([agent, model], cost / NANOS)
            for direction, number in (("input", sent), ("output", got)) if model else ():
                tokens.add_metric([agent, model, direction], number)
        yield from (jobs, dollars, tokens)
        for name, about, labels, rows in (
            ("agent_jobs", "By agent and status.", ["agent", "status"], it.jobs_by_agent),
            ("agent_open_questions", "In the inbox, by agent.", ["agent"], it.questions_by_agent),
            ("open_alerts", "Those that are not over.", ["agent", "kind"], it.alerts),
        ):
            family = GaugeMetricFamily(f"casework_{name}", about, labels=labels)
            for *values, number in rows:
                family.add_metric([it or "" for it in values], number)
            yield family
