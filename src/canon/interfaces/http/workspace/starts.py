"""Runs that were asked for and have no record yet, because their documents are still being read.

Each is a file until then, so that it is listed at once and outlives the server. One that fails stays, with the reason.
"""

import logging
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import AliasChoices, Field, ValidationError

from canon.app.learning import ask_again
from canon.app.options import Options
from canon.app.replay import replay
from canon.core.errors import CanonError, ContractError
from canon.core.records import Record
from canon.interfaces.http.ask import AskBody, CheckBody, answered
from canon.interfaces.http.server import Caller, Server, home_of, write_whole
from canon.record.output import Failure
from canon.store.run import StoredRun


class AskAgain(Record):
    learn_from: str


Work = AskBody | CheckBody | AskAgain | str
"""A request, or the id of a run to bring up to date."""


class Start(Record):
    run_id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    started_at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))
    tenant_id: str
    root: str
    """The caller's own, under the data root."""
    name: str = Field(validation_alias=AliasChoices("name", "dataset_id"))
    """0.2.0 stored it as `dataset_id`."""
    first_question: str | None
    work: Work
    error: Failure | None = None

    @property
    def earlier(self) -> str:
        """The run that it goes on from, if it is no request."""
        return self.work.learn_from if isinstance(self.work, AskAgain) else str(self.work)


def begin(work: Work, name: str, first_question: str | None, caller: Caller) -> Start:
    root = caller.token.folder if caller.token else "."
    named = {"name": name, "first_question": first_question}
    return submit(Start(tenant_id=caller.options.tenant(), root=root, work=work, **named), caller.server)


def submit(start: Start, server: Server) -> Start:
    access = replace(server.access, root=server.access.locate(start.root).resolve())
    options = replace(server.options, tenant_id=start.tenant_id, access=access, run_id=start.run_id)
    path = _path(options, start.run_id)
    write_whole(path, start := start.but(error=None))
    try:
        server.queue.accept(partial(_run, start.work), options).add_done_callback(partial(_settle, path, start))
    except CanonError as error:
        write_whole(path, start := start.but(error=Failure.of(error)))
    return start


def waiting(options: Options) -> list[Start]:
    return list(_read(home_of(options), "starts/*.json"))


def find(run_id: str, options: Options) -> Start | None:
    return next((start for start in waiting(options) if start.run_id == run_id), None)


def failed(run_id: str, options: Options) -> Start:
    if (start := find(run_id, options)) and start.error:
        return start
    raise ContractError("run_alive" if start else "unknown_run", "No run of this id has failed to start.")


def discard(run_id: str, options: Options) -> None:
    _path(options, failed(run_id, options).run_id).unlink(missing_ok=True)


def recover(server: Server) -> None:
    for start in _read(home_of(server.options).parent, "*/starts/*.json"):
        options = replace(server.options, tenant_id=start.tenant_id)
        if options.store().runs(1, id_prefix=start.run_id):
            _path(options, start.run_id).unlink(missing_ok=True)
        elif start.error is None or start.error.code == "server_stopping":
            submit(start, server)


def _run(work: Work, options: Options) -> StoredRun:
    if isinstance(work, AskAgain):
        return ask_again(work.learn_from, options)
    if isinstance(work, str):
        return replay(work, options, against=Path(options.store().open(work).header.dataset.location)).run
    return answered(work, options)


def _settle(path: Path, start: Start, begun: Future[str]) -> None:
    if (error := begun.exception()) is None:
        path.unlink(missing_ok=True)
        return
    if not isinstance(error, CanonError):
        logging.getLogger("canon").error("Run %s did not start.", start.run_id, exc_info=error)
        error = CanonError("internal_error", "The server failed. Its log says why.")
    write_whole(path, start.but(error=Failure.of(error)))


def _path(options: Options, run_id: str) -> Path:
    return home_of(options) / "starts" / f"{run_id}.json"


def _read(folder: Path, pattern: str) -> Iterator[Start]:
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError, ValidationError):
            yield Start.model_validate_json(path.read_bytes())
