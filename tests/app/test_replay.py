import shutil
from pathlib import Path

import pytest

from tests.flows import ABSENT, NOTICE, OUTSIDE_WORLD, RENT, answer, events, write_documents, write_flow, write_steps

LONGER_NOTICE = {"lease.txt": "Lease\n\nThe notice period is 90 days. The monthly rent is 900 EUR.\n"}


def test_recorded_replay_needs_only_the_database_file(canon, canon_process):
    run = canon("ask", write_documents(), NOTICE, ABSENT, "--json", exits=0).json
    shutil.copy(".canon/runs.duckdb", "alone.duckdb")
    for folder in ("docs", ".canon"):
        shutil.rmtree(folder)
    bare = {
        "CANON_MODEL_DIR": "none",
        "CANON_CACHE_DIR": "none",
        "HF_HUB_OFFLINE": "1",
        "CANON_DB_PATH": "alone.duckdb",
    }
    replayed = canon_process("replay", "--run-id", run["run_id"], "--recorded", "--json", **bare).json
    assert (replayed["verdict"], replayed["diff"], replayed["warnings"]) == ("acceptable", {}, {})
    assert (replayed["results"], replayed["replay_of"]) == (run["results"], run["run_id"])
    assert not Path("none").exists()
    gone = canon("replay", "--run-id", "latest", "--db-path", "alone.duckdb", "--json", exits=2)
    assert "--recorded" in gone.json["error"]["message"]


def test_a_live_replay_of_the_same_work_is_acceptable(canon):
    arguments = write_flow()
    first = canon("run", *arguments, "--json").json["run_id"]
    assert canon("replay", *arguments, "--run-id", first, exits=0).out.startswith("run_id=")
    assert canon("diff", "run", first, "latest", "--json", exits=0).json == {}


def test_a_changed_answer_is_shown_before_and_after_with_its_cause(canon):
    first = canon(
        "run", *write_flow({"terms": answer(NOTICE, "Are dogs allowed in the building?", top_k=1)}), "--json"
    ).json
    write_documents(LONGER_NOTICE)
    replayed = canon("replay", "--run-id", "latest", "--json", exits=2).json
    (change,) = replayed["changes"]
    assert (replayed["verdict"], set(replayed["diff"])) == ("unacceptable", {"dataset", "events", "evidence"})
    assert (change["before"]["answer"], change["after"]["answer"], change["causes"]) == (
        "30 days",
        "90 days",
        ["lease.txt was edited."],
    )
    shown = canon("diff", "run", first["run_id"], "latest", exits=0).out
    assert shown.index("30 days") < shown.index("90 days") < shown.index("lease.txt was edited.")
    canon("validate", "db", exits=0)


def test_against_other_documents_pays_only_for_the_model_calls_that_differ(canon):
    Path("asked.csv").write_text(f"question,scope\n{NOTICE},lease.txt\nHow many cats may a tenant keep?,pets.md\n")
    canon("ask", write_documents(), "--questions", "asked.csv", exits=0)
    shutil.copytree("docs", "newer")
    write_documents(LONGER_NOTICE, "newer")
    replayed = canon("replay", "--run-id", "latest", "--against", "newer", "--json", exits=2).json
    paid = {event["step_index"] for event in replayed["trace"]["events"] if event["event_type"] == "TOOL_CALL_START"}
    assert (paid, [change["after"]["answer"] for change in replayed["changes"]]) == ({0}, ["90 days"])
    assert "dataset" in replayed["warnings"]


def test_against_documents_that_change_no_result_is_acceptable_with_a_warning(canon):
    canon("run", *write_flow({"terms": answer(NOTICE, scope="lease.txt")}), exits=0)
    write_documents({"menu.txt": "Soup is served at noon."})
    replayed = canon("replay", "--run-id", "latest", "--against", "docs", "--json", exits=0).json
    assert (replayed["verdict"], list(replayed["warnings"])) == ("acceptable_with_warnings", ["dataset"])


@pytest.mark.parametrize("form", [(), ("--recorded",)])
def test_another_policy_is_a_difference_and_a_cause(canon, form):
    canon("run", *write_flow(), exits=0)
    replayed = canon(
        "replay", *write_flow(policy={"max_rule_cost": 1}), "--run-id", "latest", *form, "--json", exits=2
    ).json
    assert {"verification_policy_fingerprint", "failed_steps", "arbitration_decision"} <= set(replayed["diff"])
    assert replayed["changes"][0]["causes"] == ["The policy's max_rule_cost changed from 100 to 1."]


def test_the_original_runs_envelope_judges_and_not_the_new_manifests(canon):
    first = canon("run", *write_flow(), "--json").json["run_id"]
    lenient = write_flow({"terms": answer(NOTICE, min_confidence=1)}, replay_mode="observational")
    replayed = canon("replay", *lenient, "--run-id", first, "--json", exits=2).json
    assert {"plan_hash", "statuses"} <= set(replayed["diff"])
    assert "min_confidence changed from None to 1" in replayed["changes"][0]["causes"][0]
    assert canon("replay", *lenient, "--run-id", first, "--recorded", "--json", exits=2).error_code == "plan_changed"


