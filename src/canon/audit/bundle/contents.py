"""What a bundle holds, in format 1.

Every member but the report is a function of the run's events and of the content that they name. Verification derives
them again and compares bytes, so what this module writes for a given run never changes within a format.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from canon.audit.bundle.signature import statement
from canon.core.blobs import MemoryBlobs
from canon.core.canonical import encode
from canon.core.records import Json
from canon.record.citations import kept_outline
from canon.record.claims import Citation
from canon.record.history import StepRecord
from canon.record.output import ArtifactScope, Output
from canon.record.v1.rules import standing
from canon.store.results import Result
from canon.store.run import StoredRun

FORMAT = 1
PREDICATE = "urn:canon:bundle:v"
ATTESTATION, EVENTS, REPORT = "attestation.json", "events.jsonl", "report.html"

_KEPT = re.compile(r"(?:content|documents)/([0-9a-f]{64})(?:\.[a-z]+)?")
_SUFFIX = re.compile(r"(\.jsonl)#|(\.[a-z]+)$")
_RUN = ("run_id", "tenant_id", "flow_id", "status", "mode", "dataset_hash", "plan_hash", "trace_hash", "chain_head")
_RESULT = {"step_index", "agent", "uses", "id", "question", "scope", "status", "answer", "confidence", "claim_id"}
_CITATION = {"source", "span", "quote", "sha256", "offsets", "line", "page"}


def record_members(run: StoredRun) -> dict[str, bytes]:
    """All but the report and the attestation. Content is taken only where it is named here; the rest is withheld."""
    history = run.history()
    header, inventory = history.first.payload, run.header.dataset.inventory
    kept, claims = {f"content/{inventory}": inventory}, []
    for record in history.steps():
        result = Result.of(record)
        claims.append(_line(_claimed(record, result)))
        for citation in result.citations:
            if _original(citation) not in kept or f"content/{citation.document}" not in kept:
                kept |= _cited(citation, run)
        kept |= {f"content/{digest}": digest for digest in _for_audit(record)}
    return {
        "manifest.json": _line(header["plan"]["manifest"]),
        "policy.json": _line(header["policy"]),
        "plan.json": _line(header["plan"]),
        "claims.jsonl": b"".join(claims),
        EVENTS: b"".join(event.to_line() for event in run.read_events()),
        **{name: run.blobs.get(digest) for name, digest in kept.items()},
    }


def attested(run: StoredRun, members: Mapping[str, bytes]) -> bytes:
    """The statement that is signed."""
    summary = run.summary.to_json()
    return statement(members, f"{PREDICATE}{FORMAT}", {key: summary[key] for key in _RUN})


def held_blobs(members: Mapping[str, bytes]) -> MemoryBlobs:
    """By the digests that the content has, whatever its names say."""
    blobs = MemoryBlobs()
    for name in filter(_KEPT.fullmatch, members):
        blobs.put(members[name])
    return blobs


def withholding(run: StoredRun, members: Mapping[str, bytes]) -> StoredRun:
    """The run with no content but the bundle's, so that whatever is made from it can show nothing else."""
    return replace(run, blobs=held_blobs(members))


def _claimed(record: StepRecord, result: Result) -> dict[str, Json]:
    claims = standing(record.output.conclusion) if record.output and not record.error else []
    return result.model_dump(mode="json", include=_RESULT) | {
        "claims": [{"id": claim.id, "statement": claim.statement} for claim in claims],
        "citations": [
            cited.model_dump(mode="json", include=_CITATION) | {"file": _original(cited)} for cited in result.citations
        ],
    }


def _cited(citation: Citation, run: StoredRun) -> dict[str, str]:
    """A plain text file is its own text, and is held once."""
    parts = {citation.document, kept_outline(run.blobs, citation.document).text_sha256} - {citation.original_sha256}
    return {_original(citation): citation.original_sha256} | {f"content/{digest}": digest for digest in sorted(parts)}


def _original(citation: Citation) -> str:
    """Named by digest, as a source's name may be unsafe to unpack, and with its suffix, so that it opens."""
    suffix = _SUFFIX.search(citation.source.lower())
    return f"documents/{citation.original_sha256}{suffix[1] or suffix[2] if suffix else ''}"


def _for_audit(record: StepRecord) -> Iterator[str]:
    return (made.content_hash for made in (record.output or Output()).artifacts if made.scope is ArtifactScope.AUDIT)


def _line(value: Json) -> bytes:
    return encode(value) + b"\n"
