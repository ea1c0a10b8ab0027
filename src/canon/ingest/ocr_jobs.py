"""Runs the OCR of pages.

A format only lists its pages as jobs. The code that reads the folder chooses a runner, which either postpones them so
that they can be counted, or spreads them over all cores.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count

from canon.core.errors import CanonError
from canon.core.progress import Progress

Job = Callable[[], None]
"""Reads one page by OCR."""
Runner = Callable[[Sequence[Job]], None]

_MAX_PAGES_AT_ONCE = 8
"""Each takes some 250 MB. The models spread a page over further cores themselves."""
_runner: ContextVar[Runner | None] = ContextVar("ocr_runner", default=None)


class PostponedError(CanonError):
    def __init__(self, pages: int) -> None:
        super().__init__("postponed", "It needs OCR.")
        self.pages = pages


def run(jobs: Sequence[Job]) -> None:
    if runner := _runner.get():
        runner(jobs)
    else:
        for job in jobs:
            job()


@contextmanager
def run_by(runner: Runner) -> Iterator[None]:
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)


def postpone(jobs: Sequence[Job]) -> None:
    if jobs:
        raise PostponedError(len(jobs))


def width() -> int:
    from loky import cpu_count

    return min(int(cpu_count()), _MAX_PAGES_AT_ONCE)


@contextmanager
def on_all_cores(total: int, progress: Progress) -> Iterator[Runner]:
    """A runner that any number of threads may share. Pages that still wait at the end, as on Ctrl-C, are dropped."""
    pool, numbers = ThreadPoolExecutor(width()), count(1)

    def runner(jobs: Sequence[Job]) -> None:
        for _ in pool.map(lambda job: job(), jobs):
            progress("Reading scanned pages", done := next(numbers), max(done, total))

    progress("Reading scanned pages", 0, total)
    try:
        yield runner
    finally:
        pool.shutdown(cancel_futures=True)
