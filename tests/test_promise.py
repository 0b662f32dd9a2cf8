"""A promise of agreement counts only the present teacher's usable answers."""

import random

import pytest
from conftest import share_right
from test_asking import LABELS, TEXTS, TRUTH

import sortal
from sortal._io.messages import collecting_notices

PROMISE = "at least 95% of the rows"


def truthful(texts):
    return [TRUTH[text] for text in texts]


def contrary(texts):
    """It differs from the other about every text with "late" or "card" in it."""
    return [LABELS[2] if {"late", "card"} & {*x.split()} else TRUTH[x] for x in texts]


@pytest.fixture(scope="module")
def saved(tiny, tmp_path_factory):
    """A model that holds the truthful teacher's answer for every text."""
    path = tmp_path_factory.mktemp("promise") / "model"
    options = tiny | {"teacher": truthful, "teacher_model": "A", "agreement": 1, "cache": False}
    with collecting_notices():
        sortal.Classifier(LABELS, **options).fit(TEXTS).save(path)
    return path


def predict(path, teacher, name, texts=TEXTS):
    with collecting_notices() as notices:
        options = {"teacher": teacher, "teacher_model": name, "agreement": 0.95, "cache": False}
        return sortal.load(path, **options).predict(texts), " ".join(notices)


def test_one_teachers_answers_are_not_anothers(saved):
    given, said = predict(saved, contrary, "B")
    assert PROMISE in said
    assert share_right(given, contrary(TEXTS)) >= 0.95 > share_right(given, truthful(TEXTS))


def test_its_own_answers_are_not_paid_for_again(saved):
    assert predict(saved, lambda _: 1 / 0, "A")[0] == truthful(TEXTS)


def test_answers_to_labels_that_meant_something_else_are_not_counted(saved, tmp_path):
    labels = [*LABELS[:2], sortal.Label(LABELS[2], description="Also cards, and whatever is late")]
    with collecting_notices():
        sortal.load(saved).relabel(labels, TEXTS).save(tmp_path / "new")
    given, said = predict(tmp_path / "new", contrary, "A")
    assert PROMISE in said
    assert share_right(given, contrary(TEXTS)) >= 0.95


def test_rows_that_a_person_taught_before_a_split_are_not_asked_about_or_promised(tiny, tmp_path):
    asked = []

    def teacher(texts):
        asked.extend(texts)
        return truthful(texts)

    parts = [sortal.Label(name, formerly=["T0"]) for name in LABELS[:2]]
    gold = [label if label == LABELS[2] else "T0" for label in truthful(TEXTS[:100])]
    with collecting_notices():
        model = sortal.Classifier(["T0", LABELS[2]], **tiny).fit(TEXTS[:100], gold)
        model.relabel([*parts, LABELS[2]], TEXTS).save(tmp_path / "model")
    given, said = predict(tmp_path / "model", teacher, None)
    assert f"{PROMISE} that no person has taught" in said
    assert not {*asked} & {*TEXTS[:100]}
    assert share_right(given[100:], truthful(TEXTS[100:])) >= 0.95


@pytest.mark.parametrize("unusable", [0.5, 0.9])
def test_unusable_replies_earn_no_promise(saved, unusable):
    def teacher(texts):
        pairs = zip(texts, contrary(texts), strict=True)
        return ["Hm." if random.Random(text).random() < unusable else x for text, x in pairs]

    _, said = predict(saved, teacher, "B")
    assert "No agreement of 0.95 is promised" in said
    assert "95% confidence" not in said


def test_a_few_unusable_replies_are_made_up_for_by_asking_more(saved):
    def teacher(texts):
        pairs = zip(texts, contrary(texts), strict=True)
        return [None if text in TEXTS[:8] else x for text, x in pairs]

    given, said = predict(saved, teacher, "B")
    assert PROMISE in said
    assert share_right(given, teacher(TEXTS)) >= 0.95


def test_it_says_that_a_rare_label_is_not_covered_and_gives_its_least_recall(saved):
    """The model is sure, and wrong, about the rare label's hidden rows."""
    shown = [text for text in TEXTS if TRUTH[text] == LABELS[2]][:6]
    texts = [text for text in TEXTS if TRUTH[text] != LABELS[2]] + shown
    members = {*shown, *texts[:6]}
    given, said = predict(
        saved, lambda asked: [LABELS[2] if x in members else TRUTH[x] for x in asked], "B", texts
    )
    recall = sum(x == LABELS[2] for x in given) / len(members)
    assert "a no on every row can meet it" in said
    stated = int(said.split("as low as ")[1].split(f"% for '{LABELS[2]}'")[0])
    assert 20 < stated <= 100 * recall
