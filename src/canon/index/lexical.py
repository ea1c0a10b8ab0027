"""BM25 of a sentence, plus BM25 of its paragraph with the title, headings and lead-in that it stands under.

The statistics are those of the documents in scope, so no document outside a scope changes a ranking inside it.
"""

import math
from collections.abc import Sequence

import numpy as np

from canon.index.contract import Contract
from canon.index.postings import Array, Field, term_hash
from canon.index.shards import Shard
from canon.ingest.words import terms

_HEADING_WEIGHT = 0.5
"""A heading is short and says little, so by itself it would outrank the text under it."""


def lexical_scores(shards: Sequence[Shard], query: str, contract: Contract) -> list[dict[str, Array]]:
    """For each shard, the named parts of its passages' scores."""
    languages = sorted({shard.language for shard in shards})
    distinct = sorted(set(zip(*(terms(query, language) for language in languages), strict=True)))
    hashes = {
        language: np.array([term_hash(stems[column]) for stems in distinct], np.uint64)
        for column, language in enumerate(languages)
    }
    ranges = [_ranges(shard.postings.vocabulary, hashes[shard.language]) for shard in shards]
    sentences = _bm25([shard.postings.sentences for shard in shards], ranges, contract)
    paragraphs = _bm25([shard.postings.paragraphs for shard in shards], ranges, contract)
    parts = []
    for shard, sentence, paragraph in zip(shards, sentences, paragraphs, strict=True):
        weight = np.where(shard.postings.is_heading, _HEADING_WEIGHT, 1.0)
        parts.append({"sentence": sentence * weight, "paragraph": paragraph[shard.postings.paragraph_of] * weight})
    return parts


def _ranges(vocabulary: Array, hashes: Array) -> Array:
    """Where each term starts and ends in the vocabulary: one place wide, or none if it is not there."""
    return np.stack([vocabulary.searchsorted(hashes, "left"), vocabulary.searchsorted(hashes, "right")])


def _bm25(fields: list[Field], ranges: list[Array], contract: Contract) -> list[Array]:
    bounds = [field.starts[found] for field, found in zip(fields, ranges, strict=True)]
    total = sum(len(field.lengths) for field in fields)
    mean_length = max(1, sum(int(field.lengths.sum()) for field in fields)) / total
    holding = np.sum([ends - starts for starts, ends in bounds], axis=0).tolist()
    rarity = np.array([math.log(1 + (total - count + 0.5) / (count + 0.5)) for count in holding])
    k1, b = contract.bm25_k1, contract.bm25_b
    scores = []
    for field, (starts, ends) in zip(fields, bounds, strict=True):
        sizes = ends - starts
        picked = np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        units, counts = field.units[picked], field.counts[picked].astype(float)
        saturation = counts * (k1 + 1) / (counts + k1 * (1 - b + b * field.lengths[units] / mean_length))
        scores.append(np.bincount(units, np.repeat(rarity, sizes) * saturation, len(field.lengths)))
    return scores
