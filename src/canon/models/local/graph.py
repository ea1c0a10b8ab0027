"""Writes ONNX graphs from a safetensors checkpoint, with its matrices rounded to 8-bit integers.

Each column of a matrix has its own scale, and so has each token's row as it comes in. One token's outliers therefore
cost no other token its precision, and the integer sums are exact whatever the processor or the number of threads.

A few features are far larger than the rest, and would leave them few of a byte's steps. So rows and matrices are both
rotated before they are rounded. That keeps their product, and leaves a quarter of the error.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from canon.models.local.catalog import CONFIG, INTEGERS, WEIGHTS

_NUMBER_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_ALIGNMENT = 64
_ROTATED = 32
"""So many neighbouring features are mixed with each other."""
_SIGNS = 0x9E3779B9
"""Any irregular bits will do. Without them, what the features have in common would pile up in one."""
_RUNTIME_OPS = {"MatMulIntegerToFloat", "FastGelu"}
"""ONNX Runtime's own operators."""


class Checkpoint:
    """The configuration and tensors in a folder. A tensor is read only when it is asked for.

    `adapter` changes a tensor by the product of two thin matrices, `NAME.up` and `NAME.down`.
    """

    def __init__(self, folder: Path, adapter: Mapping[str, NDArray[np.float16]]) -> None:
        self._adapter = adapter
        self.config: dict[str, Any] = json.loads((folder / CONFIG).read_bytes())
        self._path = folder / WEIGHTS
        with self._path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(length, self._path.stat().st_size)))
        self._start = 8 + length
        self._entries = {_without_family(name): entry for name, entry in header.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        tensor = self._read(name)
        if f"{name}.up" not in self._adapter:
            return tensor
        up, down = (self._adapter[f"{name}.{part}"].astype(np.float64) for part in ("up", "down"))
        return np.asarray(tensor + (up @ down).reshape(tensor.shape), np.float32)

    def _read(self, name: str) -> NDArray[np.float32]:
        entry = self._entries[name]
        count, offset = int(np.prod(entry["shape"])), self._start + entry["data_offsets"][0]
        stored = np.fromfile(self._path, _NUMBER_TYPES[entry["dtype"]], count, offset=offset).reshape(entry["shape"])
        if entry["dtype"] == "BF16":
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float32, copy=False)


def _without_family(name: str) -> str:
    family, _, rest = name.partition(".")
    return rest if family in ("bert", "roberta", "deberta") else name


def _rotation(width: int) -> NDArray[np.float32]:
    """An orthogonal matrix that spreads each feature evenly over its block: Hadamard's, with some rows negated."""
    size = math.gcd(width, _ROTATED)
    signs = [[(-1) ** ((row & column).bit_count() + (_SIGNS >> row)) for column in range(size)] for row in range(size)]
    return np.array(signs, np.float32) / np.float32(math.sqrt(size))


def scales_of(matrix: NDArray[Any]) -> NDArray[np.float32]:
    """For each output, the step at which no weight exceeds 127, and no pair of neighbours adds up to more than 128.

    An x86 processor without VNNI adds two products at a time in 16 bits, and clips the sum. 255 times 128 still fits.
    """
    pairs = np.add.reduceat(matrix, np.arange(0, matrix.shape[1], 2), axis=1)
    peaks = np.maximum(np.abs(matrix).max(axis=1), np.abs(pairs).max(axis=1))
    return np.asarray(np.maximum(peaks, 1e-12) / 127, np.float32)


class Graph:
    """A graph in the making. Each method adds to it and returns the name of the value added."""

    def __init__(self, checkpoint: Checkpoint, weights: BinaryIO) -> None:
        self.checkpoint, self.config = checkpoint, checkpoint.config
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._tensors: list[TensorProto] = []
        self._rounded: dict[str, tuple[str, str]] = {}
        self._step, self._zero = self.constant(np.float32(1 / 127)), self.constant(np.uint8(128))

    def op(self, kind: str, *inputs: str | int | list[int], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(np.array(value, np.int64)) for value in inputs]
        output = f"{kind}_{len(self._nodes)}"
        domain = "com.microsoft" if kind in _RUNTIME_OPS else None
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def constant(self, value: NDArray[Any] | np.generic) -> str:
        self._tensors.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self._tensors)}"))
        return self._tensors[-1].name

    def weight(self, name: str) -> str:
        return self._stored(self.checkpoint[name])

    def lookup(self, table: str, index: str) -> str:
        """Rows of an embedding table, which is kept in 16 bits."""
        rows = self.op("Gather", self._stored(self.checkpoint[table].astype(np.float16)), index)
        return self.op("Cast", rows, to=TensorProto.FLOAT)

    def linear(self, rows: str, name: str, exact: bool = False) -> str:
        """`exact` keeps the matrix in floating point, for a small one that gives the model's result."""
        matrix = self.checkpoint[f"{name}.weight"]
        if exact:
            product = self.op("MatMul", rows, self._stored(matrix.T))
        else:
            rotation = _rotation(matrix.shape[1])
            rotated = (matrix.reshape(-1, len(rotation)).astype(np.float64) @ rotation).reshape(matrix.shape)
            scales = scales_of(rotated)
            columns = self._stored(np.rint(rotated / scales[:, None]).astype(np.int8).T)
            integers, peaks = self._rounded.get(rows) or self._round(rows, rotation)
            product = self.op("MatMulIntegerToFloat", integers, columns, self._step, self._stored(scales), self._zero)
            product = self.op("Mul", product, peaks)
        return self.op("Add", product, self.weight(f"{name}.bias")) if f"{name}.bias" in self.checkpoint else product

    def split(self, rows: str, heads: int, order: tuple[int, ...] = (1, 0, 2)) -> str:
        """Rows split by attention head: as (head, token, feature), unless `order` says otherwise."""
        return self.op("Transpose", self.op("Reshape", rows, [0, heads, -1]), perm=order)

    def joined(self, heads: str) -> str:
        return self.op("Reshape", self.op("Transpose", heads, perm=(1, 0, 2)), [0, -1])

    def serialise(self, inputs: dict[str, int], outputs: dict[str, str]) -> bytes:
        """`inputs` gives each one's ONNX type."""
        for name, value in outputs.items():
            self._nodes.append(helper.make_node("Identity", [value], [name]))
        graph = helper.make_graph(
            self._nodes,
            self.config["model_type"],
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._tensors,
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())

    def _round(self, rows: str, rotation: NDArray[np.float32]) -> tuple[str, str]:
        """The rotated rows as bytes around 128, and the greatest magnitude in each."""
        op = self.op
        blocks = op("Reshape", rows, [-1, len(rotation)])
        rotated = op("Reshape", op("MatMul", blocks, self.constant(rotation)), op("Shape", rows))
        peaks = op("Max", op("ReduceMax", op("Abs", rotated), [1]), self.constant(np.float32(1e-12)))
        integers = op("QuantizeLinear", op("Mul", rotated, op("Reciprocal", peaks)), self._step, self._zero)
        self._rounded[rows] = integers, peaks
        return integers, peaks

    def _stored(self, array: NDArray[Any]) -> str:
        """The array goes into the file of weights, which the runtime maps into memory."""
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=f"weight_{len(self._tensors)}", dims=array.shape, data_type=kind)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": INTEGERS, "offset": self._weights.tell(), "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(np.ascontiguousarray(array).data)
        self._tensors.append(tensor)
        return tensor.name
