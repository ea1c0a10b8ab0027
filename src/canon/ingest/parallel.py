"""Batches of work, on all cores where there is enough of it to pay for starting them."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import TypeVar

from canon.core.errors import CanonError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_WORTH_PROCESSES_BYTES = 6_000_000


def spread(work: Callable[[Batch], Result], batches: Sequence[Batch], size: int) -> Iterator[Result]:
    """The results in the order of the batches, which hold `size` bytes in all."""
    if size < _WORTH_PROCESSES_BYTES or len(batches) < 2 or multiprocessing.current_process().daemon:
        yield from map(work, batches)
        return
    from loky import cpu_count

    from canon.core.processes import Processes, WorkerLostError

    width = min(cpu_count(), len(batches))
    try:
        with ThreadPoolExecutor(width) as threads, closing(Processes(width)) as processes:
            yield from threads.map(partial(processes.run, work), batches)
    except WorkerLostError as error:
        raise CanonError(
            "worker_died", "A process died while reading documents, perhaps for lack of memory. Run the command again."
        ) from error
