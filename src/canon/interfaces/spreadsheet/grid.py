"""The grid: documents by questions, and what each of its cells shows."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from canon.core.canonical import sha256
from canon.interfaces.report.labels import STATUSES
from canon.interfaces.report.quotes import cut_at_mark
from canon.interfaces.report.wording import natural
from canon.interfaces.spreadsheet.rows import NOT_ASKED, NOT_READ, Row, fitted, listed
from canon.record.claims import Citation, Status
from canon.record.values import in_words, parsed
from canon.review.doubt import gap_label, silence
from canon.text.typed_values import DURATION, stated_values

DOCUMENT, ACCEPT_ROW, REVIEWERS = "Document", "Accept row", "Reviewed by"
COMMENT_AUTHOR, YOUR_NOTE = "Canon", "[Write your own note below this line."
_TYPABLE = (Status.SUPPORTED, Status.CONTRADICTED, Status.CONFLICTING, Status.INSUFFICIENT)
LABELS = {status: STATUSES[status] for status in _TYPABLE}
_ALL = "All documents"
_MOST_COLUMNS = 16_000
_SPARSE_CELLS = 400
_FILLER = re.compile(r"(?:[\s.,]|\b(?:a|as|for|of|on|period|the)\b)*", re.IGNORECASE)
_MEASURED = re.compile(r"(-?[\d,.]+) (\D+)")
_DAY_ZERO = datetime.date(1899, 12, 30)
_SIDE_CHARS, _CELL_CHARS, _NOTE_CHARS = 50, 120, 16_000


class Typed(NamedTuple):
    number: float
    code: str
    """The number format, which shows the unit."""


class Grid(NamedTuple):
    headers: list[str]
    rows: dict[str, dict[str, Row]]
    """By document in natural order, then by header."""
    typed: set[str]
    """The columns whose values all have one unit. Numbers in mixed units would sort and add up wrongly."""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Grid | None":
        """There is none where no question has a scope, or where nearly all cells would be empty."""
        asked = [row for row in rows if row.uses in ("answer", "check")]
        questions = dict.fromkeys((row.text("id"), _flat(row.text("question"))) for row in asked)
        counts = Counter([*(text for _, text in questions), DOCUMENT, ACCEPT_ROW, REVIEWERS, "key"])
        headers = {(name, text): text if counts[text] == 1 else f"{text} ({name})" for name, text in questions}
        found: dict[str, dict[str, Row]] = {}
        codes: dict[str, set[str]] = {header: set() for header in headers.values()}
        for row in asked:
            header = headers[row.text("id"), _flat(row.text("question"))]
            found.setdefault(row.text("scope") or _ALL, {}).setdefault(header, row)
            if value := typed(row):
                codes[header].add(value.code)
        is_sparse = len(found) * len(headers) > max(_SPARSE_CELLS, 10 * len(asked))
        if not found.keys() - {_ALL} or is_sparse or len(headers) > _MOST_COLUMNS:
            return None
        in_order = {name: found[name] for name in sorted(found, key=natural)}
        return cls(list(codes), in_order, {header for header, used in codes.items() if len(used) == 1})


def first_step(cells: dict[str, Row]) -> int | None:
    """What ties a row of the grid to its document."""
    return min((row.step for row in cells.values() if row.step is not None), default=None)


def cell_text(row: Row) -> str:
    return _shortened(outcome(row), _CELL_CHARS)


def outcome(row: Row) -> str:
    status, answer = row.text("status"), row.text("answer")
    if row.result is None:
        return {NOT_ASKED: "Not asked", NOT_READ: "Not read"}[status]
    if status == Status.CONFLICTING:
        sides = dict.fromkeys(_side(cited) for cited in row.result.leading.citations if not cited.superseded)
        return fitted(f"{LABELS[Status.CONFLICTING]}: {answer or ' / '.join(sides)}".removesuffix(": "))
    if status == Status.INSUFFICIENT:
        return fitted(silence(row.result.leading))
    return _flat(answer) if status == Status.ANSWERED else LABELS.get(Status(status), status.capitalize())


def _side(cited: Citation) -> str:
    _, answer, _ = cut_at_mark(cited)
    return _shortened(_flat(answer or cited.quote), _SIDE_CHARS)


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest].rsplit(' ', 1)[0]}…"


def typed(row: Row) -> Typed | None:
    """The answer as a date or a number, if it says nothing more. "Up to 5 years" stays text."""
    answer = row.text("answer")
    found = stated_values(answer) if row.text("value") and row.text("status") == Status.ANSWERED else []
    if len(found) != 1 or not _FILLER.fullmatch(f"{answer[: found[0].start]} {answer[found[0].end :]}"):
        return None
    if isinstance(day := parsed(row.text("value")), datetime.date):
        return Typed((day - _DAY_ZERO).days, "yyyy-mm-dd") if day.year > 1900 else None
    measured = _MEASURED.fullmatch(in_words(row.text("value")))
    if not measured or abs(number := float(measured[1].replace(",", ""))) >= 10**11:
        return None
    if re.fullmatch(r"[A-Z]{3}|[$¥]", unit := measured[2]):
        return Typed(number, f'#,##0.00####" {unit}"')
    if found[0].kind == DURATION:
        return Typed(number, f'[=1]General" {unit.removesuffix("s")}";General" {unit.removesuffix("s")}s"')
    return Typed(number, f'General" {unit}"')


def cell_note(row: Row) -> str:
    """Whose word the cell is, and its quotes."""
    parts = [row.text("attention")]
    parts.append(row.text("steps"))
    if position := row.text("position"):
        parts.append(f"Position: {position}.")
    if by := row.text("reviewed_by"):
        parts.append(f"{row.text('review').capitalize()} by {by}, {row.text('reviewed_at')}.")
    parts.append(row.text("note"))
    if found := row.text("canon_answer") or row.text("canon_status"):
        parts.append(f"Canon found: {found}")
    if shown := row.result and row.result.leading:
        quotes, answer = listed(shown.citations, "\n\n"), _flat(row.text("answer"))
        parts += [answer if len(answer) > _CELL_CHARS and answer not in quotes else "", quotes]
        if shown.nearest:
            parts.append(f"{gap_label(shown) or 'Closest, and no answer'}: {listed(shown.nearest[:1])}")
        if by and shown.answer and not shown.citations:
            parts.append("No quote was given.")
    said = fitted("\n\n".join(part.strip() for part in parts if part)[:_NOTE_CHARS])
    return f"{said}\n\n{closing_line(said)}\n"


def closing_line(said: str) -> str:
    """Of Canon's comment. Its code shows an import whether anything was typed above it."""
    return f"{YOUR_NOTE} {sha256(''.join(filter(str.isalnum, said)).encode())[:4]}]"


def _flat(text: str) -> str:
    return " ".join(text.split())
