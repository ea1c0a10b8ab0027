"""The built-in kinds of step: what each takes under `with`, the task that it is planned as, and its work."""

from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field

from canon.app.step_kind import Retrieving, StepKind, contract_for
from canon.core.blobs import Blobs
from canon.core.calls import Recorder
from canon.core.canonical import decode, encode
from canon.core.config_files import validate
from canon.core.errors import ContractError
from canon.core.progress import Progress
from canon.core.records import Json, Record
from canon.index.contract import Contract
from canon.index.library import Library, retrieve, tools
from canon.reason.clauses.planning import with_kinds
from canon.reason.execution import reason_about
from canon.reason.readers.interface import Reader, ReaderContext, ReadingKind
from canon.reason.readers.registry import checker_for, choose, dump, restore
from canon.reason.readers.sending import Sending
from canon.reason.steps.formulas import work_out
from canon.reason.steps.reading import tools_of_steps
from canon.reason.steps.rows import prepared
from canon.reason.steps.sentence_positions import has_sentences
from canon.record.citations import kept_document, kept_outline, locate
from canon.record.each import Each
from canon.record.manifest import FlowManifest, TaskDeclaration
from canon.record.output import NO_OUTPUT, Output
from canon.record.plan import APPROVAL, BUILT_IN, Subject, Task, parse_subjects
from canon.runtime.gate import Gate
from canon.runtime.step_runner import StepJob
from canon.runtime.user_steps import run_user_step

_RETRIEVE_VERSION = 2
"""As `Reader.version`."""

Items = Annotated[list[Json], Field(min_length=1)]
"""Each a text, or an object with the text and optionally `id`, `scope`, `answer_type` and `examples`."""


class _Retrieve(Retrieving):
    query: str | None = None
    queries: Items | None = None


class _Reading(Retrieving):
    reader: str = "local"
    base_url: str | None = None
    min_confidence: float | None = None
    options: dict[str, Json] = {}
    each: Each | None = None


class _Answer(_Reading):
    questions: Items


class _Check(_Reading):
    statements: Items


class _Approval(Record):
    message: str | None = None


def resolve(agent: str, manifest: FlowManifest) -> Task:
    """The agent's task, with every default filled in. An agent that declares none writes a summary."""
    declared = manifest.tasks.get(agent) or TaskDeclaration(uses="pipeline")
    uses, params, where = declared.uses, declared.params, f"tasks.{agent}.with"
    task = Task(agent=agent, uses=uses, settings=params, subjects=(Subject(agent),), calls=declared.calls)
    if uses in BUILT_IN and declared.calls is not None:
        raise ContractError("bad_manifest", f"tasks.{agent}.calls is for steps of your own; remove it.")
    if uses == APPROVAL:
        validate(_Approval, params, "manifest", where)
    return _kind(uses).plan(task, manifest, where) if uses in KINDS else task


def _plan_reading(task: Task, manifest: FlowManifest, where: str) -> Task:
    job = ReadingKind(task.uses)
    column = "question" if job is ReadingKind.ANSWER else "statement"
    given: _Reading = validate(_Answer if job is ReadingKind.ANSWER else _Check, task.settings, "manifest", where)
    reader = choose(
        given.reader, job, base_url=given.base_url, min_confidence=given.min_confidence, options=given.options
    )
    reader = reader.but(retrieval=contract_for(reader.retrieval, given, manifest, where))
    subjects = prepared(parse_subjects(task.settings[f"{column}s"], column, given.scope), column)
    subjects = with_kinds(subjects, reader)
    return task.but(
        settings=dump(reader),
        subjects=subjects,
        tools=tuple(dict.fromkeys((*tools(reader.retrieval), *reader.tools(), *tools_of_steps(reader, subjects)))),
        version=reader.version,
    )


