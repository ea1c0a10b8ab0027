"""Verifying a bundle: a function of its bytes and of the caller's key, with no store, model or network.

The order is the archive, the signature, each member's digest, and only then what the members say: the chain, the
spans, the decisions, and that every other member follows from the events.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from canon.audit.decisions import Decisions
from canon.audit.decisions_v2 import DecisionsV2
from canon.audit.validate.review import decision_problems, signature_problems
from canon.core.canonical import decode, sha256
from canon.core.errors import CanonError
from canon.core.records import Record
from canon.export.bundle.archive import Archive, InvalidBundleError, refuse
from canon.export.bundle.contents import (
    ATTESTATION,
    EVENTS,
    FORMAT,
    PREDICATE,
    REPORT,
    attested,
    held_blobs,
    record_members,
)
from canon.export.bundle.review import ledger_in, review_proof, reviews_in, view_problems, with_review
from canon.export.bundle.review_members import review_members, review_members_v2
from canon.export.bundle.signature import Envelope, key_id
from canon.record.citations import kept_outline
from canon.record.claims import Citation, Outcome
from canon.record.events import Event, EventType
from canon.record.header import RunMode, RunStatus
from canon.record.history import read_header
from canon.record.review import ReviewState, Shown, View
from canon.store.results import Result
from canon.store.run import RunSummary, StoredRun
from canon.store.verification import problems_in

_NONSENSE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What JSON of the wrong shape raises. Anyone can write a bundle whose hashes all agree."""


class Signed(StrEnum):
    VERIFIED = "verified"
    """By the key that the caller gave."""
    UNCHECKED = "unchecked"
    """There is a signature, and the caller gave no key."""
    UNSIGNED = "unsigned"


class Proof(Record):
    """What a bundle that verifies shows, and what it does not."""

    run_id: str
    run_status: RunStatus
    certifiable: bool
    plan_hash: str
    trace_hash: str
    chain_head: str
    signature: Signed
    key_id: str | None
    """Of the caller's key."""
    documents: tuple[str, ...]
    """The sources that the bundle holds."""
    withheld: int
    """How many others the dataset had."""
    notes: int = 0
    """How many notes of people it holds, on decisions, signatures and approvals."""
    folder: str = ""
    """Where the documents lay, as the run's record says."""
    proved: tuple[str, ...] = ()
    not_proved: tuple[str, ...] = ()


def verify_bundle(packed: bytes, key: Ed25519PublicKey | None) -> Proof:
    """Raises at the first thing that does not hold."""
    archive = Archive(packed)
    try:
        envelope = Envelope.read(archive.read(ATTESTATION))
        signed = _signed(envelope, key)
        version, digests = _subjects(envelope.content)
    except _NONSENSE as error:
        raise InvalidBundleError.because(f"{ATTESTATION} is not an attestation as Canon writes them") from error
    refuse("it holds {}, which its attestation does not list", archive.names.keys() - digests.keys() - {ATTESTATION})
    members = {name: archive.read(name) for name in (EVENTS, REPORT, *digests)}
    refuse("{} was changed", (name for name, content in members.items() if sha256(content) != digests[name]))
    try:
        run = _run_in(members)
        review = _checked_review(run, members) if version > 2 else _checked_review_v2(run, members)
        _check_record(review.decisions.run, members, review, envelope.content, version)
        return _proof(review, members, signed, key_id(key) if key else None)
    except _NONSENSE as error:
        raise InvalidBundleError.because("its members are not the record of a run") from error
    except CanonError as error:
        if error.code in ("bundle_invalid", "newer_format", "unknown_event"):
            raise
        raise InvalidBundleError.because(_as_reason(error.message)) from error


def _signed(envelope: Envelope, key: Ed25519PublicKey | None) -> Signed:
    if key and not envelope.signatures:
        raise CanonError("not_signed", "You gave a key, and the bundle is not signed. Ask for a signed export.")
    if key and not (envelope.names(key) or envelope.is_signed_by(key)):
        raise CanonError(
            "wrong_key", "The bundle is not signed by the key that you gave. Check the key with whoever exported it."
        )
    if not envelope.is_as_signed(key):
        raise InvalidBundleError.because("its signature does not fit its attestation")
    return Signed.VERIFIED if key else Signed.UNCHECKED if envelope.signatures else Signed.UNSIGNED


