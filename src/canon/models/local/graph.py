"""Writes the ONNX graph of a BERT, RoBERTa or DeBERTa-v3 checkpoint, for one unpadded input at a time.

The graph holds no weights: it points into the safetensors file beside it, which the runtime maps into memory.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from canon.core.errors import ContractError
from canon.models.local.catalog import CONFIG, GRAPH, WEIGHTS

_NUMBER_TYPES = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "BF16": TensorProto.BFLOAT16}
_INPUTS = ("input_ids", "token_type_ids")
_PREFIXES = {"bert": "bert.", "roberta": "roberta.", "xlm-roberta": "roberta.", "deberta-v2": "deberta."}
_DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
    "conv_kernel_size": None,
}


def build(folder: Path, name: str) -> bytes:
    """The serialised graph of the checkpoint in this folder."""
    try:
        graph = _Graph(folder)
        return graph.serialise(_head(graph, _encoder(graph)))
    except (KeyError, ValueError) as error:
        raise ContractError(
            "model_unsupported",
            f"{name} is not a BERT, RoBERTa or DeBERTa-v3 checkpoint that Canon can read ({error!r}). "
            f"Export it to ONNX, and name a folder that holds the {GRAPH}.",
        ) from error


class _Graph:
    """A graph in the making. Each method adds to it and returns the name of the value added."""

    def __init__(self, folder: Path) -> None:
        self.config: dict[str, Any] = json.loads((folder / CONFIG).read_bytes())
        self.prefix = _PREFIXES[self.config["model_type"]]
        self.nodes: list[NodeProto] = []
        self.tensors: list[TensorProto] = []
        path = folder / WEIGHTS
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(length, path.stat().st_size)))
        self.start = 8 + length
        self.stored = {name.removeprefix(self.prefix): entry for name, entry in header.items()}
        self.classifies = "classifier.weight" in self.stored or "classifier.out_proj.weight" in self.stored

    def op(self, kind: str, *inputs: str | int | list[int], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(np.array(value, np.int64)) for value in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, value: np.ndarray) -> str:
        self.tensors.append(numpy_helper.from_array(value, f"constant_{len(self.tensors)}"))
        return self.tensors[-1].name

    def weight(self, name: str) -> str:
        entry = self.stored[name]
        first, last = entry["data_offsets"]
        tensor = TensorProto(
            name=f"{name}_{len(self.tensors)}", dims=entry["shape"], data_type=_NUMBER_TYPES[entry["dtype"]]
        )
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": WEIGHTS, "offset": self.start + first, "length": last - first}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return tensor.name if entry["dtype"] == "F32" else self.op("Cast", tensor.name, to=TensorProto.FLOAT)

    def linear(self, rows: str, name: str) -> str:
        return self.op("Gemm", rows, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"), transB=1)

    def norm(self, rows: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        return self.op("LayerNormalization", rows, scale, bias, epsilon=self.config["layer_norm_eps"])

    def heads(self, rows: str, name: str, order: tuple[int, ...] = (1, 0, 2)) -> str:
        """A projection split by attention head: as (head, token, feature), unless `order` says otherwise."""
        split = self.op("Reshape", self.linear(rows, name), [0, self.config["num_attention_heads"], -1])
        return self.op("Transpose", split, perm=order)

    def serialise(self, outputs: dict[str, str]) -> bytes:
        for name, value in outputs.items():
            self.nodes.append(helper.make_node("Identity", [value], [name]))
        graph = helper.make_graph(
            self.nodes,
            self.config["model_type"],
            [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in _INPUTS],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.tensors,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)
        return bytes(model.SerializeToString())


def _encoder(graph: _Graph) -> str:
    """One row a token; for a classifier only the first, which is all that it reads."""
    op, config = graph.op, graph.config
    is_deberta = graph.prefix == "deberta."
    needed = _DEBERTA_V3 if is_deberta else {"position_embedding_type": "absolute"}
    for key, value in (needed | {"hidden_act": "gelu"}).items():
        if config.get(key, value) != value:
            raise ValueError(f"{key} is {config[key]}")

    tokens, segments = (op("Squeeze", name, [0]) for name in _INPUTS)
    places = op("Range", 0, op("Size", tokens), 1)
    rows = op("Gather", graph.weight("embeddings.word_embeddings.weight"), tokens)
    if not is_deberta:
        first_place = config["pad_token_id"] + 1 if graph.prefix == "roberta." else 0
        segments = op("Min", segments, config["type_vocab_size"] - 1)
        for table, index in (("token_type", segments), ("position", op("Add", places, first_place))):
            rows = op("Add", rows, op("Gather", graph.weight(f"embeddings.{table}_embeddings.weight"), index))
    rows = graph.norm(rows, "embeddings")

    distances = _Distances(graph, places) if is_deberta else None
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        attended = _attention(graph, rows, f"{layer}.attention.self", distances)
        if graph.classifies and number == config["num_hidden_layers"] - 1:
            rows, attended = op("Gather", rows, [0]), op("Gather", attended, [0])
        rows = _residual(graph, rows, attended, f"{layer}.attention.output")
        rows = _residual(graph, rows, op("Gelu", graph.linear(rows, f"{layer}.intermediate.dense")), f"{layer}.output")
    return rows


def _residual(graph: _Graph, rows: str, change: str, name: str) -> str:
    return graph.norm(graph.op("Add", graph.linear(change, f"{name}.dense"), rows), name)


def _attention(graph: _Graph, rows: str, name: str, distances: "_Distances | None") -> str:
    op, config = graph.op, graph.config
    suffix = "_proj" if distances else ""
    query, key, value = (graph.heads(rows, f"{name}.{part}{suffix}") for part in ("query", "key", "value"))
    scores = op("MatMul", query, op("Transpose", key, perm=(0, 2, 1)))
    width = config["hidden_size"] // config["num_attention_heads"]
    if distances:
        scores = op("Sum", scores, *distances.scores(query, key, name))
        width *= 3
    weights = op("Softmax", op("Mul", scores, graph.constant(np.array(width**-0.5, np.float32))))
    return op("Reshape", op("Transpose", op("MatMul", weights, value), perm=(1, 0, 2)), [0, -1])


class _Distances:
    """DeBERTa's attention between a token's content and its distance from another token."""

    def __init__(self, graph: _Graph, places: str) -> None:
        op, config = graph.op, graph.config
        if sorted(config["pos_att_type"]) != ["c2p", "p2c"] and config["pos_att_type"] != "p2c|c2p":
            raise ValueError(f"pos_att_type is {config['pos_att_type']}")
        longest = config["max_position_embeddings"]
        reach = config["max_relative_positions"] if config["max_relative_positions"] > 0 else longest
        table = [_bucket(distance, config["position_buckets"], reach) for distance in range(-longest, longest)]
        apart = op("Sub", op("Unsqueeze", places, [1]), places)
        buckets = op("Gather", table, op("Add", apart, longest))
        # A short input reaches few buckets, so only those are multiplied out.
        self.first = op("Reshape", op("ReduceMin", buckets), [1])
        self.last = op("Add", op("Reshape", op("ReduceMax", buckets), [1]), 1)
        self.by_query = op("Expand", op("Sub", buckets, self.first), [config["num_attention_heads"], 1, 1])
        self.by_key = op("Transpose", self.by_query, perm=(0, 2, 1))
        self.rows = graph.norm(graph.weight("encoder.rel_embeddings.weight"), "encoder")
        self.graph = graph

    def scores(self, query: str, key: str, name: str) -> tuple[str, str]:
        from_key = self._against(key, f"{name}.query_proj", self.by_key)
        from_query = self._against(query, f"{name}.key_proj", self.by_query)
        return from_query, self.graph.op("Transpose", from_key, perm=(0, 2, 1))

    def _against(self, content: str, projection: str, buckets: str) -> str:
        op = self.graph.op
        reached = op("Slice", self.graph.heads(self.rows, projection, (1, 2, 0)), self.first, self.last, [2])
        return op("GatherElements", op("MatMul", content, reached), buckets, axis=2)


def _bucket(distance: int, buckets: int, reach: int) -> int:
    """Near distances have a row each; far ones share rows on a logarithmic scale."""
    near, size = buckets // 2, abs(distance)
    if size > near:
        size = near + math.ceil(math.log(size / near) / math.log((reach - 1) / near) * (near - 1))
    return min(max(buckets + int(math.copysign(size, distance)), 0), 2 * buckets - 1)


def _head(graph: _Graph, rows: str) -> dict[str, str]:
    """The outputs, named and shaped as in the usual ONNX exports."""
    op = graph.op
    if "qa_outputs.weight" in graph.stored:
        ends = op("Transpose", graph.linear(rows, "qa_outputs"))
        return {"start_logits": op("Gather", ends, [0]), "end_logits": op("Gather", ends, [1])}
    if not graph.classifies:
        return {"last_hidden_state": op("Unsqueeze", rows, [0])}
    pooler, activation, classifier = {
        "bert.": ("pooler.dense", "Tanh", "classifier"),
        "roberta.": ("classifier.dense", "Tanh", "classifier.out_proj"),
        "deberta.": ("pooler.dense", "Gelu", "classifier"),
    }[graph.prefix]
    return {"logits": graph.linear(op(activation, graph.linear(rows, pooler)), classifier)}
