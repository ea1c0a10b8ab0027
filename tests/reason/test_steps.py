"""Steps around a reader: following terms and references, sides, whole clauses and each document in turn."""

import re
from pathlib import Path

import pytest

import canon as api

SUPPLY = """Supply Agreement

This Agreement is made on 3 March 2024 between Alder Widgets Ltd ("Alder") and Birch Stores Inc. ("Birch").

1. Definitions

1.1 "Delivery Date" means the Launch Date.

1.2 "Launch Date" means 1 June 2024.

1.3 "Wind-down Period" has the meaning given to it in clause 6.3.

1.4 "Audit Date" means the Review Date. "Review Date" means the Audit Date.

2. Supply

2.1 Alder shall supply the widgets, and Alder shall deliver the first batch on the Delivery Date.

2.2 The warehouse audit takes place on the Audit Date.

2.3 The test report is due two weeks after the Delivery Date.

3. Money

3.1 Birch shall pay each invoice within thirty (45) days.

3.2 The storage fee is the amount set out in Schedule 4.

3.3 The royalty is [***]% of net sales.

3.4 The packing fee is the amount set out in Schedule 1.

3.5 Alder shall maintain insurance of AU$10m.

4. Liability

4.1 The limit of liability: Birch's total liability shall not exceed the limit of $5,000.

4.2 Subject to clause 4.3, Alder's aggregate liability is capped at $90,000.

4.3 Nothing in this Agreement limits liability for fraud.

5. Assignment

5.1 Birch may assign this Agreement to an affiliate.

6. Ending

6.1 Birch may terminate this Agreement:

(a) on ninety days' notice; or

(b) at once, if Alder is insolvent.

6.2 Alder may terminate this Agreement if an invoice stays unpaid.

6.3 Orders are still filled for sixty days after termination (the "Wind-down Period").

7. Floods

7.1 After a flood, either party has the option to terminate this Agreement.

Schedule 1 - Packing

Packing costs 40 EUR a pallet.
"""


@pytest.fixture
def ask(folder):
    def run(question, answer_type=None, docs=None, **choices):
        asked = {"question": question, "answer_type": answer_type}
        return api.ask(folder(docs or {"supply.txt": SUPPLY}), asked, reader="lexical", **choices).results[0]

    return run


def chain(result):
    return [(step.role, step.text, result.citations[step.citation].clause) for step in result.steps]


def test_a_defined_term_is_followed_to_its_value_and_each_step_is_cited(ask, canon):
    result = ask("When is the first batch delivered?")
    assert (result.answer, result.value) == ("1 June 2024", "2024-06-01")
    assert chain(result) == [
        ("The passage names", "Delivery Date", "2.1"),
        ("Delivery Date", "Launch Date", "1.1"),
        ("Launch Date", "1 June 2024", "1.2"),
    ]
    assert "3. Launch Date: 1 June 2024" in canon("explain", "claim", result.claim_id, exits=0).out
    canon("replay", "--run-id", "latest", "--recorded", exits=0)


def test_a_day_that_is_counted_from_another_is_worked_out(ask):
    result = ask("When is the test report due?")
    assert (result.value, result.steps[-1].text) == ("2024-06-15", "1 June 2024 + 2 weeks = 15 June 2024")


def test_the_signing_of_another_paper_is_not_the_date_of_the_contract(ask):
    means = "the date of signing of the last delivery note"
    result = ask(
        "When is the test report due?", docs={"supply.txt": SUPPLY.replace("the Launch Date.", f"{means}.", 1)}
    )
    assert result.value is None and "two weeks after the Delivery Date" in result.citations[0].quote


def test_a_period_of_notice_is_not_taken_for_a_price_in_a_missing_schedule(folder):
    terms = "The price is the amount set out in Schedule 4, and Alder may raise it with a warning of 90 days."
    [result] = api.ask(folder({"a.txt": terms}), "How much warning is there before Alder may raise the price?").results
    assert result.status == "answered" and "90 days" in result.answer


@pytest.mark.parametrize(
    ("ending", "value", "is_doubtful"),
    [
        ('"Master Agreement" means the agreement that the parties made on 21 February 2017.', "2017-02-21", True),
        ("For Alder. Date: 2 May 2019\n\nFor Birch. Date: 9 May 2019", "2019-05-09", False),
    ],
)
def test_a_start_on_the_last_signing_is_sure_only_of_a_date_under_a_signature(ask, ending, value, is_doubtful):
    opening = (
        'Supply Agreement\n\nThis Agreement is effective as of the date of last signing (the "Effective Date") between '
        'Alder Widgets Ltd ("Alder") and Birch Stores Inc. ("Birch").\n\n1. Alder shall supply the widgets.'
    )
    result = ask("On what date does the agreement take effect?", "date", {"supply.txt": f"{opening}\n\n{ending}\n"})
    assert (result.value, result.doubtful) == (value, is_doubtful)


