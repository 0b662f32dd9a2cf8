"""The loop that asks a teacher, and the cascade that promises agreement with it."""

import pickle
import random
import warnings

import numpy as np
import pytest
from chat_server import chat_server
from conftest import read_csv, share_right, write_csv
from notices import ASKED, DOUBT, allows

import sortal
from sortal._methods import cascade

pytestmark = allows(ASKED, DOUBT)

# The labels' names say nothing, so whatever is right has come from the teacher.
WORDS = {
    "T1": ["invoice", "refund", "charged", "payment", "card", "price"],
    "T2": ["parcel", "courier", "tracking", "driver", "late", "depot"],
    "T3": ["password", "login", "locked", "account", "email", "reset"],
}
FILLER = ["today", "again", "please", "order", "week", "help", "still", "new", "box", "phone"]
LABELS = [*WORDS]


def collection(count, seed=0):
    """Each distinct text, and its label."""
    chance, truth = random.Random(seed), {}
    while len(truth) < count:
        label = chance.choice(LABELS)
        words = chance.sample(WORDS[label], 2) + chance.sample(FILLER, 3)
        truth[" ".join(chance.sample(words, 5))] = label
    return truth


TRUTH, NEW = collection(400), collection(100, seed=1)
TEXTS = [*TRUTH]


class Teacher:
    """Knows the truth, but gives another label for this share of the texts."""

    def __init__(self, wrong=0.0, shape=lambda label: label):
        self.asked, self._wrong, self._shape = [], wrong, shape

    def answer(self, text):
        label = (TRUTH | NEW)[text]
        is_wrong = random.Random(text).random() < self._wrong
        return self._shape(LABELS[LABELS.index(label) - is_wrong])

    def __call__(self, texts):
        self.asked += texts
        return [*map(self.answer, texts)]


@pytest.fixture
def fit(tiny):
    def fitted(teacher, kind=sortal.Classifier, texts=TEXTS, **options):
        return kind(LABELS, **tiny | {"teacher": teacher} | options).fit(texts)

    return fitted


@pytest.mark.parametrize("budget", [0, 1, 7, 45])
def test_the_budget_is_never_passed_and_no_text_is_asked_twice(fit, budget):
    fit(teacher := Teacher(wrong=0.3), texts=TEXTS * 2, budget=budget)
    assert len(teacher.asked) == len(set(teacher.asked)) == budget


def test_a_few_answers_teach_every_speed_and_are_saved(fit, tmp_path):
    assert fit("none").score([*NEW], [*NEW.values()]) < 0.7
    with pytest.warns(sortal.Notice, match=r"about 60 texts: 60 calls.*6 random rows"):
        fit(teacher := Teacher(), budget=60).save(tmp_path / "m")
    for speed in ("exact", "balanced", "fastest"):
        assert sortal.load(tmp_path / "m", speed=speed).score([*NEW], [*NEW.values()]) > 0.9
    who = sortal.load(tmp_path / "m").predictions(TEXTS).decided_by
    assert {text for text, x in zip(TEXTS, who, strict=True) if x == "teacher"} == {*teacher.asked}
    assert len(teacher.asked) == 60


def test_asking_stops_once_answers_change_little(fit):
    fit(teacher := Teacher(), budget=400)
    assert 40 < len(teacher.asked) < 250


def test_a_tagger_learns_in_the_same_way(fit):
    model = fit(Teacher(shape=lambda label: [label]), sortal.Tagger, budget=80)
    assert model.score([*NEW], [[label] for label in NEW.values()]) > 0.85


def test_a_teacher_that_is_often_wrong_gives_a_better_model_than_itself(fit):
    assert fit(Teacher(wrong=0.2), budget=150).score([*NEW], [*NEW.values()]) > 0.88


def test_a_persons_answer_is_not_asked_about_and_beats_the_teachers(fit, tiny):
    teacher, y = Teacher(), ["T1", "T1", None, None]
    model = sortal.Classifier(LABELS, **tiny | {"teacher": teacher}).fit(TEXTS[:4], y)
    assert sorted(teacher.asked) == sorted(TEXTS[2:4])
    other = LABELS[LABELS.index(TRUTH[TEXTS[2]]) - 1]
    found = model.teach(TEXTS[2:3], [other]).predictions(TEXTS[:4])
    assert found.labels == ["T1", "T1", other, TRUTH[TEXTS[3]]]
    assert found.decided_by == ["person", "person", "person", "teacher"]


def test_a_teacher_that_never_names_a_label_is_given_up_on(fit):
    with pytest.warns(sortal.Notice, match="no usable answer.*not the teacher's"):
        model = fit(teacher := Teacher(shape=lambda label: "Who knows?"), budget=200)
    assert len(teacher.asked) < 50
    assert model.predict(TEXTS) == fit("none").predict(TEXTS)


def test_a_run_that_fails_loses_no_answer_and_a_repeated_one_asks_nothing(fit, tmp_path):
    teacher, options = Teacher(wrong=0.3), {"budget": 90, "teacher_model": str(tmp_path)}

    def failing(texts):
        if len(teacher.asked) > 30:
            raise ConnectionError("gone")
        return teacher(texts)

    with pytest.raises(sortal.InputError, match=r"gone.*kept"):
        fit(failing, **options)
    first = fit(teacher, **options).predict(TEXTS)
    assert fit(teacher, **options).predict(TEXTS) == first
    assert len(teacher.asked) == len(set(teacher.asked)) == 90


