"""`suggest` on a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sortal._engines.teachers import is_url
from sortal._estimators.base import embedder_for
from sortal._estimators.classifier import Classifier
from sortal._estimators.fitting import fitting_sample
from sortal._estimators.naming import ChatNamer
from sortal._estimators.suggesting import Topic, suggest_topics
from sortal._io.files import replacing
from sortal._io.messages import InputError, check_whole_number
from sortal._io.tables import read_texts
from sortal._text.labels import Label
from sortal._text.labels.writing import as_json, as_yaml
from sortal._workflows.destinations import check_output
from sortal._workflows.inputs import InputFile

_SUFFIXES = (".yaml", ".yml", ".json")


def suggest(
    source: InputFile,
    known: Sequence[Label],
    output: Path | None,
    options: dict[str, Any],
    *,
    number: int | None,
    clean: bool,
    seed: int,
    teacher: str | None = None,
    teacher_model: str | None = None,
) -> tuple[list[Topic], bytes]:
    """The topics, and the labels file that they make, which is written if there is an `output`."""
    check_whole_number(seed, "--seed", 0)
    if number is not None:
        check_whole_number(number, "-n", 1)
    if output:
        check_output(output, input=source.path)
        if output.suffix.lower() not in _SUFFIXES:
            raise InputError(f"Cannot write {output}: the name must end in .yaml or .json.")
        if output.exists() and output.stat().st_size:
            raise InputError(f"{output} exists, and may hold your edits. Remove it, or change -o.")
    namer = _namer(teacher, teacher_model)
    _, texts = fitting_sample(read_texts(*source.texts()), known, clean=clean, seed=seed)
    embedder = embedder_for(Classifier([], **options), texts)
    topics = suggest_topics(texts, embedder, known, number, seed, namer)
    labels = [topic.label for topic in topics]
    if output and output.suffix.lower() == ".json":
        text = as_json(labels)
    else:
        text = as_yaml(labels, [f"{topic.share:.0%} of the texts" for topic in topics])
    data = text.encode(errors="replace")
    if output:
        with replacing(output) as file:
            file.write(data)
    return topics, data


def _namer(teacher: str | None, model: str | None) -> ChatNamer | None:
    if teacher and is_url(teacher):
        return ChatNamer(teacher, model)
    if teacher not in (None, "none", "auto") or model:
        # What was given is not quoted, since a mistyped URL may hold a password.
        raise InputError(
            "Only a chat endpoint can name the groups. Give --teacher a URL that starts with "
            "http:// or https://, or leave out --teacher and --teacher-model."
        )
    return None
