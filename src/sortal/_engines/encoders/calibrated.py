"""A graph whose int8 scales were measured beforehand, so that texts can share a matrix product.

Without that, the scale comes from the whole input, and a text's vector would depend on the texts
beside it.
"""

from typing import NamedTuple

import numpy as np

from sortal._engines.encoders.builder import CONTRIB, Array, GraphBuilder
from sortal._engines.encoders.weights import Weights


class _Rounded(NamedTuple):
    """A layer's input, as bytes."""

    whole: str
    scale: str
    zero: str
    sizes: Array  # that each channel was divided by


class CalibratedBuilder(GraphBuilder):
    def __init__(self, weights: Weights, bits: int, calibration: Weights) -> None:
        super().__init__(weights, bits)
        self._calibration = calibration

    def linear(self, x: str, *names: str, biased: bool = True, exact: bool = False) -> str:
        (result,) = self.linears(x, *names)
        return result

    def linears(self, x: str, *names: str) -> list[str]:
        """A product for each is quicker than one whose result must be split."""
        given = self._rounded_input(x, names[0])
        return [self._layer(given, name) for name in names]

    def _rounded_input(self, x: str, name: str) -> _Rounded:
        sizes = np.ones(1, np.float32)
        if f"{name}.sizes" in self._calibration:
            # A few large channels would leave the rest no precision, so part of their size moves
            # into the matrix, as in SmoothQuant (Xiao et al. 2023).
            sizes = self._calibration(f"{name}.sizes")
            x = self.node("Mul", x, self.constant(1 / sizes))
        low, high = self._calibration(f"{name}.range")
        step = (high - low) / np.float32(255)
        scale, zero = self.constant(step), self.constant(np.round(-low / step).astype(np.uint8))
        return _Rounded(self.node("QuantizeLinear", x, scale, zero), scale, zero, sizes)

    def _layer(self, x: _Rounded, name: str) -> str:
        matrix, scales = self.rounded((self.weight(f"{name}.weight") * x.sizes).T)
        bias = self.constant(self.weight(f"{name}.bias"))
        inputs = (x.whole, matrix, x.scale, scales, x.zero, "", bias)
        return self.node("MatMulIntegerToFloat", *inputs, domain=CONTRIB)
