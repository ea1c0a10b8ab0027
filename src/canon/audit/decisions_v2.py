"""The rule by which 0.2.0 chose each result's decision. Its signatures and bundles are checked under it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from canon.audit.decisions import Decided, Decisions, Topic
from canon.core.canonical import encode
from canon.record.erasure import ERASURE
from canon.record.plan import Step
from canon.record.review import ChangeKind
from canon.store.ledger_entry import LedgerEntry


def under_id(entries: Iterable[LedgerEntry], dataset_id: str) -> list[LedgerEntry]:
    """Of a tenant's entries, those that 0.2.0 took to be a dataset's: all that bear its id, whatever their folder."""
    named = encode({"dataset_id": dataset_id})[1:-1]  # Inside a text, these quotation marks would be escaped.
    return [one for one in entries if one.kind == ERASURE or named in one.content]


class DecisionsV2(Decisions):
    """Names and wordings count as they are spelt, and a later run's decision on the same documents counts too."""

    def on(self, step: Step) -> list[Decided]:
        started = self.run.summary.started_at
        made = self._by_topic.get((step.uses, step.subject.wording, step.subject.scope), ())
        return [found for found in made if found.decision.run_started <= started or self._has_same_basis(found)]

    def changes(self, found: Decided) -> Iterator[tuple[str, ChangeKind]]:
        made = found.decision
        if made.inventory == self.run.header.dataset.inventory:
            return
        then, now = self.inventory(made.inventory), self.now
        sources = {place.source for place in made.cited}
        if made.scope is not None and not self._has_same_basis(found):
            sources.update(then.in_scope(made.scope), now.in_scope(made.scope))
        for source in sorted(sources):
            if kind := ChangeKind.between(then.digests.get(source), now.digests.get(source)):
                yield source, kind

    @cached_property
    def _by_topic(self) -> dict[Topic, list[Decided]]:
        by_topic: defaultdict[Topic, list[Decided]] = defaultdict(list)
        for found in self.all:
            by_topic[found.decision.uses, found.decision.question, found.scope].append(found)
        return by_topic

    def _has_same_basis(self, found: Decided) -> bool:
        return found.decision.basis == self.now.basis(found.scope)

    def _precedence(self, found: Decided) -> tuple[bool, str, int]:
        is_same = self._has_same_basis(found)
        return is_same, "" if is_same else found.decision.run_started, found.entry.serial
