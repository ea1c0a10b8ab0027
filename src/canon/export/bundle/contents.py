"""What a bundle holds of a run. Of a step that 0.1.0 recorded, it holds what a bundle of 0.1.0 did.

Every member but the report is a function of the run's events and of the content that they name. Verification derives
them again and compares bytes, so what this module writes for a given run never changes within a format.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from canon.core.blobs import MemoryBlobs
from canon.core.canonical import encode
from canon.core.records import Json
from canon.export.bundle.citations import listed_citation, original_member, proving
from canon.export.bundle.review import with_review
from canon.export.bundle.signature import statement
from canon.record.history import StepRecord
from canon.record.output import NO_OUTPUT, ArtifactScope
from canon.store.results import Result
from canon.store.run import StoredRun

FORMAT = 3
PREDICATE = "urn:canon:bundle:v"
ATTESTATION, EVENTS, REPORT = "attestation.json", "events.jsonl", "report.html"

_KEPT = re.compile(r"(?:content|documents)/([0-9a-f]{64})(?:\.[a-z]+)?")
_RUN = ("run_id", "tenant_id", "flow_id", "status", "mode", "dataset_hash", "plan_hash", "trace_hash", "chain_head")
_RESULT = {"step_index", "agent", "uses", "id", "question", "scope", "status", "answer", "confidence", "claim_id"}


def record_members(run: StoredRun) -> dict[str, bytes]:
    """All but the review, the report and the attestation. Content that is not named here is withheld."""
    history = run.history()
    header, inventory = history.first.payload, run.header.dataset.inventory
    kept, claims = {f"content/{inventory}": inventory}, []
    for record in history.steps():
        result = Result.of(record, run.blobs)
        claims.append(_line(_claimed(record, result, run)))
        for citation in result.citations:
            if original_member(citation) not in kept or f"content/{citation.document}" not in kept:
                kept |= proving(citation, run.blobs)
        kept |= {f"content/{digest}": digest for digest in _for_audit(record)}
    return {
        "manifest.json": _line(header["plan"]["manifest"]),
        "policy.json": _line(header["policy"]),
        "plan.json": _line(header["plan"]),
        "claims.jsonl": b"".join(claims),
        EVENTS: b"".join(event.to_line() for event in run.read_events()),
        **{name: run.blobs.get(digest) for name, digest in kept.items()},
    }


def attested(run: StoredRun, members: Mapping[str, bytes], version: int = FORMAT) -> bytes:
    """The statement that is signed."""
    summary = run.summary.to_json()
    return statement(members, f"{PREDICATE}{version}", {key: summary[key] for key in _RUN})


def held_blobs(members: Mapping[str, bytes]) -> MemoryBlobs:
    """By the digests that the content has, whatever its names say."""
    blobs = MemoryBlobs()
    for name in filter(_KEPT.fullmatch, members):
        blobs.put(members[name])
    return blobs


def withholding(run: StoredRun, members: Mapping[str, bytes]) -> StoredRun:
    """The run with no content but the bundle's, so that whatever is made from it can show nothing else."""
    return with_review(replace(run, blobs=held_blobs(members)), members)


def _claimed(record: StepRecord, result: Result, run: StoredRun) -> dict[str, Json]:
    standing = [] if record.error or record.is_erased else record.conclusion.standing
    statements = {} if record.error else record.wording(run.blobs).statements
    return result.model_dump(mode="json", include=_RESULT) | {
        "claims": [{"id": name, "statement": statements[name]} for name in standing],
        "citations": list(map(listed_citation, result.citations)),
    }


def _for_audit(record: StepRecord) -> Iterator[str]:
    """The artifacts that a step marked for export, and the text of its result."""
    output = NO_OUTPUT if record.is_erased else record.output or NO_OUTPUT
    yield from (made.content_hash for made in output.artifacts if made.scope is ArtifactScope.AUDIT)
    if not record.error and not record.format_1:
        yield from filter(None, [output.conclusion.wording, *(made.content_hash for made in output.artifacts[-1:])])


def _line(value: Json) -> bytes:
    return encode(value) + b"\n"
