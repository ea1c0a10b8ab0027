"""`canon.reason.reason` and `canon.agent.run`. Each makes a run in the store, as its command does."""

import os
from collections.abc import Mapping
from pathlib import Path

from canon.agent.config import resolve
from canon.app.agent import AgentRun, run_agent, with_default_reader
from canon.app.options import Options
from canon.app.reason import ARTIFACTS, ReasonChoices, ReasonRun, locate_corpus, run_problem
from canon.core.config_files import validate
from canon.core.records import Json
from canon.record.reasoning.problem import ProblemSpec

AnyPath = str | os.PathLike[str]


def reason(
    spec: ProblemSpec | Mapping[str, Json],
    *,
    reader: str = "local",
    base_url: str | None = None,
    min_confidence: float | None = None,
    preset: str = "default",
    seed: int = 0,
    artifacts_dir: AnyPath = ARTIFACTS,
    db_path: AnyPath | None = None,
    tenant_id: str | None = None,
) -> ReasonRun:
    """Answer or check what the spec describes, and write the run's directory."""
    problem = spec if isinstance(spec, ProblemSpec) else validate(ProblemSpec, dict(spec), "spec", "The spec")
    choices = ReasonChoices(reader, base_url, min_confidence, None, preset, seed, Path(artifacts_dir))
    return run_problem(problem, locate_corpus(problem, Path()), choices, Options(_path(db_path), tenant_id))


def run(
    docs: AnyPath,
    goal: str | None = None,
    scope: str | None = None,
    *,
    out: AnyPath | None = None,
    db_path: AnyPath | None = None,
    tenant_id: str | None = None,
    **config: Json,
) -> AgentRun:
    """Write a brief towards the goal. Other keywords are keys of the configuration. A veto raises nothing."""
    resolved = with_default_reader(Path(docs), resolve(config if goal is None else config | {"task_goal": goal}))
    return run_agent(Path(docs), resolved, Options(_path(db_path), tenant_id), _path(out), scope=scope)


def _path(given: AnyPath | None) -> Path | None:
    return None if given is None else Path(given)
