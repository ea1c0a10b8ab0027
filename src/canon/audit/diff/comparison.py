"""What differs between two runs, why, and whether the first one's manifest allows it."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import zip_longest

from canon.audit.diff.causes import Causes, shared_extractors
from canon.core.canonical import encode, fingerprint
from canon.core.records import Json, Record
from canon.record.header import ReplayKind
from canon.record.history import StepRecord
from canon.record.manifest import Acceptability, ReplayMode
from canon.record.output import NO_OUTPUT
from canon.record.trace_hash import projection
from canon.store.results import Result
from canon.store.run import StoredRun

_CONTENT = {"events", "evidence", "artifacts", "entropy"}
_TOLERATED = {
    Acceptability.EXACT_MATCH: set(),
    Acceptability.INVARIANT_PRESERVING: _CONTENT,
    Acceptability.STATISTICALLY_BOUNDED: _CONTENT | {"statuses"},
}


class ReplayVerdict(StrEnum):
    ACCEPTABLE = "acceptable"
    ACCEPTABLE_WITH_WARNINGS = "acceptable_with_warnings"
    UNACCEPTABLE = "unacceptable"
    NON_CERTIFIABLE = "non_certifiable"


class Difference(Record):
    expected: Json
    observed: Json


class Change(Record):
    """A step that came out differently. One side is None where only the other run has the step."""

    before: Result | None
    after: Result | None
    what: tuple[str, ...]
    causes: tuple[str, ...]

    @property
    def is_visible(self) -> bool:
        """False where only the passages that were looked at differ."""
        return not {"answer", "citations", "status", "artifacts", "error", "decision"}.isdisjoint(self.what)


class Comparison(Record):
    verdict: ReplayVerdict
    diff: dict[str, Difference]
    """What the first run's manifest does not allow."""
    warnings: dict[str, Difference]
    """What it allows."""
    changes: tuple[Change, ...]


def compare(first: StoredRun, second: StoredRun) -> Comparison:
    manifest, origin = first.header.plan.manifest, second.header.origin
    is_one_format = first.header.format == second.header.format
    before, after, causes = _Side(first, is_one_format), _Side(second, is_one_format), Causes(first, second)
    changes = [change for pair in _pairs(first, second) if (change := _change(*pair, before, after, causes))]
    expected, observed = _declared(first, first) | before.facts(), _declared(second, first) | after.facts()
    for facts, extractors in zip((expected, observed), shared_extractors(first, second), strict=True):
        facts["environment_fingerprint"] = fingerprint(extractors)
    found = {
        key: Difference(expected=value, observed=observed[key])
        for key, value in expected.items()
        if value != observed[key]
    }
    if manifest.replay_acceptability is Acceptability.STATISTICALLY_BOUNDED:
        found |= _outside_envelope(first, second, before.claims, after.claims)
    allowed = {
        ReplayMode.STRICT: set(),
        ReplayMode.BOUNDED: _TOLERATED[manifest.replay_acceptability],
        ReplayMode.OBSERVATIONAL: set(found),
    }[manifest.replay_mode]
    if origin and origin.form is ReplayKind.AGAINST and origin.run_id == first.run_id:
        allowed = allowed | {"dataset"}
    diff = {key: difference for key, difference in found.items() if key not in allowed}
    warnings = {key: difference for key, difference in found.items() if key in allowed}
    verdict = (
        ReplayVerdict.UNACCEPTABLE
        if diff
        else ReplayVerdict.ACCEPTABLE_WITH_WARNINGS
        if warnings
        else ReplayVerdict.ACCEPTABLE
    )
    if second.standing.non_certifiable:
        verdict = ReplayVerdict.NON_CERTIFIABLE
        if origin:
            diff["non_certifiable"] = Difference(expected=False, observed=True)
    return Comparison(verdict=verdict, diff=diff, warnings=warnings, changes=tuple(changes))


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
        conclusion = (record.output or NO_OUTPUT).conclusion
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
    """Steps that were asked the same thing go together. In runs of one plan, none has to wait for its partner."""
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


def _change(
    old: StepRecord | None, new: StepRecord | None, before: _Side, after: _Side, causes: Causes
) -> Change | None:
    was, now = before.add(old), after.add(new)
    if was == now:
        return None
    return Change(
        before=Result.of(old, before.run.blobs) if old else None,
        after=Result.of(new, after.run.blobs) if new else None,
        what=tuple(key for key in was | now if was.get(key) != now.get(key)),
        causes=tuple(causes.of(old, new)),
    )
