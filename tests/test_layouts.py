"""Finding the table: its sheet, its header and its end."""

import random

import pytest
from table_files import EXPORTS, TEXTS, grid_of, opened, saved, sort_into, workbook

from sortal import InputError, Notice
from sortal._io.messages import collecting_notices
from sortal._io.tables import read_table
from sortal._io.tables.cells import as_cell

HEADER = ["id", "date", "remark"]
RECORDS = [[f"T-{at}", f"2026-02-0{at}", text] for at, text in enumerate(TEXTS, 1)]


@pytest.fixture(params=[".csv", ".xlsx"])
def path(request, tmp_path):
    return tmp_path / f"in{request.param}"


@pytest.mark.parametrize(
    "titles",
    [
        [["Ticket export"]],
        [["Ticket export"], ["Generated:", "2026-09-01"], []],
        [["From", "2026-09-01", "To", "2026-09-30"]],
        [["Exported by", "Sam Lee", "Support"]],
        [["Acme Ltd", "Support tickets", "Confidential"], []],
        [["Feedback"], ["This file holds every ticket that was opened in March."]],
        [["Team", "Tickets"], ["North", "4"], ["South", "2"], []],
        [[f"Filter {letter}:", "all"] for letter in "abcdefghijklmno"],
    ],
    ids=lambda titles: titles[0][0],
)
def test_titles_are_passed_over_and_named(path, titles):
    table, texts, said = opened(saved(path, [*titles, HEADER, *RECORDS]))
    assert (table.columns, texts, table.header_row) == (HEADER, TEXTS, len(titles) + 1)
    assert all(title[0] in said for title in titles if title)


@pytest.mark.parametrize(
    "footer",
    [
        [["Total", "6"]],
        [[], ["Exported on 2026-09-01 by the help desk"], ["Acme Ltd"]],
        [[], ["Team", "Tickets"], ["North", "4"]],
    ],
)
def test_a_footer_is_passed_over_and_named(path, footer):
    _, texts, said = opened(saved(path, [HEADER, *RECORDS, *footer]))
    assert texts == TEXTS
    assert all(row[0] in said for row in footer if row)


@pytest.mark.parametrize(
    "last", [["T-9"], ["pending", "", "My order has no number yet."], ["Total", "", TEXTS[0]]]
)
def test_a_last_row_after_a_gap_is_no_footer(path, last):
    assert len(opened(saved(path, [HEADER, *RECORDS, [], last]))[1]) == 7


def test_exports_joined_end_to_end(path):
    _, texts, said = opened(saved(path, [HEADER, *RECORDS, HEADER, *RECORDS]))
    assert (texts, "row 8" in said) == (TEXTS * 2, True)


@pytest.mark.parametrize("header", [[], [["Answer to Q1"]], [["What went wrong?"]]])
@pytest.mark.parametrize("at", [0, 1, 3])
def test_a_side_note_costs_no_row(path, header, at):
    texts = [TEXTS[0], "late", "Broken box", *TEXTS[1:]]
    grid = [[text, "call back"] if n == at else [text] for n, text in enumerate(texts)]
    assert opened(saved(path, header + grid))[1] == texts


@pytest.mark.parametrize(
    ("first", "is_header"),
    [
        ("What went wrong, and why?", True),
        ("Do you have any other comments?", True),
        ("Please describe your experience.", True),
        ("Was ist schiefgelaufen?", True),
        ("0", True),
        ("Where is my order?", False),
        ("Do you ship to Spain?", False),
        ("Please give me my money back", False),
        ("the box was wet inside", False),
    ],
)
def test_the_first_line_of_a_lone_column(path, first, is_header):
    _, texts, said = opened(saved(path, [[first], *zip(TEXTS)]))
    assert texts == (TEXTS if is_header else [first, *TEXTS])
    assert "header_row=" in said


@pytest.mark.parametrize("top", [[["What went wrong?"]], [["Q7"]], [[], ["Verbatim"]]])
def test_a_title_above_a_lone_column(path, top):
    assert opened(saved(path, [["Spring survey"], *top, *zip(TEXTS)]))[1] == TEXTS


def test_a_question_above_questions_is_a_text(path):
    questions = ["What is an atom?", "How far is Rome?", "Why is the sky blue?"]
    assert opened(saved(path, [*zip(questions)]))[1] == questions


@pytest.mark.parametrize(
    "records",
    [RECORDS, [["1", "Thanks a lot"], *([str(n), x] for n, x in enumerate(TEXTS, 2))]],
)
def test_no_header(path, records):
    table, texts, said = opened(saved(path, records))
    assert (texts, table.header_row) == ([row[-1] for row in records], 0)
    assert "header_row=" in said


