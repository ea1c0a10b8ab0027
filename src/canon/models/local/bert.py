"""The graph of a BERT, RoBERTa or DeBERTa-v3 checkpoint, for one unpadded input at a time."""

import math

import numpy as np
from onnx import TensorProto

from canon.models.local.graph import Graph

_INPUTS = ("input_ids", "token_type_ids")
_FAMILIES = {"bert": "bert", "roberta": "roberta", "xlm-roberta": "roberta", "deberta-v2": "deberta"}
_DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
    "conv_kernel_size": None,
}


def build(graph: Graph) -> bytes:
    return graph.serialise(dict.fromkeys(_INPUTS, TensorProto.INT64), _head(graph, _encoder(graph)))


def _family(graph: Graph) -> str:
    return _FAMILIES[graph.config["model_type"]]


def _classifies(graph: Graph) -> bool:
    return "classifier.weight" in graph.checkpoint or "classifier.out_proj.weight" in graph.checkpoint


def _norm(graph: Graph, rows: str, name: str) -> str:
    scale, bias = graph.weight(f"{name}.LayerNorm.weight"), graph.weight(f"{name}.LayerNorm.bias")
    return graph.op("LayerNormalization", rows, scale, bias, epsilon=graph.config["layer_norm_eps"])


def _heads(graph: Graph, rows: str, name: str, order: tuple[int, ...] = (1, 0, 2)) -> str:
    return graph.split(graph.linear(rows, name), graph.config["num_attention_heads"], order)


def _encoder(graph: Graph) -> str:
    """One row a token; for a classifier only the first, which is all that it reads."""
    op, config = graph.op, graph.config
    is_deberta = _family(graph) == "deberta"
    needed = _DEBERTA_V3 if is_deberta else {"position_embedding_type": "absolute"}
    for key, value in (needed | {"hidden_act": "gelu"}).items():
        if config.get(key, value) != value:
            raise ValueError(f"{key} is {config[key]}")

    tokens, segments = (op("Squeeze", name, [0]) for name in _INPUTS)
    places = op("Range", 0, op("Size", tokens), 1)
    rows = graph.lookup("embeddings.word_embeddings.weight", tokens)
    if not is_deberta:
        first_place = config["pad_token_id"] + 1 if _family(graph) == "roberta" else 0
        segments = op("Min", segments, config["type_vocab_size"] - 1)
        for table, index in (("token_type", segments), ("position", op("Add", places, first_place))):
            rows = op("Add", rows, graph.lookup(f"embeddings.{table}_embeddings.weight", index))
    rows = _norm(graph, rows, "embeddings")

    distances = _Distances(graph, places) if is_deberta else None
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        attended = _attention(graph, rows, f"{layer}.attention.self", distances)
        if _classifies(graph) and number == config["num_hidden_layers"] - 1:
            rows, attended = op("Gather", rows, [0]), op("Gather", attended, [0])
        rows = _residual(graph, rows, attended, f"{layer}.attention.output")
        rows = _residual(graph, rows, op("Gelu", graph.linear(rows, f"{layer}.intermediate.dense")), f"{layer}.output")
    return rows


def _residual(graph: Graph, rows: str, change: str, name: str) -> str:
    return _norm(graph, graph.op("Add", graph.linear(change, f"{name}.dense"), rows), name)


def _attention(graph: Graph, rows: str, name: str, distances: "_Distances | None") -> str:
    op, config = graph.op, graph.config
    suffix = "_proj" if distances else ""
    query, key, value = (_heads(graph, rows, f"{name}.{part}{suffix}") for part in ("query", "key", "value"))
    scores = op("MatMul", query, op("Transpose", key, perm=(0, 2, 1)))
    width = config["hidden_size"] // config["num_attention_heads"]
    if distances:
        scores = op("Sum", scores, *distances.scores(query, key, name))
        width *= 3
    weights = op("Softmax", op("Mul", scores, graph.constant(np.array(width**-0.5, np.float32))))
    return graph.joined(op("MatMul", weights, value))


class _Distances:
    """DeBERTa's attention between a token's content and its distance from another token."""

    def __init__(self, graph: Graph, places: str) -> None:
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
        self.rows = _norm(graph, graph.weight("encoder.rel_embeddings.weight"), "encoder")
        self.graph = graph

    def scores(self, query: str, key: str, name: str) -> tuple[str, str]:
        from_key = self._against(key, f"{name}.query_proj", self.by_key)
        from_query = self._against(query, f"{name}.key_proj", self.by_query)
        return from_query, self.graph.op("Transpose", from_key, perm=(0, 2, 1))

    def _against(self, content: str, projection: str, buckets: str) -> str:
        op = self.graph.op
        reached = op("Slice", _heads(self.graph, self.rows, projection, (1, 2, 0)), self.first, self.last, [2])
        return op("GatherElements", op("MatMul", content, reached), buckets, axis=2)


def _bucket(distance: int, buckets: int, reach: int) -> int:
    """Near distances have a row each; far ones share rows on a logarithmic scale."""
    near, size = buckets // 2, abs(distance)
    if size > near:
        size = near + math.ceil(math.log(size / near) / math.log((reach - 1) / near) * (near - 1))
    return min(max(buckets + int(math.copysign(size, distance)), 0), 2 * buckets - 1)


def _head(graph: Graph, rows: str) -> dict[str, str]:
    """The outputs, named and shaped as in the usual ONNX exports."""
    op = graph.op
    if not _classifies(graph):
        return {"last_hidden_state": op("Unsqueeze", rows, [0])}
    pooler, activation, classifier = {
        "bert": ("pooler.dense", "Tanh", "classifier"),
        "roberta": ("classifier.dense", "Tanh", "classifier.out_proj"),
        "deberta": ("pooler.dense", "Gelu", "classifier"),
    }[_family(graph)]
    return {"logits": graph.linear(op(activation, graph.linear(rows, pooler, exact=True)), classifier, exact=True)}
