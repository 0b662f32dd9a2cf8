"""Codebooks as people keep them, and true labels as other programs write them."""

import pytest
from table_files import EXPORTS, grid_of, saved, workbook

from sortal import InputError, Label, Notice
from sortal._io.messages import collecting_notices
from sortal._text.labels import gather
from sortal._text.labels.files import read_labels
from sortal._text.labels.gold import Spellings
from sortal._text.labels.writing import as_entry

MONEY, PARCELS = "Charges, invoices and refunds", "Late or lost parcels"


def read(path):
    """The fields that each label has, and all that was said."""
    with collecting_notices() as notices:
        entries = [as_entry(label) for label in gather(path)]
    return [{k: v for k, v in x.items() if v is not False} for x in entries], " ".join(notices)


def codebook(tmp_path, text, suffix=".csv"):
    return read(saved(tmp_path / f"codes{suffix}", [x.split("/") for x in text.split("\n")]))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".txt"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("codebook", {"name": "Billing", "examples": ["I paid twice"], "code": "1"}),
        ("codebook_category_code", {"name": "billing", "group": "Money"}),
        ("codebook_code_definition", {"name": "billing", "examples": ["I paid twice"]}),
    ],
)
def test_a_codebook_in_any_format_and_order(tmp_path, name, first, order, suffix):
    grid = [row[::order] for row in grid_of(EXPORTS / f"{name}.csv")]
    path = saved(tmp_path / f"in{suffix.replace('.txt', '.tsv')}", grid)
    entries, said = read(path.rename(path.with_suffix(suffix)))
    assert (entries[0], len(entries)) == (first | {"description": MONEY}, len(grid) - 1)
    assert "Ignored" not in said


@pytest.mark.parametrize("suffix", [".txt", ".tsv"])
def test_codes_with_memos_and_no_header(tmp_path, suffix):
    path = tmp_path / f"codes{suffix}"
    path.write_text((EXPORTS / "codes_with_memos.txt").read_text() + "login\n")
    assert read(path)[0] == [
        {"name": "billing", "description": MONEY},
        {"name": "delivery", "description": PARCELS, "group": "shipping"},
        {"name": "login"},
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Theme/Code name/No.\nMoney/fees/7\nMoney/tax/8", {"group": "Money", "code": "8"}),
        ("Theme/Subtheme/Code\nA/Money/fees\nA/Money/tax", {"group": "Money"}),
        ("Code/Sub-code\nMoney/fees\nMoney/tax", {"group": "Money"}),
        ("Code/Label\nFEE/fees\nTAX/tax", {"code": "TAX"}),
        ("Category/Code\nfees/1\ntax/2", {"code": "2"}),
        ("Code/Description\n1/fees\n2/tax", {"code": "2"}),
        ("Net/Code/Description\nMoney/1/fees\nMoney/2/tax", {"group": "Money", "code": "2"}),
        ("Category/Code\nMoney/fees\n/tax", {"group": "Money"}),
        ("Category/Code\nMoney/\n/fees\n/tax", {"group": "Money"}),
        ("ID/Name/Parent ID\n1/Money/\n2/fees/1\n3/tax/1", {"group": "Money", "code": "3"}),
        ("Code/Memo\nMoney/\nMoney > fees/\nMoney > tax/", {"group": "Money"}),
        ("Code/Key words\nfees/\ntax/VAT; duty", {"keywords": ["VAT", "duty"]}),
        ("Code/Example 1/Example 2\nfees//\ntax/a/b", {"examples": ["a", "b"]}),
        ("Sujet/Definition\nfees/Extra\ntax/VAT", {"description": "VAT"}),
        ("Our codebook\n\nCode/Definition\nfees/Extra\ntax/VAT", {"description": "VAT"}),
        ("name/group\nfees/Money\ntax/", {}),
        ("Code\nfees\ntax", {}),
    ],
)
def test_the_shapes_of_codebooks(tmp_path, text, expected):
    entries, _ = codebook(tmp_path, text)
    assert ([x["name"] for x in entries], entries[1]) == (
        ["fees", "tax"],
        {"name": "tax"} | expected,
    )


