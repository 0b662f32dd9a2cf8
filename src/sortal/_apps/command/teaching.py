"""`teach`, `forget`, `relabel` and `describe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import sortal
from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.flags import Labelling, Machine, TeacherOptions, flag, switch
from sortal._apps.command.reading import Input, Reading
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
        reading.of(labelled),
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

    file = reading.of(labelled) if labelled else None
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

    labels = labelling.chosen()
    lessons.relabel(model, reading.of(source), labels, save, machine.options(), asking.options())
    say(f"Saved the model, with {counted(len(labels), 'label')} and its lessons, as {save}.")


@command
def describe(
    labels: Annotated[Path, Argument(metavar="LABELS", help="A labels file.")],
    teacher: Annotated[str, flag("URL", "A chat endpoint, such as http://127.0.0.1:11434/v1.")],
    output: Annotated[Path, flags.out("NEW_LABELS", "A new .yaml or .json file.")],
    teacher_model: Annotated[str | None, flag("NAME", "The endpoint's model.")] = None,
    question: Annotated[
        str | None, flag("TEXT", "What the texts are, and what is asked of them.")
    ] = None,
    no_cache: Annotated[bool, switch("--no-cache", "Keep the replies off the disk.")] = False,
) -> None:
    """Have an endpoint write the descriptions and examples that labels lack. It sees no row."""
    from sortal._workflows.label_files import check_new_labels_file, save_labels

    check_new_labels_file(output, labels_file=labels)
    described = sortal.describe(
        labels, teacher, teacher_model=teacher_model, question=question, cache=not no_cache
    )
    save_labels(described, output)
    say(
        f"Wrote {counted(len(described), 'label')} to {output}. Read what the model wrote, since "
        "each example is taught as a true one."
    )
