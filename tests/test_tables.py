"""Files as people save them."""

import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from table_files import EXPORTS, TEXTS, grid_of, opened, sort_into

from sortal import InputError, Notice
from sortal._io.messages import collecting_notices
from sortal._io.tables import Table, read_table, read_texts, text_columns, write_rows
from sortal._io.tables.formulas import guard, unguard

CLEAN = (
    'id,text,paid\n007,"Café, late again",03/04/2025\n008,"Said ""no""\nthen left","1,50"\n009,,x\n'
)
ROWS = [
    {"id": "007", "text": "Café, late again", "paid": "03/04/2025"},
    {"id": "008", "text": 'Said "no"\nthen left', "paid": "1,50"},
    {"id": "009", "text": "", "paid": "x"},
]
SEMICOLONS = (
    'id;text;paid\n007;Café, late again;03/04/2025\n008;"Said ""no""\nthen left";1,50\n009;;x\n'
)


@pytest.fixture
def table(tmp_path):
    def open_table(content, name="in.csv", saved_as="utf-8", **options):
        data = content if isinstance(content, bytes) else content.encode(saved_as)
        (tmp_path / name).write_bytes(data)
        return read_table(tmp_path / name, **options)

    return open_table


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace("\n0", "\r\n0"),
        CLEAN.replace("\n0", "\r0"),
        CLEAN.replace("\n0", "\n\n,,\n0") + ",,\n\n",
        CLEAN.replace("id,text,", " id , text ,"),
        "Tickets for March\n" + CLEAN,
        "Tickets, March 2025\n\n" + CLEAN,
        "Tickets for March,,\n,,\n" + CLEAN,
    ],
    ids=range(11),
)
@pytest.mark.filterwarnings(
    "ignore:(Reading .* as cp125|Skipped 1 line above the header):sortal.Notice"
)
def test_the_same_table_however_it_was_saved(table, content, encoding):
    assert list(table(content, saved_as=encoding).rows()) == ROWS


@pytest.mark.parametrize("header", ["", "text\n", "Remarks\n", "Survey of March\n\ntext\n"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, my parcel is very late", "Broken, and dirty", "Fine, thanks"],
        ["It came late; it was also wet", "", "One, two, three", '"Express", they said', '5" nail'],
    ],
)
@pytest.mark.filterwarnings("ignore:Skipped 1 line above the header:sortal.Notice")
def test_one_column_with_unquoted_commas(table, header, lines):
    rows = table(header + "\n".join(lines) + "\n").rows()
    assert [cell for row in rows for cell in row.values()] == lines


def test_plain_text_keeps_blank_lines_between_texts(table):
    assert [row["text"] for row in table("a\r\n\r\nb,c\n\n", "in.txt").rows()] == ["a", "", "b,c"]


def test_another_encoding_can_be_named(table):
    assert list(table("Привет", "in.txt", "cp1251", encoding="cp1251").rows()) == [
        {"text": "Привет"}
    ]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Посылка до сих пор не пришла."),
        ("cp1253", "Το δέμα δεν ήρθε ποτέ."),  # noqa: RUF001
        ("cp1250", "Przesyłka nie dotarła, proszę o zwrot pieniędzy."),
        ("cp1252", "Die Größe ist falsch, für 20 €."),
        ("gbk", "快递太慢了。我被重复扣款了两次。"),
        ("cp932", "荷物が届きません。"),
    ],
)
def test_a_code_page_is_found_and_named(tmp_path, encoding, text):
    (tmp_path / "in.txt").write_bytes(f"{text}\n".encode(encoding) * 3)
    for path in (tmp_path / "in.txt", tmp_path):
        _, texts, said = opened(path)
        assert (texts[0].splitlines()[0], "encoding=" in said) == (text, True)


@pytest.mark.parametrize("text", ["\x1b[31mred\x1b[0m", "a +ZeVnLIqe- b", "😀", "é"])
def test_utf8_is_never_taken_for_anything_else(tmp_path, text):
    (tmp_path / "in.txt").write_text(text, "utf-8")
    assert opened(tmp_path / "in.txt")[1:] == ([text], "")


def test_utf16_with_no_byte_order_mark_has_to_be_named(table):
    with pytest.raises(InputError, match=r"is not text.*encoding="):
        table(CLEAN, saved_as="utf-16-le")
    assert list(table(CLEAN, saved_as="utf-16-le", encoding="utf-16-le").rows()) == ROWS


def test_one_bad_byte_garbles_nothing(table):
    with pytest.raises(InputError, match=r"line 8, is not valid utf-8.*encoding="):
        opened(EXPORTS / "one_bad_byte.csv")
    with pytest.raises(InputError, match="line 62, is not valid utf-8"):
        table("\n".join([*TEXTS * 10, "It didn\u2019t come.", ""]).encode() + b"\xe9", "in.txt")


@pytest.mark.parametrize("heading", ["message", "remark"])
def test_rows_may_leave_out_their_last_empty_cells(tmp_path, heading):
    path = tmp_path / "in.csv"
    path.write_text((EXPORTS / "short_rows.csv").read_text().replace("message", heading))
    table, texts, said = opened(path)
    assert [row["note"] for row in table.rows()] == ["call back", "", "", ""] * 3
    assert (texts[0], "9 rows with too few cells" in said) == (TEXTS[0], True)


