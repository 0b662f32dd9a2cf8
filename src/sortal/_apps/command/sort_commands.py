"""Running a model over a file: `classify`, `tag`, `predict`, `diff`, `find`, `run`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import sortal
from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.diff_output import show_diff
from sortal._apps.command.flags import (
    Deciding,
    Encoding,
    Input,
    Labelling,
    Learning,
    Machine,
    Reading,
    TeacherOptions,
    Writing,
    flag,
    switch,
)
from sortal._apps.command.sort_output import show_outcome
from sortal._apps.command.terminal import say
from sortal._io.messages import InputError, counted

_CRITERION = "What to look for, such as 'a complaint about staff'."
_TEACHER = "Who is asked about the likeliest rows.  [default: auto, which is the local judge]"
_RECALL = "Ask until this share of the teacher's matches is found, with 95% confidence."
_QUESTIONS = "YAML: under each question's name, its column, its labels and any options of its own."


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
        from sortal._workflows.sorting import Saving, fit_and_sort

        model = kind(
            self.labelling.read(),
            **self.deciding.options(),
            **self.asking.options(),
            **self.learning.options(),
            **self.encoder_flags.options(),
            **self.machine.options(),
            **own,
        )
        source = self.reading.open(self.source)
        output = self.writing.to_output()
        saving = Saving(self.learning.save, self.learning.with_encoder, self.learning.pseudo_labels)
        outcome = fit_and_sort(model, source, output, saving, labels_file=self.labelling.labels)
        show_outcome(outcome, output)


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
    log: flags.Log = None,
) -> None:
    """Sort or tag a file with a saved model or set of questions, learning nothing from it.

    JSON Lines from a pipe are answered as they come.
    """
    from sortal._workflows.destinations import check_apart
    from sortal._workflows.sorting import sort
    from sortal._workflows.stream import follow

    options = deciding.options() | asking.options() | machine.options()
    output = writing.to_output()
    check_apart([("output", output.path), ("log", log)])
    if log and log.resolve() == source.resolve():
        raise InputError(f"INPUT and --log both name {log}. Give each its own name.")
    followed = None if cluster else follow(model, reading.open(source), output, options, log)
    if followed is not None:
        say(f"Sorted {counted(followed, 'row')}.")
        return
    if log:
        options["log"] = log
    outcome = sort(sortal.load(model, **options), reading.open(source), output, cluster)
    show_outcome(outcome, output)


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

    found = diff_on_file(old, new, reading.open(source), gold, output, machine.options())
    show_diff(found, is_saved=bool(output))
    if output:
        say(f"Wrote {counted(len(found.changes), 'row')} to {output}.")


@command
def find(
    criterion: Annotated[str, Argument(metavar="CRITERION", help=_CRITERION)],
    source: Input,
    reading: Reading,
    encoder_flags: Encoding,
    machine: Machine,
    output: Annotated[Path | None, flags.out("OUT", "A file for all of the rows.")] = None,
    teacher: Annotated[str, flag("auto|none|local|URL", _TEACHER)] = "auto",
    teacher_model: flags.TeacherModel = None,
    budget: flags.Budget = None,
    recall: Annotated[float | None, flag("0..1", _RECALL)] = None,
    question: flags.Question = None,
    save: flags.Save = None,
    with_encoder: flags.WithEncoder = False,
    speed: Annotated[str, flag("exact|balanced|fastest", "Trade accuracy for time.")] = "exact",
    prefix: flags.Prefix = "",
    keep_layout: flags.KeepLayout = False,
    no_clean: flags.NoClean = False,
    seed: flags.Seed = 0,
) -> None:
    """Mark and rank the rows that match one criterion, and say how many may be missed."""
    from sortal._workflows.sorting import Saving, fit_and_sort

    finder = sortal.Finder(
        criterion,
        teacher=teacher,
        teacher_model=teacher_model,
        budget=budget,
        recall=recall,
        question=question,
        speed=speed,
        clean=not no_clean,
        seed=seed,
        **encoder_flags.options(),
        **machine.options(),
    )
    destination = Writing(output, prefix=prefix, keep_layout=keep_layout).to_output()
    outcome = fit_and_sort(finder, reading.open(source), destination, Saving(save, with_encoder))
    show_outcome(outcome, destination)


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
    corpus: flags.Corpus = None,
    no_clean: flags.NoClean = False,
    seed: flags.Seed = 0,
) -> None:
    """Answer several questions about each row of a file, in one pass.

    A flag holds for each question that does not give its own. --budget is that of all together.
    """
    from sortal._workflows.sorting import Saving, fit_and_sort

    model = sortal.Questions(
        questions,
        method=method,
        corpus=corpus,
        sentiment=sentiment,
        clean=not no_clean,
        seed=seed,
        **deciding.options(),
        **asking.options(),
        **encoder_flags.options(),
        **machine.options(),
    )
    output = writing.to_output()
    saving = Saving(save, with_encoder)
    outcome = fit_and_sort(model, reading.open(source), output, saving, questions_file=questions)
    show_outcome(outcome, output)
