"""Several questions in one pass: the command and the Python class."""

import json
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from chat_server import chat_server
from conftest import LABELS, TICKETS, TOPICS, read_csv, varied, write_csv

import sortal
from sortal._io.messages import collecting_notices

pytestmark = [
    # The tiny encoder goes by shared words, so its verdict is rightly against it.
    pytest.mark.filterwarnings("ignore:.*(Do not use|Do not rely|not been checked):sortal.Notice"),
    pytest.mark.filterwarnings("ignore:Question 'themes'. No text:sortal.Notice"),
]

QUESTIONS = """
topic:
  column: message
  labels: [billing, delivery, password]
answer:
  column: message
  question: Does it need an answer?
  labels: [yes, no, 2024]
  scores: true
themes:
  kind: tag
  column: What could we do better?
  labels: frames/themes.txt
  wide: yes
"""
WISHES = ["Better pay.", "The office is cold. More training.", "", "Pay and training."]


@pytest.fixture
def rows(cli, tickets):
    """Those of in.csv, which is beside q.yaml."""
    Path("frames").mkdir()
    Path("frames/themes.txt").write_text("pay\noffice\ntraining\n")
    Path("q.yaml").write_text(QUESTIONS)
    rows = [
        {"id": f"{at:03}", "message": text, "What could we do better?": WISHES[at % 4]}
        for at, text in enumerate(tickets[0])
    ]
    write_csv("in.csv", rows)
    return rows


def column(path, name):
    return [row[name] for row in read_csv(path)]


def test_each_question_is_answered_as_it_would_be_alone(cli, rows, tiny_flags):
    run = cli("run", "q.yaml", "in.csv", "-o", "out.csv", *tiny_flags)
    assert run.status == 0, run.err
    written = read_csv("out.csv")
    assert [{key: row[key] for key in rows[0]} for row in written] == rows
    alone = [
        ["classify", "topic_", "--label=billing", "--label=delivery", "--label=password"],
        ["classify", "answer_", "--label=yes", "--label=no", "--label=2024", "--scores"],
        ["tag", "themes_", "--labels=frames/themes.txt", "--wide"],
    ]
    source = "in.csv"
    for (verb, prefix, *flags), text in zip(alone, [1, 1, 2], strict=True):
        flags += ["--column", [*rows[0]][text], "--prefix", prefix, "-o", f"{prefix}.csv"]
        assert cli(verb, source, *flags, *tiny_flags).status == 0
        source = f"{prefix}.csv"
    assert Path("out.csv").read_text() == Path(source).read_text()
    assert "Question 'themes': No text, and so no label, in 13 rows" in run.err


def test_the_real_encoder_answers_two_questions(cli):
    Path("q.yaml").write_text(
        f"topic: {{labels: '{LABELS}'}}\nmoney: {{kind: tag, labels: [refund], explain: true}}"
    )
    assert cli("run", "q.yaml", TICKETS, "-o", "out.csv", "--teacher=none").status == 0
    rows = read_csv("out.csv")
    assert sum(row["topic"] == row["topic_predicted"] for row in rows) >= 52
    assert all(row["money_predicted"] for row in rows if "refund" in row["message"].lower())
    assert ("money_decided_by" in rows[0], "topic_decided_by" in rows[0]) == (True, False)


@pytest.mark.slow
def test_a_further_question_gives_neither_of_the_default_encoders_more_to_read(tickets, encoded):
    def reads(*labels):
        encoded.clear()
        asked = {f"q{at}": {"labels": each} for at, each in enumerate(labels)}
        sortal.Questions(asked, teacher="none", cache=False).fit(tickets[0][:30])
        return Counter(text for text in encoded if text in tickets[0])

    assert reads(TOPICS[:2]) == reads(TOPICS[:2], TOPICS[2:]) == Counter(tickets[0][:30] * 2)


