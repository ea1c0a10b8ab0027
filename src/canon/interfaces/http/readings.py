"""Reading a folder can take minutes, so it goes on between requests, for as long as someone keeps asking."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace

from fastapi import Response

from canon.app.options import Options
from canon.core.errors import UnavailableError
from canon.core.records import Json
from canon.interfaces.http.errors import as_json

_ANSWER_WITHIN, _ABANDONED_AFTER = 0.5, 10
"""Seconds."""


@dataclass
class _Reading:
    outcome: Future[Json] = field(init=False)
    progress: tuple[str, int, int] = ("Reading documents", 0, 0)
    asked_at: float = field(default_factory=time.monotonic)

    @property
    def is_abandoned(self) -> bool:
        return time.monotonic() - self.asked_at > _ABANDONED_AFTER

    def report(self, label: str, done: int, total: int) -> None:
        if self.is_abandoned:
            raise UnavailableError("abandoned", "Nobody waits for this any more.")
        self.progress = label, done, total


class Readings:
    def __init__(self, at_once: int) -> None:
        self._threads, self._lock = ThreadPoolExecutor(at_once), threading.Lock()
        self._open: dict[tuple[Hashable, Hashable], _Reading] = {}

    def poll(self, name: Hashable, read: Callable[[Options], Json], options: Options) -> Response:
        """What `read` gives or raises, or 202 with its progress."""
        key = _whose(options), name
        with self._lock:
            self._open = {other: reading for other, reading in self._open.items() if not reading.is_abandoned}
            if (reading := self._open.get(key)) is None:
                reading = self._open[key] = _Reading()
                reading.outcome = self._threads.submit(read, replace(options, progress=reading.report))
            reading.asked_at = time.monotonic()
        if wait([reading.outcome], _ANSWER_WITHIN).not_done:
            return as_json({"progress": reading.progress}, 202)
        with self._lock:
            self._open.pop(key, None)
        return as_json(reading.outcome.result())

    def forget(self, options: Options) -> None:
        """The caller's files have changed, so what is being read is out of date."""
        with self._lock:
            self._open = {key: reading for key, reading in self._open.items() if key[0] != _whose(options)}

    def close(self) -> None:
        for reading in self._open.values():
            reading.asked_at = float("-inf")
        self._threads.shutdown(wait=False, cancel_futures=True)


def _whose(options: Options) -> Hashable:
    return options.tenant(), options.access
