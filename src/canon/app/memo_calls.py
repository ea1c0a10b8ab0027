"""The gate through which a chat model words the memo of a run."""

from collections import Counter

from canon.core.blobs import MemoryBlobs
from canon.core.calls import CHAT
from canon.core.errors import ContractError
from canon.record.entropy import Allowance
from canon.record.erasure import ERASURE
from canon.record.events import PendingEvent
from canon.record.history import Effect
from canon.record.memo_calls import MEMO_CALL, MemoCall
from canon.record.policy import InDoubt
from canon.runtime.gate import Authority, Gate, Meter, Receipts
from canon.store.run import StoredRun
from canon.store.store import Store


def memo_gate(run: StoredRun) -> Gate:
    """Under the run's budget and, where the user wrote its manifest, under what that allows of a chat model."""
    header, blobs, erasures = run.header, MemoryBlobs(), len(run.read_entries(ERASURE))
    if not (run.store_path and run.summary.status.is_final):
        raise ContractError("run_unfinished", f"Finish run {run.run_id} before a chat model words its memo.")
    store = Store(run.store_path, run.summary.tenant_id)
    store.enter_if_ended(run)

    def enter(events: list[PendingEvent]) -> None:
        calls = [MemoCall(run_id=run.run_id, effect=Effect.model_validate_json(event.content)) for event in events]
        with store.appending() as ledger:
            if sum(entry.kind == ERASURE for entry in ledger.entries(run.summary)) != erasures:
                raise ContractError("erased", "Documents were erased meanwhile. Write the memo again.")
            ledger.append_all(MEMO_CALL, calls, [blobs.get(digest) for call in calls for digest in call.effect.kept])

    authority = Authority(
        tenant_id=store.tenant_id,
        dataset_hash=header.dataset.hash,
        effects=frozenset([CHAT]),
        allowance=None if header.preset else Allowance.of(header.plan.manifest, strict=header.strict),
        in_doubt=InDoubt.RETRY,
    )
    return Gate(0, authority, Receipts(), blobs, Meter(header.budget, Counter()), enter)
