"""Workbooks and Parquet files come back whole."""

import datetime
import re
import shutil
import struct
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from conftest import run_python
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table as ExcelTable
from table_files import EXPORTS, TEXTS, grid_of, opened, sort_into, workbook

from sortal import InputError, Notice
from sortal._io.tables import check_writable, read_table, save_rows

SHEET = "xl/worksheets/sheet1.xml"
LABELS = [text[:12] for text in TEXTS]


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, changes):
    """`changes` has a function for each part that is to differ."""
    parts = parts_of(path)
    with zipfile.ZipFile(path, "w") as archive:
        for name in parts | changes:
            archive.writestr(name, changes.get(name, bytes)(parts.get(name, b"")))
    return path


@pytest.fixture
def book(tmp_path):
    """With a bit of everything, and its formulas' values saved as a spreadsheet saves them."""
    rows = [[n, f"=A{n + 1}*2", datetime.date(2026, 1, n), x] for n, x in enumerate(TEXTS, 1)]
    path = tmp_path / "in.xlsx"
    workbook(path, Tickets=[["id", "total", "day", "message"], *rows], Notes=[["Ask Sam"]])
    made = openpyxl.load_workbook(path)
    sheet = made["Tickets"]
    sheet["A2"].hyperlink = "https://example.com/1"
    sheet["D1"].font = sheet["F3"].font = Font(bold=True)
    for cell in sheet["C"][1:]:
        cell.number_format = "dd/mm/yyyy"
    sheet.column_dimensions["D"].width = 55
    sheet.column_dimensions.group("E", "H", hidden=True)
    sheet.auto_filter.ref = "A1:D7"
    (chart := BarChart()).add_data(Reference(sheet, 1, 2, 1, 7))
    made["Notes"].add_chart(chart)
    made.active = 1
    made.save(path)

    def with_values(xml):
        return re.sub(
            rb"(A(\d)\*2</f>)<v ?/>", lambda x: b"%s<v>%d</v>" % (x[1], 2 * int(x[2]) - 2), xml
        )

    return rewritten(path, {SHEET: with_values})


def test_a_workbook_comes_back_whole(book):
    before, output = book.read_bytes(), book.with_stem("out")
    assert sort_into(output, book) == ""
    assert book.read_bytes() == before
    old, new = parts_of(book), parts_of(output)
    assert [*new] == [*old]
    assert {name for name in old if old[name] != new[name]} == {SHEET, "xl/workbook.xml"}
    sheet = openpyxl.load_workbook(output).active
    assert [cell.value for cell in sheet["E"]] == ["predicted", *LABELS]
    assert (sheet["B2"].value, sheet["A2"].hyperlink.target) == ("=A2*2", "https://example.com/1")
    assert (sheet["E1"].font.bold, sheet.auto_filter.ref) == (True, "A1:F7")
    assert (sheet.column_dimensions["D"].width, sheet.column_dimensions["E"].hidden) == (55, False)
    frame = pd.read_excel(output, engine="openpyxl")
    assert (frame.total.tolist(), frame.confidence.tolist()) == ([2, 4, 6, 8, 10, 12], [0.5] * 6)


def test_an_excel_table_takes_in_the_new_columns(tmp_path):
    path = workbook(tmp_path / "in.xlsx", Form=[["ID", "text"], *enumerate(TEXTS)])
    made = openpyxl.load_workbook(path)
    made.active.add_table(ExcelTable(displayName="Table1", ref="A1:B7"))
    made.save(path)
    sort_into(output := tmp_path / "out.xlsx", path)
    table = openpyxl.load_workbook(output).active.tables["Table1"]
    assert (table.ref, table.autoFilter.ref) == ("A1:D7", "A1:D7")
    assert table.column_names == ["ID", "text", "predicted", "confidence"]


@pytest.mark.parametrize("name", ["table_with_note", "table_name_clash"])
def test_a_tables_columns_are_named_as_its_cells_are(tmp_path, name):
    output = tmp_path / "out.xlsx"
    assert sort_into(output, EXPORTS / f"{name}.xlsx") == ""
    sheet = openpyxl.load_workbook(output).active
    table, headings = sheet.tables["T"], [cell.value for cell in sheet[1]]
    assert (table.ref, table.autoFilter.ref) == (sheet.dimensions, sheet.dimensions)
    assert table.column_names == headings
    assert len({heading.lower() for heading in headings}) == len(headings)
    assert read_table(output).columns[-2:] == ["predicted", "confidence"]


