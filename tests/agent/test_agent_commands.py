import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

from canon.agent.config import resolve
from canon.agent.config_loader import load_config
from canon.app.agent import run_on_text
from canon.app.declarations import load_manifest
from canon.app.old_plans import upgraded_manifest
from canon.app.options import Options
from tests.flows import write_flow
from tests.scripted_model import ANSWERING_MODEL, WIRES, ScriptedModel, busy, honest, say

RENT = "The rent is 900 EUR a month."
KEY = "sk-test-0123456789abcdef"
OUT, CONFIG = Path("out"), Path("agent.yml")
TRACE, RESULT = OUT / "trace/run_trace.json", OUT / "result/final_result.json"


@pytest.fixture
def docs(folder):
    return folder({"lease.txt": f"{RENT}\n\nKeys go back to the landlord.\n"})


def read(path):
    return json.loads(path.read_bytes())


def files():
    return {path.relative_to(OUT).as_posix(): path.read_bytes() for path in OUT.rglob("*") if path.is_file()}


def sign_again():
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files().items()}
    del digests["manifest.json"]
    (OUT / "manifest.json").write_text(json.dumps(digests))
    return digests


def test_a_run_needs_no_configuration_and_replays_without_its_documents(canon, docs):
    shown = canon("agent", "run", docs, "--goal", "rent", "--reader", "lexical", "--out", OUT, exits=0)

    assert shown.out == f"lease.txt\n- {RENT} [1]\n\nSources\n[1] lease.txt, line 1\n"
    assert read(OUT / "manifest.json") == sign_again()
    result, trace = read(RESULT), read(TRACE)
    assert (result["verdict"], result["converged"], OUT / result["trace_path"]) == ("pass", True, TRACE)
    assert (trace["status"], trace["replay_status"], trace["task_goal"]) == ("DONE", "REPLAYABLE", "rent")
    roles = ["planner", "reader", "summarizer", "critique", "judge", "verifier", "orchestrator"]
    assert [entry["agent_id"] for entry in trace["entries"]] == roles
    shutil.rmtree(docs)
    assert canon("agent", "replay", TRACE, exits=0).out == "MATCH\n"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [(RESULT, "900 EUR", "100 EUR"), (RESULT, '"pass"', '"veto"'), (TRACE, '"quality": 1.0', '"quality": 0.9')],
)
def test_replay_finds_an_edit_even_under_a_new_manifest(canon, docs, path, old, new):
    canon("agent", "run", docs, "--goal", "rent", "--reader", "lexical", "--out", OUT, exits=0)
    path.write_text(path.read_text().replace(old, new))

    assert f"{path.relative_to(OUT).as_posix()} has changed" in canon("agent", "replay", OUT, exits=2).out
    sign_again()
    assert re.match(r"MISMATCH\n- the (result|trace) differs in", canon("agent", "replay", OUT, exits=2).out)


def test_a_new_run_is_compared_with_an_earlier_one_and_replaces_its_files(canon, docs):
    arguments = "agent", "run", docs, "--goal", "rent", "--reader", "lexical", "--json"
    before = canon(*arguments, "--out", OUT, exits=0).json
    assert canon(*arguments, "--replay", TRACE, exits=0).json["replay"] == "MATCH"

    (docs / "lease.txt").write_text("The rent is 950 EUR a month.")
    after = canon(*arguments, "--replay", TRACE, exits=2).json
    assert (after["replay"], after["run_id"] == before["run_id"]) == ("MISMATCH", False)
    canon(*arguments, "--out", OUT, exits=0)
    assert not any(b"900 EUR" in content for content in files().values())


def test_a_dry_run_sends_and_writes_nothing(canon, docs):
    with ScriptedModel() as model:
        plan = canon(
            "agent", "run", docs, "--goal", "rent and keys", "--out", OUT, "--dry-run", "--json", *model.flags()
        )

    assert (plan.code, plan.json["topics"], model.calls, OUT.exists()) == (0, ["rent", "keys"], 0, False)


