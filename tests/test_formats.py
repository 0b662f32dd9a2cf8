"""Workbooks, Parquet, JSON, gzip, pipes and folders."""

import datetime
import gzip
import io
import json
import random
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import polars
import pyarrow
import pyarrow.parquet
import pytest
from conftest import TICKETS, read_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.packaging.custom import StringProperty
from table_files import workbook

import sortal
from sortal import InputError
from sortal._io.messages import collecting_notices
from sortal._io.tables import Table, holds_provenance, read_table, save_rows

SUFFIXES = [".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl"]
TEXTS = ["I was charged twice, café included.", "My parcel never came."]
ROWS = [{"id": "007", "text": TEXTS[0]}, {"id": "008", "text": TEXTS[1]}]
LIKE = Table(Path(), [], list, ".jsonl")


@pytest.fixture(scope="module")
def labels(tiny_model):
    with collecting_notices():  # of how well the tiny encoder sorts
        return sortal.load(tiny_model).predict(TEXTS)


# In the quick ones, each format is read once and written once.
PAIRS = [
    pytest.param(source, target, marks=() if SUFFIXES[at - 1] == target else pytest.mark.slow)
    for at, source in enumerate(SUFFIXES)
    for target in SUFFIXES
]


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_from_any_format_to_any(cli, tiny_model, labels, source, target):
    save_rows(Path(f"in{source}"), ["id", "text"], ROWS, LIKE)
    assert cli("predict", tiny_model, f"in{source}", "-o", f"out{target}").status == 0
    rows = [
        (*map(row.get, ("id", "text", "predicted")),)
        for row in read_table(Path(f"out{target}")).rows()
    ]
    assert rows == [*zip(["007", "008"], TEXTS, labels, strict=True)]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json", ".jsonl"])
def test_gzip_and_standard_input(tmp_path, monkeypatch, suffix):
    save_rows(path := tmp_path / f"in{suffix}", ["id", "text"], ROWS, LIKE)
    (tmp_path / f"in{suffix}.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert list(read_table(tmp_path / f"in{suffix}.gz").rows()) == ROWS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(path.open("rb")))
    assert list(read_table(Path("-")).rows()) == ROWS


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_provenance_travels_inside_a_new_file_and_a_copy(tmp_path, suffix):
    long = f"<é & \x01> {random.Random(0).randbytes(2000).hex()}"
    path = tmp_path / f"0{suffix}"
    assert holds_provenance(path)
    save_rows(path, ["id", "text"], ROWS, LIKE)
    assert read_table(path).provenance() == ""
    for number, provenance in enumerate([long, "shorter"], 1):
        table, path = read_table(path), path.with_stem(str(number))
        columns = [*table.columns, f"result {number}"]
        save_rows(path, columns, table.rows(), table, keep_layout=True, provenance=provenance)
        assert read_table(path).provenance() == provenance
    seen = []
    rows = (seen.append(row) or row for row in ROWS)
    save_rows(path, ["id", "text"], rows, LIKE, provenance=lambda: f"{len(seen)} rows, {long}")
    assert read_table(path).provenance() == f"2 rows, {long}"
    assert not holds_provenance(path.with_suffix(".csv"))


def test_provenance_leaves_a_workbooks_own_properties(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "in.xlsx", Sheet=[["text"], TEXTS[:1]]))
    book.custom_doc_props.append(StringProperty("Owner", "Support"))
    book.save(tmp_path / "in.xlsx")
    table = read_table(tmp_path / "in.xlsx")
    save_rows(tmp_path / "out.xlsx", ["text", "predicted"], table.rows(), table, provenance="run")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book.custom_doc_props["Owner"].value == "Support"
    book.save(tmp_path / "edited.xlsx")
    assert read_table(tmp_path / "edited.xlsx").provenance() == "run"


@pytest.mark.filterwarnings("ignore:(Skipped 1 row above|Reading the texts from):sortal.Notice")
def test_python_reads_as_the_command_does(tmp_path):
    grid = [["Tickets for March"], [], ["id", "text"], *([*row.values()] for row in ROWS)]
    rows = sortal.read_table(str(workbook(tmp_path / "in.xlsx", Sheet=grid)))
    assert pd.DataFrame(rows).to_dict("records") == polars.DataFrame(rows).to_dicts() == ROWS
    assert rows.texts == TEXTS
    assert sortal.read_table(tmp_path / "in.xlsx", column="ID").texts == ["007", "008"]
    with pytest.raises(InputError, match="no column 'message'"):
        sortal.read_table(tmp_path / "in.xlsx", column="message")


def test_a_folder_has_a_text_in_each_file(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "a.txt").write_text(TEXTS[0], "utf-16")
    (tmp_path / "old/b.md").write_text("two\nlines")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    expected = [{"file": "a.txt", "text": TEXTS[0]}, {"file": "old/b.md", "text": "two\nlines"}]
    with pytest.warns(sortal.Notice, match="Skipped 1 file of other kinds"):
        assert list(read_table(tmp_path).rows()) == expected


