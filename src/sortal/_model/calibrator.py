"""From a model's scores to the confidence that it reports."""

from dataclasses import dataclass

from sortal._methods.head import Floats


@dataclass(frozen=True)
class Calibrator:
    """Reports each score as it is."""

    def __call__(self, scores: Floats, vectors: Floats) -> Floats:
        """For each text and label, how far to trust that label if the rule gives it."""
        return scores