@pytest.mark.parametrize(
    "grid",
    [
        [["Region", "2024", "2025", "Remarks"], ["North", "15", "17", TEXTS[0]]],
        [["", "words"], ["Sam", "late"], ["Al", TEXTS[0]], ["Jo", TEXTS[1]]],
        [["kind", "words"], ["review", "late"], ["comment", TEXTS[0]], ["review", TEXTS[1]]],
        [["name", "score", "words"], [], ["Sam", "N/A", "bad"], ["Al", "3", TEXTS[0]]],
        [["id", "Q1"], ["1", "What about parking?"], ["2", TEXTS[0]], ["3", TEXTS[1]]],
        [["id", "words", ""], ["", "fine", "call back"], ["2", TEXTS[0]], ["3", TEXTS[1]]],
    ],
)
def test_a_first_record_that_looks_like_a_header(path, grid):
    table, texts, _ = opened(saved(path, grid))
    assert (table.header_row, len(texts)) == (1, sum(map(bool, grid)) - 1)


@pytest.mark.parametrize(
    ("top", "second", "height"),
    [
        (["Your order", "", "Anything else"], ["Channel", "Member", "Problems"], 2),
        (["channel", "member", "problem"], ["Channel used", "Member", "What went wrong?"], 2),
        (["Q1", "Q2", "Q3"], ["Which channel?", "Are you a member?", "What went wrong?"], 2),
        (["channel", "member", "problem"], ["Letter", "Unsure", "late"], 1),
        (["channel", "", "problem"], ["Web", "Unsure", "What about parking?"], 1),
    ],
)
def test_a_second_header_row_with_no_id_column(path, top, second, height):
    records = [[["Web", "Phone"][n % 2], "Yes" if n % 3 else "No", x] for n, x in enumerate(TEXTS)]
    texts = opened(saved(path, [top, second, *records]))[1]
    assert texts == (TEXTS if height == 2 else [second[-1], *TEXTS])


def test_header_row_overrides(path):
    saved(path, [["Export"], [], HEADER, *RECORDS])
    with pytest.warns(Notice, match="Skipped 2 (line|row)s above the header"):
        assert read_table(path, header_row=4).columns == RECORDS[0]
    assert len([*read_table(path, header_row=0).rows()]) == 8  # with no notice: it was asked for
    for number in (2, 99, -1):
        with pytest.raises(InputError, match="header_row="):
            read_table(path, header_row=number)


def test_a_named_column_shows_the_header_and_the_sheet(tmp_path):
    summary = [["Month", "Tickets"], *([f"2026-{at:02}", "7"] for at in range(1, 13))]
    below = [*summary, [], ["who", "words"], ["Sam", "late"], ["Al", "broken"]]
    assert opened(saved(tmp_path / "in.csv", below), "words")[1] == ["late", "broken"]
    assert opened(saved(tmp_path / "in.csv", [*summary, [], HEADER, *RECORDS]))[1] == TEXTS
    book = workbook(tmp_path / "in.xlsx", First=[HEADER, *RECORDS], Second=below)
    assert opened(book, "words")[0].sheet == "Second"


STAFF = [["name", "job"], *([f"Person {x}", "Senior Customer Support Agent"] for x in range(90))]
README = [[f"This line of the notes explains part {at} of the workbook."] for at in range(12)]
CODES = [["name", "description"], ["billing", "Anything that is about money or invoices."]]


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(("other", "copies"), [(STAFF, 1), (README, 9), (CODES, 9), ([], 1)])
def test_the_sheet_with_the_texts(tmp_path, other, copies, is_first):
    records = [[key, day, f"{text} {n}"] for n in range(copies) for key, day, text in RECORDS]
    sheets = [("Tickets", [HEADER, *records]), ("Other", other)][:: 1 if is_first else -1]
    table, _, said = opened(workbook(tmp_path / "in.xlsx", **dict(sheets)))
    assert (table.sheet, table.sheets, "sheet=" in said) == ("Tickets", [*dict(sheets)], True)


def test_a_quote_that_takes_in_rows_of_a_csv_is_named(tmp_path):
    (path := tmp_path / "in.csv").write_text(
        (EXPORTS / "inch_mark.tsv").read_text().replace("\t", ",")
    )
    assert "line 2" in opened(path)[2]


def test_a_quotation_at_the_start_of_a_csv_cell(tmp_path):
    (path := tmp_path / "in.csv").write_text('id,text\n1,"Great" service\n2,late\n')
    assert opened(path)[1] == ['"Great" service', "late"]
    path.write_text('id,text\n1,"Great" service\n2,"late, and wet"\n')
    with pytest.raises(InputError, match="line 2"):
        opened(path)


@pytest.mark.parametrize("name", ["sidenote.csv", "surveymonkey.csv"])
@pytest.mark.parametrize(
    ("top", "comma"), [("", ", "), ("# Exported: today\n# Source: shop\n", ",")]
)
def test_spaces_after_commas_and_lines_of_notes(tmp_path, name, top, comma):
    (path := tmp_path / name).write_text(top + (EXPORTS / name).read_text().replace(",", comma))
    assert opened(path)[1] == opened(EXPORTS / name)[1]


