"""Loads each local model into ONNX Runtime, once a process."""

import json
import os
import threading
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from canon.core.errors import CanonError
from canon.core.settings import settings
from canon.models.local.catalog import CONFIG, DECODER, GRAPH, TOKENIZER, Model
from canon.models.local.hub import pull

Floats = NDArray[np.float32]

_LONGEST_INPUT = 512
_OVERLAP = 48
_loading = threading.Lock()


def open_session(graph: os.PathLike[str] | bytes, plans_memory: bool = True) -> Any:
    """`plans_memory` lets the runtime keep a layout of its memory for each shape of input that it meets."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = settings().model_threads
    options.enable_mem_pattern = plans_memory
    # Threads that spin while they wait take the cores from other workers.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Loaded:
    def __init__(self, model: Model) -> None:
        folder = pull(model)
        try:
            self.config: dict[str, Any] = json.loads((folder / CONFIG).read_bytes())
            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self.sessions = {name: open_session(folder / name) for name in (GRAPH, DECODER) if (folder / name).exists()}
        except Exception as error:  # Neither library has an error class of its own to catch.
            raise CanonError(
                "model_unreadable",
                f"Cannot load the model {model.name} from {folder}: {error}. Name another, or use `--reader lexical`.",
            ) from error
        self.model = model
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.

    def pieces(self, text: str, pair: str | None = None) -> list[Encoding]:
        """The input for an encoder: whole if it fits, else in overlapping pieces that hold all of it between them."""
        tokenizer = self.tokenizer
        longest = min(_LONGEST_INPUT, self.config.get("max_position_embeddings", _LONGEST_INPUT))
        room = longest - tokenizer.num_special_tokens_to_add(pair is not None)
        first = tokenizer.encode(text, add_special_tokens=False)
        if pair is None:
            return [tokenizer.post_process(piece) for piece in self._cut(text, first, room)]
        second = tokenizer.encode(pair, add_special_tokens=False)
        firsts = self._cut(text, first, max(room - len(second), room // 2))
        seconds = self._cut(pair, second, max(room - len(first), room // 2))
        return [tokenizer.post_process(one, other) for one in firsts for other in seconds]

    def _cut(self, text: str, tokens: Encoding, room: int) -> list[Encoding]:
        if len(tokens) <= room:
            return [tokens]
        pieces = []
        for start in range(0, len(tokens) - _OVERLAP, room - _OVERLAP):
            piece = self.tokenizer.encode(text, add_special_tokens=False)
            piece.truncate(len(tokens) - start, direction="left")
            piece.truncate(room)
            pieces.append(piece)
        return pieces


_load_once = cache(Loaded)


def loaded(model: Model) -> Loaded:
    with _loading:
        return _load_once(model)
