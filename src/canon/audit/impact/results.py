"""What a change of documents does to the stored results. No model runs: this compares text, and ranks by words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from canon.audit.impact.evidence import Asked, ranking
from canon.audit.impact.revision import ImpactState, QuoteChange, Revision, Snapshot, state_of
from canon.core.records import Record
from canon.index.contract import Contract, Mode
from canon.index.library import Library
from canon.record.claims import Status
from canon.record.documents import Excerpt
from canon.record.each import each_of
from canon.record.header import RunMode
from canon.record.plan import Subject
from canon.record.questions import question_key
from canon.store.cells import Cell
from canon.store.grids import Grid
from canon.store.results import Result
from canon.store.run import StoredRun

_BY_WORDS = Contract(mode=Mode.LEXICAL, top_k=50)
_LONGEST_QUERY = 600
_UNJUDGED = (Status.FAILED, Status.REJECTED, Status.WAITING)

Libraries = Callable[[tuple[str, ...], tuple[str, ...]], Library]
"""The documents as they are now, under a run's `include` and `exclude`."""
Question = tuple[str, str | None, tuple[str, ...]]
"""The kind of step, its text, and the run's `include`."""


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


def is_finished_reading(run: StoredRun) -> bool:
    """Whether the run read documents and ended. A recorded replay or an observed run only repeats an older reading."""
    summary = run.summary
    is_repeat = summary.replay_form is not None and summary.replay_form.is_from_record
    return summary.mode in (RunMode.LIVE, RunMode.UNSAFE) and not is_repeat and summary.status.is_final


@dataclass
class Survey:
    """The newest result of each question. Runs are added newest first; a failed result hides no older one."""

    library_for: Libraries
    grid_of: Callable[[StoredRun], Grid]
    results_in: Callable[[Sequence[Cell], StoredRun, Grid], Iterator[Result]]
    claims: list[Affected] = field(default_factory=list)
    documents: dict[str, set[str]] = field(default_factory=lambda: {"added": set(), "edited": set(), "removed": set()})
    renamed: dict[str, str] = field(default_factory=dict)
    unasked: dict[str, str] = field(default_factory=dict)
    """Each document or folder that an `--each` run has not seen, with that run's id."""
    relied_on: Counter[str] = field(default_factory=Counter)
    """How many results that need no review cite each edited document, or have it in their scope."""
    _planned: set[tuple[Question, str | None]] = field(default_factory=set)
    _answered: set[tuple[Question, str | None]] = field(default_factory=set)
    _followed: dict[Question, tuple[str, ...]] = field(default_factory=dict)
    """For a question put to each document, the sources that its newest run had."""

    @property
    def unanswered(self) -> int:
        """How many questions have no result that stands, in any run."""
        return len(self._planned - self._answered)

    def add(self, run: StoredRun) -> None:
        plan, is_newest = run.header.plan, not self._planned
        reading = _Reading(run, self.library_for, self.grid_of)
        steps = {step.index: reading.key(step.uses, step.subject) for step in plan.steps if step.subject.text}
        wanted = {
            at: key for at, key in steps.items() if key not in self._answered and not self._has_left(key, reading)
        }
        if not wanted:
            return
        self._planned.update(wanted.values())
        self._follow(reading, wanted.values())
        cells = sorted(cell for cell in reading.grid.cells if cell.step in wanted and cell.status not in _UNJUDGED)
        self._answered.update(wanted[cell.step] for cell in cells)
        self._judge([cell for cell in cells if cell.status is not Status.ERASED], reading)
        scopes = {None} if is_newest else {scope for _, scope in wanted.values()}
        changed = {source for scope in scopes for source in reading.revision.changed_in(scope)}
        self.renamed |= {old: new for scope in scopes for old, new in reading.revision.renamed_in(scope).items()}
        for kind, sources in reading.revision.documents:
            self.documents[kind] |= changed.intersection(sources)

    def _has_left(self, key: tuple[Question, str | None], reading: "_Reading") -> bool:
        """Whether a later `--each` run has already found the document gone, and it still is."""
        question, scope = key
        if scope is None or question not in self._followed:
            return False
        return not any(
            reading.revision.sources_in(scope, sources) for sources in (self._followed[question], reading.now)
        )

    def _follow(self, reading: "_Reading", planned: Iterable[tuple[Question, str | None]]) -> None:
        header, then = reading.run.header, tuple(sorted(reading.before.digests))
        moved = {(question, reading.revision.scope_now(scope)) for question, scope in planned}
        for task in header.plan.tasks:
            each = each_of(header, task, reading.before.digests)
            for subject in each.follow(task, then, reading.now) if each else ():
                question, scope = key = reading.key(task.uses, subject)
                self._followed.setdefault(question, then)
                if scope and key not in self._planned and key not in moved:
                    self.unasked.setdefault(scope, reading.run.run_id)

    def _judge(self, cells: list[Cell], reading: "_Reading") -> None:
        """Quotes are read only for the results whose scope has changed."""
        revision, run_id = reading.revision, reading.run.run_id
        touched = [cell for cell in cells if revision.is_touched(cell.scope)]
        results = self.results_in(touched, reading.run, reading.grid) if touched else ()
        by_step = {result.step_index: reading.differences(result) for result in results}
        for cell in cells:
            state = state_of(differences := by_step.get(cell.step, ()))
            if not state.needs_review:
                scopes = filter(None, (*cell.sources, cell.scope))
                self.relied_on.update({source for scope in scopes for source in revision.changed_in(scope)})
            shown = {name: getattr(cell, name) for name in ("id", "question", "scope", "status", "answer", "claim_id")}
            self.claims.append(Affected(run_id=run_id, **shown, state=state, differences=differences))


