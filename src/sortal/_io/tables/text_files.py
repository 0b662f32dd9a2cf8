"""A .txt file, which may hold a table, papers or a chat, and otherwise has a text on each line."""

import re
from collections import Counter
from itertools import groupby, islice

from sortal._io.messages import Advice, InputError, Option, listed, notify
from sortal._io.tables import chats, delimited, jsons, papers
from sortal._io.tables.lines import read_plain
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Table

_JUDGED_LINES = 300
_JUDGED_CHARACTERS = 200  # of each
_LEAST_RECORDS = 2
# Formats that spread a record over several lines, by a line that only they have.
_REFUSED = {
    r"@\w+\s*\{[^\s,]*,\s*$": "a BibTeX bibliography. Export it as RIS",
    r"%0 [A-Z]": "an EndNote bibliography. Export it as RIS",
    r"PMID: \d+(\s+\[.*)?\s*$": "PubMed's abstracts. Save them in the format called PubMed",
    r"[\d:]+[.,]\d+ --> \d": "subtitles. Save them as a table, with a text a row",
    r"From \S+ +\w{3} \w{3} [ \d]\d \d\d:": "a mailbox. Give a folder, with a file for each mail",
}
# "Title:" or "Agent:", which may follow a time.
_FIELD = re.compile(r"(?:\[?\d[\d\s:./,-]*(?:[AP]M)?\]? ?-? ?)?([^\W\d][\w .-]{0,30}):\s")


def read_text_file(source: Source) -> Table:
    if source.header_row is not None:
        return delimited.read_if_evident(source) or read_plain(source)
    if papers.holds_papers(source):
        return papers.read_papers(source)
    if chats.holds_a_chat(source):
        return chats.read_chat(source)
    head = [line[:_JUDGED_CHARACTERS] for line in islice(source.text.lines(), _JUDGED_LINES)]
    if re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', "".join(head)):
        return jsons.read_json(source)
    table = delimited.read_if_evident(source)
    if table is None:
        _check_for_records(head, source)
    return table or read_plain(source)


def _check_for_records(head: list[str], source: Source) -> None:
    """Whether a line is only a part of something."""
    for pattern, what in _REFUSED.items():
        if any(re.match(pattern, line) for line in head):
            raise InputError(
                f"{source.path} holds {what}.",
                Advice("To read each line as a text, give ", Option("header_row", 0), "."),
            )
    runs = groupby(head, key=lambda line: bool(line.strip()))
    blocks = [len(list(lines)) for is_filled, lines in runs if is_filled]
    fields = Counter(field[1] for field in map(_FIELD.match, head) if field)
    repeated = [name for name, count in fields.items() if count >= _LEAST_RECORDS]
    long_blocks = sum(size > 1 for size in blocks)
    if len(repeated) > 1 and 3 * sum(fields[name] for name in repeated) >= sum(blocks):
        sign = f"its lines start with {listed(repeated, 3)}"
    elif long_blocks > _LEAST_RECORDS and 2 * long_blocks >= len(blocks):
        sign = "its lines come in blocks"
    else:
        return
    notify(
        f"Each line of {source.path} is read as a text, but {sign}, as in records or a chat. "
        "To keep each one whole, save them as a table, or as a folder with a file for each."
    )
