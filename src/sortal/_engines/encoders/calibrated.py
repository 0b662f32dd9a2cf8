"""A graph whose int8 scales were measured beforehand, so that texts can share a matrix product.

Without that, the scale comes from the whole input, and a text's vector would depend on the texts
beside it. This graph takes several batches, with their tokens laid end to end. Only attention needs
to tell the texts apart.
"""

from typing import ClassVar

import numpy as np

from sortal._engines.encoders.batches import JOINED_BATCHES
from sortal._engines.encoders.builder import GraphBuilder, Ports
from sortal._engines.encoders.weights import Weights


class CalibratedBuilder(GraphBuilder):
    # "shapes" has a row for each batch: its number of texts, and their length.
    EXTRA_INPUTS: ClassVar[Ports] = {
        "positions": (np.int64, ("length",)),
        "shapes": (np.int64, (JOINED_BATCHES, 2)),
    }

    def __init__(self, weights: Weights, bits: int, calibration: Weights) -> None:
        super().__init__(weights, bits)
        self._calibration = calibration
        self._batch_sizes = self.node("ReduceProd", "shapes", self.integers(1), keepdims=0)
        rows = (self.constant(np.array(at, np.int64)) for at in range(JOINED_BATCHES))
        self._batch_shapes = [
            self.node("Concat", self.node("Gather", "shapes", row), self.integers(-1), axis=0)
            for row in rows
        ]

    def positions(self, tokens: str) -> str:
        return "positions"

    def attention(self, query: str, key: str, value: str, heads: int, bias: str | None) -> str:
        end_to_end = self.integers(1, -1, 0)
        results = []
        for own in zip(*map(self._split_batches, (query, key, value)), strict=True):
            attended = super().attention(own[0], own[1], own[2], heads, bias)
            results.append(self.node("Reshape", attended, end_to_end))
        return self.node("Concat", *results, axis=1)

    def _split_batches(self, x: str) -> list[str]:
        parts = self.nodes(JOINED_BATCHES, "Split", x, self._batch_sizes, axis=1)
        return [self.node("Reshape", *pair) for pair in zip(parts, self._batch_shapes, strict=True)]

    def linear(self, x: str, *names: str, biased: bool = True, exact: bool = False) -> str:
        (result,) = self.linears(x, *names)
        return result

    def linears(self, x: str, *names: str) -> list[str]:
        """A product for each is quicker than one whose result must be split."""
        low, high = self._calibration(f"{names[0]}.range")
        is_smoothed = f"{names[0]}.sizes" in self._calibration
        sizes = self._calibration(f"{names[0]}.sizes") if is_smoothed else None
        quantized = self.quantize(x, low, high, sizes)
        layers = ((self.weight(f"{name}.weight").T, self.weight(f"{name}.bias")) for name in names)
        return [self.int8_product(quantized, matrix, bias) for matrix, bias in layers]
