import base64
import gzip
import json
import os
import shutil
import zipfile
from pathlib import Path

import duckdb
import pytest

from tests.promises.test_wide import RELEASES
from tests.review.conftest import NOTICE, RENT
from tests.review.test_deciding import FOURTEEN, A, B

ERASE = ("erase", "docs", "a.txt", "--by", "Dee", "--reason", "The tenant asked.", "--yes")
OF_A = ("notice period is 30", "after 14 days", "900 EUR", "My own words")


def holders(*texts, store=".canon"):
    """The files and rows in which any of the texts stands, plain or in base64."""
    contents = {}
    for path in (*Path(store).rglob("*"), *Path(os.environ["CANON_CACHE_DIR"]).rglob("*")):
        if path.is_file():
            contents[path.name] = content = path.read_bytes()
            if content.startswith((b'{"blob"', b'{"index"')):
                lines = map(json.loads, content.splitlines())
                contents[path.name] += b"".join(base64.b64decode(line.get("base64", "")) for line in lines)
    with duckdb.connect(f"{store}/runs.duckdb", read_only=True) as db:
        for table, column in (("blobs", "content"), ("event_log", "encode(payload)")):
            contents[table] = b"".join(row[0] for row in db.execute(f"SELECT {column} FROM {table}").fetchall())
    return {name for name, content in contents.items() if any(text.encode() in content for text in texts)}


def proves_itself(canon, run_id, *where):
    """It gives the bundle's content."""
    canon("inspect", "run", run_id, *where, "--json", exits=0)
    canon("report", run_id, *where, "--out", "report.html", exits=0)
    canon("report", run_id, *where, "--out", "report.xlsx", exits=0)
    canon("export", run_id, *where, "--out", "bundle.zip", exits=0)
    canon("verify", "bundle.zip", exits=0)
    with zipfile.ZipFile("bundle.zip") as archive:
        return b"".join(map(archive.read, archive.namelist())).decode(errors="replace")


def test_one_contract_goes_and_the_rest_proves_itself(ask, review, canon, docs):
    (docs / "a.txt").write_text((text := (docs / "a.txt").read_text()) + "An earlier version of it.")
    whole = ask(NOTICE, "How much is 750 EUR rent?")["run_id"]
    (docs / "a.txt").write_text(text)
    each = ask()["run_id"]
    review("correct", *FOURTEEN, "--note", "My own words")
    review("accept", "q1", *B)
    review("sign")
    head = canon("validate", "db", "--json").json["ledgers"]["local"]["head"]
    assert holders(*OF_A) >= {"blobs", "cache.sqlite"}
    told = canon(*ERASE[:-1], exits=2)
    assert str(docs) in told.out and "--yes" in told.err and holders(*OF_A)
    assert canon(*ERASE, "--json", exits=0).json["decisions"] == 1
    assert not holders(*OF_A, "earlier version")
    canon("validate", "db", "--head", head, exits=0)
    shown = review("show", run=each)
    assert [result["status"] for result in shown["results"]] == ["erased", "answered"] * 2
    assert shown["results"][1]["review"]["state"] == "accepted"
    assert not shown["review"]["signatures"][0]["is_current"]
    for run_id in (whole, each):
        content = proves_itself(canon, run_id)
        assert "The tenant asked." in content and not any(text in content for text in OF_A)
    assert review("accept", "q1", *A, exits=2)["error"]["code"] == "bad_decision"
    assert canon("replay", "--run-id", each, "--recorded", "--json", exits=2).error_code == "erased"
    assert "erased before" in canon(*ERASE, exits=0).out
    again = ask()["results"][0]
    assert (again["answer"], again["review"]["state"], again["review"]["answer"]) == ("30 days", "stale", None)
    assert review("show", run=each)["results"][0]["status"] == "erased"
    proves_itself(canon, "latest")
    canon("erase", "docs", *ERASE[3:], exits=0)
    assert not holders(*OF_A, "750 EUR.", "60 days")
    canon("validate", "db", "--head", head, exits=0)
    proves_itself(canon, each)


def test_what_others_hold_stays_theirs_and_is_named(ask, canon, docs):
    ours = ask()["run_id"]
    ask(NOTICE, "--dataset-id", "copy")
    theirs = ask(RENT, "--each", "--tenant-id", "other")["run_id"]
    told = canon(*ERASE, exits=0).out
    assert "a.txt in the dataset copy" in told and "another tenant" in told
    assert "900 EUR" not in proves_itself(canon, ours)
    assert "900 EUR" in proves_itself(canon, theirs, "--tenant-id", "other")
    canon("erase", "copy", *ERASE[2:], exits=0)
    canon(*ERASE, "--tenant-id", "other", exits=0)
    assert not holders(*OF_A)
    canon("validate", "db", exits=0)


@pytest.mark.parametrize(
    ("names", "code"),
    [(("dogs",), "unknown_dataset"), (("docs", "a.txt", "c.txt"), "unknown_source"), (("docs", ""), "unknown_source")],
)
def test_a_mistyped_name_erases_nothing(ask, canon, names, code):
    ask()
    assert canon("erase", *names, *ERASE[3:], "--json", exits=2).error_code == code
    assert "blobs" in holders(*OF_A)


