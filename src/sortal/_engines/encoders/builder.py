"""The parts from which any transformer's ONNX graph is built, straight from its weights.

onnx is slow to import, so this module is imported only when a graph is not in the cache.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

CONTRIB = "com.microsoft"  # the domain of onnxruntime's fused kernels
Array = NDArray[Any]
# A graph's inputs or outputs: each one's type and shape. A name in a shape is a free length.
Ports = Mapping[str, tuple[DTypeLike, Sequence[int | str]]]


class Quantized(NamedTuple):
    """A linear layer's input, as bytes on a fixed scale."""

    values: str
    scale: str
    zero: str
    sizes: Array | None  # that each channel was divided by


class GraphBuilder:
    """Each method adds to the graph and returns the name of the value that it made."""

    EXTRA_INPUTS: ClassVar[Ports] = {}  # that its methods read, beside the token embeddings

    def __init__(self, weight: Callable[[str], Array], bits: int) -> None:
        """`weight` reads a tensor by name. Matrices are stored with `bits` bits: 7, 8 or 32."""
        self.weight = weight
        self.bits = bits
        self.layer_outputs: list[str] = []  # an architecture adds each layer's, in order
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, value: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, order="C"), name))
        return name

    def integers(self, *values: int) -> str:
        """A constant list, as shapes, axes and the ends of slices are given."""
        return self.constant(np.array(values, np.int64))

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def nodes(self, count: int, kind: str, *inputs: str, **attributes: Any) -> list[str]:
        """The values of a node that gives `count` of them."""
        names = [f"value{len(self._nodes)}.{part}" for part in range(count)]
        self._nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names

    def split(self, x: str, parts: int) -> list[str]:
        """Equal parts of the last axis."""
        return self.nodes(parts, "Split", x, axis=-1, num_outputs=parts)

    def linear(self, x: str, *names: str, biased: bool = True, exact: bool = False) -> str:
        """One or more linear layers on the same input, as one matrix product."""
        matrix = np.concatenate([self.weight(f"{name}.weight") for name in names]).T
        bias = np.concatenate([self.weight(f"{name}.bias") for name in names]) if biased else None
        return self.product(x, matrix, bias, exact=exact)

    def linears(self, x: str, *names: str) -> list[str]:
        """The same for layers of one width, with each one's result apart."""
        return self.split(self.linear(x, *names), len(names))

    def product(
        self, x: str, matrix: Array, bias: Array | None = None, *, exact: bool = False
    ) -> str:
        """x @ matrix + bias, which is in fp32 whatever the bits if `exact`.

        In int8, each column has a scale of its own, and x gets one as it runs.
        """
        offset = [] if bias is None else [self.constant(bias)]
        if exact or self.bits == 32:
            result = self.node("MatMul", x, self.constant(matrix))
            return self.node("Add", result, *offset) if offset else result
        whole, scales = self._round_to_integers(matrix)
        return self.node("DynamicQuantizeMatMul", x, whole, scales, "", *offset, domain=CONTRIB)

    def quantize(self, x: str, low: float, high: float, sizes: Array | None) -> Quantized:
        """x / sizes, in 256 steps from `low` to `high`.

        A few large channels would leave the rest no precision. `sizes` moves part of their size
        into the matrix, as in SmoothQuant (Xiao et al. 2023).
        """
        if sizes is not None:
            x = self.node("Mul", x, self.constant(1 / sizes))
        bottom = np.float32(min(low, 0))
        top = np.float32(max(high, 0))
        step = (top - bottom) / np.float32(255)
        scale = self.constant(np.array(step))
        zero = self.constant(np.array(np.round(-bottom / step), np.uint8))
        return Quantized(self.node("QuantizeLinear", x, scale, zero), scale, zero, sizes)

    def int8_product(self, x: Quantized, matrix: Array, bias: Array) -> str:
        """x @ matrix + bias. A row's result depends on that row alone."""
        whole, scales = self._round_to_integers(
            matrix if x.sizes is None else matrix * x.sizes[:, None]
        )
        inputs = (x.values, whole, x.scale, scales, x.zero, "", self.constant(bias))
        return self.node("MatMulIntegerToFloat", *inputs, domain=CONTRIB)

    def _round_to_integers(self, matrix: Array) -> tuple[str, str]:
        """A constant matrix as integers, and each column's scale."""
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / (2 ** (self.bits - 1) - 1)
        return self.constant(np.round(matrix / scales).astype(np.int8)), self.constant(scales)

    def layer_norm(self, x: str, name: str, epsilon: float, *, biased: bool = True) -> str:
        """Add a residual first: the fused SkipLayerNormalization is five times slower on a CPU."""
        parts = ("weight", "bias") if biased else ("weight",)
        constants = [self.constant(self.weight(f"{name}.{part}")) for part in parts]
        return self.node("LayerNormalization", x, *constants, epsilon=float(epsilon))

    def attention(self, query: str, key: str, value: str, heads: int, bias: str | None) -> str:
        """`bias` is added to the scores. Its shape is (1, 1 or heads, tokens, tokens)."""
        inputs = [query, key, value, *(["", "", bias] if bias else [])]
        return self.node("MultiHeadAttention", *inputs, num_heads=heads, domain=CONTRIB)

    def rotate(self, x: str, cosines: str, sines: str, heads: int) -> str:
        """Rotary positions: each head's first half is paired with its second, and turned."""
        inputs = [x, self.integers(0), cosines, sines]
        return self.node("RotaryEmbedding", *inputs, num_heads=heads, domain=CONTRIB)

    def positions(self, tokens: str) -> str:
        """0, 1, 2 and so on, for each token of an input shaped (1, tokens, width)."""
        length = self.node("Squeeze", self.node("Shape", tokens, start=1, end=2))
        zero, one = (self.constant(np.array(number, np.int64)) for number in (0, 1))
        return self.node("Range", zero, length, one)

    def distances(self, tokens: str) -> str:
        """How far each column's token lies after each row's."""
        positions = self.positions(tokens)
        return self.node("Sub", positions, self.node("Unsqueeze", positions, self.integers(1)))

    def serialise(self, inputs: Ports, outputs: Ports) -> bytes:
        graph = helper.make_graph(
            self._nodes, "transformer", _declare(inputs), _declare(outputs), self._constants
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())


def _declare(ports: Ports) -> list[ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
        for name, (kind, shape) in ports.items()
    ]
