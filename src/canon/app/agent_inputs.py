"""A brief from the directories that `reason run` wrote. It holds what they validated, and the roles can only strike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from canon.agent.config import PipelineConfig
from canon.agent.draft import Draft, Sentence, TopicDraft, quoted
from canon.agent.lifecycle import Role
from canon.agent.pipeline import Orchestrator
from canon.agent.roles import ROLES, RoleReport
from canon.agent.topics import Topic
from canon.checks.trace.case import Case
from canon.core.calls import RETRIEVE, Call, Recorder, Tool
from canon.core.canonical import sha256
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.export.reason.directory import META, SPEC, TRACE, RunDirectory, RunMeta
from canon.export.reason.trace_file import parse_trace
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.reason.readers.interface import Proposal, ReaderContext, Reading
from canon.record.citations import kept_document
from canon.record.claims import BriefLine, BriefSection, Finding, Status
from canon.record.documents import Excerpt
from canon.record.reasoning.claims import Claim, SupportKind
from canon.record.reasoning.plan import make_plan
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import Finalized

_FROM_THE_RUN = Tool(name=RETRIEVE, version="reason run")


@dataclass(frozen=True)
class ReasonInput:
    identity: dict[str, Json]
    question: str
    status: Status
    """`rejected` if the run does not verify, whatever it says of itself."""
    answer: str | None
    confidence: float
    quotes: tuple[Excerpt, ...]


def find_reason_runs(path: Path) -> list[ReasonInput]:
    """Those that the path names: a run's directory or trace, a folder of runs, or the artifacts folder above that."""
    if (path.parent / META).is_file() and path.name == TRACE:
        path = path.parent
    roots = [path] if (path / META).is_file() else []
    for folder in () if roots else (path, path / "runs"):
        inside = sorted(folder.glob("[!.]*"))
        roots += inside if all((entry / META).is_file() for entry in inside) else []
    if roots and roots[0].parent == path / "runs" and {entry.name for entry in path.glob("[!.]*")} - {"runs", "eval"}:
        return []  # A folder of documents, among which there are runs.
    return sorted((_read(RunDirectory(root)) for root in roots), key=lambda run: run.question)


def _read(directory: RunDirectory) -> ReasonInput:
    content = directory.read(TRACE)
    directory.demand_intact(content)
    spec, trace, blobs = directory.load(ProblemSpec, SPEC), parse_trace(content, TRACE), directory.blobs()
    case, report = Case(spec, make_plan(spec), trace, directory.evidence), directory.verify(content, TRACE)
    finals = [case.claims[name] for name in case.final_ids if name in case.claims]
    if report.failures and not finals:
        raise ContractError("bad_run", f"{directory.root} does not verify: {report.failures[0].message}.")
    status, answer = Status.REJECTED, None
    if not report.failures:
        status, answer = next((ending.status, ending.final_answer) for ending in case.outputs(Finalized))
    evidence = [case.evidence[name] for name in dict.fromkeys(_evidence_ids([] if report.failures else finals, case))]
    quotes = tuple(Excerpt(kept_document(blobs, found.document), found.span) for found in evidence)
    if [quote.sha256 for quote in quotes] != [found.sha256 for found in evidence]:
        raise ContractError("bad_run", f"The evidence in {directory.root} is not what its documents say.")
    identity = {
        "run_id": directory.load(RunMeta, META).run_id,
        "trace_id": trace.id,
        "fingerprint": sha256(content),
        "status": status.value,
        "claims": {claim.id: "rejected" if report.failures else claim.status.value for claim in finals},
    }
    confidence = min((claim.confidence for claim in finals), default=1)
    return ReasonInput(identity, " ".join(spec.description.split()), status, answer, confidence, quotes)


def _evidence_ids(claims: Sequence[Claim], case: Case) -> Iterator[str]:
    for support in (support for claim in claims for support in claim.supports):
        if support.kind is SupportKind.EVIDENCE:
            yield support.ref_id
        elif support.kind is SupportKind.CLAIM:
            yield from _evidence_ids([case.claims[support.ref_id]], case)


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
            context.take(Call(_FROM_THE_RUN, run.identity, {"run_id": run.identity["run_id"]}), run.quotes)
        return RoleReport({"retrieved": [len(run.quotes) for run in self.runs]})

    def summarize(self, draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
        """The documents' own words, since the claim on a statement that is contradicted repeats that statement."""
        for part, run in zip(self.parts, self.runs, strict=True):
            passages = (passage for quote in run.quotes for passage in sentences_around(quote))
            part.sentences = [quoted(passage) for passage in passages]
            if run.status is Status.REJECTED:
                defect = Finding.failed("reason_claim", f"{run.identity['run_id']} did not validate its claim")
                part.sentences = [Sentence(Proposal(run.question, (), 0, defects=(defect,)))]
        return RoleReport({"sentences": [len(part.sentences) for part in self.parts]})

    def lay_out(self, draft: Draft) -> tuple[Reading, list[BriefSection], list[str]]:
        numbers: dict[tuple[str, str], int] = {}
        proposals: list[Proposal] = []
        sections, open_points = [], []
        for part, run in zip(self.parts, self.runs, strict=True):
            lines: dict[tuple[str, str], BriefLine] = {}
            for sentence in part.sentences:
                for depth, proposal in enumerate((*sentence.lead_ins, sentence.proposal)):
                    key = proposal.quotes[0].document.id, proposal.claim().quotes[0].id
                    if numbers.setdefault(key, len(proposals)) == len(proposals):
                        proposals.append(replace(proposal, confidence=run.confidence))
                    lines.setdefault(key, BriefLine(claim=numbers[key], depth=depth))
            said = ": ".join(filter(None, (run.status.value, " ".join((run.answer or "").split()))))
            if lines:
                sections.append(BriefSection(title=f"{run.question} ({said})", lines=lines.values()))
            else:
                why = (
                    "The documents do not say"
                    if run.status is Status.INSUFFICIENT
                    else "Verification refused the claim"
                )
                open_points.append(f"{why}: {run.question}")
        withdrawn = tuple(self.withdrawn)
        if not proposals:
            return Reading(Status.ANSWERED if withdrawn else Status.INSUFFICIENT, proposals=withdrawn), [], open_points
        status = Status.CONFLICTING if any(run.status is Status.CONFLICTING for run in self.runs) else Status.ANSWERED
        return Reading(status, None, self.confidence, tuple(proposals), withdrawn), sections, open_points


def orchestrator_over(runs: Sequence[ReasonInput], config: PipelineConfig, calls: Recorder) -> Orchestrator:
    draft = _Draft(config.task_goal, runs=runs)
    roles = ROLES | {Role.PLANNER: draft.plan, Role.READER: draft.read, Role.SUMMARIZER: draft.summarize}
    return Orchestrator(draft, config, ReaderContext(None, calls, config.retrieval), roles, draft.lay_out)
