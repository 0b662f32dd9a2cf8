"""`sortal.Results`, `Predictions.to_dict` and `sortal.index`: the whole job from Python."""

import io
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pytest
from conftest import EXAMPLES, FIXTURES, TICKETS, TOPICS, read_csv, write_csv
from sorted_files import counts, rows_of, write_sorted

import sortal
from sortal._io.messages import collecting_notices

GROUPED = [
    sortal.Label("billing", group="money"),
    sortal.Label("refund", group="money"),
    sortal.Label("delivery"),
]


def as_written(table):
    return pd.DataFrame(table).to_csv(index=False).replace("True", "true").replace("False", "false")


def assert_same(table, run):
    assert run.status == 0, run.err
    ours, theirs = (pd.read_csv(io.StringIO(text)) for text in (as_written(table), run.out))
    pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.slow
def test_the_ticket_guide_from_python_gives_the_commands_tables(cli, tiny, tiny_flags):
    shutil.copytree(EXAMPLES, "examples")
    asked, export = Path("examples/helpdesk/questions.yaml"), "examples/helpdesk/export.csv"
    assert cli("run", asked, export, *tiny_flags, "-o", "sorted.xlsx").status == 0

    with collecting_notices():
        frame = pd.DataFrame(sortal.read_table(export))
        questions = sortal.Questions(asked, **tiny).fit(frame)
        for name, predictions in questions.predictions(frame).items():
            frame = frame.assign(**predictions.to_dict(prefix=f"{name}_"))
        results = sortal.Results(frame, model=questions)
        topic = sortal.Results(frame, model=questions, prefix="topic")
        sample = topic.sample(30)
        audit = pd.DataFrame(sample).assign(gold=lambda rows: rows["topic"])
        by_month = results.count(by="Created at:month", crosstab=True)
        corrected = topic.count(by="Channel", audit=audit)
        changes = results.compare(frame, no_texts=True)
        evaluation = topic.evaluate(audit=audit)
        page = topic.report(audit=audit, by="Created at:month", title="sorted.xlsx")

    assert_same(by_month, cli("count", "sorted.xlsx", "--by=Created at:month", "--crosstab"))
    cli("sample", "sorted.xlsx", "--prefix=topic", "-n", 30, "-o", "audit.csv")
    assert [row["row"] for row in sample] == [int(row["row"]) for row in read_csv("audit.csv")]
    write_csv("audit.csv", [row | {"gold": row["topic"]} for row in read_csv("audit.csv")])
    checked = ["sorted.xlsx", "--prefix=topic", "--audit=audit.csv"]
    assert_same(corrected, cli("count", *checked, "--by=Channel"))
    assert_same(changes, cli("compare", "sorted.xlsx", "sorted.xlsx", "--no-texts"))
    assert f"{evaluation.overall['accuracy']:.3f} (" in cli("evaluate", *checked).out
    cli("report", *checked, "--by=Created at:month", "-o", "report.html")
    assert page == Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("kind", [sortal.Classifier, sortal.Tagger])
def test_to_dict_has_the_columns_that_the_command_adds(cli, tiny, kind):
    texts = ["A billing refund for my delivery", "Late delivery", ""]
    write_csv("in.csv", [{"id": at, "text": text} for at, text in enumerate(texts)])
    with collecting_notices():
        model = kind(GROUPED, **tiny).fit([])
        model.save("model")
        columns = model.predictions(texts).to_dict(prefix="a_", scores=True, wide=True)
    cli("predict", "model", "in.csv", "--prefix=a_", "--scores", "--wide", "-o", "out.json")
    written = sortal.read_table("out.json")
    assert "a_predicted_group" in columns
    assert list(columns.items()) == [(x, [row[x] for row in written]) for x in [*written[0]][2:]]


TAGGED = {
    "team": [1, 2, None, 2],
    "predicted": [["a", "b"], ["a"], [], None],
    "confidence": [[0.9, 0.6], [0.8], [], None],
}


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda table: pl.DataFrame(table).to_pandas(),  # whose lists are arrays
        lambda table: pl.DataFrame(table).to_arrow(),
        lambda table: pl.DataFrame(table).to_dicts(),
        lambda table: duckdb.from_arrow(pl.DataFrame(table).to_arrow()),
    ],
)
def test_every_kind_of_table_gives_the_same_counts(convert):
    table = sortal.Results(convert(TAGGED)).count(by="team")
    assert table == sortal.Results(TAGGED).count(by="team")
    found = {(row["team"], row["label"]): row["count"] for row in table if row["count"]}
    assert (found["1", "b"], found["2", "a"], found["(blank)", "(no label)"]) == (1, 1, 1)


