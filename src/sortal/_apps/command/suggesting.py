"""`suggest`."""

import sys
from pathlib import Path

from sortal._apps.command.flags import Encoding, Labelling, Machine
from sortal._apps.command.paths import check_output, open_embedder
from sortal._apps.command.reading import Reading
from sortal._apps.command.sorting import chosen_labels
from sortal._apps.command.terminal import say, show_table
from sortal._estimators.fitting import fitting_sample
from sortal._estimators.suggesting import suggest_topics
from sortal._io.files import replacing
from sortal._io.messages import InputError, check_whole_number, counted
from sortal._io.tables import read_texts
from sortal._text.labels.writing import as_json, as_yaml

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
        read_texts(*reading.of(source).texts()), known, clean=clean, seed=seed
    )
    topics = suggest_topics(texts, open_embedder(machine, encoding), known, number, seed)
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