@pytest.mark.parametrize("name", ["in.txt", "in.csv"])
def test_a_text_with_more_commas_than_a_table_has_columns(tmp_path, name):
    texts = ["late, " * 17_000 + "again.", *TEXTS]
    (tmp_path / name).write_text("\n".join(texts))
    assert opened(tmp_path / name)[1] == texts


def test_a_stray_quote_far_down_a_tsv(tmp_path):
    lines = ["id\ttext", *["1\tfine"] * 2000, '2\t"Fragile', "3\tlate", '4\t14"']
    (path := tmp_path / "in.tsv").write_text("\n".join(lines))
    assert opened(path)[1][-3:] == ['"Fragile', "late", '14"']


def generated(dice):
    """A layout of any kind, in which every row has a word that no other has."""
    words = (f"zq{a}{b}" for a in "abcdefghijklmnop" for b in "abcdefghijklmnop")
    makers = [
        lambda: str(dice.randrange(999)),
        lambda: f"2026-0{dice.randint(1, 9)}-1{dice.randint(0, 9)}",
        lambda: dice.choice(["North", "review", "N/A", "text", "Total", ""]),
        lambda: dice.choice(TEXTS),
    ]
    columns = dice.choices(makers, k=dice.randrange(4))
    at, margin = dice.randint(0, len(columns)), [""] * dice.choice([0, 0, 0, 1])

    def row(cells, mark):
        return [*margin, *cells[:at], mark.format(next(words)), *cells[at:]]

    def extra():
        text = dice.choice(["{}", "Report {}", "Total {}", "Note: {}", "Why {}?"])
        others = dice.choices(["", "2026-09-01", "message", "7"], k=dice.randrange(3))
        return dice.choice([[], [text.format(next(words)), *others]])

    grid = [extra() for _ in range(dice.randrange(4))]
    for _ in range(dice.choice([0, 1, 1, 1, 2])):
        names = dice.choices(["id", "Q1", "", "comment", "Response"], k=len(columns))
        grid.append(row(names, dice.choice(["{}", "What about {}?"])))
    for _ in range(dice.randint(3, 12)):
        text = dice.choice(["{}", "I never got my {} back.", "the {} was wet inside", "Why {}?"])
        grid.append(row([make() for make in columns], text))
        grid[-1] += dice.choice([[]] * 8 + [["call back"], ["", "ask Sam"]])
        grid += dice.choice([[]] * 9 + [[[]]])
    return grid + [extra() for _ in range(dice.randrange(3))]


@pytest.mark.parametrize(
    ("suffix", "count"),
    [
        (".csv", 60),
        pytest.param(".tsv", 200, marks=pytest.mark.slow),
        pytest.param(".xlsx", 40, marks=pytest.mark.slow),
    ],
)
def test_no_row_goes_missing_in_silence(tmp_path, suffix, count):
    dice = random.Random(suffix)
    for _ in range(count):
        grid = generated(dice)
        with collecting_notices() as notices:
            table = read_table(saved(tmp_path / f"in{suffix}", grid))
            cells = [as_cell(cell) for row in table.rows() for cell in row.values()]
        header = [cell for line in table.header_for(table.columns) for cell in line]
        shown = " ".join([*cells, *header, *notices])
        marks = [cell[cell.index("zq") :][:4] for row in grid for cell in row if "zq" in cell]
        assert [mark for mark in marks if mark not in shown] == [], grid
        # A notice is not enough for a row that is plainly a customer's.
        plain = [cell for row in grid for cell in row if cell.startswith("I never")]
        assert {*plain} <= {*cells, *header}, grid
        assert all(sum(mark in cell for cell in cells) <= 1 for mark in marks), grid


@pytest.mark.filterwarnings("ignore:Skipped 1 (line|row) (above|below):sortal.Notice")
def test_a_kept_layout_has_results_beside_the_right_rows(path):
    grid = [["Export"], [], HEADER, *RECORDS[:2], [], [*RECORDS[2], "call back"], ["Total", "3"]]
    output = path.with_stem("out")
    sort_into(output, saved(path, grid), keep_layout=True)
    results = [row[4] if row[4:] else "" for row in grid_of(output)]
    first, second, third = (text[:12] for text in TEXTS[:3])
    assert results == ["", "", "predicted", first, second, "", third, ""]
    assert [[*filter(None, row[:4])] for row in grid_of(output)] == grid
    rows = read_table(output, expected=["predicted"]).rows()
    assert [(row["remark"][:12], row["predicted"]) for row in rows] == [
        (x, x) for x in (first, second, third)
    ]
