"""The commands of a model's life with an LLM: teach from a log, doubt, forget and relabel."""

import json
import sys
from pathlib import Path

import pytest
from chat_server import chat_server
from conftest import read_csv, write_csv
from services import REFUSALS
from sorted_files import build_once

import sortal

# From the models that are made in Python for the commands to work on.
pytestmark = pytest.mark.filterwarnings("ignore:(Do not use|Asked the function):sortal.Notice")

WORDS = ["invoice", "parcel", "password"]
TEXTS = [f"{word} {word} number {at}" for at in range(20) for word in WORDS]
TRUTH = [text.split()[0] for text in TEXTS]
SLIPS = {4: "password", 30: "parcel"}


@pytest.fixture
def model(tiny, cli):
    def build():
        sortal.Classifier(WORDS, **tiny).fit(TEXTS).save("model")
        write_csv("texts.csv", [{"id": at, "text": text} for at, text in enumerate(TEXTS)])
        return "model"

    return build_once(build)


def deciders(path, texts=TEXTS):
    return sortal.load(path).predictions(texts).decided_by


def test_raw_replies_are_a_teachers_and_its_slips_are_listed_to_be_corrected(cli, model):
    replies = [f'Sure: {{"label": "{SLIPS.get(at, x)}"}}' for at, x in enumerate(TRUTH)]
    replies[:2] = ["I cannot say.", '{"label": "pass']
    rows = [{"id": at, "text": text, "reply": replies[at]} for at, text in enumerate(TEXTS)]
    teach = ["teach", model, write_csv("log.csv", rows), "--gold=reply", "--save=model"]
    assert cli(*teach).status == 2  # as a person's, they would have to be labels
    run = cli(*teach, "--source=teacher", "--doubts=doubts.csv")
    assert "Taught 58 rows as a teacher's" in run.err
    assert "2 answers that named no label" in run.err
    assert sortal.load(model).predict(TEXTS) == TRUTH
    assert "person" not in deciders(model)

    doubted = read_csv("doubts.csv")
    assert {int(x["id"]): x["suggested"] for x in doubted} == {at: TRUTH[at] for at in SLIPS}
    write_csv("doubts.csv", [row | {"gold": row["suggested"]} for row in doubted])
    assert "may hold your edits" in cli(*teach, "--source=teacher", "--doubts=doubts.csv").err
    assert cli("teach", model, "doubts.csv", "--save=model").status == 0
    assert [at for at, who in enumerate(deciders(model)) if who == "person"] == [*SLIPS]


def test_what_predict_asks_is_logged_taught_and_taken_back(cli, model):
    with chat_server(lambda request: request.text.split()[0]) as chat:
        flags = ["--teacher", chat.url, "--budget=9", "--log=answers.jsonl", "-o", "out.csv"]
        assert cli("predict", model, "texts.csv", *flags).status == 0
    asked = [request.text for request in chat.requests]
    assert chat.url not in Path("answers.jsonl").read_text()
    assert (
        "Taught 9 rows as a teacher's" in cli("teach", model, "answers.jsonl", "--save=model").err
    )
    assert deciders(model, asked) == ["teacher"] * 9

    mine = write_csv("mine.csv", [{"text": asked[0], "gold": asked[0].split()[0]}])
    cli("teach", model, mine, "--save=model")
    assert "Took back 8 lessons" in cli("forget", model, "answers.jsonl", "--save=by_file").err
    assert "Took back 8 lessons" in cli("forget", model, "--source=teacher", "--save=by_who").err
    assert deciders("by_file", asked) == deciders("by_who", asked) == ["person"] + ["model"] * 8
    assert "Took back 1 lesson" in cli("forget", model, mine, "--save=model").err
    assert cli("forget", model, mine, "--save=model").status == 2
    assert cli("forget", model, "--save=model").status == 2


