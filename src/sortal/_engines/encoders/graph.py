"""Building BERT's layers as an ONNX graph, straight from a model's weights.

The graph takes one text's token embeddings, shaped (1, tokens, width), and gives its final
hidden states. One text at a time needs no padding and no attention mask.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

_CONTRIB = "com.microsoft"  # onnxruntime's fused kernels
Array = NDArray[Any]


class _Builder:
    def __init__(self, weight: Callable[[str], Array], config: dict[str, Any], bits: int) -> None:
        self.weight, self.config, self.bits = weight, config, bits
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Array) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def linear(self, x: str, *names: str) -> str:
        """One or more linear layers on the same input, as one matrix product."""
        matrix = np.concatenate([self.weight(f"{name}.weight") for name in names]).T
        bias = self.constant(np.concatenate([self.weight(f"{name}.bias") for name in names]))
        if self.bits == 32:
            return self.node("Add", self.node("MatMul", x, self.constant(matrix)), bias)
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / (2 ** (self.bits - 1) - 1)
        whole = self.constant(np.round(matrix / scales).astype(np.int8))
        return self.node(
            "DynamicQuantizeMatMul", x, whole, self.constant(scales), "", bias, domain=_CONTRIB
        )

    def normalised_sum(self, x: str, y: str, name: str) -> str:
        # Two nodes on purpose: the fused SkipLayerNormalization is five times slower on a CPU.
        return self.node(
            "LayerNormalization",
            self.node("Add", x, y),
            self.constant(self.weight(f"{name}.LayerNorm.weight")),
            self.constant(self.weight(f"{name}.LayerNorm.bias")),
            epsilon=self.config.get("layer_norm_eps", 1e-12),
        )

    def embeddings(self, tokens: str) -> str:
        table = self.weight("embeddings.position_embeddings.weight")
        table = table + self.weight("embeddings.token_type_embeddings.weight")[0]
        if self.config["model_type"] != "bert":  # RoBERTa counts positions from past its padding
            table = table[self.config["pad_token_id"] + 1 :]
        length = self.node("Shape", tokens, start=1, end=2)
        start = self.constant(np.zeros(1, np.int64))
        positions = self.node("Slice", self.constant(table), start, length)
        return self.normalised_sum(tokens, positions, "embeddings")

    def layer(self, x: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        self.nodes.append(
            helper.make_node("Split", [self.linear(x, *parts)], parts, axis=2, num_outputs=3)
        )
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *parts, num_heads=heads, domain=_CONTRIB)
        attended = self.linear(attended, f"{name}.attention.output.dense")
        x = self.normalised_sum(attended, x, f"{name}.attention.output")
        wide = self.node("Gelu", self.linear(x, f"{name}.intermediate.dense"))
        return self.normalised_sum(self.linear(wide, f"{name}.output.dense"), x, f"{name}.output")


def build_graph(weight: Callable[[str], Array], config: dict[str, Any], bits: int) -> bytes:
    """A serialised model whose matrices have `bits` bits: 7, 8 or 32."""
    builder = _Builder(weight, config, bits)
    x = builder.embeddings("tokens")
    for index in range(config["num_hidden_layers"]):
        x = builder.layer(x, f"encoder.layer.{index}")
    shape: list[int | str] = [1, "length", config["hidden_size"]]
    tokens, states = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("tokens", x)
    )
    graph = helper.make_graph(builder.nodes, "bert", [tokens], [states], builder.constants)
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())
