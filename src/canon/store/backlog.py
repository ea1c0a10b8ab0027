"""Runs that have ended, are safe in their journals, and wait a moment to be entered in one transaction."""

import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from canon.core.errors import CanonError

_SECONDS = 3.0


class Backlog:
    def __init__(self) -> None:
        self._run_ids: list[str] = []
        self._timer: threading.Timer | None = None
        self._changing, self._entering = threading.Lock(), threading.Lock()

    def add(self, run_id: str, enter: Callable[[list[str]], None]) -> None:
        with self._changing:
            self._run_ids.append(run_id)
            if self._timer is None:
                self._timer = threading.Timer(_SECONDS, self.clear, [enter])
                self._timer.start()

    def clear(self, enter: Callable[[list[str]], None]) -> None:
        """Enter the waiting runs now. A failure is only logged: the runs are safe, and are tried again next time."""
        with self._entering:
            with self._changing:
                if self._timer:
                    self._timer.cancel()
                run_ids, self._run_ids, self._timer = self._run_ids, [], None
            try:
                if run_ids:
                    enter(run_ids)
            except CanonError as error:
                logging.getLogger("canon").warning("%d finished runs stay in their journals. %s", len(run_ids), error)
                with self._changing:
                    self._run_ids += run_ids


@cache
def backlog_of(store: Path) -> Backlog:
    """A process has one for each store."""
    return Backlog()
