"""`suggest`."""

import sys
from pathlib import Path
from typing import Annotated

from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.flags import Encoding, Labelling, Machine, flag
from sortal._apps.command.reading import Input, Reading
from sortal._apps.command.terminal import say, show_table
from sortal._io.messages import counted


@command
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
    teacher: Annotated[
        str | None, flag("URL", "A chat endpoint that names the groups, from a few texts of each.")
    ] = None,
    teacher_model: Annotated[str | None, flag("NAME", "The endpoint's model.")] = None,
    no_clean: flags.NoClean = False,
    seed: flags.Seed = 0,
) -> None:
    """Propose labels from the texts alone, or only those that your labels miss."""
    from sortal._workflows import suggesting

    known = labelling.chosen() if labelling.label or labelling.labels else []
    options = encoder_flags.options() | machine.options()
    topics, data = suggesting.suggest(
        reading.of(source),
        known,
        output,
        options,
        number=number,
        clean=not no_clean,
        seed=seed,
        teacher=teacher,
        teacher_model=teacher_model,
    )
    if not output:
        sys.stdout.buffer.write(data)
    if not topics:
        say("Your labels cover every group of texts that was found.")
    elif output:
        rows = [(t.label.name, f"{t.share:.0%}", ", ".join(t.label.keywords)) for t in topics]
        show_table(sys.stderr, ["label", "share", "keywords"], rows, "lrt")
        then = (
            "Add those that you want to your own" if known else "Edit it, and give it as --labels"
        )
        say(f"Wrote {counted(len(topics), 'label')} to {output}. {then}.")
