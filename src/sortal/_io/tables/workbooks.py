"""Reading workbooks. A formula is read as the value that was saved with it."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

from sortal._io.messages import InputError, Notice, counted, notify
from sortal._io.tables.cells import without_needless_point
from sortal._io.tables.package import Package, Size
from sortal._io.tables.properties import read_provenance
from sortal._io.tables.sheet_choice import choose_sheet
from sortal._io.tables.sheets import MAX_CELLS, Sheet, read_sheet, too_large
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Original, Table
from sortal._io.tables.xlsx_copy import write_copy

ZIP = b"PK\3\4"  # how xlsx, xlsb and ods begin
OLDER_OFFICE = b"\xd0\xcf\x11\xe0"  # xls, and any workbook with a password
_MAX_UNPACKED = 1_000_000_000
# What XML cannot hold is written as _xHHHH_, and so is the _ of a text that looks like that.
_ESCAPED = re.compile("_x((?i:00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF]))_")


def read_workbook(source: Source) -> Table:
    """Its contents tell its format, whatever it is called."""
    if source.size() > _MAX_UNPACKED:
        raise InputError(f"{source.path} is past the limit of 1 GB. Save it as .csv.")
    data = source.head(-1)
    try:
        if data.startswith(OLDER_OFFICE):
            return _read_with_calamine(data, source)
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > _MAX_UNPACKED:
            raise InputError(
                f"{source.path} unpacks to more than the limit of 1 GB. Save it as .csv."
            )
        package = Package(data)
        names = {member.filename for member in members}
        _check_is_workbook(package, names, source)
        if names & {"content.xml", "xl/workbook.bin"} or package.is_strict:
            return _read_with_calamine(data, source)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it drops
            return _read_xlsx(data, package, source)
    except (InputError, Notice, MemoryError, KeyboardInterrupt, SystemExit):
        raise  # a notice is raised where the caller has made warnings errors
    except BaseException as error:  # whatever a broken file causes, and Rust's panics
        if type(error).__name__ == "PasswordError":
            raise InputError(f"{source.path} has a password. Save it without one.") from error
        # calamine refuses an ods with too many cells itself, and does not say why.
        large = f"is past the limit of {MAX_CELLS:,} cells, " if source.suffix == ".ods" else ""
        raise InputError(
            f"{source.path} is damaged, {large}has a password, or is not a workbook. "
            "Open it in a spreadsheet, and save it again as a plain .xlsx."
        ) from error


def _check_is_workbook(package: Package, names: set[str], source: Source) -> None:
    """Other documents are zip archives too."""
    kind = package.archive.read("mimetype") if "mimetype" in names else b""
    if package.workbook.startswith(("word/", "ppt/")) or (kind and b"spreadsheet" not in kind):
        raise InputError(
            f"{source.path} is a document or a presentation, and not a table. Save it as .txt, "
            "with a text on each line, or paste its table into a spreadsheet."
        )
    if not names & {"content.xml", "[Content_Types].xml", package.workbook}:
        raise InputError(
            f"{source.path} is a zip archive, and not a workbook. Unpack it, and give a file or "
            "a folder that is in it."
        )


def _read_with_calamine(data: bytes, source: Source) -> Table:
    """xls, xlsb, ods, and the Strict Open XML in which openpyxl finds no sheets."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def rows(name: str) -> Iterator[list[Any]]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
            raise too_large(source)
        return (list(map(_convert_cell, row)) for row in sheet.to_python(skip_empty_area=False))

    sheets = [
        Sheet(each.name, each.visible == SheetVisibleEnum.Visible, partial(rows, each.name))
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet
    ]
    table = read_sheet(choose_sheet(sheets, source), sheets, source).table
    obstacle = "only an ordinary Excel workbook can be copied. Save it as .xlsx first"
    return replace(table, original=Original(table.columns, lambda *_: None, obstacle=obstacle))


def _convert_cell(value: Any) -> Any:
    return None if value == "" else without_needless_point(value)


def _read_xlsx(data: bytes, package: Package, source: Source) -> Table:
    import openpyxl

    parts = {part.name: part for part in package.sheets}

    @cache
    def measure_sheet(name: str) -> Size:
        size = package.size_of(parts[name], MAX_CELLS)
        if size.cells > MAX_CELLS:
            raise too_large(source)
        return size

    # Before openpyxl opens the book, since it parses the whole of a sheet that states no size.
    wanted = (source.sheet or "").strip().lower()
    for name, part in parts.items():
        is_likely = name.strip().lower() == wanted if wanted else part.is_visible
        if is_likely:
            measure_sheet(name)
            break
    book = openpyxl.load_workbook(
        io.BytesIO(data), read_only=True, data_only=True, keep_links=False
    )
    formats: dict[int, str] = {}

    def rows(sheet: Any) -> Iterator[list[Any]]:
        formats.clear()
        sheet.reset_dimensions()  # some programs state them wrongly
        for cells in sheet.iter_rows():
            yield [
                None if cell.value is None else _read_cell(cell, at, formats)
                for at, cell in enumerate(cells)
            ]

    sheets = [Sheet(x.title, x.sheet_state == "visible", partial(rows, x)) for x in book.worksheets]
    chosen = choose_sheet(sheets, source)
    unsaved = measure_sheet(chosen.name).unsaved_formulas
    if unsaved:
        notify(
            f"{source.path} has {counted(unsaved, 'formula')} with no saved value, read as empty. "
            "If you need the values, open it in a spreadsheet and save it."
        )
    totals = {
        each.area.bottom: each.area
        for each in package.tables_on(parts[chosen.name])
        if each.totals_rows
    }
    placed = read_sheet(replace(chosen, totals=totals), sheets, source)
    table = placed.table
    # Programs look for the table in the top left corner of the first sheet.
    is_first = chosen.name == package.sheets[0].name
    is_default = is_first and table.header_row == 1 and placed.places.start == 0
    obstacle = "" if table.has_header else "it has no header row for the new headings. Add one"
    copy = partial(write_copy, package, parts[chosen.name], placed, is_default)
    types = {
        name: formats[at]
        for name, at in zip(table.columns, placed.places, strict=True)
        if formats.get(at, "General") != "General"
    }
    original = Original(table.columns, copy, is_default, obstacle)
    return replace(
        table, types=types, original=original, provenance=partial(read_provenance, package)
    )


def _read_cell(cell: Any, at: int, formats: dict[int, str]) -> Any:
    """`formats` gets the number format of each column that has just one."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) or None
    shown = cell.number_format or "General"
    if type(value) is int and re.fullmatch("00+", shown):  # an id or a postcode
        return f"{value:0{len(shown)}}"
    if formats.setdefault(at, shown) != shown:
        formats[at] = "General"
    if isinstance(value, datetime.datetime):
        return value if "h" in shown.lower() or value.time() != datetime.time() else value.date()
    return value