def test_protected_cells_are_read_and_kept(tmp_path):
    source = EXPORTS / "protected_ids.csv"
    assert sort_into(tmp_path / "out.csv", source) == ""
    assert [row[:3] for row in grid_of(tmp_path / "out.csv")] == grid_of(source)
    sort_into(tmp_path / "out.xlsx", source)
    for name in ("out.csv", "out.xlsx"):
        row = next(read_table(tmp_path / name).rows())
        assert (row["Order"], row["Date"]) == ("0010", "3/13/2026")


def test_repeated_and_missing_column_names_lose_no_cell(table):
    (row,) = table(",note,note,text\n1,2,3,4\n").rows()
    assert row == {"": "1", "note": "2", "note (3)": "3", "text": "4"}


@pytest.mark.slow
def test_huge_cells_are_whole_and_memory_is_flat(table):
    opened = table("id,text\n" + f"1,{'word ' * 200_000}\n" * 60)
    assert {len(row["text"]) for row in opened.rows()} == {1_000_000}
    tracemalloc.start()
    assert sum(1 for _ in read_texts(opened, ["text"])) == 60
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize(
    ("name", "head", "good", "bad"),
    [
        ("in.csv", "id,text\n", "1,fine\n", "2,one,too many\n"),
        ("in.csv", "id,text\n", "1,fine\n", "too few\n"),
        ("in.csv", "id,text\n", "1,fine\n", '2,"never closed\n'),
        ("in.jsonl", "\n", '{"text": "fine"}\n', '{"text": "cut\n'),
        ("in.jsonl", "\n", '{"text": "fine"}\n', "[1, 2]\n"),
    ],
)
@pytest.mark.parametrize("line", [2000, pytest.param(90_000, marks=pytest.mark.slow)])
def test_a_fault_is_reported_with_its_line(table, name, head, good, bad, line):
    with pytest.raises(InputError, match=f"line {line}:"):
        list(table(head + good * (line - 2) + bad + good * 3, name).rows())


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("id, Text ,note\n1,ok,a much longer remark than the text\n", "Text"),
        ("id,who,Remark\n1,Sam,The parcel came late and was wet\n", "Remark"),
        ("link,内容\nhttps://example.com/a/b/c/d,我的包裹还没有到\n", "内容"),
    ],
)
def test_the_evident_column_is_named(table, content, column):
    with pytest.warns(Notice, match=f"column '{column}'"):
        assert text_columns(table(content), []) == [column]


def test_no_evident_column(table):
    with pytest.raises(InputError, match="column= one of: 'pros', 'cons'"):
        text_columns(table("pros,cons\nit is very cheap,it is too loud\n"), [])


@pytest.mark.parametrize(
    "cell",
    [
        *["=1+1", " =A1", "+SUM(A1)", "-2+3+cmd|' /C calc'!A0", "@SUM(1)", '=HYPERLINK("x")'],
        *["+A1&B1 is on my bill", "-SUM (A1) is too", "-1+ $b$2", '+"a"&A:A', '="a"&B1&"b"'],
    ],
)
def test_formulas_are_guarded(cell):
    assert guard(cell) == f"'{cell}"


@pytest.mark.parametrize(
    "cell", ["-5", "+44 (0)20 7946", "@sam thanks!", "- late", "'tis", "a=b", "="]
)
def test_harmless_cells_are_left_alone(cell):
    assert guard(cell) == cell


@given(st.text("'=+-@a1(|!\" "))
def test_guarding_loses_nothing(cell):
    assert unguard(guard(cell)) == cell


CELLS = st.text(st.sampled_from([*"ab é€😀,;\t\"'=-\r\n"]), max_size=12)


@given(st.sampled_from([".csv", ".tsv", ".jsonl"]), st.lists(st.tuples(CELLS, CELLS), min_size=1))
@pytest.mark.filterwarnings("ignore:In .*, a cell that a spreadsheet would run:sortal.Notice")
def test_what_is_written_reads_back(table, suffix, pairs):
    rows = [{"id": str(i), "text": a, "note": b} for i, (a, b) in enumerate(pairs)]
    file = io.BytesIO()
    write_rows(file, suffix, list(rows[0]), rows, Table(None, [], list, suffix))
    assert list(table(file.getvalue(), f"in{suffix}").rows()) == rows


@given(st.sampled_from(["in.csv", "in.jsonl", "in.txt"]), st.binary() | CELLS.map(str.encode))
def test_any_bytes_give_rows_or_an_input_error(table, name, data):
    try:
        with collecting_notices():
            opened = table(data, name)
            rows = list(opened.rows())
    except InputError:
        return
    assert rows
    assert all(set(row) <= set(opened.columns) for row in rows)


def test_json_values_keep_their_types(table):
    records = [{"text": "a\ud83d", "n": 7, "tags": [1, None]}, {"extra": {"b": 1.5}, "text": None}]
    opened = table("".join(json.dumps(record) + "\n" for record in records), "in.jsonl")
    file = io.BytesIO()
    write_rows(file, ".jsonl", opened.columns, opened.rows(), opened)
    assert [json.loads(line) for line in file.getvalue().splitlines()] == records
