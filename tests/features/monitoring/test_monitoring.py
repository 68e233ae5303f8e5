"""Metrics, traces and JSON logs, of one job on a real server."""

import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from casework.features.monitoring import traces
from casework.testing import Reply
from support.listener import listening
from support.models import CLAUDE
from support.waiting import eventually


def test_a_job_shows_in_metrics_traces_and_logs(server):
    spans, sent = [], []

    def collect(request, body):
        sent.append(body)
        for it in ExportTraceServiceRequest.FromString(body).resource_spans:
            spans.extend(span for scope in it.scope_spans for span in scope.spans)
        return 200, b""

    looking = Reply(calls=[("look_up", {"order": 7})], input_tokens=100, output_tokens=10)
    server.script_models([looking, Reply("A private answer", input_tokens=200, output_tokens=20)])
    with listening(collect) as collector:
        server.environment |= {"OTEL_EXPORTER_OTLP_ENDPOINT": collector, "CASEWORK_LOG_FORMAT": "json"}
        server.add("modelled").write("broken", "import nowhere").start()
        job = server.at_rest(
            server.launch("asker", {"model": CLAUDE, "tools": True, "prompt": "A private prompt"})
        )
        eventually(lambda: len(spans) == 5)

    by_id = {it.span_id: it for it in spans}
    assert sorted((it.name, it.parent_span_id and by_id[it.parent_span_id].name) for it in spans) == [
        ("case asker", "invoke_agent asker"),
        ("chat claude-haiku-4-5", "case asker"),
        ("chat claude-haiku-4-5", "case asker"),
        ("execute_tool look_up", "case asker"),
        ("invoke_agent asker", b""),
    ]
    tokens = [
        one.value.int_value for it in spans for one in it.attributes if one.key == "gen_ai.usage.input_tokens"
    ]
    assert (len({it.trace_id for it in spans}), sorted(tokens)) == (1, [100, 200])
    assert b"private answer" not in b"".join(sent)

    families = text_string_to_metric_families(server.http.get("/metrics").text)
    found = {(it.name, *it.labels.values()): it.value for family in families for it in family.samples}
    assert found["casework_jobs", "completed"] == found["casework_ended_total", "case", "completed"] == 1
    assert found["casework_ended_total", "step", "completed"] == 3
    assert found["casework_spent_dollars", "asker", CLAUDE] == job["cost"] > 0
    assert found["casework_request_seconds_count", "/api/jobs/{job_id}", "200"] == 1

    lines = [json.loads(line) for line in server.log().splitlines() if line.startswith("{")]
    assert any(it["level"] == "error" and "nowhere" in it["message"] for it in lines)


@pytest.mark.parametrize(
    ("switch", "value"), [("OTEL_SDK_DISABLED", "TRUE"), ("OTEL_TRACES_EXPORTER", "none")]
)
def test_opentelemetrys_own_switches_turn_traces_off(monkeypatch, switch, value):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1")
    assert traces.is_wanted()

    monkeypatch.setenv(switch, value)

    assert not traces.is_wanted()
