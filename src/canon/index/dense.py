"""The meaning of windows, as vectors. Each window is embedded once, and kept in memory and in the cache."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np

from canon.core.canonical import fingerprint
from canon.core.progress import Progress
from canon.index.postings import Array
from canon.index.windows import Window
from canon.ingest import cache
from canon.models.local import inference
from canon.models.local.catalog import CONVERSION, PASSAGE_PREFIXES, QUERY_PREFIXES, Model
from canon.models.local.hub import pull

_KEPT_WINDOWS = 20_000
_BATCH_WINDOWS = 64


class Vectors:
    """Threads may share one."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._lock = threading.Lock()
        self._kept: dict[tuple[Model, Window], Array] = {}

    def of(self, windows: Sequence[Window], model: Model) -> list[Array]:
        """For each window, its own vector and then one for each of its passages, all from one reading."""
        with self._lock:
            if len(self._kept) > _KEPT_WINDOWS:
                self._kept.clear()
            lacking = {window: _key(model, window) for window in windows if (model, window) not in self._kept}
            stored = cache.get_many(lacking.values()) if lacking else {}
            stored |= self._embed({key: window for window, key in lacking.items() if key not in stored}, model)
            for window, key in lacking.items():
                self._kept[model, window] = np.frombuffer(stored[key], "<f2").reshape(len(window.passages) + 1, -1)
            return [self._kept[model, window] for window in windows]

    def _embed(self, windows: dict[str, Window], model: Model) -> dict[str, bytes]:
        if not windows:
            return {}
        pull(model, self._progress)
        keys = list(windows)
        made: dict[str, bytes] = {}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for at in range(0, len(keys), _BATCH_WINDOWS):
                batch = keys[at : at + _BATCH_WINDOWS]
                vectors = pool.map(partial(_content, model), [windows[key] for key in batch])
                contents = dict(zip(batch, vectors, strict=True))
                cache.put(contents)
                made |= contents
                if len(keys) > _BATCH_WINDOWS:
                    self._progress("Embedding passages", len(made), len(keys))
        return made


def query_vector(model: Model, query: str, examples: tuple[str, ...]) -> Array:
    """The question's vector, plus that of the examples."""
    vector: Array = inference.embed(model, QUERY_PREFIXES.get(model.name, "") + query)[0]
    if examples:
        vector = vector + examples_vector(model, examples)
    return vector / float(np.linalg.norm(vector))


@lru_cache(maxsize=1024)
def examples_vector(model: Model, examples: tuple[str, ...]) -> Array:
    prefix = PASSAGE_PREFIXES.get(model.name, "")
    mean: Array = np.mean([inference.embed(model, prefix + example)[0] for example in examples], axis=0)
    return mean / float(np.linalg.norm(mean))


def cosines(rows: Array, vector: Array) -> Array:
    """Unlike a matrix product, einsum adds in one order whatever the number of rows or threads."""
    found: Array = np.einsum("ij,j->i", rows.astype(np.float32), vector)
    return found.astype(float)


def _key(model: Model, window: Window) -> str:
    return f"vectors {fingerprint([model.tool('embed').version, CONVERSION, window.text, window.layout.ranges])}"


def _content(model: Model, window: Window) -> bytes:
    opening = PASSAGE_PREFIXES.get(model.name, "") + window.opening
    parts = [(len(opening) + start, len(opening) + end) for start, end in window.layout.ranges]
    return inference.embed(model, opening + window.layout.text, parts).astype("<f2").tobytes()
