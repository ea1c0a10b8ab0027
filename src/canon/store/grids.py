"""A run at a glance, and the file beside the store that keeps that of a long run.

The file is no part of the record. It can be deleted at any time, and is then drawn again.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from canon.core import private_files
from canon.core.canonical import sha256
from canon.core.errors import CanonError
from canon.core.records import Record
from canon.core.version import VERSION
from canon.record.erasure import ERASURE
from canon.record.header import RunState
from canon.record.review import ReviewSummary
from canon.store import tables
from canon.store.cells import Cell
from canon.store.database import MIGRATIONS, Database
from canon.store.ledger import read_entries
from canon.store.ledger_entry import LedgerEntry
from canon.store.run import StoredRun

_REVISION = 1
"""Of what a cell says for the same record."""


class Grid(Record):
    cells: tuple[Cell, ...]
    """As the results are listed."""
    review: ReviewSummary
    standing: RunState
    documents: dict[str, str]
    """By source, the id of each that a step retrieved from."""
    has_approvals: bool
    entries: int
    """How many of the ledger's entries on the dataset it shows."""
    ledger_head: str | None
    """At the last of those."""
    checksum: str | None = None
    """Of the run's events as they lay in the database, when it was first kept."""

    def follows(self, entries: list[LedgerEntry]) -> bool:
        """Whether it was drawn with these entries, or with the first of them."""
        return len(entries) >= self.entries and self.ledger_head == last_head(entries[: self.entries])


def last_head(entries: list[LedgerEntry]) -> str | None:
    return entries[-1].ledger_head if entries else None


def is_worth_keeping(run: StoredRun) -> bool:
    return run.is_long and run.summary.status.is_final and run.summary.first_question is not None and run.view is None


def kept_grid(run: StoredRun) -> Grid | None:
    """None unless the file is whole, this Canon drew it, and no event of the run has changed since."""
    if run.store_path and is_worth_keeping(run):
        database = Database(run.store_path)
        with suppress(OSError, ValidationError):
            seal, _, content = path_of(run.run_id, database).read_bytes().partition(b"\n")
            if seal == _seal(run, content):
                grid = Grid.model_validate_json(content)
                return grid if grid.checksum == database.remembered(tables.events_checksum, run.run_id) else None
    return None


def is_up_to_date(grid: Grid, run: StoredRun) -> bool:
    """Whether a kept grid shows the very last thing in the ledger. That is quicker to tell than `follows`."""
    if not (run.store_path and grid.checksum):
        return False
    _, head = Database(run.store_path).remembered(tables.ledger_end, run.summary.tenant_id)
    return head == grid.ledger_head


def keep_grid(run: StoredRun, grid: Grid, entries: list[LedgerEntry]) -> Grid:
    """Gives it with its checksum. A store that is busy, read-only or of an older version goes without."""
    if not run.store_path or not is_worth_keeping(run):
        return grid
    database = Database(run.store_path)
    known = {len(run.read_entries(ERASURE)), sum(entry.kind == ERASURE for entry in entries)}
    with suppress(CanonError), database.reading() as db:  # While it is held, no erasure can come between.
        if database.version == len(MIGRATIONS) and known == {len(read_entries(db, run.summary.tenant_id, ERASURE))}:
            grid = grid.but(checksum=grid.checksum or tables.events_checksum(db, run.run_id))
            path, content = path_of(run.run_id, database), grid.model_dump_json().encode()
            private_files.make_folder(path.parent)
            draft = private_files.new_file(path.with_suffix(".new"))
            draft.write_bytes(b"%b\n%b" % (_seal(run, content), content))
            draft.replace(path)
    return grid


def drop_grids(database: Database) -> None:
    """The caller holds the store."""
    with suppress(FileNotFoundError):
        shutil.rmtree(database.grids)


def path_of(run_id: str, database: Database) -> Path:
    return database.grids / f"{sha256(run_id.encode())[:32]}.json"


def _seal(run: StoredRun, content: bytes) -> bytes:
    return f"{VERSION} {_REVISION} {run.summary.chain_head} {sha256(content)}".encode()