def test_the_passage_that_leads_to_an_answer_in_another_document_is_cited_too(ask):
    docs = {
        "mall.txt": "Larkspur Galleria is a shopping mall in Fenwick Vale.",
        "town.txt": "Fenwick Vale is a town that is located in the county of Dorrance.",
        "port.txt": "Saltmouth is a port with a lighthouse.",
    }
    result = ask("In what county is the town with Larkspur Galleria located?", docs=docs)
    assert {cited.source for cited in result.citations} == {"mall.txt", "town.txt"}


def test_a_cap_that_only_names_its_sum_comes_with_that_sum(ask):
    docs = {"terms.txt": "“Cap” means 750,000 pounds.\n\nThe Supplier's liability shall not exceed the Cap."}
    result = ask("What shall the liability not exceed?", docs=docs)
    assert [step.value for step in result.steps] == [None, "750000 GBP"]


def test_a_change_to_any_link_is_flagged(ask, canon, folder):
    ask("When is the first batch delivered?")
    docs = folder({"supply.txt": SUPPLY.replace("means the Launch Date", "means the day of the order")})
    assert canon("impact", docs, "--json", exits=1).json["claims"][0]["state"] not in ("intact", "moved")


def test_an_amendments_definition_comes_first(ask):
    amendment = 'Amendment No. 1\n\n"Launch Date" means 9 September 2024.\n'
    docs = {"alder/supply.txt": SUPPLY, "alder/amendment-1.txt": amendment}
    result = ask("When is the first batch delivered?", docs=docs, each_folder=True)
    assert (result.value, result.citations[0].source) == ("2024-09-09", "alder/amendment-1.txt")


def test_a_definition_that_an_amendment_changes_in_other_words_is_doubtful(ask):
    amendment = "Amendment No. 1\n\nThe Launch Date is hereby changed to the second Monday in September.\n"
    docs = {"alder/supply.txt": SUPPLY, "alder/amendment-1.txt": amendment}
    assert ask("When is the first batch delivered?", docs=docs, each_folder=True).doubtful


def test_definitions_that_go_in_a_circle_give_no_value(ask):
    result = ask("When does the warehouse audit take place?", "date")
    assert (result.value, result.doubtful) == (None, True)


def test_a_reference_is_followed_into_a_schedule_or_said_to_be_missing(ask):
    packing, storage = ask("How much is the packing fee?"), ask("How much is the storage fee?")
    assert (packing.value, packing.citations[0].clause) == ("40 EUR", "Schedule 1")
    assert (storage.status, storage.gap, storage.missing) == ("insufficient", "elsewhere", "Schedule 4")


def test_a_redacted_figure_is_withheld_from_questions_and_statements(ask, folder):
    asked = ask("What percentage of net sales is the royalty?")
    assert (asked.status, asked.gap, asked.nearest[0].clause) == ("insufficient", "withheld", "3.3")
    [checked] = api.check(folder({"supply.txt": SUPPLY}), "The royalty is 5% of net sales.", reader="lexical").results
    assert (checked.status, checked.gap) == ("insufficient", "withheld")


def test_a_value_is_read_whole_and_two_readings_are_both_shown(ask):
    assert ask("How much insurance must Alder maintain?", "amount").value == "10000000 AUD"
    days = ask("Within how many days is each invoice paid?", "duration")
    assert (days.answer, days.value, days.doubt) == ("thirty (45) days", None, "two_values")


@pytest.mark.parametrize(
    ("rest", "value"), [("", None), ("It was sent on 25/03/2025.", "2025-04-03"), ("Sent 03/25/2025.", "2025-03-04")]
)
def test_a_date_in_digits_is_settled_by_its_document_or_is_doubtful(ask, rest, value):
    result = ask("When is the rent due?", "date", {"rent.txt": f"The rent is due on 03/04/2025.\n\n{rest}"})
    assert (result.value, result.doubt == "two_values") == (value, value is None)


def test_a_clause_is_given_by_its_number_and_a_term_by_its_meaning(ask):
    assert ask("What does clause 6.1(b) say?").answer == "(b) at once, if Alder is insolvent."
    assert ask("What does clause 6.1(c) say?").status == "insufficient"
    meaning = ask("What is the Wind-down Period?")
    assert "sixty days" in meaning.answer
    assert [cited.clause for cited in meaning.citations] == ["6.3", "1.3"]


def test_every_clause_on_a_subject_is_given_whole_and_in_order(ask):
    result = ask("Which rights to terminate are there?", "clauses")
    assert [cited.clause for cited in result.citations] == ["6.1", "6.2", "7.1"]
    assert "if Alder is insolvent" in result.answer


