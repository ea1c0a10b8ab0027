"""A run that the server has accepted is on disk, and ends whatever becomes of the server."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.flows import NOTICE, RENT
from tests.interfaces.http.test_routes import code
from tests.scripted_model import ScriptedModel

ASK = {"docs": "docs", "questions": [NOTICE, RENT]}
LATER = {"Prefer": "respond-async"}


def followed(client, location):
    """The events of the run's stream, to its end."""
    lines = client.get(f"{location}/events").text.split("\n")
    return [(name[7:], json.loads(data[6:])) for name, data in zip(lines[::3], lines[1::3], strict=False)]


def test_bad_input_is_refused_before_it_is_accepted(serve):
    assert code(serve().post("/api/v1/ask", json=ASK | {"docs": "absent"}, headers=LATER)) == (422, "no_documents")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_running_and_queued_runs_outlive_the_server(canon, serve, stop):
    with ScriptedModel() as model:
        model.stall()
        client = serve(*model.flags(), CANON_CONCURRENT_RUNS="1", CANON_MAX_QUEUED_RUNS="1")
        first = client.post("/api/v1/ask", json=ASK, headers=LATER)
        model.wait_for(1)
        second, third = (client.post("/api/v1/ask", json=ASK, headers=LATER) for _ in range(2))
        assert (first.status_code, second.status_code, code(third)) == (202, 202, (429, "queue_full"))
        assert [run["status"] for run in canon("runs", "--json", exits=0).json["runs"]] == ["running"] * 2
        with client.stream("GET", f"{first.headers['Location']}/events") as stream:
            assert '"done":0' in next(stream.iter_text())
        client.process.send_signal(stop)
        model.release()
        client.process.wait()

        client = serve(*model.flags())
        whole = canon("ask", "docs", NOTICE, RENT, *model.flags(), "--json", exits=0).json
        for accepted in (first, second):
            ended = {"run_id": accepted.json()["run_id"], "status": "completed", "done": 2, "total": 2}
            assert followed(client, accepted.headers["Location"])[-1] == ("end", ended)
            assert client.get(accepted.headers["Location"]).json()["trace_hash"] == whole["trace_hash"]
    canon("validate", "db", exits=0)


def test_ctrl_c_tells_a_waiting_client_how_its_run_stands(serve):
    client = serve()
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(client.post, "/api/v1/ask", json=ASK | {"questions": [NOTICE] * 20_000})
        while not (asking.done() or client.get("/api/v1/runs").json()["runs"]):
            time.sleep(0.05)
        client.process.send_signal(signal.SIGINT)
        reply = asking.result()
    assert (code(reply), reply.json()["status"]) == ((503, "server_stopping"), "interrupted")
    assert client.process.wait() == 0