def test_each_text_is_encoded_once_and_one_student_serves_a_column(
    cli, rows, tiny_flags, encoded, monkeypatch
):
    from sortal._methods.student import Student

    students, blank = [], Student.blank
    monkeypatch.setattr(Student, "blank", lambda *x: students.append(x) or blank(*x))
    Path("q.yaml").write_text(QUESTIONS.replace("yes, no", "today, later"))
    texts = {row["message"] for row in rows}
    for command in (["run", "q.yaml", *tiny_flags, "--save=set"], ["predict", "set"]):
        encoded.clear()
        assert cli(*command, "in.csv", "--no-cache").status == 0
        assert Counter(text for text in encoded if text in texts) == Counter(texts)
    assert len(students) == 2


@pytest.mark.parametrize("speed", ["exact", "balanced", "fastest"])
def test_predict_gives_the_same_answers(cli, rows, tiny_flags, speed):
    flags = ["in.csv", "--explain", "--prefix=new_"]
    run = cli("run", "q.yaml", *flags, *tiny_flags, "--save=set", "--speed", speed)
    assert "new_themes_tag:pay" in run.out
    Path("q.yaml").unlink()
    Path("set").rename("moved")
    assert cli("predict", "moved", *flags).out == run.out


def test_a_stopped_run_resumes(cli, rows, tiny_flags, monkeypatch):
    from sortal._model import predictor

    monkeypatch.setitem(predictor.SPEEDS, "exact", 10)
    command = ["run", "q.yaml", "in.csv", *tiny_flags, "--explain", "-o"]
    cli(*command, "whole.csv", "--save=set")
    for again in (command, ["predict", "set", "in.csv", "--explain", "-o"]):
        with monkeypatch.context() as patch:
            room, batch = iter(range(7)), predictor.Predictor.batch

            def failing(self, cells, room=room, batch=batch):
                if next(room, None) is None:
                    raise OSError("stopped")
                return batch(self, cells)

            patch.setattr(predictor.Predictor, "batch", failing)
            assert cli(*again, "out.csv").status == 1
        assert "Resuming: 20 rows" in cli(*again, "out.csv").err
        assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_flags_are_defaults_that_a_question_overrides(cli, rows, tiny_flags):
    Path("q.yaml").write_text(
        "a: &usual\n  labels: [billing, delivery]\n"
        "b:\n  <<: *usual\n  min-confidence: 0\n  seed: 4\n  column: [id, message]\n"
    )
    flags = ["--min-confidence=1", "--seed=3", "--column=message", "--save=set", "-o", "out.csv"]
    assert cli("run", "q.yaml", "in.csv", *tiny_flags, *flags).status == 0
    assert all(column("out.csv", "b_predicted")) > all(column("out.csv", "a_predicted"))
    loaded = sortal.load("set")
    assert {name: model.seed for name, model in loaded.items()} == {"a": 3, "b": 4}
    assert loaded.columns == {"a": ["message"], "b": ["id", "message"]}


def test_predict_takes_another_name_for_the_one_column(cli, rows, tiny_flags):
    Path("one.yaml").write_text(QUESTIONS.partition("themes")[0])
    cli("run", "one.yaml", "in.csv", *tiny_flags, "--save=one", "-o", "out.csv")
    cli("run", "q.yaml", "in.csv", *tiny_flags, "--save=two")
    write_csv("new.csv", [{"id": row["id"], "body": row["message"]} for row in rows])
    assert (
        "Question 'topic': new.csv has no column 'message'" in cli("predict", "one", "new.csv").err
    )
    assert cli("predict", "one", "new.csv", "--column=body", "-o", "again.csv").status == 0
    assert column("again.csv", "topic_predicted") == column("out.csv", "topic_predicted")
    assert "different columns" in cli("predict", "two", "new.csv", "--column=body").err


