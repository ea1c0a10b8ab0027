"""Runs the encoders: models that rank, embed or classify a text.

Each input runs alone and unpadded, so its result depends on nothing else in the call. One that is longer than a
model's 512 tokens runs in overlapping pieces, so that none of it goes unread.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from canon.core.errors import ContractError
from canon.models.local.catalog import GRAPH, Model
from canon.models.local.sessions import Floats, Loaded, loaded


class Entailment(NamedTuple):
    """Probabilities, which sum to one."""

    entailment: float
    neutral: float
    contradiction: float


@lru_cache(maxsize=4096)
def rerank(model: Model, query: str, text: str) -> float:
    """How well the text answers the query, as a logit."""
    ready = loaded(model)
    return max(float(_run(ready, piece, "logits")[-1]) for piece in ready.pieces(query, text))


@lru_cache(maxsize=4096)
def entail(model: Model, premise: str, hypothesis: str) -> Entailment:
    """Whether the one implies or rules out the other. Of a long premise, the piece that is least neutral decides."""
    ready = loaded(model)
    labels = {label.lower(): int(number) for number, label in ready.config.get("id2label", {}).items()}
    if sorted(labels) != sorted(Entailment._fields):
        raise _wrong_role(model, f"the labels {', '.join(Entailment._fields)}")

    def judge(piece: Encoding) -> Entailment:
        logits = _run(ready, piece, "logits").astype(np.float64)
        odds = np.exp(logits - logits.max())
        return Entailment(*(float(odds[labels[label]] / odds.sum()) for label in Entailment._fields))

    return min(map(judge, ready.pieces(premise, hypothesis)), key=lambda found: found.neutral)


def embed(model: Model, text: str, parts: Sequence[tuple[int, int]] = ()) -> Floats:
    """A row of length one for the text, the mean of its tokens' vectors; then one for each range of its characters."""
    ready = loaded(model)
    pieces = ready.pieces(text)
    vectors = np.concatenate([_run(ready, piece, "last_hidden_state") for piece in pieces])
    ends = np.array([end for piece in pieces for _, end in piece.offsets])
    sums = np.stack(
        [vectors.sum(axis=0), *(vectors[(start < ends) & (ends <= end)].sum(axis=0) for start, end in parts)]
    )
    unit: Floats = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return unit


def _run(ready: Loaded, tokens: Encoding, output: str) -> Floats:
    session = ready.sessions[GRAPH]
    if output not in {given.name for given in session.get_outputs()}:
        raise _wrong_role(ready.model, f"the output {output}")
    known = {"input_ids": tokens.ids, "token_type_ids": tokens.type_ids, "attention_mask": tokens.attention_mask}
    feed = {given.name: np.array([known[given.name]], np.int64) for given in session.get_inputs()}
    return np.asarray(session.run([output], feed)[0][0])


def _wrong_role(model: Model, needs: str) -> ContractError:
    return ContractError("model_wrong_role", f"{model.name} cannot do this job, which needs a model with {needs}.")
