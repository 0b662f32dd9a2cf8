"""The commands and their flags. The work is imported inside each, to keep --help quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sortal._defaults import ENCODER, MAX_TOKENS

app = typer.Typer(
    help="Sort texts into the categories that you name, with no labelled data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Input = Annotated[
    Path, Argument(metavar="INPUT", help="A .csv, .tsv or .jsonl file, or .txt with a text a line.")
]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A .csv, .tsv or .jsonl file to write. Without it, a terminal gets a short table "
        "and a pipe gets the data.",
    ),
]
LabelNames = Annotated[
    list[str] | None, Option("--label", metavar="NAME", help="A label. Repeat it for each.")
]
LabelsFile = Annotated[
    Path | None,
    Option("--labels", metavar="FILE", help="A labels file: YAML, JSON, CSV or a name a line."),
]
Save = Annotated[Path | None, Option(metavar="MODEL", help="Save the model, for `sortal predict`.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME", help="The text column. Repeat it to join several."),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The input's encoding, if not UTF-8, UTF-16 or cp1252.")
]
Scores = Annotated[bool, Option("--scores", help="Add a score:<label> column for each label.")]
Prefix = Annotated[str, Option(metavar="TEXT", help="Goes before the added columns' names.")]
Encoder = Annotated[
    str, Option(metavar="NAME", help="A Hugging Face name, a folder, or `multilingual`.")
]
Prompt = Annotated[
    str | None,
    Option(metavar="TEXT", help="Goes before every text, in place of the encoder's own."),
]
MaxTokens = Annotated[
    int | None, Option(metavar="N", help=f"Read this much of a text.  [default: {MAX_TOKENS}]")
]
Precision = Annotated[str, Option(metavar="int8|fp32", help="The encoder's arithmetic.")]
Threads = Annotated[int | None, Option(metavar="N", help="Cores to encode on.  [default: all]")]
NoCache = Annotated[bool, Option("--no-cache", help="Keep the texts' vectors off the disk.")]
Seed = Annotated[
    int, Option(metavar="N", help="Picks the 20,000 texts that a large file is fit on.")
]


@app.command()
def classify(
    source: Input,
    label: LabelNames = None,
    labels: LabelsFile = None,
    output: Output = None,
    save: Save = None,
    column: Columns = None,
    scores: Scores = False,
    prefix: Prefix = "",
    method: Annotated[
        str,
        Option(
            metavar="auto|similarity",
            help="Learn from the whole file, or take the plain cosine with each name.",
        ),
    ] = "auto",
    encoder: Encoder = ENCODER,
    prompt: Prompt = None,
    max_tokens: MaxTokens = None,
    precision: Precision = "int8",
    encoding: Encoding = None,
    threads: Threads = None,
    no_cache: NoCache = False,
    seed: Seed = 0,
) -> None:
    """Give each row of a file one of your labels."""
    from sortal._classifier import Classifier
    from sortal._cli.sorting import Job, chosen_labels

    model = Classifier(
        chosen_labels(label, labels),
        method=method,
        encoder=encoder,
        prompt=prompt,
        max_tokens=max_tokens,
        precision=precision,
        threads=threads,
        cache=not no_cache,
        seed=seed,
    )
    Job(source, output, column or [], encoding, prefix, scores, labels).fit_and_run(model, save)


@app.command()
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A folder that --save wrote.")],
    source: Input,
    output: Output = None,
    column: Columns = None,
    scores: Scores = False,
    prefix: Prefix = "",
    encoding: Encoding = None,
    threads: Threads = None,
    no_cache: NoCache = False,
) -> None:
    """Sort a file with a saved model, learning nothing from it."""
    from sortal._cli.sorting import Job
    from sortal._load import load

    fitted = load(model, threads=threads, cache=not no_cache)
    Job(source, output, column or [], encoding, prefix, scores).run(fitted)


@app.command()
def evaluate(
    predictions: Annotated[
        Path, Argument(metavar="PREDICTIONS", help="A file that classify or predict wrote.")
    ],
    gold: Annotated[str, Option(metavar="COLUMN", help="The column of true labels.")],
    prefix: Annotated[str, Option(metavar="TEXT", help="The --prefix it was written with.")] = "",
    encoding: Encoding = None,
) -> None:
    """Score predictions against a column of true labels."""
    from sortal._cli.scoring import score_file

    score_file(predictions, gold, prefix, encoding)
