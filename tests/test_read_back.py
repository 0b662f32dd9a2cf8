"""The commands that read Sortal's own output take it in every layout that it is written in."""

from pathlib import Path

import pytest
from conftest import read_csv, write_csv
from table_files import EXPORTS, TEXTS, grid_of, opened, saved

from sortal._io.tables import likeliest_column


def succeeded(run):
    assert run.status == 0, run.err
    return run


@pytest.mark.parametrize(
    ("name", "output", "flags", "rows"),
    [
        ("qualtrics.csv", "out.csv", [], 6),
        pytest.param("surveymonkey_wide.csv", "out.xlsx", [], 6, marks=pytest.mark.slow),
        ("no_header.csv", "out.csv", ["--keep-layout"], 3),
        pytest.param("title.csv", "out.csv", ["--keep-layout"], 2, marks=pytest.mark.slow),
        pytest.param(
            "summary_first.xlsx", "out.xlsx", ["--keep-layout"], 60, marks=pytest.mark.slow
        ),
        pytest.param("argilla.json", "out.json", [], 6, marks=pytest.mark.slow),
        ("labelstudio.json", "out.csv", ["--column=data.text"], 6),
    ],
)
def test_count_sample_evaluate_and_report(cli, tiny_model, name, output, flags, rows):
    succeeded(cli("predict", tiny_model, EXPORTS / name, "-o", output, *flags))
    succeeded(cli("count", output, "-o", "counts.csv"))
    assert sum(int(row["count"]) for row in read_csv("counts.csv")) == rows
    succeeded(cli("sample", output, "-o", "sample.csv"))
    sample = read_csv("sample.csv")
    assert len(sample) == rows
    write_csv("sample.csv", [row | {"gold": "billing"} for row in sample])
    succeeded(cli("evaluate", output, "--audit=sample.csv", "--model", tiny_model))
    table, texts, _ = opened(EXPORTS / name)
    column = likeliest_column(table, table.columns)
    succeeded(cli("report", output, "--column", column, "-o", "report.html"))
    page = Path("report.html").read_text("utf-8")
    assert any(text in page for text in texts)


@pytest.mark.parametrize(
    ("name", "by", "groups"),
    [
        ("twitter_dates.csv", "created_at:month", {"2026-01"}),
        ("slack_day.json", "ts:month", {"2026-01", "2026-02", "2026-03"}),
        ("jira.csv", "Created:month", {"2026-01", "2026-02"}),
        ("qualtrics.csv", "How satisfied were you?", {"Somewhat dissatisfied"}),
    ],
)
def test_counts_by_a_column_of_an_export(cli, tiny_model, name, by, groups):
    succeeded(cli("predict", tiny_model, EXPORTS / name, "-o", "out.csv"))
    succeeded(cli("count", "out.csv", "--by", by, "-o", "counts.csv"))
    assert {row[0] for row in grid_of(Path("counts.csv"))[1:]} == groups


def test_annotations_score_as_plain_gold_does(cli, tiny_model):
    plain = [["text", "annotations"], *zip(TEXTS, ["billing", "delivery"] * 3, strict=True)]
    reports = []
    for source in (saved(Path("plain.csv"), plain), EXPORTS / "labelstudio.json"):
        succeeded(cli("predict", tiny_model, source, "-o", "out.json"))
        reports.append(succeeded(cli("evaluate", "out.json", "--gold=annotations")).out)
    assert reports[0] == reports[1]
    taught = cli("teach", tiny_model, source, "--gold=annotations", "--save=taught")
    assert "6 rows" in succeeded(taught).err
