"""Readers and retrievers of the user's own: they pass the gate and the checks, and the record outlives them."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import canon as api
from canon.index.custom import _holding
from canon.ingest.extraction import extract
from tests.flows import ABSENT, DOCUMENTS, NOTICE, OUTSIDE_WORLD, RENT, answer, events, write_documents, write_flow
from tests.flows import write_steps as write_plain_steps

SENTENCE = "The notice period is 30 days."
STEPS = """
import re
from pathlib import Path
from canon import Answer, Quote

def days(query, passages):
    with Path("calls").open("a") as calls:
        calls.write("r")
    for passage in passages:
        if found := re.search(r"\\d+ " + query.params.get("unit", "days"), passage.text):
            yield Answer(quotes=[Quote(passage.source, found[0])], text=found[0], confidence=0.9)

def leases(query, documents):
    with Path("calls").open("a") as calls:
        calls.write("s")
    return [Quote(source, documents[source]) for source in documents if "lease" in source]
"""
OWN = ("--reader", "custom:days", "--retriever", "leases")


@pytest.fixture(autouse=True)
def documents():
    write_documents()


@pytest.fixture
def steps():
    return write_plain_steps(STEPS)


def saying(*answers):
    return lambda query, passages: answers


def quoting(text, short=None, source="lease.txt", **more):
    return api.Answer(quotes=[api.Quote(source, text)], text=short, **{"confidence": 0.9} | more)


def chain(canon):
    return json.dumps(canon("inspect", "run", "latest", "--json", exits=0).json["events"])


def test_both_answer_through_the_gate_and_replay_without_their_code(canon, steps):
    run = canon("ask", "docs", NOTICE, *OWN, *steps, "--workers", 2, "--json", exits=0).json
    [result] = run["results"]
    assert (result["answer"], result["citations"][0]["quote"]) == ("30 days", SENTENCE)
    intents = events(canon("inspect", "run", "latest", "--json").json, "TOOL_CALL_START")
    assert [call["tool"] for call in intents] == ["custom:leases", "custom:days"]
    assert "30 days" not in chain(canon)
    assert canon("replay", "--run-id", run["run_id"], *steps, "--json", exits=0).json["verdict"] == "acceptable"
    Path("steps.py").unlink()
    assert canon("replay", "--run-id", run["run_id"], "--json", exits=2).error_code == "unknown_step"
    assert canon("replay", "--run-id", run["run_id"], "--recorded", "--json", exits=0).json["verdict"] == "acceptable"
    assert Path("calls").read_text() == "srsr"
    canon("validate", "db", exits=0)
    canon("export", run["run_id"], "--out", "run.zip", exits=0)
    canon("verify", "run.zip", exits=0)
    canon("impact", "docs", exits=0)


@pytest.mark.parametrize(
    "params", [{"reader": "custom:os.system"}, {"retriever": "steps.leases"}, {"retriever": "leases"}]
)
def test_a_manifest_alone_loads_no_code(canon, params):
    write_plain_steps(STEPS + "Path('loaded').touch()")
    flow = write_flow({"terms": answer(NOTICE, **params)})
    assert "needs --steps" in canon("plan", *flow, exits=0).out
    assert canon("run", *flow, "--json", exits=2).error_code == "unknown_step"
    assert not Path("loaded").exists()


def test_entropy_budgets_and_contracts_bind_them(canon, steps):
    task = answer(RENT, reader="custom:days", options={"source": "external_oracle", "params": {"unit": "EUR"}})
    assert "external_oracle" in canon("plan", *write_flow({"terms": task}), exits=2).err
    run = canon("run", *write_flow({"terms": task}, **OUTSIDE_WORLD), *steps, "--json", exits=0).json
    assert (run["results"][0]["answer"], len(run["trace"]["entropy_usage"])) == ("900 EUR", 1)
    stopped = canon("ask", "docs", NOTICE, *OWN, *steps, "--budget", "calls=1", "--json", exits=1)
    assert (stopped.error_code, Path("calls").read_text()) == ("budget_exceeded", "rs")
    flow = write_flow({"terms": answer(NOTICE, retriever="leases")}, retrieval_contracts=["lexical"])
    assert "add custom to retrieval_contracts" in canon("plan", *flow, exits=2).err


def test_a_retriever_serves_every_kind_of_task(canon, steps):
    write_documents({"old-pets.txt": "The notice period is 90 days."})
    tasks = {
        "a": answer(NOTICE, retriever="leases"),
        "b": {"uses": "retrieve", "with": {"query": "notice period", "retriever": {"name": "leases"}, "top_k": 1}},
        "c": {"uses": "pipeline", "with": {"goal": "notice period", "retriever": "leases"}},
    }
    run = canon("run", *write_flow(tasks, retrieval_contracts=["custom"]), *steps, "--json", exits=0).json
    assert [[cited["quote"] for cited in result["citations"]] for result in run["results"]] == [[SENTENCE]] * 3


def test_a_retrievers_order_lends_a_built_in_reader_no_confidence():
    run = api.ask("docs", ABSENT, reader="lexical", retriever=lambda query, _: [api.Quote("lease.txt", SENTENCE)])
    assert run.results[0].status == "insufficient"


def test_resume_does_not_call_again_and_refuses_changed_code(canon, canon_process, steps):
    assert canon_process("ask", "docs", NOTICE, *OWN, *steps, CANON_CRASH_AT="effect_receipted").code
    write_plain_steps(STEPS + "\n")
    assert canon("resume", "latest", *steps, "--json", exits=2).error_code == "plan_changed"
    write_plain_steps(STEPS)
    assert canon("resume", "latest", *steps, "--json", exits=0).json["results"][0]["answer"] == "30 days"
    assert Path("calls").read_text() == "sr"


def test_a_replay_against_documents_asks_the_code_as_it_is_now(canon, steps):
    canon("ask", "docs", NOTICE, *OWN, *steps, exits=0)
    write_plain_steps(STEPS.replace('"days"', '"EUR"'))
    out = canon("replay", "--run-id", "latest", "--against", "docs", *steps, exits=2).out
    assert "900 EUR" in out and "The file that defines the function days changed." in out


@pytest.mark.parametrize(
    ("answers", "status", "said"),
    [
        ([], "insufficient", None),
        ([quoting("notice PERIOD is 30")], "answered", SENTENCE),
        ([quoting("30 days", "30 days"), quoting("900 EUR", "900 EUR")], "conflicting", "30 days; 900 EUR"),
        ([quoting("30 days", "whenever you like")], "answered", SENTENCE),
        ([quoting("30 days", "60 days")], "rejected", None),
        ([quoting("The notice period is 60 days.", "60 days")], "rejected", None),
        ([quoting(SENTENCE, source="pets.md")], "rejected", None),
        ([quoting(SENTENCE, confidence=7)], "rejected", None),
        ([api.Answer(quotes=[], text="30 days", confidence=1)], "rejected", None),
    ],
)
def test_the_checks_judge_what_a_reader_answers(answers, status, said):
    [result] = api.ask("docs", NOTICE, reader=saying(*answers)).results
    assert (result.status, result.answer) == (status, said)


@pytest.mark.parametrize(
    ("statement", "contradicts", "status"),
    [
        (SENTENCE, False, "supported"),
        ("The notice period is 60 days.", True, "contradicted"),
        ("The notice period is 60 days.", False, "rejected"),
        (SENTENCE, True, "rejected"),
    ],
)
def test_the_checks_judge_a_readers_verdict(statement, contradicts, status):
    run = api.check("docs", statement, reader=saying(quoting(SENTENCE, contradicts=contradicts)))
    assert run.results[0].status == status


def raising(query, given):
    raise ValueError(SENTENCE)


@pytest.mark.parametrize(
    ("role", "function", "code"),
    [
        ("reader", raising, "call_failed"),
        ("reader", lambda *_: None, "bad_reply"),
        ("reader", lambda *_: quoting(SENTENCE), "bad_reply"),
        ("reader", saying(SENTENCE), "bad_reply"),
        ("reader", saying(quoting(SENTENCE, confidence=float("nan"))), "bad_reply"),
        ("reader", saying(quoting(SENTENCE, contradicts="no")), "bad_reply"),
        ("retriever", raising, "call_failed"),
        ("retriever", saying(api.Quote(SENTENCE, "lease.txt")), "retrieval_contract"),
        ("retriever", saying(api.Quote("lease.txt", "The notice period is 60 days.")), "retrieval_contract"),
        ("retriever", saying(api.Quote("lease.txt", " ")), "retrieval_contract"),
        ("retriever", saying(api.Quote("pets.md", DOCUMENTS["pets.md"])), "retrieval_contract"),
    ],
)
def test_a_faulty_function_fails_the_result_and_puts_no_text_in_the_chain(canon, caplog, role, function, code):
    [result] = api.ask(
        "docs", {"question": NOTICE, "scope": "lease.txt"}, **{"reader": "lexical", role: function}
    ).results
    assert (result.status, result.error.code) == ("failed", code)
    assert caplog.text and "30 days" not in chain(canon)


@given(st.lists(st.text("aé語 \n", min_size=1, max_size=8).filter(str.strip), min_size=1, max_size=5), st.data())
def test_a_retrievers_quote_leads_to_its_own_sentence_in_any_script(parts, data):
    document = extract("\n\n".join(f"É {part} {n}." for n, part in enumerate(parts)).encode(), "text")
    passage = data.draw(st.sampled_from(document.passages))
    assert passage in _holding(document, " ".join(passage.text.split()))
