"""An xlsx file as what it is: a zip archive of XML parts that point to each other."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

_CHUNK_BYTES = 1 << 20
_STRICT = "{http://purl.oclc.org/ooxml/"
_UNSAVED_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


class SheetPart(NamedTuple):
    name: str
    part: str
    is_visible: bool


class Size(NamedTuple):
    cells: int  # up to the last of each row, with the empty ones between
    unsaved_formulas: int  # a program that calculates nothing saves no values


class Area(NamedTuple):
    """A rectangle of cells, with rows and columns counted from 1."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def parse(cls, reference: str) -> "Area":
        """From A1:C6, or from A1 alone."""
        corners = re.findall(r"([A-Z]+)\$?(\d+)", reference)
        (left, top) = corners[0]
        (right, bottom) = corners[-1]
        return cls(column_number(left), int(top), column_number(right), int(bottom))

    def overlaps(self, other: "Area") -> bool:
        shares_rows = self.top <= other.bottom and other.top <= self.bottom
        return shares_rows and self.left <= other.right and other.left <= self.right


class ExcelTable(NamedTuple):
    """What Excel's "Format as Table" makes."""

    part: str
    name: str
    area: Area
    totals_rows: int  # at its end
    has_header: bool
    is_filled_by_a_query: bool


def column_number(letters: str | bytes) -> int:
    """1 for A."""
    codes = letters.encode() if isinstance(letters, str) else letters
    return sum((code - ord("A") + 1) * 26**at for at, code in enumerate(reversed(codes)))


class Package:
    def __init__(self, data: bytes) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))

    def related(self, part: str) -> Iterator[tuple[str, str, str]]:
        """The id, kind and name of each part that `part` points to. The root is ""."""
        folder, name = posixpath.split(part)
        links = posixpath.join(folder, "_rels", f"{name}.rels")
        if links in self.archive.namelist():
            for link in ElementTree.fromstring(self.archive.read(links)):
                target = posixpath.join("/", folder, unquote(link.attrib["Target"]))
                kind = link.attrib["Type"].rpartition("/")[2]
                yield link.attrib["Id"], kind, posixpath.normpath(target).lstrip("/")

    @cached_property
    def workbook(self) -> str:
        parts = (part for _, kind, part in self.related("") if kind == "officeDocument")
        return next(parts, "xl/workbook.xml")

    @cached_property
    def sheets(self) -> list[SheetPart]:
        """In the order of their tabs, with those that hold only a chart."""
        parts = {link: part for link, _, part in self.related(self.workbook)}
        found = []
        book = ElementTree.fromstring(self.archive.read(self.workbook))
        for sheet in book.iterfind("*/{*}sheet"):
            link = next((x for key, x in sheet.items() if key.endswith("}id")), "")
            is_visible = sheet.get("state", "visible") == "visible"
            found.append(SheetPart(sheet.attrib["name"], parts.get(link, ""), is_visible))
        return found

    @property
    def is_strict(self) -> bool:
        """Whether it was saved as "Strict Open XML", whose namespaces are others."""
        return ElementTree.fromstring(self.archive.read(self.workbook)).tag.startswith(_STRICT)

    def tables_on(self, sheet: SheetPart) -> Iterator[ExcelTable]:
        for _, kind, part in self.related(sheet.part):
            if kind == "table":
                table = ElementTree.fromstring(self.archive.read(part))
                yield ExcelTable(
                    part,
                    table.get("displayName", ""),
                    Area.parse(table.attrib["ref"]),
                    totals_rows=int(table.get("totalsRowCount", 0)),
                    has_header=table.get("headerRowCount") != "0",
                    is_filled_by_a_query=table.get("tableType", "worksheet") != "worksheet",
                )

    def size_of(self, sheet: SheetPart, most: int) -> Size:
        """Counted on the bytes, a hundred times faster than parsing them. It stops past `most`."""
        cells = 0
        unsaved = 0
        with self.archive.open(sheet.part) as file:
            for chunk in iter(lambda: file.read(_CHUNK_BYTES), b""):
                cells += _count_cells(chunk)
                if b"</f>" in chunk:
                    unsaved += len(_UNSAVED_FORMULA.findall(chunk))
                if cells > most:
                    break
        return Size(cells, unsaved)


def _count_cells(xml: bytes) -> int:
    """Each row has as many as the position of its last cell says."""
    last_columns: Counter[bytes] = Counter()
    for row in xml.split(b"</row>")[:-1]:
        _, mark, position = row.rpartition(b'<c r="')
        if mark:
            last_columns[position[:3].rstrip(b'0123456789"')] += 1
    spanned = sum(column_number(letters) * rows for letters, rows in last_columns.items())
    return spanned or xml.count(b"<c")  # cells need not say where they are
