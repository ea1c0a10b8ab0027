"""How one step came out differently in two runs, and whether a person would call that a change."""

from enum import StrEnum
from functools import cached_property

from pydantic import computed_field

from canon.audit.diff.causes import Causes
from canon.audit.impact.evidence import Asked
from canon.audit.impact.revision import DocumentChanges, ImpactState, QuoteChange, Revision, Snapshot, state_of
from canon.core.records import Json, Record
from canon.record.history import StepRecord
from canon.store.results import Result
from canon.store.run import StoredRun
from canon.text.changed_words import ChangedWords, changed_words

_ALIKE = 0.5
"""The share of a text that has to stay for the rest to be marked. Less than that is another text altogether."""


class ResultChangeKind(StrEnum):
    CHANGED = "changed"
    NEW_EVIDENCE = "new_evidence"
    """The result is the same, but `impact` would flag it."""
    ADDED = "added"
    REMOVED = "removed"
    MOVED = "moved"
    RETRIEVAL = "retrieval"
    """Only the passages that were looked at differ."""


class ResultChange(Record):
    """A step that came out differently. One side is None where only the other run has the step."""

    kind: ResultChangeKind
    before: Result | None
    after: Result | None
    what: tuple[str, ...]
    causes: tuple[str, ...]
    differences: tuple[QuoteChange, ...] = ()
    """What the change of documents did to the earlier result."""

    @property
    def is_visible(self) -> bool:
        return self.kind not in (ResultChangeKind.MOVED, ResultChangeKind.RETRIEVAL)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def words(self) -> tuple[ChangedWords, ...]:
        """Of each quote that was reworded."""
        if not (self.before and self.after and self.kind is ResultChangeKind.CHANGED):
            return ()
        was, now = _quotes(self.before), _quotes(self.after)
        pairs = zip((one for one in was if one not in now), (one for one in now if one not in was), strict=False)
        return tuple(words for (_, old), (_, new) in pairs if _is_rewording(words := changed_words(old, new)))

    @property
    def to_read(self) -> list[QuoteChange]:
        """The differences that the two results do not show already."""
        shown = {cited.place for cited in self.after.citations} if self.after else set()
        needed = (found for found in self.differences if found.state.needs_review)
        if self.kind is ResultChangeKind.NEW_EVIDENCE:
            return list(needed)
        unseen = (found for found in needed if found.new is None or found.new.place not in shown)
        return [found for found in unseen if found.new or found.state is ImpactState.NEW_EVIDENCE]


class Changes:
    def __init__(self, first: StoredRun, second: StoredRun) -> None:
        self._first, self._second, self._causes = first, second, Causes(first, second)

    @property
    def documents(self) -> DocumentChanges:
        return self._revision.documents if self._revision else DocumentChanges()

    def between(
        self, old: StepRecord | None, new: StepRecord | None, was: dict[str, Json], now: dict[str, Json]
    ) -> ResultChange | None:
        """`was` and `now` are the steps as `trace_hash` sees them."""
        subject = old.step.subject if old and new else None
        revision = self._revision if subject and subject.text else None
        is_touched = bool(revision and subject and revision.is_touched(subject.scope))
        if was == now and not is_touched:
            return None
        before = Result.of(old, self._first.blobs) if old else None
        after = Result.of(new, self._second.blobs) if new else None
        differences: tuple[QuoteChange, ...] = ()
        if revision and is_touched and before and new:
            ranked = revision.excerpts(new.evidence)
            differences = revision.differences(Asked.of(before), ranked)
        what = tuple(key for key in was | now if was.get(key) != now.get(key))
        if (kind := _kind(before, after, what, state_of(differences))) is ResultChangeKind.RETRIEVAL and not what:
            return None
        causes = self._causes.of(old, new)
        return ResultChange(
            kind=kind, before=before, after=after, what=what, causes=tuple(causes), differences=differences
        )

    def is_only_rounding(self, change: ResultChange, old: StepRecord | None, new: StepRecord | None) -> bool:
        """The result is the same, and another processor explains why other passages were looked at."""
        return change.what == ("evidence",) and change.causes == (self._causes.other_processor(old, new),)

    @cached_property
    def _revision(self) -> Revision | None:
        runs = self._first, self._second
        return Revision(*map(Snapshot.of, runs)) if len({run.header.dataset.inventory for run in runs}) > 1 else None


def _kind(before: Result | None, after: Result | None, what: tuple[str, ...], state: ImpactState) -> ResultChangeKind:
    if before is None or after is None:
        return ResultChangeKind.ADDED if before is None else ResultChangeKind.REMOVED
    said = [(result.status, (result.answer or "").split(), sorted(_quotes(result))) for result in (before, after)]
    if said[0] != said[1] or not {"artifacts", "error", "decision"}.isdisjoint(what):
        return ResultChangeKind.CHANGED
    if state.needs_review:
        return ResultChangeKind.NEW_EVIDENCE
    return ResultChangeKind.MOVED if "citations" in what else ResultChangeKind.RETRIEVAL


def _quotes(result: Result) -> list[tuple[str, str]]:
    return [(cited.source, " ".join(cited.quote.split())) for cited in result.citations]


def _is_rewording(words: ChangedWords) -> bool:
    kept = sum(len(text) for text, is_changed in words.old if not is_changed)
    whole = sum(len(text) for text, _ in words.old)
    return kept >= _ALIKE * whole and any(is_changed for _, is_changed in (*words.old, *words.new))
