"""BM25 of a sentence, plus BM25 of its paragraph with the title, headings and lead-in that it stands under.

The statistics are those of the documents in scope, so no document outside a scope changes a ranking inside it.
"""

import math
from collections.abc import Sequence

import numpy as np

from canon.index.contract import Contract
from canon.index.postings import Array, Field, term_hash
from canon.index.shards import Shard
from canon.text.words import stemmer, words

# Documents seldom ask questions, so BM25 would take these words for rare and telling ones.
_QUESTION_WORDS = {
    "ar": "ما ماذا متى أين كيف لماذا كم هل",
    "de": "was wer wen wem wessen wann wo warum wie viel viele welche welchem welchen welcher welches",
    "el": "τι ποιος ποια ποιο ποιοι ποιες ποιον πότε πού πώς γιατί πόσο πόσα πόσοι πόσες",
    "en": "what which who whom whose when where why how many much do does did",
    "es": "qué cuál cuáles quién quiénes cuándo dónde cómo cuánto cuánta cuántos cuántas",
    "fr": "quoi quel quelle quels quelles qui quand où pourquoi comment combien",
    "hi": "क्या कौन किस किसने किसे कब कहाँ कहां क्यों कैसे कितना कितने कितनी",
    "it": "cosa quale quali chi quando dove perché come quanto quanta quanti quante",
    "ja": "何 誰 いつ どこ なぜ どの どう",
    "nl": "wat wie welk welke wanneer waar waarom hoe hoeveel",
    "pt": "qual quais quem quando onde como quanto quanta quantos quantas",
    "ro": "ce cine când unde cum cât câte câți",
    "ru": "что кто кого когда где почему как сколько какой какая какое какие каком какого какую",
    "th": "อะไร ใคร ใด ไหน เมื่อไร ทำไม อย่างไร กี่ เท่าไร",
    "tr": "ne nedir kim kimdir hangi nerede neden nasıl kaç",
    "vi": "gì ai nào đâu nhiêu",
    "zh": "什么 谁 哪 哪个 哪些 哪里 哪一 多少 为什么 如何 怎么 何时 时候",
}


def lexical_scores(shards: Sequence[Shard], query: str, contract: Contract) -> list[dict[str, Array]]:
    """For each shard, the named parts of its passages' scores."""
    ranges = _term_ranges(shards, query)
    sentences = _bm25([shard.postings.sentences for shard in shards], ranges, contract.sentence_k1, contract.sentence_b)
    paragraphs = _bm25([shard.postings.paragraphs for shard in shards], ranges, contract.bm25_k1, contract.bm25_b)
    parts = []
    for shard, sentence, paragraph in zip(shards, sentences, paragraphs, strict=True):
        weight = shard.weights
        parts.append({"sentence": sentence * weight, "paragraph": paragraph[shard.postings.paragraph_of] * weight})
    return parts


def document_scores(shards: Sequence[Shard], query: str) -> list[Array]:
    """For each passage, the share of the query's words that its whole document holds. Rare words count for more."""
    holders = []
    for shard, found in zip(shards, _term_ranges(shards, query), strict=True):
        postings, field = shard.postings, shard.postings.paragraphs
        openings = postings.paragraph_of[postings.firsts[:-1]]
        units = (field.units[field.starts[first] : field.starts[last]] for first, last in found.T)
        holders.append([np.unique(openings.searchsorted(each, "right") - 1) for each in units])
    total = sum(len(shard.sources) for shard in shards)
    counts = [sum(map(len, term)) for term in zip(*holders, strict=True)]
    rarity = [_rarity(count, total) if count else 0 for count in counts]
    scores = []
    for shard, terms in zip(shards, holders, strict=True):
        held = np.zeros(len(shard.sources))
        for documents, weight in zip(terms, rarity, strict=True):
            held[documents] += weight
        scores.append(np.repeat(held / (sum(rarity) or 1), np.diff(shard.postings.firsts)))
    return scores


def _term_ranges(shards: Sequence[Shard], query: str) -> list[Array]:
    languages = sorted({shard.language for shard in shards})
    distinct = sorted({tuple(stemmer(language)(word) for language in languages) for word in _sought(query, languages)})
    hashes = {
        language: np.array([term_hash(stems[column]) for stems in distinct], np.uint64)
        for column, language in enumerate(languages)
    }
    return [_ranges(shard.postings.vocabulary, hashes[shard.language]) for shard in shards]


def _sought(query: str, languages: list[str]) -> list[str]:
    """The query's words, less those that only ask. "WHO" in capitals is a name."""
    asking = {word for language in languages for word in _QUESTION_WORDS.get(language, "").casefold().split()}
    asking -= set(words(" ".join(part for part in query.split() if part.isupper() and not query.isupper())))
    found = words(query)
    return [word for word in found if word not in asking] or found


def _ranges(vocabulary: Array, hashes: Array) -> Array:
    """Where each term starts and ends in the vocabulary: one place wide, or none if it is not there."""
    return np.stack([vocabulary.searchsorted(hashes, "left"), vocabulary.searchsorted(hashes, "right")])


def _rarity(count: int, total: int) -> float:
    """BM25's inverse document frequency, for a term that `count` of `total` units hold."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def _bm25(fields: list[Field], ranges: list[Array], k1: float, b: float) -> list[Array]:
    bounds = [field.starts[found] for field, found in zip(fields, ranges, strict=True)]
    total = sum(len(field.lengths) for field in fields)
    mean_length = max(1, sum(int(field.lengths.sum()) for field in fields)) / total
    holding = np.sum([ends - starts for starts, ends in bounds], axis=0).tolist()
    rarity = np.array([_rarity(count, total) for count in holding])
    scores = []
    for field, (starts, ends) in zip(fields, bounds, strict=True):
        sizes = ends - starts
        picked = np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())  # Each term's postings in turn.
        units, counts = field.units[picked], field.counts[picked].astype(float)
        saturation = counts * (k1 + 1) / (counts + k1 * (1 - b + b * field.lengths[units] / mean_length))
        scores.append(np.bincount(units, np.repeat(rarity, sizes) * saturation, len(field.lengths)))
    return scores
