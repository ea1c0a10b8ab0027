"""A rule applied to a case is compared as numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import canon as api
from canon.reason.readers.answer.hypothesis import hypothesis
from canon.reason.readers.limits import compared


@pytest.mark.parametrize(
    ("rule", "question", "answer"),
    [
        ("Access is reviewed bi-annually.", "Is access reviewed quarterly?", "No"),
        ("Access is reviewed every 30 days.", "Is access reviewed at least once a year?", "Yes"),
        ("We notify customers of a breach within 4 hours.", "Do you notify customers within 72 hours?", "Yes"),
        ("We notify customers of a breach within 4 days.", "Do you notify customers within 72 hours?", "No"),
        ("Users must be at least 16 years old.", "Can a 14-year-old be a user?", "No"),
        ("A receipt is required for expenses over $75.", "Do I need a receipt for a $120 expense?", "Yes"),
    ],
)
def test_the_figures_decide_a_yes_or_a_no(folder, rule, question, answer):
    [found] = api.ask(folder({"policy.txt": f"Our office is in Lyon.\n\n{rule}"}), [question]).results
    assert (found.answer, found.citations[0].quote) == (answer, rule)


@pytest.mark.parametrize("reader", ["lexical", "local"])
def test_a_stricter_limit_does_not_contradict_a_looser_one(folder, reader):
    docs = folder({"policy.txt": "Customers are notified within 4 hours."})
    statements = ["Customers are notified within 72 hours.", "Customers are notified within 2 hours."]
    looser, stricter = api.check(docs, statements, reader=reader).results
    assert stricter.status == "contradicted"
    assert looser.status != "contradicted"
    assert looser.doubtful or looser.status == "supported"


@given(st.integers(2, 500), st.integers(2, 500), st.sampled_from(["within", "at least"]))
def test_a_limit_holds_when_the_rule_is_stricter(asked, rule, bound):
    found = compared(f"Is it done {bound} {asked} days?", f"It is done {bound} {rule * 24} hours.", True)
    if asked == rule:
        assert found is None
    else:
        assert found == (f"Is it done {bound} {rule * 24} hours?", (rule < asked) == (bound == "within"))


@pytest.mark.parametrize(
    ("question", "rule"),
    [
        ("Is the notice period 14 days?", "Notice is at least 7 days."),
        ("Do passwords expire within 70 days?", "They expire after 90 days, or 60 days for administrators."),
        ("Is the fee under $50?", "The fee is at least $20."),
        ("Is the fee under $50?", "The fee is 40 EUR."),
    ],
)
def test_figures_that_decide_nothing_are_left_to_the_models(question, rule):
    assert compared(question, rule, True) is None


@given(st.sampled_from(["Can ", "Is ", "If so, does ", ""]), st.text("ab 'sA?.,", max_size=20))
def test_any_question_has_a_hypothesis_with_its_words(opening, rest):
    assert hypothesis(opening + rest).casefold().count("b") == rest.count("b")
