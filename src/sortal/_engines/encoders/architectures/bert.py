"""BERT, and the models that have its layers: RoBERTa, XLM-RoBERTa, MPNet and DistilBERT."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from sortal._engines.encoders.builder import GraphBuilder


class _Layer(NamedTuple):
    """What a model calls each part of a layer. The defaults are BERT's names."""

    prefix: str = "encoder.layer"
    query: str = "attention.self.query"
    key: str = "attention.self.key"
    value: str = "attention.self.value"
    attended: str = "attention.output.dense"
    first_norm: str = "attention.output.LayerNorm"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    last_norm: str = "output.LayerNorm"


LAYER_NAMES = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta"], _Layer()),
    "mpnet": _Layer(
        query="attention.attn.q",
        key="attention.attn.k",
        value="attention.attn.v",
        attended="attention.attn.o",
        first_norm="attention.LayerNorm",
    ),
    "distilbert": _Layer(
        prefix="transformer.layer",
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        attended="attention.out_lin",
        first_norm="sa_layer_norm",
        widen="ffn.lin1",
        narrow="ffn.lin2",
        last_norm="output_layer_norm",
    ),
}
_BUCKETS = 16  # of distance, that MPNet has on each side of a token. The first half hold one each
_FARTHEST = 128  # the distance up to which the other half grow geometrically


def supports(config: dict[str, Any]) -> bool:
    return bool(
        config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa and its heirs count positions from past their padding token."""
    heirs = ("roberta", "xlm-roberta", "camembert", "mpnet")
    return config.get("pad_token_id", 1) + 1 if config.get("model_type") in heirs else 0


def build(graph: "GraphBuilder", config: dict[str, Any], tokens: str) -> str:
    def add_and_normalise(x: str, y: str, name: str) -> str:
        return graph.layer_norm(graph.node("Add", x, y), name, config.get("layer_norm_eps", 1e-12))

    kind = config["model_type"]
    table = graph.weight("embeddings.position_embeddings.weight")[first_position(config) :]
    if kind not in ("mpnet", "distilbert"):
        table = table + graph.weight("embeddings.token_type_embeddings.weight")[0]
    positions = graph.node("Gather", graph.constant(table), graph.positions(tokens))
    x = add_and_normalise(tokens, positions, "embeddings.LayerNorm")

    bias = _add_distance_bias(graph, tokens) if kind == "mpnet" else None
    heads = config.get("n_heads") or config["num_attention_heads"]
    prefix, *parts = LAYER_NAMES[kind]
    for index in range(config.get("n_layers") or config["num_hidden_layers"]):
        layer = _Layer(prefix, *(f"{prefix}.{index}.{part}" for part in parts))
        query, key, value = graph.linears(x, layer.query, layer.key, layer.value)
        attended = graph.linear(graph.attention(query, key, value, heads, bias), layer.attended)
        x = add_and_normalise(attended, x, layer.first_norm)
        wide = graph.node("Gelu", graph.linear(x, layer.widen))
        # A few of MPNet's activations here are huge, and in int8 they would flatten the rest.
        narrow = graph.linear(wide, layer.narrow, exact=kind == "mpnet")
        x = add_and_normalise(narrow, x, layer.last_norm)
        graph.layer_outputs.append(x)
    return x


def _add_distance_bias(graph: "GraphBuilder", tokens: str) -> str:
    """What MPNet adds to each head's attention, by how far the key lies after the query."""
    distances = np.arange(-_FARTHEST, _FARTHEST + 1)
    exact = _BUCKETS // 2
    apart = np.abs(distances)
    growth = np.log2(np.maximum(apart, exact) / exact) / np.log2(_FARTHEST / exact)
    buckets = np.minimum(np.minimum(apart, exact) + (growth * exact).astype(int), _BUCKETS - 1)
    table = graph.weight("encoder.relative_attention_bias.weight")
    by_distance = table[buckets + _BUCKETS * (distances > 0)].T[None]
    columns = graph.node("Add", graph.distances(tokens), graph.integers(_FARTHEST))
    ends = (graph.constant(np.array(end, np.int64)) for end in (0, 2 * _FARTHEST))
    columns = graph.node("Clip", columns, *ends)
    return graph.node("Gather", graph.constant(by_distance), columns, axis=2)
