"""An agent trace, made from the record of a step that wrote a brief."""

from dataclasses import dataclass

from canon.agent.convergence import Verdict
from canon.agent.lifecycle import DEFINITION, Phase
from canon.agent.trace import (
    ENDINGS,
    Brief,
    Epistemic,
    Exchange,
    FailureArtifact,
    Handoff,
    Line,
    PipelineResult,
    ReplayMetadata,
    RunTrace,
    Section,
    TraceEntry,
    TraceError,
)
from canon.agent.transcript import ModelMetadata, RoleTurn, StopReason, Transcript
from canon.core.blobs import Blobs
from canon.core.calls import CHAT
from canon.core.canonical import content_id, fingerprint
from canon.core.records import Json
from canon.core.version import VERSION
from canon.reason.supports import final_claims
from canon.reason.traces import conclusion_of
from canon.record.claims import Status, Submission
from canon.record.history import Effect, StepRecord
from canon.record.output import Failure, FailureClass
from canon.record.reasoning.claims import Conclusion

_MODES = {"chat_timeout": "TIMEOUT", "chat_malformed": "VALIDATION_ERROR"}


@dataclass(frozen=True)
class PipelineRun:
    result: PipelineResult
    trace: RunTrace
    conclusion: Conclusion

    def to_bytes(self) -> bytes:
        """The result and the trace, as the JSON that `review` takes."""
        return Handoff(result=self.result, trace=self.trace).model_dump_json().encode()


def pipeline_run(
    record: StepRecord, blobs: Blobs, config: dict[str, Json], dataset_hash: str | None = None
) -> PipelineRun:
    """A step that was aborted submitted nothing, and its record holds only the transcript."""
    submission = record.submission(blobs) or Submission(status=Status.FAILED)
    if record.aborted:
        transcript, conclusion = Transcript.model_validate(record.aborted), Conclusion(status=Status.FAILED)
    else:
        conclusion = conclusion_of(record, blobs)
        transcript = _after_the_checks(Transcript.model_validate(submission.notes["transcript"]), conclusion)
    verdict = transcript.turns[-1].verdict or Verdict.VETO
    epistemic = epistemic_status(verdict, conclusion)
    trace = _trace(record, blobs, transcript, config, dataset_hash, epistemic)
    result = PipelineResult(
        status=trace.status,
        decision=verdict,
        epistemic_verdict=epistemic,
        confidence=conclusion.confidence or 0,
        stop_reason=transcript.stop,
        model_metadata=trace.model_metadata,
        brief=_brief(submission, conclusion),
    )
    return PipelineRun(result, trace, conclusion)


def epistemic_status(verdict: Verdict, conclusion: Conclusion) -> Epistemic:
    if conclusion.status is Status.CONFLICTING:
        return Epistemic.CONTRADICTORY
    return Epistemic.CERTAIN if verdict is Verdict.PASS and conclusion.confidence == 1 else Epistemic.UNCERTAIN


def _after_the_checks(transcript: Transcript, conclusion: Conclusion) -> Transcript:
    """Add each claim's status to the orchestrator's last turn. The checks ran after that turn was written."""
    *turns, last = transcript.turns
    claims = {claim.id: claim.status.value for claim in conclusion.claims}
    last = last.but(output={"status": conclusion.status.value, "claims": claims})
    if conclusion.status is Status.REJECTED:
        last, transcript = last.but(verdict=Verdict.VETO), transcript.but(stop=StopReason.VERIFICATION_VETO)
    return transcript.but(turns=(*turns, last))


def _brief(submission: Submission, conclusion: Conclusion) -> Brief:
    ids = [claim.id for claim in final_claims(conclusion.claims)]
    sections = [
        Section(title=section.title, lines=[Line(claim_id=ids[line.claim], depth=line.depth) for line in section.lines])
        for section in (submission.sections if conclusion.answer else ())
    ]
    return Brief(sections=sections, open_points=submission.open_points)