def test_a_filter_and_a_print_area_take_in_a_note_and_the_results(tmp_path):
    made = openpyxl.load_workbook(EXPORTS / "filter_with_note.xlsx")
    made.active.print_area = "A1:C6"
    made.save(path := tmp_path / "in.xlsx")
    output = tmp_path / "out.xlsx"
    assert sort_into(output, path) == ""
    sheet = openpyxl.load_workbook(output).active
    assert (sheet.auto_filter.ref, sheet.print_area) == ("A1:G6", "'Sheet'!$A$1:$G$6")
    assert parts_of(output)["xl/workbook.xml"].count(b"$A$1:$G$6") == 2


def with_table(path, rows, **settings):
    made = openpyxl.load_workbook(workbook(path, Form=rows))
    made.active.add_table(ExcelTable(displayName="Table1", ref=f"A1:B{len(rows)}", **settings))
    made.save(path)
    return path


@pytest.mark.parametrize(("beside", "kind"), [([], "queryTable"), (["", "=COUNT(A:A)"], None)])
def test_a_table_that_cannot_be_widened_is_named(tmp_path, beside, kind):
    rows = [["ID", "text"], [9, "late", *beside], *enumerate(TEXTS)]
    path, output = with_table(tmp_path / "in.xlsx", rows, tableType=kind), tmp_path / "out.xlsx"
    assert "outside the table 'Table1'" in sort_into(output, path)
    assert openpyxl.load_workbook(output).active.tables["Table1"].ref == "A1:B8"


def test_a_totals_row_in_any_language_is_no_record(tmp_path):
    rows = [["ID", "text"], *enumerate(TEXTS), ["Ergebnis", 6]]
    path = with_table(tmp_path / "in.xlsx", rows, totalsRowCount=1)
    _, texts, said = opened(path)
    assert (texts, "Ergebnis" in said) == (TEXTS, True)
    sort_into(output := tmp_path / "out.xlsx", path)
    assert [row[2] for row in grid_of(output)] == ["predicted", *LABELS, ""]


def test_a_strict_workbook(tmp_path):
    def strict(xml):
        usual = rb"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
        return re.sub(usual, rb"http://purl.oclc.org/ooxml/\1/", xml)

    path = workbook(tmp_path / "in.xlsx", Sheet=[["id", "text"], *enumerate(TEXTS)])
    sort_into(tmp_path / "out.xlsx", rewritten(path, dict.fromkeys(parts_of(path), strict)))
    assert opened(tmp_path / "out.xlsx")[1] == TEXTS


@pytest.mark.parametrize(("main", "what"), [("word/document.xml", "a document"), ("", "a zip")])
def test_another_kind_of_archive_is_called_what_it_is(tmp_path, main, what):
    with zipfile.ZipFile(path := tmp_path / "in.docx", "w") as archive:
        link = f'<Relationship Id="1" Type="a/officeDocument" Target="{main}"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{link if main else ''}</Relationships>")
    with pytest.raises(InputError, match=f"is {what}"):
        read_table(path)


def test_a_notice_that_is_made_an_error_is_not_taken_for_damage():
    with pytest.raises(Notice, match="above the header"):
        read_table(EXPORTS / "title.xlsx")


def test_an_empty_sheet_is_named(tmp_path):
    path = workbook(tmp_path / "in.xlsx", Tickets=[["text"], TEXTS[:1]], Spare=[])
    with pytest.raises(InputError, match=r"The sheet 'Spare' of .* has no rows"):
        read_table(path, sheet="Spare")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no cap on the size of a file")
@pytest.mark.parametrize(("rows", "room"), [(2, 2000), (2000, 2000)])
@pytest.mark.slow
def test_a_full_disk_gives_its_error_alone(tmp_path, rows, room):
    code = f"""
import resource, signal, sys
from pathlib import Path
from sortal._apps import command
from sortal._io.tables import Table, save_rows
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
rows, like = [dict(a="b")] * {rows}, Table(Path(), [], list, ".csv")
command.app = lambda **_: save_rows(Path(sys.argv[1]), ["a"], rows, like)
command.main()
"""
    run = run_python("-B", "-c", code, tmp_path / "out.xlsx")
    assert run.err == "Error: File too large. Nothing was left half-written.\n"
    assert (run.status, [*tmp_path.glob("*.*")]) == (1, [])


