"""`ask` and `check` are shorthand: they declare a manifest and a policy from a preset, and run it as `run` does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from canon.app.datasets import BoundDataset, read_data
from canon.app.options import Options
from canon.app.preset import Shorthand, excluding
from canon.app.question_files import Column, QuestionFile, read_questions
from canon.app.run import run_flow
from canon.core.canonical import decode
from canon.core.errors import ContractError
from canon.core.records import Json, without_none
from canon.index.library import Library
from canon.reason.readers.interface import Reader, ReadingKind
from canon.reason.readers.registry import choose
from canon.reason.readers.sending import Sending
from canon.reason.steps.rows import prepared
from canon.record.each import Each, Unit
from canon.record.plan import Subject, as_item, parse_subjects
from canon.record.policy import VerificationPolicy
from canon.review.examples import Teacher
from canon.store.run import StoredRun


@dataclass(frozen=True)
class AskRequest:
    """Questions or statements, and the documents to put them to."""

    job: ReadingKind
    docs: Path
    typed: Sequence[Json] = ()
    """Each a text, or an object with the text under `column` and any other key of a questions file."""
    file: Path | None = None
    reader: str = "local"
    each: bool = False
    base_url: str | None = None
    min_confidence: float | None = None
    mode: str | None = None
    top_k: int | None = None
    retriever: str | None = None
    dataset_id: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    each_folder: bool = False
    column_name: str | None = None
    """The header of the file's column of questions, where Canon cannot tell it."""
    we: str | None = None
    """The user's own party."""
    learn_from: str | None = None
    """A run whose decisions teach the same questions."""

    @property
    def column(self) -> Column:
        return "question" if self.job is ReadingKind.ANSWER else "statement"

    def chosen_reader(self) -> Reader:
        return choose(
            self.reader,
            self.job,
            base_url=self.base_url,
            min_confidence=self.min_confidence,
            mode=self.mode,
            top_k=self.top_k,
            retriever=self.retriever,
        )

    @cached_property
    def question_file(self) -> QuestionFile:
        if self.column_name and not self.file:
            raise ContractError("bad_usage", f"--column names a column of a file; give one with --{self.column}s.")
        return read_questions(self.file, self.column, self.column_name) if self.file else QuestionFile((), ())

    @cached_property
    def subjects(self) -> tuple[Subject, ...]:
        """The typed ones, then the file's. Beside a file, whose own are `q1` and so on, typed ones are `arg1`."""
        typed = parse_subjects(list(self.typed), self.column)
        if self.file is not None:
            typed = tuple(subject._replace(id=f"arg{number}") for number, subject in enumerate(typed, 1))
        return prepared((*typed, *(question.subject for question in self.question_file.questions)), self.column)

    def without(self, *own_files: Path | None) -> "AskRequest":
        """The file of questions and these others are no documents, even if they lie among them."""
        return replace(self, exclude=(*self.exclude, *excluding(self.docs, self.file, *own_files)))


def declare(request: AskRequest, data: BoundDataset, teacher: Teacher | None = None) -> Shorthand:
    subjects = request.subjects
    reader = request.chosen_reader()
    if request.each and request.each_folder:
        raise ContractError("bad_usage", "Give --each or --each-folder, not both.")
    unit = Unit.FOLDER if request.each_folder else Unit.DOCUMENT if request.each else None
    each = Each.of(unit, subjects) if unit and subjects else None
    asked = each.expand(subjects, data.dataset.sources) if each else subjects
    if teacher:
        asked = teacher.taught(asked, decode(data.inventory()))
    choices = {key: getattr(request, key) for key in ("reader", "base_url", "min_confidence", "top_k", "retriever")}
    items = {f"{request.column}s": [as_item(subject, request.column) for subject in asked]} if asked else {}
    options = {"amendments": request.each_folder, "we": (request.we or "").strip()}
    choices["options"] = {key: value for key, value in options.items() if value and asked} or None
    choices["each"] = each.declared if each else None
    given = without_none(choices)
    flow_id, uses = "ask" if request.job is ReadingKind.ANSWER else "check", request.job if asked else "pipeline"
    return Shorthand(flow_id, uses, items | given, reader.retrieval, reader.tools(), request.include, request.exclude)


def estimate(request: AskRequest, options: Options) -> Sending | None:
    """What the request would send to a chat model. It reads the documents, and sends nothing."""
    reader = request.chosen_reader()
    data = read_data(request.docs, request.include, request.exclude, options)
    unit = Unit.FOLDER if request.each_folder else Unit.DOCUMENT if request.each else None
    subjects = request.subjects
    asked = Each.of(unit, subjects).expand(subjects, data.dataset.sources) if unit else subjects
    return reader.sending(asked, Library(lambda: data.dataset))


def inquire(request: AskRequest, options: Options, policy: VerificationPolicy | None = None) -> StoredRun:
    if not request.subjects:
        column = request.column
        raise ContractError(f"bad_{column}", f"Give at least one {column}, or a file of them with --{column}s.")
    request.chosen_reader()  # A mistyped reader is refused before a large folder is read.
    store = options.store()
    teacher = None if request.learn_from is None else Teacher(store.open(request.learn_from), request.subjects)
    data = read_data(request.docs, request.include, request.exclude, options)
    declared = declare(request, data, teacher).request(data, options, request.dataset_id, policy)
    return run_flow(declared, options, data)
