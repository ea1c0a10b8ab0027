"""Decisions and signatures that were changed afterwards, in the store or in a bundle."""

import shutil
from pathlib import Path

import duckdb
import pytest

from tests.audit.test_bundles import attested_anew, unzipped
from tests.review.test_deciding import FOURTEEN, B

STORE = Path(".canon/runs.duckdb")


@pytest.fixture(autouse=True)
def signed(ask, review):
    ask()
    review("correct", *FOURTEEN)
    review("accept", "q1", *B)
    review("sign", by="Bo")


def test_validation_finds_each_change_to_the_store(canon):
    shutil.copy(STORE, "sound")
    remarks = "digest IN (SELECT payload ->> 'remarks' FROM entry_log WHERE serial = 2)"
    for change, said in {
        "UPDATE entry_log SET payload = replace(payload, 'Ann', 'Eve')": "the ledger breaks at entry 2",
        "DELETE FROM entry_log WHERE serial = 3": "does not cover the decisions",
        "DELETE FROM entry_log WHERE kind = 'signature'": "has lost its last entries",
        f"UPDATE blobs SET content = encode(replace(decode(content), '14', '41')) WHERE {remarks}": "was altered",
        f"DELETE FROM blobs WHERE {remarks}": "is missing",
    }.items():
        shutil.copy("sound", STORE)
        with duckdb.connect(STORE) as db:
            db.execute(change)
        assert said in canon("validate", "db", "--json", exits=1).out, change


def test_verify_finds_each_change_to_a_bundle_whose_digests_were_made_to_fit(canon):
    canon("export", "latest", "--out", "run.zip", exits=0)
    members = unzipped("run.zip")
    ledger, reviews = members["ledger.jsonl"], members["reviews.jsonl"]
    forgeries = [
        {"ledger.jsonl": ledger.replace(b'"Bo"', b'"Eve"')},
        {"ledger.jsonl": ledger.split(b"\n", 1)[1], "reviews.jsonl": reviews.split(b"\n", 1)[1]},
        {"reviews.jsonl": reviews.replace(b'"14 days"', b'"41 days"')},
        {"reviews.jsonl": reviews.replace(b'"corrected"', b'"accepted"')},
    ]
    for exits, forged in [(0, {}), *((1, forged) for forged in forgeries)]:
        Path("forged.zip").write_bytes(attested_anew(members | forged))
        canon("verify", "forged.zip", exits=exits)


def test_export_says_what_the_bundle_holds_beside_the_results(canon, review, docs):
    before = canon("export", "latest", "--out", "before.zip", "--json", exits=0).json["notes"]
    review("accept", "q2", *B, "--note", "Push back on this.")
    review("sign", "--note", "Seen.", by="Bo")
    said = " ".join(canon("export", "latest", "--out", "run.zip", exits=0).out.split())
    assert f"their notes ({before + 2})" in said and str(Path(docs).absolute()) in said
    assert b"Push back on this." in unzipped("run.zip")["reviews.jsonl"]


def test_a_long_run_that_is_only_skimmed_still_shows_nothing_altered(canon, review, monkeypatch):
    whole = review("show")
    monkeypatch.setattr("canon.store.run.LONG_RUN", 1)
    assert review("show") == whole
    shutil.copy(STORE, "sound")
    for change in (
        "UPDATE event_log SET payload = replace(payload, 'answered', 'supported')",
        "UPDATE blobs SET content = encode(replace(decode(content), '750', '570'))",
        "UPDATE run_log SET dataset_id = 'other'",
    ):
        shutil.copy("sound", STORE)
        with duckdb.connect(STORE) as db:
            db.execute(change)
        assert review("show", exits=1)["error"]["code"] == "record_damaged", change
