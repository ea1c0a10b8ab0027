"""The orchestrator: it alone moves the lifecycle, and decides when to stop."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from canon.brief.config import PipelineConfig
from canon.brief.convergence import Convergence, ConvergenceReason, ConvergenceType, Round, Verdict, assess
from canon.brief.draft import Draft
from canon.brief.lifecycle import DEFINITION, ROUND, Phase, Role
from canon.brief.render import finalize
from canon.brief.roles import ROLES, RoleReport
from canon.compat.agent.trace import Brief, Epistemic, Handoff, PipelineResult, RunTrace, StopReason
from canon.compat.agent.trace_builder import Books
from canon.core.calls import Recorder
from canon.core.errors import AuthorityError, CanonError
from canon.readers.context import TracingDesk
from canon.record.claims import Conclusion, Status

if TYPE_CHECKING:
    from canon.index.library import Library


@dataclass(frozen=True)
class PipelineRun:
    result: PipelineResult
    trace: RunTrace
    conclusion: Conclusion
    error: BaseException | None = None
    """What aborted it."""

    def to_bytes(self) -> bytes:
        """The result and the trace, as the JSON that `review` takes."""
        return Handoff(result=self.result, trace=self.trace).model_dump_json().encode()


def run(
    goal: str, config: PipelineConfig, library: "Library", calls: Recorder, scope: str | None = None
) -> PipelineRun:
    """Write a brief towards the goal. An error from a call passes up to the caller."""
    done = attempt(goal, config, library, calls, scope)
    if done.error:
        raise done.error
    return done


def attempt(
    goal: str,
    config: PipelineConfig,
    library: "Library",
    calls: Recorder,
    scope: str | None = None,
    dataset_hash: str | None = None,
) -> PipelineRun:
    """As `run`, but an error or Ctrl-C gives an aborted run with its trace so far."""
    books, draft = Books(goal, scope, dataset_hash, config, calls), Draft(goal)
    context = TracingDesk(library, books, config.retrieval, scope)
    convergence, stop = assess((), config.pipeline.convergence), None
    try:
        while stop is None:
            rounds = (*convergence.rounds, _round(draft, config, context, books))
            convergence, stop = _decide(assess(rounds, config.pipeline.convergence), draft, config)
        books.enter(Phase.FINALIZE)
        brief, conclusion = finalize(draft, context)
    except (CanonError, KeyboardInterrupt) as error:
        books.enter(Phase.ABORTED)
        stop = StopReason.FATAL_FAILURE if isinstance(error, CanonError) else StopReason.USER_INTERRUPTION
        stop = StopReason.BUDGET_EXCEEDED if isinstance(error, AuthorityError) else stop
        return _handed_over(books, convergence, stop, Verdict.VETO, Brief(), Conclusion(status=Status.FAILED), error)
    verdict = convergence.rounds[-1].verdict
    if conclusion.status is Status.REJECTED:
        verdict, stop = Verdict.VETO, StopReason.VERIFICATION_VETO
    output = {
        "status": conclusion.status.value,
        "claims": {claim.id: claim.status.value for claim in conclusion.claims},
    }
    books.turn(Role.ORCHESTRATOR, lambda: RoleReport(output, {"confidence": draft.confidence}, verdict))
    books.enter(Phase.DONE)
    return _handed_over(books, convergence, stop, verdict, brief, conclusion)


def _round(draft: Draft, config: PipelineConfig, context: TracingDesk, books: Books) -> Round:
    reports = []
    for phase in ROUND:
        books.enter(phase)
        reports += [books.turn(role, partial(ROLES[role], draft, config, context)) for role in DEFINITION.roles[phase]]
    scores = [score for report in reports for score in report.scores.values()]
    verdict = Verdict.VETO if any(report.verdict is Verdict.VETO for report in reports) else Verdict.PASS
    return Round(verdict=verdict, score=round(sum(scores) / len(scores), 4), confidence=draft.confidence)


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


def _handed_over(
    books: Books,
    convergence: Convergence,
    stop: StopReason,
    verdict: Verdict,
    brief: Brief,
    conclusion: Conclusion,
    error: BaseException | None = None,
) -> PipelineRun:
    confidence = conclusion.confidence or 0
    epistemic = Epistemic.CERTAIN if verdict is Verdict.PASS and confidence == 1 else Epistemic.UNCERTAIN
    epistemic = Epistemic.CONTRADICTORY if conclusion.status is Status.CONFLICTING else epistemic
    trace = books.close(convergence, stop, epistemic)
    result = PipelineResult(
        status=trace.status,
        decision=verdict,
        epistemic_verdict=epistemic,
        confidence=confidence,
        stop_reason=stop,
        model_metadata=trace.model_metadata,
        brief=brief,
    )
    return PipelineRun(result, trace, conclusion, error)
