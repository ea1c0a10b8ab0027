"""Working out a row's formula from the results of other rows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from canon.checks.arithmetic import calculate
from canon.core.calls import CALCULATE, Call
from canon.core.errors import CanonError
from canon.reason.readers.interface import Doubt, Gap, Proposal, ReaderContext, Reading
from canon.reason.steps.chain import answered, with_day_count, worked_out
from canon.reason.steps.day_counts import INITIAL_TERM, counts_its_first_day, is_of_clear_days
from canon.reason.steps.operands import signed_values
from canon.record.citations import kept_excerpt
from canon.record.claims import Claim, Status
from canon.record.formulas import name_of
from canon.record.history import StepRecord
from canon.record.values import parsed


def work_out(formula: str, inputs: Sequence[StepRecord], context: ReaderContext) -> Reading:
    rows = {name_of(record.step.subject.id): record for record in inputs}
    if failed := [name for name, record in rows.items() if record.error]:
        raise CanonError("input_failed", f"It needs {failed[0]}, which did not succeed.")
    values = {name: record.wording(context.blobs).value for name, record in rows.items()}
    signed, lacking = signed_values(formula, values)
    if lacking:
        silent = [rows[name] for name in lacking if name in rows]
        return replace(_silence(silent, context), lacking="a value for " + " and for ".join(lacking))
    claims = [_main_claim(row, context) for row in rows.values()]
    links = [replace(claim, role=name, value=values[name]) for name, claim in zip(rows, claims, strict=True)]
    total = worked_out("Worked out", signed, links, context)
    if isinstance(total, str):
        nearest = tuple(quote for link in links for quote in link.all_quotes)
        return Reading(Status.INSUFFICIENT, nearest=nearest, gap=Gap.UNSURE, lacking=total)
    is_doubtful = any(map(_is_doubtful, inputs)) or any(_is_amended(record, context) for record in inputs)
    total = replace(total, may_be_a_day_late=_may_be_a_day_late(total, claims))
    return with_day_count(replace(answered(total), doubt=Doubt.INPUT if is_doubtful else None))


def _may_be_a_day_late(total: Proposal, claims: Sequence[Proposal]) -> bool:
    """A formula is plain arithmetic, whichever days the contract counts."""
    terms = (claim for claim in claims if claim.role == INITIAL_TERM)
    is_counted_otherwise = any(counts_its_first_day(term) is not False for term in terms)
    return isinstance(parsed(total.value or ""), date) and (is_counted_otherwise or any(map(is_of_clear_days, claims)))


def _silence(inputs: Sequence[StepRecord], context: ReaderContext) -> Reading:
    """A formula is silent in the way that an input is. One input that is surely absent settles it."""
    if not inputs:
        return Reading(Status.INSUFFICIENT, doubt=Doubt.INPUT)
    record = next((record for record in inputs if record.conclusion.gap is Gap.ABSENT), inputs[0])
    found, blobs = record.conclusion, context.blobs
    if found.gap is Gap.ABSENT:
        return Reading(Status.INSUFFICIENT, gap=Gap.ABSENT)
    nearest = [
        kept_excerpt(blobs, place) for place in (*found.cited, *(record.output.nearest if record.output else ()))
    ]
    context.look_up("input", nearest)
    missing = kept_excerpt(blobs, found.missing) if found.missing else None
    doubt = Doubt.INPUT if found.doubt else None
    return Reading(Status.INSUFFICIENT, nearest=tuple(nearest), doubt=doubt, gap=found.gap, missing=missing)


def _is_doubtful(record: StepRecord) -> bool:
    """Low confidence and a scanned quote pass on to the result by themselves."""
    return record.conclusion.doubt is not None


def _is_amended(record: StepRecord, context: ReaderContext) -> bool:
    return any(citation.superseded for citation in record.wording(context.blobs).citations)


def _main_claim(record: StepRecord, context: ReaderContext) -> Proposal:
    submission = record.submission(context.blobs)
    assert submission, "a step with a value has made a claim"
    link = _proposed_again(submission.claims[0], context)
    context.look_up("input", link.all_quotes)
    return replace(link, confidence=record.conclusion.confidence or link.confidence)


def _proposed_again(claim: Claim, context: ReaderContext) -> Proposal:
    """Its calculations are made again, so that this step's record holds all that its result rests on."""
    call = Call(CALCULATE, claim.calculation.request, has_text=True) if claim.calculation else None
    if call:
        context.call(call, lambda: calculate(call.request))
    return Proposal(
        claim.statement,
        tuple(kept_excerpt(context.blobs, place) for place in claim.quotes),
        claim.confidence,
        mark=kept_excerpt(context.blobs, claim.mark) if claim.mark else None,
        builds_on=tuple(_proposed_again(earlier, context) for earlier in claim.builds_on),
        calculation=call,
        role=claim.role,
        value=claim.value,
    )
