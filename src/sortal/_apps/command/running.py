"""`run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import sortal
from sortal._apps.command import flags, summary
from sortal._apps.command.app import command
from sortal._apps.command.flags import (
    Deciding,
    Encoding,
    Machine,
    TeacherOptions,
    Writing,
    flag,
    switch,
)
from sortal._apps.command.reading import Input, Reading

_QUESTIONS = "YAML: under each question's name, its column, its labels and any options of its own."


@command
def run(
    questions: Annotated[Path, Argument(metavar="QUESTIONS", help=_QUESTIONS)],
    source: Input,
    writing: Writing,
    reading: Reading,
    deciding: Deciding,
    asking: TeacherOptions,
    encoder_flags: Encoding,
    machine: Machine,
    save: Annotated[Path | None, flag("FOLDER", "Save them all, for `sortal predict`.")] = None,
    with_encoder: Annotated[
        bool, switch("--with-encoder", "Save the encoder inside each question's model.")
    ] = False,
    sentiment: Annotated[
        bool, switch("--sentiment", "Add each tag's sentiment, in the questions that tag.")
    ] = False,
    method: Annotated[str, flag("NAME", "As for classify and tag.")] = "auto",
    corpus: Annotated[Path | None, flag("FOLDER", "A corpus that `sortal index` built.")] = None,
    no_clean: flags.NoClean = False,
    seed: flags.Seed = 0,
) -> None:
    """Answer several questions about each row of a file, in one pass.

    A flag holds for each question that does not give its own. --budget is that of all together.
    """
    from sortal._workflows.sorting import Saving, fit_and_sort

    groups, output = (deciding, asking, encoder_flags, machine), writing.where()
    options = {name: value for group in groups for name, value in group.options().items()}
    options |= {"method": method, "corpus": corpus, "clean": not no_clean, "seed": seed}
    options["sentiment"] = sentiment
    asked, saving = sortal.Questions(questions, **options), Saving(save, with_encoder)
    outcome = fit_and_sort(asked.parts, reading.of(source), output, saving, questions)
    summary.show(outcome, output, [*asked])
