import pytest

from tests.review.conftest import LEASES, NOTICE
from tests.review.outputs import written
from tests.review.test_deciding import FOURTEEN, A, B


def test_an_amendment_makes_only_its_own_contract_stale(ask, review, states, docs, canon):
    first = ask()["run_id"]
    review("correct", *FOURTEEN)
    review("accept", "q1", *B)
    review("accept", "q2", *A)
    (docs / "a.txt").write_text("DRAFT\n\n" + LEASES["a.txt"].replace("900", "950"))
    stale = ask()["results"][2]["review"]
    assert states() == ["stale", "accepted", "stale", "open"]
    assert (stale["was"], stale["answer"]) == ("accepted", "900 EUR")
    assert stale["changes"] == [
        {
            "source": "a.txt",
            "kind": "edited",
            "removed": ["The rent is 900 EUR."],
            "added": ["The rent is 950 EUR.", "DRAFT"],
        }
    ]
    assert "+ The rent is 950 EUR." in canon("review", "show", "latest", "q2", *A).out
    assert review("confirm", "q2", *A, exits=2)["error"]["code"] == "quote_not_found"
    assert review("accept", "q2", *A, by="Bo")["review"]["answer"] == "950 EUR"
    word = review("confirm", "q1", *A, by="Bo")["review"]
    assert (docs / "a.txt").read_bytes()[slice(*word["citations"][0]["span"])].endswith(b"after 14 days")
    assert states() == ["corrected", "accepted", "accepted", "open"]
    assert review("show", run=first)["results"][2]["review"]["answer"] == "900 EUR"


def test_a_late_decision_on_old_documents_hides_none_on_the_new(ask, review, docs):
    first = ask()["run_id"]
    (docs / "a.txt").write_text("The rent is 950 EUR.")
    ask()
    review("accept", "q2", *A)
    review("accept", "q2", *A, run=first, by="Bo")
    word = ask()["results"][2]["review"]
    assert (word["state"], word["by"], word["answer"]) == ("accepted", "Ann", "950 EUR")


@pytest.mark.parametrize(
    ("name", "text", "change"),
    [
        ("c.txt", "The canteen is open from nine.", None),
        ("b.txt", "The notice board is in the hall.\n\nDogs are welcome.", None),
        ("c.txt", "The notice period is now 90 days.", "new_evidence"),
        ("b.txt", "The notice board is in the hall.\n\nThe notice period is waived in May.", "new_evidence"),
        ("a.txt", LEASES["a.txt"] + "\nThis does not apply to a sale.", "edited"),
        ("a.txt", None, "removed"),
    ],
)
def test_a_decision_without_a_scope_stands_until_there_is_new_evidence(ask, review, docs, name, text, change):
    (docs / "b.txt").write_text("The notice board is in the hall.")
    ask(NOTICE)
    review("accept", "q1")
    (docs / name).write_text(text) if text else (docs / name).unlink()
    word = ask("Who barks?", NOTICE)["results"][1]["review"]
    assert word["state"] == ("stale" if change else "accepted")
    assert [(found["source"], found["kind"]) for found in word["changes"]] == [(name, change)] * bool(change)


def test_a_decision_stays_with_its_tenant_and_dataset(ask, review):
    ask(NOTICE)
    review("correct", "q1", "--answer", "It depends")
    for option in ("--tenant-id", "--dataset-id"):
        assert ask(NOTICE, option, "other")["results"][0]["review"]["state"] == "open"
    assert ask(NOTICE)["results"][0]["review"]["answer"] == "It depends"


@pytest.mark.parametrize("scope", [(), ("--each",)])
@pytest.mark.parametrize("text", [None, "The notice period is 30 days.\n\nThe rent is 900 EUR.\n"])
def test_a_persons_own_word_does_not_outlive_what_it_may_rest_on(ask, review, docs, canon, scope, text):
    ask(NOTICE, *scope)
    review("correct", "q1", *(A if scope else ()), "--answer", "A fortnight")
    canon("impact", docs, exits=0)
    (docs / "a.txt").write_text(text) if text else (docs / "a.txt").unlink()
    flagged = canon("impact", docs, "--json", exits=1).json["claims"][0]
    assert (flagged["answer"], flagged["state"]) == ("A fortnight", "changed" if text else "source_gone")
    if text or not scope:
        assert ask(NOTICE, *scope)["results"][0]["review"]["state"] == "stale"


def test_the_changes_that_bear_on_the_answer_come_first_and_the_rest_are_counted(ask, review, docs, canon):
    text = "".join(f"Room {room} has a {{0}} door.\n\n" for room in range(7)) + "The notice period is {1} days."
    (docs / "a.txt").write_text(text.format("red", 30))
    ask()
    review("accept", "q1", *A)
    (docs / "a.txt").write_text(text.format("blue", 45))
    [change] = ask()["results"][0]["review"]["changes"]
    assert (change["added"][0], len(change["added"]), change["more"]) == ("The notice period is 45 days.", 5, 3)
    assert "And 3 more." in canon("review", "show", "latest", "q1", *A).out
    assert "Now: The notice period is »45« days." in written(canon, "report", "latest", "out.csv").decode()


@pytest.mark.parametrize(("name", "exits"), [("a.txt", 1), ("letter.txt", 1), (None, 0)])
def test_a_bare_figure_of_the_answer_is_new_evidence(ask, docs, canon, name, exits):
    (docs / "b.txt").unlink()
    ask("How much is the rent?")
    with (docs / (name or "a.txt")).open("a") as file:
        file.write(f"\n# Erratum\n\nFor {900 if name else 800} read 980 from next year.\n")
    canon("impact", docs, exits=exits)
