"""What the offline readers answer, when they abstain, and when they call it a conflict."""

import pytest

import canon as api

both = pytest.mark.parametrize("reader", ["lexical", "local"])
FERRY = "The ferry carries 120 cars. It leaves the harbour every two hours."


@pytest.fixture
def ask(folder):
    def result(question, texts, reader="local", **choices):
        docs = folder({f"{number}.md": text for number, text in enumerate(texts)})
        run = api.ask(docs, question, reader=reader, **choices)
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
        ("We do not share your data with advertisers unless you agree.", None),
    ],
)
def test_a_yes_or_a_no_needs_a_passage_that_settles_it(ask, text, answer):
    found = ask("Do you share my data with advertisers?", [f"Our office is in Lyon. {text}"])
    assert (found.answer, quotes(found)) == (answer or text, [text])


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


@both
def test_a_higher_bar_turns_an_answer_into_an_abstention(ask, reader):
    question = "How many cars does the ferry carry?"
    confidence = ask(question, [FERRY], reader).confidence
    assert ask(question, [FERRY], reader, min_confidence=confidence).status == "answered"
    refused = ask(question, [FERRY], reader, min_confidence=confidence + 0.001)
    assert (refused.status, refused.nearest[0].quote) == ("insufficient", "The ferry carries 120 cars.")


def test_questions_that_share_the_cores_give_the_record_of_one_at_a_time(folder, monkeypatch):
    docs, questions = folder({"ferry.txt": FERRY}), ["How many cars fit?", "How often does it leave?", "Who steers?"]
    together = api.ask(docs, questions)
    monkeypatch.setenv("CANON_MODEL_THREADS", "1")
    assert api.ask(docs, questions).trace_hash == together.trace_hash
