"""The verdict, and the confidence that goes with it. Every text here is model-written."""

import json
import zlib

import numpy as np
import pytest
from conftest import FIXTURES, TICKETS, TOPICS, read_csv, varied
from names_alone import Classifier, Tagger
from notices import ASKED, CATCH_ALL, allows

import sortal
from sortal._io.messages import collecting_notices
from sortal._methods.head import softmax
from sortal._methods.label_quality import calibrate_by_label, expected_quality
from sortal._methods.reliability import Curve, curve_for, expected_accuracy, refined
from sortal._model.verdict import LabelVerdict, Verdict

RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.integers(10**6, 10**7, 40).tolist()


def test_plain_subjects_pass_in_silence(model, tickets):
    with collecting_notices() as notices:
        confidence = np.mean(model.predictions(tickets[0]).confidence)
    verdict = model.verdict_
    assert (model.reliable_, verdict.reliable, verdict.doubted, notices) == (True, True, (), [])
    assert confidence == pytest.approx(verdict.accuracy, abs=1e-3)
    assert confidence == pytest.approx(model.score(*tickets), abs=0.15)
    assert [*verdict.labels] == TOPICS
    assert all(x.precision > 0.8 and x.evidence == "names" for x in verdict.labels.values())
    assert json.loads(json.dumps(verdict.to_dict()))["labels"]["billing"]["reliable"]


@pytest.mark.parametrize(
    ("kind", "labels", "doubted"),
    [
        (Classifier, ["first kind", "second kind", "third kind"], "first kind"),
        (Classifier, ["high priority", "low priority"], "high priority"),
        (Classifier, ["pressing", "can wait"], "pressing"),
        (Classifier, ["positive", "neutral", "negative"], "neutral"),
        (Classifier, ["delivery", "other"], "delivery"),
        (Tagger, ["urgent"], "urgent"),
        (Tagger, [*TOPICS, "sarcastic"], "sarcastic"),
    ],
)
@allows(CATCH_ALL)
def test_labels_that_the_texts_do_not_bear_out_are_named(tickets, kind, labels, doubted):
    model = kind(labels).fit(tickets[0])
    assert (model.reliable_, doubted in model.verdict_.doubted) == (False, True)
    with pytest.warns(sortal.Notice, match=doubted) as caught:
        model.predict(tickets[0][:2])
    assert [str(each.message) for each in caught] == [model.verdict_.message]
    assert model.verdict_.message.count(". ") <= 2


@pytest.mark.parametrize("labels", [["billing", "delivery"], ["billing", "faulty product"]])
@pytest.mark.slow
def test_labels_that_leave_half_the_texts_out_need_a_catch_all(labels):
    rows = read_csv(TICKETS)
    model = Classifier(labels).fit([row["message"] for row in rows])
    assert (model.reliable_, model.verdict_.accuracy < 0.65) == (False, True)
    assert "add a label named 'other'" in model.verdict_.message
    assert Classifier(labels).fit([x["message"] for x in rows if x["topic"] in labels]).reliable_


@pytest.mark.slow
def test_a_name_that_sounds_like_a_judgement_is_a_subject_where_the_texts_show_it():
    food = ["Smoked ham, thinly cut", "Is the cheddar mature?", "A loaf of sourdough"]
    assert Classifier(["ham", "cheese", "bread"]).fit(food).reliable_
    wards = ["An irregular heartbeat", "A refill of my prescription", "Come now, a bad crash"]
    assert Classifier(["emergency", "cardiology", "pharmacy"]).fit(wards).reliable_
    assert not Classifier(["positive", "negative"]).fit(wards).reliable_


@pytest.mark.parametrize(
    "cells",
    [
        NUMBERS,
        [f"SKU-{chr(65 + x % 26)}{chr(65 + x % 23)}{x % 9999}" for x in NUMBERS],
        [f"{x % 28 + 1} March 20{x % 30:02}" for x in NUMBERS],
        [f"Smith, J., Lee, K. ({1950 + x % 70}), {x % 99}" for x in NUMBERS],
        ["".join(RANDOM.choice([*"abcdefghijklmnopqrstuvwxyz  "], 30)) for _ in NUMBERS],
    ],
    ids=["ids", "codes", "dates", "authors", "garbled"],
)
@pytest.mark.slow
def test_cells_that_are_no_texts_are_never_reliable_whatever_is_taught(cells):
    model = Classifier(TOPICS).fit(cells)
    assert "not texts that labels can fit" in model.verdict_.message
    assert model.teach(cells, ["billing"] * len(cells)).verdict_.cause == "not_language"


@pytest.mark.slow
def test_a_handful_of_texts_shows_little():
    assert Classifier(TOPICS).fit(["I was charged twice."]).verdict_.cause == "unchecked"
    texts = ["The whole site is down!", "This is not urgent, next month is fine."]
    assert not Classifier(["urgent", "later"]).fit(texts).reliable_


def test_sentiment_that_was_never_checked_is_in_doubt(tickets):
    verdict = Tagger(TOPICS, sentiment=True).fit(tickets[0]).verdict_
    assert not verdict.reliable
    assert "sentiment has not been checked" in verdict.message


