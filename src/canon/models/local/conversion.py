"""Turns a downloaded checkpoint into the graphs and the 8-bit weights that Canon runs."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from canon.core.errors import ContractError
from canon.models.local import bert, t5
from canon.models.local.catalog import DECODER, GRAPH, INTEGERS, Model
from canon.models.local.graph import Checkpoint, Graph

ADAPTERS = Path(__file__).with_name("adapters")


def convert(folder: Path, model: Model) -> None:
    try:
        checkpoint = Checkpoint(folder, _adapter(model))
        is_t5 = checkpoint.config["model_type"] == "t5"
        builders: dict[str, Callable[[Graph], bytes]] = (
            {GRAPH: t5.encoder, DECODER: t5.decoder} if is_t5 else {GRAPH: bert.build}
        )
        with (folder / INTEGERS).open("wb") as weights:
            for file, build in builders.items():
                (folder / file).write_bytes(build(Graph(checkpoint, weights)))
    except (KeyError, ValueError) as error:
        raise ContractError(
            "model_unsupported",
            f"{model.name} is not a BERT, RoBERTa, DeBERTa-v3 or Flan-T5 checkpoint that Canon can read ({error!r}). "
            f"Export it to ONNX, and name a folder that holds the {GRAPH}.",
        ) from error


def _adapter(model: Model) -> dict[str, NDArray[np.float16]]:
    if model.adapter is None:
        return {}
    if not (path := ADAPTERS / f"{model.adapter}.npz").exists():
        raise ContractError("model_not_found", f"This version of Canon has no adapter '{model.adapter}'.")
    with np.load(path) as file:
        return dict(file)
