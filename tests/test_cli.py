"""The commands, from files to files."""

import csv
import errno
import io
import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress

import pytest
from conftest import LABELS, TICKETS, read_csv, run_python, share_right

import sortal

TWO = ["--label", "billing", "--label", "delivery", "--teacher", "none"]


def test_classify_then_predict(cli):
    flags = ["--labels", LABELS, "--teacher=none"]
    run = cli("classify", TICKETS, *flags, "-o", "out.csv", "--save", "model")
    assert (run.status, run.out) == (0, "")
    given, rows = read_csv(TICKETS), read_csv("out.csv")
    assert list(rows[0]) == [*given[0], "predicted", "confidence"]
    assert [{key: row[key] for key in given[0]} for row in rows] == given
    predicted = [row["predicted"] for row in rows]
    assert share_right(predicted, [row["topic"] for row in rows]) > 0.9
    assert predicted == sortal.classify([row["message"] for row in rows], LABELS, teacher="none")
    summary = next(line for line in run.err.splitlines() if line.startswith("billing"))
    billing = [row for row in rows if row["predicted"] == "billing"]
    assert summary.split()[1] == str(len(billing))
    assert any(row["message"] in summary for row in billing)
    assert list(csv.DictReader(io.StringIO(cli("predict", "model", TICKETS).out))) == rows


def test_scores_prefix_and_empty_texts(cli, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "Late parcel", "predicted": 1}\n{"id": 2}\n')
    clash = cli("classify", "in.jsonl", *TWO)
    assert (clash.status, "--prefix" in clash.err) == (2, True)
    run = cli("classify", "in.jsonl", *TWO, "--scores", "--prefix", "a_")
    full, empty = run.records
    added = ["a_predicted", "a_confidence", "a_score:billing", "a_score:delivery"]
    assert list(full) == ["text", "predicted", *added]
    assert (full["predicted"], full["a_predicted"]) == (1, "delivery")
    assert 0.5 < full["a_confidence"] <= 1
    assert full["a_score:billing"] == pytest.approx(1 - full["a_score:delivery"], abs=1e-3)
    assert empty == {"id": 2, **dict.fromkeys(added)}
    assert "1 row of 2" in run.err


def test_columns_are_joined(cli, tiny_flags, tmp_path, encoded):
    (tmp_path / "in.csv").write_text("title,body\nNo parcel.,Still waiting\n,Charged twice\n")
    cli("classify", "in.csv", *TWO, *tiny_flags, "--column=Title", "--column=body", "--no-cache")
    assert {"No parcel. Still waiting", "Charged twice"} <= set(encoded)