def test_polars_takes_a_table_whose_first_hundred_rows_leave_a_column_blank():
    labels = [f"label {at:03}" for at in range(60) for _ in range(70)] + ["rare"] * 60
    table = {"predicted": labels, "site": ["a", "b"] * 2100 + ["a"] * 60}
    frame = pl.DataFrame(sortal.Results(table).count(by="site", crosstab=True))
    assert frame["differs"].to_list()[-2:] == ["higher", "lower"]


def test_a_notebook_shows_text_as_text(tiny_model):
    attack = "<script>alert(1)</script>"
    results = sortal.Results({"text": [attack], "predicted": [attack]}, column="text")
    assert repr(results) == "<Results of 1 row>"
    for shown in (results, results.count(), results.sample(1), results.report()):
        assert "script&" in shown._repr_html_()
        assert "<script" not in shown._repr_html_()


def test_a_file_that_has_changed_is_read_again(cli, tiny_model):
    cli("predict", tiny_model, TICKETS, "-o", "out.csv")
    results = sortal.Results("out.csv")
    write_csv("out.csv", read_csv("out.csv")[:5])
    assert sum(row["count"] for row in results.count(by="id")) == 5
    with pytest.raises(sortal.InputError, match="names the input"):
        results.count(output="out.csv")


@pytest.mark.parametrize("source", [5, [], ["a.csv", 5], {"predicted": "a"}, {"a": [1], "b": []}])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(sortal.InputError):
        sortal.Results(source)


def test_every_command_takes_a_condition_and_states_the_rows_kept(cli):
    rows = rows_of({"cat": 6, "dog": 2}, stars=1) + rows_of({"cat": 3}, stars=2)
    write_sorted("out.csv", [x | {"truth": "cat"} for x in rows + rows_of({"dog": 9}, stars=5)])
    for command in (
        ["count"],
        ["compare", "out.csv", "--no-texts"],
        ["drivers", "--outcome=stars"],
        ["report", "-o", "report.html"],
        ["sample", "-o", "sample.csv"],
        ["evaluate", "--gold=truth"],
    ):
        run = cli(command[0], "out.csv", *command[1:], "--where", "stars<=2")
        assert (run.status, "Kept 11 of 20 rows" in run.err) == (0, True), run.err
    assert "0.818" in run.out
    assert {row["stars"] for row in read_csv("sample.csv")} == {"1", "2"}
    assert [row["count"] for row in counts(cli("count", "out.csv", "--where=stars<=2"))] == [
        "9",
        "2",
    ]


def test_numbers_can_be_put_in_bands(cli):
    write_sorted("out.csv", [{"stars": x, "predicted": "cat"} for x in [1, 2, 3, 4, 10, 2.5, ""]])
    table = counts(cli("count", "out.csv", "--by=stars:1-2,3,4+"))
    sizes = [(row["stars"], row["count"]) for row in table]
    assert sizes == [("1-2", "2"), ("3", "1"), ("4+", "2"), ("(no band)", "1"), ("(blank)", "1")]
    for bands, words in (("1-3,3-5", "overlap"), ("low", "bands of numbers"), ("20-30", "No row")):
        run = cli("count", "out.csv", f"--by=stars:{bands}")
        assert (run.status, words in run.err) == (2, True)


@pytest.mark.parametrize("name", ["doccano_tags.csv", "bracket_tags.csv"])
def test_gold_lists_are_read_as_lists(name):
    rows = sortal.read_table(FIXTURES / "exports" / name)
    labels = sorted(
        {x for row in rows for x in [*TOPICS, "account", "billing"] if x in row["label"]}
    )
    rows = [row | {"predicted": [x for x in labels if x in row["label"]]} for row in rows]
    with collecting_notices():
        assert sortal.Results(rows).evaluate(gold="label").overall["micro precision"] == 1


def test_a_corpus_is_built_from_texts_as_from_a_file(tiny, tmp_path):
    texts = [row["message"] for row in read_csv(TICKETS)]
    assert sortal.index(texts * 2, tmp_path / "a", encoder=tiny["encoder"]) == (120, 60)
    assert (
        sortal.index(TICKETS, tmp_path / "b", column="message", encoder=tiny["encoder"]).texts == 60
    )
    stored = [next((tmp_path / name).glob("*/texts.npy")).read_bytes() for name in "ab"]
    assert stored[0] == stored[1]
