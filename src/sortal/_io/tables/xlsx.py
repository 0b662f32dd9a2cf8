"""Writing a new Excel workbook. Texts are text cells, and no formula is written."""

import datetime
import decimal
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

from sortal._io.messages import InputError
from sortal._io.tables.cells import as_cell
from sortal._io.tables.properties import as_properties
from sortal._io.tables.sheets import MAX_ROWS
from sortal._io.tables.table import MAX_COLUMNS, Row, Table
from sortal._io.tables.xlsx_parts import column_letters

_MAX_CHARACTERS = 32_767  # Excel's own
_MAX_DIGITS = 10**15  # Excel rounds a longer number
_MEASURED_ROWS = 100  # the columns are made wide enough for these
_MOST_WIDTH = 80  # of a column, in characters
MARGIN = 3  # characters of room beside a column's longest cell
# What XML cannot hold is written as _xHHHH_, and so is the _ of a text that looks like that.
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda mark: f"_x{ord(mark[0]):04X}_", text)


def check_fits(columns: Sequence[str], rows: Iterable[Row]) -> None:
    for _ in _convert_within_limits(columns, [list(columns)], rows):
        pass


def _convert_within_limits(
    columns: Sequence[str], header: list[list[str]], rows: Iterable[Row]
) -> Iterator[list[Any]]:
    def too_much(what: str) -> InputError:
        return InputError(f"An .xlsx file cannot hold {what}. Write .csv, .jsonl or .parquet.")

    if len(columns) > MAX_COLUMNS:
        raise too_much(f"more than {MAX_COLUMNS:,} columns")
    yield from ([cell or None for cell in line] for line in header)
    for number, row in enumerate(rows, 1):
        if number + len(header) > MAX_ROWS:
            raise too_much(f"more than {MAX_ROWS - len(header):,} rows")
        values = [storable(row.get(column)) for column in columns]
        if any(map(_is_too_long, values)):
            raise too_much(
                f"a cell of more than {_MAX_CHARACTERS:,} characters, as in row {number:,}"
            )
        yield values


def _is_too_long(value: object) -> bool:
    """Excel counts in UTF-16, where an emoji is two characters."""
    if not isinstance(value, str) or len(value) <= _MAX_CHARACTERS // 2:
        return False
    return len(value.encode("utf-16-le", "surrogatepass")) > 2 * _MAX_CHARACTERS


def storable(value: Any) -> Any:
    """The value if Excel holds it exactly, and otherwise its text."""
    if isinstance(value, float):
        kept = math.isfinite(value)
    elif isinstance(value, int):
        kept = abs(value) < _MAX_DIGITS
    elif isinstance(value, decimal.Decimal):
        kept = value.is_finite() and 10 ** len(value.as_tuple().digits) <= _MAX_DIGITS
    else:
        kept = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
        kept &= getattr(value, "tzinfo", None) is None and getattr(value, "year", 2000) > 1900
    return value if kept else as_cell(value) or None


def write_xlsx(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.packaging.custom import StringProperty

    book: Any = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sortal")

    def make_cell(value: Any, number_format: str | None = None) -> Any:
        if isinstance(value, str):
            text: Any = WriteOnlyCell(sheet)
            # Set directly, as openpyxl would take "=1" for a formula and cut an escaped text.
            text._value = escaped(value)
            text.data_type = "s"
            return text
        if number_format and type(value) in (int, float, datetime.date, datetime.datetime):
            value = WriteOnlyCell(sheet, value)
            value.number_format = number_format
        return value

    header = like.header_for(columns)
    lines = _convert_within_limits(columns, header, rows)
    first = list(islice(lines, _MEASURED_ROWS))
    sheet.freeze_panes = f"A{len(header) + 1}"
    for at, name in enumerate(columns):
        choices = like.choices.get(name, [])
        longest = max(map(len, [*(as_cell(values[at]) for values in first), *choices]))
        sheet.column_dimensions[column_letters(at + 1)].width = min(_MOST_WIDTH, longest + MARGIN)
        if choices:
            _add_drop_down(sheet, at, [make_cell(choice) for choice in choices])
    formats = [like.types.get(name) if like.format == ".xlsx" else None for name in columns]
    try:
        for values in chain(first, lines):
            sheet.append(list(map(make_cell, values, formats)))
    except BaseException:
        sheet.close()  # or it complains when it is collected
        raise
    provenance = like.provenance()
    if provenance:
        for name, value in as_properties(provenance).items():
            book.custom_doc_props.append(StringProperty(name, value))
    book.save(file)


def _add_drop_down(sheet: Any, at: int, choices: list[Any]) -> None:
    """They go on a hidden sheet, since a list in the rule itself is limited to 255 letters."""
    from openpyxl.worksheet.datavalidation import DataValidation

    store = sheet.parent.create_sheet(f"choices{at}")
    store.sheet_state = "hidden"
    for choice in choices:
        store.append([choice])
    rule = DataValidation("list", f"{store.title}!$A$1:$A${len(choices)}", allow_blank=True)
    letter = column_letters(at + 1)
    rule.add(f"{letter}2:{letter}{MAX_ROWS}")
    sheet.data_validations.append(rule)
