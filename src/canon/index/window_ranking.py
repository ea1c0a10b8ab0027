"""Ranks windows by their words and their meaning, reranks the best, and gives the best passage of each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from canon.core.progress import Progress
from canon.index.contract import Contract, Hit, Mode, share_models
from canon.index.dense import Vectors, cosines, examples_vector, query_vector
from canon.index.lexical import document_scores, lexical_scores
from canon.index.names import Names
from canon.index.postings import Array
from canon.index.ranking import DECIMALS, best
from canon.index.shards import Shard
from canon.index.windows import Window, window_of, windows
from canon.models.local import inference
from canon.models.local.hub import pull
from canon.record.documents import Document
from canon.text.markup import plain

_SPREAD = 12
"""Cosines are measured from the best window's down to that of the window in this place."""
_PASSAGES_A_WINDOW = 4
_PREAMBLE_BYTES = 300
_CONSIDERED = 4
"""For each window that is reranked, this many are first checked for copies and for other parties' names."""


@dataclass(eq=False)
class _Scored:
    window: Window
    by_passage: Array
    """Picks the passage that stands for the window."""
    why: dict[str, float] = field(default_factory=dict)

    @property
    def total(self) -> float:
        return round(math.fsum(self.why.values()), DECIMALS)

    @property
    def hit(self) -> Hit:
        passage = self.window.passages[int(self.by_passage.argmax())]
        return Hit(passage, self.total, {name: round(part, DECIMALS) for name, part in self.why.items()})


@dataclass(frozen=True)
class WindowRanker:
    shards: Sequence[Shard]
    contract: Contract
    document: Callable[[str], Document]
    vectors: Vectors
    progress: Progress

    @property
    def embeds_all(self) -> bool:
        size = sum(shard.size for shard in self.shards)
        return self.contract.mode is not Mode.LEXICAL and size <= self.contract.embed_all_bytes

    def prepare(self, language: str) -> None:
        """Embeds what every search in this language will need."""
        embedder, _ = self.contract.models(language)
        if embedder and self.embeds_all:
            shards = (shard for shard in self.shards if share_models(shard.language, language))
            self.vectors.of([window for shard in shards for window, _ in self._windows(shard)], embedder)

    def rank(self, query: str, examples: tuple[str, ...]) -> list[Hit]:
        contract = self.contract
        words = self._words(query, examples)
        leading = best(self.shards, [{"words": scores} for scores in words], contract.shortlist * _PASSAGES_A_WINDOW)
        largest = max(self.shards, key=lambda shard: shard.size)
        language = self.document(leading[0].source).outline.language if leading else largest.language
        embedder, reranker = contract.models(language)
        places = [(ranked.source, ranked.number) for ranked in leading]
        pool = self._everything(words) if self.embeds_all else self._shortlist(words, places)
        pool = [scored for scored in pool if share_models(scored.window.document.outline.language, language)]
        if not pool:
            return []
        share = {Mode.LEXICAL: 0, Mode.DENSE: 1, Mode.HYBRID: contract.dense_share}[contract.mode]
        top = max(float(scored.by_passage.max()) for scored in pool) or 1
        for scored in pool:
            scored.by_passage = scored.by_passage * (1 - share) / top
            scored.why = {"words": float(scored.by_passage.max())} if share < 1 else {}
        if embedder:
            pull(embedder, self.progress)
            vectors = self.vectors.of([scored.window for scored in pool], embedder)
            _add_meaning(pool, vectors, query_vector(embedder, query, examples), share)
            if examples:
                _add_likeness(pool, vectors, examples_vector(embedder, examples), contract.likeness_weight)
        if not reranker:
            return [scored.hit for scored in _ordered(pool)[: contract.top_k]]
        pull(reranker, self.progress)
        count = max(contract.reranked, contract.top_k)
        openings = [scored for scored in pool if scored.window.passages[0].span[0] < _PREAMBLE_BYTES]
        pool = _ordered(pool)[: count * _CONSIDERED]
        names = Names.of(query, (scored.window.document for scored in pool))
        for scored in pool:
            scored.why["other_party"] = -contract.other_party_weight * names.distance(scored.window.document)
        first = _ordered(pool)[0].window.document
        pool = _without_copies(_ordered(pool))[:count]
        # The best document's preamble is reranked too: it names the parties and the date in words that no query uses.
        pool += [scored for scored in openings if scored.window.document is first and scored not in pool]
        for scored in pool:
            logit = inference.rerank(reranker, query, scored.window.text)
            scored.why["relevance"] = contract.relevance_part(logit)
        return [scored.hit for scored in _ordered(pool)[: contract.top_k]]

    def _words(self, query: str, examples: tuple[str, ...]) -> list[Array]:
        """By shard. A passage gains by words of the query that its document has elsewhere."""
        pairs = zip(self._bm25(query), document_scores(self.shards, query), strict=True)
        scores = [own * (0.5 + 0.5 * whole) for own, whole in pairs]
        if not examples:
            return scores
        alike = self._bm25(" ".join(examples))
        return [a + b for a, b in zip(_scaled(scores), _scaled(alike), strict=True)]

    def _bm25(self, text: str) -> list[Array]:
        return [sum(named.values(), np.zeros(1)) for named in lexical_scores(self.shards, text, self.contract)]

    def _everything(self, words: Sequence[Array]) -> list[_Scored]:
        pairs = zip(self.shards, words, strict=True)
        return [_Scored(window, scores[places]) for shard, scores in pairs for window, places in self._windows(shard)]

    def _shortlist(self, words: Sequence[Array], leading: Sequence[tuple[str, int]]) -> list[_Scored]:
        found: dict[tuple[str, int], _Scored] = {}
        for source, number in leading:
            if len(found) == self.contract.shortlist:
                break
            window = window_of(self.document(source).passages[number], self.contract.window_bytes)
            shard, scores = next(pair for pair in zip(self.shards, words, strict=True) if source in pair[0].firsts)
            found.setdefault((source, window.passages[0].number), _Scored(window, scores[_places(shard, window)]))
        return list(found.values())

    def _windows(self, shard: Shard) -> list[tuple[Window, Array]]:
        size = self.contract.window_bytes
        if size not in shard.windows:
            made = (window for source in shard.sources for window in windows(self.document(source), size))
            shard.windows[size] = [(window, _places(shard, window)) for window in made]
        return shard.windows[size]


