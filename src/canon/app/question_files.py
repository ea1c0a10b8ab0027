"""Files of questions or statements: text with one a line, CSV, TSV, Excel, a table in Word, or JSONL."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from canon.app.questionnaires import BARE_ID, QuestionHeader, UnclearError, field_name, find_header, question_rows
from canon.core.config_files import read_config
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.core.settings import settings
from canon.ingest.cells import EMPTY, Cell, Row
from canon.ingest.delimited import delimited
from canon.ingest.file_types import OLE
from canon.ingest.formats.text import BOM, LINE_END, decoded
from canon.ingest.notes import counted
from canon.ingest.skipped import SkipError, parsing
from canon.ingest.tables import check_cells
from canon.reason.clauses.kinds import is_kind
from canon.record.plan import OPTIONAL_TEXTS, AnswerType, Subject, check_step_count, guided, with_texts

Column = Literal["question", "statement"]

_KNOWN_TYPES = {kind.value: kind.value for kind in AnswerType} | dict.fromkeys(
    ("yes no", "yes or no", "y n", "yes no na", "yes no n a"), AnswerType.YES_NO.value
)
_ABOUT_THE_FILE = re.compile(r"instruction|read ?me|guidance|glossary|legend|^cover", re.IGNORECASE)
_ANSWERS = re.compile(r"(?:\w+ )?(?:answer|response)s?")
_HEADER_LINE = re.compile(r"\s*[\w #]{1,40}(?:[,;\t|][\w#][\w #]{0,40})+\r?\n")
"""Names between separators, as no sentence has them. A word alone above such a line is a title."""
_ONE_COLUMN = "\x1f"
"""A delimiter that no one types."""
_LARGEST_ID = 2**53


class QuestionCell(NamedTuple):
    """The cell that a question stands in. Rows and columns count from 1, as a spreadsheet program shows them."""

    sheet: str | None
    """None in a CSV file."""
    row: int
    column: int
    header_row: int


class QuestionRow(NamedTuple):
    subject: Subject
    origin: QuestionCell | None = None
    """None unless the file is a table."""

    @property
    def id(self) -> str | int:
        return self.subject.id

    @property
    def text(self) -> str:
        return self.subject.text or ""

    @property
    def scope(self) -> str | None:
        return self.subject.scope


class QuestionFile(NamedTuple):
    questions: tuple[QuestionRow, ...]
    warnings: tuple[str, ...]
    """What was guessed or left out."""
    headers: tuple[str, ...] = ()
    """Of its first table of questions."""


class _Entry(NamedTuple):
    place: str
    values: dict[str, Json]
    origin: QuestionCell | None = None


def read_questions(path: Path, column: Column = "question", named: str | None = None) -> QuestionFile:
    """The questions in order. Those without an id are `q1`, `q2` and so on. `named` is their column's header."""
    source, limit = _Source(column, named), settings().max_question_chars
    try:
        entries = list(source.entries(read_config(path, f"{column}s"), path.suffix.lower()))
        questions = [_question(entry, column, f"q{number}", limit) for number, entry in enumerate(entries, 1)]
        if not questions:
            raise UnclearError(f"it holds no {column}")
        warnings = tuple(f"{path}: {note}." for note in source.notes)
        return QuestionFile(_with_own_ids(questions, entries), warnings, source.headers)
    except (UnclearError, SkipError) as error:
        raise ContractError(f"bad_{column}s", f"{path}: {error}.") from error


def _question(entry: _Entry, column: Column, default_id: str, limit: int) -> QuestionRow:
    place = entry.place
    text, name, scope, answer_type, examples = map(entry.values.get, (column, "id", "scope", "answer_type", "examples"))
    if not isinstance(text, str) or not (text := " ".join(text.split())):
        raise UnclearError(f"{place} has no text under {column!r}; fill it in or remove the row")
    if len(text) > limit:
        message = f"The {column} in {place} is over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
        raise ContractError("too_large", message)
    if not isinstance(name, str | None) and not (type(name) is int and abs(name) < _LARGEST_ID):
        raise UnclearError(f"the id in {place} is {json.dumps(name)[:40]}; make it a string")
    if not isinstance(scope, str | None):
        raise UnclearError(f"the scope in {place} is {json.dumps(scope)[:40]}; make it a source or a glob")
    if re.search("[\0\ud800-\udfff]", f"{text}{name}{scope}"):
        raise UnclearError(f"{place} holds a character that is not valid text")
    name = name.strip() if isinstance(name, str) else name
    name, scope = default_id if name in (None, "") else name, (scope or "").strip() or None
    named = place[0].upper() + place[1:]
    subject = guided(Subject(name, text, scope), answer_type, examples, column, named)
    return QuestionRow(with_texts(subject, entry.values, column, named), entry.origin)