def test_an_old_log_says_nothing_of_a_new_label_and_follows_a_renamed_one(cli, tiny):
    labels = ["invoice", sortal.Label("parcel number", formerly=["parcel"]), "password"]
    sortal.Classifier(labels, **tiny).fit(TEXTS).save("model")
    records = [
        {"text": text, "answer": truth.replace("password", "invoice"), "offered": WORDS[:2]}
        for text, truth in zip(TEXTS, TRUTH, strict=True)
    ]
    records.append({"text": TEXTS[1], "answer": "invoice", "offered": ["invoice", "cat", "dog"]})
    Path("old.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    run = cli("teach", "model", "old.jsonl", "--save=model")
    assert "Taught 60 rows" in run.err
    assert "Skipped 1 answer to a question with other labels" in run.err
    assert [label.split()[0] for label in sortal.load("model").predict(TEXTS)] == TRUTH


def test_each_question_of_a_set_gets_its_share_and_learns_its_own_answers(cli, tiny, model):
    asked = {name: {"labels": ["yes", "no"], "question": f"Is it {name}?"} for name in "abc"}
    sortal.Questions(asked, **tiny).fit(TEXTS).save("set")

    def respond(request):
        return "yes" if "Is it a?" in request.body["messages"][0]["content"] else "no"

    with chat_server(respond) as chat:
        flags = ["--teacher", chat.url, "--budget=2", "--log=log.jsonl"]
        assert "leaves nothing for 'c'" in cli("predict", "set", "texts.csv", *flags).err
    assert cli("teach", "set", "log.jsonl", "--save=set").status == 0
    questions = sortal.load("set")
    assert [len(x.model_.lessons or ()) for x in questions.values()] == [1, 1, 0]
    assert questions["a"].predict([chat.requests[0].text]) == ["yes"]
    assert questions["b"].predict([chat.requests[1].text]) == ["no"]


def test_an_old_file_of_replies_can_say_which_labels_were_offered(cli, model):
    rows = [{"text": x, "gold": x.split()[0].replace("password", "invoice")} for x in TEXTS]
    teach = ["teach", model, write_csv("log.csv", rows), "--source=teacher", "--save=new"]
    assert "No answer names 'password'" in cli(*teach).err
    assert cli(*teach, "--offered=invoice", "--offered=parcel").status == 0
    assert sortal.load("new").predict(TEXTS) == TRUTH


@pytest.mark.slow
def test_no_failure_of_one_text_stops_the_command_or_its_rerun(cli, tiny_flags, model):
    lasting = [x for name, x in REFUSALS.items() if name != "a crash"]  # which is waited for
    failing = dict(zip(TEXTS[::4], lasting, strict=False))
    flags = [*tiny_flags, *(f"--label={word}" for word in WORDS), "--explain", "-o", "out.csv"]
    with chat_server(lambda request: failing.get(request.text, request.text.split()[0])) as chat:
        for run in range(2):
            chat.requests.clear()
            done = cli("classify", "texts.csv", *flags, "--teacher", chat.url, "--agreement=1")
            assert (done.status, "passed over" in done.err) == (0, True)
            assert {x.text for x in chat.requests} == {*(failing if run else TEXTS)}
            taught = {x["text"] for x in read_csv("out.csv") if x["decided_by"] == "teacher"}
            assert taught == {*TEXTS} - {*failing}


def test_a_cluster_that_cannot_run_is_refused_before_the_teacher_is_paid(cli, model, monkeypatch):
    for name in ("dask", "distributed", "dask.distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, "sortal._workflows.cluster", raising=False)  # which has them
    with chat_server(lambda _: "invoice") as chat:
        flags = ["--teacher", chat.url, "--budget=5", "--cluster=local"]
        run = cli("predict", model, "texts.csv", *flags)
    assert (run.status, "dask extra" in run.err, chat.requests) == (2, True, [])


def test_conflicting_gold_is_named_and_the_commonest_holds(cli, model):
    rows = [{"text": "Charged twice", "gold": gold} for gold in ("invoice", "invoice", "parcel")]
    assert "rows 1, 2, 3" in cli("teach", model, write_csv("in.csv", rows), "--save=model").err
    assert sortal.load(model).predict(["Charged twice"]) == ["invoice"]


def test_a_model_is_taught_from_the_columns_that_it_was_fitted_on(cli, tiny_flags):
    rows = [
        {"subject": x, "message": f"A long note about {x}", "gold": "parcel"} for x in TEXTS[:3]
    ]
    source = write_csv("in.csv", rows)
    labels = [f"--label={word}" for word in WORDS]
    cli("classify", source, "--column=subject", *labels, *tiny_flags, "--save=model")
    assert cli("teach", "model", source, "--save=model").status == 0
    assert deciders("model", TEXTS[:3]) == ["person"] * 3


def test_relabel_asks_a_teacher_about_a_new_label(cli, tiny, model):
    def first_word(texts):
        return [text.split()[0].replace("password", "invoice") for text in texts]

    options = tiny | {"teacher": first_word, "budget": 60}
    sortal.Classifier(WORDS[:2], **options).fit(TEXTS).save("old")
    labels = ["--label=invoice", "--label=parcel", "--label=login"]
    with chat_server(lambda request: request.text.split()[0].replace("password", "login")) as chat:
        flags = ["--teacher", chat.url, "--budget=30", "--save=new"]
        assert cli("relabel", "old", "texts.csv", *labels, *flags).status == 0
    assert 0 < len(chat.requests) <= 30
    assert sortal.load("new").predict(TEXTS[2::3]).count("login") >= 18
    assert chat.url not in Path("new/manifest.json").read_text()
