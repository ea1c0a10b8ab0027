"""What the workspace keeps from other tenants and other sites, and that it works behind a proxy."""

import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import duckdb
import httpx2
import pytest
from playwright.sync_api import expect

from tests.flows import NOTICE, answer, write_flow
from tests.ingest import files
from tests.interfaces.http.conftest import TOKENS
from tests.interfaces.http.test_routes import code
from tests.interfaces.http.workspace.steps import LEXICAL, ask, choose, sign_in

LEASE = files.pdf(files.line("The notice period is 30 days."))


def put(client, path, content=b"Text.", **more):
    return client.put("/workspace/file", params={"path": path, **more.pop("params", {})}, content=content, **more)


def test_no_tenant_reaches_anothers_work(canon, tenants):
    client, north, south = tenants
    assert put(client, "pdfs/lease.pdf", LEASE, headers=north).status_code == 204
    asked = {"docs": "pdfs", "questions": [NOTICE]}
    run_id = client.post("/api/v1/ask", json=asked, headers=north).json()["run_id"]
    unstarted = client.post("/workspace/runs", json=asked | {"docs": "absent"}, headers=north).json()["run_id"]
    client.post("/workspace/lists", json={"title": "Secret", "job": "question", "items": [NOTICE]}, headers=north)
    reads = ("", "/results/0", "/changes", "/request", "/source?name=lease.pdf", "/page?name=lease.pdf&number=1")
    bodies = {"stop": {}, "decision": {"approved": True}, "results": {"verb": "accept", "id": "q1"}}
    for read in reads:
        assert client.get(f"/workspace/runs/{run_id}{read}", headers=north).is_success, read
    for run in (run_id, unstarted, "latest"):
        for headers, status in ((south, 404), ({}, 401)):
            for read in reads:
                assert client.get(f"/workspace/runs/{run}{read}", headers=headers).status_code == status, read
            for verb, body in (dict.fromkeys(("resume", "discard", "update")) | bodies).items():
                assert client.post(f"/workspace/runs/{run}/{verb}", json=body, headers=headers).status_code == status

    own = client.post("/api/v1/ask", json=asked | {"docs": "docs"}, headers=south).json()["run_id"]
    for name in ("lease.pdf", "../../north/pdfs/lease.pdf"):
        refused = client.get(f"/workspace/runs/{own}/page", params={"name": name, "number": 1}, headers=south)
        assert code(refused) == (422, "unknown_source")
    for route in ("folder", "documents"):
        assert code(client.get(f"/workspace/{route}?path=../north", headers=south)) == (403, "outside_data_root")
    assert client.get("/workspace/folder?path=.", headers=south).json()["folders"] == ["docs"]
    assert [run["run_id"] for run in client.get("/workspace/runs", headers=south).json()["runs"]] == [own]
    assert "Secret" not in client.get("/workspace/lists?job=question", headers=south).text


def test_an_altered_record_is_not_shown(canon, serve):
    client = serve()
    run_id = canon("ask", "docs", NOTICE, *LEXICAL, "--json", exits=0).json["run_id"]
    with duckdb.connect(".canon/runs.duckdb") as store:
        store.execute("DELETE FROM event_log WHERE event_index = 2")
    assert client.get(f"/workspace/runs/{run_id}").json()["error"]["code"] == "record_damaged"


def test_an_upload_stays_in_its_root_and_replaces_nothing_unasked(serve):
    Path("root/docs").mkdir(parents=True)
    Path("root/link").symlink_to(Path("docs").resolve())
    client = serve("--data-root", "root", CANON_MAX_UPLOAD_BYTES="3000", CANON_MAX_CONFIG_BYTES="1000")
    for path in ("../a.txt", "/a.txt", ".hidden/a.txt", "a\\b.txt", "nul.txt", "a\u202etxt.pdf", "a" * 300 + ".txt"):
        assert code(put(client, path)) == (422, "bad_name"), path
    assert code(put(client, "link/new.txt")) == (403, "outside_data_root")
    for path in ("steps.py", "policy.json", "Makefile"):
        assert code(put(client, path)) == (422, "unsupported")
    assert code(put(client, "docs/a.txt", b"a" * 3001)) == (413, "too_large")
    assert code(put(client, "docs/a.txt", iter([b"a" * 2000] * 2))) == (413, "too_large")
    assert put(client, "docs/a.txt", b"a" * 3000).status_code == 204
    assert code(put(client, "docs/a.txt")) == (409, "name_taken")
    assert Path("root/docs/a.txt").read_bytes() == b"a" * 3000
    assert put(client, "docs/a.txt", params={"overwrite": True}).status_code == 204
    assert {path.name: path.read_bytes() for path in Path("root").rglob("*") if path.is_file()} == {"a.txt": b"Text."}
    missing = client.post("/api/v1/ask", json={"docs": "dosc", "questions": [NOTICE]})
    assert "Cannot read dosc" in missing.text


