"""The question's words give no hint, so all that Canon finds was learnt."""

import pytest

from canon.app.learning import ask_again
from canon.app.options import Options
from canon.review.results import Run

QUESTION = "Item 7?"
FILLER = [
    "The tenant shall keep the garden tidy and clear the gutters each autumn.",
    "Rent is payable on the first day of each month by bank transfer.",
    "The landlord insures the building against fire and flood.",
    "Smoking is not permitted anywhere on the premises.",
]
PARKING = {
    "a.txt": "The tenant may park one vehicle in the space behind the house.",
    "b.txt": "One vehicle may be parked in the marked space at the tenant's risk.",
    "c.txt": "The tenant may park a single vehicle in space four of the garage.",
    "d.txt": "A space is reserved where the tenant may park one vehicle.",
    "e.txt": "",
    "f.txt": "",
}


@pytest.fixture
def ask(canon, folder):
    texts = {
        name: "\n\n".join([*FILLER[:at], own, *FILLER[at:], f"Lease {name}"])
        for at, (name, own) in enumerate(PARKING.items())
    }
    docs = folder(texts)
    return lambda *more: canon("ask", docs, QUESTION, "--each", "--reader", "lexical", "--json", *more, exits=0).json


@pytest.fixture
def reviewed(canon, ask):
    run_id = ask()["run_id"]
    for name in ("a.txt", "b.txt", "c.txt"):
        correction = ("--answer", "one", "--quote", PARKING[name])
        canon("review", "correct", run_id, "q1", "--scope", name, *correction, "--by", "Ann", exits=0)
    return run_id


def by_scope(results):
    return {result["scope"]: result for result in results}


@pytest.mark.parametrize("workers", [1, 2])
def test_the_undecided_cells_get_what_the_reviewer_quoted_elsewhere(ask, reviewed, workers):
    results = by_scope(ask("--learn-from", reviewed, "--workers", workers)["results"])
    assert results["d.txt"]["citations"][0]["quote"] == PARKING["d.txt"]
    assert results["e.txt"]["status"] == "insufficient" or results["e.txt"]["doubtful"]


def test_a_decided_cell_stays_as_it_was(canon, ask, reviewed):
    before = by_scope(canon("review", "show", reviewed, "--json").json["results"])
    for results in (
        ask("--learn-from", reviewed)["results"],
        Run.of(ask_again(reviewed, Options())).to_json()["results"],
    ):
        after = by_scope(results)
        assert after["a.txt"] == before["a.txt"]
        assert after["d.txt"]["citations"][0]["quote"] == PARKING["d.txt"]


def test_a_passage_that_was_turned_down_is_no_answer_in_the_next_document(canon, folder):
    docs = folder({f"{name}.txt": f"Lease {name}\n\nThe notice period for repairs is 3 days." for name in "ab"})
    asking = ("ask", docs, "How long is the notice period?", "--each", "--reader", "lexical", "--json")
    first = canon(*asking, exits=0).json
    assert first["results"][1]["answer"] == "3 days"
    canon("review", "correct", "latest", "q1", "--scope", "a.txt", "--status", "insufficient", "--by", "Ann", exits=0)
    assert canon(*asking, "--learn-from", first["run_id"], exits=0).json["results"][1]["gap"] == "unsure"


def test_what_was_learnt_is_in_the_plan_replays_and_is_erased_with_any_of_its_documents(canon, ask, reviewed):
    run_id = ask("--learn-from", reviewed)["run_id"]
    assert canon("replay", "--run-id", run_id, "--json", exits=0).json["verdict"] == "acceptable"

    def lesson():
        run = Options().store().open(run_id)
        return run.header.plan.steps[3].with_examples(run.blobs).subject.lesson.text

    canon("erase", "docs", "f.txt", "--by", "Ann", "--reason", "asked", "--yes", exits=0)
    assert lesson()
    canon("erase", "docs", "b.txt", "--by", "Ann", "--reason", "asked", "--yes", exits=0)
    assert not lesson()
    canon("validate", "db", exits=0)
