"""What the offline readers answer, when they abstain, and when they call it a conflict."""

import pytest

import canon as api

both = pytest.mark.parametrize("reader", ["lexical", "local"])
FERRY = "The ferry carries 120 cars. It leaves the harbour every two hours."


@pytest.fixture
def ask(folder):
    def result(question, texts, reader="local", **choices):
        docs = folder(texts if isinstance(texts, dict) else {f"{n}.md": text for n, text in enumerate(texts)})
        run = api.ask(docs, [question], reader=reader, **choices)
        assert run.status == "completed"
        return run.results[0]

    return result


def quotes(result):
    return [citation.quote for citation in result.citations]


@both
def test_a_fact_gets_its_short_answer_and_one_sentence(ask, reader):
    found = ask("How many cars does the ferry carry?", [FERRY], reader)
    assert (found.status, quotes(found)) == ("answered", ["The ferry carries 120 cars."])
    assert found.answer.startswith("120")


@both
@pytest.mark.parametrize("question", ["Who is the captain of the ferry?", "What is the capital of Peru?"])
def test_silence_gives_no_citation(ask, reader, question):
    found = ask(question, [FERRY], reader)
    assert (found.status, found.answer, found.citations) == ("insufficient", None, ())


@both
def test_sources_that_disagree_are_both_cited_and_count_as_a_contradiction(canon, ask, reader):
    texts = ["Records are kept for five years.", "Records are kept for seven years."]
    found = ask("How long are records kept?", texts, reader)
    assert (found.status, sorted(quotes(found))) == ("conflicting", texts)
    assert canon("inspect", "run", "latest", "--json").json["contradiction_count"] == 1


@both
@pytest.mark.parametrize(
    "texts",
    [
        ["Tax records are kept for five years.", "We keep tax records for 60 months."],
        ["Tax records are kept for five years.", "Medical records are kept for seven years."],
    ],
    ids=["other words", "other things"],
)
def test_sources_that_do_not_disagree_are_no_conflict(ask, reader, texts):
    assert ask("How long are tax records kept?", texts, reader).status == "answered"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("We share your data with advertisers.", "Yes"),
        ("We do not share your data with advertisers.", "No"),
        ("We do not share your data with advertisers (if you want offers, ask us).", "No"),
        ("We do not share your data with advertisers unless you agree.", "No, unless you agree"),
    ],
)
def test_a_yes_or_a_no_comes_with_its_condition(ask, text, answer):
    found = ask("Do you share my data with advertisers?", [f"Our office is in Lyon. {text}"])
    assert (found.answer, quotes(found)) == (answer, [text])


def test_a_ban_with_an_exception_is_never_a_yes(ask):
    text = "Neither party may assign this Agreement without the written consent of the other."
    found = ask("May a party assign the agreement?", [text])
    assert quotes(found) == [text]
    assert not found.answer.startswith("Yes")


def test_a_descriptive_question_gets_its_passage(ask):
    passage = "We protect your data by encrypting it at rest and limiting who can see it."
    assert quotes(ask("How is my data protected?", [f"We sell garden tools. {passage}"])) == [passage]


@both
def test_a_two_step_question_cites_both_sources(ask, reader):
    texts = ["The payroll system is supplied by Tarnwick Software.", "Tarnwick Software has its head office in Leeds."]
    found = ask("Where is the head office of the company that supplies the payroll system?", [*texts, FERRY], reader)
    assert (found.status, sorted(quotes(found))) == ("answered", sorted(texts))


@both
def test_a_difference_is_a_recorded_calculation(canon, ask, reader):
    texts = ["The rent of the shop is 1,400 EUR.", "The rent of the flat is 900 EUR."]
    found = ask("How much higher is the rent of the shop than the rent of the flat?", texts, reader)
    assert (found.answer, quotes(found)) == ("500 EUR", texts)
    grounds = canon("explain", "claim", found.claim_id, "--json", exits=0).json["grounds"]
    assert [ground["call"]["receipt"]["difference"] for ground in grounds if ground["call"]] == ["500 EUR"]


