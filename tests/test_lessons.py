"""What lessons say after the labels change, who gave them, and doubting and forgetting them."""

import copy

import numpy as np
import pytest
from conftest import share_right

import sortal
from sortal import Label
from sortal._estimators import learning, refit
from sortal._methods import correction

# The tiny encoder's verdicts, and what a teacher cost, are not what these tests are about.
pytestmark = pytest.mark.filterwarnings(
    "ignore:(Asked the function|Do not (rely|use)|On texts that):sortal.Notice"
)

WORDS = ["invoice", "parcel", "password", "refund"]
TEXTS = [f"{word} {word} number {at}" for at in range(20) for word in WORDS]
TRUTH = [text.split()[0] for text in TEXTS]
MERGED = ["money" if word in ("invoice", "refund") else word for word in TRUTH]
SPLIT = [Label(x, formerly=["money"]) if x in ("invoice", "refund") else x for x in WORDS]
KINDS = [sortal.Classifier, sortal.Tagger]
SOURCES = ["person", "teacher", "asked"]


@pytest.fixture
def taught(tiny):
    """A model that has been given an answer for every text."""

    def teach(kind, labels, answers, source):
        if source != "asked":
            return kind(labels, **tiny).fit(TEXTS, answers, source=source)
        answer_of = dict(zip(TEXTS, answers, strict=True))
        options = tiny | {"teacher": lambda texts: map(answer_of.get, texts), "budget": 80}
        return kind(labels, **options).fit(TEXTS).set_params(teacher="none")

    return teach


def firsts(model, texts=TEXTS):
    return [x[0] if isinstance(x, list) and x else x for x in model.predict(texts)]


def lessons_in(model):
    return len(model.model_.lessons or ())