@pytest.mark.parametrize("wire", WIRES)
def test_a_chat_brief_replays_after_the_server_has_gone(canon, docs, wire):
    with ScriptedModel(busy(retry_after=0), honest) as model:
        canon("agent", "run", docs, "--goal", "rent", "--reader", "lexical", "--out", OUT, *model.flags(wire), exits=0)

    trace = read(TRACE)
    assert trace["model_metadata"]["model_name"] == ANSWERING_MODEL
    assert trace["replay_status"] == {"openai": "REPLAYABLE", "anthropic": "NON_REPLAYABLE"}[wire]
    assert [call["transient"] for call in trace["entries"][2]["calls"]] == [True, False]
    canon("agent", "replay", OUT, exits=0)


@pytest.mark.parametrize(
    ("reply", "code", "mode"),
    [(say("{", cut_off=True), "chat_truncated", "FATAL"), (busy(0), "chat_rate_limited", "TRANSIENT")],
)
def test_an_aborted_run_leaves_its_trace(canon, docs, reply, code, mode):
    with ScriptedModel(reply) as model:
        outcome = canon("agent", "run", docs, "--out", OUT, "--json", *model.flags(), exits=1)

    assert (outcome.error_code, outcome.json["verdict"], outcome.json["stop_reason"]) == (code, "veto", "fatal_failure")
    trace = read(TRACE)
    last = trace["entries"][-1]
    assert (trace["status"], last["agent_id"], last["status"]) == ("ABORTED", "summarizer", "failed")
    assert last["failure_artifact"]["mode"] == mode
    canon("agent", "replay", OUT, exits=0)


def test_a_veto_is_no_success_and_silence_is_no_failure(canon, docs, monkeypatch):
    assert (
        canon("agent", "run", docs, "--goal", "deletion", "--reader", "lexical", "--json", exits=0).json["status"]
        == "insufficient"
    )
    monkeypatch.setenv("CANON_AGENT_PIPELINE__PARAMETERS__MAX_ITERATIONS", "1")
    assert (
        canon("agent", "run", docs, "--goal", "deletion", "--reader", "lexical", "--json", exits=1).error_code
        == "brief_rejected"
    )


def test_a_configuration_chooses_the_model_and_its_secrets_are_not_kept(canon, docs):
    with ScriptedModel() as model:
        CONFIG.write_text(f"""
task_goal: rent
reader: openai:mine
base_url: "{model.url()}/chat/completions?token={KEY}"
strategy: hybrid
retrieval: {{mode: lexical}}
pipeline:
  parameters: {{max_retries: 2, max_iterations: 3, stage_timeout: 300, retry_delay: 1.0, quality_threshold: 0.8}}
  policy: {{retry_allowed: yes}}
  feedback_rules: {{critique: {{retry_threshold: 0.6}}, summarization: {{retry_on_empty: true}}}}
logging: {{log_dir: out/logs, log_level: INFO, log_file_name: a.log, structured_logging: true}}
output: {{output_dir: out}}
model_metadata: {{provider: local, model_name: other, temperature: 0.7, max_tokens: 512}}
""")
        outcome = canon("agent", "run", docs, "--config", CONFIG, "--json", exits=0)

    (request,) = model.requests
    assert request.path == f"/v1/chat/completions?token={KEY}"
    assert [request.body[key] for key in ("model", "temperature", "max_tokens")] == ["mine", 0.7, 512]
    assert read(TRACE)["replay_status"] == "NON_REPLAYABLE"
    assert json.loads(files()["logs/a.log"].splitlines()[0])["node"] == "planner:1"
    stored = canon("inspect", "run", "latest", "--json", exits=0).out
    assert KEY.encode() not in b"".join([*files().values(), (outcome.out + outcome.err + stored).encode()])


