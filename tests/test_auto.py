"""The auto method on generated vectors, where the truth is known and the names are imperfect."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from sortal._methods import Evidence, auto
from sortal._methods.auto import fit_auto
from sortal._methods.head import unit
from sortal._methods.similarity import fit_similarity

WIDTH = 96
METHODS = {"auto": lambda evidence: fit_auto(evidence).head, "similarity": fit_similarity}


def collection(sizes, seed, unrelated=0, shared=3.0):
    """Classes round random topics. `shared` is the offset that makes every cosine high."""
    random = np.random.default_rng(seed)

    def noise(*shape):
        return random.standard_normal((*shape, WIDTH)) / np.sqrt(WIDTH)

    def vectors(meaning):
        return unit(shared * common + meaning).astype(np.float32)

    common, topics = unit(noise()), unit(noise(len(sizes)))
    truth = np.repeat(np.arange(len(sizes) + 1), [*sizes, unrelated])
    meanings = 0.5 * np.vstack([topics, np.zeros(WIDTH)])[truth] + noise(len(truth))
    evidence = Evidence(
        labels=vectors(0.4 * topics + 0.4 * noise(len(sizes))),
        blank=vectors(0 * common) if unrelated else None,
        background=vectors(noise(300)),
        texts=vectors(meanings),
    )
    return evidence, truth


def predict(method, evidence):
    return METHODS[method](evidence).probabilities(evidence.texts).argmax(axis=1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shared", [0.1, 3.0])
@pytest.mark.parametrize(
    "sizes",
    [[200] * 5, [800, 50, 50, 50, 50], [1000, 0, 0, 0, 0], [400, 400, 0, 0, 0]],
    ids=["even", "80%", "all", "absent"],
)
def test_auto_beats_similarity_whatever_the_class_sizes(sizes, shared, seed):
    evidence, truth = collection(sizes, seed, shared=shared)
    learned, plain = (predict(method, evidence) for method in ("auto", "similarity"))
    assert (learned != truth).sum() < 0.8 * (plain != truth).sum()
    assert all((learned[truth == each] == each).mean() > 0.7 for each in np.unique(truth))


@pytest.mark.parametrize("unrelated", [200, 400, 800])
def test_the_catch_alls_share_follows_the_texts(unrelated):
    evidence, truth = collection([200] * 4, 0, unrelated)
    assert (predict("auto", evidence) == 4).mean() == pytest.approx((truth == 4).mean(), abs=0.1)


def second_view(evidence, truth, seed, count=None):
    """The same classes, seen through other noise."""
    other, _ = collection(np.bincount(truth), seed)
    return replace(evidence, second=replace(other, texts=other.texts[:count]))


def test_the_catch_all_takes_few_texts_where_two_views_find_different_ones_remote():
    def view(seed, faint):
        """The `faint` texts show their class less than the others do."""
        evidence, truth = collection([300] * 2, seed, unrelated=600)
        members, unrelated = evidence.texts[truth < 2], evidence.texts[truth == 2]
        texts = np.where(faint[:, None], unit(0.3 * members + unrelated), members)
        return replace(evidence, texts=texts)

    ours, theirs = np.random.default_rng(0).random((2, 600)) < 0.5
    same, different = (replace(view(0, ours), second=view(1, faint)) for faint in (ours, theirs))
    assert (predict("auto", same) == 2).mean() > 0.3
    assert (predict("auto", different) == 2).mean() < 0.05


def test_a_second_view_mends_the_firsts_mistakes():
    evidence, truth = collection([40] * 10, 0)
    mistakes = [
        (predict("auto", x) != truth).sum() for x in (evidence, second_view(evidence, truth, 1))
    ]
    assert mistakes[1] < 0.7 * mistakes[0]


def test_a_second_view_that_sees_something_else_is_ignored_and_disagrees():
    evidence, truth = collection([300, 300], 0)
    good = second_view(evidence, truth, 1)
    random = np.random.default_rng(2)
    products = unit(random.standard_normal((2, WIDTH)))[random.integers(2, size=len(truth))]
    meanings = 0.5 * products + unit(random.standard_normal(products.shape))
    texts = unit(good.second.background.mean(axis=0) * 3 + meanings).astype(np.float32)
    bad = replace(good, second=replace(good.second, texts=texts))
    assert (predict("auto", bad) == truth).mean() > (
        predict("auto", evidence) == truth
    ).mean() - 0.02
    assert fit_auto(bad).agreement < 0.6 < 0.9 < fit_auto(good).agreement


def test_texts_past_those_of_the_graph_are_fitted_too(monkeypatch):
    monkeypatch.setattr(auto, "MOST_TEXTS", 100)
    evidence, truth = collection([200] * 3, 0)
    both, order = second_view(evidence, truth, 1), np.random.default_rng(0).permutation(len(truth))
    second = replace(both.second, texts=both.second.texts[order[:100]])
    both = replace(both, texts=both.texts[order], second=second)
    assert (predict("auto", both) == truth[order]).mean() > 0.95


def test_clusters_that_the_names_do_not_describe_are_not_followed():
    evidence, truth = collection([500, 500], 0)
    random = np.random.default_rng(1)
    signature = np.outer(random.choice([-1, 1], len(truth)), unit(random.standard_normal(WIDTH)))
    texts = unit(evidence.texts + 0.4 * signature).astype(np.float32)
    signed = Evidence(evidence.labels, None, evidence.background, texts)
    assert (predict("auto", signed) == truth).mean() > 0.85


def test_a_thousand_labels_fit_in_little_memory():
    evidence, _ = collection([4] * 1000, 0)
    tracemalloc.start()
    head = METHODS["auto"](evidence)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert head.width == 1000
    assert peak < 8 * 4000 * 1000 * 4  # a few float32 tables of texts by labels


def test_many_labels_need_few_tables_of_texts_by_labels_at_once():
    random = np.random.default_rng(0)
    labels, background, texts = (
        unit(random.normal(size=(count, 16))).astype(np.float32) for count in (400, 50, 20_000)
    )
    tracemalloc.start()
    try:
        fit_auto(Evidence(labels=labels, blank=None, background=background, texts=texts))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3.5 * len(texts) * len(labels) * texts.itemsize
