"""`agent run`: one goal becomes a run of one step, whose record may be exported as a directory."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from canon.agent.config import PipelineConfig, resolve
from canon.agent.lifecycle import DEFINITION
from canon.agent.reason_runs import ReasonRuns
from canon.agent.topics import topics
from canon.agent.trace_builder import PipelineRun, pipeline_run
from canon.app.datasets import BoundDataset, read_data
from canon.app.options import Options
from canon.app.preset import Shorthand, excluding
from canon.app.recording import RunRequest, error_of, raise_if_stopped_by_hand
from canon.app.run import run_flow
from canon.core.canonical import decode, encode, fingerprint
from canon.core.errors import CanonError, ContractError
from canon.core.records import Json
from canon.export.agent.files import make_room, publish
from canon.export.agent.inputs import reason_runs_at
from canon.export.agent.log import write_log
from canon.ingest.dataset import Dataset
from canon.record.header import DIRECTORY
from canon.record.history import StepRecord
from canon.store.run import StoredRun


@dataclass(frozen=True)
class AgentRun(PipelineRun):
    """A brief's result, trace and conclusion."""

    stored_run_id: str
    dataset: Dataset
    problem: CanonError | None
    """Why the run is no success: what aborted it, its own veto, or a check that it failed."""


def run_agent(
    docs: Path,
    config: PipelineConfig,
    options: Options,
    out: Path | None = None,
    *,
    scope: str | None = None,
    dataset_id: str | None = None,
) -> AgentRun:
    """A run that an error aborts is returned, and written to `out`, like any other: see `problem`."""
    request, data = _planned(docs, config, options, out, scope=scope, dataset_id=dataset_id)
    if out:
        make_room(out, docs)
        options = replace(options, labels={**options.labels, DIRECTORY: str(out.absolute())})
    run = run_flow(request, options, data)
    raise_if_stopped_by_hand(run)
    history = run.history()
    record = next(history.steps(), None) or history.open.get(0)
    if record is None or not (record.output or record.aborted):
        raise error_of(run)
    settings = decode(encode(request.plan.tasks[0].settings))  # In the order of keys that the store gives.
    made = pipeline_run(record, run.blobs, settings, data.dataset.hash)
    if out:
        publish(out, made, record, run.blobs)
    write_log(made.trace, config.logging)
    return AgentRun(**vars(made), stored_run_id=run.run_id, dataset=data.dataset, problem=_problem(run, record))


def with_default_reader(docs: Path, config: PipelineConfig) -> PipelineConfig:
    """Where a person names none, the subjects of a goal go to the reader of `ask`. A plain summary needs no model."""
    has_subjects = any(topic.subject for topic in topics(config.task_goal))
    if "reader" in config.model_fields_set or config.chat or not has_subjects or reason_runs_at(docs):
        return config
    return resolve(config.model_dump(mode="json", exclude_unset=True) | {"reader": "local"})


def run_on_text(text: str, context_id: str, config: PipelineConfig, options: Options) -> AgentRun:
    """The texts of one context are one dataset, so that they can be erased together."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "text.txt")).write_bytes(text.encode(errors="replace"))
        return run_agent(path, config, replace(options, access=None), dataset_id=f"text:{context_id}")


def preview(docs: Path, config: PipelineConfig, options: Options, out: Path | None = None) -> Json:
    """What a run would do. It loads no model, sends nothing and writes no output."""
    request, data = _planned(docs, config, options, out)
    if isinstance(data.dataset, ReasonRuns):
        found: Json = {"reason_runs": [run.identity["run_id"] for run in data.dataset.runs]}
    else:
        found = {
            "topics": [topic.title for topic in topics(config.task_goal) if topic.title],
            "documents": len(data.dataset.sources),
            "skipped": [item.to_json() for item in data.dataset.skipped],
        }
    if config.chat:
        config.chat.check_access()
    settings = request.plan.tasks[0].settings
    return {
        "dry_run": True,
        "task_goal": config.task_goal,
        "dataset_hash": data.dataset.hash,
        **found,
        "tools": [f"{tool.name} {tool.version}" for tool in config.tools()],
        "config": settings,
        "config_hash": fingerprint(settings),
        "pipeline_definition_hash": fingerprint(DEFINITION),
    }


def _planned(
    docs: Path,
    config: PipelineConfig,
    options: Options,
    out: Path | None,
    *,
    scope: str | None = None,
    dataset_id: str | None = None,
) -> tuple[RunRequest, BoundDataset]:
    if config.retrieval.retriever:
        raise ContractError("bad_config", "agent run loads no code. Use a retriever in a manifest's pipeline task.")
    runs = reason_runs_at(docs)
    if runs and (config.chat or config.reader != "lexical"):
        raise ContractError("bad_config", f"{docs} holds reason runs, which are not read again. Give no reader.")
    exclude = excluding(docs, out, Path(config.logging.log_dir) if config.logging.log_dir else None)
    data = BoundDataset(docs.absolute(), runs) if runs else read_data(docs, (), exclude, options)
    params = config.but(reason_runs=bool(runs)).to_json() | {"goal": config.task_goal, "scope": scope}
    flow = Shorthand("agent", "pipeline", params, config.retrieval, config.tools(), exclude=exclude)
    return flow.request(data, options, dataset_id), data


def _problem(run: StoredRun, record: StepRecord) -> CanonError | None:
    if run.standing.error is None:
        return None
    if not (record.review.judgement and record.review.judgement.objections):
        return error_of(run)
    objections = "; ".join(found.detail for found in record.review.judgement.objections)
    return CanonError("brief_rejected", f"The brief is not accepted: {objections}.")
