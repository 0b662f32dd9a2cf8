"""A chat in text, as WhatsApp and others export one. A message is a row."""

import re
from collections.abc import Iterator
from itertools import islice

from sortal._io.messages import Advice, InputError, Option, counted, listed, notify
from sortal._io.tables.decoding import MAX_CHARACTERS
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Row, Table

_COLUMNS = ["date", "time", "author", "text", "note"]
_JUDGED_LINES = 200
_MOST_TITLE_LINES = 10
_MOST_NAMED_LINES = 5
_MARK = "\u200e"  # an iPhone puts it before what the app says, and nobody wrote
_DATE = r"(?P<date>\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}\.?)"
_TIME = r"(?P<time>(?:\S{2} ?)??\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[^\W\d]{1,7}\.?(?:\s?m\.)?)?)"
# "3/14/26, 09:10 - " on Android, and "[14/03/2026, 09:10:05] " on an iPhone.
_STAMP = re.compile(rf"[{_MARK}\u200f]?(?P<open>\[)?{_DATE},?\s{_TIME}(?(open)\]|\s[-\u2013])\s")
_AUTHOR = re.compile(r'([^:"\u201c\u201e\n]{1,60}):(?:\s|$)')
_PLACEHOLDER = re.compile(rf"<[^<>\n]+>|{_MARK}.*")  # for a photo, say


def holds_a_chat(source: Source) -> bool:
    """Whether its lines start with a date and a time, and mostly then with a name."""
    lines = list(islice(filter(str.strip, source.text.lines()), _JUDGED_LINES))
    stamps = list(filter(None, map(_STAMP.match, lines)))
    signed = [stamp for stamp in stamps if _AUTHOR.match(stamp.string, stamp.end())]
    starts_early = any(map(_STAMP.match, lines[:_MOST_TITLE_LINES]))
    return starts_early and len(signed) > 1 and 2 * len(signed) >= len(stamps)


def read_chat(source: Source) -> Table:
    skipped = (entry for entry in map(str.strip, _split_entries(source)) if not _as_row(entry))
    named = list(islice(skipped, _MOST_NAMED_LINES))
    count = len(named) + sum(1 for _ in skipped)
    others = ""
    if count:
        others = f" Skipped {counted(count, 'line')} by nobody, such as {listed(named)}."
    notify(
        f"{source.path} is a chat, so each message is a row.{others}",
        Advice("To read each line as a text, give ", Option("header_row", 0), "."),
    )

    def rows() -> Iterator[Row]:
        return filter(None, map(_as_row, _split_entries(source)))

    return Table(source.path, _COLUMNS, rows, ".csv", needs_bom=True, encoding=source.text.encoding)


def _split_entries(source: Source) -> Iterator[str]:
    """Each line that has a stamp, with the lines that follow it."""
    lines: list[str] = []
    size = 0
    for number, line in enumerate(source.text.lines(), 1):
        if lines and _STAMP.match(line):
            yield "\n".join(lines)
            lines = []
            size = 0
        if lines or line.strip():
            lines.append(line.rstrip("\r\n"))
        size += len(line)
        if size > MAX_CHARACTERS:
            raise InputError(
                f"{source.path}, line {number}: a message is longer than the limit of "
                f"{MAX_CHARACTERS:,} characters. Check that this is the right file."
            )
    yield "\n".join(lines)


def _as_row(entry: str) -> Row | None:
    """None for what the app says itself, such as who has joined."""
    stamp = _STAMP.match(entry)
    if not stamp:
        return None
    author = _AUTHOR.match(entry, stamp.end())
    if not author:
        return None
    text = entry[author.end() :].strip()
    note = ""
    if _PLACEHOLDER.fullmatch(text):
        text, note = "", text.lstrip(_MARK)
    return dict(zip(_COLUMNS, [stamp["date"], stamp["time"], author[1], text, note], strict=True))
