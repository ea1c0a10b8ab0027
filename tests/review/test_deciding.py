from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import canon as library
from tests.review.conftest import NOTICE

A, B = ("--scope", "a.txt"), ("--scope", "b.txt")
FOURTEEN = ("q1", *A, "--answer", "14 days", "--quote", "a party  MAY leave after 14 days")


def test_a_correction_is_added_to_what_canon_found(ask, review, canon, docs):
    before = ask()
    assert before["results"][0]["review"]["state"] == "open"
    review("correct", *FOURTEEN, "--note", "First year.")
    after = canon("inspect", "run", "latest", "--json").json
    result = after["results"][0]
    word, (cited,) = result["review"], result["review"]["citations"]
    assert (result["answer"], after["trace_hash"]) == ("30 days", before["trace_hash"])
    assert [word[key] for key in ("state", "status", "answer", "by", "note")] == [
        "corrected",
        "answered",
        "14 days",
        "Ann",
        "First year.",
    ]
    assert (docs / "a.txt").read_bytes()[slice(*cited["span"])] == b"a party may leave after 14 days"
    assert after["review"]["states"] == {"open": 3, "accepted": 0, "corrected": 1, "stale": 0}
    shown = canon("review", "show", "latest", "q1", *A).out
    assert shown.index("Corrected by Ann") < shown.index("»14 days«") < shown.index("Canon found: 30 days")
    assert "corrected  a.txt: 14 days  (Ann)" in canon("review", "show", "latest").out
    canon("validate", "db", exits=0)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("accept", "q9"), "unknown_result"),
        (("accept", "q1"), "ambiguous_result"),
        (("accept", "q1", "--scope", "c.txt"), "unknown_result"),
        (("reopen", "q1", *A), "bad_decision"),
        (("confirm", "q1", *A), "bad_decision"),
        (("correct", "q1", *A), "bad_decision"),
        (("correct", "q1", *A, "--answer", " "), "bad_decision"),
        (("correct", "q1", *A, "--status", "supported"), "bad_decision"),
        (("correct", "q1", *A, "--status", "nice"), "bad_decision"),
        (("correct", "q1", *A, "--status", "insufficient", "--answer", "x"), "bad_decision"),
        (("correct", "q1", *A, "--answer", "x", "--quote", "The notice period is 60 days."), "quote_not_found"),
        (("correct", "q1", *A, "--answer", "x", "--quote", ""), "quote_not_found"),
        (("correct", "q1", *B, "--answer", "x", "--quote", "Keys are due."), "quote_ambiguous"),
        (("correct", "q1", *B, "--answer", "x", "--quote", "Dogs bark", "--source", "c.txt"), "unknown_source"),
        (("correct", "q1", *B, "--answer", "x", "--source", "b.txt"), "bad_usage"),
        (("accept", "q1", *A, "--replaces", "0123"), "decision_conflict"),
    ],
)
def test_a_bad_decision_changes_nothing(ask, review, canon, arguments, code):
    ask()
    before = canon("validate", "db", "--json").json
    assert review(*arguments, exits=2)["error"]["code"] == code
    assert canon("validate", "db", "--json").json == before


def test_the_second_person_is_told_and_earlier_decisions_stay(ask, review):
    ask()
    first = review("correct", *FOURTEEN)["review"]["decision"]
    told = review("accept", "q1", *A, by="Bo", exits=2)["error"]["message"]
    assert "Ann corrected it" in told and f"--replaces {first}" in told
    review("accept", "q1", *A, "--replaces", first, by="Bo")
    review("reopen", "q1", *A, by="Cy")
    decisions = review("show", "q1", *A)["decisions"]
    assert [(made["by"], made["state"]) for made in decisions] == [
        ("Ann", "corrected"),
        ("Bo", "accepted"),
        ("Cy", "open"),
    ]
    with duckdb.connect(".canon/runs.duckdb", read_only=True) as db:
        rows = db.execute('SELECT "by", id, scope, answer, quotes, is_latest FROM reviews ORDER BY "at"').fetchall()
    assert rows == [
        ("Ann", "q1", "a.txt", "14 days", ["a party may leave after 14 days"], False),
        ("Bo", "q1", "a.txt", "30 days", ["The notice period is 30 days."], False),
        ("Cy", "q1", "a.txt", None, [], True),
    ]


def test_of_people_who_decide_at_once_one_succeeds(ask):
    ask()

    def decide(name):
        try:
            return library.review.correct("latest", "q1", scope="a.txt", by=name, answer=name).review.answer
        except library.ContractError as error:
            return error.code

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(decide, "ABCD"))
    assert sorted(outcomes) == [library.review.show("latest").results[0].leading.answer, *["decision_conflict"] * 3]


def test_many_decisions_are_all_recorded_or_none(ask, states):
    ask()
    good = {"verb": "accept", "id": "q2", "scope": "B.TXT"}
    bad = [
        {"verb": "correct", "id": "q1", "scope": "a.txt", "label": "Row 3"},
        {"verb": "accept", "id": "q7", "label": "Row 4"},
    ]
    with pytest.raises(library.ContractError, match=r"(?s)Row 4.*Row 3.*Nothing was recorded"):
        library.review.decide("latest", [good, *bad], by="Ann")
    assert states() == ["open"] * 4
    library.review.decide("latest", [good, bad[0] | {"status": "insufficient"}], by="Ann")
    assert states() == ["corrected", "open", "open", "accepted"]


def test_a_later_decision_puts_signatures_out_of_date(ask, review):
    ask()
    review("accept", "q1", *A)
    seen = review("sign")
    assert seen["states"]["open"] == 3
    assert [signed["is_current"] for signed in review("sign", by="Bo")["signatures"]] == [True, True]
    review("accept", "q2", *A)
    assert review("sign", "--digest", seen["digest"], exits=2)["error"]["code"] == "decision_conflict"
    assert [signed["is_current"] for signed in review("sign", by="Bo")["signatures"]] == [False, False, True]


def test_a_quote_may_come_from_a_document_that_no_step_retrieved(ask, review, docs, canon):
    (docs / "c.txt").write_text("Zebras graze.")
    (docs / "d.txt").write_text("Yaks wander.")
    ask(NOTICE)
    (cited,) = review("correct", "q1", "--answer", "Zebras", "--quote", "Zebras graze")["review"]["citations"]
    assert cited["source"] == "c.txt"
    (docs / "d.txt").write_text("Yaks wander. Added later.")
    refused = review("correct", "q1", "--answer", "x", "--quote", "Added later", "--source", "d.txt", exits=2)
    assert refused["error"]["code"] == "source_changed"
    canon("validate", "db", exits=0)


def test_the_list_marks_what_is_doubtful_until_someone_has_decided(ask, review, canon):
    def marked():
        return canon("review", "show", "latest", exits=0).out.count("(doubtful)")

    assert [result["doubtful"] for result in ask(NOTICE)["results"]] == [True] and marked() == 1
    review("accept", "q1")
    assert marked() == 0