@pytest.mark.parametrize("orient", ["records", "columns", "split", "index"])
def test_json_as_pandas_writes_it(tmp_path, orient):
    pd.DataFrame(ROWS).to_json(tmp_path / "in.json", orient=orient, indent=2)
    assert [row["text"] for row in read_table(tmp_path / "in.json").rows()] == TEXTS


def test_a_sheet_with_a_title_margins_and_gaps(cli, tiny_model):
    grid = [
        ["Tickets for March"],
        [],
        [None, "id", " Text "],
        [None, *ROWS[0].values()],
        [],
        [None, *ROWS[1].values()],
    ]
    workbook("in.xlsx", Notes=[["text"], ["nothing here"]], March=grid)
    cli("predict", tiny_model, "in.xlsx", "--sheet=march", "-o", "out.csv")
    assert [(row["id"], row["Text"]) for row in read_csv("out.csv")] == [
        (*x.values(),) for x in ROWS
    ]
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert "'Notes', 'March'" in cli("predict", tiny_model, "in.xlsx", "--sheet=May").err


def test_a_cover_sheet_is_passed_over(tmp_path):
    path = workbook(
        tmp_path / "in.xlsx",
        Cover=[["Exported in March"]],
        Data=[["text"], *zip(TEXTS, strict=True)],
    )
    with pytest.warns(sortal.Notice, match="Reading the sheet 'Data'"):
        assert [row["text"] for row in read_table(path).rows()] == TEXTS


def test_an_array_named_jsonl(tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps(ROWS, indent=1))
    assert list(read_table(tmp_path / "in.jsonl").rows()) == ROWS


def test_a_labels_table_may_have_columns_of_its_own(cli, tiny_flags):
    workbook("labels.xlsx", Codes=[["Name", "Owner"], ["billing", "Finance"], ["delivery", None]])
    run = cli("classify", TICKETS, "--labels=labels.xlsx", *tiny_flags)
    assert (run.status, "Ignored 'Owner'" in run.err) == (0, True)


def test_types_come_back_as_they_came(cli, tiny_model):
    values = {"id": "007", "day": datetime.date(2025, 4, 3), "paid": 1.5, "count": 2, "ok": True}
    values["text"] = "=SUM(1) was on my invoice"
    pyarrow.parquet.write_table(table := pyarrow.Table.from_pylist([values]), "in.parquet")
    for name in ("out.parquet", "out.xlsx"):
        cli("predict", tiny_model, "in.parquet", "-o", name)
        assert next(read_table(Path(name)).rows()).items() >= values.items()
    assert pyarrow.parquet.read_table("out.parquet").select([*values]).equals(table)
    assert [cell.data_type for cell in openpyxl.load_workbook("out.xlsx").active[2]][:6] == [
        *"sdnnbs"
    ]


def test_what_xlsx_cannot_hold_is_refused_before_any_encoding(cli, tiny_model, encoded):
    Path("in.txt").write_text("word " * 7000)
    run = cli("predict", tiny_model, "in.txt", "-o", "out.xlsx")
    assert (run.status, ".csv" in run.err, encoded) == (2, True, [])


CELLS = st.text(st.sampled_from([*"ab é€😀,;\t\"'=-_x0\r\n\x01|\\"]), min_size=1, max_size=10)
TYPED = [
    st.integers(-(10**14), 10**14),
    st.booleans(),
    st.floats(-1e9, 1e9).map(lambda x: round(x, 3)),
    CELLS,
]


@pytest.mark.slow
@settings(max_examples=50)
@given(
    st.sampled_from(SUFFIXES[2:]),
    st.sampled_from(TYPED).flatmap(
        lambda kind: st.lists(st.tuples(CELLS, kind | st.none()), min_size=1)
    ),
)
def test_what_is_written_reads_back(tmp_path, suffix, pairs):
    rows = [{"id": f"{at:03}", "text": a, "value": b} for at, (a, b) in enumerate(pairs)]
    save_rows(tmp_path / f"t{suffix}", list(rows[0]), rows, LIKE)
    assert list(read_table(tmp_path / f"t{suffix}").rows()) == rows


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.sampled_from([*SUFFIXES, ".csv.gz"]),
    st.floats(0, 1),
    st.binary(max_size=4),
    st.integers(0, 9),
)
def test_damage_is_refused_or_loses_no_row(tmp_path, suffix, place, noise, lost):
    rows = [{"id": f"{at:03}", "text": f"{TEXTS[0]} Case {at}."} for at in range(5)]
    save_rows(whole := tmp_path / f"whole{suffix.removesuffix('.gz')}", [*rows[0]], rows, LIKE)
    data = gzip.compress(whole.read_bytes()) if suffix.endswith(".gz") else whole.read_bytes()
    at = int(place * len(data))
    (path := tmp_path / f"in{suffix}").write_bytes(data := data[:at] + noise + data[at + lost :])
    try:
        with collecting_notices() as notices:
            table = read_table(path)
            read = [*table.rows()]
    except InputError:
        return
    if suffix in (".xlsx", ".csv.gz"):  # these have checksums
        assert read == rows
    elif suffix == ".parquet":
        assert len(read) == len(rows)
    else:
        shown = repr([read, table.columns, notices])
        assert all(f"Case {n}" in shown for n in range(5) if b"Case %d" % n in data)
