"""Sharing a task's steps among workers. They only make attempts: the driver verifies each and keeps the journal."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import Protocol

import loky

from canon.app.workers import worker
from canon.app.workers.worker import Done, Share
from canon.core.errors import ContractError, UnavailableError
from canon.core.processes import Processes, WorkerLostError
from canon.ingest.dataset import Dataset
from canon.runtime.step_runner import Attempt, Dispatch, StepJob, in_order

_TRIES = 3
_SHARE_SECONDS = 0.25
"""Long enough to pay for the trip, and short enough that the workers finish together."""
_LARGEST_SHARE = 64


class Workers(Protocol):
    """Local processes, or a cluster."""

    width: int
    """How many shares can be worked on at once."""

    def do(self, share: Share) -> Done | None:
        """Any thread may call this. None means that the share was lost, and may be tried again."""

    def close(self) -> None:
        """Calls that are under way end soon after."""


class _Local:
    def __init__(self, dataset: Dataset, width: int) -> None:
        self.width = width
        threads = max(1, loky.cpu_count() // width)
        self._processes = Processes(width, partial(worker.receive, dataset.hash, dataset, threads))

    def do(self, share: Share) -> Done | None:
        try:
            return self._processes.run(worker.do, share)
        except WorkerLostError:
            return None

    def close(self) -> None:
        self._processes.close()


@contextmanager
def dispatching(dataset: Dataset, count: int, cluster: str | None) -> Iterator[Dispatch]:
    workers: Workers
    if cluster is None:
        workers = _Local(dataset, count)
    elif count > 1:
        raise ContractError("bad_usage", "Give --workers or --cluster, not both: a cluster has its own workers.")
    else:
        from canon.app.workers.dask import Cluster

        workers = Cluster(dataset, cluster)
    ahead = 2 * workers.width + 1
    with ThreadPoolExecutor(ahead) as threads, closing(workers):

        def dispatch(jobs: Iterable[StepJob]) -> Generator[Attempt]:
            """Shares start at one step, and grow to what the last one shows that a worker does in a moment."""
            waiting, size = iter(jobs), 1
            batches = (Share(dataset.hash, batch) for batch in iter(lambda: tuple(islice(waiting, size)), ()))
            for done in in_order(lambda share: threads.submit(_do_with_retries, workers, share), batches, ahead):
                size = min(1 + int(_SHARE_SECONDS * len(done.attempts) / (done.seconds or 1)), _LARGEST_SHARE)
                yield from done.attempts

        yield dispatch


def _do_with_retries(workers: Workers, share: Share) -> Done:
    for _ in range(_TRIES):
        if done := workers.do(share):
            return done
    raise UnavailableError(
        "worker_died",
        f"Workers kept dying at step {share.jobs[0].step.index}, perhaps for lack of memory. "
        "Resume the run with fewer workers, or with more memory for each.",
    )
