"""Worker processes that may die at any moment, and that never outlive their parent.

Each has a pipe of its own, so a death on either side shows as the end of that pipe. The usual pools share one pipe:
their workers wait for ever on a killed parent, and the parent on a worker killed halfway through a result.
"""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import TypeVar, cast

# Unlike the standard library's, loky's processes neither fork a threaded process nor run its main script again.
from loky.backend.process import LokyProcess

from canon.core.errors import UnavailableError

Result = TypeVar("Result")


class WorkerLostError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("worker_died", "A worker process died, perhaps for lack of memory.")


class Processes:
    """Any thread may call `run`. A worker starts when it is first needed, and again after it has died."""

    def __init__(self, count: int, prepare: Callable[[], object] | None = None) -> None:
        """Each worker calls `prepare` before anything else."""
        self._prepare = prepare
        self._living: dict[Connection, LokyProcess] = {}
        self._starting, self._is_closed = threading.Lock(), False
        self._idle: LifoQueue[Connection | None] = LifoQueue()
        for _ in range(count):
            self._idle.put(None)

    def run(self, function: Callable[..., Result], *arguments: object) -> Result:
        """What the function returns or raises in the next worker that is free."""
        pipe = self._idle.get()
        try:
            if pipe is None:
                pipe = self._start()
                pipe.send(self._prepare)
            pipe.send((function, arguments))
            result, raised = pipe.recv()
        except (EOFError, OSError) as error:
            self._stop(pipe)
            pipe = None
            raise WorkerLostError from error
        finally:
            self._idle.put(pipe)
        if raised:
            raise raised
        return cast(Result, result)

    def close(self) -> None:
        """Calls that are under way fail."""
        with self._starting:
            self._is_closed = True
        for pipe in list(self._living):
            self._stop(pipe)

    def _start(self) -> Connection:
        with self._starting:
            if self._is_closed:
                raise WorkerLostError
            ours, theirs = Pipe()
            with theirs:
                process = LokyProcess(target=_serve, args=(theirs,), daemon=True)
                process.start()
            self._living[ours] = process
            return ours

    def _stop(self, pipe: Connection | None) -> None:
        if pipe and (process := self._living.pop(pipe, None)):
            process.terminate()
            process.join()


def _serve(pipe: Connection) -> None:
    """The work is done in another thread, so that this one sees at once when the parent is gone."""

    def answer(function: Callable[..., object], arguments: tuple[object, ...]) -> None:
        try:
            pipe.send((function(*arguments), None))
        except Exception as error:
            pipe.send((None, error))

    def die_if_unsent(answered: Future[None]) -> None:
        if answered.exception():
            os._exit(1)  # The parent would otherwise wait for ever.

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    thread = ThreadPoolExecutor(1)
    with suppress(EOFError, OSError):
        if prepare := pipe.recv():
            prepare()
        while True:
            thread.submit(answer, *pipe.recv()).add_done_callback(die_if_unsent)
    os._exit(0)
