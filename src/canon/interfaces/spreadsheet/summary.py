"""The workbook's summary: how the run ended, who reviewed what, and what was not read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from canon.interfaces.report import labels
from canon.interfaces.spreadsheet.rows import Cell, Row, moment
from canon.record.review import ReviewState
from canon.review.results import Reviewed, Run

_HOW_TO = (
    "To correct an answer, type over it, in the grid or in the results. Type “Not in the documents” where they "
    "do not say. To give your evidence, paste it under “quote” in the results.",
    "To accept an answer, choose “accepted” under “review” in the results. “Accept row” in the grid accepts every "
    "answer of that document that is still open and that you have not corrected.",
    "Where the documents have changed since a review, choose “confirmed” to keep the earlier decision.",
    "Write remarks under “note”, or as a comment on the cell. You may sort whole rows, filter and delete them. "
    "Nothing is recorded until you upload this file from the Download menu of Canon's page, or type:",
)


class Section(NamedTuple):
    header: Sequence[str]
    lines: Sequence[Sequence[Cell]]


def alerts(reviewed: Reviewed) -> list[str]:
    """What a reader has to know before relying on any cell."""
    run = Run.outline(reviewed.run)
    found = [labels.UNFINISHED.get(run.status), labels.caution(reviewed.run.summary.mode, run.certifiable)]
    if run.skipped:
        found.append(f"Files not read: {len(run.skipped):,}. See the summary.")
    return list(filter(None, found))


def sections(reviewed: Reviewed, rows: Sequence[Row]) -> Iterator[Section]:
    """`rows` are all that `reviewed` gave."""
    run, summary, review = Run.outline(reviewed.run), reviewed.run.summary, reviewed.summary()
    facts: dict[str, Cell] = {
        "Id": run.run_id,
        "Started": moment(summary.started_at),
        "Status": run.status.value,
        "Error": run.error.message if run.error else None,
        "Dataset": summary.dataset_id,
        "Documents read": reviewed.run.header.dataset.documents,
        "Digest of the documents": summary.dataset_hash,
    }
    yield Section(["Run"], [fact for fact in facts.items() if fact[1]])
    yield Section(["Results", "Count"], Counter(row.text("status") for row in rows).most_common())
    yield Section(["Review", "Count"], [(state.value, count) for state, count in review.states.items()])
    yield Section(["Reviewed by", "Accepted", "Corrected", "Last decision"], list(_reviewers(rows)) or [["Nobody"]])
    signatures: list[Sequence[Cell]] = []
    for one in review.signatures:
        left = one.states.get(ReviewState.OPEN, 0) + one.states.get(ReviewState.STALE, 0)
        signatures.append((one.by, moment(one.at), "current" if one.is_current else "out of date", left, one.note))
    yield Section(["Signed by", "When", "Signature", "Open or stale then", "Note"], signatures or [["Nobody"]])
    skipped = [(file.source, f"{file.reason}: {file.detail}") for file in run.skipped]
    yield Section(["Not read", "Why"], skipped or [["Every file was read"]])
    if run.warnings:
        yield Section(["Warnings"], [[warning] for warning in run.warnings])
    command = f'canon review import {run.run_id[:8]} FILE.xlsx --by "Your name"'
    yield Section(["How to review in this workbook"], [[line] for line in (*_HOW_TO, command)])


def _reviewers(rows: Sequence[Row]) -> Iterator[Sequence[Cell]]:
    by_name: dict[str, list[Row]] = {}
    for row in rows:
        if name := row.text("reviewed_by"):
            by_name.setdefault(name, []).append(row)
    for name, own in sorted(by_name.items()):
        states, last = Counter(row.text("review") for row in own), max(row.text("reviewed_at") for row in own)
        yield name, states[ReviewState.ACCEPTED], states[ReviewState.CORRECTED], last