def test_the_terms_of_a_difference_are_not_swapped_within_one_list_item(ask):
    texts = ["1. The notice period is 30 days.\n2. The rent is 900 EUR a month. The deposit is 2,700 EUR.\n"]
    assert ask("How much more is the deposit than the rent?", texts, "lexical").answer == "1,800 EUR"


@both
def test_a_higher_bar_turns_an_answer_into_an_abstention(ask, reader):
    question = "How many cars does the ferry carry?"
    confidence = ask(question, [FERRY], reader).confidence
    assert ask(question, [FERRY], reader, min_confidence=confidence).status == "answered"
    refused = ask(question, [FERRY], reader, min_confidence=confidence + 0.001)
    assert (refused.status, refused.nearest[0].quote) == ("insufficient", "The ferry carries 120 cars.")


def test_different_values_for_one_thing_conflict_in_any_wording(ask):
    pump = ["The warranty on the pump lasts 24 months.", "Our warranty on the pump is 18 months."]
    found = ask("How long is the warranty on the pump?", [*pump, "The warranty on the hose lasts 6 months."])
    assert (found.status, sorted(quotes(found))) == ("conflicting", sorted(pump))


def test_contracts_that_each_answer_in_their_own_words_conflict(ask):
    laws = [
        "The execution, validity, interpretation and termination of this Agreement, and the settlement of disputes "
        "under it, shall be governed by the laws of the State of Ohio.",
        "Governing Law. This Agreement will be governed by and construed under the laws of the State of Texas, "
        "notwithstanding the domicile of either party.",
    ]
    assert ask("Which law governs the agreement?", laws).status == "conflicting"
    same = [laws[0], laws[1].replace("the State of Texas", "Ohio")]
    assert ask("Which law governs the agreement?", same).status == "answered"


def test_many_copies_of_an_old_value_do_not_drown_a_new_one(ask):
    old, new = "Invoices are payable within 30 days.", "Invoices are payable within 45 days."
    found = ask("When are invoices payable?", [*[old] * 12, new])
    assert (found.status, sorted(quotes(found))) == ("conflicting", [old, new])


def test_a_new_value_in_other_words_conflicts_with_the_old(ask):
    old, new = "The meal allowance is 25 EUR a day.", "From 1 May staff receive a meal allowance of 32 EUR a day."
    found = ask("What is the meal allowance?", [old, old, f"This policy replaces all earlier guidance.\n\n{new}"])
    assert (found.status, quotes(found)) == ("conflicting", [old, new])


@both
@pytest.mark.parametrize("text", ["The gate closes at nine.", "The gate closes at dusk."])
def test_a_time_need_not_be_a_date(ask, reader, text):
    assert quotes(ask("When does the gate close?", [text], reader)) == [text]


def test_a_no_about_something_else_does_not_decide(ask):
    texts = ["Data is encrypted in transit.", "Data is not encrypted at rest."]
    found = ask("Is data encrypted in transit?", texts)
    assert (found.answer, quotes(found)) == ("Yes", texts[:1])


def test_a_list_is_answered_with_its_items_each_cited(ask):
    names = ["Alder", "Birch", "Cedar", "Dunlin", "Egret", "Finch", "Garnet", "Heron", "Ibis", "Jasper", "Kestrel"]
    items = "".join(f"- {name} Ltd\n" for name in names)
    found = ask("Which subprocessors do you use?", [f"We use the following third party subprocessors:\n\n{items}"])
    assert found.answer == "; ".join(f"{name} Ltd" for name in names)
    assert quotes(found)[:11] == found.answer.split("; ")


@pytest.mark.parametrize(
    ("question", "opening"),
    [("What are the rules of conduct?", "The tenant shall not: "), ("What must the tenant not do?", "")],
)
def test_a_list_of_what_is_ruled_out_is_never_given_as_what_is_allowed(ask, question, opening):
    text = "## Conduct\n\nThe tenant shall not:\n\n- keep pets in the flat;\n- sublet any room.\n"
    assert ask(question, [text]).answer == f"{opening}keep pets in the flat; sublet any room"


