"""The members that hold a run's review, as they follow from its ledger. Format 2 is only ever read."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from canon.audit.decisions import Decided, Decisions
from canon.audit.decisions_v2 import DecisionsV2
from canon.core.canonical import encode
from canon.core.records import Json
from canon.export.bundle.citations import listed_citation, proving
from canon.export.bundle.review import LEDGER, REVIEWS, entries_of, entry_line, held_decisions, sound_remarks
from canon.record.review import NO_REMARKS, ReviewState
from canon.store.ledger_entry import LedgerEntry
from canon.store.run import StoredRun


def review_members(run: StoredRun, taken_back: Collection[int]) -> dict[str, bytes]:
    """The run's view has to be fixed. Of a decision that another has replaced, the text is withheld.

    `taken_back` are the accepted formulas that are open again. Like staleness, that is the bundle's word.
    """
    decisions, members = Decisions(run), _Members(run)
    members.keep(found.decision.inventory for found in held_decisions(decisions))
    for index, shown in (run.view or {}).items():
        if shown.is_stale:
            members.lines.append({"step_index": index, "state": ReviewState.STALE, "head": shown.head})
        else:
            found = decisions.shown[index]
            made = found.decision.state
            standing = {"state": ReviewState.OPEN, "was": made} if index in taken_back else {"state": made}
            members.add(found, {"step_index": index, **standing}, found.id in decisions.erased)
    return members.with_ledger(decisions, entries_of(decisions))


def review_members_v2(run: StoredRun, new_evidence: Mapping[int, Sequence[str]]) -> dict[str, bytes]:
    """It held stale decisions whole. `new_evidence` is the bundle's word, since it withheld that text."""
    decisions, members = DecisionsV2(run), _Members(run)
    for index, found in decisions.shown.items():
        if index in run.erased.steps:
            continue
        made, is_erased, changed, new = found.decision, found.id in decisions.erased, [], []
        if not is_erased and made.state.stands:
            changed = [source for source, _ in decisions.changes(found)]
            new = list(map(str, new_evidence.get(index, ()))) if decisions.may_have_new_evidence(made) else []
        state = ReviewState.STALE if changed or new or (is_erased and made.state.stands) else made.state
        members.add(found, {"step_index": index, "state": state, "changed": changed, "new_evidence": new}, is_erased)
    made_on = {found.id: found.entry for step in run.header.plan.steps for found in decisions.on(step)}
    erasures = [e for e, one in decisions.erasures if run.run_id in one.steps or made_on.keys() & one.decisions]
    return members.with_ledger(decisions, sorted([*made_on.values(), *(e for e, _ in decisions.signatures), *erasures]))


class _Members:
    def __init__(self, run: StoredRun) -> None:
        self._run = run
        self._kept: dict[str, str] = {}
        self.lines: list[dict[str, Json]] = []

    def keep(self, digests: Iterable[str]) -> None:
        self._kept |= {f"content/{digest}": digest for digest in digests}

    def add(self, found: Decided, standing: dict[str, Json], is_erased: bool) -> None:
        """A person may quote a document whose file was gone by then. Its kept text proves the quote."""
        made, remarks, citations = found.decision, NO_REMARKS if is_erased else sound_remarks(found, self._run), []
        self.keep(() if is_erased else (made.remarks, made.inventory))
        for cited in remarks.citations:
            line, proof = listed_citation(cited), proving(cited, self._run.blobs)
            if cited.original_sha256 not in self._run.blobs:
                del proof[line["file"]]
                line["file"] = None
            self._kept |= proof
            citations.append(line)
        word = {"status": made.status, "answer": remarks.answer, "citations": citations, "note": remarks.note}
        self.lines.append(standing | word | {"decision": found.id, "by": made.by, "at": found.entry.recorded_at})

    def with_ledger(self, decisions: Decisions, entries: list[LedgerEntry]) -> dict[str, bytes]:
        self.keep({signature.remarks for _, signature in decisions.signatures} - self._run.erased.blobs)
        reviews = b"".join(encode(line) + b"\n" for line in self.lines)
        files = {LEDGER: b"".join(map(entry_line, entries)), REVIEWS: reviews} if entries or reviews else {}
        return files | {name: self._run.blobs.get(digest) for name, digest in self._kept.items()}
