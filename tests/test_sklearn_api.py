"""The estimators meet scikit-learn's rules without inheriting from its classes."""

import pytest
from conftest import TOPICS
from notices import UNLABELLED, allows
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

import sortal


@pytest.mark.parametrize("kind", [sortal.Classifier, sortal.Tagger])
def test_scikit_learns_own_checks_of_parameters_and_tags(kind):
    estimator = kind(TOPICS, seed=3)
    for check in ("valid_tag_types", "estimator_cloneable", "get_params_invariance"):
        getattr(estimator_checks, f"check_{check}")(kind.__name__, estimator)
    assert is_classifier(estimator) == (kind is sortal.Classifier)
    assert repr(clone(estimator)) == f"{kind.__name__}(labels={TOPICS}, seed=3)"
    assert kind.__name__ in estimator_html_repr(make_pipeline(estimator))
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)
    with pytest.raises(ValueError, match="Invalid parameter 'sead'"):
        estimator.set_params(seed=4, sead=5)
    assert estimator.seed == 3


@pytest.mark.filterwarnings("ignore:Do not (use|rely):sortal.Notice")
@allows(UNLABELLED)
def test_a_search_over_options(tiny, tickets):
    estimator = sortal.Classifier(TOPICS, **tiny)
    search = GridSearchCV(estimator, {"min_confidence": [None, 1.0]}, cv=2).fit(*tickets)
    assert search.best_params_ == {"min_confidence": None}
    assert list(search.classes_) == TOPICS
    check_is_fitted(search.best_estimator_)
