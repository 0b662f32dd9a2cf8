"""The Classifier as a Python object, and among scikit-learn's tools."""

import multiprocessing
import pickle

import numpy as np
import pytest
from conftest import TOPICS, run_python, share_right
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sortal


def test_classify_returns_what_the_fitted_model_predicts(model, tickets):
    predicted = sortal.classify(tickets[0], TOPICS)
    assert predicted == model.predict(tickets[0])
    assert share_right(predicted, tickets[1]) > 0.9


def test_names_alone(tickets):
    assert sortal.Classifier(TOPICS).fit([]).score(*tickets) > 0.8


def test_similarity_is_the_plain_cosine_with_the_bare_name(tickets):
    model = sortal.Classifier(TOPICS, method="similarity").fit(tickets[0])
    embedder = model._embedder(model._model.encoder)
    nearest = (embedder.hold(tickets[0]).vectors @ embedder.hold(TOPICS).vectors.T).argmax(axis=1)
    assert model.predict(tickets[0]) == [TOPICS[index] for index in nearest]


def test_pipelines_clones_and_scorers(tickets):
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), sortal.Classifier(TOPICS, seed=3))
    assert clone(pipeline).get_params()["classifier__seed"] == 3
    assert pipeline.fit(tickets[0]).score(*tickets) > 0.9
    for scoring in ("f1_macro", "roc_auc_ovr"):
        assert cross_val_score(pipeline, *tickets, cv=2, scoring=scoring).min() > 0.8


def test_true_labels_teach_what_the_names_cannot(tickets):
    texts, truth = tickets
    codes = [f"T{TOPICS.index(topic)}" for topic in truth]
    model = sortal.Classifier(sorted(set(codes))).fit(texts, codes[:32] + [None] * 20)
    assert model.score(texts[32:], codes[32:]) > 0.7


def test_a_few_true_labels_do_no_harm(model, tickets):
    texts, truth = tickets
    wanted, y = {"billing": 3, "delivery": 1, "faulty product": 1, "account access": 0}, []
    for topic in truth:
        y.append(topic if y.count(topic) < wanted[topic] else None)
    taught = sortal.Classifier(TOPICS).fit(texts, y)
    assert taught.score(texts, truth) >= model.score(texts, truth)


@pytest.mark.parametrize(("y", "message"), [(["tax"], "'tax'"), ([None, None], "2 values")])
def test_bad_true_labels(y, message):
    with pytest.raises(sortal.InputError, match=message):
        sortal.Classifier(TOPICS).fit(["a text"], y)


def test_fitting_reads_a_seeded_sample_of_distinct_texts(monkeypatch, encoded, tickets):
    monkeypatch.setattr("sortal._estimators.fitting.MAX_FITTED_TEXTS", 10)

    def sample(seed):
        encoded.clear()
        sortal.Classifier(TOPICS, seed=seed, cache=False).fit(tickets[0] * 3)
        return [text for text in encoded if text in tickets[0]]

    assert len(set(sample(1))) == 10
    assert sample(1) == sample(1) != sample(2)


def test_pickle_and_fork(tickets):
    model = sortal.Classifier(TOPICS, cache=False).fit(tickets[0][:8])
    expected = model.predict_proba(tickets[0][:8])
    assert (pickle.loads(pickle.dumps(model)).predict_proba(tickets[0][:8]) == expected).all()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply_async(model.predict_proba, [tickets[0][:8]]).get(120) == expected).all()


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        sortal.Classifier(TOPICS).predict(["a text"])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"method": "best"}, "'auto', 'similarity'"),
        ({"precision": "int4"}, "int8 or fp32"),
        ({"threads": 0}, "--threads"),
        ({"seed": -1}, "--seed"),
        ({"max_tokens": 513}, "16 to 512"),
        ({"encoder": None}, "Hugging Face name"),
    ],
)
def test_bad_options(option, message):
    with pytest.raises(sortal.InputError, match=message):
        sortal.classify(["a text"], TOPICS, **option)


def test_the_main_job_imports_no_torch():
    code = (
        "import sortal, sys; sortal.classify(['late'], ['a', 'b']); print('torch' in sys.modules)"
    )
    assert run_python("-c", code).out == "False\n"
