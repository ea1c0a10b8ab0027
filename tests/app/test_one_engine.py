"""`reason run` and `agent run` are runs like any other, and their directories are exports."""

import json
import shutil
from pathlib import Path

import pytest

import canon.agent as agent_layer
import canon.reason as reason_layer
from tests.flows import ABSENT, NOTICE, write_documents
from tests.scripted_model import ScriptedModel, busy, citing

LEXICAL = ("--reader", "lexical")


def pose(question=NOTICE, **constraints):
    Path("spec.json").write_text(json.dumps({"description": question, "constraints": constraints}))
    return "reason", "run", "--spec", "spec.json", "--json"


def listed(canon):
    return [(run["flow_id"], run["status"]) for run in canon("runs", "--json", exits=0).json["runs"]]


def test_one_verifier_judges_a_claim_whose_quote_has_markup(canon, folder):
    folder({"flat.md": "Pets are _not_ allowed in the flat."})
    with ScriptedModel(citing("Pets", words="Pets are not allowed in the flat.")) as model:
        done = canon(*pose("Are pets allowed?", corpus_path="docs"), *model.flags(), exits=0).json
    assert (done["result"]["status"], done["verify_failures"]) == ("answered", [])
    canon("replay", "--run-id", done["stored_run_id"], "--recorded", exits=0)
    shutil.rmtree(".canon")
    trace = Path(done["run_dir"], "trace.jsonl")
    canon("reason", "verify", "--trace", trace, exits=0)
    canon("reason", "replay", "--trace", trace, exits=0)


def test_both_are_listed_replayed_and_erased_with_the_runs_of_ask(canon):
    docs = write_documents()
    canon("ask", docs, NOTICE, *LEXICAL, exits=0)
    reasoned = canon(*pose(corpus_path=str(docs)), *LEXICAL, exits=0).json["stored_run_id"]
    briefed = canon(
        "agent", "run", docs, "--goal", "notice", "--reader", "lexical", "--out", "out", "--json", exits=0
    ).json
    assert listed(canon) == [("agent", "completed"), ("reason", "completed"), ("ask", "completed")]
    for run_id in (reasoned, briefed["stored_run_id"]):
        canon("replay", "--run-id", run_id, exits=0)

    erased = canon("erase", "docs", "--by", "Ann", "--reason", "Asked to.", "--yes", "--json", exits=0).json
    assert any(str(Path("out").absolute()) in place for place in erased["out_of_reach"])
    for run_id in (reasoned, briefed["stored_run_id"]):
        assert canon("review", "show", run_id, "--json", exits=0).json["results"][0]["status"] == "erased"
    canon("validate", "db", exits=0)


@pytest.mark.parametrize("has_originals", [True, False])
def test_a_brief_from_reason_runs_is_a_sound_run_in_any_store(canon, folder, has_originals):
    folder({"lease.html": "<p>The notice period is 30 days.</p>"})
    made = canon(*pose(corpus_path="docs"), *LEXICAL, exits=0).json["run_dir"]
    store = () if has_originals else ("--db-path", "other.duckdb")
    assert "30 days" in canon("agent", "run", made, *store, exits=0).out
    canon("replay", "--run-id", "latest", *store, exits=0)
    canon("replay", "--run-id", "latest", "--recorded", *store, exits=0)
    canon("validate", "db", *store, exits=0)


@pytest.mark.parametrize("question", [NOTICE, ABSENT])
def test_reason_doubts_what_ask_doubts(canon, question):
    docs = write_documents()
    [asked] = canon("ask", docs, question, *LEXICAL, "--json", exits=0).json["results"]
    reasoned = canon(*pose(question, corpus_path=str(docs)), *LEXICAL, exits=0).json["result"]
    assert {"doubtful", "gap"} < reasoned.keys()
    assert reasoned == {key: asked[key] for key in reasoned}


def test_a_problem_without_a_corpus_is_recorded_too(canon):
    assert canon(*pose(), exits=0).json["result"]["status"] == "insufficient"
    assert listed(canon) == [("reason", "completed")]
    canon("validate", "db", exits=0)


def test_a_brief_that_a_busy_model_stopped_can_be_resumed(canon):
    docs = write_documents()
    with ScriptedModel(*[busy(retry_after=0)] * 3, lambda request: {"claims": []}) as model:
        stopped = canon("agent", "run", docs, "--goal", "notice", *model.flags(), "--json", exits=1).json
        assert listed(canon) == [("agent", "interrupted")]
        canon("resume", stopped["stored_run_id"])
    assert listed(canon) != [("agent", "interrupted")]
    canon("validate", "db", exits=0)


def test_the_callables_record_their_runs(canon):
    docs = write_documents()
    done = reason_layer.reason({"description": NOTICE, "constraints": {"corpus_path": str(docs)}}, reader="lexical")
    assert (done.conclusion.answer, done.report.failures) == ("30 days", ())
    assert "30 days" in agent_layer.run(docs, "notice").conclusion.answer
    assert listed(canon) == [("agent", "completed"), ("reason", "completed")]
