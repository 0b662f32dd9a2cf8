"""Texts as callers hand them over."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import TOPICS, share_right
from hypothesis import given, settings
from hypothesis import strategies as st

import sortal

CHARGED, LATE = "I was charged twice this month", "My parcel has not arrived"
NOTHING = ["", "  ", None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, "\u200b\u200d\ufeff"]


def test_empty_rows_stay_with_no_label_and_are_counted(model):
    with pytest.warns(sortal.Notice, match="8 rows of 10"):
        assert model.predict([CHARGED, *NOTHING, LATE]) == ["billing", *[None] * 8, "delivery"]
    assert (model.predict_proba(NOTHING) == 0).all()
    assert sortal.classify(NOTHING, TOPICS) == [None] * 8


def test_no_texts(model):
    assert sortal.classify([], TOPICS) == []
    assert model.predict_proba([]).shape == (0, 4)


def test_a_number_is_read_as_its_text(model):
    numbers = [404, 1.5, np.int64(7), 10**400]
    assert (model.predict_proba(numbers) == model.predict_proba(map(str, numbers))).all()


@pytest.mark.parametrize(
    "container",
    [tuple, iter, np.array, pl.Series, pd.Series, lambda texts: pd.Series(texts, index=[0, 2])],
)
def test_any_container_is_read_like_a_list(container):
    assert sortal.classify(container([CHARGED, LATE]), TOPICS) == ["billing", "delivery"]


@pytest.mark.parametrize(
    "texts",
    [CHARGED, b"bytes", pd.DataFrame({"text": [LATE]}), {"a": LATE}, {LATE}, 7, [[LATE]], None],
)
def test_what_only_looks_like_a_list_is_refused(model, texts):
    with pytest.raises(sortal.InputError, match="Give "):
        model.predict(texts)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_very_few_texts(tickets, count):
    texts, truth = tickets
    assert sortal.classify(texts[:count], TOPICS) == truth[:count]


def test_copies_of_one_text_are_encoded_once(encoded):
    assert sortal.classify([LATE] * 500, TOPICS, cache=False) == ["delivery"] * 500
    assert encoded.count(LATE) == 1


@pytest.mark.parametrize("topic", TOPICS)
def test_no_text_is_pushed_into_a_label_to_fill_it(tickets, topic):
    texts = [text for text, truth in zip(*tickets, strict=True) if truth == topic]
    from_names = sortal.Classifier(TOPICS).fit([]).predict(texts).count(topic)
    assert sortal.classify(texts, TOPICS).count(topic) >= max(from_names, 0.75 * len(texts))


def test_a_label_that_matches_nothing_stays_empty(tickets):
    predicted = sortal.classify(tickets[0], [*TOPICS, "astronomy"])
    assert "astronomy" not in predicted
    assert share_right(predicted, tickets[1]) > 0.9


def test_a_result_depends_on_its_text_alone(tickets):
    texts = tickets[0]
    model = sortal.Classifier(TOPICS, cache=False).fit(texts)
    together = model.predict_proba(texts)
    np.testing.assert_allclose(model.predict_proba(texts[::-1])[::-1], together, atol=1e-12)
    alone = np.vstack([model.predict_proba([text]) for text in texts[:8]])
    np.testing.assert_allclose(alone, together[:8], atol=1e-12)


def test_fitting_ignores_the_order_of_the_rows(model, tickets):
    again = sortal.Classifier(TOPICS).fit(tickets[0][::-1])
    assert (again.predict_proba(tickets[0]) == model.predict_proba(tickets[0])).all()


@pytest.mark.parametrize("run", ["encoded", "cached"])
def test_cut_rows_are_counted(model, run):
    long = "The parcel is late. " * 1250
    with pytest.warns(sortal.Notice, match="cut in 3 rows: only the first 256 tokens"):
        assert model.predict([long, CHARGED, long, "x" * 1_000_000])[:2] == ["delivery", "billing"]


@pytest.mark.parametrize(
    "foreign",
    [
        ["Mein Paket ist immer noch nicht angekommen.", "Ich habe mein Passwort vergessen."],
        ["Je n'ai pas reçu mon colis cette semaine.", "No puedo entrar en mi cuenta desde ayer."],
        ["我的包裹还没有到", "Где мой заказ? Он должен был прийти вчера."],
    ],
)
def test_a_twentieth_in_another_language_gets_a_notice(model, tickets, foreign):
    with pytest.warns(sortal.Notice, match="--encoder multilingual"):
        model.predict(tickets[0][:38] + foreign)


@pytest.mark.filterwarnings("error::sortal.Notice")
def test_terse_english_gets_no_notice(model):
    terse = ["refund please", "late delivery", "broken screen", "wrong invoice", "ok", "12345"]
    assert model.predict(terse)[1:4] == ["delivery", "faulty product", "billing"]


@settings(max_examples=30)
@given(st.lists(st.text(st.characters(exclude_categories=[])), max_size=4))
def test_any_text_keeps_its_row_and_gets_finite_scores(model, texts):
    texts = [*texts, "late \ud83d parcel", "🎉🎉"]
    scores = model.predict_proba(texts)
    assert scores.shape == (len(texts), 4)
    assert set(scores.sum(axis=1).round(9)) <= {0, 1}
    assert scores[-2:].sum() == pytest.approx(2)