def test_a_formula_that_shows_nothing_is_not_written_over(tmp_path):
    path = workbook(tmp_path / "in.xlsx", Sheet=[["text"], [TEXTS[0], "=1+1"], [], [TEXTS[1]]])
    assert "1 formula with no saved value" in opened(path)[2]
    sort_into(output := tmp_path / "out.xlsx", path)
    rows = [row[1:3] for row in openpyxl.load_workbook(output).active.values]
    assert rows == [(None, "predicted"), ("=1+1", LABELS[0]), (None, None), (None, LABELS[1])]


@pytest.mark.filterwarnings("ignore:Reading the sheet 'Tickets':sortal.Notice")
def test_results_stay_text_in_a_copy(book):
    table, labels = read_table(book), ["=1+1", "<b>&", " _x000A_\x0b", "007", "@x", "a\r\nb"]
    rows = [row | {"predicted": x} for row, x in zip(table.rows(), labels, strict=True)]
    save_rows(output := book.with_stem("out"), [*table.columns, "predicted"], rows, table)
    assert [row["predicted"] for row in read_table(output).rows()] == labels
    assert {cell.data_type for cell in openpyxl.load_workbook(output).active["E"]} == {"s"}


def test_a_sheet_with_prefixes_and_no_positions(tmp_path):
    def unusual(xml):
        xml = re.sub(rb' r="\w+"', b"", xml).replace(b"xmlns=", b"xmlns:x=")
        return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml)

    path = workbook(tmp_path / "in.xlsx", Sheet=[["id", "text"], *enumerate(TEXTS)])
    sort_into(output := tmp_path / "out.xlsx", rewritten(path, {SHEET: unusual}))
    assert [row[2] for row in grid_of(output)] == ["predicted", *LABELS]


def test_macros_are_named_as_not_kept(book):
    rewritten(book, {"xl/vbaProject.bin": lambda _: b"macros"})
    assert "macros" in sort_into(output := book.with_stem("out"), book)
    assert "xl/vbaProject.bin" not in parts_of(output)


@pytest.mark.filterwarnings("ignore:Reading the sheet 'Tickets':sortal.Notice")
@pytest.mark.filterwarnings("ignore:Skipped 1 row above the header:sortal.Notice")
def test_a_table_elsewhere_is_copied_only_on_request(tmp_path):
    source, output = EXPORTS / "summary_first.xlsx", tmp_path / "out.xlsx"
    assert "keep_layout=True" in sort_into(output, source)
    assert grid_of(output)[0] == ["id", "received", "message", "predicted", "confidence"]
    sort_into(output, source, keep_layout=True)
    assert openpyxl.load_workbook(output).sheetnames == ["Summary", "Tickets"]
    rows = [*read_table(output, expected=["predicted"]).rows()]
    assert [row["predicted"] for row in rows] == [text[:12] for text in opened(source)[1]]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_other_rows_under_the_same_columns_are_no_copy(tmp_path, suffix):
    sort_into(path := tmp_path / f"in{suffix}", EXPORTS / "one_question.csv")
    table = read_table(path)
    rows = [row | {"label": "a"} for row in table.rows()][::-1]
    save_rows(output := path.with_stem("out"), [*table.columns, "label"], rows, table)
    assert [*read_table(output).rows()] == rows


@pytest.mark.parametrize(
    ("name", "suffix", "mend"),
    [("title.xlsx", ".csv", r"ends in \.xlsx"), ("tickets.ods", ".xlsx", r"Save it as \.xlsx")],
)
@pytest.mark.filterwarnings("ignore:Skipped 2 rows above the header:sortal.Notice")
def test_an_impossible_copy_is_refused(name, suffix, mend):
    table = read_table(EXPORTS / name)
    with pytest.raises(InputError, match=mend):
        check_writable(suffix, [*table.columns, "predicted"], table, keep_layout=True)


@pytest.mark.filterwarnings("ignore:Reading the sheet 'Tickets':sortal.Notice")
def test_a_new_workbook_keeps_the_format_of_dates(book):
    table = read_table(book)
    save_rows(output := book.with_stem("out"), table.columns, table.rows(), table)
    assert openpyxl.load_workbook(output).active["C2"].number_format == "dd/mm/yyyy"


def test_escapes_in_lower_case(tmp_path):
    path = workbook(tmp_path / "in.xlsx", Sheet=[["text"], ["one_x000b_two"]])
    assert opened(path)[1] == ["one\x0btwo"]


