"""What becomes of the sentences, verdicts and short answers that a chat model gives."""

import pytest

from tests.scripted_model import ScriptedModel, answer, citing, honest, result

FERRY = "The ferry carries 120 cars."
CARS = "How many cars does the ferry carry?"
RULE = "You may sublet the flat if the landlord agrees."


@pytest.fixture
def put(canon, folder):
    """Puts one question or statement on a text to a scripted model, and gives the result."""

    def command(asked, text, *script, job="ask", flags=("--mode", "lexical")):
        with ScriptedModel(*script) as command.model:
            docs = folder(text if isinstance(text, dict) else {"a.md": text})
            return canon(job, docs, asked, *command.model.flags(), *flags, "--json").json["results"][0]

    return command


def quotes(found):
    return [citation["quote"] for citation in found["citations"]]


@pytest.mark.parametrize(
    ("text", "words", "shown"),
    [
        ("Remember that your budget does not carry over.", "does not carry over", "does not carry over"),
        ("Late fee:\u00a0\u00a0 40 EUR.", "fee: 40 eur.", "fee: 40 EUR"),
        ('The <span id="8.1">ferry</span> carries **120** [cars](fleet.md).', "120 cars", "120 cars"),
        ("The ferry is red and white.", "white and red", "The ferry is red and white."),
        ("The fee is 1,200 EUR.", "200 EUR", "1,200 EUR"),
    ],
)
def test_a_short_answer_is_the_documents_own_words(put, text, words, shown):
    found = put("What is the rule?", text, result(answer(1, words=words)))
    assert (found["answer"], quotes(found), found["doubtful"], put.model.calls) == (shown, [text], False, 1)


def test_a_list_in_one_sentence_has_an_answer_for_each_item(put):
    names = ["Australia", "Canada", "Japan"]
    reply = result(*(answer(1, words=name) for name in names))
    found = put("Which countries count?", '"Region" means Australia, Canada and Japan.', reply)
    assert (found["answer"], len(found["citations"])) == ("Australia; Canada; Japan", 1)


def test_an_item_is_cited_with_the_words_that_introduce_it(put):
    found = put("May tenants keep pets?", "Tenants may not:\n\n- smoke;\n- keep pets.\n", citing("pets", verdict="no"))
    assert (found["answer"], quotes(found)) == ("No", ["keep pets.", "Tenants may not:"])


@pytest.mark.parametrize("header", ["| Plan | Fee |", "|   |   |"])
@pytest.mark.parametrize("flags", [(), ("--top-k", 4)], ids=["whole", "searched"])
def test_a_cell_of_a_table_is_an_answer(put, header, flags):
    table = f"# Fees\n\n{header}\n|---|---|\n| Silver | 20 EUR |\n| Gold | 40 EUR |\n"
    found = put("What is the fee for Gold?", table, citing("Gold", words="40 EUR"), flags=flags)
    assert (found["answer"], found["doubtful"], "Gold" in quotes(found)[0]) == ("40 EUR", False, True)


@pytest.mark.parametrize(
    ("asked", "words", "shown"),
    [
        ("May I sublet the flat?", "", "Yes"),
        ("May I sublet the flat?", "Yes, if the Landlord agrees.", "Yes, if the landlord agrees"),
        ("May I sublet the flat?", "if it rains", None),
        ("How long may I sublet the flat?", "", RULE),
    ],
)
def test_a_verdict_needs_a_closed_question_and_a_condition_that_the_quote_holds(put, asked, words, shown):
    assert put(asked, RULE, citing(RULE, verdict="yes", words=words))["answer"] == shown


def test_sources_conflict_only_with_a_different_answer_on_each_side(put):
    files = {"a.txt": FERRY, "b.txt": "The ferry carries 90 cars."}
    both = put(CARS, files, result(answer(1, words="120"), answer(2, words="90"), finding="conflict"))
    one = put(CARS, files, result(answer(1, words="120"), finding="conflict"))
    assert (both["status"], quotes(both)) == ("conflicting", list(files.values()))
    assert (one["status"], one["doubtful"]) == ("answered", True)


@pytest.mark.parametrize(
    ("operation", "words", "shown", "doubtful"),
    [
        ("difference", ("900 EUR", "650 EUR"), "250 EUR", False),
        ("sum", ("1 March 2024", "6 months"), "1 September 2024", False),
        ("sum", ("900 EUR", "6 months"), "900 EUR; 6 months", True),
    ],
)
def test_canon_does_the_arithmetic(put, operation, words, shown, doubtful):
    text = "The flat costs 900 EUR. It starts on 1 March 2024.\n\nThe shop costs 650 EUR. It lasts 6 months."

    def figures(request):
        return result(*(answer(request.number(one), words=one) for one in words), operation=operation)

    found = put("What does that come to?", text, figures)
    assert (found["answer"], len(found["citations"]), found["doubtful"]) == (shown, 2, doubtful)


TERM = 'It starts on 1 March 2024 (the "Effective Date").\n\nThe term is twelve months from the Effective Date.'


