import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import canon as api
from tests.flows import NOTICE, RENT, write_documents
from tests.scripted_model import ScriptedModel

WRITER = f"""
import sys
import canon
canon.ask("docs", {NOTICE!r}, reader="lexical", db_path=sys.argv[1])
print("ready", flush=True)
input()
for _ in range(3):
    print(canon.ask("docs", {NOTICE!r}, reader="lexical").run_id)
"""


def test_eight_processes_create_and_fill_one_store_at_once(canon):
    write_documents()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, f"warm-{n}.duckdb"], **pipes) for n in range(8)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 8
    with ThreadPoolExecutor(8) as pool:
        run_ids = "".join(pool.map(lambda writer: writer.communicate("\n")[0], writers)).split()
    listed = canon("runs", "--limit", 99, "--json").json["runs"]
    assert len(run_ids) == 24
    assert {run["run_id"]: run["status"] for run in listed} == dict.fromkeys(run_ids, "completed")
    assert canon("validate", "db", "--json", exits=0).json["ledgers"]["local"]["runs"] == 24


def test_a_stalled_model_holds_up_no_other_process(canon, monkeypatch):
    monkeypatch.setenv("CANON_STORE_WAIT_SECONDS", "2")
    api.ask(write_documents(), RENT, reader="lexical")
    with ScriptedModel() as model:
        model.stall()
        command = [sys.executable, "-m", "canon", "ask", "docs", NOTICE, *model.flags(), "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as stalled:
            try:
                model.wait_for(1)
                assert canon("inspect", "run", "latest", "--json", exits=0).json["status"] == "running"
                canon("ask", "docs", RENT, "--reader", "lexical", exits=0)
            finally:
                model.release()
            assert json.load(stalled.stdout)["status"] == "completed"
    assert canon("validate", "db", "--json", exits=0).json["runs"] == 3
