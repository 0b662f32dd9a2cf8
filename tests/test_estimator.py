"""The Classifier as a Python object, and among scikit-learn's tools."""

import multiprocessing
import pickle
import time
from itertools import count

import numpy as np
import pytest
from conftest import TOPICS, run_python, share_right
from notices import DOUBT, UNLABELLED, allows
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

import sortal

pytestmark = allows(DOUBT, UNLABELLED)

# Texts that the tiny encoder can tell apart, of two kinds in turn.
PAIRS = [f"{words} {letter}" for letter in "uvwxyz" for words in ("late parcel", "wrong invoice")]


def test_classify_returns_what_the_fitted_model_predicts(model, tickets):
    predicted = sortal.classify(tickets[0], TOPICS, teacher="none")
    assert predicted == model.predict(tickets[0])
    assert share_right(predicted, tickets[1]) > 0.9


def test_names_alone(tickets):
    assert sortal.Classifier(TOPICS, teacher="none").fit([]).score(*tickets) > 0.8


def test_similarity_is_the_plain_cosine_with_the_bare_name(tiny, tickets):
    model = sortal.Classifier(TOPICS, method="similarity", **tiny).fit(tickets[0])
    embedder = model.open_embedder()
    nearest = (embedder.hold(tickets[0]).vectors @ embedder.hold(TOPICS).vectors.T).argmax(axis=1)
    assert model.predict(tickets[0]) == [TOPICS[index] for index in nearest]


def test_pipelines_clones_and_scorers(tiny, tickets):
    model = sortal.Classifier(TOPICS, seed=3, **tiny)
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), model)
    assert clone(pipeline).get_params()["classifier__seed"] == 3
    assert pipeline.fit(*tickets).score(*tickets) == 1
    pipeline.set_params(classifier__labels=["T0", "T1"])
    for scoring in ("f1_macro", "roc_auc"):
        assert cross_val_score(pipeline, PAIRS, ["T1", "T0"] * 6, cv=2, scoring=scoring).min() > 0.9


def test_predictions_hold_everything_about_each_text(tiny):
    labels = [
        sortal.Label("parcel", matches=["wismo", "late"]),
        sortal.Label("invoice", examples=["Charged twice."]),
    ]
    model = sortal.Classifier(labels, **tiny).fit([]).teach(["Late"], ["invoice"])
    texts = ["My parcel", "WISMO", "Charged twice.", "Late", "", "n/a"]
    result = model.predictions(iter(texts))
    assert (type(result), len(result), result.classes) == (
        sortal.Predictions,
        6,
        ["invoice", "parcel"],
    )
    assert result.labels == ["parcel", "parcel", "invoice", "invoice", None, None]
    assert result.decided_by == ["model", "match", "person", "person", None, None]
    assert (0.5 < result.confidence[0] <= 1, result.confidence[1:]) == (True, [1, 1, 1, None, None])
    np.testing.assert_allclose(result.scores.sum(axis=1), [1, 1, 1, 1, 0, 0])
    assert (result.labels, result.classes) == (model.predict(texts), list(model.classes_))
    assert (result.scores == model.predict_proba(texts)).all()
    assert model.predictions([]).scores.shape == (0, 2)


def test_a_taggers_predictions_are_lists_in_step(tiny):
    labels = [sortal.Label("parcel", matches=["late"]), "invoice"]
    model = (
        sortal.Tagger(labels, **tiny).fit([]).teach(["Late", "Hello"], [["invoice", "parcel"], []])
    )
    result = model.predictions(["Late", "Hello", None])
    assert [x and sorted(x) for x in result.labels] == [["invoice", "parcel"], [], None]
    assert (result.confidence, result.decided_by) == (
        [[1, 1], [], None],
        ["person", "person", None],
    )


@pytest.mark.parametrize(
    ("texts", "y", "options", "expected"),
    [
        (["parcel", ""], ["parcel", "invoice"], {}, 0.5),
        (["parcel", "a table"], ["parcel", "invoice"], {"min_confidence": 1}, 0),
        (["parcel", "invoice", "invoice"], ["parcel", None, float("nan")], {}, 1),
        (["parcel", "invoice"], ["Parcel", " INVOICE "], {}, 1),
        (["parcel", "invoice"], ["parcel", "tax"], {}, 0.5),
    ],
    ids=["blank", "abstention", "null", "case", "unknown"],
)
def test_score_takes_what_real_data_holds(tiny, texts, y, options, expected):
    model = sortal.Classifier(["invoice", "parcel"], **tiny, **options).fit([])
    assert model.score(texts, y) == expected


@pytest.mark.parametrize("labels", [[1, 2], [0, 1]])
def test_numbers_as_labels(tiny, labels):
    texts, model, y = PAIRS, sortal.Classifier(labels, **tiny), np.array(labels * 6)
    assert model.fit(texts, y).score(texts, list(y)) == 1
    assert cross_val_score(model, [*texts, ""], [*y, y[0]], cv=2).min() > 0.8
    assert (
        cross_val_predict(model, texts, y, cv=2, method="predict_proba").argmax(1) == y - y[0]
    ).all()


