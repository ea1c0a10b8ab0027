"""Who gets in, to what, and how much."""

import json
import shutil
from pathlib import Path

import pytest

from tests.flows import NOTICE, answer, write_documents, write_flow
from tests.interfaces.http.test_routes import code

ASK = {"docs": "docs", "questions": [NOTICE]}
BODIES = {verb: {"id": "q1"} for verb in ("accept", "take", "correct", "confirm", "reopen")}
BODIES["decisions"] = {"decisions": [{"verb": "accept", "id": "q1"}]}


def test_one_tenants_token_reaches_nothing_of_anothers(canon, tenants):
    client, north, south = tenants
    flow = write_flow({"a": answer(NOTICE), "b": {"uses": "approval"}}, tenant_id="north")
    waiting = canon("run", *flow, "--json", exits=3).json
    finished = client.post("/api/v1/ask", json=ASK, headers=north).json()["run_id"]
    client.post("/v1/items", json={"description": NOTICE}, headers=north)
    posed = {"item_id": 1, "spec": {"constraints": {"corpus_path": "docs"}}}
    reasoned = client.post("/v1/runs", json=posed, headers=north).json()["run_id"]

    paths = client.get("/openapi.json").json()["paths"]
    for path, method in ((p, method) for p in paths for method in paths[p] if "{" in p):
        for run_id in (waiting["run_id"], finished, reasoned, "latest"):
            url = path.format(run_id=run_id, other_id=run_id, item_id=1)
            url += "?id=q1" * path.endswith("/history")
            body = {} if method == "put" else BODIES.get(path.rpartition("/")[2])
            assert client.request(method, url, json=body, headers=south).status_code == 404, url
            assert client.request(method, url, json=body).status_code == 401, url
    assert client.get("/api/v1/runs", headers=south).json() == {"runs": []}
    assert client.get("/v1/items", headers=south).json()["total"] == 0
    assert client.post("/v1/runs", json=posed, headers=south).status_code == 404
    assert code(client.get("/api/v1/runs?tenant_id=north", headers=south)) == (403, "wrong_tenant")
    assert client.post("/api/v1/ask", json=ASK | {"docs": "../north/docs"}, headers=south).status_code == 403
    shutil.copy("flow.json", "south")
    body = dict.fromkeys(("flow_manifest", "inputs_fingerprint", "policy_fingerprint", "dataset_id"), "flow.json")
    headers = south | {"X-Agentic-Gate": "a", "X-Determinism-Level": "strict", "X-Policy-Fingerprint": "a"}
    ran = client.post("/api/v1/flows/run", json=body | {"run_mode": "live"}, headers=headers)
    assert code(ran) == (403, "wrong_tenant")

    approved = client.post(f"/api/v1/runs/{waiting['run_id']}/approve", json={"by": "Bo"}, headers=north).json()
    assert (approved["status"], approved["tasks"][0]["approval"]["by"]) == ("completed", "Ada")
    assert code(client.post(f"/api/v1/runs/{waiting['run_id']}/reject", headers=north)) == (409, "already_decided")


def test_no_path_leads_out_of_the_data_root(serve):
    write_documents(folder="root/inside")
    Path("root/link").symlink_to(Path("docs").resolve())
    client = serve("--data-root", "root", "--db-path", "root/runs.duckdb")
    assert client.post("/api/v1/ask", json=ASK | {"docs": "inside"}).status_code == 200
    for path in ("../docs", str(Path("docs").resolve()), "link", "link/lease.txt", "runs.duckdb.journals", "../absent"):
        spec = {"description": NOTICE, "constraints": {"corpus_path": path}}
        assert code(client.post("/api/v1/ask", json=ASK | {"docs": path})) == (403, "outside_data_root")
        assert client.post("/api/v1/ask", json=ASK | {"docs": "inside", "policy": path}).status_code == 403
        assert client.post("/v1/runs", json={"spec": spec}).status_code == 403


def test_without_tokens_only_this_machine_is_served(canon, serve):
    assert canon("serve", "--host", "0.0.0.0", "--json", exits=2).error_code == "tokens_needed"
    client = serve()
    for headers in ({"Host": "other.example"}, {"Origin": "http://other.example"}):
        assert code(client.get("/api/v1/runs", headers=headers)) == (403, "forbidden")
    client.post("/api/v1/ask", json=ASK, headers={"X-Tenant-Id": "north"})
    assert [len(client.get(f"/api/v1/runs?tenant_id={name}").json()["runs"]) for name in ("north", "local")] == [1, 0]


@pytest.mark.parametrize(("name", "token"), [("tokens.json", "a" * 20), (".tokens.json", "hunter2")])
def test_a_weak_or_exposed_token_stops_the_server_from_starting(canon, name, token):
    Path(name).write_text(json.dumps({"tokens": [{"token": token, "tenant_id": "a", "owner": "Ada"}]}))
    refused = canon("serve", "--tokens", name, "--port", 0, "--json", exits=2)
    assert refused.error_code == "bad_tokens"
    assert token not in refused.out + refused.err


def test_with_several_tenants_each_token_has_to_name_its_folder(canon):
    tokens = [{"token": name * 20, "tenant_id": name, "owner": name} for name in "ab"]
    Path(".tokens.json").write_text(json.dumps({"tokens": [tokens[0] | {"folder": "."}, tokens[1]]}))
    refused = canon("serve", "--tokens", ".tokens.json", "--port", 0, "--json", exits=2)
    assert (refused.error_code, "that of b has none" in refused.err) == ("bad_tokens", True)


def test_size_depth_and_rate_are_limited(serve):
    client = serve(CANON_MAX_CONFIG_BYTES="2000", RAR_API_RATE_LIMIT="4", RAR_API_TOKEN="shared")
    assert client.get("/v1/items", headers={"x-api-token": "wrong"}).status_code == 401
    client.headers |= {"x-api-token": "shared", "Content-Type": "application/json"}
    assert client.post("/api/v1/ask", json=ASK | {"questions": ["?" * 2000]}).status_code == 413
    assert client.post("/api/v1/ask", content=iter([b" " * 1500] * 2)).status_code == 413
    assert code(client.post("/api/v1/ask", content="[" * 100 + "]" * 100)) == (422, "too_deep")
    assert client.get("/api/v1/runs").status_code == 200
    limited = client.get("/api/v1/runs")
    assert code(limited) == (429, "rate_limited")
    assert 0 < int(limited.headers["Retry-After"]) <= 60
    assert client.get("/health").status_code == 200
