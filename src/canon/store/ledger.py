"""Ledger entries other than runs, such as a person's decision. They join the same chain of heads as runs do."""

from collections.abc import Iterable
from datetime import UTC, datetime

from canon.core.canonical import compact, sha256
from canon.core.records import Record
from canon.store import tables
from canon.store.database import Connection
from canon.store.datasets import Use
from canon.store.ledger_entry import LedgerEntry
from canon.store.run import RunSummary


def read_entries(db: Connection, tenant_id: str | None = None, kind: str | None = None) -> list[LedgerEntry]:
    """Oldest first. None stands for any."""
    return _selected(db, "tenant_id = coalesce(?, tenant_id) AND kind = coalesce(?, kind)", tenant_id, kind)


def has_any_entry(db: Connection) -> bool:
    return tables.has_entries(db) and bool(db.execute("SELECT 1 FROM entry_log LIMIT 1").fetchall())


def dataset_entries(db: Connection, tenant_id: str, kind: str | None, dataset: str | Use) -> list[LedgerEntry]:
    """Those on the runs of a dataset, which is given by its key or by a run of it that recorded none.

    An erasure may reach into every dataset, and an entry that cannot be read may belong to any, so both are given.
    """
    known = tables.datasets(db, tenant_id)
    key = dataset if isinstance(dataset, str) else known.key_of(dataset)
    old_runs = "\n".join(run_id for run_id, its_key in known.old_runs.items() if its_key == key)
    condition = (
        "tenant_id = ? AND kind = coalesce(?, kind) AND (kind = 'erasure' OR NOT json_valid(payload) "
        f"OR try(payload ->> 'run_id') IN (SELECT run_id FROM {tables.run_log(db)} WHERE dataset_key = ? "
        "UNION ALL SELECT unnest(string_split(?, chr(10)))))"
    )
    return _selected(db, condition, tenant_id, kind, key, old_runs)


def _selected(db: Connection, condition: str, *values: str | None) -> list[LedgerEntry]:
    if not tables.has_entries(db):
        return []
    columns = "serial, ledger_head, tenant_id, kind, recorded_at, encode(payload), previous"
    rows = db.execute(f"SELECT {columns} FROM entry_log WHERE {condition} ORDER BY serial", values).fetchall()
    return list(map(LedgerEntry._make, rows))


def whole_ledger(db: Connection) -> list[tables.LedgerRun | LedgerEntry]:
    """Of all tenants, in the order in which it was written."""
    entries: list[tables.LedgerRun | LedgerEntry] = [*tables.entries(db), *read_entries(db)]
    return sorted(entries, key=lambda entry: entry.serial)


class LedgerWriter:
    """One transaction on a tenant's ledger. What it has read stays true until it ends."""

    def __init__(self, db: Connection, tenant_id: str) -> None:
        self._db, self._tenant_id = db, tenant_id

    def entries(self, run: RunSummary) -> list[LedgerEntry]:
        """Those on the run's dataset."""
        return dataset_entries(self._db, self._tenant_id, None, run.dataset_key or Use.of(run))

    def append(self, kind: str, payload: Record, blobs: Iterable[bytes] = ()) -> LedgerEntry:
        return self.append_all(kind, [payload], blobs)[0]

    def append_all(self, kind: str, payloads: Iterable[Record], blobs: Iterable[bytes] = ()) -> list[LedgerEntry]:
        first, head = tables.ledger_end(self._db, self._tenant_id)
        now, entries = datetime.now(UTC).isoformat(timespec="microseconds"), []
        for serial, payload in enumerate(payloads, first):
            entry = LedgerEntry(serial, "", self._tenant_id, kind, now, compact(payload), head)
            head = entry.link(head)
            entries.append(entry._replace(ledger_head=head))
        rows = (f"{entry.serial}\t{entry.ledger_head}\t{entry.content.decode()}\t{entry.previous}" for entry in entries)
        tables.add_entries(self._db, self._tenant_id, kind, now, rows)
        tables.add_blobs(self._db, {sha256(content): content for content in blobs}.items())
        return entries