def test_a_table_of_the_things_asked_for_is_a_list(ask):
    table = "| Name of subprocessor | Work |\n|---|---|\n| Northpay | Payments |\n| Skyvault | Hosting |\n"
    text = f"The Acme Subprocessor List identifies the subprocessors that Acme uses.\n\n## Third parties\n\n{table}"
    assert ask("Which subprocessors does Acme use?", [text]).answer == "Northpay; Skyvault"


def test_one_item_of_a_list_answers_a_question_about_it(ask):
    text = "Our subprocessors:\n\n- Northpay. Payment processing.\n- Skyvault. Hosting.\n- Postwing. Sending e-mail.\n"
    found = ask("Who processes payments?", [text])
    assert found.answer == "Northpay"


def test_a_table_is_looked_up_by_row_and_column(ask):
    table = "| Plan | Monthly fee | Seats |\n|---|---|---|\n| Silver | 20 EUR | 5 |\n| Gold | 45 EUR | 25 |\n"
    found = ask("What does the Gold plan cost a month?", [table])
    assert (found.answer, found.value) == ("45 EUR", "45 EUR")


def test_the_parties_are_those_of_the_preamble(ask):
    agreement = (
        "# Non-disclosure agreement\n\nThis agreement is made between Harlow Tools Ltd and Brill Optics GmbH.\n\n"
        "## Duties\n\nEach party shall keep the other party's information secret.\n\n"
        "## Disputes\n\nThe parties submit to the exclusive jurisdiction of the English courts.\n"
    )
    assert ask("Who are the parties?", [agreement]).answer == "Harlow Tools Ltd; Brill Optics GmbH"


@pytest.mark.parametrize("party", ["Brill Optics Ltd.", "Brill Optics, Inc.", "Brill Optics Co. Ltd."])
def test_the_name_of_a_party_does_not_run_into_the_next_sentence(ask, party):
    preamble = f"This agreement is made between Harlow Tools Ltd and {party} Both firms will share secrets."
    assert ask("Who are the parties?", [f"# Agreement\n\n{preamble}"], "lexical").answer == f"Harlow Tools Ltd; {party}"


def test_an_item_is_cited_with_its_own_lead_in_only(ask):
    terms = (
        "2.2 Customer shall:\n\n2.2.1 pay the fees;\n\n2.2.2 keep its passwords secret.\n\n"
        "2.3 Vendor shall:\n\n2.3.1 host the service;\n\n2.3.2 answer tickets;\n\n2.3.3 back up the data every night.\n"
    )
    cited = " ".join(quotes(ask("Who has to back up the data?", {"terms.txt": terms})))
    assert "Vendor shall" in cited
    assert "Customer" not in cited


def test_the_governing_law_is_not_a_word_that_looks_like_it(ask):
    law = "This Agreement is governed by the laws of the State of California."
    terms = (
        f"# Terms\n\nIf you are a government user, the Government Amendment applies to you.\n\n## Disputes\n\n{law}\n"
    )
    assert quotes(ask("Which law governs the terms of service?", [terms])) == [law]


FIRMS = {
    "harlow.md": "Invoices are payable within 30 days.\n\n# Warranty\n\nThe goods are warranted for two years.",
    "2019-007.md": "This agreement is made with Brill Optics.\n\n# Payment\n\nInvoices are payable within 45 days.",
}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How soon are Harlow's invoices payable?", "30 days"),
        ("How soon are Brill's invoices payable?", "45 days"),
        ("How long is Brill's warranty?", None),
    ],
)
def test_a_firm_is_known_by_its_file_or_preamble_and_not_answered_for_from_another(ask, question, answer):
    found = ask(question, FIRMS)
    assert (found.status, found.answer and found.answer[-7:]) == ("answered" if answer else "insufficient", answer)


def test_a_firm_with_a_like_name_does_not_answer(ask):
    texts = ["Marlow Foods Ltd delivers on Fridays.", "The liability of Marlow Freight Ltd is capped at 50,000 EUR."]
    assert ask("At what amount is the liability of Marlow Foods Ltd capped?", texts).status == "insufficient"


