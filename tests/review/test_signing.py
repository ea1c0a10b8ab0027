"""What was signed stays as signed, and what goes out holds nothing of a stale decision."""

import re

import pytest

import canon as api
from tests.audit.test_second_verifier import script
from tests.flows import answer, write_flow
from tests.review.conftest import LEASES, NOTICE
from tests.review.outputs import to_outsiders, written
from tests.review.test_deciding import FOURTEEN, A, B

ERASE = ("--by", "Dee", "--reason", "Asked.", "--yes")


def are_current(shown):
    return [signature["is_current"] for signature in shown["review"]["signatures"]]


def test_a_decision_in_a_later_run_leaves_a_signed_one_untouched(ask, review, canon):
    first = ask()["run_id"]
    review("correct", *FOURTEEN)
    review("sign", by="Bo")
    signed = review("show", run=first), written(canon, "export", first, "out.zip")
    ask()
    review("correct", "q1", *A, "--answer", "21 days")
    review("accept", "q1", *B)
    assert (review("show", run=first), written(canon, "export", first, "out.zip")) == signed
    assert script.verify("out.zip")["signed_as_shown_by"] == ["Bo"]


def test_what_was_signed_can_be_had_after_the_review_has_changed(ask, review, canon):
    ask()
    assert canon("report", "latest", "--as-signed", "--out", "no.html", "--json", exits=2).error_code == "not_signed"
    review("correct", *FOURTEEN)
    review("sign", by="Bo")
    signed = [written(canon, "report", "latest", name) for name in ("out.html", "out.csv")], api.review.show("latest")
    review("correct", "q1", *A, "--answer", "21 days")
    assert are_current(review("show")) == [False] and b"21 days" in to_outsiders(canon, "latest")
    assert script.verify("out.zip")["signed_as_shown_by"] == []
    again = [written(canon, "report", "latest", name, "--as-signed") for name in ("out.html", "out.csv")]
    assert (again, api.review.show("latest", as_signed=True)) == signed


@pytest.mark.parametrize(("erased", "is_current"), [("letter.txt", False), ("keys.txt", True)])
def test_an_erasure_that_changes_what_is_shown_puts_a_signature_out_of_date(
    ask, review, folder, canon, erased, is_current
):
    folder({"letter.txt": "We grant you 90 days.", "keys.txt": "Keys are blue."})
    ask(NOTICE, "--exclude", "b.txt")
    review("correct", "q1", "--answer", "90 days", "--quote", "We grant you 90 days.")
    digest = review("sign", by="Bo")["digest"]
    canon("erase", "docs", erased, *ERASE, exits=0)
    assert are_current(review("show")) == [is_current]
    assert (b"90 days" in to_outsiders(canon, "latest")) == is_current
    assert (b"90 days" in written(canon, "report", "latest", "out.html", "--as-signed")) == is_current
    assert any("Bo signed" in line for line in canon("verify", "out.zip", "--json").json["proved"]) == is_current
    assert script.verify("out.zip")["signed_as_shown_by"] == ["Bo"] * is_current
    review("sign", "--digest", digest, by="Cy", exits=0 if is_current else 2)
    review("sign", by="Cy")
    assert to_outsiders(canon, "latest") and "Cy" in script.verify("out.zip")["signed_as_shown_by"]
    canon("validate", "db", exits=0)


def test_an_outsider_learns_of_a_stale_decision_only_that_it_is_stale(ask, review, docs, canon):
    (docs / "a.txt").write_text(LEASES["a.txt"] + "OLDTEXT binds.")
    ask()
    review("correct", "q1", *A, "--answer", "OLDWORD", "--quote", "OLDTEXT binds.", "--note", "OLDNOTE", by="OLDNAME")
    (docs / "a.txt").write_text(LEASES["a.txt"])
    ask()
    review("sign", by="Bo")
    sent = to_outsiders(canon, "latest")
    assert not re.search(b"OLD(TEXT|WORD|NOTE|NAME)", sent) and b"decided before the documents changed" in sent
    assert script.verify("out.zip")["signed_as_shown_by"] == ["Bo"]
    assert b"OLDWORD" in written(canon, "report", "latest", "own.xlsx")


def test_before_is_what_was_signed(ask, review, docs, canon):
    first = ask()["run_id"]
    review("correct", *FOURTEEN, "--note", "PRIVATE")
    review("sign", by="Bo")
    review("correct", "q1", *A, "--answer", "UNSIGNED")
    (docs / "a.txt").write_text(LEASES["a.txt"].replace("30", "45"))
    canon("replay", "--run-id", first, "--against", docs)
    page = written(canon, "report", "latest", "out.html").decode()
    assert "14 days" in page.partition("Before, as signed")[2].partition("After")[0]
    assert "as they are now" in page and not re.search("does not reproduce|PRIVATE|UNSIGNED", page)


def test_signing_says_which_review_it_signed_and_refuses_a_rejected_one(ask, review, canon):
    ask(NOTICE, "--name", "Leases  2026")
    assert re.search(
        r"Review “Leases 2026” \(run \w{8}, of \S+docs\)", canon("review", "sign", "latest", "--by", "Bo").out
    )
    canon("run", *write_flow({"a": answer(NOTICE), "b": {"uses": "approval"}}, dependencies=["b:a"]), exits=3)
    canon("reject", "latest", "--by", "Bo", exits=1)
    assert review("sign", exits=2)["error"]["code"] == "run_rejected"


def test_a_review_is_listed_with_its_progress_until_it_is_archived(ask, review, docs, canon):
    first = ask(NOTICE, "--each", "--name", "Leases")["run_id"]
    review("accept", "q1", *A, "--note", "Plain.")
    review("accept", "q1", *B)
    review("sign", by="Bo")
    (docs / "a.txt").write_text("The notice period is 5 days.")
    later = ask()["run_id"]

    def listed(*flags):
        runs = canon("runs", *flags, "--json", exits=0).json["runs"]
        return [(r["name"], r["decided"], r["stale"], r["results"], [s["by"] for s in r["signatures"]]) for r in runs]

    both = [("docs", 1, 1, 4, []), ("Leases", 2, 0, 2, ["Bo"])]
    assert listed() == both and re.search(r"(?s)2 of 2 decided.*Signed by Bo", canon("runs").out)
    canon("review", "archive", later, exits=0)
    assert (listed("--limit", "1"), listed("--archived")) == (both[1:], both[:1])
    api.review.archive(later, undo=True)
    assert listed() == both
    assert [one.act for one in api.review.history(later)] == ["decided", "decided", "archived", "brought_back"]
    assert re.search(
        r"(?s)q1 in a.txt accepted by Ann: 30 days.*Plain.*signed by Bo", canon("review", "history", first).out
    )
    canon("validate", "db", exits=0)


def test_nothing_brings_an_erased_document_back_into_its_review(ask, review, folder, canon):
    folder({"letter.txt": "We grant you 90 days."})
    ask(NOTICE)
    quoting = ("q1", "--answer", "90 days", "--quote", "We grant you 90 days.")
    review("correct", *quoting)
    canon("report", "latest", "--out", "review.xlsx", exits=0)
    canon("erase", "docs", "letter.txt", *ERASE, exits=0)
    assert review("import", "review.xlsx", exits=2)["error"]["code"] == "erased"
    assert review("correct", *quoting, "--source", "letter.txt", exits=2)["error"]["code"] == "erased"
    assert review("correct", *quoting, exits=2)["error"]["code"] == "quote_not_found"
    canon("validate", "db", exits=0)
