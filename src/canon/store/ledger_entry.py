"""An entry of the ledger that is no run, such as a person's decision."""

from typing import NamedTuple, TypeVar

from pydantic import ValidationError

from canon.core.canonical import fingerprint, sha256
from canon.core.records import Record
from canon.record.events import GENESIS, DamagedRecordError

Payload = TypeVar("Payload", bound=Record)


class LedgerEntry(NamedTuple):
    serial: int
    ledger_head: str
    tenant_id: str
    kind: str
    recorded_at: str
    content: bytes
    """Canonical JSON. Like an event, it names document text by digest only."""
    previous: str = GENESIS
    """The head before it."""

    @property
    def id(self) -> str:
        return self.ledger_head[:16]

    def read(self, kind: type[Payload]) -> Payload:
        try:
            return kind.model_validate_json(self.content)
        except ValidationError as error:
            message = f"The {self.kind} of {self.recorded_at} in the ledger cannot be read. Run: canon validate db"
            raise DamagedRecordError("record_damaged", message) from error

    def link(self, previous: str) -> str:
        """The head that follows from the one before this entry."""
        return fingerprint([previous, self.tenant_id, self.kind, self.recorded_at, sha256(self.content)])