@pytest.mark.parametrize(
    ("mode", "acceptability", "overlap", "verdict", "refused"),
    [
        ("strict", "invariant_preserving", 1, "unacceptable", {"events", "artifacts"}),
        ("bounded", "exact_match", 1, "unacceptable", {"events", "artifacts"}),
        ("bounded", "invariant_preserving", 1, "acceptable_with_warnings", set()),
        ("bounded", "statistically_bounded", 0.5, "acceptable_with_warnings", set()),
        ("bounded", "statistically_bounded", 0.6, "unacceptable", {"claim_overlap"}),
        ("observational", "exact_match", 1, "acceptable_with_warnings", set()),
    ],
)
def test_mode_and_acceptability_decide_what_a_drifting_reply_means(
    canon, mode, acceptability, overlap, verdict, refused
):
    steps = write_steps("import time\ndef clock(step): return step.call('clock', time.time, source='external_oracle')")
    envelope = {"min_claim_overlap": overlap, "max_contradiction_delta": 0}
    declared = {"replay_mode": mode, "replay_acceptability": acceptability, "replay_envelope": envelope}
    canon("run", *write_flow({"a": answer(RENT), "b": {"uses": "clock"}}, **OUTSIDE_WORLD, **declared), *steps, exits=0)
    assert canon("diff", "run", "latest", "latest", "--json").json == {}
    replayed = canon("replay", "--run-id", "latest", *steps, "--json", exits=2 if refused else 0).json
    assert (replayed["verdict"], set(replayed["diff"])) == (verdict, refused)
    assert replayed["changes"][0]["causes"] == ["The same call to clock had another reply."]


@pytest.mark.parametrize(
    ("acceptability", "delta", "refused"),
    [
        ("invariant_preserving", 1, {"statuses"}),
        ("statistically_bounded", 0, {"contradiction_delta"}),
        ("statistically_bounded", 1, set()),
    ],
)
def test_a_new_disagreement_is_judged_by_the_envelope(canon, acceptability, delta, refused):
    envelope = {"min_claim_overlap": 0, "max_contradiction_delta": delta}
    canon(
        "run", *write_flow(replay_mode="bounded", replay_acceptability=acceptability, replay_envelope=envelope), exits=0
    )
    write_documents({"rider.txt": "The notice period is 90 days."})
    replayed = canon("replay", "--run-id", "latest", "--against", "docs", "--json").json
    assert (set(replayed["diff"]), replayed["changes"][0]["causes"]) == (refused, ["rider.txt was added."])


def test_an_unfinished_run_cannot_be_replayed(canon):
    canon("run", *write_flow({"a": {"uses": "approval"}}), exits=3)
    assert canon("replay", "--run-id", "latest", "--json", exits=2).error_code == "run_unfinished"


def test_a_claim_is_explained_down_to_its_bytes(canon):
    run = canon("run", *write_flow(), "--json").json
    claim_id = run["results"][0]["claim_id"]
    explained = canon("explain", "claim", claim_id, "--json", exits=0).json
    (ground,) = explained["grounds"]
    assert (ground["citation"]["quote"], ground["finding"]["outcome"]) == ("The notice period is 30 days.", "passed")
    assert explained["judgement"]["decision"] == events(run, "VERIFICATION_ARBITRATION")[0]["decision"] == "PASS"
    assert "bytes 7 to 36" in canon("explain", "claim", claim_id[:20], exits=0).out
    assert canon("explain", "failure", "latest", "--json").json["failure"] is None


@pytest.mark.parametrize(("score", "verdict"), [(9, "acceptable_with_warnings"), (-50, "unacceptable")])
def test_on_another_processor_the_verdict_rests_on_the_results(canon, folder, monkeypatch, score, verdict):
    """The other processor swaps two passages that are all but level; or, far beyond rounding, loses the answer."""
    files = {"a.txt": "The notice period is 30 days.", "b.txt": "Museums open at nine.", "c.txt": "Parks open at nine."}

    def on(processor, scores):
        monkeypatch.setattr("canon.app.recording.processor", lambda: processor)
        monkeypatch.setattr("canon.models.local.inference.rerank", lambda _, query, text: scores[text[0]])

    on("x86_64 X86_V4", {"a": 9, "b": -11, "c": -3})
    canon("ask", folder(files), NOTICE, "--reader", "local:small", "--top-k", 2, "--json", exits=0)
    on("x86_64 X86_V3", {"a": score, "b": -3, "c": -11})
    replayed = canon("replay", "--run-id", "latest", "--json").json

    assert replayed["verdict"] == verdict
    assert replayed["changes"][0]["causes"] == [
        "The processor changed from x86_64 X86_V4 to x86_64 X86_V3, which moves a model's scores a little."
    ]
