"""Which cells of a sheet hold the questions: its header, the columns that matter, and the rows that are no question."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from canon.ingest.cells import Join, Row, filled
from canon.record.plan import OPTIONAL_TEXTS

_HEADER_ROWS = 50
_SAMPLE_ROWS = 50
_TEXT_WORDS = {
    "question": r"questions?|fragen?|preguntas?|perguntas?|domand[ae]|vraag|vragen|问题",
    "statement": r"statements?|aussagen?|assertions?|claims?",
}
_WEAKER_WORDS = (
    r"questions?|statements?|requirements?|quer(?:y|ies)|[ei]nquiry|request(?:s|ed)?|criteri(?:a|on)|anforderung(?:en)?"
)
_WEAKEST_WORDS = r"(?:(?:control|item) )?description|control(?: text| specification)?"
_OTHER_FIELD = re.compile(
    r"\b(?:id|no|nr|number|ref|reference|type|category|group|owner|status|weight|answers?|responses?)\b|#"
)
_ID = re.compile(r"(?:(?:question|statement|q|control|item|req|requirement) ?)?(?:id|no|nr|number|ref|reference|#)")
_OPTIONAL = ("id", "scope", "answer_type", "examples", *OPTIONAL_TEXTS)
BARE_ID = re.compile(r"\S*\d\S*")
_DIVISION = re.compile(r"(?:section|part|chapter|domain) [\dA-Z]{1,4}\b", re.IGNORECASE)
_ASKING = re.compile(
    r"(?:wh\w+|how|do|does|is|are|can|will|has|have|please|describe|list|provide|explain|state|confirm)\b",
    re.IGNORECASE,
)
_ENDINGS = ("?", ".", "？", "。")


class UnclearError(Exception):
    """What is wrong with a file of questions, and what to do."""

    def __init__(self, message: str, headers: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.headers = headers
        """The columns that a person could pick the questions' from, where that would settle it."""


class QuestionHeader(NamedTuple):
    row: int
    text: int
    """The column of the questions."""
    columns: dict[str, int]
    """Those of the optional ones that are there."""
    is_guessed: bool


def field_name(text: str) -> str:
    name = " ".join(re.findall(r"\w+|#", text.lower()))
    return {"questions": "question", "statements": "statement", "answer type": "answer_type"}.get(name, name)


def find_header(rows: list[Row], kind: str, named: str | None) -> QuestionHeader | None:
    """`named` is the user's word for the column, if they gave one."""
    names = [["" if cell.join is Join.LEFT else field_name(cell.text) for cell in row] for row in rows[:_HEADER_ROWS]]
    wanted = field_name(named or kind)
    places = [(at, column) for at, row in enumerate(names) for column, name in enumerate(row) if name == wanted]
    is_guessed = False
    if not named and all(_is_doubtful(rows, *place) for place in places):
        others = _likely(rows, [["" if name == wanted else name for name in row] for row in names], kind)
        places, is_guessed = others or places, bool(others)
    if not places:
        return None

    def likeness(place: tuple[int, int]) -> tuple[int, bool, int]:
        """A title above the header may bear the name too, so other known names count first, then any other."""
        row = names[place[0]]
        return len(set(row).intersection(_OPTIONAL)), sum(map(bool, row)) > 1, -place[0]

    top, text = max(places, key=likeness)
    rivals = [column for at, column in places if at == top]
    if repeated := [name for name in (wanted, *_OPTIONAL) if names[top].count(name) > 1]:
        raise UnclearError(f"two columns are named {repeated[0]!r}; keep one")
    if len(rivals) > 1:
        asking = [column for column in rivals if _asks(rows, top, column)]
        if len(asking) != 1:
            headers = tuple(rows[top][column].text for column in rivals)
            found = " and ".join(map(repr, headers))
            raise UnclearError(f"the columns {found} could each hold the {kind}s; name one with --column", headers)
        [text] = asking
    columns = {name: names[top].index(name) for name in _OPTIONAL if name in names[top]}
    numbers = [column for column, name in enumerate(names[top]) if _ID.fullmatch(name)]
    if numbers and "id" not in columns:
        asked = (row for row in rows[top + 1 :] if row[text].text and not row[text].join)
        ids = [row[numbers[-1]].text for row in asked if row[numbers[-1]].text]
        if len(set(ids)) == len(ids):
            columns["id"] = numbers[-1]
    return QuestionHeader(top, text, columns, is_guessed)


