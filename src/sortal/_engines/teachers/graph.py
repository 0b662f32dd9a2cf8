"""Building a DeBERTa entailment model as an ONNX graph, straight from its weights.

The graph takes one pair's token embeddings, shaped (1, tokens, width), and gives its logits and
its state. As in He et al. (2021), an attention score is the sum of three terms: content to
content, content to position, and position to content.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import hadamard

from sortal._engines.encoders.builder import CONTRIB, Array, GraphBuilder

_LEAST_SIZE = 1e-6  # so that a row of zeros is not divided by zero
_BLOCK = 32  # channels that are rotated together: more would cost time, and gain no precision


class _Deberta(GraphBuilder):
    def __init__(
        self, weight: Callable[[str], Array], config: dict[str, Any], bits: int, longest: int
    ) -> None:
        super().__init__(weight, bits)
        self._config, self._longest = config, longest
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config.get("layer_norm_eps", 1e-7)
        self._scale = (3 * config["hidden_size"] / self._heads) ** -0.5  # 3 for the three terms
        self._relative = self._relative_embeddings()
        self._length = self.node("Shape", "tokens", start=1, end=2)

    def logits_and_state(self) -> tuple[str, str]:
        """The state is the last layer's first token, and the tokens' mean in an earlier layer."""
        x = self.layer_norm("tokens", "embeddings.LayerNorm", self._epsilon)
        layers = self._config["num_hidden_layers"]
        for index in range(layers):
            name = f"encoder.layer.{index}"
            attended = self._attention(x, f"{name}.attention.self")
            if index == layers - 1:  # nothing reads the other tokens from here on
                x, attended = self._first_token(x), self._first_token(attended)
            attended = self.linear(attended, f"{name}.attention.output.dense")
            x = self._normalised_sum(attended, x, f"{name}.attention.output")
            wide = self.node("Gelu", self.linear(x, f"{name}.intermediate.dense"))
            narrow = self._evened_linear(wide, f"{name}.output.dense")
            x = self._normalised_sum(narrow, x, f"{name}.output")
            self.layer_outputs.append(x)
        mean = self.node("ReduceMean", self.layer_outputs[3 * layers // 4 - 1], self.integers(1))
        state = self.node("Concat", x, mean, axis=2)
        # The head reads one token, so precision is free here.
        pooled = self.node("Gelu", self.linear(x, "pooler.dense", exact=True))
        return self.linear(pooled, "classifier", exact=True), state

    def product(
        self, x: str, matrix: Array, bias: Array | None = None, *, exact: bool = False
    ) -> str:
        """With a scale for each token, since a few tokens' values dwarf the others'."""
        if exact or self.bits == 32 or bias is None:
            return super().product(x, matrix, bias, exact=exact)
        peaks = self.node("ReduceMax", self.node("Abs", x), self.integers(-1))
        peaks = self.node("Max", peaks, self.constant(np.array(_LEAST_SIZE, np.float32)))
        scaled = super().product(self.node("Mul", x, self.node("Reciprocal", peaks)), matrix)
        return self.node("Add", self.node("Mul", scaled, peaks), self.constant(bias))

    def _evened_linear(self, x: str, name: str) -> str:
        """A linear layer whose matrix has a few rows, and its input a few values, of great size.

        Rounded as they are, those would leave the rest no precision. So each row's size moves into
        the input, and both sides get the same rotation, which spreads what is large over a block
        of channels. The product is unchanged.
        """
        matrix = self.weight(f"{name}.weight").T
        width, block = len(matrix), math.gcd(len(matrix), _BLOCK)
        sizes = np.maximum(np.linalg.norm(matrix, axis=1), np.float32(_LEAST_SIZE))
        rotation = (hadamard(block) / math.sqrt(block)).astype(np.float32)
        matrix = ((matrix.T / sizes).reshape(-1, block) @ rotation).reshape(-1, width).T
        x = self.node("Mul", x, self.constant(sizes))
        x = self.node("Reshape", x, self.integers(-1, block))
        x = self.node("MatMul", x, self.constant(rotation))
        x = self.node("Reshape", x, self.integers(1, -1, width))
        return self.product(x, matrix, self.weight(f"{name}.bias"))

    def _normalised_sum(self, x: str, y: str, name: str) -> str:
        return self.layer_norm(self.node("Add", x, y), f"{name}.LayerNorm", self._epsilon)

    def _first_token(self, x: str) -> str:
        return self.node("Slice", x, self.integers(0), self.integers(1), self.integers(1))

    def _attention(self, x: str, name: str) -> str:
        names = [f"{name}.{part}_proj" for part in ("query", "key", "value")]
        query, key, value = self.linears(x, *names)
        to_position = self._position_scores(query, f"{name}.key_proj", self._relative[::-1])
        from_position = self._position_scores(key, f"{name}.query_proj", self._relative)
        bias = self.node("Add", to_position, self.node("Transpose", from_position, perm=[0, 2, 1]))
        inputs = (query, key, value, "", "", self.node("Unsqueeze", bias, self.integers(0)))
        return self.node(
            "MultiHeadAttention", *inputs, num_heads=self._heads, scale=self._scale, domain=CONTRIB
        )

    def _position_scores(self, content: str, projection: str, relative: Array) -> str:
        """Shaped (heads, n, n), where [h, i, j] is token i against the distance j - i.

        The distances' projections depend on no text, so they are worked out here, once.
        """
        heads, n, last = self._heads, self._length, self.integers(-1)
        table = relative @ self.weight(f"{projection}.weight").T + self.weight(f"{projection}.bias")
        table = (self._scale * table).reshape(len(table), heads, -1).transpose(1, 2, 0)
        centre = self.integers(self._longest + 1)
        ends = self.node("Sub", centre, n), self.node("Add", centre, n)
        distances = self.node("Slice", self.constant(table.astype(np.float32)), *ends, last)
        content = self.node("Reshape", content, self.integers(-1, heads, table.shape[1]))
        scores = self.node("MatMul", self.node("Transpose", content, perm=[1, 0, 2]), distances)
        # Each row holds the 2n distances from 1 - n to n. Read again as rows of 2n - 1, they line
        # up by token, with no need to gather them one by one.
        flat = self.node("Reshape", scores, self.integers(heads, -1))
        flat = self.node("Slice", flat, self.node("Sub", n, self.integers(1)), last, last)
        shape = self.node("Concat", self.integers(heads), n, last, axis=0)
        return self.node("Slice", self.node("Reshape", flat, shape), self.integers(0), n, last)

    def _relative_embeddings(self) -> Array:
        """A row for each distance from -longest to longest. Far ones share rows, on a log scale."""
        config = self._config
        table = self.weight("encoder.rel_embeddings.weight")
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon)
        table *= self.weight("encoder.LayerNorm.weight")
        table += self.weight("encoder.LayerNorm.bias")

        span, farthest = config["position_buckets"], config.get("max_relative_positions", -1)
        farthest = farthest if farthest > 0 else config["max_position_embeddings"]
        distances, near = np.arange(-self._longest, self._longest + 1), span // 2
        growth = np.log(np.maximum(abs(distances), near) / near) / np.log((farthest - 1) / near)
        far = np.sign(distances) * (near + np.ceil(growth * (near - 1)).astype(int))
        buckets = np.where(abs(distances) <= near, distances, far)
        return np.asarray(table[np.clip(buckets + span, 0, 2 * span - 1)])


def build_graph(
    weight: Callable[[str], Array], config: dict[str, Any], bits: int, longest: int
) -> bytes:
    """A serialised model for pairs of up to `longest` tokens, whose matrices have `bits` bits."""
    graph = _Deberta(weight, config, bits, longest)
    logits, state = graph.logits_and_state()
    return graph.serialise(
        {"tokens": (np.float32, (1, "length", config["hidden_size"]))},
        {
            logits: (np.float32, (1, 1, len(config["id2label"]))),
            state: (np.float32, (1, 1, 2 * config["hidden_size"])),
        },
    )
