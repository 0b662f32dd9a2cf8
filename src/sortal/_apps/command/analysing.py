"""The commands that read predictions: `sample`, `evaluate`, `count` and `report`."""

from pathlib import Path
from typing import Annotated

from sortal._apps.command import flags
from sortal._apps.command.analysis_flags import Audit, Coding, DateOrder, Gold
from sortal._apps.command.app import command
from sortal._apps.command.flags import Machine, flag, switch
from sortal._apps.command.reading import Reading


@command
def sample(
    coding: Coding,
    output: Annotated[Path, flags.out("SAMPLE", "A new file. In .xlsx, labels are a drop-down.")],
    reading: Reading,
    machine: Machine,
    number: Annotated[int, flag("N", "How many rows.", "--number", "-n")] = 200,
    to_teach: Annotated[
        bool, switch("--to-teach", "Pick the rows most worth teaching, which are no audit.")
    ] = False,
    seed: flags.Seed = 0,
) -> None:
    """Draw rows at random, to check by hand."""
    from sortal._apps.command import analysis_output

    analysis_output.sample(coding, reading, machine, output, number, to_teach, seed)


@command
def evaluate(coding: Coding, reading: Reading, gold: Gold = None, audit: Audit = None) -> None:
    """Score predictions against true labels, or against a checked sample."""
    from sortal._apps.command import analysis_output, scoring

    scoring.show(analysis_output.checked_rows(coding, reading, gold, audit), intervals=bool(audit))


@command
def count(
    coding: Coding,
    reading: Reading,
    by: Annotated[
        str | None,
        flag("COLUMN", "Split by a column, or by DATE_COLUMN:month (day, week, quarter, year)."),
    ] = None,
    date_order: DateOrder = None,
    audit: Audit = None,
    output: Annotated[Path | None, flags.out("OUT", "A table to write.")] = None,
) -> None:
    """Count each label and, with an audit, correct the counts."""
    from sortal._apps.command import analysis_output

    analysis_output.count(coding, reading, by, date_order, audit, output)


@command
def report(
    coding: Coding,
    output: Annotated[Path, flags.out("REPORT.html", "The page to write.")],
    reading: Reading,
    machine: Machine,
    gold: Gold = None,
    audit: Audit = None,
    by: Annotated[
        str | None, flag("DATE_COLUMN:month", "The trend's periods.  [default: from any dates]")
    ] = None,
    date_order: DateOrder = None,
    no_texts: Annotated[bool, switch("--no-texts", "Leave the texts and their words out.")] = False,
) -> None:
    """Write one self-contained HTML page about a file of predictions."""
    from sortal._apps.command import analysis_output

    analysis_output.report(
        coding, reading, machine, output, gold, audit, by, date_order, not no_texts
    )
