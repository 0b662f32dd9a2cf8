"""A saved model reads the columns that it was fitted on, and adds the codes of its labels."""

import shutil
from pathlib import Path

import pytest
from conftest import read_csv, write_csv

import sortal

ROWS = [
    {
        "complaint": f"The {['parcel delivery', 'billing charge'][at % 2]} was wrong, ref {at}",
        "text": f"I was very glad of the {['billing', 'delivery'][at % 2]} on day {at} of my stay",
    }
    for at in range(12)
]
LABELS = ["--label=billing", "--label=delivery"]


def answers(path):
    return [(row["predicted"], row["confidence"]) for row in read_csv(path)]


@pytest.fixture
def fit(cli, tiny_flags):
    def run(*flags):
        command = ["classify", write_csv("in.csv", ROWS), *LABELS, *tiny_flags, *flags]
        assert cli(*command, "--save=m", "-o", "first.csv").status == 0

    return run


def test_predict_reads_the_models_column_unless_another_is_named(cli, fit):
    fit("--column=complaint")
    assert cli("predict", "m", "in.csv", "-o", "again.csv").status == 0
    assert answers("again.csv") == answers("first.csv")
    cli("predict", "m", "in.csv", "--column=text", "-o", "other.csv")
    assert answers("other.csv") != answers("first.csv")


def test_a_file_without_it_is_read_only_where_no_other_column_could_be_meant(cli, fit):
    fit("--column=complaint")
    write_csv("one.csv", [{"id": at, "body": x["complaint"]} for at, x in enumerate(ROWS)])
    run = cli("predict", "m", "one.csv", "-o", "out.csv")
    assert "has no 'complaint'. Reading the texts from 'body'." in run.err
    assert answers("out.csv") == answers("first.csv")

    write_csv("two.csv", [{"body": x["complaint"], "text": x["text"]} for x in ROWS])
    run = cli("predict", "m", "two.csv")
    assert (run.status, run.out) == (2, "")
    assert "has no 'complaint'. Give --column one or more of:" in run.err


def test_half_of_a_models_columns_are_not_enough(cli, fit):
    fit("--column=complaint", "--column=text")
    run = cli("predict", "m", write_csv("half.csv", [{"text": x["text"]} for x in ROWS]))
    assert (run.status, "has no 'complaint'" in run.err) == (2, True)


@pytest.mark.parametrize("with_provenance", [True, False])
def test_corrections_hold_in_a_model_of_two_columns(cli, fit, with_provenance):
    fit("--column=complaint", "--column=text")
    shutil.copy("first.csv", "bare.csv")
    source = ["first.csv"] if with_provenance else ["bare.csv", "--model=m"]
    assert cli("sample", *source, "--to-teach", "-n4", "-o", "check.csv").status == 0
    said = [label for label, _ in answers("first.csv")]
    other = {"billing": "delivery", "delivery": "billing"}
    gold = {int(x["row"]) - 1: other[said[int(x["row"]) - 1]] for x in read_csv("check.csv")}
    write_csv("check.csv", [x | {"gold": gold[int(x["row"]) - 1]} for x in read_csv("check.csv")])
    assert cli("teach", "m", "check.csv", "--save=m").status == 0
    assert cli("predict", "m", "in.csv", "-o", "after.csv").status == 0
    assert {at: answers("after.csv")[at] for at in gold} == {x: (gold[x], "1.0") for x in gold}


def test_questions_remember_the_column_that_was_evident(tiny):
    table = {"id": range(12), "complaint": [row["complaint"] for row in ROWS]}
    with pytest.warns(sortal.Notice, match="Reading the texts from the column 'complaint'"):
        asked = sortal.Questions({"topic": {"labels": ["billing", "delivery"]}}, **tiny).fit(table)
    assert asked.columns == {"topic": ["complaint"]}


@pytest.mark.parametrize("command", ["classify", pytest.param("tag", marks=pytest.mark.slow)])
def test_codes_are_added_only_on_request(cli, tiny_flags, command):
    Path("book.csv").write_text("Code,Label\n07,billing\n12,delivery\n")
    start = [command, write_csv("in.csv", ROWS), "--column=complaint", *tiny_flags]
    assert "predicted_code" not in cli(*start, "--labels=book.csv").out
    assert cli(*start, "--labels=book.csv", "--codes", "--save=m", "-o", "out.csv").status == 0
    rows = read_csv("out.csv")
    assert any(row["predicted"] for row in rows)
    for row in rows:
        coded = row["predicted"].replace("billing", "07").replace("delivery", "12")
        assert row["predicted_code"] == coded
    cli("predict", "m", "in.csv", "--codes", "-o", "again.csv")
    assert read_csv("again.csv") == rows
    cli("sample", "out.csv", "-o", "audit.csv")
    assert "predicted_code" not in read_csv("audit.csv")[0]

    run = cli(*start, *LABELS, "--codes")
    assert (run.status, "--codes needs labels that have a `code`" in run.err) == (2, True)