def _places(shard: Shard, window: Window) -> Array:
    """The numbers that the window's passages have in the shard."""
    return np.array([shard.firsts[window.document.source] + passage.number for passage in window.passages])


def _scaled(scores: Sequence[Array]) -> list[Array]:
    top = max(float(each.max()) for each in scores) or 1
    return [each / top for each in scores]


def _add_meaning(pool: Sequence[_Scored], vectors: Sequence[Array], wanted: Array, share: float) -> None:
    """A window counts by its own cosine and its best passage's. Models differ in how far cosines spread."""
    found = _by_window(vectors, wanted)
    means = [(each[0] + each[1:].max()) / 2 for each in found]
    ranked = sorted(means, reverse=True)
    spread = max(2 * (ranked[0] - ranked[min(_SPREAD, len(ranked) - 1)]), 0.05)
    for scored, mean, each in zip(pool, means, found, strict=True):
        scored.why["meaning"] = float(share * (1 + (mean - ranked[0]) / spread))
        scored.by_passage = scored.by_passage + share * each[1:] / spread


def _add_likeness(pool: Sequence[_Scored], vectors: Sequence[Array], wanted: Array, weight: float) -> None:
    found = [each[1:] for each in _by_window(vectors, wanted)]
    usual = np.median([each.max() for each in found])
    for scored, each in zip(pool, found, strict=True):
        scored.why["likeness"] = float(weight * (each.max() - usual))
        scored.by_passage = scored.by_passage + weight * each


def _by_window(vectors: Sequence[Array], wanted: Array) -> list[Array]:
    return np.split(cosines(np.concatenate(vectors), wanted), np.cumsum([len(rows) for rows in vectors])[:-1])


def _ordered(pool: Sequence[_Scored]) -> list[_Scored]:
    return sorted(pool, key=lambda s: (-s.total, s.window.document.source, s.window.passages[0].number))


def _without_copies(pool: Sequence[_Scored]) -> list[_Scored]:
    """Where several documents say the same, the best stands for all, so that copies cannot crowd out a dissenter."""
    said_by: dict[str, str] = {}
    kept = []
    for scored in pool:
        passage = scored.hit.passage
        words = plain(f"{passage.lead_in} {passage.text}").casefold()
        said = words if len(words) > 30 else scored.window.layout.text
        if said_by.setdefault(said, passage.document.source) == passage.document.source:
            kept.append(scored)
    return kept
