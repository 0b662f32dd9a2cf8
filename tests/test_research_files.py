"""Bibliographies, SPSS files and chats."""

import datetime
import random
import sys
from contextlib import suppress

import pandas as pd
import pyreadstat
import pytest
from table_files import EXPORTS, TEXTS, grid_of, opened, sort_into

from sortal import InputError
from sortal._io.tables import read_table, spss
from sortal._io.values import CELL_BREAK

BEES = "We counted wild bees on forty farms. Hedgerows doubled the number of species."
# How each format writes a record: its number, then the two halves of a wrapped text.
RECORDS = {
    ".ris": "TY  - JOUR\nAU  - Lee, A.\nAU  - Roy, B.\nT1  - Paper {}\nN2  - {}\n{}\nER  - \n\n",
    ".ciw": "PT J\nAU Lee, A.\n   Roy, B.\nTI Paper {}\nAB {}\n   {}\nER\n\n",
    ".nbib": "PMID- 7\nAU  - Lee, A.\nAU  - Roy, B.\nTI  - Paper {}\nAB  - {}\n      {}\n\n",
    ".txt": "3/14/26, 09:10 - User {}: {}\n{}\n",
}


def written(path, content, encoding="utf-8"):
    path.write_bytes(content.encode(encoding))
    return path


@pytest.mark.parametrize("name", ["papers.ris", "savedrecs.txt"])
def test_a_paper_is_a_row_whose_text_is_its_title_and_abstract(tmp_path, name):
    _, texts, _ = opened(EXPORTS / name)
    assert (len(texts), texts[0]) == (6, f"Bees and hedgerows{CELL_BREAK}{BEES}")
    sort_into(tmp_path / "out.csv", EXPORTS / name)
    assert grid_of(tmp_path / "out.csv")[1][:2] == ["Bees and hedgerows", BEES]


@pytest.mark.parametrize("is_txt", [False, True])
@pytest.mark.parametrize("suffix", [".ris", ".ciw", ".nbib"])
def test_wrapped_lines_repeated_tags_and_joined_exports(tmp_path, suffix, is_txt):
    one = "\ufeff" + RECORDS[suffix].format(1, "Café one,", "and two.").replace("\n", "\r\n")
    path = written(
        tmp_path / f"in{'.txt' if is_txt else suffix}", "Provider: a library\n" + one * 2
    )
    rows = [(x["title"], x["abstract"], x["authors"]) for x in read_table(path).rows()]
    assert rows == [("Paper 1", "Café one, and two.", "Lee, A.; Roy, B.")] * 2


@pytest.mark.parametrize("gap", ["\xa0\xa0-\xa0", "  \u2013 "])
def test_a_tag_that_went_through_a_word_processor(tmp_path, gap):
    content = RECORDS[".ris"].format(1, "One,", "two.").replace("N2  - ", f"N2{gap}")
    [row] = read_table(written(tmp_path / "in.ris", content)).rows()
    assert (row["title"], row["abstract"]) == ("Paper 1", "One, two.")


def test_no_part_of_a_paper_is_dropped(tmp_path):
    content = "1.\nTY  - JOUR\nAB  - One.\nAB  - Two.\nZZ  - own\nUR  - a;b\nER  -\nLink to it\n"
    [row] = read_table(written(tmp_path / "in.ris", content)).rows()
    assert [*row.values()] == ["", "One. Two.", "JOUR", "own", "a;b"]


@pytest.mark.parametrize(
    ("lost", "problem"),
    [(0, "line 8: .* start with TY"), (6, "line 1: .* end with ER"), (14, "line 9: .* cut short")],
)
def test_a_damaged_bibliography_is_refused_with_the_line(tmp_path, lost, problem):
    lines = (RECORDS[".ris"].format(1, "a", "b") * 2).splitlines(keepends=True)
    del lines[lost or 8], lines[7 : 7 + (not lost)]
    with pytest.raises(InputError, match=problem):
        read_table(written(tmp_path / "in.ris", "".join(lines)))


@pytest.mark.parametrize("suffix", RECORDS)
@pytest.mark.slow
def test_no_record_goes_missing_in_silence(tmp_path, suffix):
    """Whatever is cut from a file, each mark that is left is read or named, or it is refused."""
    dice, read = random.Random(suffix), 0
    whole = "".join(RECORDS[suffix].format(at, f"zq{at}", dice.choice(TEXTS)) for at in range(6))
    for _ in range(150):
        at = dice.randrange(len(whole))
        content = whole[:at] + dice.choice(["", "\n", "x"]) + whole[at + dice.choice([0, 1, 9]) :]
        with suppress(InputError):
            table, _, said = opened(written(tmp_path / f"in{suffix}", content))
            shown = repr([*table.rows()]) + said
            assert all(f"zq{n}" in shown for n in range(6) if f"zq{n}" in content), content
            read += 1
    assert read > 75


