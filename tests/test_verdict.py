"""The verdict, and the confidence that goes with it. Every text here is model-written."""

import json

import numpy as np
import pytest
from conftest import FIXTURES, TICKETS, TOPICS, varied
from names_alone import Classifier, Tagger

import sortal
from sortal._estimators.base import model_of
from sortal._io.messages import collecting_notices
from sortal._methods.head import softmax
from sortal._methods.reliability import Curve, curve_for, expected_accuracy, refined
from sortal._model.verdict import Verdict
from sortal._text.labels.judgement import take_judgement


def verdict_of(estimator):
    return model_of(estimator).verdict


def test_plain_subjects_pass_in_silence(model, tickets):
    with collecting_notices() as notices:
        confidence = np.mean(model.predictions(tickets[0]).confidence)
    assert (model.reliable_, notices) == (True, [])
    assert confidence == pytest.approx(verdict_of(model).accuracy, abs=1e-3)
    assert confidence == pytest.approx(model.score(*tickets), abs=0.15)


def test_labels_that_the_texts_are_not_about_fail(tickets):
    model = Classifier(["first kind", "second kind", "third kind"]).fit(tickets[0])
    assert model.reliable_ is False
    assert verdict_of(model).needs_judgement
    with pytest.warns(sortal.Notice, match="Do not use these answers.*kind.*Describe"):
        result = model.predictions(tickets[0])
    assert np.mean(result.confidence) < min(0.6, result.scores.max(axis=1).mean())


@pytest.mark.parametrize("count", [0, 3, 48])
@pytest.mark.parametrize(
    ("kind", "labels", "named"),
    [
        (Classifier, ["high priority", "low priority"], "'high priority', 'low priority'"),
        (Classifier, ["urgent", "not urgent"], "'not urgent', 'urgent'"),
        (Classifier, ["positive", "neutral", "negative"], "'neutral'"),
        (Tagger, ["urgent"], "'urgent'"),
    ],
)
def test_labels_that_take_judgement_get_a_warning(tiny, tickets, kind, labels, named, count):
    model = kind(labels, **tiny).fit(tickets[0][:count])
    with pytest.warns(sortal.Notice, match=f"Choosing {named} takes judgement"):
        model.predict(tickets[0][:2])
    assert model.reliable_ is False


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["P1", "severity 2", "spam", "legitimate message", "sarcastic", "👍"], [True] * 6),
        (["high impact", "low impact", "high street"], [True, True, False]),
        (["priority mail", "urgent care", "carbon neutral", "critical illness"], [False] * 4),
    ],
)
def test_judgement_is_told_from_a_subject(names, expected):
    assert take_judgement(names) == expected


def test_one_judgement_among_many_subjects_raises_no_doubt(tiny, tickets):
    labels = ["yes", *(f"desk {name}" for name in "abcdefghijk")]
    assert verdict_of(Classifier(labels, **tiny).fit(tickets[0])).cause != "judgement"


def test_a_handful_of_texts_vouches_for_subjects_and_not_for_feelings():
    texts = ["I was charged twice.", "My parcel never came.", "Please refund the invoice."]
    assert Classifier(["billing", "delivery"]).fit(texts).reliable_
    assert verdict_of(Classifier(["positive", "negative"]).fit(texts)).needs_judgement


def test_it_is_saved_and_ends_the_summary_once(cli, tiny_flags):
    labels = ["--label=urgent", "--label=routine"]
    first = cli("classify", TICKETS, *labels, *tiny_flags, "--save=m", "-o", "a.csv")
    sentence = verdict_of(sortal.load("m")).sentence
    assert sentence.startswith("Do not use")
    assert first.err.count(sentence) == cli("predict", "m", TICKETS).err.count(sentence) == 1


def test_a_released_model_is_unchecked_and_keeps_its_confidence(tickets):
    model = sortal.load(FIXTURES / "release-1" / "classifier.sortal")
    with collecting_notices() as notices:
        result = model.predictions(tickets[0][:5])
    assert (model.reliable_, notices) == (False, [])
    assert result.confidence == result.scores.max(axis=1).tolist()


def test_a_later_releases_cause_is_a_doubt():
    assert not Verdict("stars").reliable
    assert "Upgrade" in Verdict("stars").sentence


def test_lessons_overrule_the_names_either_way(tiny, tickets, tmp_path):
    texts, truth = varied(tickets[0], 192), tickets[1] * 4
    urgent = ["urgent" if topic == "billing" else "routine" for topic in truth]
    sortal.Classifier(["urgent", "routine"], **tiny).fit(texts).save(tmp_path / "m")
    assert not sortal.load(tmp_path / "m").teach(texts[:4], urgent[:4]).reliable_
    taught = sortal.load(tmp_path / "m").teach(texts[:144], urgent[:144])
    assert taught.reliable_
    assert "judging by 144 lessons" in verdict_of(taught).sentence

    noise = np.random.default_rng(0).choice(TOPICS, 40)
    misled = Classifier(TOPICS).fit(tickets[0]).teach(tickets[0][:40], noise)
    assert verdict_of(misled).cause == "lessons"
    assert np.mean(misled.predictions(tickets[0][40:]).confidence) < 0.6


def test_rows_that_a_teacher_answered_are_not_called_unusable(tiny, tickets):
    def by_length(texts):
        return ["urgent" if len(text) % 2 else "routine" for text in texts]

    def fitted(budget):
        options = tiny | {"teacher": by_length, "budget": budget}
        return verdict_of(sortal.Classifier(["urgent", "routine"], **options).fit(tickets[0]))

    assert "answered nearly all" in fitted(48).sentence
    assert "Raise --budget" in fitted(36).sentence


def test_a_verdict_holds_no_text(tiny_model, tickets):
    parts = json.loads((tiny_model / "manifest.json").read_text())["parts"]
    (saved,) = (part for part in parts if part["role"] == "verdict")
    assert set(saved["labels"]) <= set(TOPICS)


def random_scores(count, classes, spread):
    return softmax(spread * np.random.default_rng(0).standard_normal((count, classes)))


def test_the_estimate_rises_with_agreement_and_with_sureness():
    unsure, sure = random_scores(500, 4, 1), random_scores(500, 4, 8)
    estimates = [expected_accuracy(*x) for x in ((unsure, 0.3), (sure, 0.3), (sure, 0.95))]
    assert estimates == sorted(estimates)
    assert estimates[0] < 0.3 < 0.85 < estimates[2]


@pytest.mark.parametrize("accuracy", [0.2, 0.5, 0.97])
def test_confidence_has_the_estimate_as_its_mean_and_keeps_the_order(accuracy):
    scores = random_scores(500, 2, 3)
    confidence = curve_for(scores, accuracy)(np.sort(scores.max(axis=1)))
    assert confidence.mean() == pytest.approx(accuracy)
    assert (np.diff(confidence) >= 0).all()


def test_lessons_from_hard_rows_still_give_the_whole_collections_accuracy():
    top, true = random_scores(4000, 4, 3).max(axis=1), Curve(0.8, 0.3)
    right = np.random.default_rng(1).random(len(top)) < true(top)
    hard = np.argsort(top)[:2400:6]
    curve = refined(Curve(1, -0.7), top[hard], right[hard], np.ones(len(hard)))
    assert right[hard].mean() < right.mean() - 0.08
    assert curve(top).mean() == pytest.approx(right.mean(), abs=0.04)
