import pytest

import canon as api

CONTRACT = """# Supply agreement

1. Notice. The notice period is 30 days.

2. Payment. Invoices are paid within 45 days.

3. Law. This Agreement is governed by the laws of Florida.
"""
NOTICE = "How long is the notice period?"
PAYMENT = "Within how many days are invoices paid?"
LAW = "Which laws govern this Agreement?"


def replacing(days, title="Amendment No. 1"):
    return f"# {title}\n\nSection 1 is deleted and replaced with the following:\n\nThe notice period is {days} days.\n"


@pytest.fixture
def ask(folder):
    def ask(files, *questions, job=api.ask):
        docs = folder({"acme/contract.md": CONTRACT} | {f"acme/{name}": text for name, text in files.items()})
        run = job(docs, questions, each_folder=True, reader="lexical")
        assert run.status == "completed"
        return run.results

    return ask


def cited(result):
    return [(quote.source.removeprefix("acme/"), quote.superseded) for quote in result.citations]


def test_each_top_folder_and_each_loose_file_is_one_scope(canon, folder):
    texts = {"acme/a.txt": 30, "acme/old/b.txt": 30, "acme 2/a.txt": 60, "[x]/a.txt": 14, "loose.txt": 90}
    docs = folder({name: f"The notice period is {days} days." for name, days in texts.items()})
    results = canon("ask", docs, NOTICE, "--each-folder", "--reader", "lexical", "--json", exits=0).json["results"]
    answers = {result["scope"]: result["answer"] for result in results}
    assert answers == {"acme/": "30 days", "acme 2/": "60 days", "[x]/": "14 days", "loose.txt": "90 days"}
    assert "not both" in canon("ask", docs, NOTICE, "--each", "--each-folder", "--reader", "lexical", exits=2).err


def test_a_replaced_term_gives_the_new_answer_and_shows_the_old(ask, canon):
    notice, payment = ask({"change.md": replacing(60)}, NOTICE, PAYMENT)
    assert (notice.answer, cited(notice)) == ("60 days", [("change.md", False), ("contract.md", True)])
    assert (payment.status, cited(payment)) == ("answered", [("contract.md", False)])
    shown = canon("ask", "docs", NOTICE, "--each-folder", "--reader", "lexical", exits=0).out
    assert "Replaced by an amendment: “" in shown
    canon("validate", "db", exits=0)
    canon("replay", "--run-id", "latest", "--recorded", exits=0)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Amendment No. 9", "Amendment No. 10"),
        ("Third Amendment", "Fourth Amendment"),
        ("Addendum of 2 May 2023", "Addendum of 1 April 2024"),
    ],
)
def test_the_latest_amendment_wins_whatever_the_files_are_called(ask, earlier, later):
    [notice] = ask({"b.md": replacing(60, earlier), "a.md": replacing(90, later)}, NOTICE)
    assert (notice.answer, cited(notice)) == ("90 days", [("a.md", False), ("b.md", True), ("contract.md", True)])


def test_amendments_in_no_known_order_conflict(ask):
    [notice] = ask({"a.md": replacing(60, "Amendment"), "b.md": replacing(90, "Addendum")}, NOTICE)
    assert notice.status == "conflicting"
    assert cited(notice) == [("b.md", False), ("a.md", False), ("contract.md", True)]


@pytest.mark.parametrize(
    ("change", "touched"),
    [
        ("Section 1 is deleted.", NOTICE),
        ("Clauses 4 and 2 no longer apply.", PAYMENT),
        ("The words “forty-five (45) days” are replaced by “ten (10) days”.", PAYMENT),
        ("Texas replaces Florida throughout.", LAW),
        ("The notice period is 60 days.", NOTICE),
    ],
)
def test_a_change_that_gives_no_sure_answer_is_shown_first_as_a_conflict(ask, change, touched):
    text = f"{change}\n\nExcept as amended here, Sections 1, 2 and 3 remain in full force."
    for result in ask({"amendment.txt": text}, NOTICE, PAYMENT, LAW):
        if result.question == touched:
            assert (result.status, result.citations[0].quote) == ("conflicting", change)
        else:
            assert (result.status, cited(result)) == ("answered", [("contract.md", False)])


def test_an_amendment_adds_a_term_beside_a_schedule(ask):
    files = {"amendment.txt": "The warranty lasts 24 months.", "schedule.txt": "The deposit is 900 EUR."}
    answers = [result.answer for result in ask(files, "How long does the warranty last?", "How much is the deposit?")]
    assert answers == ["24 months", "900 EUR"]


def test_a_statement_is_checked_against_the_term_in_force(ask):
    statements = ["The notice period is 30 days.", "The notice period is 60 days."]
    old, new = ask({"amendment.md": replacing(60)}, *statements, job=api.check)
    assert (old.status, new.status) == ("contradicted", "supported")
