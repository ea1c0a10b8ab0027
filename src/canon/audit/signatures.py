"""Whether a person's signature covers what a run shows."""

from canon.audit.decisions import Decisions
from canon.record.review import ReviewState, RunSignature, View
from canon.store.ledger_entry import LedgerEntry


def stale_in(view: View) -> dict[int, str]:
    return {index: shown.head for index, shown in view.items() if shown.is_stale}


def covers(entry: LedgerEntry, signature: RunSignature, decisions: Decisions, view: View) -> bool:
    if signature.stale is not None:
        return (signature.digest, signature.stale) == (decisions.digest(), stale_in(view))
    # One of 0.2.0 names no erasure, and only counts what was stale.
    stale = stale_in(view).keys() - decisions.run.erased.steps
    return (
        signature.digest == decisions.digest(with_erasures=False)
        and signature.states.get(ReviewState.STALE, 0) == len(stale)
        and all(erasure.serial < entry.serial for erasure in decisions.erasures_seen(decisions.heads))
    )
