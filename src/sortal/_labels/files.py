"""Labels files: YAML, JSON, CSV, or one name a line."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from sortal._files import TextFile
from sortal._labels.label import FIELDS, Label, as_label
from sortal._messages import InputError
from sortal._tables import read_delimited

_MAX_BYTES = 10 << 20
_NAME_HEADINGS = {"name", "names", "label", "labels", "category", "categories", "topic", "topics"}
_FLAGS = {
    **dict.fromkeys(["true", "yes", "y", "on", "1", "x"], True),
    **dict.fromkeys(["false", "no", "n", "off", "0"], False),
    **dict.fromkeys(["", "null", "~"]),
}


def read_labels(path: Path) -> list[Label]:
    file = TextFile.at(path)
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is too large for a labels file: the limit is 10 MB.")
    try:
        match path.suffix.lower():
            case ".yaml" | ".yml":
                entries = as_entries(yaml.load("".join(file.lines()), _TextLoader))
            case ".json":
                text = "".join(file.lines())
                entries = as_entries(
                    json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_mapping)
                )
            case ".csv" | ".tsv":
                entries = _table_entries(file)
            case _:
                entries = [line.strip() for line in file.lines() if line.strip()]
        return [as_label(_typed(entry)) for entry in entries]
    except (yaml.YAMLError, json.JSONDecodeError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{path} is not well formed: {cause}") from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a list of labels.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def as_entries(document: object) -> list[object]:
    """A list of labels; or names mapped to a description, keywords or fields."""
    if isinstance(document, Mapping) and list(document) == ["labels"]:
        document = document["labels"]
    if isinstance(document, Mapping):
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

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return _mapping(self.construct_pairs(node, deep))


def _table_entries(file: TextFile) -> list[object]:
    table = read_delimited(file, _NAME_HEADINGS)
    if len(table.columns) == 1:
        names = [row[table.columns[0]].strip() for row in table.rows()]
        if table.has_header and table.columns[0].lower() not in _NAME_HEADINGS:
            names.insert(0, table.columns[0])
        return [name for name in names if name]
    fields = {column: column.lower() for column in table.columns}
    if "name" not in fields.values():
        heading = next((c for c in table.columns if c.lower() in _NAME_HEADINGS), None)
        if heading is None:
            raise InputError(f"The first row must name the columns, from: {', '.join(FIELDS)}.")
        fields[heading] = "name"
    return [{fields[key]: cell.strip() for key, cell in row.items()} for row in table.rows()]


def _typed(entry: object) -> object:
    """Read the flag and the lists, which a file may hold as plain text."""
    if not isinstance(entry, Mapping):
        return entry
    typed = {key.strip().lower(): value for key, value in entry.items()}
    if isinstance(flag := typed.get("other"), str):
        typed["other"] = _FLAGS.get(flag.strip().lower(), flag)
    for field, separators in (("keywords", r"[|,;\r\n]"), ("examples", r"[|\r\n]")):
        if isinstance(typed.get(field), str):
            typed[field] = [part.strip() for part in re.split(separators, typed[field])]
    return typed
