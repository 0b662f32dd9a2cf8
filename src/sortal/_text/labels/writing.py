"""Labels written out: as a file that a person can edit, or for a prompt."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import yaml

from sortal._text.labels.label import Label

_MOST_EXAMPLES = 3  # of each label in a prompt, since every request pays for them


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
    if comments:
        entries = [f"# {line}\n{entry}" for line, entry in zip(comments, entries, strict=True)]
    return "\n".join(entries) or "[]\n"


def as_json(labels: Sequence[Label]) -> str:
    return json.dumps(list(map(as_entry, labels)), ensure_ascii=False, indent=2) + "\n"


def as_prompt_line(name: str, label: Label) -> str:
    examples = ", ".join(f'"{example}"' for example in label.examples[:_MOST_EXAMPLES])
    scope = "of that group " if label.group else ""
    notes = [
        label.description,
        f"in the group {label.group}" if label.group else "",
        f"only if no other label {scope}fits" if label.other else "",
        f"keywords: {', '.join(label.keywords)}" if label.keywords else "",
        f"examples: {examples}" if examples else "",
    ]
    said = " ".join("; ".join(filter(None, notes)).split())
    return f"- {name} ({said})" if said else f"- {name}"
