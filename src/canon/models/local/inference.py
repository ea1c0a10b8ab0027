"""Runs the local models on ONNX Runtime.

Each input runs alone and unpadded, so its result depends on nothing else in the call. Input beyond a model's 512
tokens is cut off, the longer text of a pair first.
"""

import json
import os
import threading
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from canon.core.errors import CanonError, ContractError
from canon.core.settings import settings
from canon.models.local.catalog import CONFIG, GRAPH, TOKENIZER, Model
from canon.models.local.hub import pull

Floats = NDArray[np.float32]

_LONGEST_INPUT = 512
_LONGEST_ANSWER = 40
_loading = threading.Lock()


class Answer(NamedTuple):
    start: int
    end: int
    """`text[start:end]` is the answer."""
    score: float


class Extraction(NamedTuple):
    answers: list[Answer]
    """Best first. No two overlap."""
    no_answer: float
    """The score of "this text does not say", on the answers' scale."""


class Entailment(NamedTuple):
    """Probabilities, which sum to one."""

    entailment: float
    neutral: float
    contradiction: float


def rerank(model: Model, query: str, texts: Sequence[str]) -> list[float]:
    """How well each text answers the query, as a logit."""
    loaded = _loaded(model)
    return [float(loaded.run(loaded.encode(query, text), "logits")[0][-1]) for text in texts]


def read(model: Model, question: str, text: str, limit: int = 3) -> Extraction:
    """The spans of the text most likely to answer the question."""
    loaded = _loaded(model)
    tokens = loaded.encode(question, text)
    starts, ends = loaded.run(tokens, "start_logits", "end_logits")
    offsets = tokens.offsets
    usable = [part == 1 and bool(text[a:b].strip()) for part, (a, b) in zip(tokens.sequence_ids, offsets, strict=True)]
    allowed = np.tril(np.triu(np.outer(usable, usable)), _LONGEST_ANSWER)
    scores = np.where(allowed, starts[:, None] + ends, -np.inf)
    answers: list[Answer] = []
    while len(answers) < limit and np.isfinite(scores.max()):
        first, last = divmod(int(scores.argmax()), len(starts))
        start, end = offsets[first][0], offsets[last][1]
        answers.append(Answer(end - len(text[start:end].lstrip()), end, float(scores[first, last])))
        scores[: last + 1, first:] = -np.inf
    return Extraction(answers, float(starts[0] + ends[0]))


def entail(model: Model, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
    """For each premise and hypothesis, whether the one implies or rules out the other."""
    loaded = _loaded(model)
    if sorted(loaded.labels) != sorted(Entailment._fields):
        raise _wrong_role(model, f"the labels {', '.join(Entailment._fields)}")
    results = []
    for premise, hypothesis in pairs:
        logits = loaded.run(loaded.encode(premise, hypothesis), "logits")[0].astype(np.float64)
        odds = np.exp(logits - logits.max())
        results.append(Entailment(*(float(odds[loaded.labels[label]] / odds.sum()) for label in Entailment._fields)))
    return results


def embed(model: Model, texts: Sequence[str]) -> Floats:
    """One row of length one for each text: the mean of its tokens' vectors."""
    loaded = _loaded(model)
    vectors = np.zeros((len(texts), loaded.width), np.float32)
    for row, text in enumerate(texts):
        mean = loaded.run(loaded.encode(text), "last_hidden_state")[0].mean(axis=0)
        vectors[row] = mean / np.linalg.norm(mean)
    return vectors


class _Loaded:
    def __init__(self, model: Model) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        folder = pull(model)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = settings().model_threads
        # Threads that spin while they wait take the cores from other workers.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            config = json.loads((folder / CONFIG).read_bytes())
            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self.session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        except Exception as error:  # Neither library has an error class of its own to catch.
            raise CanonError(
                "model_unreadable",
                f"Cannot load the model {model.name} from {folder}: {error}. Name another, or use `--reader lexical`.",
            ) from error
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(_LONGEST_INPUT, config.get("max_position_embeddings", _LONGEST_INPUT)))
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.
        self.model = model
        self.width: int = config.get("hidden_size") or config.get("dim", 0)
        self.labels = {label.lower(): int(number) for number, label in config.get("id2label", {}).items()}
        self.inputs = [given.name for given in self.session.get_inputs()]
        self.outputs = {given.name for given in self.session.get_outputs()}

    def encode(self, text: str, pair: str | None = None) -> Encoding:
        return self.tokenizer.encode(text, pair)

    def run(self, tokens: Encoding, *outputs: str) -> list[Floats]:
        if not self.outputs.issuperset(outputs):
            raise _wrong_role(self.model, f"the outputs {', '.join(outputs)}")
        given = {"input_ids": tokens.ids, "token_type_ids": tokens.type_ids, "attention_mask": tokens.attention_mask}
        feed = {name: np.array([given[name]], np.int64) for name in self.inputs}
        return [batch[0] for batch in self.session.run(outputs, feed)]


_load_once = cache(_Loaded)


def _loaded(model: Model) -> _Loaded:
    with _loading:
        return _load_once(model)


def _wrong_role(model: Model, needs: str) -> ContractError:
    return ContractError("model_wrong_role", f"{model.name} cannot do this job, which needs a model with {needs}.")
