"""Which decision each result of a run shows, and which of its documents have changed since. It reads no text."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from canon.core.canonical import decode, fingerprint
from canon.record.erasure import ERASURE, Erasure
from canon.record.header import RunMode
from canon.record.plan import Step
from canon.record.review import DECISION, SIGNATURE, ChangeKind, Decision, RunSignature
from canon.record.scopes import in_scope
from canon.store.ledger import LedgerEntry
from canon.store.run import StoredRun

Topic = tuple[str, str, str | None]
"""Within a dataset, what a decision belongs to: the kind of step, its question and its scope."""


class Decided(NamedTuple):
    entry: LedgerEntry
    decision: Decision

    @property
    def id(self) -> str:
        return self.entry.id


class Inventory:
    """The SHA-256 of each source that a run had."""

    def __init__(self, content: bytes) -> None:
        self.digests: dict[str, str] = decode(content)
        sources = tuple(sorted(self.digests))
        self.in_scope = cache(lambda scope: in_scope(scope, sources))
        self.basis = cache(lambda scope: fingerprint({name: self.digests[name] for name in self.in_scope(scope)}))


@lru_cache(maxsize=20_000)
def _decision_in(entry: LedgerEntry) -> Decision:
    """Each new decision reads all earlier ones again, and a reviewer makes one every few seconds."""
    return entry.read(Decision)


def topic_of(step: Step) -> Topic:
    return step.uses, " ".join((step.subject.text or "").split()), step.subject.scope


class Decisions:
    """The ledger as it bears on one run, at one moment."""

    def __init__(self, run: StoredRun, entries: list[LedgerEntry] | None = None) -> None:
        self.run = run
        self.entries = run.read_entries(None) if entries is None else entries
        self.inventory = cache(lambda digest: Inventory(run.blobs.get(digest)))
        self.all: list[Decided] = []
        self.signatures: list[tuple[LedgerEntry, RunSignature]] = []
        self.erasures: list[tuple[LedgerEntry, Erasure]] = []
        self._by_topic: defaultdict[Topic, list[Decided]] = defaultdict(list)
        for entry in self.entries:
            if entry.kind == DECISION:
                made = _decision_in(entry)
                self.all.append(found := Decided(entry, made))
                self._by_topic[made.uses, made.question, made.scope].append(found)
            elif entry.kind == SIGNATURE and (signature := entry.read(RunSignature)).run_id == run.run_id:
                self.signatures.append((entry, signature))
            elif entry.kind == ERASURE:
                self.erasures.append((entry, entry.read(Erasure)))
        self.erased = {name for _, erasure in self.erasures for name in erasure.decisions}
        """The ids of the decisions that have lost their text."""

    @cached_property
    def now(self) -> Inventory:
        return self.inventory(self.run.header.dataset.inventory)

    def refreshed(self, entries: list[LedgerEntry]) -> "Decisions":
        """With other entries, and no further reading of the store."""
        if len(entries) == len(self.entries):
            return self
        other = Decisions(self.run, entries)
        other.inventory = self.inventory
        return other

    def on(self, step: Step) -> list[Decided]:
        """Oldest first. One made in a later run counts only if that had the same documents in scope."""
        started = self.run.summary.started_at
        made = self._by_topic.get(topic_of(step), ())
        return [found for found in made if found.decision.run_started <= started or self._has_same_basis(found)]

    @cached_property
    def shown(self) -> dict[int, Decided]:
        """By step: the last decision on these very documents or, failing that, on the latest ones before them."""
        has_any = self._by_topic and self.run.summary.mode is not RunMode.DRY_RUN
        made = ((step.index, self.on(step)) for step in (self.run.header.plan.steps if has_any else ()))
        return {index: max(found, key=self._precedence) for index, found in made if found}

    @cached_property
    def digest(self) -> str:
        """What a signature covers."""
        shown = [[index, found.entry.ledger_head] for index, found in self.shown.items()]
        return fingerprint([self.run.summary.chain_head, shown])

    def changes(self, decision: Decision) -> Iterator[tuple[str, ChangeKind]]:
        """Of the documents that it cites, and of those in its scope if it has one."""
        if decision.inventory == self.run.header.dataset.inventory:
            return
        then, now, scope = self.inventory(decision.inventory), self.now, decision.scope
        sources = {place.source for place in decision.cited}
        if scope is not None and decision.basis != now.basis(scope):
            sources.update(then.in_scope(scope), now.in_scope(scope))
        for source in sorted(sources):
            before, after = then.digests.get(source), now.digests.get(source)
            if before and after and before != after:
                yield source, ChangeKind.EDITED
            elif before != after:
                yield source, ChangeKind.ADDED if after else ChangeKind.REMOVED

    def may_have_new_evidence(self, decision: Decision) -> bool:
        """With a scope, any new text in it is among the `changes` already."""
        return decision.scope is None and decision.inventory != self.run.header.dataset.inventory

    def _has_same_basis(self, found: Decided) -> bool:
        return found.decision.basis == self.now.basis(found.decision.scope)

    def _precedence(self, found: Decided) -> tuple[bool, str, int]:
        is_same = self._has_same_basis(found)
        return is_same, "" if is_same else found.decision.run_started, found.entry.serial
