"""What fitting ends in: a scorer, and the rule that turns its scores into labels."""

from sortal._models.model import Model, Scored
from sortal._models.several import TaggerModel
from sortal._models.single import ClassifierModel

__all__ = ["ClassifierModel", "Model", "Scored", "TaggerModel"]
