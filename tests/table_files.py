"""What the tests of reading and writing tables share. None of it needs a model."""

import csv
from pathlib import Path

import openpyxl
from conftest import FIXTURES

from sortal._io.messages import collecting_notices
from sortal._io.tables import read_table, read_texts, save_rows, text_columns

# Small files in the shapes that products export. Their texts are model-written.
EXPORTS = FIXTURES / "exports"
TEXTS = [
    "I was charged twice for one order.",
    "The parcel came a week late.",
    "My invoice shows the wrong amount.",
    "The courier never turned up.",
    "Please refund the extra fee on my bill.",
    "Tracking says delivered but nothing came.",
]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(path)
    return Path(path)


def saved(path, grid):
    """As a spreadsheet saves it, with every row as wide as the widest."""
    if path.suffix == ".xlsx":
        return workbook(path, Sheet=grid)
    width = max(map(len, grid))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writerows([*row, *[""] * (width - len(row))] if any(row) else [] for row in grid)
    return path


def grid_of(path):
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path, data_only=True).active.values
        return [["" if cell is None else cell for cell in row] for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [*csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ",")]


def opened(path, *columns, **options):
    """The table, its texts, and all that was said in reading them."""
    with collecting_notices() as notices:
        table = read_table(Path(path), expected=columns, **options)
        texts = [*read_texts(table, text_columns(table, columns, never=["predicted"]))]
    return table, texts, " ".join(notices)


def sort_into(output, path, *columns, keep_layout=False, **options):
    """Write what sorting would, with each text's first letters for its label."""
    table, texts, _ = opened(path, *columns, **options)
    rows = (
        row | {"predicted": text[:12] or None, "confidence": 0.5 if text else None}
        for row, text in zip(table.rows(), texts, strict=True)
    )
    with collecting_notices() as notices:
        names = [*table.columns, "predicted", "confidence"]
        save_rows(output, names, rows, table, keep_layout=keep_layout)
    return " ".join(notices)
