"""A result that says "Possibly" is settled only by saying which is meant: the passage, or the silence."""

import pytest

import canon as api

PETS = "No dog or cat may live in the flat."


@pytest.fixture(autouse=True)
def asked(folder):
    docs = folder({"a.txt": f"The rent is 900 EUR.\n\n{PETS}"})
    run = api.ask(docs, ["Which fee is charged for a dog licence?", "What is the rent?"], reader="lexical")
    assert [result.gap for result in run.results] == ["unsure", None]


def test_it_cannot_be_accepted_as_it_is(canon):
    refused = canon("review", "accept", "latest", "q1", "--by", "Ann", "--json", exits=2)
    assert (refused.error_code, "review take" in refused.err) == ("bad_decision", True)
    assert api.review.show("latest").results[0].review.state == "open"


def test_the_passage_is_taken_and_accepting_again_does_not_undo_that(canon):
    review = canon("review", "take", "latest", "q1", "--by", "Ann", "--json", exits=0).json["review"]
    assert (review["status"], review["answer"], review["citations"][0]["quote"]) == ("answered", PETS, PETS)
    canon("review", "accept", "latest", "q1", "--by", "Ann", exits=2)
    canon("review", "take", "latest", "q2", "--by", "Ann", exits=2)


def test_the_silence_is_recorded_where_it_is_meant(canon):
    api.review.correct("latest", "q1", status="insufficient", by="Ann")
    shown = canon("review", "show", "latest", "q1", exits=0).out
    assert "Not in the documents" in shown and "Possibly" not in shown
