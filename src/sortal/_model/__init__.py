"""What fitting ends in: a scorer, a calibrator and a rule; and what they give, and are taught."""

from sortal._model.lessons import Lessons, Source
from sortal._model.model import Model
from sortal._model.predictions import Predictions

__all__ = ["Lessons", "Model", "Predictions", "Source"]
