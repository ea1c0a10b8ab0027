"""Keeps the books while the roles work, and makes the trace from them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

from canon.brief.config import ModelMetadata, PipelineConfig
from canon.brief.convergence import Convergence
from canon.brief.lifecycle import DEFINITION, Phase, Role, advance
from canon.brief.roles import RoleReport
from canon.compat.agent.trace import (
    ENDINGS,
    Epistemic,
    Exchange,
    FailureArtifact,
    ReplayMetadata,
    RunTrace,
    StopReason,
    TraceEntry,
    TraceError,
)
from canon.core.blobs import Blobs
from canon.core.calls import RETRIEVE, Call, Recorder
from canon.core.canonical import content_id, fingerprint
from canon.core.errors import CanonError, UnavailableError
from canon.core.records import Json
from canon.models.chat.model import CHAT


@dataclass
class Books:
    """Also the `Recorder` that the roles' calls pass through, so that each lands in its role's entry."""

    goal: str
    scope: str | None
    dataset_hash: str | None
    config: PipelineConfig
    calls: Recorder
    path: tuple[Phase, ...] = (Phase.INIT,)
    entries: list[TraceEntry] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)

    @property
    def blobs(self) -> Blobs:
        return self.calls.blobs

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        exchange = Exchange(id=call.id, tool=call.tool.name, version=call.tool.version, shown=call.shown)
        try:
            receipt = self.calls.call(call, act)
        except CanonError as error:
            self.exchanges.append(exchange.but(error=_problem(error), transient=isinstance(error, UnavailableError)))
            raise
        self.exchanges.append(exchange.but(receipt=receipt))
        return receipt

    def enter(self, phase: Phase) -> None:
        self.path = advance(self.path, phase)

    def turn(self, role: Role, work: Callable[[], RoleReport]) -> RoleReport:
        """Do a role's work and write its entry, whether or not the work succeeds."""
        start, first, report, failure = _now(), len(self.exchanges), RoleReport({}), {}
        try:
            report = work()
        except CanonError as error:
            failure = {"status": "failed", "error": _problem(error), "failure_artifact": _artifact(error)}
            raise
        except KeyboardInterrupt:
            failure = {"status": "aborted"}
            raise
        finally:
            calls, iteration = tuple(self.exchanges[first:]), self.path.count(Phase.PLAN)
            given = {"task_goal": self.goal, "iteration": iteration}
            prompts = [call.shown["prompt"] for call in calls if call.tool == CHAT]
            entry = TraceEntry(
                agent_id=role,
                node=f"{role}:{iteration}",
                phase=self.path[-1],
                start_time=start,
                end_time=_now(),
                input=given,
                output=report.output,
                calls=calls,
                scores=report.scores,
                decision_artifact={"verdict": report.verdict} if report.verdict else None,
                prompt_hash=prompts[-1] if prompts else fingerprint(given),
            )
            self.entries.append(entry.but(**failure))
        return report

    def close(self, convergence: Convergence, stop: StopReason, epistemic: Epistemic) -> RunTrace:
        retrieved = (each.receipt["documents"] for each in self.exchanges if each.tool == RETRIEVE and each.receipt)
        context_hash = fingerprint(sorted({document for documents in retrieved for document in documents}))
        model, definition_hash = self._model(), fingerprint(DEFINITION)
        replay = ReplayMetadata(
            input_hash=fingerprint([self.goal, self.scope, self.dataset_hash or context_hash]),
            config_hash=fingerprint(self.config),
            model_id=f"{model.provider}:{model.model_name}",
            convergence_hash=convergence.window_hash,
            model_metadata=model,
        )
        identity = [replay.input_hash, replay.config_hash, definition_hash]
        run_id = content_id("agent", identity)
        shared = {"run_id": run_id, "run_fingerprint": fingerprint(identity), "model_hash": fingerprint(model)}
        *entries, last = (entry.but(**shared, replay_metadata=replay) for entry in self.entries)
        termination, failure_class = ENDINGS[stop]
        if failure_class:
            artifact = last.failure_artifact or FailureArtifact(failure_class=failure_class)
            last = last.but(failure_artifact=artifact.but(failure_class=failure_class))
        ending = {"termination_reason": termination, "epistemic_status": epistemic, "epistemic_verdict": epistemic}
        return RunTrace(
            run_id=run_id,
            started_at=self.entries[0].start_time,
            completed_at=last.end_time,
            status=self.path[-1],
            task_goal=self.goal,
            scope=self.scope,
            dataset_hash=self.dataset_hash,
            input_hash=replay.input_hash,
            context_hash=context_hash,
            config=self.config.to_json(),
            config_hash=replay.config_hash,
            pipeline_definition=DEFINITION,
            pipeline_definition_hash=definition_hash,
            agent_versions=DEFINITION.versions,
            runtime_version=_version(),
            model_metadata=model,
            replay_status="REPLAYABLE" if model.temperature == 0 else "NON_REPLAYABLE",
            execution_path=self.path,
            convergence=convergence,
            convergence_hash=convergence.window_hash,
            convergence_reason=convergence.reason,
            stop_reason=stop,
            termination_reason=termination,
            entries=(*entries, last.but(stop_reason=stop, **ending)),
        )

    def _model(self) -> ModelMetadata:
        if not (chat := self.config.chat):
            name = self.config.rerank.name if self.config.reader == "local" else "lexical"
            return ModelMetadata(provider="local", model_name=name, temperature=0, max_tokens=0)
        answered = [each.receipt["model"] for each in self.exchanges if each.tool == CHAT and each.receipt]
        name = ", ".join(dict.fromkeys(filter(None, answered))) or chat.model
        return ModelMetadata(
            provider=chat.provider, model_name=name, temperature=chat.temperature, max_tokens=chat.max_tokens
        )


def _problem(error: CanonError) -> TraceError:
    return TraceError(code=error.code, message=error.message)


def _artifact(error: CanonError) -> FailureArtifact:
    transient = isinstance(error, UnavailableError)
    modes = {"chat_timeout": "TIMEOUT", "chat_malformed": "VALIDATION_ERROR"}
    mode = modes.get(error.code, "TRANSIENT" if transient else "FATAL")
    return FailureArtifact(failure_class="execution_error", mode=mode, recoverable=transient)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@cache
def _version() -> str:
    return version("canon-flows")
