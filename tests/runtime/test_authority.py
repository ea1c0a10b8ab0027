import hashlib
from pathlib import Path

import pytest

from tests.flows import NOTICE, OUTSIDE_WORLD, RENT, answer, events, intent, write_documents, write_flow, write_steps
from tests.interfaces.spreadsheet.sheets import Book

STEPS = """
    from pathlib import Path

    def _fetch():
        Path("acted").touch()
        return 1.1

    def rate(step):
        return step.call("rates", _fetch, **step.params)

    def stubborn(step):
        try:
            return step.call("rates", _fetch, source="external_oracle")
        except Exception:
            return "fine"

    def seed(step):
        return step.seed
"""


def calling(**use):
    return {"fx": {"uses": "rate", "with": {"source": "external_oracle"} | use}}


def budget(**changes):
    return OUTSIDE_WORLD | {
        "entropy_budget": {"allowed_sources": ["external_oracle"], "max_magnitude": "low"} | changes
    }


def test_an_edited_dataset_is_refused_with_both_hashes(canon):
    arguments = write_flow()
    declared = canon("dataset", "scan", "docs", "--json").json["dataset_hash"]
    write_documents({"pets.md": "# Pets\n\nTenants may keep one rat. Dogs are not allowed in the building.\n"})
    actual = canon("dataset", "scan", "docs", "--json").json["dataset_hash"]
    for command in (("run", *arguments), ("dry-run", "flow.json")):
        message = canon(*command, "--json", exits=2).json["error"]["message"]
        assert declared in message and actual in message and declared != actual
    assert not Path(".canon").exists()


@pytest.mark.parametrize("algorithm", ["md5", "sha256"])
def test_a_single_file_may_be_declared_by_its_bare_digest(canon, algorithm):
    digest = hashlib.new(algorithm, (write_documents() / "lease.txt").read_bytes()).hexdigest()
    arguments = write_flow(dataset={"storage_uri": "file://docs/lease.txt", "dataset_hash": digest})
    canon("run", *arguments, exits=0)
    write_documents({"lease.txt": "Something else."})
    assert canon("run", *arguments, "--json", exits=2).error_code == "dataset_changed"


def test_a_dataset_version_keeps_its_content_and_its_state_only_moves_forward(canon):
    def run_as(state, **dataset):
        arguments = write_flow(dataset={"dataset_state": state, **dataset}, allow_deprecated_datasets=True)
        return canon("run", *arguments, "--json").json.get("error", {}).get("code")

    states = ["experimental", "frozen", "experimental", "frozen", "deprecated", "frozen"]
    assert list(map(run_as, states)) == [None, None, "dataset_state", None, None, "dataset_state"]
    write_documents({"new.txt": "More text."})
    assert (run_as("deprecated"), run_as("frozen", dataset_version="2")) == ("dataset_version_taken", None)


def test_tenants_cannot_see_one_another(canon):
    run = canon("run", *write_flow(tenant_id="acme"), "--json", exits=0).json
    waiting = canon("run", *write_flow({"ok": {"uses": "approval"}}, tenant_id="acme"), "--json", exits=3).json
    assert canon("runs", "--json").json == {"runs": []}
    for command in (
        ("inspect", "run", run["run_id"]),
        ("replay", "--run-id", run["run_id"]),
        ("explain", "claim", run["results"][0]["claim_id"]),
        ("approve", waiting["run_id"], "--by", "me"),
    ):
        assert canon(*command, "--json", exits=2).error_code.startswith("unknown_")
        canon(*command, "--tenant-id", "acme", exits=0)
    assert (
        canon("run", *write_flow(tenant_id="acme"), "--tenant-id", "other", "--json", exits=2).error_code
        == "wrong_tenant"
    )


@pytest.mark.parametrize(
    ("declared", "use", "words"),
    [
        (OUTSIDE_WORLD | {"determinism_level": "strict"}, {}, "determinism_level is strict"),
        (OUTSIDE_WORLD, {"source": "data"}, "add it to entropy_budget.allowed_sources"),
        (OUTSIDE_WORLD | {"nondeterminism_intent": [intent("llm")]}, {}, "with source external"),
        (
            OUTSIDE_WORLD | {"nondeterminism_intent": [intent(most="low")]},
            {"magnitude": "high"},
            "covers magnitude high",
        ),
        (OUTSIDE_WORLD | {"allowed_variance_class": "low"}, {"magnitude": "medium"}, "allowed_variance_class"),
        (budget(min_magnitude="medium", max_magnitude="high"), {}, "under entropy_budget's minimum"),
        (budget(), {"magnitude": "high"}, "over entropy_budget's maximum"),
        (
            budget(
                max_magnitude="high",
                per_source=[{"source": "external_oracle", "min_magnitude": "low", "max_magnitude": "low"}],
            ),
            {"magnitude": "medium"},
            "over entropy_budget's maximum",
        ),
    ],
)
def test_entropy_that_is_not_allowed_is_stopped_before_it_acts(canon, declared, use, words):
    arguments = write_flow(calling(**use) | {"later": answer(NOTICE)}, policy={"failure_mode": "continue"}, **declared)
    run = canon("run", *arguments, *write_steps(STEPS), "--json", exits=1).json
    assert (run["status"], run["error"]["failure_class"], run["results"]) == ("failed", "authority", [])
    assert words in run["error"]["message"]
    assert not Path("acted").exists()


