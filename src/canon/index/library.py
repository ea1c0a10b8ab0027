"""Retrieval as a recorded call. Its receipt and the record's blobs are enough to give the same hits again."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from canon.core.blobs import Blobs
from canon.core.calls import RETRIEVE, Call, Recorder, Tool
from canon.core.canonical import fingerprint
from canon.core.errors import CanonError
from canon.core.progress import Progress, silent
from canon.core.records import Json
from canon.core.settings import settings
from canon.index.contract import Contract, Hit, Mode, recorded_hits
from canon.index.custom import chosen_passages
from canon.models.local.hub import pull
from canon.record.citations import kept_document
from canon.record.documents import BlockKind, Document

if TYPE_CHECKING:
    from canon.index.dense import Vectors
    from canon.index.shards import Shard
    from canon.index.window_ranking import WindowRanker
    from canon.ingest.dataset import Dataset

_RANKING_REVISION = 3
"""Raise it whenever the same documents, query and contract would give other hits."""
_KEPT_DOCUMENTS = 512
_KEPT_SCOPES = 256
_SHARED_BYTES = 500_000
_SURVEY_MIN_BYTES = 40


@dataclass(frozen=True)
class _Wanted:
    source: str
    key: str
    cache_dir: Path
    part: "Dataset" = field(compare=False)


@lru_cache(maxsize=64)
def _shared(wanted: _Wanted) -> Document:
    """Readers remember what they have worked out by the `Document`, so a process that is asked again keeps it."""
    return wanted.part.document(wanted.source)


class Library:
    """A dataset and its indexes, each opened when first needed. Threads may share one."""

    def __init__(
        self,
        open_dataset: Callable[[], "Dataset"],
        progress: Progress = silent,
        functions: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        self.functions = functions or {}
        """The user's steps, readers and retrievers, by name."""
        self._open_dataset = lru_cache(maxsize=1)(open_dataset)
        self._progress = progress
        self._lock = threading.RLock()
        self._whole = lru_cache(maxsize=1)(lambda: self._load_shards(None))
        self._scoped = lru_cache(maxsize=_KEPT_SCOPES)(self._load_shards)
        self.fingerprint = lru_cache(maxsize=_KEPT_SCOPES)(self._fingerprint)
        self._by_source = lru_cache(maxsize=_KEPT_DOCUMENTS)(self._load_document)
        self._by_id: dict[str, Document] = {}
        self._vectors: Vectors | None = None

    @property
    def dataset(self) -> "Dataset":
        with self._lock:
            return self._open_dataset()

    @property
    def language(self) -> str:
        return self.dataset.language

    def fetch_models(self, contract: Contract) -> None:
        """Those for the main language. Others are fetched when a search first needs them."""
        if contract.uses_models:
            for model in filter(None, contract.models(self.language)):
                pull(model, self._progress)

    def prepare(self, contract: Contract) -> None:
        """Build or load the indexes now, and not in the first search."""
        shards = self._shards(None)
        if contract.uses_models:
            self._ranker(shards, contract).prepare(self.language)

    def search(
        self, query: str, contract: Contract, scope: str | None = None, examples: Sequence[str] = ()
    ) -> list[Hit]:
        """The best passages, with nothing recorded. `examples` are passages like those that are wanted."""
        if not query.strip():
            return self._survey(contract.top_k, scope)
        from canon.index.lexical import lexical_scores
        from canon.index.ranking import best

        shards = self._shards(scope)
        if contract.uses_models:
            return self._ranker(shards, contract).rank(query, tuple(examples))
        ranked = best(shards, lexical_scores(shards, " ".join([query, *examples]), contract), contract.top_k)
        return [Hit(self._by_source(source).passages[number], score, why) for source, number, score, why in ranked]

    def is_shortlisted(self, contract: Contract, scope: str | None) -> bool:
        """Whether a search by meaning reaches only the windows that a search by words gives."""
        return contract.mode is not Mode.LEXICAL and not self._ranker(self._shards(scope), contract).embeds_all

    def documents(self, scope: str | None) -> list[Document]:
        return list(map(self._by_source, self.dataset.matching(scope)))

    def document(self, source: str) -> Document:
        return self._by_source(source)

    def recall(self, blobs: Blobs, document_id: str) -> Document:
        """A document that the record holds, parsed once."""
        blobs.get(document_id)  # Raises unless this record holds it too.
        return self._by_id.get(document_id) or self.remember(kept_document(blobs, document_id))

    def remember(self, document: Document) -> Document:
        with self._lock:
            self._by_id[document.id] = document
            if len(self._by_id) > _KEPT_DOCUMENTS:
                del self._by_id[next(iter(self._by_id))]
        return document

    def _fingerprint(self, scope: str | None) -> str:
        """Of the documents in scope, so that a call or a step has the same id only where it would give the same.

        Under a higher limit, the same bytes may give more text.
        """
        dataset = self.dataset
        if scope is None:
            return fingerprint([dataset.hash, dataset.extractors, dataset.text_size(None)])
        entries = map(dataset.entries.__getitem__, dataset.matching(scope))
        return fingerprint([[entry.source, entry.key, entry.text_size] for entry in entries])

    def _load_document(self, source: str) -> Document:
        entry = self.dataset.entries.get(source)
        if self.dataset.root and entry and entry.text_size <= _SHARED_BYTES:
            return _shared(_Wanted(source, entry.key, settings().cache_dir, self.dataset.part([source])))
        return self.dataset.document(source)

    def _shards(self, scope: str | None) -> list["Shard"]:
        with self._lock:
            return self._whole() if scope is None else self._scoped(scope)

    def _ranker(self, shards: list["Shard"], contract: Contract) -> "WindowRanker":
        from canon.index.dense import Vectors
        from canon.index.window_ranking import WindowRanker

        with self._lock:
            self._vectors = self._vectors or Vectors(self._progress)
        return WindowRanker(shards, contract, self._by_source, self._vectors, self._progress)

    def _load_shards(self, scope: str | None) -> list["Shard"]:
        from canon.index.shards import shards

        return shards(self.dataset, self.dataset.matching(scope), self._progress)

    def _survey(self, count: int, scope: str | None) -> list[Hit]:
        """From documents spread evenly over the scope, in turns. Long sentences that open a paragraph come first."""
        sources = self.dataset.matching(scope)
        taken = min(count, len(sources))
        openings = []
        for place in range(taken):
            passages = self._by_source(sources[place * len(sources) // taken]).passages
            prose = [p for p in passages if p.block.kind is not BlockKind.HEADING]
            prose.sort(key=lambda p: (p.span[1] - p.span[0] < _SURVEY_MIN_BYTES, p.span != p.block.sentences[0]))
            openings.append(prose[:count] or passages[:count])
        chosen = [passage for turn in zip_longest(*openings) for passage in turn if passage][:count]
        return [Hit(passage, 1 / turn, {"survey": 1 / turn}) for turn, passage in enumerate(chosen, 1)]


def tool(contract: Contract) -> Tool:
    models = (model.tool(RETRIEVE).version for model in contract.models("en") if model and contract.uses_models)
    return Tool(name=RETRIEVE, version=", ".join([f"{contract.mode} {_RANKING_REVISION}", *models]))


def tools(contract: Contract) -> tuple[Tool, ...]:
    return (tool(contract), contract.retriever.tool()) if contract.retriever else (tool(contract),)


def retrieve(
    library: Library,
    calls: Recorder,
    query: str,
    contract: Contract,
    scope: str | None = None,
    examples: Sequence[str] = (),
) -> list[Hit]:
    """The best passages in scope. An empty query gives a survey: opening passages, spread over the documents."""
    chosen = None
    if contract.retriever and query.strip():
        passages = chosen_passages(
            contract.retriever,
            library.functions,
            library.dataset,
            calls,
            query,
            contract.top_k,
            scope,
        )
        # Such a retriever gives only an order. These scores keep it, and say nothing of how good a passage is.
        chosen = [Hit(passage, 1 / rank, {"rank": 1 / rank}) for rank, passage in enumerate(passages, 1)]

    def act() -> Json:
        hits = library.search(query, contract, scope, examples) if chosen is None else chosen
        numbers: dict[str, int] = {}
        for hit in hits:
            library.remember(hit.passage.document).keep(calls.blobs)
            numbers.setdefault(hit.passage.document.id, len(numbers))
        rows = [[numbers[hit.passage.document.id], hit.passage.number, hit.score, hit.why] for hit in hits]
        return {"documents": list(numbers), "hits": rows}

    terms = contract.model_dump(mode="json", exclude={"embedder"})
    request = {"query": query, "contract": terms, "documents": library.fingerprint(scope), "examples": list(examples)}
    shown = {"mode": contract.name, "top_k": contract.top_k, "scope": scope}
    receipt = calls.call(Call(tool(contract), request, shown), act)
    return enforce_contract(contract, recorded_hits(receipt, lambda name: library.recall(calls.blobs, name)))


def enforce_contract(contract: Contract, hits: list[Hit]) -> list[Hit]:
    """The hits, if they keep the contract: at most top-k distinct passages, in its total order."""
    order = [(-hit.score, hit.passage.document.source, hit.passage.number) for hit in hits]
    breaches = {
        f"more than {contract.top_k} passages": len(hits) > contract.top_k,
        "a passage twice": len({key[1:] for key in order}) < len(order),
        "passages out of order": order != sorted(order),
    }
    for breach, found in breaches.items():
        if found:
            raise CanonError("retrieval_contract", f"Retrieval broke its {contract.name} contract: it gave {breach}.")
    return hits
