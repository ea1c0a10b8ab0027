"""A run as the material of a memo. It goes to outsiders, so it has no note and nothing of a stale decision."""

from dataclasses import replace
from datetime import datetime
from itertools import chain

from canon.agent.memo.facts import Fact, Material
from canon.agent.results import BriefResults
from canon.core.blobs import MissingBlobError
from canon.ingest.skipped import SkipReason
from canon.interfaces.report import labels
from canon.interfaces.report.wording import day_of, natural, why_skipped
from canon.record.claims import Status
from canon.record.doubt import Gap
from canon.record.history import StepRecord
from canon.record.plan import Step
from canon.record.review import Review, ReviewState
from canon.review.doubt import doubt, gap_label, is_possible
from canon.review.results import Reviewed, Run
from canon.store.results import Result
from canon.store.run import StoredRun


def material_of(reviewed: Reviewed, results: dict[int, Result]) -> Material:
    """`results` are those that `reviewed` gave, by step."""
    run = reviewed.run
    outline, steps = Run.outline(run), [step for step in run.header.plan.steps if step.subject.text]
    alerts = [labels.UNFINISHED.get(outline.status), labels.caution(run.summary.mode, outline.certifiable)]
    is_brief = {step.uses for step in steps} == {"pipeline"}
    facts = {step.index: [_fact(step, results.get(step.index))] for step in steps}
    for record in run.steps_at({step.index for step in steps if step.uses == "pipeline"}):
        if brief := _brief(record, results.get(record.step.index), run):
            facts[record.step.index], left_out = brief
            alerts += left_out
    signatures = (
        f"{signed.by} signed the review on {day_of(signed.at)}{', but it has changed since' * (not signed.is_current)}."
        for signed in reviewed.summary().signatures
    )
    skipped = (file for file in outline.skipped if file.reason != SkipReason.OWN_OUTPUT)
    return Material(
        name=run.name,
        run_id=run.run_id,
        day=datetime.fromisoformat(run.summary.started_at).astimezone().date(),
        documents=run.header.dataset.documents,
        facts=tuple(sorted(chain(*facts.values()), key=lambda fact: natural(fact.document))),
        questions=tuple(dict.fromkeys(fact.question for fact in chain(*facts.values()))),
        not_read=tuple((file.source, why_skipped(file)) for file in skipped),
        alerts=tuple(filter(None, alerts)),
        signatures=tuple(dict.fromkeys(signatures)),
        goal=" ".join(dict.fromkeys(step.subject.text or "" for step in steps)) if is_brief else None,
    )


def _brief(record: StepRecord, result: Result | None, run: StoredRun) -> tuple[list[Fact], tuple[str, ...]] | None:
    """Its results and what it leaves out. None for one that failed or was corrected, or that kept no results."""
    if not result or result.error or result.status is Status.ERASED:
        return None
    try:
        submission = record.submission(run.blobs)
    except MissingBlobError as error:
        if error.is_damage:
            raise
        return None
    review = result.review or Review()
    if not submission or "results" not in submission.notes or review.state is ReviewState.CORRECTED:
        return None
    kept = BriefResults.model_validate(submission.notes["results"])
    facts = kept.facts(result.step_index, submission.claims, run.blobs)
    return [replace(fact, decided_by=review.by if review.stands else None) for fact in facts], kept.alerts


def _fact(step: Step, result: Result | None) -> Fact:
    subject = step.subject
    asked = step.index, subject.scope or "", " ".join((subject.text or "").split())
    if result is None:
        return Fact(*asked, None, standard=subject.standard, caution="The review did not get this far.")
    shown, review = result.leading, result.review or Review()
    return Fact(
        *asked,
        shown.status,
        answer=shown.answer or "",
        value=shown.value,
        gap=Gap.ABSENT if shown.gap is Gap.UNSURE and review.stands else shown.gap,
        missing=shown.missing,
        quotes=shown.nearest[:1] if gap_label(shown) and not subject.formula else shown.citations,
        position=result.position,
        standard=subject.standard,
        fallback=subject.fallback,
        is_worked_out=bool(subject.formula),
        decided_by=review.by if review.stands else None,
        caution=_caution(shown, review, is_formula=bool(subject.formula)),
    )


def _caution(shown: Result, review: Review, *, is_formula: bool) -> str | None:
    if review.stands or shown.status is Status.ERASED:
        return None
    if review.state is ReviewState.STALE:
        return "The document has changed since this was reviewed."
    if shown.error:
        return "No result was reached."
    return "A passage may answer." if is_possible(shown) and not is_formula else doubt(shown)
