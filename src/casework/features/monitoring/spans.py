"""Turn jobs, cases and steps that have ended into OpenTelemetry spans.

A case can wait for weeks and change runners, so no span is open in memory. Each is made from its row when it
ends, and its id and its parent's follow from ours. Spans hold titles and figures, but no prompt or result.
"""

import hashlib
import os
from collections.abc import Iterable
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags
from ulid import ULID

from casework.core.model import ids
from casework.core.model.failure import Failure
from casework.core.model.money import NANOS
from casework.features.monitoring.store import Ended


class Exporter:
    def __init__(self) -> None:
        self._otlp = OTLPSpanExporter()
        self._resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "casework")})

    def send(self, ended: Iterable[Ended]) -> None:
        self._otlp.export([self._span(it) for it in ended])

    def _span(self, it: Ended) -> ReadableSpan:
        name, attributes = _described(it)
        attributes |= {"casework.id": it.id, "casework.status": it.status, "casework.cost": it.cost / NANOS}
        if is_failed := it.status == "failed":
            attributes["error.type"] = Failure.model_validate_json(it.error).type if it.error else "_OTHER"
        return ReadableSpan(
            name,
            _context(it.top_job_id, it.id),
            parent=_context(it.top_job_id, it.parent_id) if it.parent_id else None,
            resource=self._resource,
            attributes=attributes,
            kind=SpanKind.CLIENT if it.model else SpanKind.INTERNAL,
            status=Status(StatusCode.ERROR if is_failed else StatusCode.UNSET),
            start_time=(it.started_at or it.ended_at) * 1000,
            end_time=it.ended_at * 1000,
            instrumentation_scope=InstrumentationScope("casework"),
        )


def _context(top_job_id: str, its_id: str) -> SpanContext:
    span_id = int.from_bytes(hashlib.sha256(its_id.encode()).digest()[:8])
    return SpanContext(int(ULID.from_str(top_job_id)), span_id, False, TraceFlags(TraceFlags.SAMPLED))


def _described(it: Ended) -> tuple[str, dict[str, Any]]:
    """Return a span's name and attributes, following the conventions for generative AI where they have a word
    for it.
    """
    if len(it.id) == ids.JOB_ID_LENGTH:
        return f"invoke_agent {it.agent}", {
            "casework.level": "job",
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": it.agent,
        }
    if len(it.id) == ids.CASE_ID_LENGTH:
        return f"case {it.agent}", {"casework.level": "case", "casework.title": it.title}
    own = {"casework.level": "step", "casework.title": it.title}
    if it.model:
        provider, _, model = it.model.partition(":")
        return f"chat {model}", own | {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider,
            "gen_ai.request.model": model,
            "gen_ai.conversation.id": ids.case_of(it.id),
            "gen_ai.usage.input_tokens": it.input_tokens,
            "gen_ai.usage.cache_read.input_tokens": it.cached_tokens,
            "gen_ai.usage.output_tokens": it.output_tokens,
        }
    if it.is_tool_call:
        return f"execute_tool {it.title}", own | {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": it.title,
        }
    return it.title, own
