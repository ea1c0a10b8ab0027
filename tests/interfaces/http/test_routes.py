"""Each route does what the command line does."""

import json
import subprocess
import sys
from pathlib import Path

from fastapi.testclient import TestClient

from canon.interfaces.http import create_app
from tests.flows import ABSENT, NOTICE, answer, write_documents, write_flow
from tests.test_manual import ROOT


def code(response):
    return response.status_code, response.json()["error"]["code"]


def declared(canon, **changes):
    """Writes a flow, and returns the body and the headers of a request to run it."""
    plan = canon("plan", *write_flow(**changes), "--json", exits=0).json
    body = {"flow_manifest": "flow.json", "dataset_id": "docs", "run_mode": "live"}
    body |= {"inputs_fingerprint": plan["plan_hash"], "policy_fingerprint": plan["policy_fingerprint"]}
    headers = {"X-Agentic-Gate": "ci", "X-Determinism-Level": plan["determinism_level"]}
    return body, headers | {"X-Policy-Fingerprint": plan["policy_fingerprint"]}


def test_the_checked_in_schema_is_the_applications():
    assert json.loads((ROOT / "docs/schemas/openapi.json").read_bytes()) == create_app().openapi(), "make schemas"


def test_the_kept_import_path_is_ready_once_it_has_a_store(monkeypatch):
    from bijux_canon_runtime.api.v1.app import app

    with TestClient(app) as client:
        assert client.get("/api/v1/health").json()["status"] == "ok"
        assert client.get("/api/v1/ready").status_code == 503
        assert code(client.get("/api/v1/runs")) == (503, "no_store")
        monkeypatch.setenv("AGENTIC_FLOWS_DB_PATH", "artifacts/runs.duckdb")
        assert client.get("/ready").json() == {"ready": True}
        Path("artifacts/runs.duckdb").write_text("no store")
        assert client.get("/ready").status_code == 503


def test_a_run_over_http_is_the_run_of_the_command_line(canon, serve):
    canon("keygen", "--out", "firm", exits=0)
    client = serve("--key", "firm.key")
    asked = client.post("/api/v1/ask", json={"docs": "docs", "questions": [NOTICE, {"question": ABSENT}]}).json()
    typed = canon("ask", "docs", NOTICE, ABSENT, "--reader", "lexical", "--json", exits=0).json
    assert (asked["trace_hash"], asked["results"]) == (typed["trace_hash"], typed["results"])
    run = f"/api/v1/runs/{asked['run_id']}"
    assert [run["run_id"] for run in client.get("/api/v1/runs").json()["runs"]] == [typed["run_id"], asked["run_id"]]
    assert client.get(run).json() == asked
    assert client.get(f"{run}/trace").json() == canon("inspect", "run", asked["run_id"], "--json").json
    assert client.get(f"{run}/diff/latest").json()["verdict"] == "acceptable"
    assert "<mark>30 days</mark>" in client.get(f"{run}/report").text
    Path("run.zip").write_bytes(client.get(f"{run}/export").content)
    canon("verify", "run.zip", "--key", "firm.pub", exits=0)
    checked = client.post("/api/v1/check", json={"docs": "docs", "statements": ["The notice period is 60 days."]})
    assert checked.json()["results"][0]["status"] == "contradicted"
    assert code(client.get("/api/v1/runs/nothing")) == (404, "unknown_run")
    assert code(client.post("/api/v1/ask", json={"docs": "docs", "questions": [" "]})) == (422, "bad_question")


def test_a_flow_runs_and_replays(canon, serve):
    client, (body, headers) = serve(), declared(canon, tenant_id="north")
    for mode in ("dry", "live", "observer"):
        ran = client.post("/api/v1/flows/run", json=body | {"run_mode": mode}, headers=headers).json()
        assert (ran["status"], ran["flow_id"], ran["artifact_count"]) == ("completed", "review", int(mode != "dry"))
    assert ran["results"][0]["answer"] == "30 days"
    again = {"run_id": ran["run_id"], "expected_plan_hash": ran["plan_hash"], "acceptability_threshold": "exact_match"}

    def replayed(**changes):
        return client.post("/api/v1/flows/replay?tenant_id=north", json=again | changes, headers=headers)

    assert replayed(observer_mode=False).json()["comparison"]["verdict"] == "acceptable"
    write_documents({"lease.txt": "The notice period is 60 days."})
    assert replayed(observer_mode=True).json()["status"] == "completed"
    changed = replayed(observer_mode=False).json()
    assert (changed["status"], changed["comparison"]["verdict"]) == ("failed", "unacceptable")
    assert code(replayed(observer_mode=True, expected_plan_hash="other")) == (409, "request_disagrees")


