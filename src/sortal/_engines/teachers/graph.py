"""Building a DeBERTa entailment model as an ONNX graph, straight from its weights.

The graph takes the token embeddings of pairs of one length, shaped (pairs, tokens, width), and
gives their logits and states. Nothing is padded and the int8 scales are fixed, so a pair's result
does not depend on the pairs beside it. As in He et al. (2021), an attention score is the sum of
three terms: content to content, content to position, and position to content.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sortal._engines.encoders.builder import CONTRIB, Array, GraphBuilder
from sortal._engines.encoders.runtime import open_session

# For each linear layer's input, two rows: each channel's least value, and its greatest.
Ranges = Mapping[str, Array]

# A few channels dwarf the rest, and would leave them no precision in int8. So this power of a
# channel's excess size moves into the matrix, as in SmoothQuant (Xiao et al. 2023).
_SMOOTHING = 0.6
# A few feed-forward neurons have outputs or weights dozens of times the usual size. This share of
# them stays in fp32, as in LLM.int8() (Dettmers et al. 2022). It is 32 of the default judge's.
_OUTLIER_SHARE = 1 / 96
# Large weights coarsen every other neuron's, so they count this much more than a large output.
_WEIGHT_EMPHASIS = 4


class _Deberta(GraphBuilder):
    def __init__(
        self,
        weight: Callable[[str], Array],
        config: dict[str, Any],
        longest: int,
        bits: int = 32,
        ranges: Ranges | None = None,
    ) -> None:
        """With no `ranges`, the graph is in fp32."""
        super().__init__(weight, bits)
        self._config = config
        self._longest = longest
        self._ranges = ranges
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config.get("layer_norm_eps", 1e-7)
        self._scale = (3 * config["hidden_size"] / self._heads) ** -0.5  # 3 for the three terms
        self._relative = self._relative_embeddings()
        self._pairs = self.node("Shape", "tokens", start=0, end=1)
        self._length = self.node("Shape", "tokens", start=1, end=2)
        self.linear_inputs: dict[str, str] = {}  # in fp32: the value that each linear layer reads

    def logits_and_state(self) -> tuple[str, str]:
        """The state is the last layer's first token, and the tokens' mean in an earlier layer."""
        layers = self._config["num_hidden_layers"]
        x = "tokens"
        for index in range(layers):
            x = self.layer(x, index, first_token_only=index == layers - 1)
            self.layer_outputs.append(x)
        # A pool's sum has one order, where ReduceMean's follows the number of pairs.
        earlier = self.node("Transpose", self.layer_outputs[3 * layers // 4 - 1], perm=[0, 2, 1])
        mean = self.node("Transpose", self.node("GlobalAveragePool", earlier), perm=[0, 2, 1])
        state = self.node("Concat", x, mean, axis=2)
        # The head reads one token, so precision is free here.
        pooled = self.node("Gelu", self.linear(x, "pooler.dense", exact=True))
        return self.linear(pooled, "classifier", exact=True), state

    def layer(self, x: str, index: int, *, first_token_only: bool = False) -> str:
        name = f"encoder.layer.{index}"
        if index == 0:
            x = self.layer_norm(x, "embeddings.LayerNorm", self._epsilon)
        attended = self._attention(x, f"{name}.attention.self")
        if first_token_only:
            x = self._first_token(x)
            attended = self._first_token(attended)
        (attended,) = self._linears(attended, [f"{name}.attention.output.dense"], smoothing=0)
        x = self._normalised_sum(attended, x, f"{name}.attention.output")
        return self._normalised_sum(self._feed_forward(x, name), x, f"{name}.output")

    def _linears(self, x: str, names: Sequence[str], smoothing: float = _SMOOTHING) -> list[str]:
        """Linear layers that read the same input."""
        if self._ranges is None:
            self.linear_inputs[names[0]] = x
            return [self.linear(x, name) for name in names]
        layers = [self._matrix_and_bias(name) for name in names]
        return self._int8_products(x, self._ranges[names[0]], layers, smoothing)

    def _feed_forward(self, x: str, name: str) -> str:
        widen = f"{name}.intermediate.dense"
        narrow = f"{name}.output.dense"
        if self._ranges is None:
            (wide,) = self._linears(x, [widen])
            return self._linears(self.node("Gelu", wide), [narrow])[0]
        up, up_bias = self._matrix_and_bias(widen)
        down, down_bias = self._matrix_and_bias(narrow)
        outliers, usual = _split_neurons(self._ranges[narrow][1], down)

        few = self.node("Gelu", self.product(x, up[:, outliers], up_bias[outliers], exact=True))
        from_outliers = self.product(few, down[outliers], exact=True)

        layers = [(up[:, usual], up_bias[usual])]
        (wide,) = self._int8_products(x, self._ranges[widen], layers, _SMOOTHING)
        layers = [(down[usual], down_bias)]
        ranges = self._ranges[narrow][:, usual]
        (from_usual,) = self._int8_products(self.node("Gelu", wide), ranges, layers, smoothing=0)
        return self.node("Add", from_usual, from_outliers)

    def _int8_products(
        self, x: str, ranges: Array, layers: Sequence[tuple[Array, Array]], smoothing: float
    ) -> list[str]:
        sizes = None
        if smoothing:
            sizes = np.maximum(_relative_to_median(abs(ranges).max(axis=0)), 1) ** smoothing
            ranges = ranges / sizes
        quantized = self.quantize(x, ranges.min(), ranges.max(), sizes)
        return [self.int8_product(quantized, matrix, bias) for matrix, bias in layers]

    def _matrix_and_bias(self, name: str) -> tuple[Array, Array]:
        return self.weight(f"{name}.weight").T, self.weight(f"{name}.bias")

    def _normalised_sum(self, x: str, y: str, name: str) -> str:
        return self.layer_norm(self.node("Add", x, y), f"{name}.LayerNorm", self._epsilon)

    def _first_token(self, x: str) -> str:
        return self.node("Slice", x, self.integers(0), self.integers(1), self.integers(1))

    def _attention(self, x: str, name: str) -> str:
        names = [f"{name}.{part}_proj" for part in ("query", "key", "value")]
        query, key, value = map(self._split_heads, self._linears(x, names))
        content = self.node("FusedMatMul", query, key, transB=1, alpha=self._scale, domain=CONTRIB)
        to_position = self._position_scores(query, f"{name}.key_proj", self._relative[::-1])
        from_position = self._position_scores(key, f"{name}.query_proj", self._relative)
        from_position = self.node("Transpose", from_position, perm=[0, 1, 3, 2])
        scores = self.node("Add", self.node("Add", content, to_position), from_position)
        attended = self.node("MatMul", self.node("Softmax", scores), value)
        attended = self.node("Transpose", attended, perm=[1, 2, 0, 3])
        return self.node("Reshape", attended, self.integers(0, 0, -1))

    def _split_heads(self, x: str) -> str:
        """Heads first, so that one product serves a head's position terms in all the pairs."""
        x = self.node("Reshape", x, self.integers(0, 0, self._heads, -1))
        return self.node("Transpose", x, perm=[2, 0, 1, 3])

    def _position_scores(self, content: str, projection: str, relative: Array) -> str:
        """Shaped (heads, pairs, n, n), where [..., i, j] is token i against the distance j - i.

        The distances' projections depend on no text, so they are worked out here, once.
        """
        heads = self._heads
        n = self._length
        last = self.integers(-1)
        matrix, bias = self._matrix_and_bias(projection)
        table = (self._scale * (relative @ matrix + bias)).astype(np.float32)
        table = table.reshape(len(table), heads, -1).transpose(1, 2, 0)
        centre = self.integers(self._longest + 1)
        ends = self.node("Sub", centre, n), self.node("Add", centre, n)
        distances = self.node("Slice", self.constant(table), *ends, last)
        content = self.node("Reshape", content, self.integers(heads, -1, table.shape[1]))
        scores = self.node("MatMul", content, distances)
        # Each row holds the 2n distances from 1 - n to n. Read again as rows of 2n - 1, they line
        # up by token, with no need to gather them one by one.
        leading = self.node("Concat", self.integers(heads), self._pairs, axis=0)
        flat = self.node("Reshape", scores, self.node("Concat", leading, last, axis=0))
        flat = self.node("Slice", flat, self.node("Sub", n, self.integers(1)), last, last)
        lined_up = self.node("Reshape", flat, self.node("Concat", leading, n, last, axis=0))
        return self.node("Slice", lined_up, self.integers(0), n, last)

    def _relative_embeddings(self) -> Array:
        """A row for each distance from -longest to longest. Far ones share rows, on a log scale."""
        config = self._config
        table = self.weight("encoder.rel_embeddings.weight")
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon)
        table *= self.weight("encoder.LayerNorm.weight")
        table += self.weight("encoder.LayerNorm.bias")

        span = config["position_buckets"]
        farthest = config.get("max_relative_positions", -1)
        farthest = farthest if farthest > 0 else config["max_position_embeddings"]
        distances = np.arange(-self._longest, self._longest + 1)
        near = span // 2
        growth = np.log(np.maximum(abs(distances), near) / near) / np.log((farthest - 1) / near)
        far = np.sign(distances) * (near + np.ceil(growth * (near - 1)).astype(int))
        buckets = np.where(abs(distances) <= near, distances, far)
        return np.asarray(table[np.clip(buckets + span, 0, 2 * span - 1)])


