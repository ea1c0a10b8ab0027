"""A step's claims with their supports and faults spelled out: the form that `explain claim` prints."""

from collections.abc import Sequence

from canon.checks.conclusion import Judged, examiner_of, with_priors
from canon.core.blobs import Blobs
from canon.core.canonical import encode, sha256
from canon.core.records import Json
from canon.record.claims import Status
from canon.record.contents import step_contents
from canon.record.format_1 import unsealed
from canon.record.history import StepRecord
from canon.record.reasoning.claims import Claim, SupportKind, SupportRef, markers


def spelled_out(record: StepRecord, blobs: Blobs, *, with_trace_ids: bool = False) -> list[Claim]:
    """The final claims come first. With `with_trace_ids`, each is named by its content as a trace spells it."""
    kept = (content.digest for content in step_contents(record, blobs)) if record.erased.blobs else ()
    if record.is_erased or not record.erased.blobs.isdisjoint(kept):
        return []
    if record.format_1:
        return list(unsealed(record.format_1.conclusion, blobs).claims)
    if record.output is None or (submission := record.submission(blobs)) is None:
        return []
    examiner = examiner_of(record, submission, blobs)
    finals, attempts = examiner.judge_all(submission)
    notes: dict[str, dict[str, Json]] = {final.id: {"final": True} for final in finals}
    if record.output.conclusion.status is not Status.REJECTED and submission.answer and finals:
        notes[finals[0].id]["answer"] = submission.answer
    evidence = set(record.output.evidence)

    def spell(judged: Judged) -> Claim:
        claim = judged.claim
        supports = [
            SupportRef(
                kind=SupportKind.EVIDENCE,
                ref_id=quote.id,
                span=(0, quote.span[1] - quote.span[0]),
                snippet_sha256=quote.sha256,
            )
            for quote in claim.quotes
            if quote in evidence
        ]
        priors = [spell(prior) for prior in judged.priors if not prior.faults]
        supports += [_whole(SupportKind.CLAIM, prior.id, prior.statement.encode()) for prior in priors]
        if claim.calculation and (call := claim.calculation.call) in examiner.results:
            supports.append(_whole(SupportKind.TOOL_CALL, call, encode(examiner.results[call])))
        structured = {"question": examiner.question, "stance": claim.stance.value, **notes.get(judged.id, {})}
        if judged.faults:
            structured["findings"] = [found.model_dump(mode="json", exclude={"version"}) for found in judged.faults]
        return Claim(
            id="" if with_trace_ids else judged.id,
            statement=" ".join([claim.statement, *markers(supports)]),
            status=judged.status,
            confidence=claim.confidence,
            supports=supports,
            structured=structured,
        )

    return list({claim.id: claim for claim in map(spell, with_priors(finals, attempts))}.values())


def final_claims(claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if (claim.structured or {}).get("final")]


def _whole(kind: SupportKind, ref_id: str, content: bytes) -> SupportRef:
    return SupportRef(kind=kind, ref_id=ref_id, span=(0, len(content)), snippet_sha256=sha256(content))
