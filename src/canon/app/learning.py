"""Asking a run's undecided questions again, with what its reviewers have taught."""

from dataclasses import replace
from pathlib import Path

from canon.app.datasets import read_declared
from canon.app.options import Options
from canon.app.plan import plan_flow
from canon.app.recording import RunRequest
from canon.app.run import run_flow
from canon.core.errors import ContractError
from canon.record.each import COLUMNS
from canon.record.plan import as_item, parse_subjects
from canon.review.examples import Teacher
from canon.store.run import StoredRun


def ask_again(reference: str, options: Options) -> StoredRun:
    """The new run has the same documents, settings and policy, and the decisions carry over to it."""
    store = options.store()
    run = store.open(reference)
    manifest = run.header.plan.manifest
    teacher = Teacher(run, (step.subject for step in run.header.plan.steps))
    data = read_declared(manifest, options, Path(run.header.dataset.location))
    if not data.matches(manifest.dataset):
        raise ContractError(
            "dataset_changed", "The documents have changed since this review. Bring it up to date first."
        )
    tasks = dict(manifest.tasks)
    for agent, task in manifest.tasks.items():
        if column := COLUMNS.get(task.uses):
            subjects = parse_subjects(task.params[f"{column}s"], column, task.params.get("scope"))
            items = [as_item(subject, column) for subject in teacher.taught(subjects, run.inventory())]
            tasks[agent] = task.but(params=task.params | {f"{column}s": items})
    identity = store.datasets().identity_of(run.summary, data.location)
    request = RunRequest(
        plan_flow(manifest.but(tasks=tasks)), run.header.policy, preset=run.header.preset, identity=identity
    )
    return run_flow(request, replace(options, name=options.name or run.header.name), data)