@pytest.mark.parametrize(("answer_type", "answer"), [("duration", "two hours"), ("clause", FERRY[28:])])
def test_the_answer_type_decides_the_form(ask, answer_type, answer):
    found = ask({"question": "How often does the ferry leave?", "answer_type": answer_type}, [FERRY])
    assert found.answer.removeprefix("every ") == answer


@both
def test_a_question_in_german_gets_its_passage_and_no_yes(ask, reader):
    definition = "Ein Hausdorffraum ist ein topologischer Raum, in dem je zwei Punkte disjunkte Umgebungen haben."
    text = f"Wir beginnen mit einigen Begriffen, die später gebraucht werden.\n\n{definition}"
    assert ask("Was ist ein Hausdorffraum?", [text], reader).answer == definition


def test_the_small_reader_answers_too(ask):
    assert ask("How many cars does the ferry carry?", [FERRY], "local:small").answer == "120 cars"


def test_questions_that_share_the_cores_give_the_record_of_one_at_a_time(folder, monkeypatch):
    docs, questions = folder({"ferry.txt": FERRY}), ["How many cars fit?", "How often does it leave?", "Who steers?"]
    together = api.ask(docs, questions)
    monkeypatch.setenv("CANON_MODEL_THREADS", "1")
    assert api.ask(docs, questions).trace_hash == together.trace_hash


HOURS = "| Year | Hours Used | # People Billing Hours |\n|---|---|---|\n| 2018 | 1736 | 44 |\n| 2019 | 1668 | 56 |\n"
SEVERITIES = (
    "| Severity | Response | Update frequency |\n|---|---|---|\n"
    "| High | Immediate | Hourly |\n| Medium | Business hours | Twice daily |\n| Low | Business hours | Daily |\n"
)


@pytest.mark.parametrize(
    ("question", "table", "cell"),
    [
        ("How many people logged time in 2019?", HOURS, "56"),
        ("How many hours were used in 2018?", HOURS, "1736"),
        ("How often do updates go out at medium severity?", SEVERITIES, "Twice daily"),
    ],
)
def test_a_question_on_one_row_gets_the_cell_of_its_column(ask, question, table, cell):
    assert ask(question, [table]).answer == cell


def test_a_plain_answer_and_a_plain_silence_may_be_skimmed(ask):
    answer, silence = (ask(text, [FERRY]) for text in ("How many cars does the ferry carry?", "What is the tax rate?"))
    assert (answer.doubtful, silence.doubtful, silence.gap) == (False, False, "absent")


def test_a_number_in_words_inside_emphasis_does_not_reject_its_own_sentence(ask):
    text = "A member is removed by a **_three-quarters majority of the [board](#board)_**."
    found = ask({"question": "How is a member removed?", "answer_type": "clause"}, [text])
    assert (found.status, quotes(found)) == ("answered", [text])


def test_a_silence_is_not_sure_where_only_windows_with_the_questions_words_were_considered(ask):
    filler = "The ferry leaves the harbour at dawn, and the tax office stands on the quay.\n\n" * 15_000
    silence = ask("Who designed the engines of the ferry?", [FERRY, filler])
    assert (silence.status, silence.gap, silence.doubtful) == ("insufficient", "unsure", True)
    assert ask("Who designed the engines of the ferry?", {"1.md": "The quay is long."}).gap == "absent"


def test_the_condition_of_a_proviso_is_not_put_on_the_ban(ask):
    rule = (
        "Tenants shall not keep animals; provided, however, that a tenant may keep a fish without the consent of Alder."
    )
    assert "without the consent" not in ask("May tenants keep animals?", [rule]).answer.removeprefix(rule)


def test_a_yes_that_needs_anothers_consent_says_so(ask):
    found = ask(
        "May the tenant sublet the flat?", ["The tenant may sublet the flat with the written consent of Alder."]
    )
    assert found.answer == "Yes, with the written consent of Alder"
