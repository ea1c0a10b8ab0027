import pytest

from canon.checks.arbitration import arbitrate
from canon.record.claims import Finding
from canon.record.output import CheckPhase, EngineFindings
from canon.record.policy import VerificationPolicy
from tests.flows import ABSENT, NOTICE, POLICY, RENT, answer, events, write_documents, write_flow, write_steps

TOO_COSTLY = {"max_rule_cost": 1}


def rule(**changes):
    declared = {"rule_id": "unique_claim_ids", "description": "", "severity": "error", "target": "reasoning_bundle"}
    return declared | {"randomness_requirement": "deterministic", "cost": 1} | changes


def arbitration(name, threshold=None):
    return {"arbitration_policy": {"rule": name, "quorum_threshold": threshold}}


@pytest.mark.parametrize(
    ("policy", "status", "violation"),
    [
        ({"required_evidence": ["lease.txt"]}, "completed", None),
        ({"required_evidence": ["pets.md"]}, "rejected", "required_evidence"),
        ({"required_evidence": ["pets.md"], "escalate_on": ["required_evidence"]}, "waiting", "required_evidence"),
        ({"max_rule_cost": 10, "rules": [rule(cost=2)]}, "completed", None),
        ({"max_rule_cost": 10, "rules": [rule(cost=3)]}, "rejected", "verification_cost_budget"),
        ({"rules": [rule(randomness_requirement="sampled")]}, "waiting", "rule_randomness_exceeds_policy"),
        ({"rules": [rule(randomness_requirement="sampled")], "randomness_tolerance": "sampled"}, "completed", None),
        (
            {"rules": [rule(randomness_requirement="sampled")], "fail_on": ["rule_randomness_exceeds_policy"]},
            "rejected",
            "rule_randomness_exceeds_policy",
        ),
        (TOO_COSTLY | arbitration("quorum"), "waiting", "verification_cost_budget"),
        (TOO_COSTLY | arbitration("quorum", 1), "completed", "verification_cost_budget"),
    ],
)
def test_the_policy_decides_what_a_finding_means(canon, policy, status, violation):
    ran = canon("run", *write_flow(policy=policy), "--json")
    assert (ran.json["status"], ran.code) == (status, {"completed": 0, "rejected": 1, "waiting": 3}[status])
    assert [name for result in ran.json["verification"] for name in result["violations"]] == [violation] * bool(
        violation
    )
    canon("validate", "db", exits=0)


def test_a_rejected_result_shows_no_answer_and_explains_itself(canon):
    run = canon("run", *write_flow(policy=TOO_COSTLY), "--json", exits=1).json
    (result,) = run["results"]
    assert (result["status"], result["answer"], result["citations"]) == ("rejected", None, [])
    assert run["trace"]["arbitration_decision"] == "FAIL"
    explained = canon("explain", "failure", "latest", "--json", exits=0).json
    assert (explained["event_type"], explained["steps"][0]["findings"][0]["check"]) == (
        "STEP_FAILED",
        "verification_cost_budget",
    )
    assert "the rules cost 8, over 1" in canon("explain", "failure", "latest").out


@pytest.mark.parametrize(
    ("gate", "changes", "results"),
    [
        ("dataset_frozen", {"dataset": {"dataset_state": "experimental"}}, 0),
        ("no_skipped_files", {}, 0),
        ("all_answered", {}, 2),
        ("no_conflicts", {}, 2),
    ],
)
def test_a_closed_gate_rejects_the_run_whatever_the_quorum(canon, gate, changes, results):
    write_documents({"a.txt": "Records are kept five years.", "b.txt": "Records are kept seven years.", "c.pdf": "?"})
    tasks = {"terms": answer("How long are records kept?", ABSENT)}
    canon("run", *write_flow(tasks, **changes), exits=0)
    gated = write_flow(tasks, verification_gates=[gate], policy=arbitration("quorum", 1), **changes)
    run = canon("run", *gated, "--json", exits=1).json
    assert (run["status"], len(run["results"])) == ("rejected", results)
    assert gate in run["error"]["message"]


@pytest.mark.parametrize(
    ("mode", "ended"), [("halt", {"a": "failed"}), ("continue", {"a": "failed", "b": "failed", "c": "done"})]
)
def test_the_failure_mode_decides_whether_independent_steps_go_on(canon, mode, ended):
    steps = write_steps("def broken(step): return 1 / 0\ndef fine(step): return 1")
    tasks = {"a": {"uses": "broken"}, "b": {"uses": "fine"}, "c": {"uses": "fine"}}
    run = canon(
        "run", *write_flow(tasks, dependencies=["b:a"], policy={"failure_mode": mode}), *steps, "--json", exits=1
    ).json
    assert (run["status"], {task["agent"]: task["status"] for task in run["tasks"]}) == ("failed", ended)
    assert run["error"]["message"] == "ZeroDivisionError: division by zero"


def test_an_unsafe_run_goes_on_and_is_never_certifiable(canon):
    run = canon("unsafe-run", *write_flow({"terms": answer(NOTICE, RENT)}, policy=TOO_COSTLY), "--json", exits=1).json
    assert [result["status"] for result in run["results"]] == ["rejected", "rejected"]
    assert [warning["warning"] for warning in events(run, "SEMANTIC_VIOLATION")] == [
        "unsafe_config",
        "went_on",
        "went_on",
    ]
    clean = canon("unsafe-run", *write_flow(), "--json", exits=0).json
    assert (clean["certifiable"], clean["trace"]["non_certifiable"]) == (False, True)
    assert canon("replay", "--run-id", "latest", "--json", exits=2).json["verdict"] == "non_certifiable"


def test_a_dry_run_records_the_steps_and_performs_none(canon):
    write_flow({"terms": answer(NOTICE, reader="local"), "own": {"uses": "not_given"}}, determinism_level="bounded")
    run = canon("dry-run", "flow.json", "--json", exits=0).json
    kinds = [event["event_type"] for event in run["events"] if event["step_index"] is not None]
    assert (kinds, run["results"], run["arbitration_decision"]) == (["STEP_START", "STEP_END"] * 2, [], "none")
    assert canon("dry-run", "flow.json").out.startswith("run_id=")


def report(engine, *broken, outcome="failed"):
    return EngineFindings(engine=engine, findings=[Finding(check=check, outcome=outcome) for check in broken])


ESCALATING = {"escalate_on": ["required_evidence"]}
MIXED = [report("content", "required_evidence"), report("contradiction", "direct_contradiction")]


@pytest.mark.parametrize(
    ("reports", "policy", "decision"),
    [
        (MIXED, ESCALATING, "FAIL"),
        (MIXED, ESCALATING | arbitration("strict_first_failure"), "ESCALATE"),
        (MIXED[:1], ESCALATING | {"fail_on": ["required_evidence"]}, "FAIL"),
        ([*MIXED, report("gates")], arbitration("quorum"), "FAIL"),
        ([MIXED[0], report("contradiction"), report("gates")], arbitration("quorum"), "PASS"),
        ([report("content", "unique_claim_ids")], {"rules": [rule(severity="warning")]}, "PASS"),
        ([report("content", "unique_claim_ids")], {"rules": [rule(severity="error")]}, "FAIL"),
        (
            [report("content"), report("signature", "citation_bytes", outcome="skipped")],
            arbitration("quorum", 1),
            "FAIL",
        ),
    ],
)
def test_arbitration(reports, policy, decision):
    assert (
        arbitrate(CheckPhase.POST_EXECUTION, reports, VerificationPolicy.model_validate(POLICY | policy)).decision
        == decision
    )
