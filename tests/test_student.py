"""How the student is made, and what a fit at the fast speeds encodes."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import TOPICS, varied

import sortal
from sortal._engines.encoders import Encoded
from sortal._engines.encoders.engine import OnnxEncoder
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._estimators.distillation import _cut_off, _School
from sortal._methods.scopes import emphasis
from sortal._methods.student import Student
from sortal._model.rules import OneLabel
from sortal._text.labels import Label

# These tests are not about how well the tiny encoder sorts.
pytestmark = pytest.mark.filterwarnings("ignore:Do not (use|rely):sortal.Notice")


@pytest.fixture(scope="module")
def school():
    return _School([], [], [], sortal.Classifier(TOPICS).open_embedder(), [])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["not very good , fine"], [1, -0.5, -0.5, 1, 1]),
        (["It isn't good"], [1, 1, 1, 1, -0.5]),
        (["no a b c d e f"], [1, *[-0.5] * 5, 1]),
        (["Fine . Slow but good"], [1, 1, 0.5, 0.5, 1]),
        (["good or not", "good", "", "but bad"], [1, 1, 1, 1, 0.5, 1]),  # each text alone
        ([""], []),
    ],
)
def test_negation_and_contrast_have_a_scope(school, texts, expected):
    assert emphasis(school._lexicon.counts(texts)[0], school._roles()).tolist() == expected


@pytest.mark.parametrize("negation_matters", [True, False])
def test_negation_is_heeded_only_where_it_changes_the_label(
    negation_matters, empty_cache, monkeypatch, tmp_path
):
    """The real vocabulary, with an encoder whose reading of "not" is known."""

    def encode(self, texts):
        vectors = np.zeros((len(texts), 384), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            sign = -1 if negation_matters and "not " in text else 1
            vector[:2] = 0.8, 0.6 * sign * (("good" in text) - ("bad" in text))
        return Encoded(vectors, np.zeros(len(texts), bool))

    monkeypatch.setattr(OnnxEncoder, "encode", encode)
    phrases = [f"it is {a}{b} ." for a, b in product(["", "not "], ["good", "bad"])]
    model = sortal.Classifier(["good", "bad"], method="similarity", teacher="none", speed="fastest")
    model.fit(varied(phrases, 200)).save(tmp_path / "model")
    assert (model.model_.student.roles is not None) == negation_matters
    negated = ["bad", "good"] if negation_matters else ["good", "bad"]
    assert sortal.load(tmp_path / "model").predict(phrases) == ["good", "bad", *negated]


@pytest.mark.parametrize(("speed", "expected"), [("exact", 150), ("balanced", 60), ("fastest", 60)])
def test_a_fast_fit_encodes_few_texts(speed, expected, tiny, tickets, encoded, monkeypatch):
    monkeypatch.setattr("sortal._estimators.fit_steps.MAX_ENCODED_IN_HASTE", 60)
    texts = varied(tickets[0], 150)
    fitted = sortal.Classifier(TOPICS, **tiny, speed=speed, cache=False, clean=False).fit(texts)
    assert len(set(encoded) & set(texts)) == expected
    # The student has met the words of the other texts all the same.
    model = fitted.model_
    assert set(lexicon_of(model.encoder).counts(texts)[0].indices) <= set(model.student.tokens)


@pytest.mark.slow
def test_at_fastest_the_second_encoder_reads_fewer_still(tickets, encoded, monkeypatch):
    monkeypatch.setattr("sortal._estimators.fit_steps.FIRST_READ_BY_SECOND", 25)
    texts, truth = tickets
    fitted = sortal.Classifier(TOPICS, teacher="none", speed="fastest", cache=False).fit(texts)
    assert sum(map(encoded.count, texts)) == len(texts) + 25
    assert fitted.set_params(speed="exact").score(texts, truth) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("labels", "is_clear"), [(TOPICS, True), (["odd", "even"], False)])
def test_and_it_stops_early_where_the_two_agree(labels, is_clear, tickets, encoded, monkeypatch):
    monkeypatch.setattr("sortal._estimators.fitting.FIRST_READ_BY_SECOND", 40)
    monkeypatch.setattr("sortal._estimators.fitting._ENOUGH_FOR_A_LABEL", 10)
    texts = tickets[0]
    sortal.Classifier(labels, teacher="none", cache=False).fit(texts)
    assert sum(map(encoded.count, texts)) == len(texts) + (40 if is_clear else len(texts))


def test_a_student_gives_the_same_vectors_once_it_has_absorbed_the_company(school, tickets):
    random, (counts, _) = np.random.default_rng(0), school._lexicon.counts(tickets[0])
    embeddings = random.standard_normal((counts.shape[1], 8), np.float32)
    vectors = random.standard_normal((30, 4), np.float32)
    blank = Student.blank(counts, vectors, embeddings)
    company, enriched = blank.company(counts, embeddings), embeddings.copy()
    enriched[company.tokens] += company.rows
    before = blank.updated(counts[:30], vectors, enriched)
    expected, after = before.vectors(counts, before.table(enriched)), before.absorbing(company)
    assert np.allclose(after.vectors(counts, after.table(embeddings)), expected, atol=0.01)
    assert not np.allclose(before.vectors(counts, before.table(embeddings)), expected, atol=0.01)
    scoped = replace(after, roles=school._roles())
    table = scoped.table(embeddings)
    alone = [scoped.vectors(school._lexicon.counts([text])[0], table)[0] for text in tickets[0]]
    assert np.array_equal(alone, scoped.vectors(counts, table))


@pytest.mark.parametrize(
    ("wrong", "sureness", "asked"), [(0, 1, 50), (200, 0.99, 194), (200, 0.505, 50), (500, 1, 494)]
)
def test_balanced_asks_about_as_many_rows_as_the_student_would_lose(wrong, sureness, asked):
    rule = OneLabel([Label("a"), Label("b")])
    ours = np.column_stack([first := np.linspace(0.51, 0.99, 500), 1 - first])
    first = np.where(np.arange(500) < wrong, 1 - sureness, sureness)
    theirs = np.column_stack([first, 1 - first])
    results = [SimpleNamespace(scores=x, confidence=x) for x in (ours, theirs)]
    assert np.sum(rule.margin(ours) <= _cut_off(SimpleNamespace(rule=rule), *results)) == asked
