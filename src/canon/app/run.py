"""Running a plan: prepare everything that can be refused, execute, and finalize."""

import os
import platform
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version

from canon.app import telemetry
from canon.app.datasets import BoundDataset, read_declared
from canon.app.options import Options, strict_environment
from canon.app.step_kinds import CHECKS, Performer
from canon.core.config_files import unknown
from canon.core.errors import CanonError, ContractError
from canon.core.settings import settings
from canon.index.library import Library
from canon.ingest.dataset import Dataset
from canon.record.entropy import NonDeterminismPolicy
from canon.record.header import DatasetRecord, Header, RunMode
from canon.record.plan import BUILT_IN, ExecutionPlan, Task
from canon.record.policy import VerificationPolicy
from canon.runtime.executor import CTRL_C, Services, execute
from canon.runtime.replay_source import ReplaySource
from canon.runtime.user_steps import UserStep, code_digest, find_steps
from canon.store.journal import Journal
from canon.store.run import StoredRun
from canon.store.store import Store

_MOST_CORES = 4


class StartedRunError(CanonError):
    """Something failed once the run had a record. The record says how far it got."""

    def __init__(self, cause: CanonError, run: StoredRun | None, advice: str = "") -> None:
        super().__init__(cause.code, f"{cause.message} {advice}".strip())
        self.run = run


@dataclass(frozen=True)
class RunRequest:
    """What is to be run, and under which rules."""

    plan: ExecutionPlan
    policy: VerificationPolicy | None
    mode: RunMode = RunMode.LIVE
    nondeterminism_policy: NonDeterminismPolicy | None = None
    parent_flow_id: str | None = None
    child_flow_ids: tuple[str, ...] = ()
    preset: str | None = None
    replay_source: ReplaySource | None = None

    def header(self, dataset: DatasetRecord, options: Options) -> Header:
        if strict_environment() and self.mode in (RunMode.DRY_RUN, RunMode.UNSAFE):
            raise ContractError(
                "strict_environment",
                f"The {self.mode} mode is barred while BIJUX_CANON_RUNTIME_STRICT or AGENTIC_FLOWS_STRICT is 1.",
            )
        if self.policy is None and self.mode is not RunMode.DRY_RUN:
            raise ContractError("policy_needed", f"The {self.mode} mode needs a verification policy.")
        if self.nondeterminism_policy:
            self.nondeterminism_policy.check(self.plan.manifest)
        return Header(
            format=1,
            run_id=str(uuid.uuid4()),
            mode=self.mode,
            plan=self.plan,
            plan_hash=self.plan.plan_hash,
            policy=None if self.mode is RunMode.DRY_RUN else self.policy,
            dataset=dataset,
            nondeterminism_policy=self.nondeterminism_policy,
            budget=options.budget,
            strict=options.is_strict,
            parent_flow_id=self.parent_flow_id,
            child_flow_ids=self.child_flow_ids,
            preset=self.preset,
            origin=self.replay_source.origin if self.replay_source else None,
            platform={**_platform(), **options.labels},
        )


@cache
def _platform() -> dict[str, str]:
    return {"canon": version("canon-flows"), "python": platform.python_version(), "os": platform.platform()}


def run_flow(request: RunRequest, options: Options, data: BoundDataset | None = None) -> StoredRun:
    """`data` spares a caller who has just read the documents from reading them again."""
    manifest = request.plan.manifest
    store = options.store(manifest.tenant_id)
    data = data or read_declared(manifest, options)
    data.check(manifest.dataset)
    return run_over(data, request, store, options)


def run_over(data: BoundDataset, request: RunRequest, store: Store, options: Options) -> StoredRun:
    inventory = data.inventory()
    header = request.header(data.record(request.plan, inventory), options)
    tasks = () if request.mode is RunMode.DRY_RUN else request.plan.tasks
    functions = user_functions(tasks, options)
    header = header.but(code={name: code_digest(function) for name, function in functions.items()})
    with services_for(tasks, data.dataset, functions, options) as services:
        store.database.create()
        store.check_dataset(request.plan.manifest.dataset, data.dataset.hash)
        blobs = [] if header.dataset.inventory in store.blobs else [inventory]
        return start(header, blobs, store, replace(services, replay_source=request.replay_source))


def start(header: Header, blobs: Iterable[bytes], store: Store, services: Services) -> StoredRun:
    with store.begin(header, blobs) as journal, failing_with_run(journal, store):
        carry_on(header, journal, store, services)
    return store.open(header.run_id)


def carry_on(header: Header, journal: Journal, store: Store, services: Services) -> None:
    services = replace(services, observers=(*telemetry.observers(header), *services.observers))
    if execute(header, journal, services).status.is_final:
        store.finalize(journal, header)


@contextmanager
def failing_with_run(journal: Journal, store: Store) -> Iterator[None]:
    try:
        yield
    except StartedRunError:
        raise
    except CanonError as error:
        if error.code == "record_damaged":  # It can be neither shown nor resumed.
            raise
        raise StartedRunError(error, store.as_left(journal), f"Then: canon resume {journal.run_id}") from error


def user_functions(tasks: Sequence[Task], options: Options) -> dict[str, UserStep]:
    if options.access:
        for task in tasks:
            options.access.admit_task(task)
    needed = {task.uses for task in tasks if task.is_users}
    found = find_steps(options.steps, needed) if needed else {}
    if missing := sorted(needed - found.keys()):
        problem = unknown("step", missing[0], (*BUILT_IN, *found))
        raise ContractError("unknown_step", f"{problem}. Give the file that defines your own with --steps.")
    return {name: found[name] for name in sorted(needed)}


@contextmanager
def services_for(
    tasks: Iterable[Task], dataset: Dataset | None, functions: Mapping[str, UserStep], options: Options
) -> Iterator[Services]:
    """With no dataset, steps can be served from receipts and nothing else."""
    performer = Performer(Library(lambda: dataset or _no_documents(), options.progress), functions)
    for task in tasks:
        performer.prepare(task, options.progress)
    services = Services(
        performer.perform, CHECKS, performer.retain, observers=options.observers, progress=options.progress
    )
    if dataset is None:
        yield replace(services, retain=lambda output, blobs: None)
    elif options.cluster or options.workers > 1:
        from canon.app.workers.pool import dispatching

        with dispatching(dataset, options.workers, options.cluster) as dispatch:
            yield replace(services, dispatch=dispatch)
    else:
        yield replace(services, cores=min(settings().model_threads or os.cpu_count() or 1, _MOST_CORES))


def _no_documents() -> Dataset:
    raise CanonError("receipt_missing", "This step needs the documents, and the run has only the record.")


def raise_if_stopped_by_hand(run: StoredRun) -> None:
    """A program that calls Canon should stop on Ctrl-C like any other, once the run is safely paused."""
    if run.standing.error == CTRL_C:
        raise KeyboardInterrupt(f"Run {run.run_id} was interrupted, and can be resumed.")
