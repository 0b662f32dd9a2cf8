"""`sortal find`, and the commands that read what it wrote."""

import json
import re
from pathlib import Path

import pytest
from chat_server import chat_server
from conftest import read_csv, write_csv
from sorted_files import build_once, counts, reported

import sortal
from sortal._io.messages import collecting_notices

CRITERION = "refund"
TEXTS = [f"{'I want a refund' if at % 10 == 0 else 'Late parcel'}, order {at}" for at in range(60)]
ROWS = [{"id": at, "text": text} for at, text in enumerate([*TEXTS, ""])]


def truth(row):
    return "yes" if "refund" in row["text"] else "no"


@pytest.fixture
def found(cli, tiny_flags):
    def build():
        write_csv("in.csv", ROWS)
        run = cli("find", CRITERION, "in.csv", *tiny_flags, "-o", "out.csv", "--save=m")
        assert run.status == 0, run.err
        return run

    return build_once(build)


def test_it_adds_what_python_finds_and_predict_adds_the_same(cli, found, tiny):
    with collecting_notices():
        ours = sortal.find([*TEXTS, ""], CRITERION, **tiny)
    rows = read_csv("out.csv")
    assert list(rows[0]) == ["id", "text", "match", "rank", "decided_by"]
    assert [int(row["rank"]) for row in rows] == ours.rank
    assert [row["match"] == "true" for row in rows] == ours.matches
    assert (rows[-1]["match"], rows[-1]["rank"], rows[-1]["decided_by"]) == ("false", "61", "")
    assert found.err.splitlines()[-1] == ours.message
    assert cli("predict", "m", "in.csv", "-o", "again.csv").status == 0
    assert read_csv("again.csv") == rows


def test_ranks_are_over_the_whole_file_however_it_is_chunked(cli, found, monkeypatch):
    monkeypatch.setattr("sortal._workflows.sorting.job.SPEEDS", {"exact": 7})
    assert cli("predict", "m", "in.csv", "-o", "again.csv").status == 0
    assert read_csv("again.csv") == read_csv("out.csv")


def test_a_terminal_shows_the_best_ranked_rows(cli, found, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = re.sub("\x1b.*?m", "", cli("predict", "m", "in.csv").out)
    lines = [line.split() for line in shown.splitlines()]
    assert lines[0] == ["match", "rank", "decided_by", "text"]
    assert [line[1] for line in lines[1:11]] == [str(rank) for rank in range(1, 11)]


def test_an_endpoint_is_asked_and_the_summary_ends_with_what_was_missed(cli, tiny):
    def answer(request):
        return CRITERION if "refund, order" in request.text else "other"

    write_csv("in.csv", ROWS)
    with chat_server(answer) as server:
        flags = ["--teacher", server.url, "--teacher-model=m", "--recall=0.9"]
        run = cli("find", CRITERION, "in.csv", "--encoder", tiny["encoder"], *flags, "-o", "o.json")
    assert run.status == 0, run.err
    rows = json.loads(Path("o.json").read_text())
    assert [row["match"] for row in rows] == [truth(row) == "yes" for row in ROWS]
    assert "Found 6" in run.err.splitlines()[-1]


def test_a_person_teaches_it_from_the_likeliest_rows(cli, found):
    run = cli("sample", "out.csv", "--to-teach", "-n12", "-o", "check.csv")
    assert "(yes or no)" in run.err
    ranks = {row["id"]: int(row["rank"]) for row in read_csv("out.csv")}
    picked = read_csv("check.csv")
    assert list(picked[0]) == ["row", "id", "text", "gold", "picked"]
    assert [ranks[row["id"]] for row in picked] == list(range(1, 13))

    write_csv("check.csv", [row | {"gold": truth(row)} for row in picked])
    assert cli("teach", "m", "check.csv", "--save=m").status == 0
    assert cli("predict", "m", "in.csv", "-o", "out.csv").status == 0
    taught = [row for row in read_csv("out.csv") if row["decided_by"] == "person"]
    assert [row["match"] == "true" for row in taught] == [truth(row) == "yes" for row in taught]
    assert len(taught) == 12
    cli("sample", "out.csv", "--to-teach", "-n12", "-o", "more.csv")
    assert {row["id"] for row in read_csv("more.csv")}.isdisjoint(row["id"] for row in taught)


@pytest.mark.parametrize(
    "name",
    [
        "out.csv",
        pytest.param("out.xlsx", marks=pytest.mark.slow),
        pytest.param("out.jsonl", marks=pytest.mark.slow),
    ],
)
def test_the_other_commands_read_a_match_as_the_label(cli, found, name):
    assert cli("predict", "m", "in.csv", "-o", name).status == 0
    matches = sum(row["match"] == "true" for row in read_csv("out.csv"))
    cli("count", name, "-o", "counts.csv")
    sizes = {row["label"]: int(row["count"]) for row in read_csv("counts.csv")}
    assert sizes == {CRITERION: matches, "other": 60 - matches, "(no label)": 1}

    cli("sample", name, "-n60", "-o", "audit.csv")
    write_csv("audit.csv", [row | {"gold": truth(row)} for row in read_csv("audit.csv")])
    cli("count", name, "--audit=audit.csv", "-o", "counts.csv")
    assert {x["label"]: x["estimate"] for x in read_csv("counts.csv")}[CRITERION] == "6"
    assert "accuracy" in cli("evaluate", name, "--audit=audit.csv").out
    assert "I want a refund" in reported(cli, source=name)


def test_a_correction_is_counted_and_never_erased_even_with_no_provenance(cli, found):
    rows = [row | {"match": "TRUE" if row["id"] == "1" else "false"} for row in read_csv("out.csv")]
    write_csv("out.csv", rows)
    assert cli("predict", "m", "in.csv", "-o", "out.csv").status == 2
    Path("out.csv.sortal.json").unlink()
    assert {x["label"]: x["count"] for x in counts(cli("count", "out.csv"))}["match"] == "1"
    assert cli("predict", "m", "in.csv", "-o", "out.csv").status == 0
    assert read_csv("out-earlier-1.csv") == rows
