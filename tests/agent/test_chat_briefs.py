import json

import pytest

from canon.checks.edition_1.briefs import review
from tests.scripted_model import ANSWERING_MODEL, WIRES, ScriptedModel, claim

NOTICE = "Either party may terminate the lease on 30 days' written notice."
KEYS = "The tenant must return all keys on termination."
GOOD = "On termination, the tenant must return all keys."


def writes(*sentences):
    """Each is a statement and the text that it quotes."""
    return lambda request: {"claims": [claim(text, request.quote(quote, "terminat")) for text, quote in sentences]}


FLAWED = writes((GOOD, KEYS), ("Either party may terminate on 60 days' written notice.", NOTICE))


def statuses(run):
    return [each.status for each in run.conclusion.claims]


@pytest.mark.parametrize("wire", WIRES)
def test_an_unsupported_sentence_is_repaired(brief, lease, blobs, wire):
    with ScriptedModel(FLAWED, writes(("Either party may terminate on 30 days' notice.", NOTICE))) as model:
        run = brief(lease, "termination", **model.options(wire))

    assert run.conclusion.answer.splitlines()[1:] == [
        "- Either party may terminate on 30 days' notice. [1]",
        f"- {GOOD} [2]",
    ]
    assert statuses(run) == ["validated", "validated", "rejected"]
    (sent_back,) = json.loads(model.requests[1].turns[-1])["rejected"]
    assert sent_back == {"claim": 2, "findings": ["quote_support: the quotes do not give the number 60 day"]}
    assert (run.trace.stop_reason, run.trace.convergence_reason) == ("convergence_reached", "stability")
    assert (run.trace.model_metadata.provider, run.trace.model_metadata.model_name) == (wire, ANSWERING_MODEL)
    assert all(found.outcome == "passed" for found in review(run.to_bytes(), run.conclusion, blobs))
    summarizer = next(entry for entry in run.trace.entries if entry.agent_id == "summarizer")
    assert NOTICE in blobs.get(summarizer.prompt_hash).decode()


@pytest.mark.parametrize(
    ("strategy", "lines", "asked"),
    [
        ("hybrid", [f"- {NOTICE} [1]", f"- {GOOD} [2]"], 2),
        (
            "abstractive",
            [f"- {GOOD} [1]", "", "Open points", "- Sentences dropped because their quotes did not bear them out: 1."],
            2,
        ),
        ("extractive", [f"- {NOTICE} [1]", f"- {KEYS} [2]"], 1),
    ],
)
def test_the_strategy_decides_what_becomes_of_a_sentence_that_fails_twice(brief, lease, strategy, lines, asked):
    with ScriptedModel(FLAWED) as model:
        run = brief(lease, "termination", strategy=strategy, **model.options())

    assert (run.conclusion.answer.splitlines()[1:], model.calls) == (lines, asked)


def test_the_judges_approval_validates_nothing(brief, lease):
    with ScriptedModel(writes(("The tenant must return all cars on termination to Bob.", KEYS))) as model:
        run = brief(lease, "termination", strategy="abstractive", **model.options())

    verdicts = {
        entry.node: entry.decision_artifact["verdict"] for entry in run.trace.entries if entry.decision_artifact
    }
    assert (verdicts["judge:1"], verdicts["verifier:1"]) == ("pass", "veto")
    assert (run.conclusion.status, run.conclusion.answer, set(statuses(run))) == ("rejected", None, {"rejected"})
    assert (run.result.decision, run.result.stop_reason) == ("veto", "verification_veto")
    assert run.trace.termination_reason == "failure"


def test_without_retries_a_bad_sentence_is_dropped_at_once(brief, lease):
    with ScriptedModel(FLAWED) as model:
        run = brief(lease, "termination", pipeline={"policy": {"retry_allowed": False}}, **model.options())

    assert (model.calls, statuses(run), run.result.confidence) == (1, ["validated", "rejected"], 0.5)
