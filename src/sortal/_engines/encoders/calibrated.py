"""A graph whose int8 scales were measured beforehand, so that texts can share a matrix product.

Without that, the scale comes from the whole input, and a text's vector would depend on the texts
beside it.
"""

from sortal._engines.encoders.builder import GraphBuilder
from sortal._engines.encoders.weights import Weights


class CalibratedBuilder(GraphBuilder):
    def __init__(self, weights: Weights, bits: int, calibration: Weights) -> None:
        super().__init__(weights, bits)
        self._calibration = calibration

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
