"""`describe` and `suggest`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import sortal
from sortal._apps.command import flags
from sortal._apps.command.app import command
from sortal._apps.command.flags import Encoding, Input, Labelling, Machine, Reading, flag, switch
from sortal._apps.command.results_flags import Where
from sortal._apps.command.terminal import say, show_table
from sortal._io.messages import counted

if TYPE_CHECKING:
    from sortal._workflows.suggestions import Codebook


@command
def describe(
    labels: Annotated[Path, Argument(metavar="LABELS", help="A labels file.")],
    teacher: Annotated[str, flag("URL", "A chat endpoint, such as http://127.0.0.1:11434/v1.")],
    output: Annotated[Path, flags.out("NEW_LABELS", "A new .yaml or .json file.")],
    teacher_model: flags.EndpointModel = None,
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
    where: Where = None,
    teacher: Annotated[
        str | None, flag("URL", "A chat endpoint that drafts the labels, from a sample.")
    ] = None,
    teacher_model: flags.EndpointModel = None,
    question: Annotated[
        str | None, flag("TEXT", "What the endpoint's labels should answer.")
    ] = None,
    budget: Annotated[
        int | None, flag("N", "The most texts that the endpoint is sent.  [default: 200]")
    ] = None,
    no_clean: flags.NoClean = False,
    seed: flags.Seed = 0,
) -> None:
    """Propose a codebook from the texts alone, or only the labels that yours miss."""
    from sortal._workflows.suggestions import suggest_for_file

    known = labelling.read() if labelling.label or labelling.labels else []
    codebook, data = suggest_for_file(
        reading.open(source),
        known,
        where,
        output,
        number=number,
        teacher=teacher,
        teacher_model=teacher_model,
        question=question,
        budget=budget,
        clean=not no_clean,
        seed=seed,
        **encoder_flags.options(),
        **machine.options(),
    )
    if not output:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    if not codebook:
        say("Your labels cover every theme that was found.")
        return
    if output:
        _show_labels(codebook)
    say(_describe_coverage(codebook, is_further=bool(known)))
    if output:
        then = "Add those that you want to yours" if known else "Edit it, and give it as --labels"
        say(f"Wrote {counted(len(codebook), 'label')} to {output}. {then}.")


def _show_labels(codebook: "Codebook") -> None:
    from sortal._workflows.suggestions import format_share

    rows = []
    group = ""
    for label in codebook:
        if label.group != group:
            group = label.group
            rows.append((group, "", ""))
        name = f"  {label.name}" if group else label.name
        example = label.examples[0] if label.examples else ""
        rows.append((name, format_share(codebook.shares[label.name]), example))
    show_table(sys.stderr, ["label", "share", "a typical text"], rows, "lrt")


def _describe_coverage(codebook: "Codebook", *, is_further: bool) -> str:
    covered = (
        f"These labels cover about {codebook.coverage:.0%} of the "
        f"{counted(codebook.rows, 'row')} that were read."
    )
    if is_further:
        return covered
    rest = max(0, 1 - codebook.coverage - codebook.unanswered)
    return (
        f"{covered} {codebook.unanswered:.0%} are blank or no answer, and {rest:.0%} say "
        "something rarer or vaguer."
    )
