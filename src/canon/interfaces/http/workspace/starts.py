"""Runs that were asked for and have no record yet, because their documents are still being read.

Each is a file until then, so that it is listed at once and outlives the server. One that fails stays, with the reason.
"""

import logging
import threading
import time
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
from canon.app.resume import give_up
from canon.app.review_list import ReviewList, archive
from canon.app.tenant_files import home_of
from canon.core.errors import CanonError, ContractError
from canon.core.records import Record
from canon.interfaces.http.ask import AskBody, CheckBody, answered
from canon.interfaces.http.server import Caller, Server, write_whole
from canon.interfaces.http.workspace import held, kept_questionnaire
from canon.record.header import ReplayKind
from canon.record.output import Failure
from canon.store.run import StoredRun
from canon.store.store import Store

_one_at_a_time = threading.Lock()
_REPLACED = "It was stopped here, and goes on as another review."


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
    replaces: str | None = None
    """The review that this one goes on from, with other documents or questions."""
    error: Failure | None = None

    @property
    def earlier(self) -> str:
        """The run that it goes on from, if it is no request."""
        return self.work.learn_from if isinstance(self.work, AskAgain) else str(self.work)


def begin(work: Work, name: str, first_question: str | None, caller: Caller, replaces: str | None = None) -> Start:
    root, options = caller.token.folder if caller.token else ".", caller.options
    named = {"name": name, "first_question": first_question, "replaces": replaces}
    start = Start(tenant_id=options.tenant(), root=root, work=work, **named)
    if earlier := replaces if isinstance(work, AskBody | CheckBody) else start.earlier:
        kept_questionnaire.hand_on(earlier, start.run_id, options)
    return submit(start, caller.server)


def update(run: StoredRun, caller: Caller) -> str:
    """The id of the run that brings this one up to date. Two people who ask for that get the same."""
    with _one_at_a_time:
        begun = [start.run_id for start in waiting(caller.options) if start.work == run.run_id and not start.error]
        later = caller.options.store().runs(1, replay_of=run.run_id, replay_form=ReplayKind.AGAINST)
        found = [*begun, *(one.run_id for one in later)]
        return found[0] if found else begin(run.run_id, run.name, run.summary.first_question, caller).run_id


def whole_id(run_id: str, options: Options) -> str:
    """Of a run, whether or not it has a record yet."""
    return (find(run_id, options) or options.store().locate(run_id)).run_id


def submit(start: Start, server: Server) -> Start:
    access = replace(server.access, root=server.access.locate(start.root).resolve())
    options = replace(server.options, tenant_id=start.tenant_id, access=access, run_id=start.run_id)
    path = _path(options, start.run_id)
    write_whole(path, start := start.but(error=None))
    try:
        server.queue.accept(partial(_run, start, server), options).add_done_callback(partial(_settle, start, options))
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


def _run(start: Start, server: Server, options: Options) -> StoredRun:
    if start.replaces:
        _close(start.replaces, server, options)
    if isinstance(work := start.work, AskAgain):
        run = ask_again(work.learn_from, options)
    elif isinstance(work, str):
        run = replay(work, options, against=Path(options.store().open(work).header.dataset.location)).run
    else:
        run = answered(work, options)
    held.record_if_ended(run, options)
    return run


def _close(run_id: str, server: Server, options: Options) -> None:
    """Stop a run and end it, so that what it has read and what people have decided on it carry over."""
    while activity := server.queue.activities.get(run_id):
        activity.stopped_by = activity.stopped_by or ""
        options.progress("Stopping the earlier review", 0, 0)
        time.sleep(0.1)
    _path(options, run_id).unlink(missing_ok=True)
    if options.store().runs(1, id_prefix=run_id):
        held.record_if_ended(give_up(run_id, _REPLACED, options), options)


def _settle(start: Start, options: Options, begun: Future[str]) -> None:
    path = _path(options, start.run_id)
    if (error := begun.exception()) is None:
        path.unlink(missing_ok=True)
        if start.replaces:
            _retire(start.replaces, options.store())
        return
    if not isinstance(error, CanonError):
        logging.getLogger("canon").error("Run %s did not start.", start.run_id, exc_info=error)
        error = CanonError("internal_error", "The server failed. Its log says why.")
    write_whole(path, start.but(error=Failure.of(error)))


def _retire(run_id: str, store: Store) -> None:
    """A review that was signed stays on the list."""
    for run in store.find(1, id_prefix=run_id):
        if not ReviewList(store).signers(run_id):
            archive(run, store)


def _path(options: Options, run_id: str) -> Path:
    return home_of(options) / "starts" / f"{run_id}.json"


def _read(folder: Path, pattern: str) -> Iterator[Start]:
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError, ValidationError):
            yield Start.model_validate_json(path.read_bytes())