def test_a_chat_has_a_row_for_each_message():
    table, texts, said = opened(EXPORTS / "whatsapp_android.txt")
    assert texts[-2:] == ["", "Two more things:\nthe driver was rude\nand the box was wet"]
    assert [row["author"] for row in table.rows()] == ["User 1", "User 2"] * 4
    assert "Skipped 2 lines" in said
    assert len(opened(EXPORTS / "whatsapp_android.txt", header_row=0)[1]) == 12


@pytest.mark.parametrize(
    "stamp",
    [
        "[14/03/2026, 09:10:05] ",
        "\u200e[3/14/26, 9:10:05\u202fPM] ",
        "14.03.26, 09:10 - ",
        "14/3/26 9:10 p. m. - ",
        "2026/3/14 下午9:10 - ",
    ],
)
def test_chats_of_other_phones_and_countries(tmp_path, stamp):
    content = "".join(f"{stamp}+44 7700 900123: {text}\n" for text in TEXTS)
    assert opened(written(tmp_path / "in.txt", content))[1] == TEXTS


@pytest.mark.parametrize(
    "record",
    ["@article{{lee,\n title={{{}}}\n}}\n", "%0 Book\n%T {}\n\n", "1\n0:01,5 --> 0:02,0\n{}\n\n"],
)
def test_other_records_are_refused_by_name(tmp_path, record):
    path = written(tmp_path / "in.txt", "".join(map(record.format, TEXTS)))
    with pytest.raises(InputError, match=r"BibTeX|EndNote|subtitles"):
        read_table(path)
    assert len([*read_table(path, header_row=0).rows()]) > len(TEXTS)


@pytest.mark.parametrize(
    ("record", "is_told"),
    [
        ("Customer: {}\nAgent: Sorry to hear that.\n", True),
        ("[09:10] Sam: {}\n[09:11] Al: Sorry.\n", True),
        ("Dear shop\n{}\n\n", True),
        ("{}\n\n", False),
        ("Complaint: {}\n", False),
    ],
)
def test_lines_that_seem_to_be_parts_of_records_get_a_notice(tmp_path, record, is_told):
    path = written(tmp_path / "in.txt", "".join(map(record.format, TEXTS)))
    assert ("records or a chat" in opened(path)[2]) == is_told


@pytest.fixture
def survey(tmp_path):
    day = datetime.date(2026, 3, 14)
    frame = pd.DataFrame({"id": range(6), "Q1": TEXTS, "area": [1, 2, 9] * 2, "day": [day] * 6})
    pyreadstat.write_sav(
        frame.assign(score=[0, 5, 7, 10, -99, None]),
        path := tmp_path / "in.sav",
        column_labels={"Q1": "What went wrong?"},
        variable_value_labels={
            "area": {1: "North", 2: "Süd", 9: "Refused"},
            "score": {0: "Not at all", 10: "Very", -99: "Refused"},
        },
        missing_ranges={"area": [9], "score": [-99]},
    )
    return path


def test_an_spss_file_with_its_labels(survey):
    table, texts, said = opened(survey)
    assert (texts, "'Q1' ('What went wrong?')" in said) == (TEXTS, True)
    assert opened(survey, "what went wrong")[1] == TEXTS
    assert [row["score"] for row in table.rows()] == [0, 5, 7, 10, None, None]
    sort_into(output := survey.with_suffix(".csv"), survey)
    assert grid_of(output)[1][:5] == ["0", TEXTS[0], "North", "2026-03-14", "0"]
    assert [row[2] for row in grid_of(output)[:4]] == ["area", "North", "Süd", "Refused"]
    assert len(opened(EXPORTS / "survey.sav")[1]) == 12


def test_an_spss_file_that_is_cut_short_is_refused(survey):
    data = survey.read_bytes()
    for end in range(10, len(data), 37):
        survey.write_bytes(data[:end])
        with pytest.raises(InputError):
            read_table(survey)


def test_the_limit_and_the_extra_of_spss(survey, monkeypatch):
    monkeypatch.setattr(spss, "_MAX_CELLS", 29)
    with pytest.raises(InputError, match=r"limit of 1 GB or 29 cells"):
        read_table(survey)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r'pip install "\.\[spss\]"'):
        read_table(survey)
