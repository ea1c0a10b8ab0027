"""Exact search by meaning: the cosine of the query with each passage, and with the paragraph around it."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from canon.core.canonical import fingerprint
from canon.core.progress import Progress
from canon.index.postings import Array
from canon.index.shards import Shard
from canon.ingest import cache
from canon.ingest.dataset import Dataset
from canon.models.local.catalog import Model
from canon.models.local.hub import pull
from canon.models.local.inference import embed
from canon.record.documents import Document

_PARAGRAPH_WEIGHT = 0.5
_BATCH_PASSAGES = 64


def dense_scores(shards: Sequence[Shard], query: str, model: Model) -> list[dict[str, Array]]:
    wanted = embed(model, [query])[0]
    parts = []
    for shard in shards:
        # Unlike a matrix product, einsum adds in one order whatever the number of rows or threads.
        cosines = np.einsum("ij,j->i", shard.vectors[model], wanted).astype(float)
        paragraph = shard.postings.paragraph_of
        around = (np.bincount(paragraph, cosines) / np.bincount(paragraph))[paragraph]
        weight = shard.weights
        parts.append({"meaning": cosines * weight, "paragraph_meaning": _PARAGRAPH_WEIGHT * around * weight})
    return parts


def add_vectors(shards: Sequence[Shard], dataset: Dataset, model: Model, progress: Progress) -> None:
    lacking = [shard for shard in shards if model not in shard.vectors]
    if not lacking:
        return
    pull(model, progress)
    done, total = 0, sum(len(shard.weights) for shard in lacking)
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for shard in lacking:
            batches = (batch for document in dataset.documents(shard.sources) for batch in _batches(document))
            rows = []
            for vectors in pool.map(partial(_vectors, model), batches):
                rows.append(vectors)
                progress("Embedding passages", done := done + len(vectors), total)
            shard.vectors[model] = np.concatenate(rows)
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(document: Document) -> Iterator[list[str]]:
    texts = [" ".join(f"{passage.lead_in} {passage.text}".split()) for passage in document.passages]
    return (texts[at : at + _BATCH_PASSAGES] for at in range(0, len(texts), _BATCH_PASSAGES))


def _vectors(model: Model, texts: list[str]) -> Array:
    key = f"vectors {fingerprint([model.tool('embed').version, texts])}"
    if (content := cache.get(key)) is None:
        content = embed(model, texts).astype("<f4").tobytes()
        cache.put({key: content})
    return np.frombuffer(content, "<f4").reshape(len(texts), -1)