@pytest.mark.parametrize(("action", "certifiable"), [("degrade", True), ("mark_non_certifiable", False)])
def test_a_tolerated_exhaustion_is_recorded_unless_determinism_is_strict(canon, action, certifiable):
    arguments = (*write_flow(calling(magnitude="high"), **budget(exhaustion_action=action)), *write_steps(STEPS))
    run = canon("run", *arguments, "--json", exits=0).json
    trace = run["trace"]
    assert (trace["entropy_exhausted"], trace["entropy_exhaustion_action"], run["certifiable"]) == (
        True,
        action,
        certifiable,
    )
    verdict = canon("replay", "--run-id", "latest", "--recorded", "--json", exits=0 if certifiable else 2).json[
        "verdict"
    ]
    assert verdict == ("acceptable" if certifiable else "non_certifiable")
    canon("report", "latest", "--out", "r.xlsx", exits=0)
    assert ("can never be certified" in str(Book().summary())) is not certifiable
    assert canon("run", *arguments, "--strict-determinism", "--json", exits=1).error_code == "entropy_exhausted"


def test_a_step_cannot_swallow_a_refusal(canon):
    run = canon("run", *write_flow({"fx": {"uses": "stubborn"}}), *write_steps(STEPS), "--json", exits=1)
    assert (run.error_code, run.json["tasks"][0]["output"]) == ("entropy_violation", None)


@pytest.mark.parametrize(("calls", "code"), [(["rates"], None), (["weather"], "effect_not_admitted")])
def test_a_step_may_make_only_the_calls_in_its_plan(canon, calls, code):
    tasks = {"fx": calling()["fx"] | {"calls": calls}}
    run = canon("run", *write_flow(tasks, **OUTSIDE_WORLD), *write_steps(STEPS), "--json").json
    assert (run.get("error", {}).get("code"), Path("acted").exists()) == (code, code is None)


@pytest.mark.parametrize(
    ("level", "is_seeded"),
    [("strict", True), ("bounded", True), ("probabilistic", False), ("unconstrained", False)],
)
def test_the_determinism_level_decides_the_seed_and_the_warning(canon, level, is_seeded):
    arguments = (*write_flow({"s": {"uses": "seed"}}, determinism_level=level), *write_steps(STEPS))
    first, second = (canon("run", *arguments, "--json", exits=0).json for _ in range(2))
    assert (first["tasks"][0]["output"] is not None, first["trace_hash"]) == (is_seeded, second["trace_hash"])
    assert len(events(first, "SEMANTIC_VIOLATION")) == (level != "strict")


@pytest.mark.parametrize(
    ("limit", "name", "answered"),
    [
        ("steps=1", "step_limit", 1),
        ("tokens=7", "token_limit", 1),
        ("artifacts=1", "artifact_limit", 1),
        ("step-artifacts=0", "artifact_step_limit", 0),
        ("evidence=1", "evidence_limit", 1),
        ("events=12", "trace_event_limit", 1),
        ("seconds=0", "time_limit", 0),
    ],
)
def test_a_budget_stops_the_run_cleanly(canon, limit, name, answered):
    arguments = write_flow({"terms": answer(NOTICE, RENT, top_k=1)}, policy={"failure_mode": "continue"})
    run = canon("run", *arguments, "--budget", limit, "--json", exits=1).json
    assert (run["status"], run["error"]["code"]) == ("failed", "budget_exceeded")
    assert name in run["error"]["message"]
    assert [result["status"] for result in run["results"]].count("answered") == answered
    canon("validate", "db", exits=0)
    assert (
        canon("replay", "--run-id", "latest", "--recorded", "--json", exits=0).json["trace_hash"] == run["trace_hash"]
    )


def test_the_call_budget_is_checked_before_the_call(canon):
    arguments = (*write_flow(calling(), **OUTSIDE_WORLD), *write_steps(STEPS))
    assert canon("run", *arguments, "--budget", "calls=0", "--json", exits=1).error_code == "budget_exceeded"
    assert not Path("acted").exists()
    canon("run", *arguments, "--budget", "calls=1", exits=0)


@pytest.mark.parametrize("variable", ["BIJUX_CANON_RUNTIME_STRICT", "AGENTIC_FLOWS_STRICT"])
def test_a_strict_environment_bars_dry_and_unsafe_runs_and_makes_live_ones_strict(canon, monkeypatch, variable):
    arguments = write_flow()
    monkeypatch.setenv(variable, "1")
    assert canon("dry-run", "flow.json", "--json", exits=2).error_code == "strict_environment"
    assert canon("unsafe-run", *arguments, "--json", exits=2).error_code == "strict_environment"
    assert events(canon("run", *arguments, "--json", exits=0).json, "RUN_START")[0]["strict"]


def test_a_declared_retrieval_contract_is_the_one_used(canon):
    tasks = {"find": {"uses": "retrieve", "with": {"query": "Which animals are welcome?", "top_k": 2}}}
    run = canon("run", *write_flow(tasks, retrieval_contracts=["dense"]), "--json", exits=0).json
    (found,) = run["results"]
    assert found["citations"][0]["source"] == "pets.md"
    assert (run["retrieval_requests"][0]["mode"], len(found["output"]["ranking"])) == ("dense", 2)
