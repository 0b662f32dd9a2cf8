"""The flags of the commands that read predictions."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from sortal._apps.command.flags import flag
from sortal._apps.command.reading import Reading

if TYPE_CHECKING:
    from sortal._workflows.analysis.opening import Sorted

Predictions = Annotated[
    Path, Argument(metavar="PREDICTIONS", help="A file that classify, tag, run or predict wrote.")
]
Gold = Annotated[str | None, flag("COLUMN", "The column of true labels.")]
Audit = Annotated[Path | None, flag("SAMPLE", "A file from `sortal sample`, filled in.")]
DateOrder = Annotated[str | None, flag("dmy|mdy|ymd", "How to read a date such as 03/04/25.")]
Weight = Annotated[str | None, flag("COLUMN", "The column of survey weights.")]
Where = Annotated[
    list[str] | None,
    flag("CONDITION", "Keep only such rows: rating<=2, team!=North. Repeat it for 'and'."),
]
By = Annotated[
    list[str] | None,
    flag(
        "COLUMN",
        "Split by a column, or by DATE_COLUMN:month (day, week, quarter, year). Repeatable.",
    ),
]


@dataclass(frozen=True)
class Coding:
    """What is known about a file of predictions, and how to read it."""

    reading: Reading
    prefix: Annotated[
        str, flag("TEXT", "The --prefix that it was written with, or a question's name.")
    ] = ""
    model: Annotated[
        Path | None,
        flag("FOLDER", "Its model or questions, which know the labels that no row got."),
    ] = None
    labels: Annotated[Path | None, flag("FILE", "Or else its labels file.")] = None

    def of(self, path: Path) -> "Sorted":
        from sortal._workflows.analysis.opening import Sorted

        return Sorted(self.reading.of(path), self.prefix, self.model, self.labels)
