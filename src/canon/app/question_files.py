"""Files of questions or statements: text with one a line, CSV, TSV, XLSX or JSONL."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from canon.core.config_files import read_config
from canon.core.errors import ContractError
from canon.core.records import Json, Record
from canon.core.settings import settings
from canon.ingest.skipped import SkipError, parsing

Column = Literal["question", "statement"]
_Rows = Iterator[tuple[str, dict[str, Json]]]
"""Where each row is, and its values by column."""

_HEADER_ROWS = 50
_ONE_COLUMN = "\x1f"
"""A delimiter that no one types."""
_LARGEST_ID = 2**53


class Question(Record):
    id: str | int
    text: str
    scope: str | None = None


class _BadFileError(Exception):
    pass


def read_questions(path: Path, column: Column = "question") -> tuple[Question, ...]:
    """The file's questions in order. One without an id is `q` and its number among them."""
    content = read_config(path, f"{column}s")
    questions: list[Question] = []
    places: dict[str, str] = {}
    try:
        for place, row in _rows(content, path.suffix.lower(), column):
            question = _question(row, column, place, f"q{len(questions) + 1}")
            if (first := places.setdefault(str(question.id), place)) != place:
                raise _BadFileError(f"{place} repeats the id {question.id!r} of {first}; give each row its own")
            questions.append(question)
        if not questions:
            raise _BadFileError(f"it holds no {column}")
    except (_BadFileError, SkipError) as error:
        raise ContractError(f"bad_{column}s", f"{path}: {error}.") from error
    return tuple(questions)


def _question(row: dict[str, Json], column: Column, place: str, default_id: str) -> Question:
    text, name, scope = (row.get(key) for key in (column, "id", "scope"))
    if not isinstance(text, str) or not (text := " ".join(text.split())):
        raise _BadFileError(f"{place} has no text under {column!r}; fill it in or remove the row")
    if len(text) > (limit := settings().max_question_chars):
        message = f"The {column} in {place} is over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
        raise ContractError("too_large", message)
    if not isinstance(name, str | None) and not (type(name) is int and abs(name) < _LARGEST_ID):
        raise _BadFileError(f"the id in {place} is {json.dumps(name)[:40]}; make it a string")
    if not isinstance(scope, str | None):
        raise _BadFileError(f"the scope in {place} is {json.dumps(scope)[:40]}; make it a source or a glob")
    if re.search("[\0\ud800-\udfff]", f"{text}{name}{scope}"):
        raise _BadFileError(f"{place} holds a character that is not valid text")
    name = name.strip() if isinstance(name, str) else name
    return Question(id=default_id if name in (None, "") else name, text=text, scope=(scope or "").strip() or None)


def _rows(content: bytes, suffix: str, column: Column) -> _Rows:
    from canon.ingest.delimited import delimited
    from canon.ingest.formats.text import BOM, LINE_END, decoded

    if suffix in (".xlsx", ".xlsm") or content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook_rows(content, column)
    if content.startswith(b"%PDF"):
        raise _BadFileError(f"it is a PDF; save the {column}s as text, CSV, XLSX or JSONL")
    text = decoded(content).text.removeprefix(BOM)
    lines = [(f"line {at}", line) for at, line in enumerate(LINE_END.split(text), 1) if line.strip()]
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\[?\s*\{\s*"', text):
        return _json_rows(text, lines, column)
    delimiter = _beside(f"{column}s?", text)
    if suffix not in (".csv", ".tsv") and not (delimiter and delimiter in ("\t", _beside("id|scope", text))):
        return ((place, {column: line}) for at, (place, line) in enumerate(lines) if at or _name(line) != column)
    rows = _under_header(delimited(text, delimiter or _ONE_COLUMN), column)
    if rows is None:
        raise _no_column(column)
    return rows


def _beside(names: str, text: str) -> str | None:
    """The delimiter next to the first cell that holds one of these names."""
    cell = rf' {{,9}}"? ?(?:{names}) ?"? {{,9}}'
    found = re.search(rf"(?:^|[\r\n]){cell}([,;\t|])|([,;\t|]){cell}(?:\2|[\r\n])", text[:20_000], re.IGNORECASE)
    return (found[1] or found[2]) if found else None


def _workbook_rows(content: bytes, column: Column) -> _Rows:
    from canon.ingest.formats.xlsx import sheets

    with parsing("xlsx"):
        found = {
            sheet.name: _under_header([[cell.text for cell in row] for row in sheet.grid().rows], column)
            for sheet in sheets(content)
        }
    usable = {name: rows for name, rows in found.items() if rows is not None}
    if len(usable) > 1:
        raise _BadFileError(f"the sheets {', '.join(map(repr, usable))} each have a {column!r} column; keep one")
    if not usable:
        raise _no_column(column)
    return usable.popitem()[1]


def _json_rows(text: str, lines: list[tuple[str, str]], column: Column) -> _Rows:
    if text.lstrip().startswith("["):
        records = [(f"item {at}", record) for at, record in enumerate(_parsed(text, "it"), 1)]
    else:
        records = [(place, _parsed(line, place)) for place, line in lines]
    for place, record in records:
        if not isinstance(record, dict | str):
            raise _BadFileError(f"{place} is not a JSON object with a {column!r}")
        yield place, {column: record} if isinstance(record, str) else {_name(key): record[key] for key in record}


def _parsed(text: str, place: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _BadFileError(f"{place} is not valid JSON ({error}); write one object a line") from error


def _under_header(rows: list[list[str]], column: Column) -> _Rows | None:
    """The rows below the one that names the column. A title above it may be the bare name too."""
    headers = [at for at, row in enumerate(rows[:_HEADER_ROWS]) if column in map(_name, row)]
    if not headers:
        return None
    top = max(headers, key=lambda at: (len({column, "id", "scope"} & set(map(_name, rows[at]))), -at))
    names = list(map(_name, rows[top]))
    if repeated := [name for name in (column, "id", "scope") if names.count(name) > 1]:
        raise _BadFileError(f"two columns are named {repeated[0]!r}; keep one")
    found = []
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if any(row[len(names) :]):
            raise _BadFileError(f"row {number} has more cells than the header; quote a cell that holds the separator")
        if any(row) and list(map(_name, row)) != names:
            found.append((f"row {number}", dict(zip(names, row, strict=False))))
    return iter(found)


def _name(header: str) -> str:
    name = header.strip().strip('"').lower()
    return name.removesuffix("s") if name in ("questions", "statements") else name


def _no_column(column: Column) -> _BadFileError:
    return _BadFileError(f"no column is named {column!r}; put that word above the {column}s")
