"""The members of a bundle that hold what people decided, signed and erased.

Each entry comes with the head before it, so it can be checked alone, and against a ledger head kept elsewhere. The
entries between them belong to other runs, and are left out. So is a stale decision, which was made on other documents.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from canon.audit.decisions import Decided, Decisions
from canon.audit.signatures import covers, stale_in
from canon.audit.validate.review import remarks_fault
from canon.core.canonical import decode, encode
from canon.core.records import Json
from canon.export.bundle.archive import InvalidBundleError
from canon.record.review import Remarks, ReviewState, Shown, View
from canon.store.ledger_entry import LedgerEntry
from canon.store.run import StoredRun

LEDGER, REVIEWS = "ledger.jsonl", "reviews.jsonl"


def held_decisions(decisions: Decisions) -> list[Decided]:
    """Those that the run shows and that are not stale, and those of the run itself that they replaced."""
    run, shown = decisions.run, decisions.shown
    own = (found for found in decisions.all if found.decision.run_id == run.run_id)
    replaced = (found for found in own if found.decision.step_index in shown and found.id not in decisions.erased)
    return list({found.id: found for found in (*replaced, *shown.values())}.values())


def entries_of(decisions: Decisions) -> list[LedgerEntry]:
    """With the run's signatures, and the erasures that reached the run or its decisions."""
    erasures = [entry for entry, _ in decisions.own_erasures()]
    made = (found.entry for found in held_decisions(decisions))
    return sorted([*made, *(entry for entry, _ in decisions.signatures), *erasures])


def entry_line(entry: LedgerEntry) -> bytes:
    heads = {"previous": entry.previous, "head": entry.ledger_head}
    place = {"kind": entry.kind, "tenant_id": entry.tenant_id, "at": entry.recorded_at}
    return encode({**place, **heads, "payload": decode(entry.content)}) + b"\n"


def ledger_in(members: Mapping[str, bytes], tenant_id: str) -> list[LedgerEntry]:
    entries = []
    for number, said in enumerate(map(decode, members.get(LEDGER, b"").splitlines())):
        content = encode(said["payload"])
        entry = LedgerEntry(
            number, said["head"], said["tenant_id"], said["kind"], said["at"], content, said["previous"]
        )
        if entry.link(entry.previous) != entry.ledger_head or entry.tenant_id != tenant_id:
            raise InvalidBundleError.because(f"line {number + 1} of {LEDGER} does not match its hash")
        entries.append(entry)
    if len({entry.ledger_head for entry in entries}) < len(entries):
        raise InvalidBundleError.because(f"{LEDGER} holds an entry twice")
    return entries


def reviews_in(members: Mapping[str, bytes]) -> list[dict[str, Json]]:
    return list(map(decode, members.get(REVIEWS, b"").splitlines()))


def with_review(run: StoredRun, members: Mapping[str, bytes]) -> StoredRun:
    """The run with the bundle's ledger entries. Staleness is taken from the bundle, and the rest derived again."""
    entries = ledger_in(members, run.summary.tenant_id)
    view = {index: Shown(head, False) for index, head in Decisions(run.with_entries(entries)).heads.items()}
    stale = (line for line in reviews_in(members) if line["state"] == ReviewState.STALE)
    view |= {int(line["step_index"]): Shown(str(line["head"]), True) for line in stale}
    return run.with_entries(entries, dict(sorted(view.items())))


def sound_remarks(found: Decided, run: StoredRun) -> Remarks:
    fault, remarks = remarks_fault(found, run.blobs)
    if fault:
        raise InvalidBundleError.because(f"the decision of {found.decision.by} on {found.decision.id} {fault}")
    return remarks


def view_problems(decisions: Decisions, view: View) -> Iterator[str]:
    if not view.keys() <= set(range(decisions.run.summary.steps)):
        yield "a decision is shown on no result"
    for found in decisions.shown.values():
        if found.decision.state.stands and (found.id in decisions.erased or any(decisions.changes(found))):
            yield f"the decision of {found.decision.by} on {found.decision.id} is stale, and not marked so"
    for entry, signature in decisions.signatures:
        is_overtaken = any(later.serial > entry.serial for later in decisions.entries if later.kind != entry.kind)
        if signature.stale == stale_in(view) and not is_overtaken and not covers(entry, signature, decisions, view):
            yield f"the signature of {signature.by} does not cover the decisions that were made before it"


def review_proof(decisions: Decisions, view: View, states: Counter[str]) -> tuple[list[str], list[str]]:
    """What the entries show, and what they do not."""
    run, proved, not_proved = decisions.run, [], []
    if states:
        tally = ", ".join(f"{states[state]:,} {state}" for state in ReviewState if states[state])
        proved.append(f"Each decision of a person ({tally}) matches its ledger entry, and its quotes their documents.")
        not_proved.append("That the ledger holds no later decision, or that a decision has met no new evidence.")
    for entry, signature in decisions.signatures:
        signed = f"{signature.by} signed the results on {entry.recorded_at[:10]}"
        if covers(entry, signature, decisions, view):
            proved.append(f"The ledger says that {signed}, as they stand here.")
        else:
            not_proved.append(f"That {signature.by} stands behind these results. They have changed since {signed}.")
    for entry, erasure in decisions.erasures:
        lost = len(erasure.steps.get(run.run_id, ()))
        what = f"What {lost:,} results said" if lost else "What the erased documents and decisions said"
        not_proved.append(f"{what}: {erasure.by} erased documents on {entry.recorded_at[:10]}.")
    if run.erased.events:
        not_proved.append(
            f"What {len(run.erased.events):,} redacted events held, or that trace_hash follows from the events."
        )
    return proved, not_proved
