"""From a model's scores to the confidence that it reports."""

from dataclasses import dataclass

from sortal._methods.head import Floats
from sortal._methods.reliability import Curve


@dataclass(frozen=True)
class Calibrator:
    """A line in log odds. The default one reports each score as it is."""

    slope: float = 1.0
    bias: float = 0.0

    def __call__(self, scores: Floats) -> Floats:
        """For each text and label, how far to trust that label if the rule gives it."""
        curve = Curve(self.slope, self.bias)
        return scores if curve == (1, 0) else curve(scores)
