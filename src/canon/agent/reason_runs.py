"""A brief from the directories that `reason run` wrote. It holds what they validated, and the roles can only strike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from canon.agent.config import PipelineConfig
from canon.agent.draft import Draft, Sentence, TopicDraft, quoted
from canon.agent.lifecycle import Role
from canon.agent.pipeline import Orchestrator
from canon.agent.render import Layout
from canon.agent.results import BriefResult
from canon.agent.roles import ROLES, RoleReport
from canon.agent.topics import Topic
from canon.core.calls import FROM_REASON_RUN, Call, Recorder
from canon.core.canonical import fingerprint
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.index.library import Library
from canon.ingest.dataset import Dataset
from canon.ingest.inventory import Entry
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.reason.readers.interface import Gap, Proposal, ReaderContext
from canon.record.claims import Finding, Status
from canon.record.documents import Excerpt
from canon.record.plan import Subject


@dataclass(frozen=True)
class ReasonInput:
    identity: dict[str, Json]
    question: str
    status: Status
    """`rejected` if the run does not verify, whatever it says of itself."""
    answer: str | None
    confidence: float
    quotes: tuple[Excerpt, ...]


@dataclass(frozen=True, eq=False)
class ReasonRuns(Dataset):
    """Reason runs in the place of a folder. Its documents are those that they quote."""

    runs: Sequence[ReasonInput] = ()

    @classmethod
    def of(cls, runs: Sequence[ReasonInput]) -> Self:
        documents = {quote.document.source: quote.document for run in runs for quote in run.quotes}
        entries = {
            source: Entry(file=source, start=0, size=len(document.text), sha256=document.outline.original_sha256)
            for source, document in sorted(documents.items())
        }
        digest = f"sha256:{fingerprint([run.identity for run in runs])}"
        return cls(hash=digest, entries=entries, skipped=(), root=None, runs=runs)


@dataclass
class _Draft(Draft):
    """It has a part for each run."""

    runs: Sequence[ReasonInput] = field(default_factory=list)

    @property
    def confidence(self) -> float:
        """A brief is no surer than the least sure of its claims."""
        return min([super().confidence, *(run.confidence for run in self.runs if run.quotes)])

    def plan(self, draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
        self.parts = [TopicDraft(Topic(run.question), quota=len(run.quotes)) for run in self.runs]
        return RoleReport({"reason_runs": [run.identity for run in self.runs]})

    def read(self, draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
        for run in self.runs:
            context.take(Call(FROM_REASON_RUN, run.identity, {"run_id": run.identity["run_id"]}), run.quotes)
        return RoleReport({"retrieved": [len(run.quotes) for run in self.runs]})

    def summarize(self, draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
        """The documents' own words, since the claim on a statement that is contradicted repeats that statement."""
        for part, run in zip(self.parts, self.runs, strict=True):
            passages = (passage for quote in run.quotes for passage in sentences_around(quote))
            part.sentences = [
                replace(one, proposal=replace(one.proposal, confidence=run.confidence)) for one in map(quoted, passages)
            ]
            if run.status is Status.REJECTED:
                defect = Finding.failed("reason_claim", f"{run.identity['run_id']} did not validate its claim")
                part.sentences = [Sentence(Proposal(run.question, (), 0, defects=(defect,)))]
        return RoleReport({"sentences": [len(part.sentences) for part in self.parts]})

    def lay_out(self, draft: Draft) -> Layout:
        layout = Layout()
        for part, run in zip(self.parts, self.runs, strict=True):
            said = ": ".join(filter(None, (run.status.value, " ".join((run.answer or "").split()))))
            result = BriefResult(question=run.question, status=run.status)
            if not part.sentences:
                why = (
                    "The run left it open." if run.status is Status.INSUFFICIENT else "Verification refused the claim."
                )
                result = result.but(status=Status.INSUFFICIENT, gap=Gap.UNSURE, caution=why)
            layout.add(f"{run.question} ({said})", result, part.sentences)
        return layout


def orchestrator_over(config: PipelineConfig, subject: Subject, library: Library, calls: Recorder) -> Orchestrator:
    if not isinstance(library.dataset, ReasonRuns):
        raise ContractError("bad_config", "`reason_runs` needs what `reason run` wrote as its dataset, and no workers.")
    draft = _Draft(subject.text or "", runs=library.dataset.runs)
    roles = ROLES | {Role.PLANNER: draft.plan, Role.READER: draft.read, Role.SUMMARIZER: draft.summarize}
    return Orchestrator(draft, config, ReaderContext(None, calls, config.retrieval), roles, draft.lay_out)
