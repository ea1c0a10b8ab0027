"""A questionnaire as a copy of itself, with the answers filled in. Nothing that it holds is overwritten."""

import re
from collections import defaultdict
from pathlib import Path

from canon.app.outputs import Output
from canon.app.question_files import Column, QuestionCell, read_questions
from canon.core.config_files import read_config
from canon.core.errors import ContractError
from canon.ingest.formats import xlsx
from canon.ingest.sheets import Sheet
from canon.ingest.skipped import SkipError, parsing
from canon.interfaces.spreadsheet.grid import outcome
from canon.interfaces.spreadsheet.rows import Row, fitted, listed, rows
from canon.interfaces.spreadsheet.workbook_copy import SheetCopy, WorkbookCopy
from canon.record.claims import Status
from canon.review.results import Reviewed
from canon.store.run import StoredRun

_ANSWER = re.compile(r"answer|response|reply|yes ?/ ?no|y ?/ ?n|antwort|réponse|respuesta|risposta", re.IGNORECASE)
_EVIDENCE = re.compile(r"evidence|comment|detail|explanation|justification|remark|nachweis|kommentar", re.IGNORECASE)
_NOT_OURS = re.compile(
    r"assessor|reviewer|auditor|internal|guidance|example|expected|required|previous|\b(?:type|format|options|id|date)\b|_",
    re.IGNORECASE,
)
_WIDTHS = {"Answer": 35, "Evidence": 60, "Review": 30}
_AS_YES_OR_NO = {"supported": "yes", "contradicted": "no"}


def fill_questionnaire(
    run: StoredRun, original: Path, out: Path, column: str | None = None, *, force: bool = False
) -> list[str]:
    """Write the copy, and give the warnings. `column` is the header of the questions, as for `ask`."""
    content = read_config(original, "questions")
    if not content.startswith(b"PK\x03\x04"):
        raise ContractError("bad_questions", f"{original} is no XLSX file. Only a workbook can be filled in.")
    output = Output(out, [".xlsm" if original.suffix.lower() == ".xlsm" else ".xlsx"], force, (original,))
    output.check(run)
    by_sheet, warnings = _match(run, original, column)
    try:
        with parsing("xlsx"):
            copy = WorkbookCopy(content)
            for sheet in xlsx.sheets(content):
                if found := by_sheet.get(sheet.name):
                    warnings += _fill(sheet, copy.sheet(sheet.name), found)
    except SkipError as error:
        raise ContractError("bad_questions", f"{original}: {error}.") from error
    output.write(run, copy.to_bytes)
    return warnings


def _match(
    run: StoredRun, original: Path, column: str | None
) -> tuple[dict[str | None, dict[QuestionCell, Row | None]], list[str]]:
    """Each question's result. It goes by the wording, as rows may have moved since the run."""
    results: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows(Reviewed(run)):
        if row.result and row.uses in ("answer", "check"):
            results[" ".join(row.text("question").split())].append(row)
    kind: Column = "statement" if any(own[0].uses == "check" for own in results.values()) else "question"
    by_sheet: dict[str | None, dict[QuestionCell, Row | None]] = defaultdict(dict)
    for question in read_questions(original, kind, column).questions:
        found = results[fitted(question.text)]
        found = [row for row in found if row.cells["scope"] == question.scope] or found
        if len({row.cells["scope"] for row in found}) > 1:
            message = f"The run has a result for each document, and {original} has room for one. Ask without --each."
            raise ContractError("bad_questions", message)
        if question.origin:
            own = [row for row in found if row.cells["id"] == question.id] or found
            by_sheet[question.origin.sheet][question.origin] = own[0] if own else None
    answered = [row for found in by_sheet.values() for row in found.values()]
    if not any(answered):
        raise ContractError("bad_questions", f"Run {run.run_id[:8]} has no result for any {kind} of {original}.")
    counts = {
        "The run did not ask {:,} of the questionnaire's rows.": answered.count(None),
        "Nobody has reviewed {:,} of the answers.": sum(not row.text("reviewed_by") for row in answered if row),
    }
    return by_sheet, [message.format(count) for message, count in counts.items() if count]


def _fill(sheet: Sheet, copy: SheetCopy, found: dict[QuestionCell, Row | None]) -> list[str]:
    first = next(iter(found))
    top, asked = first.header_row - 1, first.column - 1
    headers = {
        at: cell.text
        for at, cell in sorted(sheet.cells[top].items())
        if at > asked and at not in sheet.hidden_columns and not _NOT_OURS.search(cell.text)
    }
    columns: dict[str, int] = {}
    for name, words in (("Answer", _ANSWER), ("Evidence", _EVIDENCE)):
        if fitting := [at for at, text in headers.items() if words.search(text) and at not in columns.values()]:
            columns[name] = fitting[0]
    for at, name in enumerate([name for name in _WIDTHS if name not in columns], copy.first_free_column()):
        columns[name] = at
        copy.write((top, at), name, like=(top, asked))
        copy.set_width(at, _WIDTHS[name])
    kept = 0
    for origin, row in found.items():
        number = origin.row - 1
        taken = {
            name
            for name in ("Answer", "Evidence")
            if columns[name] in sheet.cells[number] or copy.is_computed_or_covered((number, columns[name]))
        }
        kept += "Answer" in taken
        texts = _texts(row, copy.choices((number, columns["Answer"])), taken) if row else {"Review": "Not asked."}
        for name, text in texts.items():
            if text:
                copy.write((number, columns[name]), fitted(text), like=(number, asked))
    return [f"Sheet {sheet.name!r} already had {kept:,} of its answers, which were kept."] if kept else []


def _texts(row: Row, choices: list[str] | None, taken: set[str]) -> dict[str, str]:
    """By column. What does not fit its own cell goes under Review, so that nothing is lost."""
    text, status, by = outcome(row), row.text("status"), row.text("reviewed_by")
    answer = text if status in (Status.ANSWERED, Status.SUPPORTED, Status.CONTRADICTED) else ""
    evidence = listed(row.result.leading.citations) if row.result else ""
    review = [f"{row.text('review').capitalize()} by {by}." if by else "Not reviewed.", row.text("attention")]
    if "Answer" in taken:
        return {"Review": " ".join(filter(None, [f"The answer was there already. Found: {text}.", *review, evidence]))}
    if answer and choices is not None:
        verdict = _AS_YES_OR_NO.get(status) or answer.partition(",")[0].strip(". ").casefold()
        answer = next((choice for choice in choices if choice.casefold() in (answer.casefold(), verdict)), "")
        evidence = evidence if answer.casefold() == text.casefold() else f"{text}\n{evidence}".strip()
    if not answer:
        review.insert(0, "Choose from the list." if status == Status.ANSWERED else f"{text.removesuffix('.')}.")
    if "Evidence" in taken:
        review, evidence = [*review, evidence], ""
    return {"Answer": answer, "Evidence": evidence, "Review": " ".join(filter(None, review))}
