"""Texts as callers hand them over."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import TOPICS, read_csv, share_right, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from names_alone import Classifier, Tagger, classify
from notices import DOUBT, allows
from sklearn.base import clone

import sortal
from sortal._engines.encoders import hub
from sortal._engines.encoders.hub import MULTILINGUAL
from sortal._io.defaults import ENCODER
from sortal._io.messages import collecting_notices
from sortal._text.language import is_language, needs_multilingual

CHARGED, LATE = "I was charged twice this month", "My parcel has not arrived"
NOTHING = ["", "  ", None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, "\u200b\u200d\ufeff"]


def test_empty_rows_stay_with_no_label_and_are_counted(model):
    with pytest.warns(sortal.Notice, match="8 rows of 10"):
        assert model.predict([CHARGED, *NOTHING, LATE]) == ["billing", *[None] * 8, "delivery"]
    with pytest.warns(sortal.Notice, match="8 rows of 8"):
        assert (model.predict_proba(NOTHING) == 0).all()
    with pytest.warns(sortal.Notice, match="8 rows of 8"):
        assert classify(NOTHING, TOPICS) == [None] * 8


def test_no_texts(model):
    assert classify([], TOPICS) == []
    assert model.predict_proba([]).shape == (0, 4)


def test_a_number_is_read_as_its_text(model):
    numbers = [404, 1.5, np.int64(7), 10**400]
    assert (model.predict_proba(numbers) == model.predict_proba(map(str, numbers))).all()


@pytest.mark.parametrize(
    "container",
    [tuple, iter, np.array, pl.Series, pd.Series, lambda texts: pd.Series(texts, index=[0, 2])],
)
def test_any_container_is_read_like_a_list(model, container):
    assert model.predict(container([CHARGED, LATE])) == ["billing", "delivery"]


def test_texts_that_can_be_read_only_once_are_both_fitted_and_sorted():
    assert classify(iter([CHARGED, LATE]), TOPICS) == ["billing", "delivery"]


@pytest.mark.parametrize(
    "texts",
    [CHARGED, b"bytes", pd.DataFrame({"text": [LATE]}), {"a": LATE}, {LATE}, 7, [[LATE]], None],
)
def test_what_only_looks_like_a_list_is_refused(model, texts):
    with pytest.raises(sortal.InputError, match="Give "):
        model.predict(texts)


@pytest.mark.parametrize("count", [1, 5])
def test_very_few_texts(tickets, count):
    texts, truth = tickets
    assert classify(texts[:count], TOPICS) == truth[:count]


@pytest.mark.slow
def test_copies_of_one_text_are_encoded_once(encoded):
    assert classify([LATE] * 500, TOPICS, cache=False) == ["delivery"] * 500
    assert encoded.count(LATE) == 2  # by each of the two encoders


@pytest.mark.parametrize("topic", TOPICS)
@pytest.mark.slow
@allows(DOUBT)
def test_no_text_is_pushed_into_a_label_to_fill_it(tickets, topic):
    texts = [text for text, truth in zip(*tickets, strict=True) if truth == topic]
    from_names = Classifier(TOPICS).fit([]).predict(texts).count(topic)
    assert classify(texts, TOPICS).count(topic) >= max(from_names, 0.75 * len(texts))


def test_a_label_that_matches_nothing_stays_empty(tickets):
    with pytest.warns(sortal.Notice, match="Do not rely on 'astronomy'"):
        predicted = classify(tickets[0], [*TOPICS, "astronomy"])
    assert "astronomy" not in predicted
    assert share_right(predicted, tickets[1]) > 0.9


@pytest.mark.slow
def test_a_result_depends_on_its_text_alone(tickets):
    texts = tickets[0]
    model = Classifier(TOPICS, cache=False).fit(texts)
    together = model.predict_proba(texts)
    np.testing.assert_allclose(model.predict_proba(texts[::-1])[::-1], together, atol=1e-12)
    alone = np.vstack([model.predict_proba([text]) for text in texts[:8]])
    np.testing.assert_allclose(alone, together[:8], atol=1e-12)


@pytest.mark.slow
def test_fitting_ignores_the_order_of_the_rows(model, tickets):
    again = Classifier(TOPICS).fit(tickets[0][::-1])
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
    with pytest.warns(sortal.Notice, match="encoder=.multilingual"):
        model.predict(tickets[0][:38] + foreign)


GERMAN = {
    "Mein Paket ist immer noch nicht angekommen.": "delivery",
    "Die Lieferung ist seit einer Woche verspätet.": "delivery",
    "Auf meiner Rechnung steht ein falscher Betrag.": "billing",
    "Mir wurde der Betrag zweimal abgebucht.": "billing",
}


def encoder_of(estimator):
    return estimator.model_.encoder.id


@pytest.mark.slow
def test_other_languages_get_the_multilingual_encoder_with_no_flag(cli, tmp_path):
    write_csv("de.csv", [{"text": text} for text in GERMAN])
    flags = ["--label=billing", "--label=delivery", "--teacher=none"]
    run = cli("classify", "de.csv", *flags, "--save=m", "-o", "out.csv")
    assert "so the multilingual encoder is used" in run.err
    assert [row["predicted"] for row in read_csv("out.csv")] == [*GERMAN.values()]
    assert encoder_of(sortal.load("m").relabel(TOPICS, [CHARGED, LATE])) == MULTILINGUAL
    with collecting_notices() as notices:
        assert classify([*GERMAN], ["Rechnung", "Lieferung"])[1:3] == ["Lieferung", "Rechnung"]
        assert encoder_of(Tagger(TOPICS).fit([*GERMAN])) == MULTILINGUAL
    assert any("so the multilingual encoder is used" in notice for notice in notices)
    cli("classify", "de.csv", *flags, f"--encoder={ENCODER}", "--save=named")
    assert encoder_of(sortal.load("named")) == ENCODER


@pytest.mark.slow
def test_a_named_encoder_is_kept_whatever_the_language():
    named = Classifier(TOPICS, encoder=ENCODER)
    assert named.encoder == Classifier(TOPICS).encoder
    assert encoder_of(pickle.loads(pickle.dumps(clone(named))).fit([*GERMAN])) == ENCODER
    assert named.fit([*GERMAN]).model_.verdict.cause == "language"


def test_offline_the_encoders_that_are_missing_are_done_without(monkeypatch):
    found = hub.snapshot
    monkeypatch.setattr(hub, "snapshot", lambda name, at: name == ENCODER and found(name, at))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    unnamed = pickle.loads(pickle.dumps(clone(Classifier(TOPICS))))
    with collecting_notices() as notices:
        assert unnamed.fit([*GERMAN, LATE]).predict([LATE]) == ["delivery"]
    assert any("multilingual encoder could not be fetched" in notice for notice in notices)
    assert any("The second encoder" in notice for notice in notices)


@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        ("Jeg har brug for hjælp til at betale min regning i denne måned.", True),
        ("To zamówienie jeszcze do mnie nie dotarło, proszę o pomoc.", True),
        ("Won\u2019t start 😡", False),
        ("Refund for my café order", False),
    ],
)
def test_words_and_marks_that_languages_share(text, is_foreign):
    assert needs_multilingual([text]) == is_foreign


def test_short_sentences_with_much_punctuation_are_language():
    assert is_language("I love it, great job.", tokens=7)
    assert not is_language("Smith, J., Lee, K. (1990), 42", tokens=15)


def test_terse_english_gets_no_notice(model):
    terse = ["refund please", "late delivery", "broken screen", "wrong invoice", "ok", "12345"]
    assert model.predict(terse)[1:4] == ["delivery", "faulty product", "billing"]


@settings(max_examples=30)
@given(st.lists(st.text(st.characters(exclude_categories=[])), max_size=4))
@pytest.mark.slow
def test_any_text_keeps_its_row_and_gets_finite_scores(model, texts):
    texts = [*texts, "late \ud83d parcel", "🎉🎉"]
    with collecting_notices():
        scores = model.predict_proba(texts)
    assert scores.shape == (len(texts), 4)
    assert set(scores.sum(axis=1).round(9)) <= {0, 1}
    assert scores[-2:].sum(axis=1) == pytest.approx([1, 0])
