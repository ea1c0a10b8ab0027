"""The kind of step that writes a brief: `pipeline`."""

from pydantic import ConfigDict

from canon.agent import config as pipeline
from canon.agent.config import PipelineConfig
from canon.agent.pipeline import Orchestrator
from canon.agent.questions import tools_for
from canon.agent.reason_runs import orchestrator_over
from canon.agent.topics import topics
from canon.app.old_plans import upgraded_brief
from canon.app.step_kind import Retrieving, StepKind, contract_for
from canon.core.canonical import encode
from canon.core.config_files import validate
from canon.core.errors import CanonError
from canon.core.records import Json
from canon.index.library import Library, tools
from canon.record.events import EventType
from canon.record.manifest import FlowManifest
from canon.record.output import Output
from canon.record.plan import Subject, Task, parse_subjects
from canon.runtime.gate import Gate

_PIPELINE_VERSION = 4
"""As `Reader.version`."""


class _Pipeline(Retrieving):
    model_config = ConfigDict(extra="allow")

    goal: str | None = None


def _plan_brief(task: Task, manifest: FlowManifest, where: str) -> Task:
    given = validate(_Pipeline, task.settings, "manifest", where)
    config = pipeline.resolve(given.model_extra or {})
    config = config.but(retrieval=contract_for(config.retrieval, given, manifest, where))
    goal = pipeline.DEFAULT_GOAL if given.goal is None else given.goal
    reading = tools_for(config.question_reader, topics(goal)) if config.question_reader else ()
    return task.but(
        settings=config.to_json(),
        subjects=parse_subjects([{"id": task.agent, "goal": goal}], "goal", given.scope),
        tools=tuple(dict.fromkeys((*tools(config.retrieval), *config.tools(), *reading))),
        version=_PIPELINE_VERSION,
    )


def _load_brief(settings: Json) -> PipelineConfig:
    return PipelineConfig.model_validate_json(encode(upgraded_brief(settings)))


def _write_brief(config: PipelineConfig, subject: Subject, library: Library, gate: Gate) -> Output:
    orchestrator = (orchestrator_over if config.reason_runs else Orchestrator.of)(config, subject, library, gate)
    try:
        return orchestrator.write()
    except CanonError:
        gate.log(EventType.REASONING_ABORTED, orchestrator.transcript)
        raise


BRIEF = StepKind(_plan_brief, _load_brief, _write_brief)