def test_a_stored_plan_loses_the_options_that_are_gone():
    llms = {"deepseek": {"endpoint": "http://127.0.0.1:9/v1", "model": "theirs", "temperature": 0.3}}
    brief = {"backend": "deepseek", "llms": llms, "pipeline": {"parameters": {"chunk_size": 9, "max_retries": 0}}}
    reading = {"questions": ["When?"], "options": {"fact_hits": 4, "amendments": True}}
    tasks = {"a": {"uses": "pipeline", "with": brief}, "b": {"uses": "answer", "with": reading}}
    manifest = upgraded_manifest(load_manifest(write_flow(tasks)[0]))

    chat = resolve(manifest.tasks["a"].params).chat
    assert (chat.provider, chat.model, chat.temperature, chat.attempts) == ("deepseek", "theirs", 0.3, 1)
    assert manifest.tasks["b"].params["options"] == {"amendments": True}


def test_flags_beat_the_environment_which_beats_the_file(monkeypatch):
    CONFIG.write_text("task_goal: a\nmax_sentences: 2\nlogging:\npipeline:\n  convergence: {epsilon: 1e-2}\n")
    monkeypatch.setenv("CANON_AGENT_TASK_GOAL", "b: c")
    monkeypatch.setenv("CANON_AGENT_MAX_SENTENCES", "4")
    expected = {"task_goal": "b: c", "max_sentences": 4, "pipeline": {"convergence": {"epsilon": 0.01}}}

    assert load_config(CONFIG) == resolve(expected)
    assert load_config(CONFIG, task_goal="d").task_goal == "d"


def test_the_manual_shows_the_real_defaults():
    manual = Path(__file__).parents[2].joinpath("docs/briefs.md").read_text(encoding="utf-8")
    CONFIG.write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])

    assert load_config(CONFIG).to_json() == resolve({}).to_json()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("max_sentence: 3", "did you mean max_sentences"),
        ("reader: lexical\nreader: local", "line 2: this is not valid YAML: the key 'reader' appears twice"),
        (f"llms:\n  deepseek:\n    api_key: {KEY}: oops", "line 3"),
        (KEY, "must hold keys and values"),
        ("a: &a [1, 1]\nb: [*a, *a]", "only a single value may have an alias"),
        ("a: !!python/object/apply:builtins.int []", "not valid YAML"),
        ("strategy: abstractive", "needs a chat model"),
        ("reader: gpt", "use one of: lexical, local"),
        ("a: " + "[" * 5000, "too deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_configuration_names_its_fault(canon, docs, text, words):
    CONFIG.write_text(text)
    outcome = canon("agent", "run", docs, "--config", CONFIG, "--out", OUT, exits=2)

    assert (words in outcome.err, KEY in outcome.err, OUT.exists()) == (True, False, False)


def test_a_given_text_gets_a_brief():
    done = run_on_text(f"Doors lock at ten. {RENT}", "doors", resolve({"task_goal": "rent"}), Options())

    assert (done.problem, [citation.quote for citation in done.conclusion.citations]) == (None, [RENT])


def test_the_runtime_stores_a_pipeline_and_replays_it_from_the_record(canon, docs):
    with ScriptedModel() as model:
        Path("questions.txt").write_text("What is the rent?")
        canon("init", docs, "--questions", "questions.txt", "--out", "flow", *model.flags(), exits=0)
        manifest = read(Path("flow/flow.json"))
        task = {"goal": "rent", "reader": "openai:mine", "base_url": f"{model.url()}?token={KEY}"}
        manifest["tasks"] = {manifest["agents"][0]: {"uses": "pipeline", "with": task}}
        Path("flow/flow.json").write_text(json.dumps(manifest))
        run = canon("run", "flow/flow.json", "--policy", "flow/policy.json", "--json", exits=0).json

    assert run["results"][0]["answer"] == f"lease.txt\n- {RENT} [1]"
    assert KEY in model.requests[0].path
    assert KEY not in canon("inspect", "run", "latest", "--json", exits=0).out
    shutil.rmtree(docs)
    assert canon("replay", "--run-id", "latest", "--recorded", "--json", exits=0).json["verdict"] == "acceptable"
    canon("validate", "db", exits=0)
