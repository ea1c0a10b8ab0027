"""What a change of documents does to the stored results. No model runs: this compares text, and ranks by words."""

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum

from canon.audit.impact.dataset_diff import Revision
from canon.core.records import Record
from canon.index.contract import Contract, Mode
from canon.index.library import Library
from canon.record.citations import cite
from canon.record.claims import Citation, Status
from canon.record.documents import Excerpt
from canon.record.header import ReplayKind, RunMode
from canon.record.output import NO_OUTPUT
from canon.record.plan import Step, Task
from canon.store.results import Result
from canon.store.run import StoredRun

_SHOWN = 3

Libraries = Callable[[tuple[str, ...], tuple[str, ...]], Library]
"""The documents as they are now, under a run's `include` and `exclude`."""


class ImpactState(StrEnum):
    """Where several fit, the first wins."""

    SOURCE_GONE = "source_gone"
    CHANGED = "changed"
    NEW_EVIDENCE = "new_evidence"
    MOVED = "moved"
    INTACT = "intact"

    @property
    def needs_review(self) -> bool:
        return self not in (ImpactState.MOVED, ImpactState.INTACT)


class QuoteChange(Record):
    state: ImpactState
    old: Citation | None
    """None for new evidence."""
    new: Citation | None
    """What stands in the old quote's stead, if anything does."""


class Affected(Record):
    run_id: str
    id: str | int
    question: str
    scope: str | None
    status: Status
    answer: str | None
    claim_id: str | None
    state: ImpactState
    differences: tuple[QuoteChange, ...]


def counts(run: StoredRun) -> bool:
    """Whether the run read documents and ended. A recorded replay or an observed run only repeats an older reading."""
    summary = run.summary
    is_reading = summary.mode in (RunMode.LIVE, RunMode.UNSAFE)
    return (
        is_reading and summary.replay_form not in (ReplayKind.RECORDED, ReplayKind.OBSERVED) and summary.status.is_final
    )


def affected(runs: Iterable[StoredRun], library_for: Libraries) -> Iterator[Affected]:
    """The newest result of each question. Runs come newest first; a failed or rejected result hides no older one."""
    answered: set[object] = set()
    for run in runs:
        header = run.header
        tasks = {task.agent: task for task in header.plan.tasks}
        include, exclude = header.plan.manifest.dataset.include, header.plan.manifest.dataset.exclude
        asked = {_key(step, include) for step in header.plan.steps if step.subject.text} - answered
        newest = [
            record
            for record in (run.history().steps() if asked else ())
            if record.output and not record.error and _key(record.step, include) in asked
        ]
        if not newest:
            continue
        steps = [record.step for record in newest]
        answered.update(_key(step, include) for step in steps)
        retrieved = {
            place.source: place.document for record in newest for place in (record.output or NO_OUTPUT).evidence
        }
        revision = Revision(run, retrieved, library_for(include, exclude))
        contracts = {agent: _by_words(tasks[agent]) for agent in {step.agent for step in steps}}
        for record in newest:
            yield _judged(run.run_id, Result.of(record, run.blobs), revision, contracts[record.step.agent])


def _key(step: Step, include: tuple[str, ...]) -> object:
    return step.uses, step.subject.text, step.subject.scope, include


def _by_words(task: Task) -> Contract:
    """The task's own retrieval, less any model."""
    declared = task.settings if task.uses == "retrieve" else task.settings["retrieval"]
    return Contract.model_validate(declared).but(mode=Mode.LEXICAL)


def _judged(run_id: str, result: Result, revision: Revision, contract: Contract) -> Affected:
    question, scope = result.question or "", result.scope
    differences = [found for cited in result.citations if (found := _difference(cited, revision))]
    shown = {(found.new.source, found.new.span) for found in differences if found.new}
    fresh = [p for p in revision.new_evidence(question, contract, scope) if (p.document.source, p.span) not in shown]
    differences += (
        QuoteChange(state=ImpactState.NEW_EVIDENCE, old=None, new=cite(passage)) for passage in fresh[:_SHOWN]
    )
    if scope and not differences and revision.is_gone(scope):
        differences.append(QuoteChange(state=ImpactState.SOURCE_GONE, old=None, new=None))
    states = {found.state for found in differences}
    return Affected(
        run_id=run_id,
        id=result.id,
        question=question,
        scope=scope,
        status=result.status,
        answer=result.answer,
        claim_id=result.claim_id,
        state=next((state for state in ImpactState if state in states), ImpactState.INTACT),
        differences=tuple(differences),
    )


def _difference(cited: Citation, revision: Revision) -> QuoteChange | None:
    if revision.is_unchanged(cited.source):
        return None
    if revision.is_gone(cited.source):
        return QuoteChange(state=ImpactState.SOURCE_GONE, old=cited, new=_cite(revision.renamed(cited)))
    edit = revision.edit(cited.source)
    if (found := edit.find(cited.span)) is None:
        return QuoteChange(state=ImpactState.CHANGED, old=cited, new=_cite(edit.successor(cited.span)))
    is_in_place = (found.span, found.text, found.page) == (cited.span, cited.quote, cited.page)
    return None if is_in_place else QuoteChange(state=ImpactState.MOVED, old=cited, new=cite(found))


def _cite(excerpt: Excerpt | None) -> Citation | None:
    return cite(excerpt) if excerpt else None