def test_a_binary_workbook(tmp_path):
    """No library writes xlsb, so this is the least that the format needs, record by record."""

    def record(kind, content=b""):
        number = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*number, len(content)]) + content

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    cells = b"".join(
        record(0, struct.pack("<I13x", at)) + record(6, bytes(8) + text(value))
        for at, value in enumerate(["text", *TEXTS])
    )
    size = record(148, struct.pack("<4I", 0, 6, 0, 0))
    # Both the sheet and its cells lie between a record that begins them and one that ends them.
    sheet = record(129) + size + record(145) + cells + record(146) + record(130)
    tab = record(156, struct.pack("<II", 0, 1) + text("r1") + text("Tickets"))
    links = '<Relationships><Relationship Id="r1" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(path := tmp_path / "in.xlsb", "w") as archive:
        archive.writestr("_rels/.rels", links.format(f"{kinds}/officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/workbook.bin", tab + record(144) + record(132))
        archive.writestr(
            "xl/_rels/workbook.bin.rels", links.format(f"{kinds}/worksheet", "worksheets/1.bin")
        )
        archive.writestr("xl/worksheets/1.bin", sheet)
    assert opened(path)[1] == TEXTS


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.filterwarnings("ignore:Reading the sheet 'Tickets':sortal.Notice")
def test_libreoffice_opens_a_copy_and_its_formats_are_read(book, tmp_path):
    def converted(path, suffix):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, path]
        subprocess.run([*command, "--outdir", tmp_path / suffix], check=True, timeout=120)
        return tmp_path / suffix / f"{path.stem}.{suffix}"

    sort_into(output := book.with_stem("out"), converted(book, "xlsx"))
    rows = [*read_table(output).rows()]
    assert [(x["total"], x["predicted"]) for x in rows] == [
        *zip(range(2, 13, 2), LABELS, strict=True)
    ]
    for suffix in ("ods", "xls"):
        table = read_table(converted(output, suffix))
        assert ([*table.rows()], table.sheets) == (rows, ["Tickets", "Notes"])


@pytest.fixture
def frame():
    times = pd.to_datetime(["2026-01-14 09:00:00.123456789", None, "1969-12-31 23:59:59.000000001"])
    return pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None, 3], "Int64"),
            "at": times.tz_localize("Europe/Paris"),
            "took": pd.to_timedelta([1, 2, None]),
            "level": pd.Categorical(["high", "low", None], ["low", "mid", "high"], ordered=True),
            "text": TEXTS[:3],
        },
        index=pd.Index([7, 3, 9], name="ticket"),
    )


def test_parquet_from_pandas(tmp_path, frame):
    frame.to_parquet(path := tmp_path / "in.parquet")
    sort_into(output := tmp_path / "out.parquet", path)
    expected = frame.assign(predicted=LABELS[:3], confidence=0.5)
    pd.testing.assert_frame_equal(pd.read_parquet(output), expected)
    sort_into(output := tmp_path / "out.csv", path)
    assert [row[1] for row in grid_of(output)[1:]] == [
        "2026-01-14T09:00:00.123456789+01:00",
        "",
        "1969-12-31T23:59:59.000000001+01:00",
    ]


@pytest.mark.slow
def test_a_long_parquet_file_keeps_its_rows_in_step(tmp_path):
    texts = [f"{at} is my order" for at in range(20_300)]
    times = pyarrow.array([[1]] * len(texts), pyarrow.list_(pyarrow.time64("ns")))
    table = pyarrow.table({"text": texts, "times": times})
    pyarrow.parquet.write_table(table, path := tmp_path / "in.parquet", row_group_size=7000)
    sort_into(output := tmp_path / "out.parquet", path)
    written = pyarrow.parquet.read_table(output)
    assert written["times"].combine_chunks().equals(times)
    assert written["predicted"].to_pylist() == [text[:12] for text in written["text"].to_pylist()]


def test_a_folder_of_parquet_is_one_data_set(tmp_path, frame):
    frame.assign(year=[2025, 2026, 2026]).to_parquet(tmp_path / "in", partition_cols=["year"])
    (tmp_path / "in/_SUCCESS").touch()
    sort_into(output := tmp_path / "out.parquet", tmp_path / "in")
    written = pd.read_parquet(output)
    pd.testing.assert_frame_equal(written[["id", "at", "text"]], frame[["id", "at", "text"]])
    assert (written.year.tolist(), written.predicted.tolist()) == ([2025, 2026, 2026], LABELS[:3])
