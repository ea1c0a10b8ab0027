"""Running a plan over documents: prepare everything that can be refused, and only then start."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from canon.app.dataset_identity import declared_by
from canon.app.datasets import BoundDataset, read_declared
from canon.app.options import Options
from canon.app.plan import updates_for
from canon.app.recording import RunRequest, start
from canon.app.renames import followed
from canon.app.reworded import reworded
from canon.app.step_kinds import Performer
from canon.core.config_files import unknown
from canon.core.errors import CanonError, ContractError
from canon.core.settings import settings
from canon.index.library import Library
from canon.ingest.dataset import Dataset
from canon.record.header import RunMode
from canon.record.plan import BUILT_IN, Task, Update
from canon.runtime.executor import Services
from canon.runtime.user_steps import StepSource, UserStep, code_digest, find_steps
from canon.store.run import StoredRun
from canon.store.store import Store

_MOST_CORES = 4


def run_flow(request: RunRequest, options: Options, data: BoundDataset | None = None) -> StoredRun:
    """`data` spares a caller who has just read the documents from reading them again."""
    manifest = request.plan.manifest
    store = options.store(manifest.tenant_id)
    data = data or read_declared(manifest, options)
    data.check(manifest.dataset)
    return run_over(data, request, store, options)


def run_over(data: BoundDataset, request: RunRequest, store: Store, options: Options) -> StoredRun:
    inventory = data.inventory()
    identity = request.identity or declared_by(request.plan.manifest, data, store)
    record = followed(identity.stamped(data.record(request.plan, inventory)), data, store)
    header = request.header(record, options)
    tasks = () if request.mode is RunMode.DRY_RUN else request.plan.tasks
    functions = user_functions(tasks, options)
    header = header.but(code={name: code_digest(function) for name, function in functions.items()})
    updates = updates_for(tasks, request.plan.manifest) if request.replay_source else {}
    with services_for(tasks, data.dataset, functions, options, updates) as services:
        store.create()
        store.check_dataset(request.plan.manifest.dataset, data.dataset.hash)
        if tasks:
            header = header.but(reworded=reworded(request.plan, identity.key, store, options.progress))
        blobs = [inventory]
        examples = [example.read_from(store.blobs) for example in request.plan.examples]
        blobs += [example.text.encode() for example in examples if example.text]
        if lost := sum(not example.text for example in examples):
            warning = f"{lost} of the plan's examples are not in this store, so the run went without them."
            header = header.but(dataset=header.dataset.but(warnings=(*header.dataset.warnings, warning)))
        services = replace(services, replay_source=request.replay_source)
        return start(header, blobs, store, services, options.is_crowded)


def user_functions(tasks: Sequence[Task], options: Options) -> dict[str, UserStep]:
    if options.access:
        for task in tasks:
            options.access.admit_task(task)
    built_in = BUILT_IN if any(task.is_users for task in tasks) else ()
    return find_functions({name for task in tasks for name in task.functions}, options.steps, built_in)


def find_functions(needed: set[str], steps: StepSource | None, built_in: Sequence[str] = ()) -> dict[str, UserStep]:
    found = find_steps(steps, needed) if needed else {}
    if missing := sorted(needed - found.keys()):
        problem = unknown("step or function", missing[0], (*built_in, *found)).removesuffix("; use one of: ")
        raise ContractError("unknown_step", f"{problem}. Give the file that defines your own with --steps.")
    return {name: found[name] for name in sorted(needed)}


@contextmanager
def services_for(
    tasks: Iterable[Task],
    dataset: Dataset | None,
    functions: Mapping[str, UserStep],
    options: Options,
    updates: Mapping[str, Update],
) -> Iterator[Services]:
    """With no dataset, only a user's steps and approvals can be performed."""
    library = Library(lambda: dataset or _no_documents(), options.progress, functions)
    performer = Performer(library)
    for task in tasks:
        update = updates.get(task.agent)
        today = update.task.but(subjects=task.subjects) if update else task
        performer.prepare(today, options.progress)
        if sending := performer.sending(today):
            options.notify(sending.sentence)
    services = Services(performer.perform, updates=updates, observers=options.observers, progress=options.progress)
    if dataset is None:
        yield services
        return
    services = replace(
        services, retain=performer.retain, batch_size=performer.batch_size, scope_digest=library.fingerprint
    )
    if options.cluster or options.workers > 1:
        from canon.app.workers.pool import dispatching

        with dispatching(dataset, options.workers, options.cluster) as dispatch:
            yield replace(services, dispatch=dispatch)
    else:
        cores = min(settings().model_threads or os.cpu_count() or 1, _MOST_CORES)
        yield replace(services, cores=cores)


def _no_documents() -> Dataset:
    raise CanonError("receipt_missing", "This step needs the documents, and the run has only the record.")
