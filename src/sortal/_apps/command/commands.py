"""The commands and their flags. The work is imported inside each, to keep --help quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sortal._apps.command import flags
from sortal._apps.command.flags import (
    Coding,
    Deciding,
    Encoding,
    Labelling,
    Learning,
    Machine,
    Writing,
    flag,
    switch,
)
from sortal._apps.command.reading import INPUT_HELP, Input, Reading

app = typer.Typer(
    help="Sort texts into the categories that you name, with no labelled data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Explain = Annotated[
    bool, switch("--explain", "Add the sentence and keywords that earned each tag.")
]


def _command(function: Callable[..., None]) -> Callable[..., None]:
    return app.command()(flags.flattened(function))


@_command
def classify(
    source: Input,
    labelling: Labelling,
    writing: Writing,
    reading: Reading,
    deciding: Deciding,
    learning: Learning,
    encoder_flags: Encoding,
    machine: Machine,
) -> None:
    """Give each row of a file one of your labels."""
    from sortal._apps.command import sorting
    from sortal._estimators.classifier import Classifier

    options = sorting.options(deciding, learning, encoder_flags, machine)
    estimator = Classifier(sorting.chosen_labels(labelling), **options)
    sorting.fit_and_sort(estimator, source, labelling, reading, writing, learning)


@_command
def tag(
    source: Input,
    labelling: Labelling,
    writing: Writing,
    reading: Reading,
    deciding: Deciding,
    learning: Learning,
    encoder_flags: Encoding,
    machine: Machine,
    explain: Explain = False,
    text_embedding: Annotated[
        str | None, flag("WAY", "For the plain cosine: entire, average or sentences.")
    ] = None,
    topic_embedding: Annotated[
        str | None, flag("WAY", "For the plain cosine: name, keywords, definitions or mentions.")
    ] = None,
    threshold: Annotated[float | None, flag("0..1", "The plain cosine that earns a tag.")] = None,
    min_keywords: Annotated[int, flag("N", "The keywords that count as naming a topic.")] = 2,
) -> None:
    """Give each row of a file none, one or several of your labels."""
    from sortal._apps.command import sorting
    from sortal._estimators.tagger import Tagger

    estimator = Tagger(
        sorting.chosen_labels(labelling),
        text_embedding=text_embedding,
        topic_embedding=topic_embedding,
        threshold=threshold,
        min_keywords=min_keywords,
        **sorting.options(deciding, learning, encoder_flags, machine),
    )
    sorting.fit_and_sort(estimator, source, labelling, reading, writing, learning, explain)


@_command
def predict(
    model: flags.SavedModel,
    source: Input,
    writing: Writing,
    reading: Reading,
    deciding: Deciding,
    machine: Machine,
    explain: Explain = False,
    cluster: flags.Cluster = None,
) -> None:
    """Sort or tag a file with a saved model, learning nothing from it."""
    from sortal._apps.command import sorting
    from sortal._estimators.loading import load

    estimator = load(model, **vars(deciding), **machine.options())
    sorting.sort(estimator, source, reading, writing, explain, cluster)


@_command
def teach(
    model: flags.SavedModel,
    labelled: Annotated[Path, Argument(metavar="LABELLED", help="Texts, and their true labels.")],
    save: flags.NewModel,
    reading: Reading,
    machine: Machine,
    gold: Annotated[str, flag("COLUMN", "The true labels. Blank cells are skipped.")] = "gold",
) -> None:
    """Refine a saved model with true labels."""
    from sortal._apps.command import teaching

    teaching.teach(model, labelled, gold, save, reading, machine)


@_command
def relabel(
    model: flags.SavedModel,
    source: Input,
    labelling: Labelling,
    save: flags.NewModel,
    reading: Reading,
    machine: Machine,
) -> None:
    """Add, rename or merge a model's labels, and keep all that it was taught."""
    from sortal._apps.command import teaching

    teaching.relabel(model, source, labelling, save, reading, machine)


