"""Editing a workbook's XML as text, so that every byte that is not edited stays as it is."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from typing import BinaryIO

from sortal._io.tables.package import Package, column_number

PREFIX = r"(?:\w+:)?"  # some programs write <x:row>
RANGE = r'\bref="\$?([A-Z]+)\$?(\d+)(?::\$?([A-Z]+)\$?(\d+))?"'


def compile_element(name: str) -> re.Pattern[str]:
    """Its groups are the attributes, and the content if it has any."""
    return re.compile(
        rf"<{PREFIX}{name}(?=[\s/>])([^>]*?)(?:/>|>(.*?)</{PREFIX}{name}>)", re.DOTALL
    )


_ROW = compile_element("row")
_CELL = compile_element("c")


def get_attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""(?:^|\s){name}=["']([^"']*)""", attributes)
    return found[1] if found else ""


def column_letters(number: int) -> str:
    from openpyxl.utils import get_column_letter

    return get_column_letter(number)


def find_rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for row in _ROW.finditer(xml):
        number = int(float(get_attribute(row[1], "r") or number + 1))
        yield number, row


def find_cells(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for cell in _CELL.finditer(row[2] or ""):
        letters = get_attribute(cell[1], "r").rstrip("0123456789")
        number = column_number(letters) or number + 1
        yield number, cell


class Edits(dict[str, str]):
    """The parts that differ in the copy. Reading one that does not yet gives the original."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.dropped = set[str]()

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
