"""What scikit-learn asks of an estimator, so that one works in its pipelines and searches.

Inheriting this from `sklearn.base.BaseEstimator` would import scikit-learn, which takes longer than
all the rest of a short `predict`. So it is imported only where scikit-learn itself is the caller.
"""

import reprlib
from dataclasses import dataclass, fields
from typing import Any, Self

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80
_SHORT.maxlist = 30


@dataclass(eq=False, repr=False)
class ScikitLearnEstimator:
    """Its parameters are the fields of the dataclass that inherits from it."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Each parameter's value, by name. None is an estimator, so `deep` changes nothing."""
        return {name: getattr(self, name) for name in sorted(x.name for x in fields(self))}

    def set_params(self, **params: Any) -> Self:
        """Change parameters, and return this estimator."""
        known = self.get_params()
        for name in params:
            if name not in known:
                raise ValueError(
                    f"Invalid parameter {name!r} for estimator {type(self).__name__}. "
                    f"Valid parameters are: {list(known)}."
                )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        """With the parameters that are not at their defaults."""
        changed = [
            f"{field.name}={_SHORT.repr(getattr(self, field.name))}"
            for field in fields(self)
            if repr(getattr(self, field.name)) != repr(field.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            input_tags=InputTags(string=True, two_d_array=False),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _check_is_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            from sklearn.utils.validation import check_is_fitted

            check_is_fitted(self)  # which raises scikit-learn's own NotFittedError


class ScikitLearnClassifier(ScikitLearnEstimator):
    """One that gives each sample one class, so that cross-validation's folds are stratified."""

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags()
        return tags
