"""Logs and spans say what happened, and never what a document or a question says."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.flows import NOTICE, write_documents
from tests.scripted_model import ScriptedModel

PRIVATE = ("notice", "30 days", "lease")


@pytest.fixture
def collector():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def test_a_run_its_steps_and_its_model_calls_are_spans(canon_process, collector):
    address, bodies = collector
    with ScriptedModel() as model:
        asked = canon_process("ask", write_documents(), NOTICE, *model.flags(), OTEL_EXPORTER_OTLP_ENDPOINT=address)
    assert asked.code == 0
    sent = ExportTraceServiceRequest.FromString(b"".join(bodies)).resource_spans
    spans = {span.name.split()[0]: span for part in sent for scope in part.scope_spans for span in scope.spans}
    assert spans.keys() == {"invoke_workflow", "invoke_agent", "retrieval", "chat", "execute_tool"}
    assert spans["chat"].parent_span_id == spans["invoke_agent"].span_id
    assert spans["invoke_agent"].parent_span_id == spans["invoke_workflow"].span_id
    named = {attribute.key for attribute in spans["chat"].attributes}
    assert named >= {"gen_ai.provider.name", "gen_ai.response.model", "gen_ai.usage.input_tokens", "canon.run_id"}
    assert not any(text.encode() in b"".join(bodies) for text in PRIVATE)


def test_the_log_is_off_until_it_is_named_and_changes_no_result(canon, monkeypatch):
    command = ("ask", write_documents(), NOTICE, "--reader", "lexical", "--json")
    quiet = canon(*command, exits=0)
    monkeypatch.setenv("CANON_LOG_PATH", str(Path("canon.log").resolve()))
    logged = canon(*command, exits=0).json
    text = Path("canon.log").read_text()
    lines = [json.loads(line) for line in text.splitlines()]
    assert [line["event"] for line in lines] == ["run_started", "call_ended", "step_ended", "run_ended"]
    assert {line["canon.run_id"] for line in lines} == {logged["run_id"]}
    assert lines[-1]["canon.trace_hash"] == quiet.json["trace_hash"]
    assert not any(private in text for private in PRIVATE)


def test_a_log_that_cannot_be_written_is_reported_and_stops_no_run(canon_process):
    asked = canon_process("ask", write_documents(), NOTICE, "--reader", "lexical", CANON_LOG_PATH="absent/canon.log")
    assert asked.code == 0
    assert "Cannot write the log" in asked.err


def test_the_environment_names_the_service_and_the_protocol(canon_process, collector):
    address, bodies = collector
    command = "ask", write_documents(), NOTICE, "--reader", "lexical"
    given = {"OTEL_EXPORTER_OTLP_ENDPOINT": address, "OTEL_RESOURCE_ATTRIBUTES": "service.name=due-diligence"}
    unknown = canon_process(*command, **given, OTEL_EXPORTER_OTLP_PROTOCOL="http/json")
    assert (unknown.code, "No spans are sent" in unknown.err, bodies) == (0, True, [])
    canon_process(*command, **given)
    assert b"due-diligence" in bodies[0]
