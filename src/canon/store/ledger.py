"""Ledger entries other than runs, such as a person's decision. They join the same chain of heads as runs do."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from canon.core.canonical import compact, fingerprint, sha256
from canon.core.records import Record
from canon.store import tables
from canon.store.database import Connection

FIRST_SCHEMA = 2
"""An older store has only runs."""


class LedgerEntry(NamedTuple):
    serial: int
    ledger_head: str
    tenant_id: str
    kind: str
    recorded_at: str
    content: bytes
    """Canonical JSON. Like an event, it names document text by digest only."""

    def link(self, previous: str) -> str:
        """The head that follows from the one before this entry."""
        return fingerprint([previous, self.tenant_id, self.kind, self.recorded_at, sha256(self.content)])


def read_entries(db: Connection, tenant_id: str | None = None, kind: str | None = None) -> list[LedgerEntry]:
    """Oldest first. None stands for any."""
    rows = db.execute(
        "SELECT serial, ledger_head, tenant_id, kind, recorded_at, encode(payload) FROM entry_log "
        "WHERE tenant_id = coalesce(?, tenant_id) AND kind = coalesce(?, kind) ORDER BY serial",
        [tenant_id, kind],
    ).fetchall()
    return list(map(LedgerEntry._make, rows))


class LedgerWriter:
    """One transaction on a tenant's ledger. What it has read stays true until it ends."""

    def __init__(self, db: Connection, tenant_id: str) -> None:
        self._db, self._tenant_id = db, tenant_id

    def entries(self, kind: str | None = None) -> list[LedgerEntry]:
        return read_entries(self._db, self._tenant_id, kind)

    def append(self, kind: str, payload: Record, blobs: Iterable[bytes] = ()) -> LedgerEntry:
        serial, head = tables.ledger_end(self._db, self._tenant_id)
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        entry = LedgerEntry(serial, "", self._tenant_id, kind, now, compact(payload))
        entry = entry._replace(ledger_head=entry.link(head))
        self._db.execute("INSERT INTO entry_log VALUES (?, ?, ?, ?, ?, decode(?))", list(entry))
        tables.add_blobs(self._db, {sha256(content): content for content in blobs}.items())
        return entry
