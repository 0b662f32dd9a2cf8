"""The commands that read predictions. Each calls the method of `Results` that has its name."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.flags import Machine, flag, switch
from sortal._apps.command.results_flags import (
    OUTCOME_HELP,
    PREDICTIONS_HELP,
    Audit,
    By,
    Coding,
    Gold,
    Outcome,
    Predictions,
    Rows,
    Weight,
)
from sortal._apps.command.terminal import say
from sortal._io.messages import counted, listed

TableOut = Annotated[Path | None, flags.out("OUT", "A table to write.")]


@command
def sample(
    predictions: Predictions,
    output: Annotated[Path, flags.out("SAMPLE", "A new file. In .xlsx, labels are a drop-down.")],
    coding: Coding,
    rows: Rows,
    machine: Machine,
    number: Annotated[int, flag("N", "How many rows.", "--number", "-n")] = 200,
    to_teach: Annotated[
        bool, switch("--to-teach", "Pick the rows most worth teaching, which are no audit.")
    ] = False,
    seed: flags.Seed = 0,
) -> None:
    """Draw rows at random, to check by hand."""
    results = coding.open(predictions, machine)
    drawn = results.sample(number, to_teach=to_teach, seed=seed, output=output, **rows.keywords())
    gold = f"columns {listed(drawn.gold_columns)}" if drawn.gold_columns[1:] else "gold column"
    tags = ' (tags joined with |, or "none")' if drawn.has_tags else ""
    if drawn.is_search:
        tags = " (yes or no)"
    then = "`sortal teach`" if to_teach else "`sortal evaluate`, `count` or `report` as --audit"
    say(f"Wrote {counted(len(drawn), 'row')} to {output}.")
    say(f"Fill in its {gold}{tags}, then give it to {then}.")


@command
def evaluate(
    predictions: Predictions, coding: Coding, rows: Rows, gold: Gold = None, audit: Audit = None
) -> None:
    """Score predictions against true labels, or against a checked sample."""
    from sortal._apps.command.evaluation_output import show_evaluation

    show_evaluation(coding.open(predictions).evaluate(gold=gold, audit=audit, **rows.keywords()))


@command
def count(
    predictions: Predictions,
    coding: Coding,
    rows: Rows,
    by: By = None,
    weight: Weight = None,
    crosstab: Annotated[
        bool, switch("--crosstab", "Set the groups side by side, with bases, intervals and tests.")
    ] = False,
    audit: Audit = None,
    output: TableOut = None,
) -> None:
    """Count each label and, with an audit, correct the counts."""
    from sortal._apps.command.results_output import show_counts

    counts = coding.open(predictions).count(
        by=by, weight=weight, crosstab=crosstab, audit=audit, output=output, **rows.keywords()
    )
    show_counts(counts, output)


@command
def drivers(
    predictions: Predictions,
    outcome: Annotated[str, flag("COLUMN", OUTCOME_HELP)],
    coding: Coding,
    rows: Rows,
    weight: Weight = None,
    output: TableOut = None,
) -> None:
    """Show which labels go with a lower or a higher rating, with the others held equal."""
    from sortal._apps.command.results_output import show_drivers

    results = coding.open(predictions)
    show_drivers(results.drivers(outcome, weight=weight, output=output, **rows.keywords()), output)


@command
def compare(
    earlier: Annotated[Path, Argument(metavar="EARLIER", help="A file of predictions.")],
    later: Annotated[Path, Argument(metavar="LATER", help="Another, from the same model.")],
    coding: Coding,
    rows: Rows,
    machine: Machine,
    outcome: Outcome = None,
    audit: Audit = None,
    weight: Weight = None,
    no_texts: Annotated[bool, switch("--no-texts", "Look for no new theme.")] = False,
    output: TableOut = None,
) -> None:
    """Show how each label's share has changed between two files, and the themes that are new."""
    from sortal._apps.command.results_output import show_changes

    changes = coding.open(earlier, machine).compare(
        later,
        outcome=outcome,
        audit=audit,
        weight=weight,
        no_texts=no_texts,
        output=output,
        **rows.keywords(),
    )
    show_changes(changes, output)


@command
def report(
    predictions: Annotated[
        list[Path],
        Argument(metavar="PREDICTIONS...", help=f"{PREDICTIONS_HELP} Or several, such as months."),
    ],
    output: Annotated[Path, flags.out("REPORT.html", "The page to write.")],
    coding: Coding,
    rows: Rows,
    machine: Machine,
    outcome: Outcome = None,
    gold: Gold = None,
    audit: Audit = None,
    by: By = None,
    weight: Weight = None,
    title: Annotated[str | None, flag("TEXT", "Its heading.  [default: the file's name]")] = None,
    no_texts: Annotated[bool, switch("--no-texts", "Leave the texts and their words out.")] = False,
    teacher: Annotated[
        str | None, flag("URL", "A chat endpoint, which is sent typical texts to summarise.")
    ] = None,
    teacher_model: flags.EndpointModel = None,
) -> None:
    """Write one self-contained HTML page about one or more files of predictions."""
    coding.open(predictions, machine).report(
        output,
        outcome=outcome,
        gold=gold,
        audit=audit,
        by=by,
        weight=weight,
        title=title,
        no_texts=no_texts,
        teacher=teacher,
        teacher_model=teacher_model,
        **rows.keywords(),
    )
    say(f"Wrote the report to {output}.")