def test_a_csv_from_excel_opens_there_again(cli, tiny_flags, tmp_path):
    (tmp_path / "in.csv").write_bytes("id;text\r\n01;Café is late\r\n02;=1+1\r\n".encode("cp1252"))
    run = cli("classify", "in.csv", *TWO, *tiny_flags, "-o", "out.csv")
    written = (tmp_path / "out.csv").read_bytes().decode()
    assert written.startswith("\ufeffid;text;predicted;confidence\r\n01;Café is late;")
    assert ("02;'=1+1;" in written, "apostrophe" in run.err) == (True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classify", "gone.csv", *TWO], "does not exist"),
        (["classify", ".", *TWO], "has no .txt"),
        (["classify", "in.csv"], "--label NAME"),
        (["classify", "in.csv", *TWO, "--labels", LABELS], "not both"),
        (["classify", "in.csv", *TWO, "--column", "body"], "'id', 'text'"),
        (["classify", "in.csv", *TWO, "-o", "in.csv"], "names the input"),
        (["classify", "in.csv", *TWO, "-o", "link.csv"], "names the input"),
        (["classify", "in.csv", *TWO, "-o", "out.pdf"], ".csv, .tsv, .xlsx"),
        (["classify", "in.csv", *TWO, "-o", "gone/out.csv"], "no folder"),
        (["classify", "in.csv", *TWO, "--save", "in.csv"], "not a Sortal model"),
        (["classify", "in.csv", *TWO, "--encoding", "rot13"], "not a text encoding"),
        (["classify", "in.csv", *TWO, "--encoder", "./gone"], "does not exist"),
        (["classify", "in.csv", *TWO, "--encoder", "."], "holds no encoder"),
        (["classify", "in.csv", *TWO, "--threads", "many"], "--threads"),
        (["classify", "ragged.csv", *TWO, "-o", "out.csv"], "line 3"),
        (["classify", "bare.csv", *TWO], "has no rows"),
        (["predict", "gone", "in.csv"], "does not exist"),
        (["evaluate", "in.csv", "--gold", "text"], "no column 'predicted'"),
    ],
)
def test_bad_input_exits_with_2_before_any_encoding(cli, tmp_path, encoded, arguments, message):
    (tmp_path / "in.csv").write_text("id,text\n1,Late\n")
    (tmp_path / "link.csv").symlink_to("in.csv")
    (tmp_path / "ragged.csv").write_text("id,text\n1,Late\n2,a,b\n")
    (tmp_path / "bare.csv").write_text("id,text\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = cli(*arguments)
    assert (run.status, run.out, encoded) == (2, "", [])
    assert message in run.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_disk_leaves_the_earlier_output(cli, tiny_model, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    run = cli("predict", tiny_model, TICKETS, "-o", "out.csv")
    assert (run.status, "No space" in run.err) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_evaluate(cli, tmp_path):
    rows = ["a,a", "a,a", "A,b", "b,b", "c,b", "c,b", "b,", ",a"]
    (tmp_path / "in.csv").write_text("\n".join(["truth,x_predicted", *rows]))
    run = cli("evaluate", "in.csv", "--gold", "truth", "--prefix", "x_")
    assert [" ".join(line.split()) for line in run.out.splitlines() if line] == [
        "rows 7",
        "accuracy 0.429",
        "macro F1 0.378",
        "weighted F1 0.438",
        "label precision recall F1 gold predicted",
        "a 1.000 0.667 0.800 3 2",
        "b 0.250 0.500 0.333 2 4",
        "c 0.000 0.000 0.000 2 0",
        "Commonest confusions",
        "gold predicted rows",
        "c b 2",
        "a b 1",
        "b (no label) 1",
    ]
    assert "Skipped 1 row" in run.err
    assert "either --gold" in cli("evaluate", "in.csv", "--prefix", "x_").err


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar_and_a_short_table(tiny_flags, tmp_path):
    texts = ["[red]Late\x1b[2J parcel", *(f"Invoice number {n} is wrong" for n in range(200))]
    (tmp_path / "in.txt").write_text("\n".join(texts))
    code = "import sortal._io.messages as r, sortal._apps.command as c; r._BAR_DELAY = 0; c.main()"
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 100))
    command = [sys.executable, "-c", code, "classify", "in.txt", *TWO, *tiny_flags, "--no-cache"]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, cwd=tmp_path) as process:
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while data := os.read(ours, 4096):
                screen += data
    os.close(ours)
    assert process.returncode == 0
    for expected in (b"Reading texts:", b"/201", b"[red]Late [2J parcel", b"and 191 more"):
        assert expected in screen


@pytest.mark.parametrize(
    ("name", "start", "each", "end"),
    [
        ("l.txt", "", "{}\n", ""),
        ("l.csv", "name\n", "{}\n", ""),
        ("l.json", "[", '"{}",', '"z"]'),
        ("l.json", "{", '"{}":"",', '"z":""}'),
        ("l.yaml", "", "- {}\n", ""),
        ("l.yaml", "labels: [", "{},", "z]"),
        ("q.yaml", "topic:\n  labels:\n", "  - {}\n", ""),
    ],
)
def test_far_too_many_labels_are_refused(cli, tmp_path, monkeypatch, name, start, each, end):
    """Before any of them is made into a label, which is what takes the time."""
    monkeypatch.delattr("sortal._text.labels.files.as_label")
    (tmp_path / name).write_text(start + "".join(map(each.format, range(100_000))) + end)
    run = cli(*(["run", name, TICKETS] if name == "q.yaml" else ["tag", TICKETS, "--labels", name]))
    assert (run.status, "more labels than the limit of 5,000" in run.err) == (2, True)


def test_a_long_list_of_names_with_no_dashes_is_not_read_as_one_yaml_value(cli, tmp_path):
    (tmp_path / "l.yaml").write_text("".join(f"label{at}\n" for at in range(30_000)))
    assert "runs past the limit" in cli("tag", TICKETS, "--labels=l.yaml").err


def test_the_version(cli):
    assert re.fullmatch(r"\d+\.\d+\.\d+", sortal.__version__)
    assert cli("--version") == (0, f"sortal {sortal.__version__}\n", "")


def test_help_loads_nothing_heavy():
    run = run_python("-X", "importtime", "-m", "sortal", "classify", "--help")
    assert "--labels" in run.out
    assert not any(name in run.err for name in ("numpy", "sklearn", "onnx", "huggingface"))