def _with_own_ids(questions: list[QuestionRow], entries: list[_Entry]) -> tuple[QuestionRow, ...]:
    """Where sheets each count from 1, an id gets its sheet's name in front."""
    in_sheets = {(str(question.id), question.origin and question.origin.sheet) for question in questions}
    if len({name for name, _ in in_sheets}) < len(in_sheets):
        questions = [
            one._replace(subject=one.subject._replace(id=f"{one.origin and one.origin.sheet}/{one.id}"))
            for one in questions
        ]
    places: dict[str, str] = {}
    for question, entry in zip(questions, entries, strict=True):
        if (first := places.setdefault(str(question.id), entry.place)) != entry.place:
            raise UnclearError(f"{entry.place} repeats the id {question.id!r} of {first}; give each row its own")
    return tuple(questions)


class _Table(NamedTuple):
    sheet: str | None
    rows: list[Row]
    row_indexes: Sequence[int]
    column_indexes: Sequence[int]
    is_word: bool = False


@dataclass
class _Source:
    column: Column
    named: str | None
    notes: list[str] = field(default_factory=list)
    headers: tuple[str, ...] = ()

    def entries(self, content: bytes, suffix: str) -> Iterator[_Entry]:
        if content.startswith((b"%PDF", b"{\\rtf")) or suffix in (".doc", ".odt", ".ods", ".pptx"):
            raise UnclearError(f"its format is not read here; save the {self.column}s as text, CSV, XLSX or DOCX")
        if suffix == ".docx":
            return self._word_file(content)
        if suffix in (".xlsx", ".xlsm") or content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return self._workbook(content)
        text = decoded(content).text.removeprefix(BOM)
        is_json = suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\[?\s*\{\s*"', text)
        delimiter = _delimiter_beside(re.escape(self.named) if self.named else f"{self.column}s?", text)
        has_header = delimiter and delimiter in ("\t", _delimiter_beside("id|scope", text))
        if (suffix in (".csv", ".tsv") or self.named or has_header) and not is_json:
            return self._delimited(text, delimiter)
        lines = LINE_END.split(text)
        if is_json and text.lstrip().startswith("["):
            check_step_count(len(items := _parsed(text, "it")))
            return (self._record(f"item {at}", item) for at, item in enumerate(items, 1))
        numbers = [at for at, line in enumerate(lines, 1) if line.strip()]
        if numbers and field_name(lines[numbers[0] - 1]) == self.column:  # The first line is a header.
            del numbers[0]
        check_step_count(len(numbers))
        found = ((f"line {at}", lines[at - 1]) for at in numbers)
        return (self._record(place, _parsed(line, place) if is_json else line) for place, line in found)

    def _record(self, place: str, record: Json) -> _Entry:
        if isinstance(record, str):
            return _Entry(place, {self.column: record})
        if not isinstance(record, dict):
            raise UnclearError(f"{place} is not a JSON object with a {self.column!r}")
        values = {field_name(key): value for key, value in record.items()}
        return _Entry(place, values | {self.column: values.get(field_name(self.named or self.column))})

    def _delimited(self, text: str, delimiter: str | None) -> Iterator[_Entry]:
        alone = re.search(rf'(?im)^ *"?(?:{re.escape(self.named or self.column)})s?"? *\r?$', text[:20_000])
        is_alone = not delimiter and alone and not _HEADER_LINE.match(text, alone.end())
        texts = delimited(text, _ONE_COLUMN if is_alone else delimiter)
        check_step_count(sum(map(any, texts)) - 1)
        check_cells((width := max(map(len, texts), default=0)) * len(texts))
        rows = [[*map(Cell, row), *[EMPTY] * (width - len(row))] for row in texts]
        if not (header := find_header(rows, self.column, self.named)):
            raise self._no_column(rows)
        for number, row in enumerate(texts[header.row :], header.row + 1):
            if any(row[len(texts[header.row]) :]):
                raise UnclearError(
                    f"row {number} has more cells than the header; quote a cell that holds the separator"
                )
        return self._under(header, _Table(None, rows, range(len(rows)), range(width)))

    def _workbook(self, content: bytes) -> Iterator[_Entry]:
        from canon.ingest.formats import xls, xlsx
        from canon.ingest.package import Package

        with parsing("xlsx"):
            is_old = content.startswith(OLE) and "Workbook".encode("utf-16-le") in content
            if not is_old:
                check_step_count(xlsx.least_rows(Package(content)) - 1)
            sheets = list((xls if is_old else xlsx).sheets(content))
            tables = [_Table(sheet.name, *sheet.grid(keep_lines=True)) for sheet in sheets]
        headers = [find_header(table.rows, self.column, self.named) for table in tables]
        if not any(headers):
            raise self._no_column([row for table in tables for row in table.rows])
        is_main = [
            bool(header and not _ABOUT_THE_FILE.search(sheet.name))
            for sheet, header in zip(sheets, headers, strict=True)
        ]
        for sheet, table, header, holds in zip(sheets, tables, headers, is_main, strict=True):
            if header and (holds or not any(is_main)):
                self.notes += sheet.notes()
                yield from self._under(header, table)
            elif sheet.is_hidden:
                self.notes += sheet.notes()
            elif sheet.cells:
                self.notes.append(f"no {self.column}s were taken from sheet {sheet.name!r}")

    def _word_file(self, content: bytes) -> Iterator[_Entry]:
        from canon.app.word_tables import word_tables
        from canon.ingest.package import Package

        with parsing("docx"):
            package = Package(content)
            tables = list(word_tables(package.xml(package.main("word/document.xml"))))
        if not tables:
            raise UnclearError(f"it has no table; put the {self.column}s in one, or save them as text, one a line")
        headers = [find_header(table.rows, self.column, self.named) for table in tables]
        if not any(headers):
            raise self._no_column([row for table in tables for row in table.rows])
        for (name, rows, _), header in zip(tables, headers, strict=True):
            if header:
                yield from self._under(header, _Table(name, rows, range(len(rows)), range(len(rows[0])), is_word=True))
            else:
                self.notes.append(f"no {self.column}s were taken from {name}")

    def _under(self, header: QuestionHeader, table: _Table) -> Iterator[_Entry]:
        where = f" of {table.sheet}" if table.is_word else f" of sheet {table.sheet!r}" if table.sheet else ""
        top, names = table.row_indexes[header.row] + 1, table.rows[header.row]
        self.headers = self.headers or _texts(names)
        if header.is_guessed:
            name = " ".join(names[header.text].text.split())
            self.notes.append(f"the {self.column}s were taken from the column {name!r}{where}; --column names another")
        passed, columns = [], self._own_columns(header, names, where)
        is_foreign = "answer_type" in header.columns and "_" not in names[header.columns["answer_type"]].text
        has_own_clauses = "clause" in columns and _is_another_clause_column(table.rows[header.row :], columns["clause"])
        for at, is_question in question_rows(table.rows, header):
            row, number = table.rows[at], table.row_indexes[at] + 1
            values: dict[str, Json] = {name: row[column].text for name, column in columns.items()}
            if is_foreign:  # A questionnaire's own column, which may say "Attachment" or "Multiple choice".
                values["answer_type"] = _KNOWN_TYPES.get(field_name(str(values["answer_type"])))
            if has_own_clauses and not is_kind(str(values["clause"])):
                del values["clause"]
            is_gap = not row[header.text].text and (
                values.get("scope") or BARE_ID.fullmatch(" ".join(c.text for c in row).strip())
            )
            if is_question or (is_gap and not table.sheet):
                origin = QuestionCell(table.sheet, number, table.column_indexes[header.text] + 1, top)
                yield _Entry(f"row {number}{where}", values | {self.column: row[header.text].text}, origin)
            else:
                passed.append(number)
        if passed:
            self.notes.append(f"nothing was asked for {counted('row', passed)}{where}, taken as titles or as empty")

    def _own_columns(self, header: QuestionHeader, names: Row, where: str) -> dict[str, int]:
        """In a questionnaire that is to be filled in, a column `Standard` names something like ISO 27001."""
        is_to_be_filled = any(_ANSWERS.fullmatch(field_name(cell.text)) for cell in names)
        foreign = [name for name in OPTIONAL_TEXTS if name in header.columns and name != "clause"]
        if not foreign or not (is_to_be_filled or header.is_guessed or self.column != "question"):
            return header.columns
        self.notes.append(f"the column {foreign[0]!r}{where} was taken as the questionnaire's own, and left out")
        return {name: column for name, column in header.columns.items() if name not in foreign}

    def _no_column(self, rows: list[Row]) -> UnclearError:
        widest = max(islice(rows, 50), key=lambda row: sum(bool(cell.text) for cell in row), default=[])
        found = ", ".join(repr(text[:40]) for text in _texts(widest)[:12])
        return UnclearError(
            f"no column is named {self.named or self.column!r}{f', among {found}' if found else ''}; "
            f"put that word above the {self.column}s, or name their column with --column",
            _texts(widest),
        )


def _texts(row: Row) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(cell.text.split()) for cell in row if cell.text))


def _delimiter_beside(names: str, text: str) -> str | None:
    """The delimiter next to the first cell that holds one of these names."""
    cell = rf' {{,9}}"? ?(?:{names}) ?"? {{,9}}'
    found = re.search(rf"(?:^|[\r\n]){cell}([,;\t|])|([,;\t|]){cell}(?:\2|[\r\n])", text[:20_000], re.IGNORECASE)
    return (found[1] or found[2]) if found else None


def _parsed(text: str, place: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UnclearError(f"{place} is not valid JSON ({error}); write one object a line") from error


def _is_another_clause_column(rows: list[Row], column: int) -> bool:
    """A checklist's own column `Clause` has numbers or topics. There, what is no kind of clause is no mistake."""
    header, *cells = (row[column].text for row in rows)
    return header.strip() != "clause" or any(character.isdigit() for cell in cells for character in cell)
