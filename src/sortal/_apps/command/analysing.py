"""The commands that read predictions: `sample`, `evaluate`, `count`, `compare` and `report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from sortal._apps.command import flags
from sortal._apps.command.analysis_flags import (
    Audit,
    By,
    Coding,
    DateOrder,
    Gold,
    Predictions,
    Weight,
)
from sortal._apps.command.app import command
from sortal._apps.command.flags import Machine, flag, switch
from sortal._apps.command.terminal import say
from sortal._io.messages import InputError, counted, listed

TableOut = Annotated[Path | None, flags.out("OUT", "A table to write.")]


@command
def sample(
    predictions: Predictions,
    output: Annotated[Path, flags.out("SAMPLE", "A new file. In .xlsx, labels are a drop-down.")],
    coding: Coding,
    machine: Machine,
    number: Annotated[int, flag("N", "How many rows.", "--number", "-n")] = 200,
    to_teach: Annotated[
        bool, switch("--to-teach", "Pick the rows most worth teaching, which are no audit.")
    ] = False,
    seed: flags.Seed = 0,
) -> None:
    """Draw rows at random, to check by hand."""
    from sortal._workflows.analysis.tabulating import draw_sample

    teaching = machine.options() if to_teach else None
    rows, gold, has_tags = draw_sample(coding.of(predictions), output, number, seed, teaching)
    columns = f"columns {listed(gold)}" if gold[1:] else "gold column"
    tags = ' (tags joined with |, or "none")' * has_tags
    then = "`sortal teach`" if to_teach else "`sortal evaluate`, `count` or `report` as --audit"
    say(f"Wrote {counted(rows, 'row')} to {output}.")
    say(f"Fill in its {columns}{tags}, then give it to {then}.")


@command
def evaluate(
    predictions: Predictions, coding: Coding, gold: Gold = None, audit: Audit = None
) -> None:
    """Score predictions against true labels, or against a checked sample."""
    from sortal._apps.command import scoring

    if bool(gold) == bool(audit):
        raise InputError("Give either --gold COLUMN, or --audit SAMPLE from `sortal sample`.")
    scoring.show(coding.of(predictions).questions(audit, gold))


@command
def count(
    predictions: Predictions,
    coding: Coding,
    by: By = None,
    date_order: DateOrder = None,
    weight: Weight = None,
    crosstab: Annotated[
        bool, switch("--crosstab", "Set the groups side by side, with bases, intervals and tests.")
    ] = False,
    audit: Audit = None,
    output: TableOut = None,
) -> None:
    """Count each label and, with an audit, correct the counts."""
    from sortal._apps.command import analysis_output
    from sortal._workflows.analysis import tabulating

    source = coding.of(predictions)
    tabulating.check_destination(output, [source], audit)
    questions = source.questions(audit)
    figures = tabulating.count(questions, by or [], date_order, weight, as_crosstab=crosstab)
    analysis_output.show_counts(figures, output)


@command
def compare(
    earlier: Annotated[Path, Argument(metavar="EARLIER", help="A file of predictions.")],
    later: Annotated[Path, Argument(metavar="LATER", help="Another, from the same model.")],
    coding: Coding,
    machine: Machine,
    weight: Weight = None,
    no_texts: Annotated[bool, switch("--no-texts", "Read no text, and look for no theme.")] = False,
    output: TableOut = None,
) -> None:
    """Show how each label's share has changed between two files, and the themes that are new."""
    from sortal._apps.command import analysis_output
    from sortal._workflows.analysis import comparing, tabulating

    sources = coding.of(earlier), coding.of(later)
    tabulating.check_destination(output, sources)
    before, after = (source.files() for source in sources)
    found = comparing.compare(before, after, weight, None if no_texts else machine.options())
    figures = tabulating.Figures.of({x.question: x.changes for x in found}, after[0].table)
    analysis_output.show_comparisons(found, figures, output)


@command
def report(
    predictions: Predictions,
    output: Annotated[Path, flags.out("REPORT.html", "The page to write.")],
    coding: Coding,
    machine: Machine,
    gold: Gold = None,
    audit: Audit = None,
    by: By = None,
    date_order: DateOrder = None,
    weight: Weight = None,
    no_texts: Annotated[bool, switch("--no-texts", "Leave the texts and their words out.")] = False,
) -> None:
    """Write one self-contained HTML page about a file of predictions."""
    from sortal._apps.report import render
    from sortal._workflows.analysis.report import build, check_destination, save

    check_destination(output)
    contents = build(
        coding.of(predictions).questions(audit, gold, every=True),
        by=by or [],
        date_order=date_order,
        weight=weight,
        with_texts=not no_texts,
        machine=machine.options(),
    )
    save(output, render(contents))
    say(f"Wrote the report to {output}.")