def _subjects(statement: bytes) -> tuple[int, dict[str, str]]:
    """The bundle's format, and the digest of each member."""
    said = decode(statement)
    if (version := re.fullmatch(f"{PREDICATE}([0-9]+)", said["predicateType"])) and int(version[1]) > FORMAT:
        raise CanonError(
            "newer_format", f"The bundle has format {version[1]}, and this Canon knows up to {FORMAT}. Upgrade Canon."
        )
    digests = {str(subject["name"]): subject["digest"]["sha256"] for subject in said["subject"]}
    refuse("its attestation does not list {}", {EVENTS, REPORT} - digests.keys())
    return int(version[1]) if version else FORMAT, digests


def _run_in(members: Mapping[str, bytes]) -> StoredRun:
    events = [Event.from_line(line) for line in io.BytesIO(members[EVENTS])]
    summary = RunSummary.of(read_header(events[0], "in the bundle"), events[0], events[-1])
    if not summary.status.is_final:
        raise InvalidBundleError.because("its events stop before the run's end")
    return StoredRun(summary, lambda: iter(events), held_blobs(members))


class _Review(NamedTuple):
    decisions: Decisions
    view: View
    members: dict[str, bytes]
    """As they follow from the bundle's ledger."""
    problems: list[str]


def _checked_review(run: StoredRun, members: Mapping[str, bytes]) -> _Review:
    run = with_review(run, members)
    decisions, view = Decisions(run), run.view or {}
    taken_back = {line["step_index"] for line in reviews_in(members) if line.get("was") == ReviewState.ACCEPTED}
    return _Review(decisions, view, review_members(run, taken_back), list(view_problems(decisions, view)))


def _checked_review_v2(run: StoredRun, members: Mapping[str, bytes]) -> _Review:
    run, lines = run.with_entries(ledger_in(members, run.summary.tenant_id)), reviews_in(members)
    decisions, stale = DecisionsV2(run), {line["step_index"] for line in lines if line["state"] == ReviewState.STALE}
    derived = review_members_v2(run, {line["step_index"]: line["new_evidence"] for line in lines})
    view = {index: Shown(head, index in stale) for index, head in decisions.heads.items()}
    return _Review(decisions, view, derived, list(signature_problems(decisions, decisions.entries)))


def _check_record(
    run: StoredRun, members: Mapping[str, bytes], review: _Review, statement: bytes, version: int
) -> None:
    # It fails for any content that may not be withheld, so no other has to be there.
    derived, decisions = record_members(run) | review.members, review.decisions
    problems = [*problems_in(run, lambda digest: None), *decision_problems(decisions, decisions.shown.values())]
    if problems := [*problems, *review.problems]:
        raise InvalidBundleError.because(_as_reason(problems[0]))
    names = (derived.keys() | members.keys()) - {REPORT}
    refuse("{} does not follow from the events", (name for name in names if derived.get(name) != members.get(name)))
    if version < run.header.format or attested(run, members, version) != statement:
        raise InvalidBundleError.because("its attestation does not describe its run")


def _as_reason(message: str) -> str:
    message = message.removesuffix(" Restore it from a copy.").removesuffix(".")
    return message[:1].lower() + message[1:]


