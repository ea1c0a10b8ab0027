"""`reason run`: one problem becomes a run of one step, and that run's record is exported as a directory."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from canon.app import reason_limits
from canon.app.datasets import BoundDataset, no_documents, read_data
from canon.app.options import Options
from canon.app.preset import Shorthand, excluding
from canon.app.recording import RunRequest, error_of, raise_if_stopped_by_hand
from canon.app.run import run_flow, user_functions
from canon.core.canonical import fingerprint, sha256
from canon.core.config_files import load
from canon.core.errors import ContractError
from canon.core.records import without_none
from canon.core.version import VERSION
from canon.export.reason.directory import META, TRACE, RunDirectory, RunMeta
from canon.export.reason.files import Origin, publish, run_files
from canon.ingest.dataset import Dataset
from canon.reason.readers.interface import ReadingKind
from canon.reason.readers.registry import choose
from canon.reason.traces import Reasoning
from canon.reason.verification import VerificationReport
from canon.record.header import DIRECTORY
from canon.record.plan import Task
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import RuntimeDescriptor, ToolDescriptor
from canon.runtime.user_steps import UserStep, code_digest
from canon.store.results import Result

ARTIFACTS = Path("artifacts/bijux-canon-reason")


@dataclass(frozen=True)
class ReasonChoices:
    """Each is the option of `reason run` that has its name."""

    reader: str = "local"
    base_url: str | None = None
    min_confidence: float | None = None
    retriever: str | None = None
    preset: str = "default"
    seed: int = 0
    artifacts_dir: Path = ARTIFACTS


@dataclass(frozen=True)
class ReasonRun(Reasoning):
    """A problem, its plan, its trace and its conclusion, with the directory that holds them."""

    run_dir: Path
    meta: RunMeta
    fingerprint: str
    result: Result
    """As `ask` gives it, with its doubt, and with no regard to `max_citations`."""
    report: VerificationReport
    dataset: Dataset | None
    stored_run_id: str | None
    """Of the run in the store. None if the directory was there already, and another store has its run."""


def load_problem(path: Path) -> tuple[ProblemSpec, Path | None]:
    spec = load(ProblemSpec, path, "spec")
    return spec, locate_corpus(spec, path.parent)


def locate_corpus(spec: ProblemSpec, folder: Path) -> Path | None:
    """It is tried from the spec's folder, then from the working directory."""
    if (named := spec.rules.corpus_path) is None:
        return None
    return folder / named if os.path.exists(folder / named) else Path(named)  # noqa: PTH110


def run_problem(spec: ProblemSpec, corpus: Path | None, choices: ReasonChoices, options: Options) -> ReasonRun:
    """`corpus` is where the spec's `corpus_path` leads. If the run's directory is there, nothing is run again."""
    clocks, progress = reason_limits.Clocks(), options.progress

    def timed_progress(label: str, done: int, total: int) -> None:
        if done < total:  # A finished step is no place to stop the run.
            clocks.check()
        progress(label, done, total)

    options = replace(options, progress=timed_progress, budget=clocks.budget())
    request, data = _planned(spec, corpus, choices, options)
    (task,) = request.plan.tasks
    functions = user_functions([task], options)
    dataset = data.dataset if corpus else None
    runtime = _described(task, dataset, functions)
    origin = Origin(choices.preset, choices.seed, runtime, task.settings, dataset.hash if dataset else None)
    directory = RunDirectory(choices.artifacts_dir / "runs" / origin.run_id(spec))
    label = {DIRECTORY: str(directory.root.absolute())}
    if directory.root.is_dir():
        earlier = options.store().find(plan_hash=request.plan.plan_hash) if options.store_path.exists() else []
        run = next((run for run in earlier if label.items() <= run.unverified_header.platform.items()), None)
        return _read(spec, directory, dataset, run.run_id if run else None)

    run = run_flow(request, replace(options, steps=functions, labels={**options.labels, **label}), data)
    raise_if_stopped_by_hand(run)
    clocks.check()
    record = next(run.steps(), None)
    if record is None or record.output is None:
        raise error_of(run)
    files = run_files(spec, record, run.blobs, origin)
    reason_limits.check_directory(files)
    publish(directory.root, files)
    return _read(spec, directory, dataset, run.run_id)


def _planned(
    spec: ProblemSpec, corpus: Path | None, choices: ReasonChoices, options: Options
) -> tuple[RunRequest, BoundDataset]:
    rules, job = spec.rules, ReadingKind(spec.rules.job)
    if corpus is None and (rules.needs_retrieval or rules.corpus_path):
        raise ContractError(
            "bad_spec", "The spec needs retrieval and has no corpus. Set constraints.corpus_path to a file or a folder."
        )
    flags = without_none(
        {"base_url": choices.base_url, "min_confidence": choices.min_confidence, "retriever": choices.retriever}
    )
    retrieval = without_none({"top_k": rules.top_k, "bm25_k1": rules.bm25_k1, "bm25_b": rules.bm25_b})
    constraints = without_none(
        {"first_query": rules.query, "min_supports": rules.min_supports_per_claim, "retrieval": retrieval}
    )
    reader = choose(choices.reader, job, **flags, options=constraints)
    asked = {"questions" if job is ReadingKind.ANSWER else "statements": [spec.description]}
    params = asked | flags | without_none({"reader": choices.reader, "scope": rules.scope, "options": constraints})
    flow = Shorthand("reason", job, params, reader.retrieval, reader.tools())
    if corpus is None:
        data = no_documents()
        return flow.request(data, options, dataset_id="no documents"), data
    reason_limits.check_corpus(corpus)
    exclude = excluding(corpus, choices.artifacts_dir / "runs", choices.artifacts_dir / "eval")
    data = read_data(corpus, (), exclude, options)
    return replace(flow, exclude=exclude).request(data, options), data


def _described(task: Task, dataset: Dataset | None, functions: dict[str, UserStep]) -> RuntimeDescriptor:
    """It covers the reader, the user's code and the documents, so a change to any makes another run."""
    data = [dataset.hash, dataset.extractors] if dataset else None
    config = fingerprint([VERSION, task.version, task.settings, data, *map(code_digest, functions.values())])
    tools = [ToolDescriptor(name=tool.name, version=tool.version, config_fingerprint=config) for tool in task.tools]
    return RuntimeDescriptor(kind="canon", mode="live", tools=tools)


def _read(spec: ProblemSpec, directory: RunDirectory, dataset: Dataset | None, stored_run_id: str | None) -> ReasonRun:
    """What is reported is what the directory holds, verified as `reason verify` would."""
    trace = directory.read(TRACE) if (directory.root / TRACE).exists() else b""
    directory.demand_intact(trace)
    meta = directory.load(RunMeta, META)
    made, result = directory.derived(spec, meta.reader["retrieval"])
    return ReasonRun(
        **vars(made),
        run_dir=directory.root,
        meta=meta,
        fingerprint=sha256(trace),
        result=result,
        report=directory.verify(trace, TRACE),
        dataset=dataset,
        stored_run_id=stored_run_id,
    )
