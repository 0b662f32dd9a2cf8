"""Provenance in a workbook's custom document properties, which Excel and LibreOffice keep."""

import base64
import textwrap
import zlib
from typing import Any
from xml.etree import ElementTree

from sortal._io.tables.package import Package

PART = "docProps/custom.xml"
KIND = "custom-properties"  # of the link to that part
CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.custom-properties+xml"
_SCHEMAS = "http://schemas.openxmlformats.org/officeDocument/2006"
LINK_TYPE = f"{_SCHEMAS}/relationships/{KIND}"
_USER_DEFINED = "{D5CDD505-2E9C-101B-9397-08002B2CF9AE}"  # the set that every custom one is in
_PREFIX = "Sortal provenance "
_LONGEST_VALUE = 250  # Excel cuts a property at 255 characters


def as_properties(provenance: str) -> dict[str, str]:
    """Packed, so that XML can hold any character, and a checksum shows a lost piece."""
    packed = zlib.compress(provenance.encode(errors="surrogatepass"))
    pieces = textwrap.wrap(base64.b64encode(packed).decode(), _LONGEST_VALUE)
    return {f"{_PREFIX}{number:04}": piece for number, piece in enumerate(pieces, 1)}


def find_part(package: Package) -> str | None:
    parts = (part for _, kind, part in package.related("") if kind in (KIND, "customProperties"))
    return next((part for part in parts if part in package.archive.namelist()), None)


def _parse(package: Package) -> ElementTree.Element:
    part = find_part(package)
    if part is None:
        return ElementTree.Element(f"{{{_SCHEMAS}/{KIND}}}Properties")
    return ElementTree.fromstring(package.archive.read(part))


def _is_ours(element: Any) -> bool:
    return bool(element.get("name", "").startswith(_PREFIX))


def read_provenance(package: Package) -> str:
    """Empty if there is none, or if it is damaged."""
    try:
        pieces = sorted(filter(_is_ours, _parse(package)), key=lambda piece: piece.attrib["name"])
        packed = "".join(text for piece in pieces for text in piece.itertext())
        return zlib.decompress(base64.b64decode(packed)).decode(errors="surrogatepass")
    except (ValueError, zlib.error, ElementTree.ParseError):
        return ""


def replace_provenance(package: Package, provenance: str) -> str:
    """The XML of the workbook's own properties, and of this provenance in place of any other."""
    root = _parse(package)
    root[:] = [element for element in root if not _is_ours(element)]
    namespace = root.tag.removesuffix("Properties")
    text_tag = namespace.rpartition("/")[0] + "/docPropsVTypes}lpwstr"
    for name, value in as_properties(provenance).items():
        element = ElementTree.SubElement(root, f"{namespace}property", name=name)
        element.set("fmtid", _USER_DEFINED)
        ElementTree.SubElement(element, text_tag).text = value
    for number, element in enumerate(root, 2):  # the format keeps 0 and 1 for itself
        element.set("pid", str(number))
    # With the prefixes that Excel writes: some readers look for those, and not for namespaces.
    for element in root.iter():
        is_value = "docPropsVTypes" in element.tag
        element.tag = ("vt:" if is_value else "") + element.tag.rpartition("}")[2]
    root.set("xmlns", namespace.strip("{}"))
    root.set("xmlns:vt", text_tag[1:].partition("}")[0])
    return ElementTree.tostring(root, encoding="unicode")
