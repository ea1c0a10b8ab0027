from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from bijux_canon_runtime import (
    DuckDBExecutionReadStore,
    DuckDBExecutionWriteStore,
    ExecutionBudget,
    InMemoryArtifactStore,
    NonDeterminismPolicy,
    ObservedRun,
    RunMode,
    execute_flow,
)
from bijux_canon_runtime.application.execute_flow import ExecutionConfig
from bijux_canon_runtime.interfaces.cli.manifest_loader import load_manifest
from bijux_canon_runtime.interfaces.cli.policy_loader import load_policy
from canon import CanonError, ContractError
from canon.core.blobs import MemoryBlobs
from tests.flows import NOTICE, RENT, answer, write_flow


def execute(mode=RunMode.LIVE, store="runs.duckdb", **config):
    manifest = load_manifest(Path("flow.json"))
    given = {"verification_policy": load_policy("policy.json"), "execution_store": DuckDBExecutionWriteStore(store)}
    return execute_flow(manifest, config=ExecutionConfig(mode, manifest.determinism_level, **given | config))


def test_plan_mode_leaves_no_trace_and_its_resolved_flow_runs():
    write_flow()
    planned = execute(RunMode.PLAN)
    assert (planned.resolved_flow.manifest.flow_id, planned.trace, planned.run_id) == ("review", None, None)
    assert not Path("runs.duckdb").exists()
    config = ExecutionConfig(
        RunMode.LIVE, "strict", load_policy("policy.json"), execution_store=DuckDBExecutionWriteStore("r")
    )
    run = execute_flow(resolved_flow=planned.resolved_flow, config=config)
    assert (run.status, run.trace.plan_hash) == ("completed", planned.resolved_flow.plan.plan_hash)
    bare = execute_flow(resolved_flow=planned.resolved_flow.plan, config=config)
    assert (bare.resolved_flow, bare.trace.trace_hash) == (planned.resolved_flow, run.trace.trace_hash)
    for arguments in (
        {},
        {"manifest": "flow.json"},
        {"manifest": planned.resolved_flow.manifest, "resolved_flow": planned.resolved_flow},
    ):
        with pytest.raises(ContractError, match="exactly one"):
            execute_flow(**arguments, config=config)


def test_a_live_run_uses_all_that_its_config_gives():
    write_flow({"a": answer(NOTICE), "b": {"uses": "mine"}})
    seen, artifacts = [], InMemoryArtifactStore()
    run = execute(
        observers=[SimpleNamespace(on_event=seen.append)],
        artifact_store=artifacts,
        steps={"mine": lambda step: 7},
        parent_flow_id="parent",
        child_flow_ids=["child"],
    )
    assert tuple(seen) == run.trace.events
    assert (run.trace.parent_flow_id, run.trace.child_flow_ids, run.trace.finalized) == ("parent", ("child",), True)
    assert artifacts.contents[run.artifacts[1].artifact_id] == b"7"
    assert run.reasoning_bundles[0].claims[0].supported_by[0] in {evidence.evidence_id for evidence in run.evidence}
    assert {arbitration.decision for arbitration in run.verification_arbitrations} == {"PASS"}
    assert execute(steps={"mine": print}, budget=ExecutionBudget(step_limit=1)).error.code == "budget_exceeded"


CEILING = {
    "allowed_intent_sources": (),
    "min_entropy_magnitude": "low",
    "max_entropy_magnitude": "low",
    "allowed_variance_class": None,
}


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"execution_store": None}, "needs an execution_store"),
        ({"verification_policy": None}, "needs a verification policy"),
        ({"mode": RunMode.OBSERVE}, "needs an observed_run"),
        (
            {"non_determinism_policy": NonDeterminismPolicy(allowed_sources=["data"], **CEILING)},
            "under allowed_sources",
        ),
    ],
)
def test_missing_authority_is_not_invented(config, words):
    write_flow()
    with pytest.raises(ContractError, match=words):
        execute(**config)


def test_the_config_has_to_expect_the_manifests_level():
    write_flow(determinism_level="bounded")
    with pytest.raises(ContractError, match="the manifest's is bounded"):
        execute_flow(load_manifest("flow.json"))


def test_a_run_that_an_observer_stopped_resumes_under_the_same_plan_only():
    def fail_at_first_step_end(event):
        if event.event_type == "STEP_END":
            raise RuntimeError("full")

    write_flow({"a": answer(NOTICE, RENT)})
    stopped = execute(observers=[SimpleNamespace(on_event=fail_at_first_step_end)])
    assert (stopped.status, stopped.error.code) == ("interrupted", "observer_failed")
    resuming = {"resume_run_id": stopped.run_id, "execution_read_store": DuckDBExecutionReadStore("runs.duckdb")}
    write_flow({"a": answer(NOTICE)})
    with pytest.raises(ContractError, match="another plan"):
        execute(**resuming)
    write_flow({"a": answer(NOTICE, RENT)})
    assert execute(**resuming).trace.trace_hash == execute().trace.trace_hash


def observe(theirs, **changes):
    observed = ObservedRun(theirs.trace, theirs.artifacts, theirs.evidence, theirs.reasoning_bundles)
    return execute(RunMode.OBSERVE, "ours.duckdb", observed_run=replace(observed, **changes))


def test_observe_verifies_anothers_run_under_our_policy_with_no_documents_or_code(canon):
    write_flow({"a": answer(NOTICE), "b": {"uses": "mine"}})
    theirs = execute(steps={"mine": lambda step: 7})
    Path("docs").rename("away")
    ours = observe(theirs)
    assert (ours.status, ours.trace.trace_hash) == ("completed", theirs.trace.trace_hash)
    canon("validate", "db", "--db-path", "ours.duckdb", exits=0)
    Path("policy.json").write_text(Path("policy.json").read_text().replace("100", "1"))
    assert observe(theirs).status == "rejected"


def test_observe_rejects_claims_that_the_trace_does_not_bear_out():
    write_flow()
    theirs = execute()
    (bundle,) = theirs.reasoning_bundles
    forged = bundle.but(claims=(bundle.claims[0].but(statement="300 days"),))
    assert "reasoning_bundles" in observe(theirs, reasoning_bundles=[forged]).error.message
    cut = theirs.trace.events[:3] + theirs.trace.events[4:]
    with pytest.raises(CanonError, match="event 3 is missing"):
        observe(theirs, trace=replace(theirs.trace, events=cut))


def test_a_byte_check_that_cannot_run_is_no_pass():
    write_flow(policy={"arbitration_policy": {"rule": "quorum", "quorum_threshold": 1}})
    theirs = execute()
    ours = observe(theirs, trace=replace(theirs.trace, blobs=MemoryBlobs()))
    assert ours.status == "failed"
    assert ours.error.code == "evidence_missing"
