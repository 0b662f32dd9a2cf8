"""`classify`, `tag` and `predict`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import sortal
from sortal._apps.command import flags, summary
from sortal._apps.command.app import command
from sortal._apps.command.diff_output import show_diff
from sortal._apps.command.flags import (
    Deciding,
    Encoding,
    Labelling,
    Learning,
    Machine,
    TeacherOptions,
    Writing,
    flag,
    switch,
)
from sortal._apps.command.reading import Input, Reading
from sortal._apps.command.terminal import say
from sortal._io.messages import InputError, counted

Log = Annotated[
    Path | None, flag("FILE", "A .jsonl file to add the teacher's answers to, for `sortal teach`.")
]


@dataclass(frozen=True)
class Fitting:
    """What `classify` and `tag` share."""

    source: Input
    labelling: Labelling
    writing: Writing
    reading: Reading
    deciding: Deciding
    asking: TeacherOptions
    learning: Learning
    encoder_flags: Encoding
    machine: Machine

    def run(self, kind: "type[sortal.Classifier | sortal.Tagger]", **own: Any) -> None:
        from sortal._estimators.question import LONE, Question
        from sortal._workflows.sorting import Saving, fit_and_sort

        learning, output = self.learning, self.writing.where()
        groups = (self.deciding, self.asking, learning, self.encoder_flags, self.machine)
        options = {name: value for group in groups for name, value in group.options().items()}
        estimator = kind(self.labelling.chosen(), **options, **own)
        saving = Saving(learning.save, learning.with_encoder, learning.pseudo_labels)
        questions = {LONE: Question(estimator, labels_file=self.labelling.labels)}
        summary.show(fit_and_sort(questions, self.reading.of(self.source), output, saving), output)


@command
def classify(shared: Fitting) -> None:
    """Give each row of a file one of your labels."""
    shared.run(sortal.Classifier)


@command
def tag(
    shared: Fitting,
    sentiment: Annotated[
        bool, switch("--sentiment", "Add each tag's: positive, negative, neutral or mixed.")
    ] = False,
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
    shared.run(
        sortal.Tagger,
        sentiment=sentiment,
        text_embedding=text_embedding,
        topic_embedding=topic_embedding,
        threshold=threshold,
        min_keywords=min_keywords,
    )


@command
def predict(
    model: flags.SavedModel,
    source: Input,
    writing: Writing,
    reading: Reading,
    deciding: Deciding,
    asking: TeacherOptions,
    machine: Machine,
    cluster: flags.Cluster = None,
    log: Log = None,
) -> None:
    """Sort or tag a file with a saved model or set of questions, learning nothing from it.

    JSON Lines from a pipe are answered as they come.
    """
    from sortal._estimators.questions import as_question_set
    from sortal._workflows.destinations import check_apart
    from sortal._workflows.sorting import sort
    from sortal._workflows.stream import follow

    options = deciding.options() | asking.options() | machine.options()
    output = writing.where()
    check_apart([("output", output.path), ("log", log)])
    if log and log.resolve() == source.resolve():
        raise InputError(f"INPUT and --log both name {log}. Give each its own name.")
    followed = None if cluster else follow(model, reading.of(source), output, options, log)
    if followed is not None:
        say(f"Sorted {counted(followed, 'row')}.")
        return
    if log:
        options["log"] = log
    questions = as_question_set(sortal.load(model, **options))
    outcome = sort(questions, reading.of(source), output, cluster)
    summary.show(outcome, output, [name for name in questions if name])


@command
def diff(
    old: Annotated[Path, Argument(metavar="OLD_MODEL", help="The model in use.")],
    new: Annotated[Path, Argument(metavar="NEW_MODEL", help="The one to take its place.")],
    source: Input,
    reading: Reading,
    machine: Machine,
    gold: Annotated[
        str | None, flag("COLUMN", "True labels to score both on.  [default: gold, if it is there]")
    ] = None,
    output: Annotated[Path | None, flags.out("OUT", "A file for the rows that change.")] = None,
) -> None:
    """Show the rows whose label a new model would change, and each label's score under both."""
    from sortal._workflows.diff import diff_on_file

    found = diff_on_file(old, new, reading.of(source), gold, output, machine.options())
    show_diff(found, is_saved=bool(output))
    if output:
        say(f"Wrote {counted(len(found.changes), 'row')} to {output}.")