def _trace(
    record: StepRecord,
    blobs: Blobs,
    transcript: Transcript,
    config: dict[str, Json],
    dataset_hash: str | None,
    epistemic: Epistemic,
) -> RunTrace:
    goal, scope, stop = record.step.subject.text or "", record.step.subject.scope, transcript.stop
    definition = DEFINITION.but(versions=transcript.versions)
    context_hash, definition_hash = fingerprint(sorted(record.retrieved)), fingerprint(definition)
    model, convergence = _model(record.effects, transcript.model), transcript.convergence
    replay = ReplayMetadata(
        input_hash=fingerprint([goal, scope, dataset_hash or context_hash]),
        config_hash=fingerprint(config),
        model_id=f"{model.provider}:{model.model_name}",
        convergence_hash=convergence.window_hash,
        model_metadata=model,
    )
    identity = [replay.input_hash, replay.config_hash, definition_hash]
    run_id = content_id("agent", identity)
    shared = {"run_id": run_id, "run_fingerprint": fingerprint(identity), "model_hash": fingerprint(model)}
    own = (_entry(turn, goal, record.effects, blobs) for turn in transcript.turns)
    *entries, last = (entry.but(**shared, replay_metadata=replay) for entry in own)
    termination, failure_class = ENDINGS[stop]
    if failure_class:
        artifact = last.failure_artifact or FailureArtifact(failure_class=failure_class)
        last = last.but(failure_artifact=artifact.but(failure_class=failure_class))
    ending = {"termination_reason": termination, "epistemic_status": epistemic, "epistemic_verdict": epistemic}
    return RunTrace(
        run_id=run_id,
        started_at=transcript.turns[0].start_time,
        completed_at=last.end_time,
        status=Phase.DONE if transcript.path[-1] is Phase.DONE else Phase.ABORTED,
        task_goal=goal,
        scope=scope,
        dataset_hash=dataset_hash,
        input_hash=replay.input_hash,
        context_hash=context_hash,
        config=config,
        config_hash=replay.config_hash,
        pipeline_definition=definition,
        pipeline_definition_hash=definition_hash,
        agent_versions=definition.versions,
        runtime_version=VERSION,
        model_metadata=model,
        replay_status="REPLAYABLE" if model.temperature == 0 else "NON_REPLAYABLE",
        execution_path=transcript.path,
        convergence=convergence,
        convergence_hash=convergence.window_hash,
        convergence_reason=convergence.reason,
        stop_reason=stop,
        termination_reason=termination,
        entries=(*entries, last.but(stop_reason=stop, **ending)),
    )


def _entry(turn: RoleTurn, goal: str, effects: list[Effect], blobs: Blobs) -> TraceEntry:
    calls = [
        Exchange(
            id=effect.call,
            tool=effect.tool,
            version=effect.version,
            shown=effect.shown,
            receipt=effect.result(blobs),
            error=_error(effect.error),
            transient=not effect.is_receipt,
        )
        for effect in effects
        if effect.call in turn.calls
    ]
    given = {"task_goal": goal, "iteration": turn.iteration}
    prompts = [call.shown["prompt"] for call in calls if call.tool == CHAT]
    return TraceEntry(
        agent_id=turn.role,
        node=f"{turn.role}:{turn.iteration}",
        phase=turn.phase,
        status="failed" if turn.error else "aborted" if turn.is_interrupted else "success",
        start_time=turn.start_time,
        end_time=turn.end_time,
        input=given,
        output=turn.output,
        calls=calls,
        scores=turn.scores,
        decision_artifact={"verdict": turn.verdict} if turn.verdict else None,
        error=_error(turn.error),
        failure_artifact=turn.error and _artifact(turn.error),
        prompt_hash=prompts[-1] if prompts else fingerprint(given),
    )


def _model(effects: list[Effect], asked: ModelMetadata) -> ModelMetadata:
    """A server may answer with another model than the one that was asked for."""
    answered = [effect.receipt["model"] for effect in effects if effect.tool == CHAT and effect.receipt]
    return asked.but(model_name=", ".join(dict.fromkeys(filter(None, answered))) or asked.model_name)


def _error(failure: Failure | None) -> TraceError | None:
    return TraceError(code=failure.code, message=failure.message) if failure else None


def _artifact(failure: Failure) -> FailureArtifact:
    transient = failure.failure_class is FailureClass.ENVIRONMENTAL
    mode = _MODES.get(failure.code, "TRANSIENT" if transient else "FATAL")
    return FailureArtifact(failure_class="execution_error", mode=mode, recoverable=transient)