def test_nothing_is_uploaded_where_another_tenant_could_read_it(serve):
    Path("north").mkdir()
    Path(".tokens.json").write_text(json.dumps({"tokens": [TOKENS[0], TOKENS[1] | {"folder": "."}]}))
    client = serve("--tokens", ".tokens.json")
    for token in TOKENS:
        assert code(put(client, "a.txt", headers={"x-api-token": token["token"]})) == (403, "forbidden_upload")


def test_another_site_cannot_act_through_the_browser(canon, folder, serve, browser):
    canon("ask", folder({"lease.pdf": LEASE}, "pdfs"), NOTICE, *LEXICAL, exits=0)
    canon("run", *write_flow({"gate": {"uses": "approval"}, "terms": answer(NOTICE)}), exits=3)
    before, address = canon("runs", "--json").json["runs"], serve().base_url
    picture = f"{address}/workspace/runs/{before[1]['run_id']}/page?name=lease.pdf&number=1"
    Path("other.html").write_text(f'<img src="{picture}"><iframe src="{address}"></iframe>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path.cwd())) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        with browser.new_context() as context:
            (page := context.new_page()).goto(f"http://127.0.0.1:{other.server_port}/other.html")
            assert page.evaluate("document.images[0].naturalWidth") == 0
            assert page.frames[1].locator(".brand").count() == 0
            for path in (f"workspace/runs/{before[1]['run_id']}/update", "api/v1/runs/latest/approve"):
                with page.expect_response(f"{address}/{path}") as answered:
                    page.evaluate(
                        "url => fetch(url, {method: 'POST', mode: 'no-cors'}).catch(() => {})", f"{address}/{path}"
                    )
                assert answered.value.status == 403
            assert page.goto(picture).headers["content-type"] == "image/png"
        other.shutdown()
    assert canon("runs", "--json").json["runs"] == before


@pytest.fixture
def proxy():
    """Starts nginx with the manual's configuration, in front of a server, and gives the address under it."""
    if not (nginx := shutil.which("nginx")):
        pytest.skip("needs nginx on PATH")
    manual = (Path(__file__).parents[4] / "docs/service.md").read_text("utf-8")
    location = manual.partition("```nginx\n")[2].partition("```")[0]
    started = []

    def start(client):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        server = f"listen 127.0.0.1:{port}; {location.replace(':8000', f':{client.base_url.port}')}"
        http = f"access_log off; {folders} server {{ {server} }}"
        Path("nginx.conf").write_text(f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {http} }}")
        started.append(subprocess.Popen([nginx, "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"]))
        for _ in range(200):
            with suppress(httpx2.ConnectError):
                httpx2.get(f"http://127.0.0.1:{port}/canon/health", trust_env=False).raise_for_status()
                return f"http://127.0.0.1:{port}/canon/"
            time.sleep(0.05)
        pytest.fail("nginx did not start")

    yield start
    for process in started:
        process.terminate()
        process.wait()


def test_it_works_under_a_path_of_a_reverse_proxy(tenants, proxy, visit):
    client, north, _ = tenants
    page = visit(proxy(client) + "#/new")
    sign_in(page, north)
    padded = {"name": "lease.pdf", "mimeType": "application/pdf", "buffer": LEASE + b"%" + b" " * 2_000_000}
    page.get_by_label("Documents to add").set_input_files(padded)
    page.get_by_label("Name of the folder").fill("pdfs")
    page.keyboard.press("Enter")
    expect(page.locator(".contents")).to_contain_text("1 document read")
    ask(page, "pdfs", NOTICE)
    expect(page.locator(".title")).to_contain_text("Finished")
    choose(page, "30 days")
    expect(page.get_by_alt_text("Page 1")).to_be_visible()
    page.keyboard.press("a")
    expect(page.locator(".outcome")).to_contain_text("Accepted by Ada")
    client.process.kill()
    expect(page.locator("#connection")).to_contain_text("cannot be reached")
