"""Which decision each result of a run shows, and which of its documents have changed since. It reads no text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import NamedTuple, Self

from canon.audit.inventory import Inventory, moved_scope, renamed_between
from canon.core.canonical import decode, fingerprint
from canon.record.erasure import ERASURE, Erasure
from canon.record.header import RunMode
from canon.record.plan import Step
from canon.record.questions import question_digest, question_key
from canon.record.review import DECISION, SIGNATURE, ChangeKind, Decision, RunSignature
from canon.store.ledger_entry import LedgerEntry
from canon.store.run import StoredRun

Topic = tuple[str, str, str | None]
"""Within a dataset, what a decision belongs to: the kind of step, its question and its scope."""


class Decided(NamedTuple):
    """A decision, as it bears on one run."""

    entry: LedgerEntry
    decision: Decision
    scope: str | None
    """As that run has it."""
    renamed: Mapping[str, str]
    """The name in that run of each document that had another."""

    @property
    def id(self) -> str:
        return self.entry.id


@lru_cache(maxsize=20_000)
def _decision_in(entry: LedgerEntry) -> Decision:
    """Each new decision reads all earlier ones again, and a reviewer makes one every few seconds."""
    return entry.read(Decision)


def topic_of(step: Step) -> Topic:
    return step.uses, question_key(step.subject.text), step.subject.scope


class Decisions:
    """The ledger as it bears on one run, at one moment. Decisions flow forward only: a later run's do not count."""

    def __init__(self, run: StoredRun, entries: list[LedgerEntry] | None = None) -> None:
        self.run = run
        self.entries = run.read_entries(None) if entries is None else entries
        self.inventory = cache(lambda digest: Inventory(decode(run.blobs.get(digest))))
        self._renamings = cache(self._renamings_since)
        self.all: list[Decided] = []
        self.signatures: list[tuple[LedgerEntry, RunSignature]] = []
        self.erasures: list[tuple[LedgerEntry, Erasure]] = []
        for entry in self.entries:
            if entry.kind == DECISION:
                self.all.append(Decided(entry, made := _decision_in(entry), made.scope, {}))
            elif entry.kind == SIGNATURE and (signature := entry.read(RunSignature)).run_id == run.run_id:
                self.signatures.append((entry, signature))
            elif entry.kind == ERASURE:
                self.erasures.append((entry, entry.read(Erasure)))
        self.erased = {name for _, erasure in self.erasures for name in erasure.decisions}
        """The ids of the decisions that have lost their text."""

    @cached_property
    def now(self) -> Inventory:
        return self.inventory(self.run.header.dataset.inventory)

    def refreshed(self, entries: list[LedgerEntry]) -> Self:
        """With other entries."""
        if len(entries) == len(self.entries):
            return self
        other = type(self)(self.run, entries)
        other.inventory = self.inventory
        return other

    def before(self, entry: LedgerEntry) -> Self:
        return self.refreshed([earlier for earlier in self.entries if earlier.serial < entry.serial])

    def on(self, step: Step) -> list[Decided]:
        """Oldest first."""
        return self._by_topic.get(topic_of(step), [])

    def on_reworded(self, step: Step) -> Decided | None:
        """The decision that the step would show, had its question been worded as the earlier one of its meaning."""
        earlier = self.run.header.reworded.get(question_digest(step.uses, step.subject.text))
        if (key := self._question_keys.get(earlier) if earlier else None) is None:
            return None
        return max(self._by_topic.get((step.uses, key, step.subject.scope), ()), key=self._precedence, default=None)

    @cached_property
    def _question_keys(self) -> dict[str, str]:
        asked = {(found.decision.uses, found.decision.question) for found in self.all}
        return {question_digest(uses, question): question_key(question) for uses, question in asked}

    @cached_property
    def shown(self) -> dict[int, Decided]:
        """By step: the last decision of the newest run. One whose documents have changed gives way to any other."""
        if (view := self.run.view) is not None:
            return self._as_fixed({index: one.head for index, one in view.items() if not one.is_stale})
        has_any = self.all and self.run.summary.mode is not RunMode.DRY_RUN
        made = ((step.index, self.on(step)) for step in (self.run.header.plan.steps if has_any else ()))
        return {index: max(found, key=self._precedence) if found[1:] else found[0] for index, found in made if found}

    @cached_property
    def heads(self) -> dict[int, str]:
        """By step, the ledger's head at the decision that it shows."""
        if (view := self.run.view) is not None:
            return {index: one.head for index, one in view.items()}
        return {index: found.entry.ledger_head for index, found in self.shown.items()}

    def erasures_seen(self, heads: Mapping[int, str]) -> list[LedgerEntry]:
        """Those that took something which the run would show with these decisions."""
        ids = {head[:16] for head in heads.values()}
        return [entry for entry, erasure in self.erasures if ids.intersection(erasure.decisions) or self._lost(erasure)]

    def own_erasures(self) -> list[tuple[LedgerEntry, Erasure]]:
        """Those that took anything which the run shows or a bundle holds. Others may be another dataset's business."""
        seen, notes = self.erasures_seen(self.heads), {signature.remarks for _, signature in self.signatures}
        return [
            (entry, erasure)
            for entry, erasure in self.erasures
            if entry in seen or self.run.run_id in erasure.redacted or notes.intersection(erasure.blobs)
        ]

    def digest(self, heads: Mapping[int, str] | None = None, *, with_erasures: bool = True) -> str:
        """What a signature covers: the run, the decision that each result shows, and what was erased of either."""
        heads = self.heads if heads is None else heads
        erasures = [entry.ledger_head for entry in self.erasures_seen(heads)] if with_erasures else []
        return fingerprint([self.run.summary.chain_head, [list(pair) for pair in sorted(heads.items())], *erasures])

    def changes(self, found: Decided) -> Iterator[tuple[str, ChangeKind]]:
        """Of the documents that it cites, and of those in its scope if it has one. Each has its present name.

        Nobody can tell which document a person's own word came from, so it rests on all of them.
        """
        made = found.decision
        if made.inventory == self.run.header.dataset.inventory:
            return
        then, now = self.inventory(made.inventory), self.now
        in_scope = then.in_scope(made.scope) if made.scope is not None or made.is_own_word else ()
        sources = (*(place.source for place in made.cited), *in_scope)
        before = {found.renamed.get(source, source): then.digests.get(source) for source in sources}
        for source in sorted({*before, *(now.in_scope(found.scope) if found.scope is not None else ())}):
            if kind := ChangeKind.between(before.get(source), now.digests.get(source)):
                yield source, kind

    def may_have_new_evidence(self, decision: Decision) -> bool:
        """With a scope, any new text in it is among the `changes` already."""
        return decision.scope is None and decision.inventory != self.run.header.dataset.inventory

    @cached_property
    def _by_topic(self) -> dict[Topic, list[Decided]]:
        by_topic: defaultdict[Topic, list[Decided]] = defaultdict(list)
        for made in self.all:
            if made.decision.run_started <= self.run.summary.started_at:
                for found in self._followed(made):
                    by_topic[found.decision.uses, question_key(found.decision.question), found.scope].append(found)
        return by_topic

    def _followed(self, found: Decided) -> Iterator[Decided]:
        """The decision under its own scope, and under the name that the scope's documents have moved to."""
        made = found.decision
        if made.inventory == self.run.header.dataset.inventory:
            yield found
            return
        renamed, gone = self._renamings(made.inventory)
        yield found._replace(renamed=gone)
        if scope := moved_scope(made.scope, self.inventory(made.inventory), self.now, renamed):
            yield found._replace(scope=scope, renamed=renamed)

    def _renamings_since(self, inventory: str) -> tuple[dict[str, str], dict[str, str]]:
        """All of them, and those whose old name no other document has taken."""
        then, now = self.inventory(inventory).digests, self.now.digests
        renamed = renamed_between(then, now, self.run.header.dataset.renamed)
        return renamed, {old: new for old, new in renamed.items() if old not in now}

    def _precedence(self, found: Decided) -> tuple[bool, str, int]:
        return not any(self.changes(found)), found.decision.run_started, found.entry.serial

    def _as_fixed(self, heads: Mapping[int, str]) -> dict[int, Decided]:
        """A signature of 0.2.0 could cover a decision of a later run, which `on` does not give."""
        by_head, steps = {found.entry.ledger_head: found for found in self.all}, self.run.header.plan.steps
        followed = {(index, found.entry.ledger_head): found for index in heads for found in self.on(steps[index])}
        return {index: followed.get((index, head)) or by_head[head] for index, head in heads.items()}

    def _lost(self, erasure: Erasure) -> bool:
        """Whether the run lost a result by it, or a passage that it showed as the nearest."""
        if (steps := erasure.steps.get(self.run.run_id)) is None:
            return False
        return bool(steps) or not self._nearest_documents.isdisjoint(erasure.blobs)

    @cached_property
    def _nearest_documents(self) -> set[str]:
        return {place.document for record in self.run.steps() if record.output for place in record.output.nearest}
