"""A run with its review fixed: as an outsider may see it, or as it was signed."""

from canon.audit.decisions import Decisions
from canon.audit.decisions_v2 import DecisionsV2
from canon.core.errors import ContractError
from canon.record.erasure import ERASURE
from canon.record.review import Shown
from canon.review.carry_over import CarryOver
from canon.store.run import StoredRun


def for_outsiders(run: StoredRun) -> StoredRun:
    """As it stands now. Of a stale decision it shows nothing but that it is stale."""
    decisions = Decisions(run)
    return run.with_entries(decisions.entries, CarryOver(decisions).view)


def as_signed(run: StoredRun) -> StoredRun:
    """As it stood at its last signature. What has been erased since stays erased."""
    now = Decisions(run)
    if not now.signatures:
        raise ContractError("not_signed", f"Nobody has signed run {run.run_id}.")
    entry, signature = now.signatures[-1]
    if signature.stale is None:
        then: Decisions = DecisionsV2(run, now.entries).before(entry)
        if then.digest(with_erasures=False) != signature.digest:
            raise ContractError(
                "signed_with_another_folder",
                f"What {signature.by} signed held decisions on another folder of the same name, so it is not handed "
                "out. Look at the review as it now stands, and sign it again.",
            )
        view = CarryOver(then).view
    else:
        heads = now.before(entry).heads | signature.stale
        view = {index: Shown(head, index in signature.stale) for index, head in heads.items()}
    return run.with_entries([one for one in now.entries if one.serial <= entry.serial or one.kind == ERASURE], view)
