"""The flags of the commands that read predictions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument

from sortal._apps.command.flags import flag

Gold = Annotated[str | None, flag("COLUMN", "The column of true labels.")]
Audit = Annotated[Path | None, flag("SAMPLE", "A file from `sortal sample`, filled in.")]
DateOrder = Annotated[str | None, flag("dmy|mdy|ymd", "How to read a date such as 03/04/25.")]


@dataclass(frozen=True)
class Coding:
    """A file of predictions, and what is known about the labels in it."""

    predictions: Annotated[
        Path, Argument(metavar="PREDICTIONS", help="A file that classify, tag or predict wrote.")
    ]
    prefix: Annotated[str, flag("TEXT", "The --prefix that it was written with.")] = ""
    model: Annotated[
        Path | None, flag("FOLDER", "Its model, which knows the labels that no row got.")
    ] = None
    labels: Annotated[Path | None, flag("FILE", "Or else its labels file.")] = None
