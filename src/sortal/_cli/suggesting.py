"""`suggest`."""

import sys
from pathlib import Path

from sortal._cli.flags import Encoding, Labelling, Machine, Reading
from sortal._cli.paths import check_output, open_reader, open_texts
from sortal._cli.sorting import chosen_labels
from sortal._cli.terminal import say, show_table
from sortal._files import replacing
from sortal._fitting import fitting_sample
from sortal._labels.writing import as_json, as_yaml
from sortal._messages import InputError, check_whole_number, counted
from sortal._suggest import suggest_topics
from sortal._tables import read_texts

_SUFFIXES = (".yaml", ".yml", ".json")


def suggest(
    source: Path,
    labelling: Labelling,
    reading: Reading,
    encoding: Encoding,
    machine: Machine,
    output: Path | None,
    number: int | None,
    clean: bool,
    seed: int,
) -> None:
    check_whole_number(seed, "--seed", 0)
    if number is not None:
        check_whole_number(number, "-n", 1)
    if output:
        check_output(output, input=source, labels_file=labelling.labels)
        if output.suffix.lower() not in _SUFFIXES:
            raise InputError(f"Cannot write {output}: the name must end in .yaml or .json.")
        if output.exists() and output.stat().st_size:
            raise InputError(f"{output} exists, and may hold your edits. Remove it, or change -o.")
    known = chosen_labels(labelling) if labelling.label or labelling.labels else []
    _, texts = fitting_sample(
        read_texts(*open_texts(source, reading)), known, clean=clean, seed=seed
    )
    topics = suggest_topics(texts, open_reader(machine, encoding), known, number, seed)
    labels = [topic.label for topic in topics]
    if output and output.suffix.lower() == ".json":
        text = as_json(labels)
    else:
        text = as_yaml(labels, [f"{topic.share:.0%} of the texts" for topic in topics])
    data = text.encode(errors="replace")
    if output:
        with replacing(output) as file:
            file.write(data)
    else:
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
