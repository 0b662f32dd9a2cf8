"""Labels files: YAML, JSON, a table, or one name a line."""

import json
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from sortal._io.messages import InputError, listed, notify
from sortal._io.tables import read_table
from sortal._io.tables.cells import as_cell
from sortal._io.tables.sources import Source
from sortal._text.labels.label import FIELDS, MAX_LABELS, Label, as_label, check_how_many

_MAX_BYTES, _MAX_DEPTH = 10 << 20, 20
_NAME_HEADINGS = {"name", "names", "label", "labels", "category", "categories", "topic", "topics"}
_FLAGS = {
    **dict.fromkeys(["true", "yes", "y", "on", "1", "x"], True),
    **dict.fromkeys(["false", "no", "n", "off", "0"], False),
    **dict.fromkeys(["", "null", "~"]),
}


def read_labels(path: Path) -> list[Label]:
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"The labels file {path} {problem}. Give the path of a file.")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is too large for a labels file: the limit is 10 MB.")
    source = Source.at(path)
    is_table = source.suffix in (".csv", ".tsv", ".xlsx")
    text = "" if is_table else "".join(source.text.lines())
    entries = _table_entries(path) if is_table else []
    try:
        match source.suffix:
            case ".yaml" | ".yml":
                entries = as_entries(yaml.load(text, _TextLoader))
            case ".json":
                entries = as_entries(
                    json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_mapping)
                )
            case _ if not is_table:
                entries = [line.strip() for line in text.splitlines() if line.strip()]
        check_how_many(len(entries))
        return [as_label(_typed(entry)) for entry in entries]
    except (yaml.YAMLError, json.JSONDecodeError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{path} is not well formed: {cause}") from error
    except RecursionError:
        raise InputError(
            f"{path} is nested too deeply for labels: the limit is {_MAX_DEPTH}."
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def as_entries(document: object) -> list[object]:
    """A list of labels; or names mapped to a description, keywords or fields."""
    if isinstance(document, Mapping) and list(document) == ["labels"]:
        document = document["labels"]
    if isinstance(document, Mapping):
        check_how_many(len(document))
        return [_named(name, details) for name, details in document.items()]
    if document and not isinstance(document, list):
        raise InputError("Expected a list of labels. In YAML, start each with '- '.")
    return document if isinstance(document, list) else []


def _named(name: object, details: object) -> dict[str, object]:
    if isinstance(details, Mapping):
        return {**details, "name": name}
    return {"name": name, "keywords" if isinstance(details, list) else "description": details}


def _mapping(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """Like dict, which would silently keep only the last of two labels with one name."""
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise InputError("A name that holds brackets or braces needs quotes.")
        if key in mapping:
            raise InputError(f"{key!r} is given twice. Remove one.")
        mapping[key] = value
    return mapping


class _TextLoader(yaml.BaseLoader):
    """Reads every value as a string, so that yes, no and 2024 stay as they were typed."""

    depth, under_labels = 0, False

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise RecursionError
        if self.depth == 2:
            self.under_labels = getattr(index, "value", None) == "labels"
        if self.depth == 2 or (self.depth == 3 and self.under_labels):
            check_how_many(len(parent.value))  # as it goes, since YAML is slow to read
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return _mapping(self.construct_pairs(node, deep))


def _table_entries(path: Path) -> list[object]:
    table = read_table(path, headings=_NAME_HEADINGS)
    rows = list(islice(table.rows(), MAX_LABELS + 2))  # enough to be refused
    if len(table.columns) == 1:
        names = [as_cell(row[table.columns[0]]).strip() for row in rows]
        if table.has_header and table.columns[0].lower() not in _NAME_HEADINGS:
            names.insert(0, table.columns[0])
        return [name for name in names if name]
    fields = {column: column.lower() for column in table.columns}
    if "name" not in fields.values():
        heading = next((c for c in table.columns if c.lower() in _NAME_HEADINGS), None)
        if heading is None:
            raise InputError(
                f"The first row of {path} must name the columns, from: {', '.join(FIELDS)}."
            )
        fields[heading] = "name"
    if unknown := [column for column, field in fields.items() if field not in FIELDS]:
        notify(f"Ignored {listed(unknown)} in {path}. A label's fields are {listed(FIELDS)}.")
    return [
        {fields[key]: as_cell(cell).strip() for key, cell in row.items() if key not in unknown}
        for row in rows
    ]


def _typed(entry: object) -> object:
    """Read the flag and the lists, which a file may hold as plain text."""
    if not isinstance(entry, Mapping):
        return entry
    typed = {key.strip().lower(): value for key, value in entry.items()}
    if isinstance(flag := typed.get("other"), str):
        typed["other"] = _FLAGS.get(flag.strip().lower(), flag)
    for field in ("keywords", "examples", "matches", "formerly"):
        if isinstance(typed.get(field), str):
            separators = r"[|,;\r\n]" if field == "keywords" else r"[|\r\n]"
            typed[field] = [part.strip() for part in re.split(separators, typed[field])]
    return typed
