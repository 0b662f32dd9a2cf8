"""The bundled catalogue of everyday themes, which is model-written."""

import functools
from importlib import resources
from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    description: str
    group: str


@functools.cache
def read_catalogue() -> tuple[Entry, ...]:
    """Each line of the file is "name: description", or "# group" above a group's themes."""
    text = (resources.files("sortal._text.bundled") / "themes.txt").read_text("utf-8")
    entries = []
    group = ""
    for line in text.splitlines():
        if line.startswith("# "):
            group = line.removeprefix("# ")
        else:
            name, description = line.split(": ")
            entries.append(Entry(name, description, group))
    return tuple(entries)
