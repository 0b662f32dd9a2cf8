"""Widening a sheet's tables, filter and print area, so that they take in the results.

Sorting a table or a filter moves only its own cells, and would part the rest from their rows.
"""

import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from sortal._io.messages import notify
from sortal._io.tables.package import Area, SheetPart, column_number
from sortal._io.tables.sheets import Placed
from sortal._io.tables.xlsx import escaped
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

_FORMULA = re.compile(rf"<{PREFIX}f[\s/>]")
_SORTED_RANGE = re.compile(rf"<{PREFIX}(?:table|autoFilter|sortState)\s[^>]*>")


def widen_ranges(
    edits: Edits, sheet: SheetPart, placed: Placed, results: Area, added: Sequence[str]
) -> dict[int, str]:
    """Returns the headings that a widened table's new columns must have, by their numbers."""
    xml = edits[sheet.part]
    records = results._replace(left=placed.places.start + 1, right=results.left - 1)
    all_tables = list(edits.package.tables_on(sheet))
    tables = [each for each in all_tables if each.area.overlaps(records)]
    filters = _find_areas(compile_element("customSheetViews").sub("", xml), "autoFilter")
    filters = [area for area in filters if area.overlaps(records)]
    obstacles = [each.area for each in all_tables]
    obstacles += [*filters, *_find_areas(xml, "mergeCell")]

    def can_widen(area: Area) -> bool:
        gained = area._replace(left=area.right + 1, right=results.right)
        if any(map(gained.overlaps, obstacles)):
            return False
        return not _has_formulas(xml, gained._replace(right=results.left - 1))

    headings: dict[int, str] = {}
    unchanged = []
    for table in tables:
        is_ordinary = table.has_header and not table.is_filled_by_a_query
        is_beside = table.area.top == results.top and table.area.right < results.left
        if is_ordinary and is_beside and can_widen(table.area):
            widened = _widen(edits[table.part], table.area, results)
            headings = _name_columns(widened, table.area, placed, results, added)
            edits[table.part] = _add_table_columns(widened, list(headings.values()))
        else:
            unchanged.append(f"the table {table.name!r}")
    for area in filters:
        if area.right >= results.right:
            continue
        if can_widen(area):
            edits[sheet.part] = _widen(xml, area, results)
            _widen_name(edits, sheet, "_xlnm._FilterDatabase", area.right, results)
        else:
            unchanged.append("the filter")
    # Notes to the right of the last heading may be left out of print on purpose.
    _widen_name(edits, sheet, "_xlnm.Print_Area", placed.layout.named_width, results)
    if unchanged:
        notify(
            f"The results are outside {' and '.join(unchanged)} on the sheet {sheet.name!r}, which "
            "cannot be widened. Sorting or refreshing it would part them from their rows. "
            "For results that you can sort, write .csv."
        )
    return headings


def _find_areas(xml: str, element: str) -> list[Area]:
    tags = re.findall(rf"<{PREFIX}{element}\s[^>]*>", xml)
    return [Area.parse(get_attribute(tag, "ref")) for tag in tags if re.search(RANGE, tag)]


def _has_formulas(xml: str, area: Area) -> bool:
    """Those beside a table may be a summary, which sorting would scramble."""
    if area.left > area.right or not _FORMULA.search(xml):
        return False
    for number, row in find_rows(xml):
        if area.top <= number <= area.bottom:
            cells = (cell[0] for at, cell in find_cells(row) if area.left <= at <= area.right)
            if any(map(_FORMULA.search, cells)):
                return True
    return False


def _widen(xml: str, area: Area, results: Area) -> str:
    """The area, and the filter and the remembered sort inside it."""

    def widen_reference(reference: re.Match[str]) -> str:
        old = Area.parse(reference[0])
        if old.right != area.right or not old.overlaps(area):
            return reference[0]
        return f'ref="{reference[1]}{old.top}:{column_letters(results.right)}{old.bottom}"'

    return _SORTED_RANGE.sub(lambda tag: re.sub(RANGE, widen_reference, tag[0]), xml)


def _widen_name(edits: Edits, sheet: SheetPart, name: str, least: int, results: Area) -> None:
    """A built-in name's ranges that reach the column `least`, and stop short of the results."""

    def widen_range(found: re.Match[str]) -> str:
        if column_number(found[2]) <= least <= column_number(found[3]) < results.right:
            return found[1] + column_letters(results.right)
        return found[0]

    def widen_definition(found: re.Match[str]) -> str:
        if [get_attribute(found[1], key) for key in ("name", "localSheetId")] != wanted:
            return found[0]
        return re.sub(r"(!\$([A-Z]+)(?:\$\d+)?:\$)([A-Z]+)", widen_range, found[0])

    wanted = [name, str(edits.package.sheets.index(sheet))]
    book = edits.package.workbook
    edits[book] = compile_element("definedName").sub(widen_definition, edits[book])


def _name_columns(
    table_xml: str, area: Area, placed: Placed, results: Area, added: Sequence[str]
) -> dict[int, str]:
    """Excel repairs a table unless each column has its cell's name, and no other has it."""
    own = dict(zip(placed.places, placed.table.columns, strict=True))
    between = range(area.right + 1, results.left)
    names = [own.get(number - 1) or f"column {number}" for number in between]
    columns = ElementTree.fromstring(table_xml).iterfind("*/{*}tableColumn")
    taken = {column.attrib["name"].casefold() for column in columns}
    headings = {}
    for number, name in enumerate([*names, *added], area.right + 1):
        while name.casefold() in taken:  # with a space after it, it still reads back as it was
            name += " "
        taken.add(name.casefold())
        headings[number] = name
    return headings


def _add_table_columns(xml: str, names: Sequence[str]) -> str:
    columns = list(compile_element("tableColumn").finditer(xml))
    first_id = 1 + max(int(get_attribute(column[1], "id")) for column in columns)
    tag = columns[0][0].split()[0]
    new = "".join(
        f'{tag} id="{number}" name={quoteattr(escaped(name))}/>'
        for number, name in enumerate(names, first_id)
    )
    xml = xml[: columns[-1].end()] + new + xml[columns[-1].end() :]
    count = rf'(<{PREFIX}tableColumns\s+count=")\d+'
    return re.sub(count, rf"\g<1>{len(columns) + len(names)}", xml)
