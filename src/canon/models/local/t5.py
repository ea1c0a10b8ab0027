"""The two graphs of a T5 1.1 checkpoint, such as Flan-T5.

The encoder reads one unpadded prompt. The decoder keeps no state: it scores several whole replies in one pass, packed
one after another, with `places` for each token's place in its own reply.
"""

import math

import numpy as np
from onnx import TensorProto

from canon.models.local.graph import Graph

_HIDDEN = np.float32(-1e9)


def encoder(graph: Graph) -> bytes:
    """Gives the keys and values that each layer of the decoder attends to."""
    op, config = graph.op, graph.config
    if config["feed_forward_proj"] != "gated-gelu" or config["tie_word_embeddings"]:
        raise ValueError("it is the first version of T5")
    rows = graph.lookup("shared.weight", "tokens")
    bias = _position_bias(graph, "encoder", op("Range", 0, op("Size", "tokens"), 1))
    for number in range(config["num_layers"]):
        rows = _self_attention(graph, rows, f"encoder.block.{number}.layer.0", bias)
        rows = _feed_forward(graph, rows, f"encoder.block.{number}.layer.1")
    rows = _norm(graph, rows, "encoder.final_layer_norm")
    outputs = {}
    for number in range(config["num_decoder_layers"]):
        name = f"decoder.block.{number}.layer.1.EncDecAttention"
        outputs[f"keys_{number}"], outputs[f"values_{number}"] = _keys_and_values(graph, rows, name)
    return graph.serialise({"tokens": TensorProto.INT64}, outputs)


def decoder(graph: Graph) -> bytes:
    """Gives the log probability of each next token.

    Of the first token it also gives the state after each layer, and the attention that each head pays to the prompt.
    """
    op, config = graph.op, graph.config
    inputs: dict[str, int] = {"tokens": TensorProto.INT64, "places": TensorProto.INT64}
    order = op("Range", 0, op("Size", "tokens"), 1)
    first, own = op("Unsqueeze", op("Sub", order, "places"), [1]), op("Unsqueeze", order, [1])
    visible = op("And", op("GreaterOrEqual", order, first), op("LessOrEqual", order, own))
    bias = op("Where", visible, _position_bias(graph, "decoder", order), graph.constant(_HIDDEN))
    rows, attention, states = graph.lookup("shared.weight", "tokens"), [], []
    for number in range(config["num_decoder_layers"]):
        block, keys, values = f"decoder.block.{number}.layer", f"keys_{number}", f"values_{number}"
        inputs |= dict.fromkeys((keys, values), TensorProto.FLOAT)
        rows = _self_attention(graph, rows, f"{block}.0", bias)
        query = graph.linear(_norm(graph, rows, f"{block}.1.layer_norm"), f"{block}.1.EncDecAttention.q")
        weights = op("Softmax", op("MatMul", graph.split(query, config["num_heads"]), keys))
        attention.append(op("Gather", weights, 0, axis=1))
        attended = graph.joined(op("MatMul", weights, values))
        rows = op("Add", rows, graph.linear(attended, f"{block}.1.EncDecAttention.o"))
        rows = _feed_forward(graph, rows, f"{block}.2")
        states.append(op("Gather", rows, [0]))
    logits = graph.linear(_norm(graph, rows, "decoder.final_layer_norm"), "lm_head")
    outputs = {"attention": op("Concat", *attention, axis=0), "states": op("Concat", *states, axis=0)}
    return graph.serialise(inputs, {"next": op("LogSoftmax", logits), **outputs})


def _norm(graph: Graph, rows: str, name: str) -> str:
    scale, epsilon = graph.weight(f"{name}.weight"), graph.config["layer_norm_epsilon"]
    return graph.op("SimplifiedLayerNormalization", rows, scale, axis=-1, epsilon=epsilon)


def _keys_and_values(graph: Graph, rows: str, name: str) -> tuple[str, str]:
    heads = graph.config["num_heads"]
    keys, values = graph.linear(rows, f"{name}.k"), graph.linear(rows, f"{name}.v")
    return graph.split(keys, heads, (1, 2, 0)), graph.split(values, heads)


def _self_attention(graph: Graph, rows: str, layer: str, bias: str) -> str:
    op, name = graph.op, f"{layer}.SelfAttention"
    normed = _norm(graph, rows, f"{layer}.layer_norm")
    query = graph.split(graph.linear(normed, f"{name}.q"), graph.config["num_heads"])
    keys, values = _keys_and_values(graph, normed, name)
    weights = op("Softmax", op("Add", op("MatMul", query, keys), bias))
    return op("Add", rows, graph.linear(graph.joined(op("MatMul", weights, values)), f"{name}.o"))


def _feed_forward(graph: Graph, rows: str, layer: str) -> str:
    op, name = graph.op, f"{layer}.DenseReluDense"
    normed = _norm(graph, rows, f"{layer}.layer_norm")
    gated = op("Mul", op("FastGelu", graph.linear(normed, f"{name}.wi_0")), graph.linear(normed, f"{name}.wi_1"))
    return op("Add", rows, graph.linear(gated, f"{name}.wo"))


def _position_bias(graph: Graph, stack: str, order: str) -> str:
    """By head, query and key. It depends only on how far the key lies after the query."""
    op, config = graph.op, graph.config
    reach = config["relative_attention_max_distance"]
    learnt = graph.checkpoint[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    buckets = [_bucket(distance, len(learnt), reach, stack == "encoder") for distance in range(-reach, reach + 1)]
    apart = op("Clip", op("Sub", order, op("Unsqueeze", order, [1])), -reach, reach)
    return op("Gather", graph.constant(learnt[buckets].T), op("Add", apart, reach), axis=1)


def _bucket(distance: int, buckets: int, reach: int, both_ways: bool) -> int:
    """Near distances have a bucket each; far ones share buckets on a logarithmic scale."""
    buckets //= 2 if both_ways else 1
    size, near = abs(distance), buckets // 2
    if size >= near:
        size = min(near + int(math.log(size / near) / math.log(reach / near) * (buckets - near)), buckets - 1)
    return size + buckets * (both_ways and distance > 0)
