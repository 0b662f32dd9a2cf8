"""What a student reads besides the encoder's vector, and how far its lessons reach.

Every text here is model-written.
"""

import pickle
from itertools import product

import numpy as np
import pytest
from conftest import TOPICS, share_right, varied
from names_alone import Classifier
from notices import CATCH_ALL, DOUBT, allows

import sortal
from sortal._engines import judge_states
from sortal._engines.teachers import TeacherUnavailable
from sortal._estimators import judge_view
from sortal._io.messages import collecting_notices
from sortal._methods.head import unit
from sortal._methods.views import weigh_kernels

pytestmark = allows(DOUBT, CATCH_ALL, "These texts have drifted")

THINGS = ["kettle", "invoice", "parcel", "password", "bicycle", "mattress", "voucher", "printer"]
THINGS += ["helmet", "ticket", "receipt", "lamp", "router", "jacket", "blender", "tent"]
FORMS = {
    "first": ["Did you send the {} today?", "Is the {} here yet?", "Can I return the {}?"],
    "second": ["You sent the {} today.", "The {} is here now.", "I can return the {}."],
}
FORM_OF = {
    form.format(thing): kind for thing, kind in product(THINGS, FORMS) for form in FORMS[kind]
}
OFF_TOPIC = [
    "What is the weather in Paris?",
    "Who won the football last night?",
    "How long should I boil an egg?",
    "Tell me a joke about penguins.",
    "Which planet is the largest?",
]


@pytest.fixture(scope="module")
def taught_forms():
    """Questions against statements, taught on half of the things."""
    texts = list(FORM_OF)
    half = len(texts) // 2
    return Classifier(list(FORMS)).fit(texts, [*FORM_OF.values()][:half] + [None] * half)


def test_a_view_that_predicts_the_lessons_outweighs_one_that_does_not():
    random = np.random.default_rng(0)
    telling, noise = (unit(random.standard_normal((120, 20))) for _ in range(2))
    truths = np.sign(telling[:, :1]) / 2
    weights = weigh_kernels([noise @ noise.T, telling @ telling.T], truths, np.zeros_like(truths))
    assert weights[1] > 0.85


def test_form_is_learned_through_the_other_views(taught_forms):
    unseen = list(FORM_OF)[len(FORM_OF) // 2 :]
    assert taught_forms.model_.view_correction.vector_weight < 0.5
    assert taught_forms.predict(unseen) == [FORM_OF[text] for text in unseen]


def test_the_views_are_saved_and_hold_no_word(taught_forms, tmp_path):
    taught_forms.save(tmp_path / "m")
    texts = ["Has the sofa been sent?", "The sofa has been sent."]
    for copy in (sortal.load(tmp_path / "m"), pickle.loads(pickle.dumps(taught_forms))):
        assert copy.model_.views == taught_forms.model_.views
        np.testing.assert_allclose(copy.predict_proba(texts), taught_forms.predict_proba(texts))
    saved = b"".join(file.read_bytes() for file in (tmp_path / "m").iterdir())
    assert not any(thing.encode() in saved for thing in THINGS if len(thing) > 5)


def test_a_result_depends_on_its_text_alone(taught_forms):
    texts = ["Has the sofa been sent?", *OFF_TOPIC]
    together = taught_forms.predict_proba(texts)
    np.testing.assert_allclose(taught_forms.predict_proba(texts[:1]), together[:1], atol=1e-9)


@pytest.mark.slow
def test_lessons_that_are_never_other_leave_the_catch_all_its_texts(tickets):
    model = Classifier([*TOPICS, "other"]).fit([*tickets[0], *OFF_TOPIC[1:]])
    before = model.predict(OFF_TOPIC)
    model.teach(varied(tickets[0], 104), tickets[1] * 2)
    assert model.predict(OFF_TOPIC) == before == ["other"] * len(OFF_TOPIC)
    assert share_right(model.predict(tickets[0]), tickets[1]) > 0.95


@pytest.mark.slow
def test_with_no_catch_all_a_far_text_gets_a_low_confidence(tickets):
    model = Classifier(TOPICS).fit(*tickets)
    assert max(model.predictions(OFF_TOPIC).confidence) < 0.5
    assert min(model.predictions(["My parcel has not been delivered."]).confidence) > 0.8


class PlantedJudge:
    """Its state shows whether the sum of a text's bytes is odd, which nothing else can."""

    def __init__(self, monkeypatch):
        self.read, self.is_here = [], True
        monkeypatch.setattr(judge_states, "locate_judge", self.locate)
        monkeypatch.setattr(judge_states.JudgeStates, "_work_out", self.work_out)
        monkeypatch.setattr(judge_view, "_GOOD_ENOUGH", 1.01)

    def locate(self, name, revision=None):
        if not self.is_here:
            raise TeacherUnavailable("The judge is not on this machine.")
        return None, "planted"

    def work_out(self, texts):
        self.read += texts
        return {text: np.float16([1, 2 * is_odd(text) - 1]).tobytes() for text in texts}


def is_odd(text):
    return sum(text.encode()) % 2


@pytest.fixture
def judge(monkeypatch):
    return PlantedJudge(monkeypatch)


def fit_parity(texts, **options):
    answers = ["odd" if is_odd(text) else "even" for text in texts]
    options = {"clean": False, "budget": 0} | options
    return sortal.Classifier(["even", "odd"], **options).fit(texts, answers)


def test_the_judges_view_is_taken_where_it_gains_and_says_so(tickets, judge, tmp_path):
    texts = varied(tickets[0], 130)
    with collecting_notices() as notices:
        fit_parity(texts[:100]).save(tmp_path / "m")
    assert any("also reads each text with the local judge" in str(x) for x in notices)
    model = sortal.load(tmp_path / "m")
    assert model.predict(texts[100:]) == [["even", "odd"][is_odd(x)] for x in texts[100:]]

    judge.is_here, judge.read = False, []
    with pytest.raises(sortal.InputError, match="not on this machine"):
        model.predict(texts)
    assert len(model.set_params(speed="fastest").predict(texts)) == len(texts)
    assert not judge.read


def test_it_is_dropped_where_it_earns_nothing(tickets, judge):
    model = sortal.Classifier(TOPICS, budget=0).fit(varied(tickets[0], 104), tickets[1] * 2)
    assert (len(judge.read), model.model_.judge) == (104, None)


@pytest.mark.parametrize("options", [{"teacher": "none"}, {"speed": "fastest"}])
def test_it_is_not_tried_where_no_judge_is_wanted(tickets, judge, options):
    assert fit_parity(varied(tickets[0], 60), **options).model_.judge is None
    assert not judge.read


def test_a_fit_goes_on_without_it(tickets, judge):
    judge.is_here = False
    with pytest.warns(sortal.Notice, match="without the judge's view"):
        assert fit_parity(varied(tickets[0], 60)).model_.judge is None
