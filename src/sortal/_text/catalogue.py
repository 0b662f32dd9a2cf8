"""The bundled catalogue of everyday themes, which is model-written."""

import functools
from typing import NamedTuple

from sortal._text.bundled import read_lines


class Entry(NamedTuple):
    name: str
    description: str
    group: str


@functools.cache
def read_catalogue() -> tuple[Entry, ...]:
    """Each line of the file is "name: description", or "# group" above a group's themes."""
    entries = []
    group = ""
    for line in read_lines("themes.txt"):
        if line.startswith("# "):
            group = line.removeprefix("# ")
        else:
            name, description = line.split(": ")
            entries.append(Entry(name, description, group))
    return tuple(entries)
