"""Rounds the weights that take most of an OCR model's time to 8-bit integers."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from canon.models.local.graph import scales_of

_FEWEST_CHANNELS = 96
"""With fewer, a convolution is done before its input could be rounded."""


def rounded(model: onnx.ModelProto) -> onnx.ModelProto:
    """Changes each wide convolution of one pixel, with the bias that follows it, into a product of integers."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    biases = {node.input[0]: node for node in graph.node if node.op_type == "Add" and node.input[1] in weights}
    nodes, replaced = [], set()
    for node in graph.node:
        shape = weights[node.input[1]].dims if node.op_type == "Conv" else []
        if shape[2:] == [1, 1] and min(shape[:2]) >= _FEWEST_CHANNELS and (addition := biases.get(node.output[0])):
            kernel, bias, result = weights[node.input[1]], weights[addition.input[1]], addition.output[0]
            graph.initializer.append(scales := _round(kernel, bias))
            pixels, product = f"{result} pixels", f"{result} product"
            factors = [pixels, kernel.name, scales.name, "", bias.name]
            nodes += [
                helper.make_node("Transpose", [node.input[0]], [pixels], perm=(0, 2, 3, 1)),
                helper.make_node("DynamicQuantizeMatMul", factors, [product], domain="com.microsoft"),
                helper.make_node("Transpose", [product], [result], perm=(0, 3, 1, 2)),
            ]
            replaced.add(result)
        elif node.output[0] not in replaced:
            nodes.append(node)
    del graph.value_info[:], graph.node[:]
    graph.node.extend(nodes)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model


def _round(kernel: onnx.TensorProto, bias: onnx.TensorProto) -> onnx.TensorProto:
    """Changes them into a matrix of integers and a flat bias. Gives the scale of each column."""
    matrix = numpy_helper.to_array(kernel)[:, :, 0, 0]
    scales = scales_of(matrix)
    kernel.CopyFrom(numpy_helper.from_array(np.rint(matrix / scales[:, None]).astype(np.int8).T, kernel.name))
    bias.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(bias).ravel(), bias.name))
    return numpy_helper.from_array(scales, f"{kernel.name} scales")
