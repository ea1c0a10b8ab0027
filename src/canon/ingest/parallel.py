"""Batches of work, on all cores where there is enough of it to pay for starting them."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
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
    # Unlike the standard library's workers, loky's neither fork a threaded process nor run its main script again.
    import loky

    pool = loky.ProcessPoolExecutor(min(loky.cpu_count(), len(batches)))
    try:
        yield from pool.map(work, batches)
    except loky.BrokenProcessPool as error:
        raise CanonError(
            "worker_died", "A process died while reading documents, perhaps for lack of memory. Run the command again."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