def test_a_column_that_is_not_used_is_named(tmp_path):
    text = "Code/When not to use/Counter-examples/Owner\nfees/Tax/VAT/Sam\ntax/Fees/Extra/Al"
    entries, said = codebook(tmp_path, text)
    assert entries == [{"name": "fees"}, {"name": "tax"}]
    assert "Ignored 'When not to use', 'Counter-examples', 'Owner'" in said


def test_two_columns_that_could_be_the_labels(tmp_path):
    with pytest.raises(InputError, match=r"'Category', 'Topic'.*call that one 'name'"):
        codebook(tmp_path, "Category/Topic\nfees/Extra\ntax/VAT")
    assert codebook(tmp_path, "Category/name\nfees/Extra\ntax/VAT")[0][0]["name"] == "Extra"


def test_with_no_header_a_definition_is_not_taken_for_the_name(tmp_path):
    (path := tmp_path / "codes.txt").write_text(f"{MONEY}\tbilling\n{PARCELS}\tdelivery\n")
    with pytest.raises(InputError, match="Add a first row that names the columns"):
        read(path)
    path.write_text(f"description\tname\n{path.read_text()}")
    assert [x["name"] for x in read(path)[0]] == ["billing", "delivery"]


def test_the_fence_around_a_list_from_a_chat_is_no_label(tmp_path):
    (path := tmp_path / "codes.txt").write_text("```text\nfees\ntax\n```\n")
    assert read(path)[0] == [{"name": "fees"}, {"name": "tax"}]


def test_other_alone_in_its_category_is_the_catch_all_of_all(tmp_path):
    entries, _ = codebook(tmp_path, "Category/Label\nMoney/fees\nMoney/tax\nMisc/Other")
    assert entries[-1] == {"name": "Other", "other": True}


def test_a_text_file_has_a_header_only_if_it_evidently_does(tmp_path):
    (path := tmp_path / "codes.txt").write_text("description\tThe listing was wrong\nfees\n")
    assert [x["name"] for x in read(path)[0]] == ["description", "fees"]
    path.write_text("Code;Definition\nfees;Extra\ntax;VAT\n")
    assert [x["name"] for x in read(path)[0]] == ["fees", "tax"]


def test_a_list_of_names_may_have_one_that_is_a_heading_elsewhere(tmp_path):
    entries, _ = codebook(tmp_path, "price\ndescription\nsize")
    assert [x["name"] for x in entries] == ["description", "price", "size"]


def test_the_codebook_among_other_sheets(tmp_path):
    answers = [["id", "text"], *([at, f"I was charged {at} times for it."] for at in range(9))]
    codes = grid_of(EXPORTS / "codebook.csv")
    assert len(read(workbook(tmp_path / "in.xlsx", Data=answers, Codes=codes))[0]) == 3


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_an_uploaded_codebook_is_read_and_called_by_the_users_name(tmp_path, suffix):
    path = saved(tmp_path / f"upload{suffix}", [["Code", "Owner"], ["fees", "Sam"], ["tax", "Al"]])
    with pytest.warns(Notice, match=f"Ignored 'Owner' in mine{suffix}"):
        assert read_labels(path, f"mine{suffix}") == [Label("fees"), Label("tax")]


LABELS = [Label("billing", code="1"), Label("delivery", code="2"), Label("C#"), Label("a, b")]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[(x, [0, 1]) for x in ("[billing, delivery]", "['billing', 'delivery']", "1|2")],
        *[(x, [0, 1]) for x in ("['billing' 'delivery']", "billing#delivery", "[1, 2]")],
        *[(x, [0, 1]) for x in ("{billing,delivery}", "billing; delivery")],
        *[(x, [0]) for x in ("[billing]", "('billing',)", 1.0)],
        ("C#", [2]),
        ("C##billing", [2, 0]),
        ("[a, b, C#]", [3, 2]),
        ("['a, b']", [3]),
        ("[]", []),
    ],
)
def test_gold_as_other_programs_write_it(cell, expected):
    assert Spellings(LABELS).positions(cell, 1, multi_label=True) == expected


def test_an_unknown_name_in_a_list_is_the_one_named():
    with pytest.raises(InputError, match="'refund' is not a known label"):
        Spellings(LABELS).positions("billing#refund", 1, multi_label=True)
