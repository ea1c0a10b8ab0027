"""A call to the chat model that words a memo. The run has ended by then, so the ledger holds it."""

from canon.core.records import Record
from canon.record.history import Effect

MEMO_CALL = "memo_call"


class MemoCall(Record):
    """It is entered before the request is sent, and again with its outcome."""

    run_id: str
    effect: Effect
    """Its prompt and reply are blobs. Any erasure in the run's dataset takes them."""

    @property
    def is_intent(self) -> bool:
        return self.effect.receipt is None and self.effect.error is None
