"""A copy of the user's workbook, with more columns on one sheet.

The new cells are put into the sheet's XML, and every other byte is left as it is. A library that
loads and saves a workbook would drop what it does not know, such as charts, and the values that
are saved with formulas.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

from sortal._io.messages import InputError, notify
from sortal._io.tables import properties
from sortal._io.tables.cells import as_cell
from sortal._io.tables.package import Area, Package, SheetPart, column_number
from sortal._io.tables.sheets import Placed
from sortal._io.tables.table import MAX_COLUMNS, Row, Table
from sortal._io.tables.xlsx import MARGIN, escaped, storable
from sortal._io.tables.xlsx_parts import (
    PREFIX,
    RANGE,
    Edits,
    column_letters,
    compile_element,
    find_cells,
    find_rows,
    get_attribute,
)
from sortal._io.tables.xlsx_ranges import widen_ranges

_MOST_WIDTH = 60  # of a new column, in characters
_COLUMN = compile_element("col")
_CONTENT = re.compile(rf"<{PREFIX}(?:f[\s/>]|v>[^<]|t[^<>/]*>[^<])")
_WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"


@dataclass(frozen=True)
class _Block:
    """The new cells, and where they go."""

    values: dict[int, list[Any]]  # by the number of the row, with the headings first
    headings: dict[int, str]  # by the number of the column, where an Excel table needs these
    area: Area
    prefix: str  # of the sheet's elements


def write_copy(
    package: Package,
    sheet: SheetPart,
    placed: Placed,
    shows_sheet: bool,
    file: BinaryIO,
    added: Sequence[str],
    rows: Iterable[Row],
    like: Table,
) -> None:
    """With `shows_sheet`, the copy opens on this sheet, which is its first."""
    xml = package.archive.read(sheet.part).decode()
    top = placed.layout.header_row
    values: dict[int, list[Any]] = {top: list(added)}
    for number, row in zip(placed.numbers, rows, strict=True):
        values[number] = [storable(row.get(name)) for name in added]
    first = _find_free_column(xml, range(top, max(values) + 1), placed.places.stop)
    prefix = re.search(rf"<({PREFIX})sheetData\b", xml)
    results = Area(first, top, first + len(added) - 1, max(values))
    if results.right > MAX_COLUMNS:
        raise InputError(
            f"The sheet {sheet.name!r} has no room for the new columns. Write .csv instead."
        )
    edits = Edits(package)
    headings = widen_ranges(edits, sheet, placed, results, added)
    block = _Block(values, headings, results, prefix[1] if prefix else "")
    edits[sheet.part] = _insert_block(edits[sheet.part], block)
    if shows_sheet:
        _show_first_sheet(edits)
    _drop_what_cannot_be_kept(edits, placed)
    provenance = like.provenance()
    if provenance:
        _record_provenance(edits, provenance)
    edits.save(file)


def _find_free_column(xml: str, numbers: range, used: int) -> int:
    """Past formulas that show nothing, and merged cells, as well as past the table."""
    for number, row in find_rows(xml):
        if number in numbers:
            held = (at for at, x in find_cells(row) if at > used and _CONTENT.search(x[2] or ""))
            used = max(held, default=used)
    for area in re.finditer(rf"<{PREFIX}mergeCell\s+{RANGE}", xml):
        if int(area[2]) < numbers.stop and int(area[4] or area[2]) >= numbers.start:
            used = max(used, column_number(area[3] or area[1]))
    return used + 1


def _insert_block(xml: str, block: _Block) -> str:
    pieces = []
    end = 0
    previous = 0
    x = block.prefix
    for number, row in find_rows(xml):
        pieces.append(xml[end : row.start()])
        for absent in range(previous + 1, number):  # an empty text of a lone column
            cells = "".join(_make_cells(block, absent, {}).values())
            if cells:
                pieces.append(f'<{x}row r="{absent}">{cells}</{x}row>')
        pieces.append(_extend_row(row, number, block) if number in block.values else row[0])
        end = row.end()
        previous = number
    pieces[0] = _set_widths(pieces[0], block)

    def restate_size(area: re.Match[str]) -> str:
        right = max(block.area.right, column_number(area[4] or area[2]))
        return f'{area[1]}ref="{area[2]}{area[3]}:{column_letters(right)}{previous}"'

    pieces[0] = re.sub(rf"(<{x}dimension\s+){RANGE}", restate_size, pieces[0])
    return "".join([*pieces, xml[end:]])


def _extend_row(row: re.Match[str], number: int, block: _Block) -> str:
    old = dict(find_cells(row))
    # A new cell keeps the format that its place had, and a heading looks like the one before it.
    styles = {at: get_attribute(cell[1], "s") for at, cell in old.items() if at >= block.area.left}
    if number == block.area.top:
        model = max((at for at in old if at < block.area.left), default=0)
        style = get_attribute(old[model][1], "s") if model else ""
        styles = dict.fromkeys(
            [*block.headings, *range(block.area.left, block.area.right + 1)], style
        )
    cells = {at: cell[0] for at, cell in old.items()} | _make_cells(block, number, styles)
    attributes = re.sub(r'\sspans="[^"]*"', "", row[1])  # a hint, which would now be wrong
    content = "".join(cells[at] for at in sorted(cells))
    return f"<{block.prefix}row{attributes}>{content}</{block.prefix}row>"


def _make_cells(block: _Block, number: int, styles: dict[int, str]) -> dict[int, str]:
    cells = {}
    x = block.prefix
    values = dict(enumerate(block.values.get(number, ()), block.area.left))
    if number == block.area.top:
        values |= block.headings
    for at, value in values.items():
        if value is None:
            continue
        if isinstance(value, int | float):
            kind = "b" if isinstance(value, bool) else "n"
            content = f"<{x}v>{int(value) if kind == 'b' else as_cell(value)}</{x}v>"
        else:
            kind = "inlineStr"
            text = escape(escaped(as_cell(value)))
            content = f'<{x}is><{x}t xml:space="preserve">{text}</{x}t></{x}is>'
        # A number could take a format, such as that of a date, which would hide what it is.
        style = f' s="{styles[at]}"' if styles.get(at) and kind == "inlineStr" else ""
        cells[at] = f'<{x}c r="{column_letters(at)}{number}"{style} t="{kind}">{content}</{x}c>'
    return cells


def _set_widths(head: str, block: _Block) -> str:
    """The new columns are shown, and wide enough, whatever range of columns they fall in."""
    x = block.prefix
    spans = []
    for column in _COLUMN.finditer(head):
        low, high = (int(get_attribute(column[1], end)) for end in ("min", "max"))
        rest = re.sub(r"""\s(min|max)=["']\d+["']""", "", column[1])
        spans += [
            (low, min(high, block.area.left - 1), rest),
            (max(low, block.area.right + 1), high, rest),
        ]
    for at, cells in enumerate(zip(*block.values.values(), strict=True), block.area.left):
        width = min(_MOST_WIDTH, MARGIN + max(len(as_cell(cell)) for cell in cells))
        spans.append((at, at, f' width="{width}" customWidth="1"'))
    columns = "".join(
        f'<{x}col min="{low}" max="{high}"{rest}/>'
        for low, high, rest in sorted(spans)
        if low <= high
    )
    before, start, after = compile_element("cols").sub("", head).partition(f"<{x}sheetData")
    return f"{before}<{x}cols>{columns}</{x}cols>{start}{after}"


def _show_first_sheet(edits: Edits) -> None:
    """Programs read the sheet that a workbook opens on."""
    book = edits.package.workbook
    edits[book], changed = re.subn(r'\sactiveTab="[1-9]\d*"', "", edits[book])
    for other in edits.package.sheets[1:] if changed else ():
        # A sheet that stayed selected would be edited along with the first.
        xml, selected = re.subn(r'(<[^<>]*)\stabSelected="(1|true)"', r"\1", edits[other.part])
        if selected:
            edits[other.part] = xml


def _drop_what_cannot_be_kept(edits: Edits, placed: Placed) -> None:
    names = edits.package.archive.namelist()
    types = "[Content_Types].xml"
    # A template, or a workbook with macros, becomes a plain one.
    edits[types] = re.sub(r"application/[\w.-]+\.main\+xml", _WORKBOOK_TYPE, edits[types])
    for mark, what in (
        ("vbaProject", "macros, which an .xlsx file cannot hold"),
        ("_xmlsignatures", "digital signature, which is only of the original"),
    ):
        parts = {name for name in names if mark in name}
        if parts:
            notify(f"The copy of {placed.table.path} is without its {what}.")
            edits.dropped |= parts
            for index in (types, *(name for name in names if name.endswith(".rels"))):
                edits[index] = re.sub(rf"<\w+\s[^>]*{mark}[^>]*/>", "", edits[index])


def _record_provenance(edits: Edits, provenance: str) -> None:
    part = properties.find_part(edits.package)
    edits[part or properties.PART] = properties.replace_provenance(edits.package, provenance)
    if part:
        return
    entries = {
        "[Content_Types].xml": f'Override PartName="/{properties.PART}" '
        f'ContentType="{properties.CONTENT_TYPE}"',
        "_rels/.rels": f'Relationship Id="rIdSortal" Type="{properties.LINK_TYPE}" '
        f'Target="{properties.PART}"',
    }
    for index, entry in entries.items():
        if properties.PART not in edits[index]:
            edits[index] = re.sub(rf"</({PREFIX})\w+>\s*$", rf"<\1{entry}/>\g<0>", edits[index])