@_command
def suggest(
    source: Input,
    labelling: Labelling,
    reading: Reading,
    encoder_flags: Encoding,
    machine: Machine,
    output: Annotated[
        Path | None, flags.out("LABELS", "A new .yaml or .json file.  [default: print it]")
    ] = None,
    number: Annotated[
        int | None, flag("N", "How many.  [default: as the texts suggest]", "--number", "-n")
    ] = None,
    no_clean: flags.NoClean = False,
    seed: flags.Seed = 0,
) -> None:
    """Propose labels from the texts alone, or only those that your labels miss."""
    from sortal._apps.command import suggesting

    suggesting.suggest(
        source, labelling, reading, encoder_flags, machine, output, number, not no_clean, seed
    )


@_command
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
    from sortal._apps.command import analysing

    analysing.sample(coding, reading, machine, output, number, to_teach, seed)


@_command
def evaluate(
    coding: Coding, reading: Reading, gold: flags.Gold = None, audit: flags.Audit = None
) -> None:
    """Score predictions against true labels, or against a checked sample."""
    from sortal._apps.command import analysing, scoring

    scoring.show(analysing.checked_rows(coding, reading, gold, audit), intervals=bool(audit))


@_command
def count(
    coding: Coding,
    reading: Reading,
    by: Annotated[
        str | None,
        flag("COLUMN", "Split by a column, or by DATE_COLUMN:month (day, week, quarter, year)."),
    ] = None,
    date_order: flags.DateOrder = None,
    audit: flags.Audit = None,
    output: Annotated[Path | None, flags.out("OUT", "A table to write.")] = None,
) -> None:
    """Count each label and, with an audit, correct the counts."""
    from sortal._apps.command import analysing

    analysing.count(coding, reading, by, date_order, audit, output)


@_command
def index(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help=INPUT_HELP)],
    output: Annotated[Path, flags.out("CORPUS", "The folder to build.")],
    reading: Reading,
    encoder_flags: Encoding,
    no_clean: flags.NoClean = False,
    threads: flags.Threads = None,
    device: flags.Device = "cpu",
    cluster: flags.Cluster = None,
) -> None:
    """Build an external corpus, for --corpus. A killed run resumes."""
    from sortal._apps.command import indexing

    machine = Machine(threads, device, no_cache=True)
    indexing.index(sources, output, reading, encoder_flags, machine, not no_clean, cluster)


@_command
def report(
    coding: Coding,
    output: Annotated[Path, flags.out("REPORT.html", "The page to write.")],
    reading: Reading,
    machine: Machine,
    gold: flags.Gold = None,
    audit: flags.Audit = None,
    by: Annotated[
        str | None, flag("DATE_COLUMN:month", "The trend's periods.  [default: from any dates]")
    ] = None,
    date_order: flags.DateOrder = None,
    no_texts: Annotated[bool, switch("--no-texts", "Leave the texts and their words out.")] = False,
) -> None:
    """Write one self-contained HTML page about a file of predictions."""
    from sortal._apps.command import analysing

    analysing.report(coding, reading, machine, output, gold, audit, by, date_order, not no_texts)


@_command
def serve(
    model: Annotated[Path | None, Argument(metavar="[MODEL]", help="For /predict.")] = None,
    *,
    host: Annotated[
        str, flag("ADDRESS", "Any but this machine's own needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, flag("N", "0 takes any free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="SORTAL_TOKEN", help="A bearer token to demand."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, flag("NAME", "A name that clients reach it by, as behind a proxy.")
    ] = None,
    workspace: Annotated[
        Path, flag("FOLDER", "Where the workbench keeps files and corrections.")
    ] = Path("sortal-workbench"),
    deciding: Deciding,
    encoder_flags: Encoding,
    machine: Machine,
) -> None:
    """Run the workbench and the JSON API."""
    from sortal._apps.command import serving

    names = allow_host or []
    serving.serve(model, host, port, token, names, workspace, deciding, encoder_flags, machine)
