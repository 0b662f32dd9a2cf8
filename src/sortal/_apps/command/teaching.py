"""`teach` and `relabel`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.flags import Labelling, Machine, flag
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
