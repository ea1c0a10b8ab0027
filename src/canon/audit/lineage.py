"""Following each document of a dataset through its runs, under whichever names it has had."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from canon.audit.inventory import renamed_between
from canon.store.run import StoredRun

Version = tuple[str, str]
"""A source, and the SHA-256 of its bytes."""


@dataclass(eq=False)
class _Document:
    name: str
    """Its last."""
    versions: set[Version] = field(default_factory=set)


class Lineage:
    def __init__(self, runs: Iterable[StoredRun]) -> None:
        self._documents: list[_Document] = []
        holders: dict[str, _Document] = {}
        known: dict[str, str] = {}
        last = None
        for run in sorted(runs, key=lambda run: run.summary.started_at):
            if last == (last := run.header.dataset.inventory):
                continue
            now = run.inventory()
            renamed = renamed_between(known, now, run.header.dataset.renamed)
            holders.update({new: holders.pop(old) for old, new in renamed.items()})
            known = {source: digest for source, digest in known.items() if source not in renamed} | now
            for source, digest in now.items():
                if source not in holders:
                    self._documents.append(holders.setdefault(source, _Document(source)))
                holders[source].name = source
                holders[source].versions.add((source, digest))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted({source for document in self._documents for source, _ in document.versions}))

    def versions_of(self, names: Collection[str]) -> frozenset[Version]:
        """A name stands for the documents that bore it last. One that none bears any more stands for any that did."""
        given_up = set(names) - {document.name for document in self._documents}
        return frozenset(
            version
            for document in self._documents
            if document.name in names or any(source in given_up for source, _ in document.versions)
            for version in document.versions
        )