def _plan_retrieval(task: Task, manifest: FlowManifest, where: str) -> Task:
    given = validate(_Retrieve, task.settings, "manifest", where)
    if (given.query is None) == (given.queries is None):
        raise ContractError("bad_manifest", f"{where}: give either query or queries.")
    contract = contract_for(Contract(), given, manifest, where)
    asked = parse_subjects(given.queries or [given.query], "query", given.scope)
    return task.but(settings=contract.to_json(), subjects=asked, tools=tools(contract), version=_RETRIEVE_VERSION)


def _retrieve(contract: Contract, subject: Subject, library: Library, calls: Recorder) -> Output:
    hits = retrieve(library, calls, subject.text or "", contract, subject.scope)
    ranking = [{"score": hit.score, **hit.why} for hit in hits]
    return Output(format=2, evidence=[locate(hit.passage) for hit in hits], ranking=ranking)


_KINDS = {
    "answer": StepKind(_plan_reading, restore, reason_about),
    "check": StepKind(_plan_reading, restore, reason_about),
    "retrieve": StepKind(_plan_retrieval, Contract.model_validate, _retrieve),
}
KINDS = (*_KINDS, "pipeline")
"""The kinds that read documents. An approval does no work, and a user's step brings its own."""


def _kind(uses: str) -> StepKind:
    if uses in _KINDS:
        return _KINDS[uses]
    from canon.app.brief_step import BRIEF

    return BRIEF


@lru_cache(maxsize=64)
def _loaded(uses: str, settings: bytes) -> Any:
    return _kind(uses).load(decode(settings))


class Performer:
    """Performs any step over one dataset. The driver has one, and so has each worker."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._retained: set[str] = set()

    def prepare(self, task: Task, progress: Progress) -> None:
        """Fetch the models and build the indexes now, so that a want of them stops the run before it starts."""
        if task.uses not in KINDS or not self._library.dataset.sources:
            return
        loaded = _loaded(task.uses, encode(task.settings))
        contract = loaded if isinstance(loaded, Contract) else loaded.retrieval
        if not isinstance(loaded, Contract):
            loaded.prepare(progress, self._library.language)
        if isinstance(loaded, Reader) and has_sentences(task.subjects):
            checker_for(loaded).prepare(progress, self._library.language)
        if (sending := self.sending(task)) and not (sending.searched_documents or sending.only_doubtful):
            return  # Documents that are sent whole need no index of their meaning.
        self._library.fetch_models(contract)
        if self._library.dataset.root and any(subject.scope is None for subject in task.subjects):
            self._library.prepare(contract)

    def perform(self, job: StepJob, gate: Gate) -> Output:
        uses = job.step.uses
        if formula := job.step.subject.formula:
            context = ReaderContext(None, gate, Contract())
            return context.submit(work_out(formula, job.inputs, context))
        if uses in KINDS:
            return _kind(uses).perform(_loaded(uses, encode(job.task.settings)), job.step.subject, self._library, gate)
        return NO_OUTPUT if uses == APPROVAL else run_user_step(self._library.functions[uses], job, gate)

    def sending(self, task: Task) -> Sending | None:
        loaded = _loaded(task.uses, encode(task.settings)) if task.uses in KINDS else None
        return None if loaded is None or isinstance(loaded, Contract) else loaded.sending(task.subjects, self._library)

    def batch_size(self, job: StepJob) -> int:
        loaded = _loaded(job.step.uses, encode(job.task.settings)) if job.step.uses in KINDS else None
        return loaded.batch_size(job.step.subject.scope, self._library) if isinstance(loaded, Reader) else 1

    def retain(self, output: Output, blobs: Blobs) -> None:
        """The original of each cited document, hashed again as it is read."""
        if self._library.dataset.root is None:  # The documents came from reason runs, which keep no originals.
            return
        for place in output.conclusion.cited:
            if (digest := kept_outline(blobs, place.document).original_sha256) not in self._retained:
                blobs.put(self._library.dataset.original(kept_document(blobs, place.document)))
                self._retained.add(digest)
