"""What fitting ends in: a scorer, and the rule that turns its scores into labels."""

from sortal._model.model import Model, Scored
from sortal._model.several import TaggerModel
from sortal._model.single import ClassifierModel

__all__ = ["ClassifierModel", "Model", "Scored", "TaggerModel"]
