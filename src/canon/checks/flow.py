"""The conditions that a manifest may name under `verification_gates`."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from canon.record.claims import Finding, Status
from canon.record.manifest import DatasetState, FlowManifest
from canon.record.output import CheckPhase
from canon.record.v1.rules import finding


@dataclass(frozen=True)
class Facts:
    dataset_state: DatasetState
    skipped_files: int
    statuses: Counter[Status]


@dataclass(frozen=True)
class _Gate:
    phase: CheckPhase
    breaches: Callable[[Facts], int]
    complaint: str


GATES = {
    "dataset_frozen": _Gate(
        CheckPhase.PRE_EXECUTION,
        lambda facts: facts.dataset_state is not DatasetState.FROZEN,
        "the dataset is not frozen",
    ),
    "no_skipped_files": _Gate(CheckPhase.PRE_EXECUTION, lambda facts: facts.skipped_files, "files skipped: {}"),
    "all_answered": _Gate(
        CheckPhase.POST_EXECUTION,
        lambda facts: facts.statuses[Status.INSUFFICIENT],
        "results that are insufficient: {}",
    ),
    "no_conflicts": _Gate(
        CheckPhase.POST_EXECUTION,
        lambda facts: facts.statuses[Status.CONFLICTING],
        "results whose sources disagree: {}",
    ),
}


def gate_findings(manifest: FlowManifest, phase: CheckPhase, facts: Facts) -> tuple[Finding, ...]:
    gates = {name: GATES[name] for name in manifest.verification_gates if GATES[name].phase is phase}
    return tuple(
        finding(name, gate.complaint.format(count) if (count := gate.breaches(facts)) else None)
        for name, gate in gates.items()
    )
