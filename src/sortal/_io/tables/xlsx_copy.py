"""A copy of the user's workbook, with more columns on one sheet.

The new cells are put into the sheet's XML, and every other byte is left as it is. A library that
loads and saves a workbook would drop what it does not know, such as charts, and the values that
are saved with formulas.
"""

import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO
from xml.sax.saxutils import escape, quoteattr

from sortal._io.messages import InputError, notify
from sortal._io.tables import properties
from sortal._io.tables.cells import as_cell
from sortal._io.tables.package import Package, SheetPart, column_number
from sortal._io.tables.sheets import Placed
from sortal._io.tables.table import MAX_COLUMNS, Row, Table
from sortal._io.tables.xlsx import escaped, storable

_PREFIX = r"(?:\w+:)?"  # some programs write <x:row>
_RANGE = r'\bref="\$?([A-Z]+)\$?(\d+)(?::\$?([A-Z]+)\$?(\d+))?"'
_MOST_WIDTH = 60  # of a new column, in characters
_WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"


def _element(name: str) -> re.Pattern[str]:
    """Its groups are the attributes, and the content if it has any."""
    return re.compile(
        rf"<{_PREFIX}{name}(?=[\s/>])([^>]*?)(?:/>|>(.*?)</{_PREFIX}{name}>)", re.DOTALL
    )


_ROW, _CELL, _COLUMN = _element("row"), _element("c"), _element("col")
_CONTENT = re.compile(rf"<{_PREFIX}(?:f[\s/>]|v>[^<]|t[^<>/]*>[^<])")


