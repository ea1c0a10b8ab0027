"""A question's `answer_type` and `examples`, and an answer's `value`."""

import pytest

import canon as api

LEASE = "The notice period is 30 days.\n\nThe rent is 900 EUR.\n\nThis lease is governed by the law of Malta.\n"
EXAMPLE = "This zebra agreement is governed by the law of Peru."
GUIDED = {"question": "Whose rules apply to the lease?", "examples": [EXAMPLE]}


def test_a_duration_has_its_value(folder):
    [found] = api.ask(folder({"a.txt": LEASE}), "How long is the notice period?", reader="lexical").results
    assert (found.answer, found.value) == ("30 days", "P30D")


@pytest.mark.parametrize("workers", [1, 2])
def test_examples_guide_the_search_and_are_not_cited(folder, workers):
    [found] = api.ask(folder({"a.txt": LEASE}), [GUIDED], reader="lexical", min_confidence=0, workers=workers).results
    assert [citation.quote for citation in found.citations] == ["This lease is governed by the law of Malta."]


def test_examples_stay_out_of_the_chain_and_serve_a_replay(canon, folder):
    run = api.ask(folder({"a.txt": LEASE}), [GUIDED], reader="lexical", min_confidence=0)
    assert "zebra" not in canon("inspect", "run", run.run_id, "--json", exits=0).out
    for form in ([], ["--recorded"]):
        assert canon("replay", "--run-id", run.run_id, *form, "--json", exits=0).json["verdict"] == "acceptable"
    canon("validate", "db", exits=0)


def test_an_example_that_the_store_lacks_is_reported(folder):
    question = GUIDED | {"examples": [{"sha256": "0" * 64}]}
    assert (
        "examples are not in this store" in api.ask(folder({"a.txt": LEASE}), [question], reader="lexical").warnings[0]
    )


@pytest.mark.parametrize(
    "wrong", [{"answer_type": "colour"}, {"examples": 3}, {"examples": [3]}, {"examples": "x" * 5000}]
)
def test_a_wrong_type_or_example_is_refused(folder, wrong):
    with pytest.raises(api.ContractError, match="Question 1"):
        api.ask(folder({"a.txt": LEASE}), [{"question": "Who pays?", **wrong}], reader="lexical")
