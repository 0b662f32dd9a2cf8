"""`tag --sentiment`. The reviews are model-written."""

import pickle

import pytest
from chat_server import chat_server
from conftest import read_csv, write_csv
from notices import ASKED, CATCH_ALL, DOUBT, UNLABELLED, allows

import sortal
from sortal._engines.teachers import TeacherUnavailable
from sortal._engines.teachers.entailment import Entailment

pytestmark = allows(DOUBT)

TAGS = ["food", "staff"]
REVIEWS = {
    "Great food, but rude staff": {"food": "positive", "staff": "negative"},
    "The food was awful, although the staff were lovely.": {
        "food": "negative",
        "staff": "positive",
    },
    "The food and the staff were both excellent.": {"food": "positive", "staff": "positive"},
    "The food was superb on Monday. The food was disgusting on Friday.": {"food": "mixed"},
    "My aunt lives in Leeds.": {},
}
MANY = [f"The {tag} at table {at} was good" for at in range(15) for tag in TAGS]


def by_tag(found):
    pairs = zip(found.labels, found.sentiment, strict=True)
    return [(tags and dict(zip(tags, own, strict=True))) or {} for tags, own in pairs]


def sentiments(texts, labels=TAGS, **options):
    tagger = sortal.Tagger(labels, sentiment=True, **options)
    return by_tag(tagger.fit_predictor(texts).predictions(texts))


def test_each_tag_has_its_own():
    assert sentiments([*REVIEWS], teacher="none") == [*REVIEWS.values()]


FACTS = {
    "I had to stand for two hours although I had reserved a seat": "negative",
    "The fare was taken from my card twice.": "negative",
    "My seat was 14A.": "neutral",
    "I paid the fare by card.": "neutral",
    "Can I change my seat online?": "neutral",
    "The seat was wonderfully comfortable.": "positive",
}


@pytest.mark.parametrize("teacher", ["none", pytest.param("auto", marks=pytest.mark.slow)])
@pytest.mark.filterwarnings("ignore:Asked the:sortal.Notice")
def test_a_fact_is_neutral_unless_it_is_a_complaint(teacher):
    found = sentiments([*FACTS], ["seat", "fare"], teacher=teacher)
    assert [{*own.values()} for own in found] == [{feeling} for feeling in FACTS.values()]


@pytest.mark.slow
def test_the_judge_answers_a_small_file_and_tells_a_plain_question_too():
    reviews = REVIEWS | {"What time is food served?": {"food": "neutral"}}
    with pytest.warns(sortal.Notice, match="for the sentiment of 9 passages"):
        assert sentiments([*reviews]) == [*reviews.values()]


def test_a_long_text_is_judged_by_the_clause_that_earned_the_tag():
    text = "We loved the walk along the river, which was wonderful. " * 9 + next(iter(REVIEWS))
    assert sentiments([text], teacher="none") == [{"food": "positive", "staff": "negative"}]


@allows(CATCH_ALL, UNLABELLED)
def test_it_is_there_only_if_asked_for_and_runs_in_step_with_the_labels(tiny):
    assert sortal.Tagger(TAGS, **tiny).fit([]).predictions(MANY).sentiment is None
    labels = [*TAGS, sortal.Label("silent", matches=["pass"]), "other"]
    model = sortal.Tagger(labels, sentiment=True, **tiny).fit([])
    found = model.predictions(["good food and rude staff", "", "pass", "zebras"])
    assert [x and len(x) for x in found.sentiment] == [x and len(x) for x in found.labels]
    assert (found.sentiment[1], found.labels[2]) == (None, ["silent"])
    assert model.predictions([]).sentiment == []


def test_an_endpoint_teaches_it_within_the_budget_and_is_not_asked_again(tiny, tmp_path):
    def respond(request):
        if request.text.startswith("Topic: "):
            return "negative" if "food" in request.text else "neutral"
        return "food" if "food" in request.text else "staff"

    options = tiny | {"sentiment": True, "budget": 24, "cache": False}
    with chat_server(respond) as server, pytest.warns(sortal.Notice) as notices:
        model = sortal.Tagger(TAGS, **options | {"teacher": server.url}).fit(MANY)
    asked = [x.text.split("\n")[1] for x in server.requests if x.text.startswith("Topic: ")]
    assert 8 <= len(asked) < len(server.requests) <= 24
    assert any(f"sentiment of {len(asked)} passages" in str(x.message) for x in notices)

    assert 4 <= model._model.sentiment.checked < len(asked)

    model.save(tmp_path / "m")
    expected = [{"food": "negative"} if "food" in x else {"staff": "neutral"} for x in asked]
    for copy in (model, sortal.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert by_tag(copy.predictions(asked)) == expected
    relabelled = sortal.load(tmp_path / "m").relabel([*TAGS, "parking"], MANY)
    assert by_tag(relabelled.predictions(asked)) == expected


@allows(ASKED)
def test_answers_carry_over_to_texts_that_were_not_asked_about(tiny):
    new = ["The food at table 99 was good"]
    assert sentiments(new, **tiny) == [{"food": "positive"}]
    with chat_server(lambda x: "negative" if "Topic: " in x.text else "?") as server:
        model = sortal.Tagger(TAGS, **tiny | {"teacher": server.url}, sentiment=True).fit(MANY)
    assert by_tag(model.predictions(new)) == [{"food": "negative"}]


@allows(ASKED)
def test_a_function_is_asked_about_tags_alone(tiny):
    seen = []

    def teacher(texts):
        seen.extend(texts)
        return [["food"] for _ in texts]

    assert all(sentiments(MANY[:6], **tiny | {"teacher": teacher}))
    assert {*seen} == {*MANY[:6]}


def test_without_the_judge_auto_goes_on_and_local_stops(monkeypatch):
    def absent(*_):
        raise TeacherUnavailable("The judge is not on this machine.")

    monkeypatch.setattr(Entailment, "log_odds", absent)
    with pytest.warns(sortal.Notice, match="Sentiment goes without a teacher"):
        assert sentiments([*REVIEWS][:1]) == [*REVIEWS.values()][:1]
    with pytest.raises(sortal.InputError, match="not on this machine"):
        sentiments([*REVIEWS][:1], teacher="local")


@pytest.mark.parametrize("speed", ["exact", "balanced", "fastest"])
def test_predict_gives_what_tag_gave(cli, tiny_flags, speed):
    write_csv("in.csv", [{"id": at, "text": x} for at, x in enumerate([*REVIEWS, "", *MANY])])
    flags = ["--label=food", "--label=staff", *tiny_flags, "--speed", speed]
    assert cli("tag", "in.csv", *flags, "--sentiment", "--save=m", "-o", "a.csv").status == 0
    assert cli("predict", "m", "in.csv", "-o", "b.csv").status == 0
    rows = read_csv("a.csv")
    assert list(rows[0]) == ["id", "text", "predicted", "confidence", "sentiment"]
    assert rows == read_csv("b.csv")
    assert all(row["predicted"].count("|") == row["sentiment"].count("|") for row in rows)
    assert any(row["sentiment"] for row in rows)


def test_it_does_not_go_with_fine_tuning():
    tagger = sortal.Tagger(TAGS, sentiment=True, method="claret-task", fine_tune="any")
    with pytest.raises(sortal.InputError, match="sentiment=True does not go with fine_tune"):
        tagger.fit([])
