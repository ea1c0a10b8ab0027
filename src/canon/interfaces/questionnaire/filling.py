"""A questionnaire as a copy of itself, with the answers filled in. Nothing that it holds is overwritten."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from canon.app.outputs import Output
from canon.app.question_files import Column, QuestionCell, QuestionRow, read_questions
from canon.core.config_files import read_config
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.ingest.skipped import SkipError, parsing
from canon.interfaces.questionnaire.columns import Columns, choice_for, in_full
from canon.interfaces.questionnaire.form import Form
from canon.interfaces.questionnaire.replies import Reply, misgiving, reply_to
from canon.interfaces.questionnaire.word_copy import WordCopy
from canon.interfaces.questionnaire.workbook_copy import WorkbookCopy
from canon.review.results import Reviewed
from canon.review.versions import for_outsiders
from canon.store.results import Result
from canon.store.run import StoredRun

SUFFIXES = (".xlsx", ".xlsm", ".docx")


class ToCheck(Record):
    """A row that the sender should look at."""

    id: str | int
    place: str
    question: str
    why: str


class FilledIn(Record):
    """What the sender has to know. None of it is in the file."""

    questions: int
    answered: int
    not_reviewed: int
    """Of the answers."""
    doubts: tuple[ToCheck, ...]


class Filled(NamedTuple):
    content: bytes
    told: FilledIn


def output_for(original: Path, out: Path, *inputs: Path, force: bool = False) -> Output:
    if (suffix := original.suffix.lower()) not in SUFFIXES:
        raise ContractError("bad_questions", f"{original} is no XLSX or DOCX file, and only those can be filled in.")
    return Output(out, [suffix], force, (original, *inputs))


def fill_questionnaire(
    run: StoredRun, original: Path, out: Path, column: str | None = None, *, force: bool = False
) -> FilledIn:
    """`column` is the header of the questions, as for `ask`."""
    (output := output_for(original, out, force=force)).check(run)
    content, told = filled(run, original, column)
    output.write(run, lambda: content)
    return told


def filled(run: StoredRun, original: Path, column: str | None = None) -> Filled:
    matched, content = _match(run, original, column), read_config(original, "questions")
    doubts, written = [], []
    try:
        with parsing(original.suffix[1:]):
            copy = WordCopy(content) if original.suffix.lower() == ".docx" else WorkbookCopy(content)
    except SkipError as error:
        raise ContractError("bad_questions", f"{original}: {error}.") from error
    for name, found in matched.items():
        table = _Table(copy.form(name), [cell for cell, _, _ in found])
        for cell, question, result in found:
            reply = reply_to(result, run.blobs) if result else None
            is_written, trouble = table.fill(cell.row - 1, reply)
            written += [result] if result and is_written else []
            reasons = [trouble, misgiving(result) if result else "Left empty. The review did not ask it."]
            if why := " ".join(filter(None, reasons if is_written or not trouble else reasons[:1])):
                place = f"row {cell.row}" + (f" of {name}" if len(matched) > 1 else "")
                doubts.append(ToCheck(id=question.id, place=place, question=question.text, why=why))
    not_reviewed = sum(not (result.review and result.review.stands) for result in written)
    count = sum(map(len, matched.values()))
    return Filled(
        copy.to_bytes(),
        FilledIn(questions=count, answered=len(written), not_reviewed=not_reviewed, doubts=tuple(doubts)),
    )


def _match(
    run: StoredRun, original: Path, column: str | None
) -> dict[str, list[tuple[QuestionCell, QuestionRow, Result | None]]]:
    """By sheet or table, each question's result. It goes by the wording, as rows may have moved since the run."""
    results: defaultdict[str, list[Result]] = defaultdict(list)
    for result in Reviewed(for_outsiders(run)):
        if result.question and result.uses in ("answer", "check"):
            results[" ".join(result.question.split())].append(result)
    kind: Column = "statement" if any(own[0].uses == "check" for own in results.values()) else "question"
    matched: defaultdict[str, list[tuple[QuestionCell, QuestionRow, Result | None]]] = defaultdict(list)
    for question in read_questions(original, kind, column).questions:
        found = results[question.text]
        found = [result for result in found if result.scope == question.scope] or found
        if len({result.scope for result in found}) > 1:
            message = f"The review has a result for each document, and {original.name} has room for one."
            raise ContractError("bad_questions", f"{message} Ask without --each.")
        if (cell := question.origin) and cell.sheet:
            own = [result for result in found if result.id == question.id] or found
            matched[cell.sheet].append((cell, question, own[0] if own else None))
    if not any(result for found in matched.values() for _, _, result in found):
        raise ContractError("bad_questions", f"The review has no result for any {kind} of {original.name}.")
    return matched


@dataclass
class _Table:
    """One table of questions. It gains a column only where a reply has no other place."""

    form: Form
    cells: list[QuestionCell]
    _added: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._header = top, asked = self.cells[0].header_row - 1, self.cells[0].column - 1
        headers = {at: text for at, text in self.form.headers(top).items() if at > asked}
        lists = [at for at in headers if any(self.form.choices((cell.row - 1, at)) is not None for cell in self.cells)]
        self._columns = Columns.of(headers, lists)

    def fill(self, row: int, reply: Reply | None) -> tuple[bool, str | None]:
        """Whether anything was written, and what the sender has to do about this row."""
        columns, form, like = self._columns, self.form, (row, self._header[1])
        answers = [at for at in (columns.answer, *columns.ticks.values()) if at is not None]
        if any(form.is_taken((row, at)) for at in answers):
            found = f" Canon found: {in_full(reply)}" if reply else ""
            return False, f"It had an answer already, which was kept.{found}"
        if reply is None:
            return False, None
        detail, reference = (
            None if at is None or form.is_taken((row, at)) else at for at in (columns.detail, columns.reference)
        )
        texts: defaultdict[int, list[str]] = defaultdict(list)
        statement, trouble = reply.statement, None
        if (choices := self._choices(row)) is not None:
            if choice := choice_for(reply, choices):
                form.choose((row, columns.ticks.get(choice, answers[0])), "X" if columns.ticks else choice, like)
            else:
                statement, trouble = in_full(reply), "Choose its answer from the list: no entry says the same."
        else:
            answer = answers[0] if answers else self._add("Answer", self._header[1])
            is_split = bool(reply.verdict) and detail is not None
            texts[answer].append(reply.verdict if is_split else in_full(reply))
            statement = statement if is_split else ""
        if statement:
            texts[self._first(detail, reference)].append(statement)
        if reply.reference:
            at = self._first(reference, detail, *texts)
            texts[at].append(f"({reply.reference})" if texts[at] else reply.reference)
        for at, parts in texts.items():
            form.write((row, at), " ".join(parts), like)
        return True, trouble

    def _choices(self, row: int) -> list[str] | None:
        columns = self._columns
        offered = None if columns.answer is None else self.form.choices((row, columns.answer))
        return ["Yes", "No"] if offered is None and (columns.ticks or columns.is_yes_or_no) else offered

    def _first(self, *columns: int | None) -> int:
        """The first that there is, or else a new one."""
        found = next((at for at in columns if at is not None), None)
        return self._add("Details", self._columns.answer or self._header[1]) if found is None else found

    def _add(self, name: str, beside: int) -> int:
        if name not in self._added:
            self._added[name] = self.form.column_for(name, self._header, beside)
        return self._added[name]
