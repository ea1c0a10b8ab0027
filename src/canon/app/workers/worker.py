"""What a worker does: it keeps datasets by hash and its models loaded, and makes attempts at its share of the steps."""

import os
import platform
import time
from dataclasses import dataclass

from canon.app.plan import environment
from canon.app.step_kinds import Performer
from canon.core.errors import CanonError, UnavailableError
from canon.core.progress import silent
from canon.core.version import VERSION
from canon.index.library import Library
from canon.ingest.dataset import Dataset
from canon.runtime.step_runner import Attempt, StepJob, attempt_elsewhere

_KEPT_DATASETS = 4
_performers: dict[str, Performer] = {}


@dataclass(frozen=True)
class Share:
    """Steps of one task."""

    dataset_hash: str
    jobs: tuple[StepJob, ...]


@dataclass(frozen=True)
class Done:
    attempts: list[Attempt]
    seconds: float


def versions() -> dict[str, str]:
    """What has to be the same on the driver and on a worker."""
    return {"canon": VERSION, **environment()}


def holds(dataset_hash: str) -> bool:
    return dataset_hash in _performers


def receive(dataset_hash: str, dataset: Dataset | bytes, threads: int) -> None:
    """Keep a dataset, or a packed one. `threads` is this worker's part of the cores, unless that is set."""
    os.environ.setdefault("CANON_MODEL_THREADS", str(threads))
    library = Library(lambda: Dataset.unpack(dataset) if isinstance(dataset, bytes) else dataset)
    _performers[dataset_hash] = Performer(library)
    for oldest in list(_performers)[:-_KEPT_DATASETS]:
        del _performers[oldest]


def do(share: Share) -> Done | None:
    """None if this worker does not hold the dataset."""
    if (performer := _performers.get(share.dataset_hash)) is None:
        return None
    try:
        performer.prepare(share.jobs[0].task, silent)
    except CanonError as error:
        raise UnavailableError(error.code, f"On the worker at {platform.node()}: {error.message}") from error
    started = time.perf_counter()
    attempts = attempt_elsewhere(share.jobs, performer.perform)
    return Done(attempts, time.perf_counter() - started)