@pytest.mark.parametrize(
    ("question", "we", "clause"),
    [
        ("What is the limit of the supplier's liability?", None, "4.2"),
        ("What is the limit of the customer's liability?", None, "4.1"),
        ("What is the limit of our liability?", "Alder Widgets", "4.2"),
        ("What is the limit of the other party's liability?", "Alder Widgets Limited", "4.1"),
    ],
)
def test_a_cap_is_that_of_the_side_that_was_asked_about_and_comes_with_its_carve_outs(ask, question, we, clause):
    result = ask(question, we=we)
    assert result.citations[0].clause == clause
    assert chain(result)[-1] == ("Carve-out", "4.3 Nothing in this Agreement limits liability for fraud.", "4.3")


def test_a_passage_about_the_other_side_or_an_unknown_one_is_doubtful(ask):
    doubts = [ask("May we assign this Agreement to an affiliate?", we=we).doubt for we in ("Birch", "Alder", "Cedar")]
    assert [doubt == "party" for doubt in doubts] == [False, True, True]


def contract(supplier, term, law, made="3 March 2024", more=""):
    return f"""Services Agreement

This Services Agreement (the "Agreement") is made on {made} between {supplier}, a Delaware corporation ("Vendor"), and \
Birch Stores Inc., an Ohio corporation ("Birch").

1. Services. Vendor shall provide the services. {more}

2. Term. {term} It then renews for successive one (1) year terms, unless either party gives notice of non-renewal at \
least sixty (60) days before the end of the term.

3. Law. This Agreement is governed by the laws of the State of {law}.
"""


CONTRACTS = {
    "alder.txt": contract(
        "Alder Widgets, Inc.",
        "This Agreement shall commence on the Commencement Date and continue for an initial term of two (2) years.",
        "California",
        more='"Commencement Date" means 1 July 2024.',
    ),
    "cedar.txt": contract("Cedar Systems LLC", "This Agreement shall expire on December 31, 2029.", "New York"),
    "elm.txt": contract(
        "Elm Corp.", "The initial term of this Agreement is three (3) years from the date of launch.", "California"
    ),
}


@pytest.mark.parametrize(
    ("question", "answer", "value"),
    [
        ("Who is this contract between?", "Alder Widgets, Inc.; Birch Stores Inc.", None),
        ("Who is the supplier under this agreement?", "Alder Widgets, Inc.", None),
        ("When was it signed?", "3 March 2024", "2024-03-03"),
        ("When does the contract start?", "1 July 2024", "2024-07-01"),
        ("What is the duration of the contract?", "two (2) years", "P2Y"),
        ("When does it expire?", "30 June 2026", "2026-06-30"),
        ("When must notice of non-renewal be given?", "sixty (60) days", "P60D"),
        ("What is the last day for notice of non-renewal?", "1 May 2026", "2026-05-01"),
        ("How long is the renewal term?", "one (1) year", "P1Y"),
        ("Whose laws apply to this contract?", "California", None),
    ],
)
def test_a_key_term_is_found_however_it_is_asked_for(ask, question, answer, value):
    result = ask(question, docs={"alder.txt": CONTRACTS["alder.txt"]})
    assert (result.answer, result.value) == (answer, value)


BRITISH = """THIS AGREEMENT is dated 14th February 2025

(1) NORTHWIND ANALYTICS LIMITED incorporated in England and Wales, of 1 High Street, Leeds (Supplier).

(2) FABRIKAM RETAIL PLC incorporated in Scotland, of 2 Castle Road, Edinburgh (Customer).

Initial Term: a period of 36 months starting on the Services Start Date.

Notice Period: 90 days.

Services Start Date: 1 April 2025.

This agreement shall commence on the Services Start Date and shall continue for the Initial Term. It shall then extend \
for periods of 12 months, unless either party gives notice of not less than the Notice Period before the term ends.
"""


def test_key_terms_that_stand_behind_definitions_are_followed(ask):
    questions = ("Who is the customer?", "When does it start?", "What is the last day for notice of non-renewal?")
    answers = [ask(question, docs={"msa.txt": BRITISH}).answer for question in questions]
    assert answers == ["FABRIKAM RETAIL PLC", "1 April 2025", "1 January 2028"]


def test_a_term_is_counted_from_a_start_that_is_itself_worked_out(ask):
    text = CONTRACTS["alder.txt"].replace("means 1 July 2024", "means the day 30 days after the date of this Agreement")
    assert ask("When does it expire?", docs={"alder.txt": text}).value == "2026-04-01"


