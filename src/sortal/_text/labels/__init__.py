"""The user's labels, from Python or from a file."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from sortal._io.messages import InputError
from sortal._text.labels.checks import check_labels
from sortal._text.labels.files import as_entries, read_labels
from sortal._text.labels.label import Label, as_label, as_words, is_catch_all, keys

__all__ = ["Label", "Labels", "as_label", "as_words", "gather", "is_catch_all", "keys"]

Labels = Iterable[str | Label | Mapping[str, object]] | Mapping[str, object] | os.PathLike[str]


def gather(labels: Labels) -> list[Label]:
    """Checked labels, with the catch-all last, from any form that the estimators accept."""
    if isinstance(labels, os.PathLike):
        return check_labels(read_labels(Path(labels)))
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(
            "Give the labels as a list, such as ['billing', 'delivery'], or a labels file "
            f"as a pathlib.Path, not as {labels!r}."
        )
    entries = as_entries(labels) if isinstance(labels, Mapping) else labels
    return check_labels([as_label(entry) for entry in entries])
