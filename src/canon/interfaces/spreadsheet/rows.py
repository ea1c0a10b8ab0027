"""The list of results: one row for each question and document, whether or not it has a result."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from canon.ingest.skipped import SkipReason
from canon.record.claims import Citation, Status
from canon.record.doubt import Gap
from canon.record.each import steps_in_input_order
from canon.record.plan import Step, Subject
from canon.record.review import Review, ReviewState
from canon.review.doubt import ABSENT, chain, doubt
from canon.review.results import Reviewed
from canon.store.results import Result
from canon.store.run import StoredRun
from canon.text.changed_words import marked_passages

Cell = str | int | float | None

WIDTHS = {
    "id": 12,
    "question": 40,
    "scope": 24,
    "status": 13,
    "answer": 35,
    "confidence": 13,
    "source": 24,
    "page": 8,
    "line": 8,
    "quote": 70,
    "other_citations": 50,
    "nearest": 50,
    "error": 30,
    "span_start": 11,
    "span_end": 11,
    "sha256": 66,
    "claim_id": 76,
    "value": 14,
    "review": 12,
    "note": 30,
    "reviewed_by": 18,
    "reviewed_at": 21,
    "attention": 45,
    "canon_status": 15,
    "canon_answer": 35,
    "key": 30,
    "doubtful": 11,
    "gap": 11,
    "clause": 10,
    "position": 12,
    "steps": 50,
}
"""The columns in order. Programs rely on their places, so a new one goes at the end."""

EDITABLE = ("status", "answer", "source", "quote", "review", "note")
NOT_ASKED, NOT_READ = "not asked", "not read"
_CONTROLS = re.compile("[\x00-\x08\x0b-\x0c\x0e-\x1f\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
"""What a cell cannot hold, and what would show its text in another order."""
_LONGEST_CELL = 32_767
_KEY = re.compile(r"canon(3?)-([0-9a-f-]{13})-(\d{1,12})(?:-(\d{1,12}))?(?: canon-seal-\w+)?", re.IGNORECASE)


class Key(NamedTuple):
    """What ties a row to the record, so that an import can tell what the person saw and what they changed."""

    run: str
    """The start of the run's id."""
    entries: int
    """How many entries the ledger had on the dataset."""
    step: int | None = None
    """The row's step. In the grid, the first of its document."""
    is_v2: bool = False
    """0.2.0 wrote it, and so counted and showed decisions by its own rule."""

    @classmethod
    def of(cls, reviewed: Reviewed) -> "Key":
        return cls(reviewed.run.run_id[:13], len(reviewed.decisions.entries))

    @classmethod
    def parse(cls, text: str) -> "Key | None":
        found = _KEY.fullmatch(text)
        return (
            cls(found[2].lower(), int(found[3]), int(found[4]) if found[4] else None, not found[1]) if found else None
        )

    def __str__(self) -> str:
        return "-".join(str(part) for part in ("canon" if self.is_v2 else "canon3", *self[:3]) if part is not None)


class Shade(Enum):
    """A cell's name in the legend, its colour, and that of its text."""

    PLAIN = ("Not reviewed", None, "#1F2328")
    DOUBT = ("Read this first", "#FFF2CC", "#1F2328")
    SILENT = (ABSENT, "#F2F2F2", "#595959")
    ACCEPTED = ("Accepted", "#DDEFD9", "#1F2328")
    CORRECTED = ("Corrected", "#DAE8FC", "#1F2328")
    STALE = ("Changed since review", "#FBD5B0", "#1F2328")
    MISSING = ("No result", "#F8D7DA", "#842029")


_REVIEWED = {
    ReviewState.ACCEPTED: Shade.ACCEPTED,
    ReviewState.CORRECTED: Shade.CORRECTED,
    ReviewState.STALE: Shade.STALE,
}


class Row(NamedTuple):
    cells: dict[str, Cell]
    shade: Shade
    uses: str
    result: Result | None = None

    @property
    def step(self) -> int | None:
        return self.result.step_index if self.result else None

    def text(self, column: str) -> str:
        return "" if (cell := self.cells.get(column)) is None else str(cell)


def rows(reviewed: Reviewed) -> Iterator[Row]:
    """The plan's steps, question by question, then the files that were skipped."""
    run, key = reviewed.run, Key.of(reviewed)
    results = reviewed.in_input_order()
    result = next(results, None)
    for step in steps_in_input_order(run.header.plan):
        if result and result.step_index == step.index:
            yield _of_result(result, step, key._replace(step=step.index))
            result = next(results, None)
        else:
            yield _without_result(step.subject, step.uses, NOT_ASKED, "The run did not get this far.", key)
    for step in _put_to_each(run):
        for file in (file for file in run.header.dataset.skipped if file.reason != SkipReason.OWN_OUTPUT):
            subject = step.subject._replace(scope=file.source)
            yield _without_result(subject, step.uses, NOT_READ, f"{file.reason}: {file.detail}", key)


