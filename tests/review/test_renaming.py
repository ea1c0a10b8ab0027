"""A document survives its renaming, and a question its retyping."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.record.questions import question_key
from tests.audit.test_second_verifier import script
from tests.review.conftest import LEASES, NOTICE
from tests.review.outputs import to_outsiders
from tests.review.test_deciding import FOURTEEN, B


def by_scope(run):
    return {result["scope"]: result["review"] for result in run["results"] if result["id"] == "q1"}


def test_decisions_go_with_a_renamed_file(ask, review, docs, canon):
    ask()
    review("correct", *FOURTEEN)
    (docs / "a.txt").rename(docs / "flat.txt")
    word = by_scope(ask())["flat.txt"]
    assert (word["state"], word["citations"][0]["source"]) == ("corrected", "flat.txt")
    assert b"14 days" in to_outsiders(canon, "latest") and script.verify("out.zip")
    (docs / "flat.txt").write_text("DRAFT\n\n" + LEASES["a.txt"])
    assert by_scope(ask())["flat.txt"]["changes"][0]["added"] == ["DRAFT"]
    assert review("confirm", "q1", "--scope", "flat.txt")["review"]["citations"][0]["source"] == "flat.txt"
    canon("validate", "db", exits=0)


def test_files_that_swap_names_swap_decisions(ask, review, folder):
    ask()
    review("correct", *FOURTEEN)
    review("accept", "q1", *B)
    folder({"a.txt": LEASES["b.txt"], "b.txt": LEASES["a.txt"]})
    assert {scope: word["answer"] for scope, word in by_scope(ask()).items()} == {
        "a.txt": "60 days",
        "b.txt": "14 days",
    }


def test_a_renamed_subfolder_and_a_decision_without_a_scope_carry_over(ask, review, folder, docs, canon):
    folder({"east/lease.txt": "The notice period is 7 days."})
    ask(NOTICE, "--each-folder")
    review("accept", "q1", "--scope", "east")
    ask(NOTICE)
    review("correct", "q1", "--answer", "7 days", "--quote", "is 7 days")
    (docs / "east").rename(docs / "west")
    assert by_scope(ask(NOTICE, "--each-folder"))["west/"]["state"] == "accepted"
    assert to_outsiders(canon, "latest") and script.verify("out.zip")
    assert by_scope(ask(NOTICE))[None]["state"] == "corrected"


@pytest.mark.parametrize(
    ("text", "state"),
    [(LEASES["a.txt"].replace("900", "950"), "stale"), ("Another lease. Its notice period is 5 days.", "open")],
)
def test_a_file_with_mostly_the_same_text_is_the_next_version(ask, review, docs, text, state):
    ask()
    review("correct", *FOURTEEN)
    (docs / "a.txt").unlink()
    (docs / "a (signed).txt").write_text(text)
    word = by_scope(ask())["a (signed).txt"]
    assert word["state"] == state
    assert [change["added"] for change in word["changes"]] == [["The rent is 950 EUR."]] * (state == "stale")


def test_a_retyped_question_keeps_its_decision(ask, review, canon):
    ask(NOTICE)
    review("correct", "q1", "--answer", "It depends")
    assert ask("how long is  the notice-period")["results"][0]["review"]["answer"] == "It depends"
    assert to_outsiders(canon, "latest") and script.verify("out.zip")


@pytest.mark.parametrize(
    "other", ["Is it 15?", "Is it 1 5?", "Is it -1.5?", "Is it 1.5%?", "Is it $1.5?", "Is it 1,5?"]
)
def test_another_figure_is_another_question(other):
    assert question_key(other) != question_key("Is it 1.5?") == question_key("IS IT (1.5)")


@given(st.text())
def test_both_verifiers_take_the_same_questions_for_one(text):
    assert script.asked({"uses": "answer", "question": text})[1] == question_key(text)


def test_a_run_over_a_part_of_the_folder_forgets_none_of_the_rest(ask, review, docs):
    ask()
    review("correct", *FOURTEEN)
    ask(NOTICE, "--include", "b.txt")
    (docs / "a.txt").unlink()
    (docs / "signed.txt").write_text(LEASES["a.txt"].replace("900", "950"))
    assert by_scope(ask())["signed.txt"]["state"] == "stale"


def test_asking_again_in_other_letters_settles_impact(ask, docs, canon):
    ask(NOTICE)
    (docs / "a.txt").write_text("The notice period is 5 days.")
    ask(NOTICE.lower())
    canon("impact", docs, exits=0)


def impact(canon, docs, exits):
    found = canon("impact", docs, "--json", exits=exits).json
    return found, {claim["state"] for claim in found["claims"]} - {"intact"}


@pytest.mark.parametrize("how", [(), ("--each",), ("--each-folder",)])
@pytest.mark.parametrize(("old", "new"), [("north/a.txt", "north/flat.txt"), ("north", "south")])
def test_impact_takes_a_renamed_file_or_folder_for_moved(canon, folder, how, old, new):
    docs = folder({"north/a.txt": LEASES["a.txt"], "west/c.txt": "Dogs bark."}, "let")
    canon("ask", docs, NOTICE, "Who painted the Mona Lisa?", *how, "--reader", "lexical", exits=0)
    (docs / old).rename(docs / new)
    found, states = impact(canon, docs, exits=0)
    assert (states, list(found["renamed"]), found["unasked"]) == ({"moved"}, ["north/a.txt"], [])
    assert found["documents"] == {"added": [], "edited": [], "removed": []} and not found["relied_on"]
    assert f"Renamed: north/a.txt to {new}" in canon("impact", docs).out


def test_impact_flags_a_file_that_has_left_its_scope_and_one_that_has_come_into_one(canon, folder):
    docs = folder({"north/a.txt": LEASES["a.txt"], "north/c.txt": "Dogs bark.", "west/c.txt": "Cats purr."}, "let")
    canon("ask", docs, NOTICE, "--each-folder", "--reader", "lexical", exits=0)
    (docs / "north/a.txt").rename(docs / "west/a.txt")
    assert impact(canon, docs, exits=1)[1] == {"source_gone", "new_evidence"}


def test_a_document_that_took_a_freed_name_does_not_follow_the_one_that_had_it(ask, review, docs):
    ask()
    (docs / "a.txt").rename(docs / "flat.txt")
    ask()
    (docs / "a.txt").write_text("The notice period is 7 days.")
    ask()
    review("accept", "q1", "--scope", "a.txt")
    (docs / "flat.txt").rename(docs / "house.txt")
    states = {scope: word["state"] for scope, word in by_scope(ask()).items()}
    assert states == {"a.txt": "accepted", "b.txt": "open", "house.txt": "open"}
