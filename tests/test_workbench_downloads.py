"""The workbench's downloads, which are what the command would write."""

import io

import openpyxl
import pytest
from bench import Window, running, service_for
from conftest import TICKETS, TOPICS, read_csv, write_csv
from table_files import EXPORTS, TEXTS


@pytest.fixture(scope="module")
def url(tiny, tmp_path_factory):
    with running(service_for(tiny), tmp_path_factory.mktemp("workspace")) as address:
        yield address


@pytest.fixture
def a(url):
    window = Window(url).open()
    window.settled()
    return window


def add_tags(window):
    labels = [{"name": "parcel"}]
    window.act("add question", name="Tags?", columns=["message"], multi_label=True, labels=labels)


def test_the_downloaded_set_of_models_runs_as_it_is(a, cli, tmp_path):
    a.answer({1: ["delivery"]})
    a.answer({2: ["billing"]}, audit=True)
    add_tags(a)
    (tmp_path / "model.zip").write_bytes(a.download("model"))
    assert cli("predict", "model.zip", TICKETS, "-o", "out.csv").status == 0
    ours, theirs = (
        [x["topic_predicted"] for x in rows] for rows in (a.downloaded(), read_csv("out.csv"))
    )
    assert (ours[:2], ours) == (["delivery", "billing"], theirs)


@pytest.mark.slow
def test_the_model_of_one_question_knows_its_column(url, cli, tmp_path):
    rows = [{"note": text[:20], "message": TEXTS[0] + text} for text in TEXTS]
    a = Window(url).open(write_csv(tmp_path / "in.csv", rows).read_bytes(), columns=["note"])
    (tmp_path / "model.zip").write_bytes(a.download("model"))
    assert cli("predict", "model.zip", "in.csv", "-o", "out.csv").status == 0
    assert [x["confidence"] for x in read_csv("out.csv")] == [
        x["confidence"] for x in a.downloaded()
    ]


@pytest.mark.slow
def test_the_questions_file_runs_and_the_report_has_every_question(a, cli, tmp_path, tiny_flags):
    add_tags(a)
    (tmp_path / "questions.yaml").write_bytes(a.download("questions"))
    assert cli("run", "questions.yaml", TICKETS, "-o", "out.csv", *tiny_flags).status == 0
    for name in ("topic_predicted", "tags_predicted"):
        assert [x[name] for x in read_csv("out.csv")] == [x[name] for x in a.downloaded()]
    report = a.download("report").decode()
    assert all(words in report for words in (">topic<", ">tags<", "faulty product", "parcel"))


@pytest.mark.parametrize("verb", ["classify", pytest.param("tag", marks=pytest.mark.slow)])
def test_the_file_the_model_and_the_report_are_the_commands(url, cli, tmp_path, tiny_flags, verb):
    a = Window(url).open(multi_label=verb == "tag", wording="What is it about?")
    a.answer(taught := {3: ["delivery"], 8: ["billing"], 20: ["faulty product"]})
    rows = read_csv(TICKETS)
    write_csv("taught.csv", [rows[row - 1] | {"gold": key} for row, (key,) in taught.items()])
    labels = [f"--label={name}" for name in TOPICS] + ["--question=What is it about?"]
    (tmp_path / "model.zip").write_bytes(a.download("model"))
    for command in (
        [verb, TICKETS, *labels, *tiny_flags, "--save=m.sortal", "-o", "untaught.csv"],
        ["teach", "m.sortal", "taught.csv", "--save=m.sortal"],
        ["predict", "m.sortal", TICKETS, "-o", "theirs.csv"],
        ["predict", "model.zip", TICKETS, "-o", "ours.csv"],
    ):
        assert (run := cli(*command)).status == 0, run.err
    downloaded = [{name: x[name] for name in [*x][:-1]} for x in a.downloaded()]
    assert downloaded == read_csv("theirs.csv") == read_csv("ours.csv")

    a.answer({x["row"]: ["billing"] for x in a.rows(order="audit")}, audit=True)
    names = {"results": "in.csv", "record": "in.csv.sortal.json", "audit": "audit.csv"}
    for what, name in names.items():
        (tmp_path / name).write_bytes(a.download(what))
    choices = ["--by=topic", "--by=received", f"--title={a.state['name']}"]
    assert cli("report", "in.csv", "--audit=audit.csv", *choices, "-o", "report.html").status == 0
    report = a.download("report", by=["topic"], date="received").decode()
    assert report.splitlines() == (tmp_path / "report.html").read_text("utf-8").splitlines()
    assert "What is it about?" in report


@pytest.mark.slow
def test_a_find_question_downloads_what_the_command_finds(url, cli, tmp_path, tiny_flags):
    a = Window(url).open(labels=[], criterion="my password")
    (tmp_path / "model.zip").write_bytes(a.download("model"))
    assert cli("find", "my password", TICKETS, "-o", "found.csv", *tiny_flags).status == 0
    assert cli("predict", "model.zip", TICKETS, "-o", "again.csv").status == 0
    assert a.downloaded() == read_csv("found.csv") == read_csv("again.csv")
    assert "my password" in a.download("report").decode()
    counts = {x["label"]: x["count"] for x in a.call("GET", f"{a.path}/counts").json()["lines"]}
    assert counts["my password"] == sum(x["match"].lower() == "true" for x in a.downloaded())


@pytest.mark.slow
def test_a_download_says_when_it_lacks_the_layout(tiny, tmp_path):
    with running(service_for(tiny), tmp_path) as url:
        a = Window(url).open((EXPORTS / "summary_first.xlsx").read_bytes(), name="a.xlsx")
        assert not a.download_notice()
        (tmp_path / "files" / a.file["upload"]).unlink()
        assert "not your file's layout" in a.download_notice()
        book = (EXPORTS / "summary_first.xlsx").read_bytes()
        a.open(book, name="a.xlsx", reading={"header_row": 0})
        assert "it has no header row" in a.download_notice()


def test_a_workbook_comes_back_as_it_was(url):
    a = Window(url).open((source := EXPORTS / "summary_first.xlsx").read_bytes(), name="a.xlsx")
    book = openpyxl.load_workbook(io.BytesIO(a.download("results")))
    assert book.sheetnames == openpyxl.load_workbook(source).sheetnames
    assert "decided_by" in [cell.value for cell in book["Tickets"][3]]
