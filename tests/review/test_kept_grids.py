"""A long run is shown from a grid that is kept beside the store. Here every run counts as long."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest
from fastapi.testclient import TestClient

from canon.core.canonical import sha256
from canon.core.settings import settings
from canon.interfaces.http.app import create_app
from canon.interfaces.http.server import Server
from canon.store.grids import keep_grid, kept_grid
from canon.store.store import Store
from tests.review.conftest import LEASES, NOTICE
from tests.review.test_deciding import FOURTEEN, A, B
from tests.review.test_state_machine import Machine

STORE, GRIDS = Path(".canon/runs.duckdb"), Path(".canon/runs.duckdb.grids")


@pytest.fixture(autouse=True)
def every_run_is_long(monkeypatch):
    monkeypatch.setattr("canon.store.run.LONG_RUN", 0)


def kept_text():
    return b"".join(path.read_bytes() for path in GRIDS.glob("*"))


def shown(canon, run="latest"):
    """As from the kept grid, which has to be as from the record."""
    from_grid = canon("review", "show", run, exits=0).out
    canon("validate", "db", exits=0)
    shutil.rmtree(GRIDS)
    assert canon("review", "show", run, exits=0).out == from_grid
    return from_grid


def test_it_follows_a_history_of_decisions_amendments_and_erasures(canon):
    machine = Machine(7, canon)
    for _ in range(30):
        machine.move()
    runs = [run for client in machine.clients for run in client.runs]
    from_grids = [canon("review", "show", run, exits=0).out for run in runs]
    canon("validate", "db", exits=0)
    shutil.rmtree(GRIDS)
    assert [canon("review", "show", run, exits=0).out for run in runs] == from_grids


def test_it_follows_decisions_in_an_earlier_run_and_on_other_words(ask, review, canon):
    first = ask(NOTICE, "--each")["run_id"]
    review("accept", "q1", *A)
    second = ask(NOTICE.lower(), "--each")["run_id"]
    ask("What is the length of the notice period?", "--each")
    review("correct", *FOURTEEN, run=first)
    assert "a.txt: 14 days  (Ann)" in canon("review", "show", second).out
    assert "(to confirm, from Ann: 14 days)" in shown(canon)


def test_it_follows_a_correction_through_formulas(canon, review, folder):
    rows = [
        {"id": "notice", "question": NOTICE, "answer_type": "duration"},
        {"id": "longer", "question": "With a week", "formula": "notice + 7 days"},
        {"id": "longest", "question": "With two", "formula": "longer + 7 days"},
    ]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    canon("ask", folder(LEASES), "--questions", "rows.jsonl", "--each", "--reader", "lexical", exits=0)
    review("correct", "notice", *B, "--answer", "10 days")
    assert "b.txt: 24 days" in shown(canon)


def test_impact_is_the_same_from_it(ask, review, canon, docs, monkeypatch):
    ask()
    review("correct", *FOURTEEN)
    (docs / "b.txt").write_text(LEASES["b.txt"].replace("750", "800"))
    found = canon("impact", docs, "--json", exits=1).json
    assert (found["states"]["changed"], found["states"]["intact"]) == (1, 3)
    monkeypatch.setattr("canon.store.run.LONG_RUN", 2000)
    assert canon("impact", docs, "--json", exits=1).json == found


def test_an_erasure_takes_it_and_a_reader_from_before_cannot_bring_it_back(ask, canon, docs):
    ask()
    run = Store(STORE, "local").open_to_view("latest")
    grid, entries, _ = kept_grid(run), run.read_entries(None), run.erased
    assert b"750" in kept_text()
    canon("erase", docs.name, "b.txt", "--by", "Dee", "--reason", "Asked to.", "--yes", exits=0)
    keep_grid(run, grid, entries)
    assert not kept_text()
    assert "750 EUR" not in canon("review", "show", "latest").out and b"750 EUR" not in kept_text()


def test_a_restore_takes_it(ask, canon):
    ask(NOTICE)
    canon("backup", "saved", exits=0)
    ask()
    canon("restore", "saved", exits=0)
    assert not kept_text()


def test_a_damaged_one_is_drawn_again_and_a_forged_one_fails_validation(ask, canon):
    ask()
    (path,) = GRIDS.iterdir()
    seal, _, content = path.read_bytes().partition(b"\n")
    forged = content.replace(b"750 EUR", b"570 EUR")
    path.write_bytes(seal + b"\n" + forged)
    assert "750 EUR" in canon("review", "show", "latest", exits=0).out
    path.write_bytes(seal[:-64] + sha256(forged).encode() + b"\n" + forged)
    assert "is not what its record gives" in canon("validate", "db", exits=1).out


def test_it_hides_no_change_to_the_events_and_shows_no_altered_text(ask, canon):
    ask()
    with duckdb.connect(STORE) as db:
        db.execute("UPDATE blobs SET content = encode(replace(decode(content), '750', '570'))")
    assert "750 EUR" in canon("review", "show", "latest", exits=0).out
    assert "record_damaged" in canon("review", "show", "latest", "q2", *B, exits=1).err
    with duckdb.connect(STORE) as db:
        db.execute("UPDATE event_log SET payload = replace(payload, 'answered', 'supported')")
    assert "record_damaged" in canon("review", "show", "latest", exits=1).err


def test_it_is_private_and_no_document(canon, docs):
    where = ("--db-path", docs / "runs.duckdb")
    for _ in range(2):
        assert canon("ask", docs, NOTICE, "--reader", "lexical", *where, "--json", exits=0).json["skipped"] == []
    kept = list((docs / "runs.duckdb.grids").iterdir())
    assert [path.stat().st_mode & 0o077 for path in kept] == [0, 0]
    assert canon("impact", docs, *where, "--json", exits=0).json["documents"]["added"] == []


def test_the_workspace_follows_it_through_a_decision_and_an_erasure(ask, canon, docs):
    ask()
    server = Server(settings().but(server_reader="lexical"))
    with TestClient(create_app(server), "http://127.0.0.1", client=("127.0.0.1", 1)) as client:

        def changed(since=""):
            update = client.get("/workspace/runs/latest", params={"after": since}).json()
            return update["revision"], [(cell["answer"], cell["state"]) for cell in update["cells"]]

        opened, cells = changed()
        assert ("750 EUR", "open") in cells and changed(opened)[1] == []
        choice = {"verb": "accept", "id": "q2", "scope": "b.txt", "by": "Ann"}
        assert client.post("/workspace/runs/latest/results", json=choice).status_code == 204
        decided, cells = changed(opened)
        assert cells == [("750 EUR", "accepted")] and b'"accepted","Ann"' in kept_text()
        canon("erase", docs.name, "b.txt", "--by", "Dee", "--reason", "Asked to.", "--yes", exits=0)
        assert changed(decided)[1].count((None, None)) == 2 and b"750 EUR" not in kept_text()
