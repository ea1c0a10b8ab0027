"""Asking again without reading again: a model call that the last such run made is served from its record."""

from contextlib import suppress

from canon.core.errors import CanonError
from canon.record.header import RunMode
from canon.record.plan import ExecutionPlan, Task
from canon.store.run import StoredRun
from canon.store.store import Store

_RUNS_LOOKED_AT = 20


def earlier_reading(plan: ExecutionPlan, store: Store) -> StoredRun | None:
    """The last run that put at least half of these questions to the same documents or folders, with the same models.

    A chat model may answer otherwise, so asking it again about unchanged documents is taken to mean just that.
    """
    (task,), dataset = plan.tasks, plan.manifest.dataset
    uses_models = (task.runs_local_models or task.reaches_outside) and not task.functions
    if not (uses_models and (asked := _scoped(task)) and store.database.exists()):
        return None
    for run in store.find(_RUNS_LOOKED_AT, dataset_id=dataset.dataset_id, flow_id=plan.manifest.flow_id):
        if run.summary.status.is_final and run.summary.mode is RunMode.LIVE:
            with suppress(CanonError):  # A damaged run is no reason not to read.
                earlier = run.unverified_header.plan.tasks[0]
                if earlier.tools == task.tools and 2 * len(asked & _scoped(earlier)) >= len(asked):
                    store.enter_if_ended(run.verified())
                    is_repeat = run.summary.dataset_hash == dataset.dataset_hash
                    return None if task.reaches_outside and is_repeat else run
    return None


def _scoped(task: Task) -> set[object]:
    return {(one.id, one.text, one.scope) for one in task.subjects if one.scope is not None}
