"""Writing a new labels file, for a person to edit."""

from collections.abc import Sequence
from pathlib import Path

from sortal._io.files import replacing
from sortal._io.messages import Advice, InputError, Option
from sortal._text.labels import Label
from sortal._text.labels.writing import as_json, as_yaml
from sortal._workflows.destinations import check_output

_SUFFIXES = (".yaml", ".yml", ".json")


def check_new_labels_file(output: Path, **read: Path | None) -> None:
    """`read` names the files that the command reads."""
    check_output(output, "output", **read)
    if output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write {output}: the name must end in .yaml or .json.")
    if output.exists() and output.stat().st_size:
        raise InputError(
            f"{output} exists, and may hold your edits.",
            Advice("Remove it, or change ", Option("output"), "."),
        )


def encode_labels(
    labels: Sequence[Label], output: Path | None, comments: Sequence[str] = ()
) -> bytes:
    """As YAML, with a comment above each label, unless the output's name asks for JSON."""
    is_json = output is not None and output.suffix.lower() == ".json"
    return (as_json(labels) if is_json else as_yaml(labels, comments)).encode(errors="replace")


def save_labels(labels: Sequence[Label], output: Path) -> None:
    with replacing(output) as file:
        file.write(encode_labels(labels, output))
