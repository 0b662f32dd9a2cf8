"""`teach` and `relabel`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import sortal
from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.flags import Labelling, Machine, flag, switch
from sortal._apps.command.reading import Input, Reading
from sortal._apps.command.terminal import say
from sortal._io.messages import counted


@command
def teach(
    model: flags.SavedModel,
    labelled: Annotated[Path, Argument(metavar="LABELLED", help="Texts, and their true labels.")],
    save: flags.NewModel,
    reading: Reading,
    machine: Machine,
    gold: Annotated[str, flag("COLUMN", "The true labels. Blank cells are skipped.")] = "gold",
) -> None:
    """Refine a saved model with true labels."""
    from sortal._workflows import teaching

    taught, known = teaching.teach(model, reading.of(labelled), gold, save, machine.options())
    say(
        f"Taught {counted(taught, 'row')}. Saved the model, which has learned "
        f"{counted(known, 'text')}, as {save}."
    )


@command
def relabel(
    model: flags.SavedModel,
    source: Input,
    labelling: Labelling,
    save: flags.NewModel,
    reading: Reading,
    machine: Machine,
) -> None:
    """Add, rename or merge a model's labels, and keep all that it was taught."""
    from sortal._workflows import teaching

    labels = labelling.chosen()
    teaching.relabel(model, reading.of(source), labels, save, machine.options())
    say(f"Saved the model, with {counted(len(labels), 'label')} and all its lessons, as {save}.")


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