def _relative_to_median(sizes: Array) -> Array:
    return np.asarray(sizes / max(np.median(sizes), np.finfo(np.float32).eps))


def _split_neurons(greatest_outputs: Array, matrix: Array) -> tuple[Array, Array]:
    """The positions of the outliers among a feed-forward layer's neurons, and of the rest."""
    by_weights = _WEIGHT_EMPHASIS * _relative_to_median(abs(matrix).max(axis=1))
    excess = np.maximum(_relative_to_median(greatest_outputs), by_weights)
    order = np.argsort(-excess, kind="stable")
    count = max(1, round(_OUTLIER_SHARE * len(order)))
    return order[:count], order[count:]


def measure_ranges(
    weight: Callable[[str], Array], config: dict[str, Any], longest: int, pairs: Sequence[Array]
) -> Ranges:
    """Runs sample pairs' token embeddings in fp32, a layer at a time to spare memory."""
    ranges = {}
    states = [pair[None] for pair in pairs]
    port = (np.float32, (1, "length", "width"))
    any_width = (np.float32, (1, "length", "channels"))
    for index in range(config["num_hidden_layers"]):
        graph = _Deberta(weight, config, longest)
        outputs = [graph.layer("tokens", index), *graph.linear_inputs.values()]
        session = open_session(graph.serialise({"tokens": port}, dict.fromkeys(outputs, any_width)))
        results = [session.run(outputs, {"tokens": state}) for state in states]
        states, *inputs = map(list, zip(*results, strict=True))
        for name, values in zip(graph.linear_inputs, inputs, strict=True):
            tokens = np.concatenate(values, axis=1)[0]
            ranges[name] = np.stack([tokens.min(axis=0), tokens.max(axis=0)])
    return ranges


def build_graph(
    weight: Callable[[str], Array],
    config: dict[str, Any],
    longest: int,
    bits: int,
    ranges: Ranges | None,
) -> bytes:
    """A serialised model for pairs of up to `longest` tokens, whose matrices have `bits` bits."""
    graph = _Deberta(weight, config, longest, bits, ranges)
    logits, state = graph.logits_and_state()
    return graph.serialise(
        {"tokens": (np.float32, ("pairs", "length", config["hidden_size"]))},
        {
            logits: (np.float32, ("pairs", 1, len(config["id2label"]))),
            state: (np.float32, ("pairs", 1, 2 * config["hidden_size"])),
        },
    )
