"""Tags where every text is about one thing, and texts that say nothing. All are model-written."""

import pickle

import numpy as np
import pytest
from conftest import TOPICS
from notices import DOUBT, UNLABELLED, allows

import sortal
from sortal._engines.teachers.entailment import Entailment

RIDES = {
    "app bugs": [
        "The app crashes when I open it",
        "The app freezes on the booking screen",
        "Full of glitches since the update",
        "It shows an error and closes",
    ],
    "driver cancels": [
        "The driver cancelled after ten minutes",
        "Three drivers in a row cancelled on me",
        "Drivers accept the ride and then cancel",
        "My driver refused the trip",
    ],
    "refunds": [
        "I am still waiting for my refund",
        "Refund me for the cancelled ride",
        "They will not give my money back",
        "No refund after two weeks",
    ],
}
PRAISE = ["Best app", "Nice app", "good", "Very good app", "I love this app", "Excellent ride"]
BLAME = ["Worst app ever", "Terrible", "Very bad experience"]
REVIEWS = [*(text for texts in RIDES.values() for text in texts), *PRAISE, *BLAME]


def fit(kind, labels, texts, **options):
    return kind(labels, **{"teacher": "none"} | options).fit_predictor(texts)


def test_general_praise_and_blame_get_no_subject_and_a_clause_no_neighbour():
    found = fit(sortal.Tagger, list(RIDES), REVIEWS).predictions(REVIEWS).labels
    tags = dict(zip(REVIEWS, found, strict=True))
    assert not any(tags[text] for text in PRAISE + BLAME)
    for name, texts in RIDES.items():
        assert [tags[text] for text in texts] == [[name]] * len(texts)


@allows(DOUBT)
def test_a_label_that_is_meant_for_praise_gets_it():
    predictor = fit(sortal.Tagger, [*RIDES, "general praise"], REVIEWS)
    assert predictor.predictions(PRAISE).labels == [["general praise"]] * len(PRAISE)
    assert not any(predictor.predictions(BLAME).labels)


@pytest.mark.parametrize("kind", [sortal.Classifier, sortal.Tagger])
@allows(UNLABELLED)
def test_non_answers_and_codes_get_no_label_but_a_short_complaint_does(kind, tickets):
    nothing = ["<DK>", "<RF>", "DK/NA", "-99", "999", "#N/A", "have no idea", "cant remember"]
    complaints = ["no refund", "nothing arrived", "don't know my PIN", "not received", "404"]
    found = fit(kind, TOPICS, tickets[0]).predictions(nothing + complaints).labels
    assert [x is None for x in found] == [True] * len(nothing) + [False] * len(complaints)


@pytest.mark.slow
@allows(UNLABELLED)
def test_non_answers_are_told_in_any_language_that_the_encoder_reads():
    nothing = ["Keine Angabe", "k.A.", "weiß nicht", "nichts", "no sé", "не знаю", "わからない"]
    complaints = ["Nichts angekommen", "keine Lieferung", "Paket fehlt"]
    model = sortal.Classifier(["billing", "delivery"], encoder="multilingual", teacher="none")
    copy = pickle.loads(pickle.dumps(model.fit([])))
    assert copy.predict(nothing + complaints) == [None] * len(nothing) + ["delivery"] * 3


def test_the_judge_moves_a_threshold_either_way(tiny, monkeypatch):
    texts = [f"{word} at table {at}" for at in range(40) for word in ("food", "staff", "soup")]
    before = fit(sortal.Tagger, ["food", "staff"], texts, **tiny).model.scorer.head.thresholds

    def log_odds(_, pairs):
        return [(pair, 9.0 if "food" in pair[1] else -9.0, 1) for pair in pairs]

    monkeypatch.setattr(Entailment, "log_odds", log_odds)
    options = tiny | {"teacher": "local", "budget": 38, "cache": False}
    with pytest.warns(sortal.Notice, match="about 38 texts"):
        after = fit(sortal.Tagger, ["food", "staff"], texts, **options).model.scorer.head.thresholds
    assert np.sign(after - before).tolist() == [-1, 1]


def test_teaching_other_labels_takes_nothing_from_one_that_no_lesson_has(tickets):
    texts, truth = tickets
    model = sortal.Tagger(TOPICS, teacher="none").fit(texts)
    bills = [text for text, topic in zip(texts, truth, strict=True) if topic == "billing"]
    before = sum("billing" in tags for tags in model.predict(bills))
    others = {text: [topic] for text, topic in zip(texts, truth, strict=True) if topic != "billing"}
    model.teach(list(others), list(others.values()))
    assert sum("billing" in tags for tags in model.predict(bills)) >= before > 0.7 * len(bills)
