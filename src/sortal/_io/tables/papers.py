"""Bibliographies in tagged text: RIS, Web of Science's and PubMed's. A paper is a row."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import rispy

from sortal._io.messages import InputError
from sortal._io.tables.decoding import MAX_CHARACTERS
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Row, Table, keys_of

_TEXT_COLUMNS = ("title", "abstract")
_SEARCHED_LINES = 30  # for the first record, since a database may put its name above that
_WRAPPED = "   "  # before a line that goes on from the one above
# A web page or a word processor changes the spaces and the dash after a tag.
_RETYPED_TAG = re.compile("^([A-Z][A-Z0-9])[ \xa0]{2}[-\u2013\u2014][ \xa0]")
_PUBMED_NAMES = {
    "PMID": "pubmed_id",
    "TI": "title",
    "BTI": "book_title",
    "AB": "abstract",
    "AU": "authors",
    "FAU": "author_full_name",
    "AD": "author_address",
    "DP": "date",
    "JT": "journal_name",
    "PT": "publication_type",
    "LA": "language",
    "MH": "mesh_terms",
    "OT": "keywords",
    "AID": "article_ids",
    "VI": "volume",
    "IP": "issue",
    "PG": "pages",
}
# Where a database that does not use the usual tag puts the title or the abstract.
_STAND_INS = {"title": ("primary_title", "book_title"), "abstract": ("notes_abstract",)}


class _PubMedParser(rispy.RisParser):  # type: ignore[misc]
    """Its tags have up to four letters, and its lines are wrapped."""

    START_TAG = "PMID"

    def parse_line(self, line: str) -> tuple[str | None, str]:
        return line[:4].strip(), line[5:].strip()

    def parse_lines(self, lines: Iterator[str]) -> Any:
        unwrapped = "\n".join(map(str.rstrip, lines)).replace(f"\n{_WRAPPED}", " ")
        return super().parse_lines(iter([*unwrapped.split("\n"), self.END_TAG]))


@dataclass(frozen=True)
class _Style:
    parser: Any
    start: re.Pattern[str]  # the first line of a record
    field: re.Pattern[str]  # a line that belongs in a record
    end: re.Pattern[str]
    names: dict[str, str]  # of tags. Any other is its own name.
    is_list: Callable[[str], bool]  # whether a tag's lines are items, and not one wrapped text
    has_end_tag: bool = True


_STYLES = (
    _Style(
        rispy.RisParser,
        re.compile(r"TY  - ?\w"),
        re.compile(r"[A-Z][A-Z\d]  -"),
        re.compile(r"ER(  -|[\s-]*$)"),
        rispy.RisParser.DEFAULT_MAPPING,
        lambda tag: tag not in ("TI", "T1", "AB", "N2"),
    ),
    _Style(
        rispy.WokParser,
        re.compile(r"PT [A-Z]\s*$"),
        re.compile(r"(?!FN|VR|EF)[A-Z][A-Z\d](?!\S)"),
        re.compile(r"ER(?!\S)"),
        rispy.WokParser.DEFAULT_MAPPING | {"TI": "title"},
        lambda tag: tag in (*rispy.WokParser.DEFAULT_LIST_TAGS, "C1"),
    ),
    _Style(
        _PubMedParser,
        re.compile(r"PMID- ?\d"),
        re.compile(r"[A-Z][A-Z\d ]{3}-"),
        re.compile(r"\s*$"),
        _PUBMED_NAMES,
        lambda tag: tag not in ("TI", "AB"),
        has_end_tag=False,
    ),
)


class _Tags(dict[str, str]):
    """Has rispy keep every tag as it is, and every line of it: by default it drops repeats."""

    def __missing__(self, tag: str) -> str:
        return tag

    def __contains__(self, tag: object) -> bool:
        return True


def _read_lines(source: Source) -> Iterator[str]:
    for line in source.text.lines():
        # Exports that were joined end to end each begin with a byte-order mark.
        yield _RETYPED_TAG.sub(r"\1  - ", line.removeprefix("\ufeff"))


def _find_style(source: Source) -> _Style | None:
    for line in islice(_read_lines(source), _SEARCHED_LINES):
        for style in _STYLES:
            if style.start.match(line):
                return style
    return None


def holds_papers(source: Source) -> bool:
    return _find_style(source) is not None


def read_papers(source: Source) -> Table:
    style = _find_style(source)
    if style is None:
        raise InputError(
            f"{source.path} has no record in the form of RIS, Web of Science or PubMed, which "
            "starts with TY, PT or PMID. Export it again as RIS."
        )
    parser = style.parser(mapping=_Tags(), list_tags=_Tags(), delimiter_tags_mapping={})

    def papers() -> Iterator[Row]:
        for lines in _split_records(source, style):
            [record] = parser.parse_lines(iter(lines))
            yield _as_row(record, style)

    blank = dict.fromkeys([*_TEXT_COLUMNS, *keys_of(papers(), source.path)], "")
    return Table(
        source.path,
        list(blank),
        lambda: (blank | paper for paper in papers()),
        ".csv",
        needs_bom=True,
        encoding=source.text.encoding,
        text_columns=_TEXT_COLUMNS,
    )


def _split_records(source: Source, style: _Style) -> Iterator[list[str]]:
    """The lines of each. rispy would drop a record that lacks its start or its end in silence."""

    def damaged(number: int, problem: str) -> InputError:
        return InputError(f"{source.path}, line {number}: {problem}. Mend it, or export it again.")

    record: list[str] = []
    first = size = 0
    for number, line in enumerate(_read_lines(source), 1):
        if style.start.match(line):
            if record and style.has_end_tag:
                raise damaged(first, "the record does not end with ER")
            if record:
                yield record
            record = [line]
            first = number
            size = 0
        elif not record:
            if style.field.match(line):
                raise damaged(number, f"the record does not start with {style.parser.START_TAG}")
        elif style.end.match(line):
            yield [*record, "ER  -"]
            record = []
        elif line.strip():
            record.append(line if style.field.match(line) else _WRAPPED + line.lstrip())
            size += len(line)
            if size > MAX_CHARACTERS:
                raise damaged(
                    first, f"the record is past the limit of {MAX_CHARACTERS:,} characters"
                )
    if record and style.has_end_tag:
        raise damaged(first, "the record does not end with ER, so the file may be cut short")
    if record:
        yield record


def _as_row(record: dict[str, Any], style: _Style) -> Row:
    row = {}
    for tag, lines in record.items():
        joiner = "; " if style.is_list(tag) else " "
        row[style.names.get(tag, tag)] = lines if isinstance(lines, str) else joiner.join(lines)
    for name, stand_ins in _STAND_INS.items():
        for stand_in in stand_ins:
            if not row.get(name) and stand_in in row:
                row[name] = row.pop(stand_in)
    return row
