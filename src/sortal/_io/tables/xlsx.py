"""Excel workbooks. A formula is read as the value that was saved with it, and none is written."""

import datetime
import decimal
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.tables.cells import as_cell
from sortal._io.tables.layout import find_layout
from sortal._io.tables.sources import Source
from sortal._io.tables.table import MAX_COLUMNS, Row, Table, column_names

_MAX_ROWS, _MAX_CHARACTERS = 1_048_576, 32_767  # Excel's own
_MAX_UNPACKED, _MAX_CELLS = 1_000_000_000, 100_000_000
_JUDGED_ROWS = 20
_MAX_DIGITS = 10**15  # Excel rounds a longer number
# What XML cannot hold is written as _xHHHH_, and so is the _ of a text that looks like that.
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF])_")


def read_xlsx(source: Source) -> Table:
    types: dict[int, str] = {}
    try:
        with source.open() as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it drops
            grid = _grid(file, source, types)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever a broken file causes
        raise InputError(
            f"{source.path} is damaged, or is not an .xlsx workbook ({error!r:.80}). "
            "Open it in a spreadsheet, and save it again as .xlsx."
        ) from error
    # Empty columns on the left are a margin.
    left = min(
        (next(i for i, x in enumerate(row) if x is not None) for row in grid if row), default=0
    )
    grid = [row[left:] for row in grid]
    width = max(map(len, grid), default=1)
    head = [
        [" ".join(as_cell(x)[:200].replace('"', "'").split()) for x in row] for row in grid[:200]
    ]
    lines = ["\t".join(row + [""] * (width - len(row))) for row in head]
    layout = find_layout(["sep=", *lines], source.headings)
    start = layout.first_line - 1
    if titles := sum(map(bool, grid[:start])):
        notify(f"Skipped {counted(titles, 'row')} above the header of {source.path}.")
    has_header = bool(grid[start:]) and (layout.header is not None or width > 1)
    header = [as_cell(x).strip() for x in grid[start]] if has_header else ["text"]
    header += [f"column {at + 1}" for at in range(len(header), width)]
    columns = column_names([*header[:-1], header[-1] or f"column {width}"], source.path)

    def rows() -> Iterator[Row]:
        for cells in islice(grid, start + has_header, None):
            if cells or width == 1:
                yield dict(zip(columns, [*cells, *[None] * (width - len(cells))], strict=True))

    formats = {columns[at - left]: kind for at, kind in types.items()}
    return Table(source.path, columns, rows, ".xlsx", has_header, needs_bom=True, types=formats)


def _grid(file: BinaryIO, source: Source, types: dict[int, str]) -> list[list[Any]]:
    """The chosen sheet's values. `types` gets each column's number format."""
    import openpyxl

    if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > _MAX_UNPACKED:
        raise InputError(f"{source.path} unpacks to more than the limit of 1 GB. Save it as .csv.")
    book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    titles = [sheet.title for sheet in sheets]
    if (wanted := source.sheet) is not None:
        sheets = [x for x in book.worksheets if x.title.strip().lower() == wanted.strip().lower()]
        if not sheets:
            raise InputError(
                f"{source.path} has no sheet {wanted!r}. Give --sheet one of: {listed(titles)}."
            )
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly
    # A sheet with far fewer rows than another is a cover note, and is tried last.
    sizes = {x.title: sum(map(any, islice(x.values, _JUDGED_ROWS))) for x in sheets}
    for sheet in sorted(sheets, key=lambda x: 2 * sizes[x.title] < max(sizes.values())):
        grid, cells_read = [], 0
        for number, cells in enumerate(sheet.iter_rows()):
            if number >= _MAX_ROWS or (cells_read := cells_read + len(cells)) > _MAX_CELLS:
                raise InputError(
                    f"{source.path} is past the limit of {_MAX_ROWS:,} rows or "
                    f"{_MAX_CELLS:,} cells. Save it as .csv."
                )
            grid.append(_without_padding([_read(cell, at, types) for at, cell in enumerate(cells)]))
        if _without_padding(grid):
            if len(sheets) > 1:
                notify(
                    f"Reading the sheet {sheet.title!r}, of {listed(titles)}. Choose with --sheet."
                )
            return grid
    return []


def _without_padding(items: list[Any]) -> list[Any]:
    while items and items[-1] in (None, []):
        items.pop()
    return items


def _read(cell: Any, at: int, types: dict[int, str]) -> Any:
    if (value := cell.value) is None or isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if value else None
    shown = cell.number_format or "General"
    if type(value) is int and re.fullmatch("00+", shown):  # an id or a postcode
        return f"{value:0{len(shown)}}"
    if isinstance(value, datetime.datetime):
        return value if "h" in shown.lower() or value.time() != datetime.time() else value.date()
    if isinstance(value, int | float) and types.setdefault(at, shown) != shown:
        types[at] = "General"
    return value


def check_fits(columns: Sequence[str], rows: Iterable[Row]) -> None:
    for _ in _fitting(columns, rows):
        pass


def _fitting(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[list[Any]]:
    def too_much(what: str) -> InputError:
        return InputError(f"An .xlsx file cannot hold {what}. Write .csv, .jsonl or .parquet.")

    if len(columns) > MAX_COLUMNS:
        raise too_much(f"more than {MAX_COLUMNS:,} columns")
    yield list(columns)
    for number, row in enumerate(rows, 1):
        if number >= _MAX_ROWS:
            raise too_much(f"more than {_MAX_ROWS - 1:,} rows")
        values = [_storable(row.get(column)) for column in columns]
        for value in values:
            if (
                isinstance(value, str)
                and len(value) > _MAX_CHARACTERS // 2
                and len(value.encode("utf-16-le", "surrogatepass")) > 2 * _MAX_CHARACTERS
            ):
                raise too_much(
                    f"a cell of more than {_MAX_CHARACTERS:,} characters, as in row {number:,}"
                )
        yield values


def _storable(value: Any) -> Any:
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
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sortal")

    def cell(value: Any, shown: str | None = None) -> Any:
        if isinstance(value, str):
            text: Any = WriteOnlyCell(sheet)
            # Set directly, as openpyxl would take "=1" for a formula and cut an escaped text.
            text._value = _TO_ESCAPE.sub(lambda mark: f"_x{ord(mark[0]):04X}_", value)
            text.data_type = "s"
            return text
        if shown and type(value) in (int, float):
            value = WriteOnlyCell(sheet, value)
            value.number_format = shown
        return value

    lines = _fitting(columns, rows)
    first = list(islice(lines, 100))
    sheet.freeze_panes = "A2"
    for at, name in enumerate(columns):
        letter = get_column_letter(at + 1)
        shown = [*(as_cell(values[at]) for values in first), *like.choices.get(name, [])]
        sheet.column_dimensions[letter].width = min(80, 3 + max(map(len, shown)))
        if choices := like.choices.get(name):
            # On a sheet of their own, since a list in the rule itself is limited to 255 letters.
            store = book.create_sheet(f"choices{at}")
            store.sheet_state = "hidden"
            for choice in choices:
                store.append([cell(choice)])
            rule = DataValidation("list", f"{store.title}!$A$1:$A${len(choices)}", allow_blank=True)
            rule.add(f"{letter}2:{letter}{_MAX_ROWS}")
            sheet.data_validations.append(rule)
    formats = [like.types.get(name) if like.format == ".xlsx" else None for name in columns]
    try:
        for part in (first, lines):
            for values in part:
                sheet.append([*map(cell, values, formats)])
    except BaseException:
        sheet.close()  # or it complains when it is collected
        raise
    book.save(file)
