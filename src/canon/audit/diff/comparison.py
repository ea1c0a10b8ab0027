"""What differs between two runs, why, and whether the first one's manifest allows it."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import zip_longest

from canon.audit.diff.causes import processors, shared_extractors
from canon.audit.diff.changes import Changes, ResultChange, ResultChangeKind
from canon.audit.impact.revision import DocumentChanges
from canon.core.canonical import encode, fingerprint
from canon.core.records import Json, Record
from canon.record.header import ReplayKind
from canon.record.history import StepRecord
from canon.record.manifest import Acceptability, ReplayMode
from canon.record.plan import ExecutionPlan
from canon.record.trace_hash import projection
from canon.store.run import StoredRun

_CONTENT = {"events", "evidence", "artifacts", "entropy", "new_evidence"}
_TOLERATED = {
    Acceptability.EXACT_MATCH: set(),
    Acceptability.INVARIANT_PRESERVING: _CONTENT,
    Acceptability.STATISTICALLY_BOUNDED: _CONTENT | {"statuses"},
}
_COUNTED = {
    ResultChangeKind.NEW_EVIDENCE: "The same, with new text to read",
    ResultChangeKind.ADDED: "New results",
    ResultChangeKind.REMOVED: "Results no longer there",
    ResultChangeKind.MOVED: "The same, with a quote that only moved",
    ResultChangeKind.RETRIEVAL: "The same, with other passages looked at",
}


class ReplayVerdict(StrEnum):
    ACCEPTABLE = "acceptable"
    ACCEPTABLE_WITH_WARNINGS = "acceptable_with_warnings"
    UNACCEPTABLE = "unacceptable"
    NON_CERTIFIABLE = "non_certifiable"


class Difference(Record):
    expected: Json
    observed: Json


class Comparison(Record):
    verdict: ReplayVerdict
    diff: dict[str, Difference]
    """What the first run's manifest does not allow."""
    warnings: dict[str, Difference]
    """What it allows."""
    changes: tuple[ResultChange, ...]
    compared: int = 0
    """How many results both runs have."""
    documents: DocumentChanges = DocumentChanges()

    def of_kind(self, kind: ResultChangeKind) -> list[ResultChange]:
        return [change for change in self.changes if change.kind is kind]

    @property
    def headline(self) -> str:
        counts = ((len(self.of_kind(kind)), text) for kind, text in _COUNTED.items())
        changed = f"{len(self.of_kind(ResultChangeKind.CHANGED)):,} of {self.compared:,} changed."
        return " ".join([changed, *(f"{text}: {count:,}." for count, text in counts if count)])


def compare(first: StoredRun, second: StoredRun) -> Comparison:
    manifest, origin = first.header.plan.manifest, second.header.origin
    is_one_format = first.header.format == second.header.format
    is_against = bool(origin and origin.form is ReplayKind.AGAINST and origin.run_id == first.run_id)
    before, after, finder = _Side(first, is_one_format), _Side(second, is_one_format), Changes(first, second)
    changes, compared, rounded = [], 0, 0
    for old, new in _pairs(first, second):
        compared += bool(old and new)
        if change := finder.between(old, new, before.add(old), after.add(new)):
            changes.append(change)
            rounded += finder.is_only_rounding(change, old, new)
    expected, observed = _declared(first, first) | before.facts(), _declared(second, first) | after.facts()
    if is_against:
        observed["plan_hash"] = _over_the_same_sources(second, first).hash_over(manifest.dataset)
    for facts, extractors in zip((expected, observed), shared_extractors(first, second), strict=True):
        facts["environment_fingerprint"] = fingerprint(extractors)
    found = {
        key: Difference(expected=value, observed=observed[key])
        for key, value in expected.items()
        if value != observed[key]
    }
    if unsettled := sum(change.kind is ResultChangeKind.NEW_EVIDENCE for change in changes):
        found["new_evidence"] = Difference(expected=0, observed=unsettled)
    if manifest.replay_acceptability is Acceptability.STATISTICALLY_BOUNDED:
        found |= _outside_envelope(first, second, before.claims, after.claims)
    allowed = {
        ReplayMode.STRICT: set(),
        ReplayMode.BOUNDED: _TOLERATED[manifest.replay_acceptability],
        ReplayMode.OBSERVATIONAL: set(found),
    }[manifest.replay_mode]
    if is_against:
        allowed = allowed | {"dataset"}
    if rounded:
        was, now = processors(first, second)
        found["processor"] = Difference(expected=was, observed=now if now != was else "another kind, on a worker")
        allowed = allowed | {"processor"} | ({"evidence", "events"} if rounded == len(changes) else set())
    diff = {key: difference for key, difference in found.items() if key not in allowed}
    warnings = {key: difference for key, difference in found.items() if key in allowed}
    if second.standing.non_certifiable:
        verdict = ReplayVerdict.NON_CERTIFIABLE
        if origin:
            diff["non_certifiable"] = Difference(expected=False, observed=True)
    elif diff:
        verdict = ReplayVerdict.UNACCEPTABLE
    else:
        verdict = ReplayVerdict.ACCEPTABLE_WITH_WARNINGS if warnings else ReplayVerdict.ACCEPTABLE
    return Comparison(
        verdict=verdict,
        diff=diff,
        warnings=warnings,
        changes=tuple(changes),
        compared=compared,
        documents=finder.documents,
    )