def test_the_advice_asks_only_for_descriptions_that_are_missing():
    def message(*described):
        labels = {k: LabelVerdict(cause="overlap", is_described=k in described) for k in "ab"}
        return Verdict(labels).message

    assert "describe those labels" in message()
    assert "describe 'b'" in message("a")
    assert "describe" not in message("a", "b")


@pytest.mark.parametrize("accuracy", [0.6, 0.72, 0.74, 0.76, 0.97])
def test_no_figure_goes_with_both_verdicts(accuracy):
    good, bad = (Verdict({"a": LabelVerdict(cause=x)}, accuracy).message for x in ("", "overlap"))
    assert ("%" in good) != ("%" in bad)


def test_it_is_saved_and_ends_the_summary_once(cli, tiny_flags):
    labels = ["--label=urgent", "--label=routine"]
    first = cli("classify", TICKETS, *labels, *tiny_flags, "--save=m", "-o", "a.csv")
    finding = sortal.load("m").verdict_.finding
    assert finding.startswith("Do not")
    assert first.err.count(finding) == cli("predict", "m", TICKETS).err.count(finding) == 1


def test_a_released_model_is_unchecked_and_keeps_its_confidence(tickets):
    model = sortal.load(FIXTURES / "release-1" / "classifier.sortal")
    with collecting_notices() as notices:
        result = model.predictions(tickets[0][:5])
    assert (model.reliable_, notices) == (False, [])
    assert "not been checked" in model.verdict_.message
    assert result.confidence == result.scores.max(axis=1).tolist()


def test_a_later_releases_cause_is_a_doubt():
    verdict = Verdict({"a": LabelVerdict(cause="stars")})
    assert (verdict.reliable, "'a'" in verdict.message) == (False, True)


def test_a_notebook_shows_a_name_as_text():
    assert "<b>" not in Verdict({"<b>": LabelVerdict(cause="unfit")})._repr_html_()


@pytest.mark.slow
def test_lessons_overrule_the_names_either_way(tiny, tickets, tmp_path):
    texts, truth = varied(tickets[0], 192), tickets[1] * 4
    urgent = ["urgent" if topic == "billing" else "routine" for topic in truth]
    sortal.Classifier(["urgent", "routine"], **tiny).fit(texts).save(tmp_path / "m")
    assert not sortal.load(tmp_path / "m").teach(texts[:4], urgent[:4]).reliable_
    taught = sortal.load(tmp_path / "m").teach(texts[:144], urgent[:144])
    assert "reliable: about 95% may be right, going by 144 checked rows" in taught.verdict_.message
    assert taught.verdict_.labels["urgent"].evidence == "person"
    assert not taught.forget(source="person").reliable_

    noise = np.random.default_rng(0).choice(TOPICS, 40)
    misled = Classifier(TOPICS).fit(tickets[0]).teach(tickets[0][:40], noise)
    assert misled.verdict_.cause == "lessons"
    with pytest.warns(sortal.Notice, match="Do not"):
        assert np.mean(misled.predictions(tickets[0][40:]).confidence) < 0.6


@allows(CATCH_ALL)
def test_noes_alone_do_not_show_that_a_criterion_is_found(tickets):
    others = [text for text, topic in zip(*tickets, strict=True) if topic != "delivery"]
    model = Classifier(["delivery", "other"]).fit(tickets[0]).teach(others[:20], ["other"] * 20)
    assert model.verdict_.doubted == ("delivery",)


@allows(ASKED)
def test_rows_that_a_teacher_answered_count_for_their_own_file_alone(tiny, tickets):
    def at_random(texts):
        return ["urgent" if zlib.crc32(text.encode()) % 2 else "routine" for text in texts]

    def fitted(budget):
        options = tiny | {"teacher": at_random, "budget": budget}
        return sortal.Classifier(["urgent", "routine"], **options).fit(tickets[0])

    answered = fitted(len(tickets[0]))
    assert answered.reliable_
    assert "on new texts, do not rely on" in answered.verdict_.message
    with pytest.warns(sortal.Notice, match="On texts that it was not fitted on, do not"):
        answered.predict(["Where is my parcel?"])
    assert "raise budget=" in fitted(18).verdict_.message


def test_a_verdict_holds_no_text(tiny_model, tickets):
    manifest = (tiny_model / "manifest.json").read_text()
    assert [*json.loads(manifest)["verdict"]["labels"]] == TOPICS
    assert not any(text in manifest for text in tickets[0])


def test_answers_about_the_likeliest_rows_show_a_rare_labels_recall():
    random = np.random.default_rng(0)
    truth = random.random((4000, 1)) < 0.03
    scores = 1 / (1 + np.exp(5 - 3 * truth - 1.5 * random.standard_normal(truth.shape)))
    asked = np.argsort(-scores[:, 0])[:400]
    chances = calibrate_by_label(scores[asked], truth[asked], np.ones((400, 1)), scores)
    marks = scores > 0.2
    precision, recall = expected_quality(marks, chances)
    assert precision[0] == pytest.approx(truth[marks].mean(), abs=0.1)
    assert recall[0] == pytest.approx(marks[truth].mean(), abs=0.1)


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
