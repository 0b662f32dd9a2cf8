"""Building BERT's layers as an ONNX graph, straight from a model's weights.

The graph takes one text's token embeddings, shaped (1, tokens, width), and gives its final
hidden states. One text at a time needs no padding and no attention mask.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from sortal._engines.encoders.builder import CONTRIB, Array, GraphBuilder


def build_graph(weight: Callable[[str], Array], config: dict[str, Any], bits: int) -> bytes:
    """A serialised model whose matrices have `bits` bits: 7, 8 or 32."""
    graph = GraphBuilder(weight, bits)

    def normalised_sum(x: str, y: str, name: str) -> str:
        epsilon = config.get("layer_norm_eps", 1e-12)
        return graph.layer_norm(graph.node("Add", x, y), f"{name}.LayerNorm", epsilon)

    table = weight("embeddings.position_embeddings.weight")
    table = table + weight("embeddings.token_type_embeddings.weight")[0]
    if config["model_type"] != "bert":  # RoBERTa counts positions from past its padding
        table = table[config["pad_token_id"] + 1 :]
    length = graph.node("Shape", "tokens", start=1, end=2)
    positions = graph.node("Slice", graph.constant(table), graph.integers(0), length)
    x = normalised_sum("tokens", positions, "embeddings")
    for index in range(config["num_hidden_layers"]):
        name, heads = f"encoder.layer.{index}", config["num_attention_heads"]
        names = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        parts = graph.split(graph.linear(x, *names), 3)
        attended = graph.node("MultiHeadAttention", *parts, num_heads=heads, domain=CONTRIB)
        attended = graph.linear(attended, f"{name}.attention.output.dense")
        x = normalised_sum(attended, x, f"{name}.attention.output")
        wide = graph.node("Gelu", graph.linear(x, f"{name}.intermediate.dense"))
        x = normalised_sum(graph.linear(wide, f"{name}.output.dense"), x, f"{name}.output")
    port = (np.float32, (1, "length", config["hidden_size"]))
    return graph.serialise({"tokens": port}, {x: port})
