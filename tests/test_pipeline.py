"""The stand-in for transformers' zero-shot pipeline."""

import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import TOPICS

import sortal

pytestmark = [
    # The tiny encoder goes by shared words, so its verdict is rightly against it.
    pytest.mark.filterwarnings("ignore:Do not (use|rely):sortal.Notice"),
    pytest.mark.filterwarnings("ignore:Asked the function:sortal.Notice"),
]

TEXT = "My parcel never came."
TEXTS = ["The delivery is late.", "The billing is wrong."]


@pytest.fixture(scope="module")
def run(tiny):
    return sortal.pipeline("zero-shot-classification", encoder=tiny["encoder"])


def by_label(answer):
    return dict(zip(answer["labels"], answer["scores"], strict=True))


def test_it_takes_and_returns_what_transformers_does():
    run = sortal.pipeline("zero-shot-classification")
    one = run(TEXT, candidate_labels="billing, delivery")
    assert list(one) == ["sequence", "labels", "scores"]
    assert (one["sequence"], one["labels"]) == (TEXT, ["delivery", "billing"])
    assert sum(one["scores"]) == pytest.approx(1)
    batch = run([TEXT, *["I was charged twice."] * 40], ["billing", "delivery"])
    assert batch[0]["scores"] == pytest.approx(one["scores"])
    assert run("My aunt grows tomatoes.", ["billing"])["scores"][0] < 0.5
    both = run("The screen and the battery broke.", "screen, cats, battery", multi_label=True)
    assert [label for label, score in by_label(both).items() if score < 0.5] == ["cats"]


def test_a_template_is_used_and_checked(run):
    assert run(TEXT, TOPICS, hypothesis_template="On {} {x}.") != run(TEXT, TOPICS)
    with pytest.raises(ValueError, match="where the label goes"):
        run(TEXT, TOPICS, hypothesis_template="no slot")


@pytest.mark.parametrize("kind", [tuple, np.array, pl.Series, lambda x: pd.Series(x, [7, 2])])
def test_any_column_is_as_a_list(run, kind):
    assert run(kind(TEXTS), kind(TOPICS[1:3])) == run(TEXTS, TOPICS[1:3])


@pytest.mark.parametrize(("texts", "labels"), [("", TOPICS), (np.array([]), TOPICS), (TEXT, [])])
def test_nothing_to_score(run, texts, labels):
    with pytest.raises(ValueError, match="at least one"):
        run(texts, labels)


def test_a_generator_is_read_as_its_answers_are(tiny):
    run, numbers = sortal.pipeline(encoder=tiny["encoder"], threads=1), itertools.count()
    answers = run((f"delivery {number}" for number in numbers), TOPICS)
    assert [next(answers)["sequence"] for _ in range(2)] == ["delivery 0", "delivery 1"]
    assert next(numbers) < 50
    assert list(run(iter(TEXTS), TOPICS)) == run(TEXTS, TOPICS)


def test_it_can_be_pickled_but_never_with_a_url(tiny, tiny_model):
    for options in (
        {"encoder": tiny["encoder"], "candidate_labels": TOPICS},
        {"model": tiny_model},
    ):
        expected = (run := sortal.pipeline(**options))(TEXTS)
        assert pickle.loads(pickle.dumps(run))(TEXTS) == expected
    with pytest.warns(sortal.Notice, match="holds no URL"):
        assert b"127.0.0.1" not in pickle.dumps(sortal.pipeline(teacher="http://127.0.0.1:1/v1"))


@pytest.mark.parametrize("device", ["mps", "cuda:1", 1])
def test_a_device_that_sortal_lacks(run, tiny, device):
    with pytest.warns(sortal.Notice, match=f"'{device}', so it uses the CPU"):
        other = sortal.pipeline(encoder=tiny["encoder"], device=device)
    assert other(TEXT, TOPICS) == run(TEXT, TOPICS)


def test_multi_class_is_multi_label(run):
    with pytest.warns(sortal.Notice, match="multi_class"):
        found = run(TEXT, TOPICS, multi_class=True)
    assert found == run(TEXT, TOPICS, multi_label=True) != run(TEXT, TOPICS)


def test_a_cut_text_gets_a_notice(run):
    with pytest.warns(sortal.Notice, match="cut in 1 row"):
        run("delivery " * 400, TOPICS)


def test_a_saved_model_answers_with_what_it_was_taught(tiny_model, tmp_path):
    model = sortal.load(tiny_model).teach([TEXTS[0]], ["account access"])
    model.save(tmp_path / "taught")
    run = sortal.pipeline(model=str(tmp_path / "taught"))
    assert run(TEXTS[0])["labels"][0] == "account access"
    expected = dict(zip(model.classes_, model.predict_proba([TEXT])[0], strict=True))
    assert by_label(run(TEXT)) == pytest.approx(expected)
    share = expected["billing"] / (expected["billing"] + expected["account access"])
    some = by_label(run(TEXT, ["Billing", "account_access"]))
    assert some == pytest.approx({"Billing": share, "account_access": 1 - share})


def test_what_a_saved_model_cannot_answer_is_scored_from_the_names(run, tiny_model):
    saved = sortal.pipeline(model=tiny_model)
    with pytest.warns(sortal.Notice, match="lacks 'parcel'"):
        assert saved(TEXT, ["billing", "parcel"]) == run(TEXT, ["billing", "parcel"])
    with pytest.warns(sortal.Notice, match="one label a text"):
        assert saved(TEXT, multi_label=True) == run(TEXT, TOPICS, multi_label=True)
    with pytest.warns(sortal.Notice, match="not a Sortal model"):
        sortal.pipeline(model="facebook/bart-large-mnli")


def test_a_tagger_scores_each_label_on_its_own(tiny):
    tagger = sortal.Tagger(TOPICS, **tiny).fit(TEXTS)
    expected = dict(zip(TOPICS, tagger.predict_proba([TEXT])[0], strict=True))
    assert by_label(sortal.pipeline(model=tagger)(TEXT)) == pytest.approx(expected)


@pytest.mark.parametrize("saved", [False, True])
def test_a_teacher_is_asked_if_one_is_given(tiny, tiny_model, saved):
    model = sortal.load(tiny_model) if saved else None
    options = {"encoder": tiny["encoder"], "budget": 5}
    alone = sortal.pipeline(model=model, **options)(TEXTS[0], TOPICS)
    assert alone["labels"][0] != "account access"
    run = sortal.pipeline(model=model, teacher=lambda x: ["account access"] * len(x), **options)
    assert run(TEXTS[0], TOPICS)["labels"][0] == "account access"
    assert sortal.pipeline(model=model, **options)(TEXTS[0], TOPICS) == alone