def test_labels_files_are_found_beside_the_questions(cli, rows, tiny_flags, monkeypatch):
    monkeypatch.chdir("frames")
    assert cli("run", "../q.yaml", "../in.csv", *tiny_flags).status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in.csv", "q.yaml"], "Give the questions first"),
        (["gone.yaml", "in.csv"], "does not exist"),
        ([LABELS, "in.csv"], "Expected questions, each under its name"),
        (["q.yaml", "in.csv", "-o", "in.csv"], "names the input"),
        (["q.json", "in.csv", "-o", "q.json"], "names the questions file"),
        (["q.json", "in.csv", "-o", "frames/a.csv"], "names the labels file"),
        (["q.yaml", "in.csv", "--save", "frames"], "is not a set of questions"),
        (["q.yaml", "in.csv", "--with-encoder"], "Give --save too"),
        (["q.yaml", "in.csv", "--speed=quick"], "--speed must be"),
        (["q.yaml", "in.csv", "--budget=-1"], "--budget must be"),
        (["q.json", "done.csv"], "--prefix"),
    ],
)
def test_a_bad_command_does_no_work(cli, rows, tiny_flags, encoded, arguments, message):
    Path("frames/a.csv").write_text("name\nbilling\ndelivery\n")
    Path("q.json").write_text(json.dumps({"a": {"column": "message", "labels": "frames/a.csv"}}))
    Path("done.csv").write_text("message,a_predicted\nLate,delivery\n")
    run = cli("run", *arguments, *tiny_flags, "--no-cache")
    assert (run.status, run.out, encoded) == (2, "", [])
    assert message in run.err


@pytest.mark.parametrize(
    ("own", "total", "shares"),
    [
        ([None, None, None], 100, [34, 33, 33]),
        ([80, None, "none"], 100, [80, 20, None]),
        ([300, 100, None], 100, [75, 25, 0]),
        ([300, None, None], None, [300, None, None]),
    ],
)
def test_the_budget_is_shared(own, total, shares):
    asked = {
        f"q{at}": {"labels": TOPICS, "teacher" if x == "none" else "budget": x}
        for at, x in enumerate(own)
    }
    with collecting_notices() as notices:
        questions = sortal.Questions(asked, budget=total)
    assert [model.budget for model in questions.values()] == shares
    assert any("each is cut" in notice for notice in notices) == (0 in shares)


def test_an_endpoints_model_does_not_go_to_a_question_with_another_teacher():
    asked = {"a": {"labels": TOPICS}, "b": {"labels": TOPICS, "teacher": "local"}}
    questions = sortal.Questions(asked, teacher="http://127.0.0.1:1/v1", teacher_model="big")
    assert [model.teacher_model for model in questions.values()] == ["big", None]


def test_an_endpoint_is_asked_within_the_budget_and_its_address_is_not_saved(
    cli, rows, tiny, tickets, monkeypatch
):
    monkeypatch.setenv("SORTAL_TEACHER_KEY", "sesame")
    write_csv("in.csv", [{"message": text} for text in varied(tickets[0], 120)])
    Path("q.yaml").write_text(
        "a: {labels: [billing, delivery], question: Which desk}\n"
        "b: {labels: [billing, password], budget: 500}\n"
        "c: {labels: [billing, parcel], budget: 250}\n"
    )
    with chat_server(lambda request: "billing") as server:
        flags = ["--teacher", server.url, "--teacher-model=m", "--budget=21", "--no-cache"]
        run = cli("run", "q.yaml", "in.csv", *flags, "--encoder", tiny["encoder"], "--save=set")
        assert run.status == 0, run.err
        asked = len(server.requests)
        assert 0 < asked <= 21
        assert "--budget 21 leaves nothing for 'a'" in run.err
        assert cli("predict", "set", "in.csv").out == run.out
        assert len(server.requests) == asked
        write_csv("new.csv", [{"message": f"Again: {text}"} for text in tickets[0]])
        for budget in (2, 10):
            before, flags[3] = len(server.requests), f"--budget={budget}"
            assert cli("predict", "set", "new.csv", *flags, "--agreement=0.99").status == 0
            assert len(server.requests) - before <= budget
        assert len(server.requests) > asked
    saved = b"".join(path.read_bytes() for path in Path("set").rglob("*.*"))
    assert not any(x.encode() in saved for x in ("127.0.0.1", "sesame", *tickets[0]))