def _over_the_same_sources(second: StoredRun, first: StoredRun) -> ExecutionPlan:
    """An `--each` run that followed its documents has other steps, and is still the same plan."""
    plan, earlier = second.header.plan, {task.agent: task.subjects for task in first.header.plan.tasks}
    tasks = []
    for task in plan.tasks:
        declared, subjects = plan.manifest.tasks.get(task.agent), earlier.get(task.agent, ())
        was, now = ({one._replace(scope=None) for one in side} for side in (subjects, task.subjects))
        tasks.append(task.but(subjects=subjects) if declared and "each" in declared.params and now <= was else task)
    return plan.with_tasks(tuple(tasks))


def _declared(run: StoredRun, first: StoredRun) -> dict[str, Json]:
    """The plan is hashed as if over the first run's dataset, so that other data shows as that and no more."""
    header, manifest = run.header, run.header.plan.manifest
    keys = {"flow_id", "tenant_id", "flow_state", "determinism_level", "replay_acceptability", "replay_envelope"}
    return manifest.model_dump(mode="json", include=keys | {"allow_deprecated_datasets"}) | {
        "dataset": {"dataset_hash": header.dataset.hash, "dataset_state": manifest.dataset.dataset_state.value},
        "plan_hash": header.plan.hash_over(first.header.plan.manifest.dataset),
        "verification_policy_fingerprint": header.policy_fingerprint,
        "step_code": header.code,
    }


@dataclass
class _Side:
    """One run's steps, boiled down as they pass."""

    run: StoredRun
    is_one_format: bool
    """The formats give one claim two ids, so across them a claim counts by what it cites."""
    digests: dict[str, "hashlib._Hash"] = field(
        default_factory=lambda: {key: hashlib.sha256() for key in ("evidence", "artifacts", "statuses", "events")}
    )
    entropy: Counter[str] = field(default_factory=Counter)
    failed: list[str | int] = field(default_factory=list)
    claims: set[str] = field(default_factory=set)

    def add(self, record: StepRecord | None) -> dict[str, Json]:
        if record is None:
            return {}
        conclusion = record.conclusion
        projected = projection(record) | {"answer": conclusion.answer_sha256}
        claims = conclusion.standing
        if not self.is_one_format:
            claims = projected["claims"] = [place.id for place in conclusion.cited]
        self.digests["events"].update(encode(projected))
        for key, part in (("evidence", "evidence"), ("artifacts", "artifacts"), ("statuses", "status")):
            self.digests[key].update(encode(projected[part]) if projected[part] else b"")
        uses = (effect.entropy for effect in record.receipts.values() if effect.entropy)
        self.entropy.update(f"{use.source}/{use.magnitude}" for use in uses)
        if record.error:
            self.failed.append(record.step.subject.id)
        elif record.output:
            answer = None if record.step.uses == "pipeline" else conclusion.answer_sha256  # A brief is its claims.
            claims = [f"{claim} {answer}" for claim in claims]
            self.claims.update(claims or ([fingerprint(projected["artifacts"])] if record.output.artifacts else []))
        return projected

    def facts(self) -> dict[str, Json]:
        run = self.run
        return {key: digest.hexdigest() for key, digest in self.digests.items()} | {
            **({"events": run.standing.trace_hash} if self.is_one_format else {}),
            "entropy": dict(self.entropy),
            "failed_steps": self.failed,
            "arbitration_decision": run.standing.decision,
            "status": run.standing.status,
        }


def _outside_envelope(first: StoredRun, second: StoredRun, before: set[str], after: set[str]) -> dict[str, Difference]:
    envelope = first.header.plan.manifest.replay_envelope
    overlap = len(before & after) / len(before) if before else 1.0
    delta = abs(second.standing.contradiction_count - first.standing.contradiction_count)
    found = {}
    if overlap < envelope.min_claim_overlap:
        found["claim_overlap"] = Difference(expected=envelope.min_claim_overlap, observed=overlap)
    if delta > envelope.max_contradiction_delta:
        found["contradiction_delta"] = Difference(expected=envelope.max_contradiction_delta, observed=delta)
    return found


def _pairs(first: StoredRun, second: StoredRun) -> Iterator[tuple[StepRecord | None, StepRecord | None]]:
    """Pair the steps of two runs that were asked the same thing. Only steps not yet paired are held in memory."""
    waiting: tuple[dict[object, list[StepRecord]], ...] = ({}, {})
    for records in zip_longest(first.steps(), second.steps()):
        for side, record in enumerate(records):
            if record:
                key = (record.step.uses, record.step.subject.text or record.step.agent, record.step.subject.scope)
                if partners := waiting[1 - side].get(key):
                    partner = partners.pop(0)
                    if not partners:
                        del waiting[1 - side][key]
                    yield (partner, record) if side else (record, partner)
                else:
                    waiting[side].setdefault(key, []).append(record)
    yield from ((record, None) for records in waiting[0].values() for record in records)
    yield from ((None, record) for records in waiting[1].values() for record in records)
