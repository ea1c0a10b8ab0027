"""The orchestrator: it alone moves the lifecycle, and decides when to stop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from canon.agent.config import PipelineConfig
from canon.agent.convergence import Convergence, ConvergenceReason, ConvergenceType, Round, Verdict, assess
from canon.agent.draft import Draft
from canon.agent.lifecycle import DEFINITION, ROUND, Phase, Role, advance
from canon.agent.render import Layout, lay_out
from canon.agent.roles import ROLES, Act, RoleReport
from canon.agent.transcript import RoleTurn, StopReason, Transcript
from canon.core.calls import Recorder
from canon.core.errors import AuthorityError, CanonError
from canon.index.library import Library
from canon.reason.readers.interface import ReaderContext
from canon.record.output import Failure, Output
from canon.record.plan import Subject


@dataclass
class Orchestrator:
    """Writes one brief. If an error aborts it, `transcript` still tells how far it got."""

    draft: Draft
    config: PipelineConfig
    context: ReaderContext
    roles: Mapping[Role, Act] = field(default_factory=ROLES.copy)
    layout: Callable[[Draft], Layout] = lay_out
    _path: tuple[Phase, ...] = (Phase.INIT,)
    _turns: list[RoleTurn] = field(default_factory=list)
    _rounds: tuple[Round, ...] = ()
    _convergence: Convergence | None = None
    _stop: StopReason | None = None

    @classmethod
    def of(cls, config: PipelineConfig, subject: Subject, library: Library, calls: Recorder) -> "Orchestrator":
        return cls(Draft(subject.text or ""), config, ReaderContext(library, calls, config.retrieval, subject.scope))

    def write(self) -> Output:
        try:
            while self._stop is None:
                self._rounds += (self._round(),)
                found = assess(self._rounds, self.config.pipeline.convergence)
                self._convergence, self._stop = _decide(found, self.draft, self.config)
        except (CanonError, KeyboardInterrupt) as error:
            self._path, self._stop = advance(self._path, Phase.ABORTED), _stop_for(error)
            raise
        verdict = self._rounds[-1].verdict
        self._path = advance(self._path, Phase.FINALIZE)
        self._note(Role.ORCHESTRATOR, _now(), RoleReport({}, {"confidence": self.draft.confidence}, verdict))
        self._path = advance(self._path, Phase.DONE)
        layout = self.layout(self.draft)
        return self.context.submit(
            layout.reading(self.draft),
            sections=layout.sections,
            open_points=layout.open_points(self.context.blobs),
            veto=self._stop.value if verdict is Verdict.VETO else None,
            notes={
                "transcript": self.transcript.model_dump(mode="json", exclude_defaults=True),
                "results": layout.record.model_dump(mode="json", exclude_defaults=True),
            },
        )

    @property
    def transcript(self) -> Transcript:
        convergence = self._convergence or assess((), self.config.pipeline.convergence)
        stop = self._stop or StopReason.FATAL_FAILURE
        return Transcript(
            path=self._path,
            turns=self._turns,
            convergence=convergence,
            stop=stop,
            model=self.config.model,
            versions=DEFINITION.versions,
        )

    def _round(self) -> Round:
        reports: list[RoleReport] = []
        for phase in ROUND:
            self._path = advance(self._path, phase)
            reports += map(self._take_turn, DEFINITION.roles[phase])
        scores = [score for report in reports for score in report.scores.values()]
        verdict = Verdict.VETO if any(report.verdict is Verdict.VETO for report in reports) else Verdict.PASS
        return Round(verdict=verdict, score=round(sum(scores) / len(scores), 4), confidence=self.draft.confidence)

    def _take_turn(self, role: Role) -> RoleReport:
        start = _now()
        try:
            report = self.roles[role](self.draft, self.config, self.context)
        except (CanonError, KeyboardInterrupt) as error:
            self._note(role, start, RoleReport({}), error)
            raise
        self._note(role, start, report)
        return report

    def _note(self, role: Role, start: str, report: RoleReport, error: BaseException | None = None) -> None:
        noted = sum(len(turn.calls) for turn in self._turns)
        turn = RoleTurn(
            role=role,
            phase=self._path[-1],
            iteration=self._path.count(Phase.PLAN),
            start_time=start,
            end_time=_now(),
            calls=self.context.tried[noted:],
            output=report.output,
            scores=report.scores,
            verdict=report.verdict,
            error=Failure.of(error) if isinstance(error, CanonError) else None,
            is_interrupted=isinstance(error, KeyboardInterrupt),
        )
        self._turns.append(turn)


def _decide(found: Convergence, draft: Draft, config: PipelineConfig) -> tuple[Convergence, StopReason | None]:
    """Go round again only if there is something to revise, and a revision could still change the outcome."""
    limits = config.pipeline.parameters
    to_repair = config.pipeline.policy.retry_allowed and any(part.struck for part in draft.parts)
    if found.converged:
        return found, StopReason.CONVERGENCE_REACHED
    if to_repair or any(part.wider_queries(config) for part in draft.parts):
        if len(found.rounds) < limits.max_iterations:
            return found, None
        return found.but(reason=ConvergenceReason.MAX_ITERATIONS), StopReason.MAX_ITERATIONS
    if draft.sentences and draft.confidence >= limits.quality_threshold:
        found = found.but(converged=True, reason=ConvergenceReason.CONFIDENCE_ONLY, type=ConvergenceType.CONFIDENCE)
        return found, StopReason.CONFIDENCE_THRESHOLD_MET
    return found, StopReason.EPISTEMIC_FAILURE


def _stop_for(error: BaseException) -> StopReason:
    if isinstance(error, AuthorityError):
        return StopReason.BUDGET_EXCEEDED
    return StopReason.FATAL_FAILURE if isinstance(error, CanonError) else StopReason.USER_INTERRUPTION


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