def test_a_date_that_is_counted_from_another_cites_its_period_first(put):
    figures = result(answer(1, words="1 March 2024"), answer(2, words="twelve months"), operation="sum")
    found = put("When does the term end?", TERM, figures)
    assert (found["value"], quotes(found)) == ("2025-03-01", TERM.split("\n\n")[::-1])


def test_a_period_is_not_taken_for_the_day_that_it_starts_from(put):
    words = "twelve months from the Effective Date"
    assert put("When does the term end?", TERM, citing(words, words=words))["value"] != "2024-03-01"


@pytest.mark.parametrize(
    ("reply", "gap", "doubtful"),
    [
        (result(), "absent", False),
        (result(confidence=0.5), "unsure", True),
        (result(confidence=95), "unsure", True),
        (result(finding="answered"), "unsure", True),
        (result(answer(1), finding="absent"), "unsure", True),
        (result(finding="elsewhere", nearest=[1]), "elsewhere", False),
        (result(finding="withheld", nearest=[7]), "unsure", True),
    ],
)
def test_a_silence_is_absent_only_if_the_model_plainly_says_so(put, reply, gap, doubtful):
    found = put("Who is the captain of the ferry?", FERRY, reply)
    assert (found["status"], found["gap"], found["doubtful"], quotes(found)) == ("insufficient", gap, doubtful, [])


@pytest.mark.parametrize(
    ("text", "statement", "status"),
    [
        ("Remember that your budget does not carry over.", "Your budget does not carry over.", "supported"),
        ("Refunds take 60 days.", "Refunds take about two months.", "supported"),
        ("Refunds take 60 days.", "Refunds take two months or so.", "supported"),
        ("Refunds take 60 days.", "Refunds take about three months.", "rejected"),
        ("Refunds take 60 days.", "Refunds take more than 30 days.", "supported"),
        ("Refunds take 60 days.", "Refunds take less than 30 days.", "rejected"),
        ("Access is reviewed each quarter.", "Access is reviewed every three months.", "supported"),
        ("Access is reviewed each quarter.", "Access is reviewed every two months.", "rejected"),
        ("Refunds take 60 days.", "Refunds take 59 days.", "rejected"),
        ("Staff may use cloud storage. Guests may not use it.", "Staff can keep files in cloud storage.", "supported"),
        ("The budget is not carried over. It resets each year.", "The unused yearly budget is lost.", "supported"),
        ("The budget is not carried over. It resets each year.", "The budget is carried over.", "rejected"),
        ("We deny that refunds take 60 days.", "Refunds take 60 days.", "rejected"),
    ],
)
def test_a_supported_statement_is_refused_only_for_a_value_or_a_plain_reversal(put, text, statement, status):
    reply = lambda request: result(answer(*request.sentences, verdict="yes"))  # noqa: E731
    assert put(statement, text, reply, job="check")["status"] == status


def test_what_is_missing_is_named_in_the_documents_words(put):
    found = put(
        "What are the fees?", "The fees are in Annex B.", result(finding="elsewhere", nearest=[1], missing="annex b")
    )
    assert (found["gap"], found["missing"]) == ("elsewhere", "Annex B")


def test_a_statement_needs_a_verdict(put):
    assert put(FERRY, FERRY, citing(FERRY), job="check")["status"] == "rejected"


@pytest.mark.parametrize(
    ("statement", "verdict", "status", "doubt"),
    [
        ("The ferry can take cars.", "yes", "supported", None),
        ("The ferry carries 210 cars.", "no", "contradicted", None),
        ("The ferry can take cars.", "no", "contradicted", "verdict"),
        ("The ferry is only for people on foot.", "yes", "supported", "verdict"),
        ("Lunch is free.", "yes", "supported", "verdict"),
    ],
)
def test_a_verdict_that_the_local_model_disputes_is_doubtful(put, statement, verdict, status, doubt):
    found = put(statement, FERRY, citing(FERRY, verdict=verdict), job="check", flags=())
    assert (found["status"], found["doubt"]) == (status, doubt)


@pytest.mark.parametrize(("verdict", "doubt"), [("no", None), ("yes", "verdict")])
def test_a_yes_or_no_that_the_local_model_disputes_is_doubtful(put, verdict, doubt):
    found = put("May tenants keep pets?", "Tenants may not keep pets.", citing("pets", verdict=verdict), flags=())
    assert (found["answer"], found["doubt"]) == (verdict.title(), doubt)


def test_a_true_sentence_on_another_subject_is_doubtful(put):
    assert [put(asked, FERRY, honest, flags=())["doubtful"] for asked in (CARS, "Who is the auditor?")] == [False, True]


def test_the_models_own_doubt_counts(put):
    unsure = result(answer(1), confidence=0.6)
    assert put(CARS, FERRY, unsure)["doubtful"]
    assert put(CARS, FERRY, unsure, flags=("--mode", "lexical", "--min-confidence", 0.7))["status"] == "insufficient"
