import json

import numpy as np
import pytest

from canon.models.local.catalog import RERANK
from canon.models.local.hub import pull

WIDTH = 16


@pytest.fixture(scope="session")
def checkpoint():
    """The files of a BERT reranker with one narrow layer of random weights, and the real tokenizer."""
    config = json.loads((pull(RERANK) / "config.json").read_bytes())
    config |= {"hidden_size": WIDTH, "num_attention_heads": 2, "num_hidden_layers": 1}
    layer = "encoder.layer.0"
    tables = {"word": config["vocab_size"], "position": 512, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, WIDTH) for name, rows in tables.items()}
    matrices = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
    matrices += [f"{name}.dense" for name in (f"{layer}.attention.output", f"{layer}.intermediate", f"{layer}.output")]
    shapes |= {f"{name}.weight": (WIDTH, WIDTH) for name in (*matrices, "pooler.dense")}
    shapes["classifier.weight"] = (1, WIDTH)
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.{part}": (WIDTH,) for part in ("weight", "bias")}
    header, data, random = {}, b"", np.random.default_rng(1)
    for name, shape in shapes.items():
        tensor = random.normal(size=shape).astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + len(tensor)]}
        data += tensor
    head = json.dumps(header).encode()
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": (pull(RERANK) / "tokenizer.json").read_bytes(),
        "model.safetensors": len(head).to_bytes(8, "little") + head + data,
    }