@pytest.mark.parametrize("source", ["teacher", "asked"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_added_label_gets_its_rows(taught, kind, source):
    nearest = "invoice" if kind is sortal.Classifier else "none"
    model = taught(kind, WORDS[:3], [x.replace("refund", nearest) for x in TRUTH], source)
    assert share_right(firsts(model.relabel(WORDS, TEXTS)), TRUTH) >= 0.95


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("kind", KINDS)
def test_each_half_of_a_split_label_gets_its_rows_and_they_can_be_merged_again(
    taught, kind, source
):
    model = taught(kind, ["money", "parcel", "password"], MERGED, source)
    deciders = model.predictions(TEXTS).decided_by
    assert share_right(firsts(model.relabel(SPLIT, TEXTS)), TRUTH) >= 0.95
    model.relabel([Label("cash", formerly=["invoice", "refund"]), "parcel", "password"], TEXTS)
    wanted = [x.replace("money", "cash") for x in MERGED]
    assert firsts(model) == wanted
    assert firsts(model, [f"{text} again" for text in TEXTS[:8]]) == wanted[:8]
    assert model.predictions(TEXTS).decided_by == deciders


def test_a_text_keeps_to_the_parts_of_its_label_and_no_person_is_said_to_have_chosen(taught):
    odd = TEXTS[1]  # a parcel
    model = taught(sortal.Classifier, ["money", "parcel", "password"], MERGED, "person")
    found = model.teach([odd], ["money"]).relabel(SPLIT, TEXTS).predictions([odd])
    assert found.labels[0] in ("invoice", "refund")
    assert (found.decided_by, found.confidence[0] < 0.5) == (["model"], True)
    assert model.doubts([odd])[0]["given"] is None


def test_deleting_one_part_does_not_give_its_texts_to_the_other(taught):
    model = taught(sortal.Classifier, ["money", "parcel", "password"], MERGED, "person")
    model.relabel(SPLIT, TEXTS).relabel(WORDS[:3], TEXTS)
    assert lessons_in(model) == 40


def test_a_labels_file_that_still_says_formerly_splits_nothing_twice(taught):
    labels = [*WORDS[:3], Label("refund", formerly=["invoice"])]
    model = taught(sortal.Classifier, WORDS[:3], [None] * 80, "person").relabel(labels, TEXTS)
    model.teach([TEXTS[3]], ["invoice"]).relabel([*labels, "jobs"], TEXTS)
    found = model.predictions([TEXTS[3]])
    assert (found.labels, found.decided_by) == (["invoice"], ["person"])


def test_a_deleted_labels_texts_are_open_to_a_teacher_and_the_model_can_be_saved(taught, tmp_path):
    model = taught(sortal.Classifier, WORDS, TRUTH, "person")
    model.save(tmp_path / "model")
    with pytest.warns(sortal.Notice, match="'refund' is deleted.*20 texts"):
        model.relabel(WORDS[:3], TEXTS).save(tmp_path / "model")
    found = model.teach([TEXTS[3]], ["invoice"], source="teacher").predictions(TEXTS[:4])
    assert found.decided_by == ["person", "person", "person", "teacher"]


def test_none_of_these_is_no_label_and_does_not_become_a_later_one(taught):
    answers = [x.replace("password", "none of these") for x in TRUTH]
    odd = ["parcel parcel number 99"]
    model = taught(sortal.Classifier, ["invoice", "parcel", "refund"], answers, "teacher")
    model.teach(odd, ["none"], source="teacher")
    with pytest.warns(sortal.Notice, match="chose none of the labels"):
        assert model.predict(TEXTS[2:3] + odd) == [None, None]
    assert model.doubts(odd)[0]["given"] is None
    with pytest.warns(sortal.Notice, match="chose none of the labels"):
        assert model.relabel(WORDS, TEXTS).predict(TEXTS[2:3] + odd) == ["password", None]


@pytest.mark.parametrize("kind", KINDS)
def test_an_old_log_that_names_a_split_label_means_one_of_its_parts(tiny, kind):
    model = kind(SPLIT, **tiny).fit(TEXTS).teach(TEXTS, MERGED, source="teacher")
    assert lessons_in(model) == 80
    assert share_right(firsts(model), TRUTH) >= 0.95
    assert lessons_in(model.forget(TEXTS, MERGED)) == 0


def test_a_log_that_never_names_a_label_is_questioned(tiny):
    model = sortal.Classifier(WORDS, **tiny).fit(TEXTS)
    log = [x.replace("refund", "invoice") for x in TRUTH]
    with pytest.warns(sortal.Notice, match="No answer names 'refund'.*offered="):
        copy.copy(model).teach(TEXTS, log, source="teacher")
    assert model.teach(TEXTS, log, source="teacher", offered=WORDS[:3]).predict(TEXTS) == TRUTH
    with pytest.raises(sortal.InputError, match="names 'parcle'"):
        model.teach(TEXTS, log, source="teacher", offered=["parcle"])


@pytest.mark.parametrize("kind", KINDS)
def test_fit_takes_a_log_and_overrules_its_slips_but_not_a_persons(tiny, kind):
    log = ["parcel", "I am sorry, but I cannot.", *TRUTH[2:]]
    with pytest.warns(sortal.Notice, match="1 answer that named no label.*row 2"):
        model = kind(WORDS, **tiny).fit(TEXTS, log, source="teacher")
    assert firsts(model) == TRUTH
    assert model.predictions(TEXTS[:3]).decided_by == ["model", "model", "teacher"]
    assert model.predict_proba(TEXTS).max() < 1

    assert firsts(model.teach(TEXTS[:1], ["parcel"]))[0] == "parcel"
    most, next_most = model.doubts(TEXTS)[:2]
    assert (most["row"], most["source"]) == (0, "person")
    assert most["doubt"] > 0.5 > next_most["doubt"]
    assert np.ravel([most["given"], most["suggested"]]).tolist() == ["parcel", "invoice"]


def test_a_later_log_replaces_an_earlier_teachers_answers(taught):
    model = taught(sortal.Classifier, WORDS, TRUTH[1:] + TRUTH[:1], "asked")
    assert model.teach(TEXTS, TRUTH, source="teacher").predict(TEXTS) == TRUTH


def test_an_answer_given_under_a_promise_stands_even_when_its_log_is_taught(tiny):
    answer_of = dict(zip(TEXTS, ["parcel", *TRUTH[1:]], strict=True))
    options = tiny | {"teacher": lambda texts: map(answer_of.get, texts), "agreement": 1}
    with pytest.warns(sortal.Notice, match="at least 100%"):
        model = sortal.Classifier(WORDS, **options).fit(TEXTS)
    model.set_params(teacher="none").teach(TEXTS, answer_of.values(), source="teacher")
    assert model.predict(TEXTS) == list(answer_of.values())


def test_in_a_log_too_long_to_read_slips_are_still_found_and_a_person_is_heard(tiny, monkeypatch):
    for module in (refit, learning, correction):
        monkeypatch.setattr(module, "MAX_LESSONS", 40)
    slips = [0, 9, 18, 27]
    log = [TRUTH[at + 1] if at in slips else truth for at, truth in enumerate(TRUTH)]
    model = sortal.Classifier([*WORDS, "T7"], **tiny).fit(TEXTS, log, source="teacher")
    assert model.predict(TEXTS) == TRUTH
    assert sorted(x["row"] for x in model.doubts(TEXTS)[:4]) == slips
    model.teach([f"courier courier number {at}" for at in range(4)], ["T7"] * 4)
    assert model.predict(["courier courier number 9"]) == ["T7"]


@pytest.mark.parametrize("kind", KINDS)
def test_forgetting_leaves_the_model_as_if_it_had_not_been_taught(tiny, kind):
    untaught = kind(WORDS, **tiny).fit(TEXTS)
    mine = copy.copy(untaught).teach(TEXTS[:8], TRUTH[:8])
    both = copy.copy(mine).teach(TEXTS[8:], TRUTH[7:-1], source="teacher")
    for after, before in [
        (copy.copy(both).forget(source="teacher"), mine),
        (copy.copy(both).forget(TEXTS), untaught),
    ]:
        found, wanted = after.predictions(TEXTS), before.predictions(TEXTS)
        assert (found.labels, found.decided_by) == (wanted.labels, wanted.decided_by)
        np.testing.assert_allclose(found.scores, wanted.scores, atol=1e-3)
        np.testing.assert_allclose(found.confidence, wanted.confidence, atol=0.01)
        assert after.verdict_.message == before.verdict_.message