def _is_doubtful(rows: list[Row], at: int, column: int) -> bool:
    """The very word may be the title of a wider table, or stand above the questions' numbers."""
    below = [row for row in rows[at + 1 : at + _SAMPLE_ROWS] if any(cell.text for cell in row)]
    is_title = len(filled(rows[at])) == 1 and any(len(filled(row)) > 1 for row in below[:3])
    is_numbers = all(BARE_ID.fullmatch(row[column].text) for row in below if row[column].text)
    return (is_title or is_numbers) and not _asks(rows, at, column)


def _likely(rows: list[Row], names: list[list[str]], kind: str) -> list[tuple[int, int]]:
    """The likeliest headers: `Audit question`, else `Requirement`, else any above question marks, or `Description`."""
    cells = [
        (at, column, name)
        for at, row in enumerate(names[:-1])
        for column, name in enumerate(row)
        if 0 < len(name.split()) <= 6 and not rows[at][column].text.endswith(_ENDINGS) and not _OTHER_FIELD.search(name)
    ]
    widths = [len(filled(row)) for row in rows[: len(names)]]
    cells = [cell for cell in cells if widths[cell[0]] > 1 or max(widths) == 1]
    other = "statement" if kind == "question" else "question"
    for words in (_TEXT_WORDS[kind], _WEAKER_WORDS):
        if found := [
            (at, column) for at, column, name in cells if re.search(rf"\b(?:{words})\b", name) and name != other
        ]:
            return found
    cells = [cell for cell in cells if not cell[0] or widths[cell[0] - 1] < widths[cell[0]]]
    asking = [(at, column) for at, column, _ in cells if _is_first_above_questions(rows, at, column)]
    described = [(at, column) for at, column, name in cells if re.fullmatch(_WEAKEST_WORDS, name)]
    return [place for place in asking if not described or place[0] <= described[0][0]] or described


def _is_first_above_questions(rows: list[Row], at: int, column: int) -> bool:
    """Nothing above it asks, and it fills its row as no title does."""
    is_full = len(filled(rows[at])) >= max(len(filled(row)) for row in rows[at : at + 5])
    return is_full and _asks(rows, at, column) and not any(row[column].text.endswith("?") for row in rows[:at])


def _asks(rows: list[Row], top: int, column: int) -> bool:
    texts = [row[column].text for row in rows[top + 1 : top + _SAMPLE_ROWS] if row[column].text]
    return sum("?" in text or "？" in text for text in texts) > len(texts) / 2


def question_rows(rows: list[Row], header: QuestionHeader) -> Iterator[tuple[int, bool]]:
    """Each row below the header that holds something new, and whether that is a question and not a section's title."""
    title = field_name(rows[header.row][header.text].text)
    body = [
        (at, row)
        for at, row in enumerate(rows[header.row + 1 :], header.row + 1)
        if any(cell.text for cell in row)
        and row[header.text].join is not Join.ABOVE
        and field_name(row[header.text].text) != title
    ]
    asked = [row for _, row in body if row[header.text].text]
    usual = {
        trait
        for trait in ("bold", "merged", "no id", "unfinished")
        if sum(trait in _traits(row, header) for row in asked[:200]) > 0.6 * len(asked[:200])
    }
    for (at, row), (_, below) in zip(body, [*body[1:], (0, [])], strict=False):
        yield at, bool(row[header.text].text) and not _is_section(row, below, header, _traits(row, header) - usual)


def _traits(row: Row, header: QuestionHeader) -> set[str]:
    cell = row[header.text]
    traits = {
        "bold": cell.bold,
        "merged": any(other.join is Join.LEFT for other in row[header.text : header.text + 2]),
        "no id": "id" in header.columns and not row[header.columns["id"]].text,
        "unfinished": not cell.text.endswith(_ENDINGS),
    }
    return {name for name, holds in traits.items() if holds}


def _is_section(row: Row, below: Row, header: QuestionHeader, unusual: set[str]) -> bool:
    text = row[header.text].text
    if "?" in text or "？" in text:
        return False
    if "merged" in unusual or ("bold" in unusual and not text.endswith(".")):
        return True
    if text.endswith(".") or len(text.split()) > 8 or _ASKING.match(text) or not below:
        return False
    own, following = (cells[header.columns["id"]].text if "id" in header.columns else "" for cells in (row, below))
    heads_next = bool(own) and bool(re.match(rf"{re.escape(own.rstrip('.'))}(?:[.-]|(?<!\d)\d)", following))
    return (
        heads_next
        or bool(_DIVISION.match(text))
        or ("unfinished" in unusual and ("no id" in unusual or text.isupper()))
    )
