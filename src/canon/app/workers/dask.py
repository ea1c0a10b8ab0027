"""Workers on a Dask cluster. They share no disk with the driver, and may come and go during a run."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from canon.app.workers import worker
from canon.app.workers.worker import Done, Share
from canon.core.errors import ContractError, UnavailableError
from canon.core.settings import settings
from canon.ingest.dataset import Dataset

try:
    import distributed
except ImportError as error:
    raise ContractError.missing_extra("cluster") from error

_Client: Any = distributed.Client
_CONNECT_SECONDS = 5
_POLL_SECONDS = 0.5
_BROKEN_LINK = (OSError, CancelledError, distributed.client.ClosedClientError)


class Cluster:
    def __init__(self, dataset: Dataset, address: str) -> None:
        self._address, self._hash, self._packed = _checked(address), dataset.hash, cache(dataset.pack)
        self._enrolling, self._closed = threading.Lock(), threading.Event()
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # It logs a traceback for each broken link.
        with self._reaching():
            self._client = _Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        try:
            with self._reaching():
                _check_versions(f"The scheduler at {self._address}", self._scheduler_versions())
                self.width = self._await_workers()
                self._enrol()
        except BaseException:
            self.close()
            raise

    def do(self, share: Share) -> Done | None:
        """Dask itself gives a dead worker's share to another, and gives up after a few deaths."""
        with self._reaching(), suppress(distributed.KilledWorker):
            with suppress(ImportError, AttributeError):
                if done := self._result(self._client.submit(worker.do, share, pure=False)):
                    return done
            self._enrol()  # The share went to a worker that has only just joined, perhaps with no Canon or another.
        return None

    def close(self) -> None:
        self._closed.set()
        with suppress(*_BROKEN_LINK):
            self._client.close()

    def _scheduler_versions(self) -> dict[str, str] | Exception:
        """The scheduler unpickles each share, so it needs Canon too."""
        try:
            return dict(self._client.run_on_scheduler(worker.versions))
        except (ImportError, AttributeError) as error:
            return error

    def _result(self, future: Any) -> Done | None:
        while True:
            with suppress(TimeoutError):
                done: Done | None = future.result(_POLL_SECONDS)
                return done
            self._await_workers()

    def _await_workers(self) -> int:
        """How many threads the workers have, once there are any."""
        seconds = settings().worker_wait_seconds
        deadline = time.monotonic() + seconds
        while not (threads := sum(self._client.nthreads().values())):
            if self._closed.wait(_POLL_SECONDS) or time.monotonic() > deadline:
                raise UnavailableError(
                    "no_workers",
                    f"The cluster at {self._address} has had no worker for {seconds:g} seconds. "
                    "Start some, or wait longer with CANON_WORKER_WAIT_SECONDS.",
                )
        return int(threads)

    def _enrol(self) -> None:
        """Check each worker, and send the dataset to those that lack it. One that has just died is passed over."""
        with self._enrolling:
            found = self._client.run(worker.versions, on_error="return")
            living = {address: theirs for address, theirs in found.items() if not isinstance(theirs, OSError)}
            for address, theirs in living.items():
                _check_versions(f"The worker at {address}", theirs)
            held = self._client.run(worker.holds, self._hash, on_error="ignore")
            if lacking := [address for address in living if held.get(address) is False]:
                self._client.run(worker.receive, self._hash, self._packed(), 1, workers=lacking, on_error="ignore")

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except _BROKEN_LINK as error:
            raise UnavailableError(
                "cluster_unreachable",
                f"No Dask scheduler answers at {self._address}. Check the address, and that the scheduler is running.",
            ) from error


def _checked(address: str) -> str:
    """Refuse other kinds of address: for some, Dask would contact a public server to learn this machine's own."""
    with suppress(ValueError):
        parts = urlsplit(address.strip() if "://" in address else f"tcp://{address.strip()}")
        if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port:
            return f"{parts.scheme}://{parts.netloc}"
    raise ContractError("bad_usage", f"--cluster takes HOST:PORT, tcp://HOST:PORT or tls://HOST:PORT, not {address!r}.")


def _check_versions(who: str, theirs: dict[str, str] | Exception) -> None:
    if theirs == (ours := worker.versions()):
        return
    if isinstance(theirs, Exception):
        problem = f"cannot load Canon {ours['canon']} ({theirs})"
    else:
        name = next(name for name in ours | theirs if theirs.get(name) != ours.get(name))
        problem = f"has {name} {theirs.get(name)}, and this machine has {ours.get(name)}"
    raise UnavailableError("worker_differs", f"{who} {problem}. Install the same versions there.")