def _put_to_each(run: StoredRun) -> list[Step]:
    """One step for each question that a skipped file would have been asked too."""
    plan, dataset = run.header.plan, run.header.dataset
    by_folder = {task.agent for task in plan.tasks if task.settings.get("amendments")}
    scoped = [step for step in plan.steps if step.subject.scope] if dataset.skipped else []
    counts = Counter((step.agent, step.subject.id) for step in scoped)
    firsts = {(step.agent, step.subject.id): step for step in scoped}
    return [step for name, step in firsts.items() if counts[name] >= dataset.documents or step.agent in by_folder]


def _without_result(subject: Subject, uses: str, status: str, why: str, key: Key) -> Row:
    cells: dict[str, Cell] = {"id": subject.id, "question": subject.text, "scope": subject.scope}
    return Row(
        _all_fitted(cells | {"status": status, "error": why, "attention": why, "key": str(key)}), Shade.MISSING, uses
    )


def _of_result(result: Result, step: Step, key: Key) -> Row:
    shown, review = result.leading, result.review or Review()
    cells: dict[str, Cell] = {
        "id": result.id,
        "question": result.question,
        "scope": result.scope,
        "status": shown.status.value,
        "answer": shown.answer,
        "confidence": None if shown.confidence is None else round(shown.confidence, 3),
        "other_citations": listed(shown.citations[1:]),
        "nearest": listed(shown.nearest),
        "error": shown.error.message if shown.error else None,
        "claim_id": shown.claim_id,
        "value": shown.value,
        "review": review.state.value if result.review else None,
        "attention": _attention(result, review),
        "key": str(key),
        "position": result.position,
        "steps": "\n".join(chain(shown)) or None,
        "doubtful": "yes" if result.doubtful else "no",
        "gap": shown.gap and shown.gap.value,
    }
    if shown.citations:
        best = shown.citations[0]
        cells |= {
            "source": best.source,
            "page": best.page,
            "line": best.line,
            "quote": best.quote,
            "clause": best.clause,
        }
        cells |= {"span_start": best.span[0], "span_end": best.span[1], "sha256": best.sha256}
    if review.stands:
        cells |= {"reviewed_by": review.by, "reviewed_at": moment(review.at)}
    if review.state is not ReviewState.STALE:
        cells["note"] = review.note or None
    if shown is not result:
        cells |= {"canon_status": result.status.value, "canon_answer": result.answer}
    return Row(_all_fitted(cells), _REVIEWED.get(review.state) or _shade(result), step.uses, result)


def _shade(result: Result) -> Shade:
    if result.error or result.status is Status.ERASED:
        return Shade.MISSING
    if result.doubtful:
        return Shade.DOUBT
    return Shade.SILENT if result.gap is Gap.ABSENT else Shade.PLAIN


def _attention(result: Result, review: Review) -> str | None:
    if offered := review.suggested:
        said = (
            f"{offered.by} gave “{offered.answer or offered.status}” for “{offered.question}” ({moment(offered.at)})."
        )
        return "\n".join(
            filter(None, [doubt(result), f"{said} To take that, choose “confirmed”.", listed(offered.citations)])
        )
    if review.state is not ReviewState.STALE:
        return None if review.stands else doubt(result) or (result.error.message if result.error else None)
    if review.was is None:
        return "It was decided before the documents changed."
    lines = [f"{review.by} had {review.was} this as “{review.answer or review.status}” ({moment(review.at)})."]
    if review.note:
        lines.append(f"Note: {review.note}")
    for change in review.changes:
        lines.append(f"Since then: {change.source}, {change.kind.replace('_', ' ')}.")
        for label, side in zip(("Was", "Now"), marked_passages(change.removed, change.added), strict=True):
            lines += [f"{label}: {''.join(f'»{text}«' if is_new else text for text, is_new in one)}" for one in side]
        lines += [f"And {change.more:,} more."] if change.more else []
    return "\n".join(lines)


def listed(citations: Iterable[Citation], between: str = "\n") -> str:
    return between.join(
        f"{cited.source}, {cited.where}{' (replaced)' if cited.superseded else ''}: {' '.join(cited.quote.split())}"
        for cited in citations
    )


def moment(timestamp: str | None) -> str:
    return f"{timestamp[:16].replace('T', ' ')} UTC" if timestamp else ""


def _all_fitted(cells: dict[str, Cell]) -> dict[str, Cell]:
    return {name: fitted(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}


def fitted(text: str) -> str:
    """Within what a cell can hold. Excel counts its limit in UTF-16 units."""
    text = _CONTROLS.sub("\ufffd", text)
    if len(text) < _LONGEST_CELL // 2 or len(units := text.encode("utf-16-le")) < 2 * _LONGEST_CELL:
        return text
    return units[: 2 * (_LONGEST_CELL - 2)].decode("utf-16-le", "ignore") + "…"