def test_cross_val_predict(tiny):
    texts, model, y = PAIRS, sortal.Classifier(["T1", "T0"], **tiny), ["T1", "T0"] * 6
    assert list(cross_val_predict(model, texts, y, cv=2)) == y
    scores = cross_val_predict(model, texts, y, cv=2, method="predict_proba")
    assert scores.argmax(axis=1).tolist() == [1, 0] * 6


@pytest.mark.parametrize("form", ["array", "lists", "sparse", "frame"])
def test_a_taggers_true_labels_may_be_a_matrix(tiny, form):
    texts, tags = ["One.", "Two.", "Three."], [["b"], ["a", "b"], []]
    y = MultiLabelBinarizer(sparse_output=form == "sparse").fit_transform(tags)
    if form == "frame":
        y = pytest.importorskip("pandas").DataFrame(y, columns=["a", "b"])[["b", "a"]]
    model = sortal.Tagger(["b", "a"], **tiny).fit(texts, y.tolist() if form == "lists" else y)
    assert [*map(sorted, model.predict(texts))] == tags
    assert model.score(texts, y) == 1


@pytest.mark.parametrize("kind", [sortal.Classifier, sortal.Tagger])
def test_labels_from_a_generator_are_as_a_list(tiny, kind):
    model = kind((name for name in TOPICS), **tiny)
    for again in (clone(model), pickle.loads(pickle.dumps(model)), model, model):
        assert list(again.fit([]).classes_) == TOPICS


@pytest.mark.parametrize("null", [float("nan"), np.float32("nan"), None])
def test_a_null_label_is_an_error(tiny, null):
    with pytest.raises(sortal.InputError, match="A label is empty"):
        sortal.Classifier(["billing", "delivery", null], **tiny).fit([])


@pytest.mark.slow
def test_fine_tuning_repeats_however_fast_the_machine_seems(tiny, tickets, monkeypatch):
    pytest.importorskip("torch"), pytest.importorskip("transformers")

    def scores(seed):
        model = sortal.Classifier(TOPICS, fine_tune=tiny["encoder"], seed=seed, **tiny)
        return model.fit(tickets[0]).predict_proba(tickets[0])

    first, clock = scores(1), (1.1**-step for step in count())
    monkeypatch.setattr(time, "perf_counter", lambda: -next(clock))  # each step seems quicker
    assert (first == scores(1)).all()
    assert (first != scores(2)).any()


def test_true_labels_teach_what_the_names_cannot(tickets):
    texts, truth = tickets
    codes = [f"T{TOPICS.index(topic)}" for topic in truth]
    model = sortal.Classifier(sorted(set(codes)), teacher="none")
    model.fit(texts, codes[:32] + [None] * 20)
    assert model.score(texts[32:], codes[32:]) > 0.7


def test_a_few_true_labels_do_no_harm(model, tickets):
    texts, truth = tickets
    wanted, y = {"billing": 3, "delivery": 1, "faulty product": 1, "account access": 0}, []
    for topic in truth:
        y.append(topic if y.count(topic) < wanted[topic] else None)
    taught = sortal.Classifier(TOPICS, teacher="none").fit(texts, y)
    assert taught.score(texts, truth) >= model.score(texts, truth)


@pytest.mark.parametrize(("y", "message"), [(["tax"], "'tax'"), ([None, None], "2 values")])
def test_bad_true_labels(y, message):
    with pytest.raises(sortal.InputError, match=message):
        sortal.Classifier(TOPICS).fit(["a text"], y)


def test_fitting_reads_a_seeded_sample_of_distinct_texts(tiny, monkeypatch, encoded, tickets):
    monkeypatch.setattr("sortal._estimators.fitting.MAX_FITTED_TEXTS", 10)

    def sample(seed):
        encoded.clear()
        sortal.Classifier(TOPICS, seed=seed, cache=False, **tiny).fit(tickets[0] * 3)
        return [text for text in encoded if text in tickets[0]]

    assert len(set(sample(1))) == 10
    assert sample(1) == sample(1) != sample(2)


def test_pickle_and_fork(tiny, tickets):
    model = sortal.Classifier(TOPICS, cache=False, **tiny).fit(tickets[0][:8])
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
        ({"threads": 0}, "threads="),
        ({"seed": -1}, "seed="),
        ({"max_tokens": 513}, "16 to 512"),
        ({"encoder": None}, "Hugging Face name"),
    ],
)
def test_bad_options(option, message):
    with pytest.raises(sortal.InputError, match=message):
        sortal.classify(["a text"], TOPICS, **option)


@pytest.mark.slow
def test_the_main_job_imports_no_torch():
    code = (
        "import sortal, sys; sortal.classify(['late'], ['a', 'b'], teacher='local'); "
        "print('torch' in sys.modules)"
    )
    assert run_python("-c", code).out == "False\n"
