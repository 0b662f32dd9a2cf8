"""Showing users' text on a terminal, as text and never as markup or control codes."""

import io
import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sortal._io.messages import Command, Message, Option, Part, Wording

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_WIDTH_OFF_TERMINAL = 120  # characters, where the output goes to a log


def prepare_streams() -> None:
    """Windows gives redirected output a code page, which lacks most of the world's letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def printable(text: str) -> str:
    return _CONTROL.sub(" ", text)


class Flags(Wording):
    """Options and commands, as they are typed."""

    def option(self, option: Option) -> str:
        name = option.name.replace("_", "-")
        if option.value is False:
            return f"--no-{name}"
        flag = "-o" if name == "output" else f"--{name}"
        if option.value is None or option.value is True:
            return flag
        return f"{flag} {shlex.quote(str(option.value))}"

    def command(self, command: Command) -> str:
        option = f" {self.option(command.option)}" if command.option else ""
        return f"`sortal {command.name}{option}`"


def say(*parts: Part) -> None:
    print(printable(Flags().say(Message(*parts))), file=sys.stderr)


def show_table(
    stream: TextIO, headings: Sequence[str], rows: Iterable[Sequence[str]], align: str
) -> None:
    """`align` has a letter a column: l, r, or t for a text that is shortened to fit the line."""
    console = Console(file=stream, width=None if stream.isatty() else _WIDTH_OFF_TERMINAL)
    table = Table(box=None, pad_edge=False, expand="t" in align)
    for heading, kind in zip(headings, align, strict=True):
        table.add_column(
            heading,
            justify="right" if kind == "r" else "left",
            no_wrap=kind != "l",
            overflow="ellipsis" if kind == "t" else "fold",
            ratio=1 if kind == "t" else None,
            max_width=console.width // 2 if kind == "l" else None,
        )
    for row in rows:
        table.add_row(*(Text(printable(cell[:500])) for cell in row))
    with console.capture() as capture:
        console.print(table)
    lines = "".join(f"{line.rstrip()}\n" for line in capture.get().splitlines())
    stream.write(lines.encode(console.encoding, "replace").decode(console.encoding))