@dataclass
class _Reading:
    """One run, beside the documents as they are now."""

    run: StoredRun
    library_for: Libraries
    grid_of: Callable[[StoredRun], Grid]

    def key(self, uses: str, subject: Subject) -> tuple[Question, str | None]:
        return (uses, question_key(subject.text), self.run.header.plan.manifest.dataset.include), subject.scope

    def differences(self, found: Result) -> tuple[QuoteChange, ...]:
        result = found.leading
        if found.review and found.review.follows:  # A corrected input may have no quote of its own.
            result = result.but(citations=tuple(dict.fromkeys((*result.citations, *found.citations))))
        asked = Asked.of(result)
        differences = self.revision.differences(asked, self._ranked(asked), self._alike(asked))
        if result is not found and not result.citations and result.status is not Status.INSUFFICIENT:
            return (*self.revision.lost_in(result.scope), *differences)
        return differences

    def _ranked(self, asked: Asked) -> Iterator[Excerpt]:
        if not self.revision.is_gone(asked.scope):
            yield from ranking(self._library.search(asked.question, _BY_WORDS, self.revision.scope_now(asked.scope)))

    def _alike(self, asked: Asked) -> Iterator[Excerpt]:
        """What is most like the first quote, since the documents' words for a thing need not be the asker's."""
        for cited in asked.citations[:1] if asked.scope is None else ():
            yield from (hit.passage for hit in self._library.search(cited.quote[:_LONGEST_QUERY], _BY_WORDS))

    @property
    def now(self) -> tuple[str, ...]:
        return self._library.dataset.sources

    @cached_property
    def grid(self) -> Grid:
        return self.grid_of(self.run)

    @cached_property
    def before(self) -> Snapshot:
        return Snapshot.of(self.run, lambda: self.grid.documents)

    @cached_property
    def revision(self) -> Revision:
        dataset = self._library.dataset
        digests = {source: entry.sha256 for source, entry in dataset.entries.items()}
        return Revision(self.before, Snapshot(digests, dataset.document))

    @cached_property
    def _library(self) -> Library:
        declared = self.run.header.plan.manifest.dataset
        return self.library_for(declared.include, declared.exclude)
