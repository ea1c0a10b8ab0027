"""What a bundle holds. Format 2 adds the blobs that format-2 steps name; of a format-1 step it holds what format 1 did.

Every member but the report is a function of the run's events and of the content that they name. Verification derives
them again and compares bytes, so what this module writes for a given run never changes within a format.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from canon.audit.bundle.review import LEDGER, REVIEWS, entries_of, entry_line, shown_reviews, with_review
from canon.audit.bundle.signature import statement
from canon.audit.decisions import Decisions
from canon.core.blobs import MemoryBlobs
from canon.core.canonical import encode
from canon.core.records import Json
from canon.record.citations import kept_outline
from canon.record.claims import Citation
from canon.record.history import StepRecord
from canon.record.output import NO_OUTPUT, ArtifactScope
from canon.store.results import Result
from canon.store.run import StoredRun

FORMAT = 2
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
        result = Result.of(record, run.blobs)
        claims.append(_line(_claimed(record, result, run)))
        for citation in result.citations:
            if _original(citation) not in kept or f"content/{citation.document}" not in kept:
                kept |= _cited(citation, run)
        kept |= {f"content/{digest}": digest for digest in _for_audit(record)}
    return _review_members(run) | {
        "manifest.json": _line(header["plan"]["manifest"]),
        "policy.json": _line(header["policy"]),
        "plan.json": _line(header["plan"]),
        "claims.jsonl": b"".join(claims),
        EVENTS: b"".join(event.to_line() for event in run.read_events()),
        **{name: run.blobs.get(digest) for name, digest in kept.items()},
    }


def _review_members(run: StoredRun) -> dict[str, bytes]:
    """Of a decision that another has replaced, the entry is held and the text withheld."""
    decisions = Decisions(run)
    kept: dict[str, str] = {}
    lines: list[dict[str, Json]] = []
    for found, remarks, standing in shown_reviews(decisions):
        made, citations = found.decision, []
        if found.id not in decisions.erased:
            kept |= {f"content/{digest}": digest for digest in (made.remarks, made.inventory)}
        for cited in remarks.citations:
            kept |= _cited(cited, run)
            citations.append(_listed(cited))
        word = {"status": made.status, "answer": remarks.answer, "citations": citations, "note": remarks.note}
        lines.append(standing | word | {"decision": found.id, "by": made.by, "at": found.entry.recorded_at})
    notes = (signature.remarks for _, signature in decisions.signatures if signature.remarks not in run.erased.blobs)
    kept |= {f"content/{digest}": digest for digest in notes}
    held = {name: digest for name, digest in kept.items() if not name.startswith("documents/") or digest in run.blobs}
    for line in lines:
        line["citations"] = [c | {"file": c["file"] if c["file"] in held else None} for c in line["citations"]]
    entries = entries_of(decisions)
    files = {LEDGER: b"".join(map(entry_line, entries)), REVIEWS: b"".join(map(_line, lines))} if entries else {}
    return files | {name: run.blobs.get(digest) for name, digest in held.items()}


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
        "citations": list(map(_listed, result.citations)),
    }


def _listed(cited: Citation) -> dict[str, Json]:
    return cited.model_dump(mode="json", include=_CITATION) | {"file": _original(cited)}


def _cited(citation: Citation, run: StoredRun) -> dict[str, str]:
    """The members that prove a citation, with their digests. A plain text file is its own text, and is held once."""
    parts = {citation.document, kept_outline(run.blobs, citation.document).text_sha256} - {citation.original_sha256}
    return {_original(citation): citation.original_sha256} | {f"content/{digest}": digest for digest in sorted(parts)}


def _original(citation: Citation) -> str:
    """Named by digest, as a source's name may be unsafe to unpack, and with its suffix, so that it opens."""
    suffix = _SUFFIX.search(citation.source.lower())
    return f"documents/{citation.original_sha256}{suffix[1] or suffix[2] if suffix else ''}"


def _for_audit(record: StepRecord) -> Iterator[str]:
    """The artifacts that a step marked for export, and the text of its result."""
    output = NO_OUTPUT if record.is_erased else record.output or NO_OUTPUT
    yield from (made.content_hash for made in output.artifacts if made.scope is ArtifactScope.AUDIT)
    if not record.error and not record.format_1:
        yield from filter(None, [output.conclusion.wording, *(made.content_hash for made in output.artifacts[-1:])])


def _line(value: Json) -> bytes:
    return encode(value) + b"\n"