@pytest.mark.parametrize(
    ("term", "last_day", "doubt"),
    [
        ("commences on 1 March 2023 and continues for an initial term of one (1) year.", "2024-02-29", None),
        ("commences on 29 February 2024 and continues for an initial term of one (1) year.", "2025-02-28", None),
        ("shall continue for an initial term of two (2) years from and including 1 July 2024.", "2026-06-30", None),
        ("commences on 1 July 2024 and ends on the first anniversary of 1 July 2024.", "2025-07-01", None),
        ("shall continue for an initial term of two (2) years after 1 July 2024.", "2026-07-01", None),
        ("shall continue for an initial term of two (2) years from 1 July 2024.", "2026-07-01", "day_count"),
        ("commences on 1 July 2024 and continues for a term of two (2) years thereafter.", "2026-07-01", "day_count"),
    ],
)
def test_a_term_ends_on_the_day_that_its_words_give_or_says_that_they_leave_it_open(ask, term, last_day, doubt):
    docs = {"elm.txt": contract("Elm Corp.", f"This Agreement {term}", "Ohio")}
    end = ask("When does it expire?", docs=docs)
    assert (end.value, end.doubt) == (last_day, doubt)
    assert ask("What is the last day for notice of non-renewal?", docs=docs).doubt == doubt


def test_clear_days_of_notice_leave_out_the_day_of_the_notice(ask):
    docs = {"cedar.txt": CONTRACTS["cedar.txt"].replace("(60) days", "(60) clear days")}
    assert ask("What is the last day for notice of non-renewal?", docs=docs).value == "2029-10-31"


def test_a_contract_whose_last_day_is_open_is_unsure_only_where_that_day_decides(ask):
    term = "This Agreement shall continue for an initial term of two (2) years from 1 July 2024."
    docs = {"elm.txt": contract("Elm Corp.", term, "Ohio"), "cedar.txt": CONTRACTS["cedar.txt"]}
    assert ask("Which contracts expire by 30 June 2026?", docs=docs).unsure_of == ("elm.txt",)
    assert ask("Which contracts expire by 30 June 2027?", docs=docs).unsure_of == ()


def test_a_formula_that_adds_the_term_to_the_start_says_that_it_may_be_late(canon, folder):
    rows = "start,When does the contract start?,date,\nterm,How long is the initial term?,duration,\n"
    Path("q.csv").write_text(f"id,question,answer_type,formula\n{rows}end,The end?,date,start + term\n")
    docs = folder({"alder.txt": CONTRACTS["alder.txt"]})
    end = canon("ask", docs, "--questions", "q.csv", "--reader", "lexical", "--json").json["results"][-1]
    assert (end["value"], end["doubt"]) == ("2026-07-01", "day_count")


def test_a_term_that_runs_from_an_event_has_no_expiry_date(ask):
    result = ask("When does the agreement expire?", docs={"elm.txt": CONTRACTS["elm.txt"]})
    assert (result.value, result.doubt) == (None, "wrong_type")
    assert "from the date of launch" in result.answer


def test_the_start_of_a_contract_that_never_ends_is_not_given_as_its_end(ask):
    term = "The term of this Agreement shall commence on 1 July 2024 and shall continue until terminated."
    text = contract("Elm Corp.", term, "Ohio", more="Vendor shall keep the services up to date, and report. " * 20)
    result = ask("When does the agreement expire?", "date", {"elm.txt": re.sub(" It then renews.*", "", text)})
    assert (result.value, result.doubtful) == (None, True)


def test_an_amended_term_is_counted_from_the_contracts_own_start(ask):
    amendment = (
        'Amendment No. 1\n\nThis Amendment is made on 5 May 2025 (the "Commencement Date").\n\n'
        "Section 2 is replaced with the following: This "
        "Agreement shall continue for an initial term of five (5) years from the Commencement Date.\n"
    )
    docs = {"alder/contract.txt": CONTRACTS["alder.txt"], "alder/amendment.txt": amendment}
    assert ask("When does the agreement expire?", docs=docs, each_folder=True).value == "2029-07-01"
    assert ask("When does the agreement start?", docs=docs, each_folder=True).value == "2024-07-01"


def test_which_contracts_is_answered_from_each_in_turn(ask):
    by_law = ask("Which contracts are governed by California law?", docs=CONTRACTS)
    assert (by_law.answer, by_law.unsure_of) == ("alder.txt; elm.txt", ())
    expiring = ask("Which contracts expire before 2028?", docs=CONTRACTS)
    assert (expiring.answer, expiring.doubtful) == ("alder.txt", True)
    assert "elm.txt" in expiring.unsure_of


def test_one_contracts_term_asked_of_several_is_a_conflict_unless_the_question_names_one(ask):
    assert ask("When does the agreement expire?", docs=CONTRACTS).status == "conflicting"
    assert ask("When does the Cedar agreement expire?", docs=CONTRACTS).value == "2029-12-31"