def test_the_command_says_where_texts_go_and_predict_asks_only_when_told(cli, tiny, tmp_path):
    write_csv("in.csv", [{"text": text} for text in TEXTS])
    write_csv("new.csv", [{"text": text} for text in NEW])
    flags = [*(f"--label={x}" for x in LABELS), f"--encoder={tiny['encoder']}", "--explain"]
    with chat_server(lambda request: (TRUTH | NEW)[request.text]) as server:
        asking = [f"--teacher={server.url}", "--teacher-model=any"]
        run = cli("classify", "in.csv", *flags, *asking, "--budget=50", "--save=m", "-o", "out.csv")
        assert run.err.index("Up to 50 texts may go to") < run.err.index("50 calls")
        assert [row["decided_by"] for row in read_csv("out.csv")].count("teacher") == 50
        assert cli("predict", "m", "new.csv").status == 0
        assert len(server.requests) == 50
        saved = {path: path.read_bytes() for path in (tmp_path / "m").iterdir()}
        cli("predict", "m", "new.csv", *asking, "--budget=5", "--explain", "-o", "again.csv")
        assert len(server.requests) == 55
    assert [row["decided_by"] for row in read_csv("again.csv")].count("teacher") >= 5
    assert saved == {path: path.read_bytes() for path in (tmp_path / "m").iterdir()}
    assert not any(b"127.0.0.1" in content for content in saved.values())


def test_a_pickle_keeps_what_was_learned_and_not_the_teacher(fit):
    teacher = Teacher()
    model = fit(lambda texts: teacher(texts), budget=40)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.teacher, copy.predict([*NEW])) == ("none", model.predict([*NEW]))


def test_relabelling_keeps_the_teachers_answers_that_still_have_a_label(fit):
    model = fit(teacher := Teacher(), budget=40).set_params(teacher="none")
    found = model.relabel(["T1", "T2"], TEXTS).predictions(teacher.asked)
    assert [who == "teacher" for who in found.decided_by] == [
        TRUTH[text] != "T3" for text in teacher.asked
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"teacher": "ollama"}, "auto, none, local, or a URL"),
        ({"budget": -1}, "budget="),
        ({"teacher": "local", "agreement": 95}, "such as 0.95"),
        ({"agreement": 0.9}, "Give teacher="),
        ({"teacher": "local", "fine_tune": "roberta-base"}, "does not go with a teacher"),
    ],
)
def test_bad_options(tiny, options, message):
    with pytest.raises(sortal.InputError, match=message):
        sortal.classify(TEXTS, LABELS, **tiny | options)


@pytest.mark.parametrize(("wrong", "agreement"), [(0, 0.9), (0.1, 0.95), (0.3, 0.9), (0.1, 1)])
def test_the_output_agrees_with_the_teacher_as_promised(fit, wrong, agreement):
    teacher = Teacher(wrong)
    model = fit(teacher, texts=iter(TEXTS), agreement=agreement)
    assert share_right(model.predict(TEXTS), [*map(teacher.answer, TEXTS)]) >= agreement
    assert len(teacher.asked) == len(set(teacher.asked)) <= (400 if wrong else 200)


def test_a_budget_that_cannot_give_the_agreement_says_what_it_gave(fit):
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        model = fit(teacher := Teacher(wrong=0.2), agreement=0.95, budget=120)
    (said,) = [str(x.message) for x in notices if "could not give" in str(x.message)]
    claimed = float(said.split("at least ")[1].split(". ")[0])
    assert 0.6 < claimed <= share_right(model.predict(TEXTS), [*map(teacher.answer, TEXTS)]) < 0.95
    assert len(teacher.asked) == 120


def test_a_loaded_model_can_be_given_a_cascade(fit, tmp_path):
    fit("none").save(tmp_path / "m")
    model = sortal.load(tmp_path / "m", teacher=Teacher(), agreement=0.9)
    assert share_right(model.predict(iter(TEXTS)), [*TRUTH.values()]) >= 0.9


@pytest.mark.parametrize("slope", [0, 3])
def test_the_cut_off_breaks_its_promise_in_a_twentieth_of_draws_at_most(slope):
    chance, rows, allowed = np.random.default_rng(slope), 2000, 100
    disagrees = chance.random(rows) < 0.15 * (slope + 1) * np.linspace(0, 1, rows) ** slope
    sampled, left = cascade.sample_size(rows, allowed), []
    for _ in range(400):
        places = chance.permutation(rows)[:sampled]
        wrong = places[disagrees[places]]
        kept = cascade.rows_kept(rows, sampled, wrong, allowed)
        left.append(disagrees[:kept].sum() - (wrong < kept).sum())
    assert np.mean(np.array(left) > allowed) <= 0.065  # a twentieth, and the error of 400 draws
    assert np.mean(left) > 0.6 * allowed  # and it is not bought by asking about everything
