"""`canon.agent.run`: one brief outside a run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from canon.agent.config import PipelineConfig
from canon.agent.pipeline import Orchestrator
from canon.agent.trace_builder import PipelineRun, pipeline_run
from canon.checks.conclusion import conclude
from canon.core.calls import Recorder
from canon.core.errors import CanonError
from canon.index.library import Library
from canon.record.plan import Subject
from canon.runtime.gate import LoneGate


def run(goal: str, config: PipelineConfig, library: Library, calls: Recorder, scope: str | None = None) -> PipelineRun:
    """Write a brief towards the goal. An error from a call passes up to the caller."""
    subject = Subject("", goal, scope)
    done = attempt(subject, partial(Orchestrator.of, config, subject, library), calls)
    if done.error:
        raise done.error
    return done


def attempt(
    subject: Subject,
    orchestrator_for: Callable[[Recorder], Orchestrator],
    calls: Recorder,
    dataset_hash: str | None = None,
) -> PipelineRun:
    """As `run`, but an error or Ctrl-C gives an aborted run with its trace so far."""
    gate = LoneGate(calls)
    orchestrator = orchestrator_for(gate)
    config = orchestrator.config
    try:
        record = gate.record("pipeline", subject, orchestrator.write())
    except (CanonError, KeyboardInterrupt) as error:
        record = gate.record("pipeline", subject, None)
        aborted = pipeline_run(record, gate.blobs, config.to_json(), dataset_hash, orchestrator.transcript)
        return replace(aborted, error=error)
    record.output = conclude(record, gate.blobs).output
    return pipeline_run(record, gate.blobs, config.to_json(), dataset_hash)