def _proof(review: _Review, members: Mapping[str, bytes], signed: Signed, key: str | None) -> Proof:
    run = review.decisions.run
    history, listed = run.history(), run.inventory()
    cited: dict[str, Citation] = {}
    citations = decisions = unchecked = 0
    for record in history.steps():
        result = Result.of(record, run.blobs)
        cited |= {citation.document: citation for citation in result.citations}
        citations += len(result.citations)
        unchecked += Outcome.NOT_CHECKED in result.checks.values()
        decisions += record.review.judgement is not None
    for citation in cited.values():
        is_its_text = kept_outline(run.blobs, citation.document).text_sha256 == citation.original_sha256
        if listed.get(citation.source) != citation.original_sha256 or (citation.offsets == "file" and not is_its_text):
            raise InvalidBundleError.because(f"what it quotes as {citation.source} is not the dataset's document")
    held = (found for found in review.decisions.shown.values() if found.id not in review.decisions.erased)
    quoted = (found.renamed.get(place.source, place.source) for found in held for place in found.decision.cited)
    sources = sorted({*(citation.source for citation in cited.values()), *listed.keys() & set(quoted)})
    proof = Proof(
        run_id=run.run_id,
        run_status=run.summary.status,
        certifiable=not run.standing.non_certifiable and run.summary.mode is not RunMode.DRY_RUN,
        plan_hash=run.summary.plan_hash,
        trace_hash=run.standing.trace_hash,
        chain_head=run.summary.chain_head,
        signature=signed,
        key_id=key,
        documents=tuple(sources),
        withheld=len(listed) - len(sources),
        notes=_notes(review.decisions, members),
        folder=run.header.dataset.location,
    )
    proved = _proved(proof, len(members), history.last.event_index + 1, citations, decisions + len(history.flow))
    extracted = sum(citation.offsets == "extracted" for citation in cited.values())
    states = Counter(line["state"] for line in reviews_in(members) if line["step_index"] not in run.erased.steps)
    shown, unshown = review_proof(review.decisions, review.view, states)
    return proof.but(proved=(*proved, *shown), not_proved=(*unshown, *_not_proved(proof, extracted, unchecked)))


def _notes(decisions: Decisions, members: Mapping[str, bytes]) -> int:
    run = decisions.run
    approvals = (event.payload for event in run.read_events() if event.event_type is EventType.HUMAN_INTERVENTION)
    signed = (decode(run.blobs.get(one.remarks)) for _, one in decisions.signatures if one.remarks in run.blobs)
    return sum(bool(said.get("note")) for said in (*reviews_in(members), *signed, *approvals))


def _proved(proof: Proof, members: int, events: int, citations: int, decisions: int) -> Iterator[str]:
    if proof.signature is Signed.VERIFIED:
        yield f"The holder of your key, {proof.key_id}, signed this bundle, and no member has changed since."
    yield f"Its {members:,} members have the digests that its attestation lists, and there is no other."
    yield f"Its {events:,} events form one unbroken chain, and the manifest, policy, plan and claims follow from them."
    if citations:
        yield f"Each quote ({citations:,} in all) is exactly what the enclosed text of its document says at that place."
    if decisions:
        yield f"Each decision ({decisions:,} in all) is what the policy makes of the recorded findings."


def _not_proved(proof: Proof, extracted: int, unchecked: int) -> Iterator[str]:
    anyone = "Anyone could have written all of it"
    if proof.signature is Signed.UNSIGNED:
        yield f"Who made it: the bundle is unsigned. {anyone}."
    if proof.signature is Signed.UNCHECKED:
        yield f"Who made it: the bundle is signed, but you gave no key. {anyone}. Give the exporter's key with --key."
    if proof.run_status is not RunStatus.COMPLETED:
        yield f"That the run succeeded. It did not: its status is {proof.run_status}."
    if not proof.certifiable:
        yield "That the run can be certified. It cannot: it was a dry or unsafe run, or went over its entropy budget."
    yield "That the answers are right. A quote can be real and still be misread, and the checks were not run again."
    if unchecked:
        yield f"That the quotes bear out every result. For {unchecked:,} of them, the record says this was not checked."
    if proof.withheld:
        yield f"What the uncited documents ({proof.withheld:,}) say. Their text is withheld, and may disagree."
    if extracted:
        yield f"That the text extracted from documents ({extracted:,}) is true to them. The originals are enclosed."
    yield f"That {REPORT} is true to the record. Only its digest was checked; claims.jsonl was checked in full."
    yield "That the documents are genuine, that the times and names are true, or that there was no other run."
