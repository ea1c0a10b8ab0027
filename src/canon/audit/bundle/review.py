"""The members of a bundle that hold what people decided, signed and erased.

Each entry comes with the head before it, so it can be checked alone, and against a ledger head kept elsewhere. The
entries between them belong to other runs, and are left out.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from canon.audit.bundle.archive import InvalidBundleError
from canon.audit.decisions import Decided, Decisions
from canon.audit.validate.review import remarks_fault
from canon.core.canonical import decode, encode
from canon.core.records import Json
from canon.record.review import NO_REMARKS, Remarks, ReviewState
from canon.store.ledger import LedgerEntry
from canon.store.run import StoredRun

LEDGER, REVIEWS = "ledger.jsonl", "reviews.jsonl"


def entries_of(decisions: Decisions) -> list[LedgerEntry]:
    """Every decision on the run's results, its signatures, and the erasures that reached either."""
    run = decisions.run
    steps = run.header.plan.steps if decisions.all else ()
    made = {found.id: found.entry for step in steps for found in decisions.on(step)}
    erasures = [
        e for e, erasure in decisions.erasures if run.run_id in erasure.steps or made.keys() & erasure.decisions
    ]
    return sorted([*made.values(), *(entry for entry, _ in decisions.signatures), *erasures])


def entry_line(entry: LedgerEntry) -> bytes:
    heads = {"previous": entry.previous, "head": entry.ledger_head}
    place = {"kind": entry.kind, "tenant_id": entry.tenant_id, "at": entry.recorded_at}
    return encode({**place, **heads, "payload": decode(entry.content)}) + b"\n"


def with_review(run: StoredRun, members: Mapping[str, bytes]) -> StoredRun:
    """The run with no entries but the bundle's."""
    entries = []
    for number, said in enumerate(map(decode, members.get(LEDGER, b"").splitlines())):
        content = encode(said["payload"])
        entry = LedgerEntry(
            number, said["head"], said["tenant_id"], said["kind"], said["at"], content, said["previous"]
        )
        if entry.link(entry.previous) != entry.ledger_head or entry.tenant_id != run.summary.tenant_id:
            raise InvalidBundleError.because(f"line {number + 1} of {LEDGER} does not match its hash")
        entries.append(entry)
    if len({entry.ledger_head for entry in entries}) < len(entries):
        raise InvalidBundleError.because(f"{LEDGER} holds an entry twice")
    reviews = map(decode, members.get(REVIEWS, b"").splitlines())
    return run.with_entries(entries, {said["step_index"]: list(map(str, said["new_evidence"])) for said in reviews})


def shown_reviews(decisions: Decisions) -> Iterator[tuple[Decided, Remarks, dict[str, Json]]]:
    """Each decision that a result shows, with its text and how it stands."""
    run = decisions.run
    for index, found in decisions.shown.items():
        if index in run.erased.steps:
            continue
        made, remarks, changed, new = found.decision, NO_REMARKS, [], []
        is_erased, is_open = found.id in decisions.erased, made.state is ReviewState.OPEN
        if not is_erased:
            fault, remarks = remarks_fault(found, run.blobs)
            if fault:
                raise InvalidBundleError.because(f"the decision of {made.by} on {made.id} {fault}")
        if not is_erased and not is_open:
            changed = [source for source, _ in decisions.changes(made)]
            new = list((run.new_evidence or {}).get(index, ())) if decisions.may_have_new_evidence(made) else []
        is_stale = changed or new or (is_erased and not is_open)
        standing = {"state": ReviewState.STALE if is_stale else made.state, "changed": changed, "new_evidence": new}
        yield found, remarks, {"step_index": index, **standing}


def review_proof(decisions: Decisions) -> tuple[list[str], list[str]]:
    """What the entries show, and what they do not."""
    run, proved, not_proved = decisions.run, [], []
    states = Counter(standing["state"] for _, _, standing in shown_reviews(decisions))
    if states:
        tally = ", ".join(f"{states[state]:,} {state}" for state in ReviewState if states[state])
        proved.append(f"Each decision of a person ({tally}) matches its ledger entry, and its quotes their documents.")
        not_proved.append("That the ledger holds no later decision, or that a decision has met no new evidence.")
    for entry, signature in decisions.signatures:
        covers = "as they stand here" if signature.digest == decisions.digest else "before later decisions changed them"
        proved.append(f"The ledger says that {signature.by} signed the results on {entry.recorded_at[:10]}, {covers}.")
    for entry, erasure in decisions.erasures:
        lost = len(erasure.steps.get(run.run_id, ()))
        not_proved.append(f"What {lost:,} results said: {erasure.by} erased documents on {entry.recorded_at[:10]}.")
    if run.erased.events:
        not_proved.append(
            f"What {len(run.erased.events):,} redacted events held, or that trace_hash follows from the events."
        )
    return proved, not_proved
