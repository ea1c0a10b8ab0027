"""A small check that the shipped weights and the code that reads them still fit together. The labels are a model's."""

from pathlib import Path

import pytest

from canon.reason.clauses.kinds import NONE
from canon.reason.clauses.matcher import matched

WORDINGS = Path(__file__).parents[3] / "benchmarks/clauses/unseen_wordings.txt"
QUESTIONS = {
    # A question, and words of its clause in each of the two contracts.
    "Which state's laws govern this contract?": ("State of Ohio", "State of Texas"),
    "Is the deal an exclusive one?": ("exclusive distributor", None),
    "Does the contract forbid competing?": ("compete with", None),
    "Must a minimum quantity be bought?": ("1,200 units", None),
    "Which licence does the contract give?": ("royalty-free licence", None),
    "May a party challenge the other's trade marks?": ("contest or challenge", None),
    "For how long are goods warranted?": ("eighteen", None),
    "Which insurance has to be kept?": ("product liability", None),
    "Is there a cap on damages?": ("total liability", None),
    "When does the first term expire?": ("three (3) years", "June 30, 2024"),
    "For how long does the contract renew each time?": ("successive periods", None),
    "Does an assignment need consent?": ("may assign", None),
    "Does a party get a share of the revenue?": (None, "four percent"),
    "May a party audit the books?": (None, "inspect and audit"),
    "Who owns the IP in the work product?": (None, "sole property"),
    "Is hiring the other's staff restricted?": (None, "solicit for employment"),
    "Can a party terminate for convenience?": (None, "any reason"),
    "Which duties apply after the contract has ended?": (None, "transition assistance"),
    "What happens if a party is taken over?": (None, "undergoes a change"),
    "Does a party have a right of first offer?": (None, None),
}


def is_right(result, words):
    return (
        words in result["citations"][0]["quote"]
        if words and result["citations"]
        else not (words or result["citations"])
    )


def test_clauses_are_found_and_what_is_not_doubtful_is_right(ask):
    outcomes = [
        (is_right(result, words[place]), result["doubtful"])
        for place, contract in enumerate(("distribution", "services"))
        for result, words in zip(ask(contract, *QUESTIONS), QUESTIONS.values(), strict=True)
    ]
    sure = [right for right, is_doubtful in outcomes if not is_doubtful]
    assert sum(right for right, _ in outcomes) >= 0.9 * len(outcomes)
    assert len(sure) >= 0.7 * len(outcomes)
    assert sum(sure) >= 0.95 * len(sure)


@pytest.fixture(scope="module")
def matches():
    parts = (part.splitlines() for part in WORDINGS.read_text("utf-8").split("\n[")[1:])
    return [(kind.strip("]"), matched(line) or NONE) for kind, *lines in parts for line in lines if line]


def test_unseen_wordings_get_their_kind(matches):
    meant = [(kind, found) for kind, found in matches if kind != NONE]
    assert sum(kind == found for kind, found in meant) >= 0.85 * len(meant)
    assert sum(found not in (kind, NONE) for kind, found in meant) <= 0.03 * len(meant)


def test_near_misses_get_none(matches):
    others = [found for kind, found in matches if kind == NONE]
    assert others.count(NONE) >= 0.95 * len(others)