def test_a_question_may_have_a_function_for_its_teacher(tiny, tickets):
    asked = {
        "a": {"labels": TOPICS, "teacher": lambda texts: ["billing"] * len(texts), "budget": 7},
        "b": {"labels": TOPICS},
    }
    with pytest.warns(sortal.Notice, match="Question 'a': Asked the function"):
        questions = sortal.Questions(asked, **tiny).fit(tickets[0])
    answers = questions.predictions(tickets[0])
    assert [each.decided_by.count("teacher") for each in answers.values()] == [7, 0]


@pytest.mark.parametrize("form", ["dicts", "columns", "pandas", "polars"])
def test_python_gives_what_the_command_does(cli, rows, tiny, tiny_flags, form):
    table = {name: [row[name] for row in rows] for name in rows[0]}
    if form != "columns":
        table = iter(rows) if form == "dicts" else pytest.importorskip(form).DataFrame(table)
    questions = sortal.Questions("q.yaml", **tiny).fit(table)
    answers = questions.predictions(rows if form == "dicts" else table)
    cli("run", "q.yaml", "in.csv", *tiny_flags, "-o", "out.jsonl")
    written = [*map(json.loads, Path("out.jsonl").read_text().splitlines())]
    assert list(answers) == ["topic", "answer", "themes"]
    for name, result in answers.items():
        assert result.labels == [row[f"{name}_predicted"] for row in written]
    assert answers["answer"].classes == ["2024", "no", "yes"]


def test_questions_on_one_column_take_a_list_and_can_be_taught_and_pickled(tiny, tickets):
    asked = {"a": {"labels": TOPICS}, "b": {"labels": [sortal.Label("parcel")], "kind": "tag"}}
    questions = sortal.Questions(asked, **tiny).fit(tickets[0])
    questions["a"].teach(["My parcel is late."], ["billing"])
    answers = pickle.loads(content := pickle.dumps(questions)).predictions(["My parcel is late."])
    assert (answers["a"].labels, answers["a"].decided_by) == (["billing"], ["person"])
    assert b"sortal._" not in content
    np.testing.assert_array_equal(
        answers["b"].scores, questions["b"].predict_proba(["My parcel is late."])
    )
    assert len(questions.predictions([])["a"]) == 0


def test_what_python_refuses(rows, tiny):
    questions = sortal.Questions("q.yaml", **tiny)
    for table, message in [
        (["Late parcel"], "give a whole table"),
        ("Late parcel", "not one string"),
        ({"message": ["Late"]}, "Question 'themes'.* no column"),
        ({"message": ["Late"], "id": []}, "differ in length"),
    ]:
        with pytest.raises(sortal.InputError, match=message):
            questions.fit(table)
    with pytest.raises(TypeError, match="'sped'"):
        sortal.Questions("q.yaml", sped="exact")


@pytest.mark.slow
def test_a_question_that_tags_can_add_sentiment(cli):
    Path("in.txt").write_text("Great food, but rude staff.\nThe food was awful.")
    Path("q.yaml").write_text(
        "kind: {labels: [restaurant, hotel], teacher: none}\n"
        "themes: {kind: tag, labels: [food, staff], sentiment: true}"
    )
    assert cli("run", "q.yaml", "in.txt", "--save=set", "-o", "out.json").status == 0
    rows = json.loads(Path("out.json").read_text())
    assert [dict(zip(x["themes_predicted"], x["themes_sentiment"], strict=True)) for x in rows] == [
        {"food": "positive", "staff": "negative"},
        {"food": "negative"},
    ]
    cli("predict", "set", "in.txt", "-o", "again.json")
    assert json.loads(Path("again.json").read_text()) == rows