def _attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""(?:^|\s){name}=["']([^"']*)""", attributes)
    return found[1] if found else ""


def _letters(number: int) -> str:
    from openpyxl.utils import get_column_letter

    return get_column_letter(number)


def _rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for row in _ROW.finditer(xml):
        yield (number := int(float(_attribute(row[1], "r") or number + 1))), row


def _cells(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for cell in _CELL.finditer(row[2] or ""):
        letters = _attribute(cell[1], "r").rstrip("0123456789")
        yield (number := column_number(letters) or number + 1), cell


@dataclass(frozen=True)
class _Block:
    """The new cells, and where they go."""

    names: Sequence[str]
    values: dict[int, list[Any]]  # by the number of the row, with the headings first
    top: int
    first: int  # the number of the first new column
    prefix: str  # of the sheet's elements

    @property
    def last(self) -> int:
        return self.first + len(self.names) - 1

    def adjoins(self, area: re.Match[str]) -> bool:
        """Whether a range starts in the header, and ends just before the new columns."""
        return int(area[2]) == self.top and column_number(area[3] or area[1]) == self.first - 1

    def widened(self, area: re.Match[str]) -> str:
        return f'ref="{area[1]}{area[2]}:{_letters(self.last)}{area[4] or area[2]}"'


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
    xml, top = package.archive.read(sheet.part).decode(), placed.layout.header_row
    values: dict[int, list[Any]] = {top: list(added)}
    for number, row in zip(placed.numbers, rows, strict=True):
        values[number] = [storable(row.get(name)) for name in added]
    first = _first_free_column(xml, range(top, max(values) + 1), placed.places.stop)
    prefix = re.search(rf"<({_PREFIX})sheetData\b", xml)
    block = _Block(added, values, top, first, prefix[1] if prefix else "")
    if block.last > MAX_COLUMNS:
        raise InputError(
            f"The sheet {sheet.name!r} has no room for the new columns. Write .csv instead."
        )
    edits = _Edits(package)
    edits[sheet.part] = _with_block(xml, block)
    _widen_filters(edits, sheet, block)
    if shows_sheet:
        _show_first_sheet(edits)
    _drop_what_cannot_be_kept(edits, placed)
    if provenance := like.provenance():
        _record_provenance(edits, provenance)
    edits.save(file)


def _first_free_column(xml: str, numbers: range, used: int) -> int:
    """Past formulas that show nothing, and merged cells, as well as past the table."""
    for number, row in _rows(xml):
        if number in numbers:
            held = (at for at, x in _cells(row) if at > used and _CONTENT.search(x[2] or ""))
            used = max(held, default=used)
    for area in re.finditer(rf"<{_PREFIX}mergeCell\s+{_RANGE}", xml):
        if int(area[2]) < numbers.stop and int(area[4] or area[2]) >= numbers.start:
            used = max(used, column_number(area[3] or area[1]))
    return used + 1


def _with_block(xml: str, block: _Block) -> str:
    pieces, end, previous, x = [], 0, 0, block.prefix
    for number, row in _rows(xml):
        pieces.append(xml[end : row.start()])
        for absent in range(previous + 1, number):  # an empty text of a lone column
            if cells := "".join(_new_cells(block, absent, {}).values()):
                pieces.append(f'<{x}row r="{absent}">{cells}</{x}row>')
        pieces.append(_extended_row(row, number, block) if number in block.values else row[0])
        end, previous = row.end(), number
    pieces[0] = _with_widths(pieces[0], block)

    def stated_size(area: re.Match[str]) -> str:
        right = max(block.last, column_number(area[4] or area[2]))
        return f'{area[1]}ref="{area[2]}{area[3]}:{_letters(right)}{previous}"'

    pieces[0] = re.sub(rf"(<{x}dimension\s+){_RANGE}", stated_size, pieces[0])
    return "".join([*pieces, xml[end:]])


def _extended_row(row: re.Match[str], number: int, block: _Block) -> str:
    old = dict(_cells(row))
    # A new cell keeps the format that its place had, and a heading looks like the one before it.
    styles = {at: _attribute(cell[1], "s") for at, cell in old.items() if at >= block.first}
    if number == block.top:
        model = max((at for at in old if at < block.first), default=0)
        style = _attribute(old[model][1], "s") if model else ""
        styles = dict.fromkeys(range(block.first, block.last + 1), style)
    cells = {at: cell[0] for at, cell in old.items()} | _new_cells(block, number, styles)
    attributes = re.sub(r'\sspans="[^"]*"', "", row[1])  # a hint, which would now be wrong
    content = "".join(cells[at] for at in sorted(cells))
    return f"<{block.prefix}row{attributes}>{content}</{block.prefix}row>"


def _new_cells(block: _Block, number: int, styles: dict[int, str]) -> dict[int, str]:
    cells, x = {}, block.prefix
    for at, value in enumerate(block.values.get(number, ()), block.first):
        if value is None:
            continue
        if isinstance(value, int | float):
            kind = "b" if isinstance(value, bool) else "n"
            content = f"<{x}v>{int(value) if kind == 'b' else as_cell(value)}</{x}v>"
        else:
            kind, text = "inlineStr", escape(escaped(as_cell(value)))
            content = f'<{x}is><{x}t xml:space="preserve">{text}</{x}t></{x}is>'
        # A number could take a format, such as that of a date, which would hide what it is.
        style = f' s="{styles[at]}"' if styles.get(at) and kind == "inlineStr" else ""
        cells[at] = f'<{x}c r="{_letters(at)}{number}"{style} t="{kind}">{content}</{x}c>'
    return cells


def _with_widths(head: str, block: _Block) -> str:
    """The new columns are shown, and wide enough, whatever range of columns they fall in."""
    x, spans = block.prefix, []
    for column in _COLUMN.finditer(head):
        low, high = (int(_attribute(column[1], end)) for end in ("min", "max"))
        rest = re.sub(r"""\s(min|max)=["']\d+["']""", "", column[1])
        spans += [(low, min(high, block.first - 1), rest), (max(low, block.last + 1), high, rest)]
    for at, cells in enumerate(zip(*block.values.values(), strict=True), block.first):
        width = min(_MOST_WIDTH, 3 + max(len(as_cell(cell)) for cell in cells))
        spans.append((at, at, f' width="{width}" customWidth="1"'))
    columns = "".join(
        f'<{x}col min="{low}" max="{high}"{rest}/>'
        for low, high, rest in sorted(spans)
        if low <= high
    )
    before, start, after = _element("cols").sub("", head).partition(f"<{x}sheetData")
    return f"{before}<{x}cols>{columns}</{x}cols>{start}{after}"


class _Edits(dict[str, str]):
    """The parts that differ in the copy. Reading one that does not yet gives the original."""

    def __init__(self, package: Package) -> None:
        self.package, self.dropped = package, set[str]()

    def __missing__(self, part: str) -> str:
        return self.package.archive.read(part).decode()

    def save(self, file: BinaryIO) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in dict.fromkeys([*self.package.archive.namelist(), *self]):
                if name in self.dropped or name.endswith("/"):
                    continue
                if name in self:
                    copy.writestr(name, self[name])
                    continue
                with self.package.archive.open(name) as old, copy.open(name, "w") as new:
                    shutil.copyfileobj(old, new)


def _widen_filters(edits: _Edits, sheet: SheetPart, block: _Block) -> None:
    """Sorting by a filter or table without the new columns would part them from their rows."""

    def widened(area: re.Match[str]) -> str:
        return block.widened(area) if block.adjoins(area) else area[0]

    def with_filter(xml: str) -> str:
        tag = rf"<{_PREFIX}(?:autoFilter|table)\s[^>]*>"
        return re.sub(tag, lambda found: re.sub(_RANGE, widened, found[0]), xml)

    edits[sheet.part] = with_filter(edits[sheet.part])
    book, position = edits.package.workbook, edits.package.sheets.index(sheet)
    name = rf'(<{_PREFIX}definedName(?=[^>]*_FilterDatabase)[^>]*localSheetId="{position}"[^<]*'
    name += rf"\${block.top}:\$){_letters(block.first - 1)}(?=\$)"
    edits[book] = re.sub(name, rf"\g<1>{_letters(block.last)}", edits[book])
    for _, kind, part in edits.package.related(sheet.part):
        # A query fills its table itself, and knows its columns.
        if kind == "table" and "queryTable" not in (xml := edits[part]):
            area = re.search(_RANGE, xml)
            if area and block.adjoins(area) and 'headerRowCount="0"' not in xml:
                edits[part] = _with_table_columns(with_filter(xml), block.names)


def _with_table_columns(xml: str, names: Sequence[str]) -> str:
    columns = [*_element("tableColumn").finditer(xml)]
    taken = {_attribute(column[1], "name").casefold() for column in columns}
    start = 1 + max(int(_attribute(column[1], "id")) for column in columns)
    tag, new = columns[0][0].split()[0], ""
    for number, name in enumerate(names, start):
        unique = f"{name}{number}" if name.casefold() in taken else name
        new += f'{tag} id="{number}" name={quoteattr(escaped(unique))}/>'
    xml = xml[: columns[-1].end()] + new + xml[columns[-1].end() :]
    count = rf'(<{_PREFIX}tableColumns\s+count=")\d+'
    return re.sub(count, rf"\g<1>{len(columns) + len(names)}", xml)


def _show_first_sheet(edits: _Edits) -> None:
    """Programs read the sheet that a workbook opens on."""
    book = edits.package.workbook
    edits[book], changed = re.subn(r'\sactiveTab="[1-9]\d*"', "", edits[book])
    for other in edits.package.sheets[1:] if changed else ():
        # A sheet that stayed selected would be edited along with the first.
        xml, selected = re.subn(r'(<[^<>]*)\stabSelected="(1|true)"', r"\1", edits[other.part])
        if selected:
            edits[other.part] = xml


def _drop_what_cannot_be_kept(edits: _Edits, placed: Placed) -> None:
    names, types = edits.package.archive.namelist(), "[Content_Types].xml"
    # A template, or a workbook with macros, becomes a plain one.
    edits[types] = re.sub(r"application/[\w.-]+\.main\+xml", _WORKBOOK_TYPE, edits[types])
    for mark, what in (
        ("vbaProject", "macros, which an .xlsx file cannot hold"),
        ("_xmlsignatures", "digital signature, which is only of the original"),
    ):
        if parts := {name for name in names if mark in name}:
            notify(f"The copy of {placed.table.path} is without its {what}.")
            edits.dropped |= parts
            for index in (types, *(name for name in names if name.endswith(".rels"))):
                edits[index] = re.sub(rf"<\w+\s[^>]*{mark}[^>]*/>", "", edits[index])


def _record_provenance(edits: _Edits, provenance: str) -> None:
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
            edits[index] = re.sub(rf"</({_PREFIX})\w+>\s*$", rf"<\1{entry}/>\g<0>", edits[index])
