"""Labels files: YAML, JSON, a table, or one name a line."""

import csv
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from sortal._io.messages import InputError, about
from sortal._io.tables.sources import Source
from sortal._text.labels.codebooks import read_codebook, read_text_codebook
from sortal._text.labels.documents import NULLS, SUFFIXES, TRUTHS, open_small_file, read_document
from sortal._text.labels.label import MAX_LABELS, Label, as_label, check_how_many

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_FLAGS = TRUTHS | dict.fromkeys(NULLS)
_FENCE = re.compile(r"```\w*")  # around a list that was copied from a chat with an LLM
_OTHER_ROWS = 1000  # more than a table has of titles, headers and footers


def read_labels(path: Path, name: str = "") -> list[Label]:
    """`name` is what messages call a file that the user knows by another, such as an upload."""
    source = open_small_file(path, "labels file", name)
    path = source.path
    if source.suffix in SUFFIXES:
        document = read_document(source)
    elif source.suffix in _WORKBOOKS:
        document = read_codebook(source)
    elif source.suffix in (".csv", ".tsv"):
        with about(str(path), notices=False):
            check_how_many(_count_fewest_rows(source) - _OTHER_ROWS)
        document = read_codebook(source)
    else:
        document = read_text_codebook(source) or _read_names(source)
    with about(str(path), notices=False):
        labels = labels_in(document)
    return [label for label in labels if not _FENCE.fullmatch(label.name)]


def _read_names(source: Source) -> list[str]:
    names = (name.strip() for line in source.text.lines() for name in line.splitlines())
    return list(islice(filter(None, names), MAX_LABELS + 1))  # enough to be refused


def labels_in(document: object) -> list[Label]:
    """Those in a file's content, whose values may all be plain text."""
    entries = as_entries(document)
    check_how_many(len(entries))
    return [as_label(_parse_fields(entry)) for entry in entries]


def as_entries(document: object) -> list[object]:
    """A list of labels; or names mapped to a description, keywords or fields."""
    if isinstance(document, Mapping) and list(document) == ["labels"]:
        document = document["labels"]
    if isinstance(document, Mapping):
        check_how_many(len(document))
        return [_make_entry(name, details) for name, details in document.items()]
    if document and not isinstance(document, list):
        raise InputError("Expected a list of labels. In YAML, start each with '- '.")
    return document if isinstance(document, list) else []


def _make_entry(name: object, details: object) -> dict[str, object]:
    if isinstance(details, Mapping):
        return {**details, "name": name}
    return {"name": name, "keywords" if isinstance(details, list) else "description": details}


def _count_fewest_rows(source: Source) -> int:
    """Whatever its separator, and counted only to the limit: `read_table` reads a file whole."""
    file = source.text_quietly()
    counts = []
    for separator in ",;\t|":
        reader = csv.reader(file.lines(), delimiter=separator)
        rows = (row for row in reader if "".join(row).strip())
        try:
            counts.append(sum(1 for _ in islice(rows, MAX_LABELS + _OTHER_ROWS + 1)))
        except csv.Error:
            return 0
    return min(counts)


def _parse_fields(entry: object) -> object:
    """Read the flag and the lists, which a file may hold as plain text."""
    if not isinstance(entry, Mapping):
        return entry
    typed = {key.strip().lower(): value for key, value in entry.items()}
    flag = typed.get("other")
    if isinstance(flag, str):
        typed["other"] = _FLAGS.get(flag.strip().lower(), flag)
    for field in ("keywords", "examples", "matches", "formerly"):
        if isinstance(typed.get(field), str):
            separators = r"[|,;\r\n]" if field == "keywords" else r"[|\r\n]"
            typed[field] = [part.strip() for part in re.split(separators, typed[field])]
    return typed
