"""Labels as a file that a person can edit."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import yaml

from sortal._text.labels.label import Label


def as_entry(label: Label) -> dict[str, Any]:
    """Only the fields that are set."""
    fields = {name: value for name, value in asdict(label).items() if value or value is False}
    return {name: list(x) if isinstance(x, tuple) else x for name, x in fields.items()}


def as_yaml(labels: Sequence[Label], comments: Sequence[str] = ()) -> str:
    """`comments` go above the labels, one each."""
    entries = [
        yaml.safe_dump([as_entry(x)], allow_unicode=True, sort_keys=False, width=1000)
        for x in labels
    ]
    above = [f"# {comment}\n" for comment in comments] or [""] * len(entries)
    return "\n".join(map(str.__add__, above, entries)) or "[]\n"


def as_json(labels: Sequence[Label]) -> str:
    return json.dumps([*map(as_entry, labels)], ensure_ascii=False, indent=2) + "\n"
