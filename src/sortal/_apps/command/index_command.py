"""`index`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import sortal
from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.flags import INPUT_HELP, Encoding, Reading
from sortal._apps.command.terminal import say
from sortal._io.messages import counted


@command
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
    rows, size = sortal.index(
        sources,
        output,
        clean=not no_clean,
        cluster=cluster,
        threads=threads,
        device=device,
        **vars(reading),
        **encoder_flags.options(),
    )
    say(f"Indexed {counted(size, 'distinct text')}, from {counted(rows, 'row')}, into {output}.")
