"""ModernBERT: rotary positions, a gated feed-forward layer, and attention that is mostly local."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from sortal._engines.encoders.builder import GraphBuilder

_GLOBAL = "full_attention"
_LOCAL = "sliding_attention"


def _read_rotations(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The rotary settings of each kind of layer, which transformers 4 and 5 write differently."""
    earlier = {
        _GLOBAL: config.get("global_rope_theta", 160_000),
        _LOCAL: config.get("local_rope_theta", 10_000),
    }
    later = config.get("rope_parameters") or {}
    return {
        kind: {"rope_type": "default", "rope_theta": theta} | (later.get(kind) or {})
        for kind, theta in earlier.items()
    }


def supports(config: dict[str, Any]) -> bool:
    return (
        config.get("hidden_activation", "gelu") == "gelu"
        and not config.get("rope_scaling")
        and all(
            r["rope_type"] == "default" and r["rope_theta"]
            for r in _read_rotations(config).values()
        )
    )


def build(graph: "GraphBuilder", config: dict[str, Any], tokens: str) -> str:
    def normalise(x: str, name: str) -> str:
        biased = config.get("norm_bias", False)
        return graph.layer_norm(x, name, config.get("norm_eps", 1e-5), biased=biased)

    heads = config["num_attention_heads"]
    every = config.get("global_attn_every_n_layers", 3)
    kinds = config.get("layer_types") or [
        _LOCAL if index % every else _GLOBAL for index in range(config["num_hidden_layers"])
    ]
    angles = {
        kind: _add_angles(graph, tokens, rotation["rope_theta"], config["hidden_size"] // heads)
        for kind, rotation in _read_rotations(config).items()
    }
    masks = {
        _GLOBAL: None,
        _LOCAL: _add_window_mask(graph, tokens, config.get("local_attention", 128) // 2),
    }
    x = normalise(tokens, "embeddings.norm")
    for index, kind in enumerate(kinds):
        name = f"layers.{index}"
        biased = config.get("attention_bias", False)
        inner = normalise(x, f"{name}.attn_norm") if index else x
        query, key, value = graph.split(graph.linear(inner, f"{name}.attn.Wqkv", biased=biased), 3)
        query, key = (graph.rotate(part, *angles[kind], heads) for part in (query, key))
        attended = graph.attention(query, key, value, heads, masks[kind])
        x = graph.node("Add", x, graph.linear(attended, f"{name}.attn.Wo", biased=biased))

        inner = normalise(x, f"{name}.mlp_norm")
        biased = config.get("mlp_bias", False)
        wide, gate = graph.split(graph.linear(inner, f"{name}.mlp.Wi", biased=biased), 2)
        wide = graph.node("Mul", graph.node("Gelu", wide), gate)
        x = graph.node("Add", x, graph.linear(wide, f"{name}.mlp.Wo", biased=biased))
        graph.layer_outputs.append(x)
    return normalise(x, "final_norm")


def _add_angles(graph: "GraphBuilder", tokens: str, theta: float, width: int) -> tuple[str, str]:
    """The cosine and sine of the angle by which each position turns each pair of a head's axes."""
    speeds = graph.constant((theta ** -(np.arange(0, width, 2) / width)).astype(np.float32))
    positions = graph.node("Unsqueeze", graph.positions(tokens), graph.integers(1))
    angles = graph.node("Mul", graph.node("CastLike", positions, speeds), speeds)
    return graph.node("Cos", angles), graph.node("Sin", angles)


def _add_window_mask(graph: "GraphBuilder", tokens: str, reach: int) -> str:
    """A bias that hides from each token all that are more than `reach` places away."""
    far = graph.node("Greater", graph.node("Abs", graph.distances(tokens)), graph.integers(reach))
    hidden, seen = (graph.constant(np.full((1, 1, 1, 1), x, np.float32)) for x in (-1e30, 0))
    return graph.node("Where", far, hidden, seen)
