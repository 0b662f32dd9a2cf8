"""The flags of the commands that read predictions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import sortal
from sortal._apps.command.flags import Machine, Reading, flag

PREDICTIONS_HELP = "A file that classify, tag, run or predict wrote."
Predictions = Annotated[Path, Argument(metavar="PREDICTIONS", help=PREDICTIONS_HELP)]
Gold = Annotated[str | None, flag("COLUMN", "The column of true labels.")]
Audit = Annotated[
    list[Path] | None, flag("SAMPLE", "A file from `sortal sample`, filled in. Repeatable.")
]
Weight = Annotated[str | None, flag("COLUMN", "The column of survey weights.")]
OUTCOME_HELP = "A column of ratings or other numbers, or of yes and no."
Outcome = Annotated[str | None, flag("COLUMN", OUTCOME_HELP)]
Where = Annotated[
    list[str] | None,
    flag("CONDITION", "Keep only such rows: rating<=2, team!=North. Repeat it for 'and'."),
]
By = Annotated[
    list[str] | None,
    flag(
        "COLUMN",
        "Split by a column, by DATES:month (day, week, quarter, year), or by bands such as "
        "rating:1-2,3,4-5. Repeatable.",
    ),
]


@dataclass(frozen=True)
class Rows:
    """Which rows are wanted."""

    where: Where = None
    date_order: Annotated[
        str | None, flag("dmy|mdy|ymd", "How to read a date such as 03/04/25.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        return vars(self)


@dataclass(frozen=True)
class Coding:
    """What is known about a file of predictions, and how to read it."""

    reading: Reading
    prefix: Annotated[
        str, flag("TEXT", "The --prefix that it was written with, or a question's name.")
    ] = ""
    model: Annotated[
        Path | None, flag("FOLDER", "Its model or questions, if the file does not say.")
    ] = None
    labels: Annotated[Path | None, flag("FILE", "Or else its labels file.")] = None

    def open(self, source: Path | list[Path], machine: Machine | None = None) -> "sortal.Results":
        options = vars(self.reading) | (machine.options() if machine else {})
        return sortal.Results(
            source, model=self.model, labels=self.labels, prefix=self.prefix, **options
        )