def test_a_flow_request_has_to_agree_with_the_flow(canon, serve):
    client, (body, headers) = serve(), declared(canon)

    def refusal(body=body, headers=headers, **request):
        response = client.post("/api/v1/flows/run", headers=headers, **(request or {"json": body}))
        assert response.json()["reason_code"] == "contradiction_detected"
        return response.status_code, response.json()["violated_contract"], response.json()["failure_class"]

    assert refusal(headers={}) == (406, "headers_required", "authority")
    assert refusal(headers=headers | {"X-Agentic-Gate": "a b"}) == (406, "headers_required", "authority")
    assert refusal(headers=headers | {"X-Determinism-Level": "x"}) == (406, "determinism_level_invalid", "authority")
    for name, value in (("X-Determinism-Level", "bounded"), ("X-Policy-Fingerprint", "other")):
        assert refusal(headers=headers | {name: value}) == (406, "headers_disagree", "authority")
    for key in ("inputs_fingerprint", "policy_fingerprint", "dataset_id"):
        assert refusal(body | {key: "other"}) == (409, "request_disagrees", "structural")
    assert refusal(body | {"more": 1}) == (422, "request_validation", "structural")
    assert refusal(headers=headers | {"Content-Type": "application/json"}, content=b"{")[:2] == (400, "request_parse")
    wrong = client.get("/api/v1/flows/run")
    assert (wrong.status_code, wrong.headers["Allow"]) == (405, "POST")
    assert client.get("/api/v1/runs").json() == {"runs": []}


def test_a_request_can_name_no_code_model_or_address(canon, serve):
    client = serve()
    for task in ({"uses": "exchange_rate"}, answer(NOTICE, reader="openai:m", base_url="http://127.0.0.1:9/v1")):
        body, headers = declared(canon)
        write_flow({"a": task})
        assert code(client.post("/api/v1/flows/run", json=body, headers=headers)) == (403, "not_offered")
    ask = {"docs": "docs", "questions": [NOTICE]}
    assert code(client.post("/api/v1/ask", json=ask | {"reader": "openai:m"})) == (403, "not_offered")
    assert code(client.post("/api/v1/ask", json=ask | {"base_url": "http://127.0.0.1:9"})) == (422, "bad_request")


def test_a_saved_question_is_reasoned_about_verified_and_replayed(serve):
    client = serve()
    item = client.post("/v1/items", json={"name": "notice", "description": ABSENT})
    path = f"/v1/items/{item.json()['id']}"
    assert (item.status_code, client.post("/v1/items", json={"name": "notice"}).status_code) == (201, 409)
    assert client.put(path, json={"description": NOTICE}).json() == {"id": 1, "name": "notice", "description": NOTICE}
    assert client.get("/v1/items").json() == {"items": [client.get(path).json()], "total": 1}
    made = client.post("/v1/runs", json={"item_id": 1, "spec": {"constraints": {"corpus_path": "docs"}}}).json()
    assert (made["answer"], made["verified"]) == ("30 days", True)
    run = f"/v1/runs/{made['run_id']}"
    assert client.get(run).json()["trace_id"] == made["trace_id"]
    assert client.get(f"{run}/manifest").json()["trace.jsonl"] == made["fingerprint"]
    assert client.get(f"{run}/trace").content == Path(made["run_dir"], "trace.jsonl").read_bytes()
    assert client.post(f"{run}/verify").json()["failures"] == []
    assert client.post(f"{run}/replay").json()["replayed_trace_fingerprint"] == made["fingerprint"]
    assert (client.delete(path).status_code, client.get(path).status_code) == (204, 404)
    assert "no item 1" in client.get(path).json()["detail"]
    assert client.post("/v1/items", json={"name": "x" * 9000}).status_code == 413
    assert client.post("/v1/items", content="<a/>", headers={"Content-Type": "application/xml"}).status_code == 415


def test_the_agent_briefs_on_a_text(serve):
    client = serve()
    done = client.post(
        "/v1/run", json={"text": "The rent is 900 EUR a month.", "task_goal": "Summarize the rent"}
    ).json()
    assert (done["success"], done["context_id"], done["error"]) == (True, "api-v1", None)
    assert done["result"]["result"]["citations"][0]["quote"] == "The rent is 900 EUR a month."
    refused = client.post("/run", json={"text": "", "task_goal": "Summarize"})
    assert (refused.status_code, refused.json()["code"]) == (400, "VALIDATION_ERROR")


def test_schemathesis_finds_no_server_error(canon, serve):
    client = serve(RAR_API_RATE_LIMIT="0")
    canon("ask", "docs", NOTICE, "--reader", "lexical", exits=0)
    Path("schemathesis.toml").write_text('[parameters]\n"path.run_id" = "latest"\n')
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{client.base_url}/openapi.json"]
    options = ["--checks", checks, "--phases", "fuzzing", "--max-examples", "15", "--seed", "1"]
    done = subprocess.run([*command, *options], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-6000:]
