"""A run's documents, to show to a person: from the record, or else from the folder while they are unchanged."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from canon.app.dataset_identity import identify
from canon.app.datasets import documents_now, read_declared
from canon.app.options import Options
from canon.audit.impact.revision import DocumentChanges
from canon.core.errors import ContractError
from canon.ingest.dataset import Dataset
from canon.record.citations import kept_document
from canon.record.documents import Document
from canon.store.run import StoredRun


@dataclass(frozen=True)
class Sources:
    run: StoredRun
    kept: Mapping[str, str]
    """The id of each document that the run retrieved from, by source. A caller names a source and never an id,
    because tenants share the store's blobs."""
    options: Options

    def document(self, source: str) -> Document:
        if source in self.kept:
            return kept_document(self.run.blobs, self.kept[source])
        return self._unchanged(source).document(source)

    def original(self, source: str) -> bytes:
        """The record has it only for a document that is cited."""
        if source in self.kept and (digest := self.document(source).outline.original_sha256) in self.run.blobs:
            return self.run.blobs.get(digest)
        dataset = self._unchanged(source)
        return dataset.original(dataset.document(source))

    def _unchanged(self, source: str) -> Dataset:
        if (digest := self.run.inventory().get(source)) is None:
            raise ContractError("unknown_source", f"“{source}” is not among the documents of this run.")
        dataset = documents_now(self.run.header, self.options)
        if source not in dataset.entries or dataset.entries[source].sha256 != digest:
            raise ContractError("source_changed", f"“{source}” has changed since, and the record has no copy of it.")
        return dataset


def folder_changes(run: StoredRun, options: Options) -> tuple[DocumentChanges, bool]:
    """With whether the folder now holds another dataset, such as the next client's files."""
    header, store = run.header, options.store()
    data = read_declared(header.plan.manifest, options, Path(header.dataset.location))
    then, now = run.inventory(), data.digests
    has_nothing_left = then.keys().isdisjoint(now) and {*then.values()}.isdisjoint(now.values())
    was_its_own = header.dataset.home is not None and header.dataset.key in store.datasets().by_key
    is_another = has_nothing_left or (was_its_own and identify(data, store).key != header.dataset.key)
    return DocumentChanges.between(then, now), is_another
