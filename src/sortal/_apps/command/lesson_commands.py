"""`teach`, `forget` and `relabel`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.flags import (
    Input,
    Labelling,
    Machine,
    Reading,
    TeacherOptions,
    flag,
)
from sortal._apps.command.terminal import say
from sortal._io.messages import counted

_Gold = Annotated[
    str | None, flag("COLUMN", "The labels. Blank cells are skipped.  [default: gold]")
]


@command
def teach(
    model: flags.SavedModel,
    labelled: Annotated[Path, Argument(metavar="LABELLED", help="Texts, and their labels.")],
    save: flags.NewModel,
    reading: Reading,
    machine: Machine,
    gold: _Gold = None,
    source: Annotated[
        str | None,
        flag(
            "person|teacher",
            "Whose they are. An LLM's may be raw replies, weigh less, and may be overruled.  "
            "[default: person, or teacher for a file that --log wrote]",
        ),
    ] = None,
    offered: Annotated[
        list[str] | None,
        flag("LABEL", "One of the labels that they were chosen among, if not all of the model's."),
    ] = None,
    doubts: Annotated[
        Path | None, flag("FILE", "Write the rows whose label the model most doubts.")
    ] = None,
) -> None:
    """Refine a saved model with true labels, or with an LLM's past answers."""
    from sortal._workflows import lessons

    taught = lessons.teach(
        model,
        reading.open(labelled),
        save,
        machine.options(),
        gold=gold,
        source=source,
        offered=offered or None,
        doubts=doubts,
    )
    whose = " as a teacher's answers" if taught.source == "teacher" else ""
    say(
        f"Taught {counted(taught.rows, 'row')}{whose}. Saved the model, which has learned "
        f"{counted(taught.lessons, 'text')}, as {save}."
    )
    if doubts:
        say(f"Wrote {counted(taught.doubted, 'doubted row')} to {doubts}, the most doubted first.")


@command
def forget(
    model: flags.SavedModel,
    save: flags.NewModel,
    reading: Reading,
    machine: Machine,
    labelled: Annotated[
        Path | None, Argument(metavar="[LABELLED]", help="A file that it was taught.")
    ] = None,
    gold: _Gold = None,
    source: Annotated[str | None, flag("person|teacher", "Whose lessons to take back.")] = None,
) -> None:
    """Take back a saved model's lessons: those of one file, or of one source."""
    from sortal._workflows import lessons

    file = reading.open(labelled) if labelled else None
    gone, left = lessons.forget(model, file, save, machine.options(), gold=gold, source=source)
    say(
        f"Took back {counted(gone, 'lesson')}. Saved the model, which has {left:,} left, as {save}."
    )


@command
def relabel(
    model: flags.SavedModel,
    source: Input,
    labelling: Labelling,
    save: flags.NewModel,
    reading: Reading,
    asking: TeacherOptions,
    machine: Machine,
) -> None:
    """Add, split, merge or delete a model's labels, and keep what it was taught.

    With --teacher, it asks about the rows that the change has put in doubt.
    """
    from sortal._workflows import lessons

    labels = labelling.read()
    lessons.relabel(model, reading.open(source), labels, save, machine.options(), asking.options())
    say(f"Saved the model, with {counted(len(labels), 'label')} and its lessons, as {save}.")