@pytest.mark.parametrize("point", ["migration_committed", "erasure_staged", "erasure_committed"])
def test_a_kill_leaves_it_all_done_or_not_begun(ask, canon, canon_process, docs, point):
    finished = ask()["run_id"]
    assert (
        canon_process("ask", docs, NOTICE, RENT, "--each", "--reader", "lexical", CANON_CRASH_AT="step_ended:3").code
        == 137
    )
    unfinished = canon("runs", "--json").json["runs"][0]["run_id"]
    assert f"{unfinished}.jsonl" in holders(*OF_A)
    journals = Path(".canon/runs.duckdb.journals")
    shutil.copy(journals / f"{unfinished}.jsonl", journals / "killed-as-it-began.new")
    assert canon_process(*ERASE, CANON_CRASH_AT=point).code == 137
    canon("validate", "db", exits=0)
    is_done = point == "erasure_committed"
    for run_id in (finished, unfinished):
        first = canon("inspect", "run", run_id, "--json", exits=0).json["results"][0]
        assert (first["status"], first["answer"]) == (("erased", None) if is_done else ("answered", "30 days"))
    assert bool(holders(*OF_A)) is not is_done
    canon(*ERASE, exits=0)
    assert not holders(*OF_A)
    assert canon("validate", "db", "--json", exits=0).json["ledgers"]["local"]["entries"] == 1
    assert canon("resume", unfinished, "--json", exits=2).error_code == "erased"


def test_runs_of_the_first_release_are_redacted(canon):
    shutil.copytree(RELEASES[0].folder / "runs.duckdb.journals", ".canon/runs.duckdb.journals")
    Path(".canon/runs.duckdb").write_bytes(gzip.decompress((RELEASES[0].folder / "runs.duckdb.gz").read_bytes()))
    texts = ("rent of the flat is 900", "return all keys", "Dogs are not allowed in")
    assert "event_log" in holders(*texts)
    for tenant, dataset in (("local", "docs"), ("local", "notes"), ("branch", "docs")):
        canon("erase", dataset, "flat.md", *ERASE[3:], "--tenant-id", tenant, exits=0)
    assert not holders(*texts)
    canon("validate", "db", "--head", RELEASES[0].expected["validation"]["ledgers"]["local"]["head"], exits=0)
    run = next(run for run in RELEASES[0].expected["runs"] if len(run["printed"]["results"]) > 5)
    before, after = run["printed"]["results"], canon("inspect", "run", run["run_id"], "--json").json["results"]
    for old, new in zip(before, after, strict=True):
        is_erased = any(cited["source"] == "flat.md" for cited in old["citations"])
        assert (new["status"], new["answer"]) == (("erased", None) if is_erased else (old["status"], old["answer"]))
    proves_itself(canon, run["run_id"])
    assert "redacted" in canon("verify", "bundle.zip").out


@pytest.mark.parametrize("typed", ["first.txt", "a.txt", "last.txt"])
def test_a_renamed_document_goes_under_all_of_its_names(ask, review, canon, docs, typed):
    (docs / "a.txt").rename(docs / "first.txt")
    ask()
    review("correct", "q1", "--scope", "first.txt", "--answer", "My own words")
    (docs / "first.txt").rename(docs / "a.txt")
    ask()
    (docs / "last.txt").write_text((docs / "a.txt").read_text() + "It was amended.")
    (docs / "a.txt").unlink()
    ask()
    erased = canon("erase", "docs", typed, *ERASE[3:], "--json", exits=0).json
    assert erased["sources"] == ["a.txt", "first.txt", "last.txt"]
    assert not holders(*OF_A, "was amended") and holders("750 EUR.")
    canon("validate", "db", exits=0)


def test_a_document_that_once_had_the_same_name_stays(ask, review, canon, docs):
    first = ask()["run_id"]
    review("accept", "q1", *B)
    (docs / "b.txt").rename(docs / "c.txt")
    (docs / "a.txt").rename(docs / "b.txt")
    ask()
    canon("erase", "docs", "b.txt", *ERASE[3:], exits=0)
    assert not holders(*OF_A)
    kept = [result for result in review("show", run=first)["results"] if result["status"] != "erased"]
    assert [(one["scope"], one["review"]["answer"]) for one in kept] == [("b.txt", "60 days"), ("b.txt", None)]
    canon("validate", "db", exits=0)


def test_what_only_a_store_that_was_set_aside_holds_is_erased(ask, canon, folder):
    canon("ask", folder({"x.txt": "Keys are due."}, "other"), NOTICE, "--reader", "lexical", exits=0)
    canon("backup", "early", exits=0)
    ask()
    aside = canon("restore", "early", "--json", exits=0).json["set_aside"]
    assert holders(*OF_A, store=aside)
    canon(*ERASE, exits=0)
    assert not holders(*OF_A, store=aside)
