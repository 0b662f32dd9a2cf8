"""A label, and the checks that a set of labels has to pass."""

import numbers
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

from sortal._messages import InputError, listed, notify
from sortal._texts import as_text

MAX_LABELS = 5000
_CATCH_ALL_NAMES = {"other", "others", "none", "none of the above", "misc", "miscellaneous"}


@dataclass(frozen=True)
class Label:
    """A category: its name, and whatever else helps to say what belongs in it.

    `other=True` makes it the catch-all, for texts that are far from every other label. Left as
    None, that is decided by the name: "other", "none" and "miscellaneous" are catch-alls.
    """

    name: str
    _: KW_ONLY
    description: str = ""
    keywords: Sequence[str] = ()
    examples: Sequence[str] = ()
    group: str = ""
    other: bool | None = None

    def __post_init__(self) -> None:
        name = _string(self.name, "A label's name")
        if as_text(name) is None:
            raise InputError(f"A label is empty ({self.name!r}). Give it a name or remove it.")
        if self.other not in (None, True, False):
            raise InputError(f"'other' of {name!r} must be true or false, not {self.other!r}.")
        tidy = {
            "name": name,
            "description": _string(self.description, f"The description of {name!r}"),
            "group": _string(self.group, f"The group of {name!r}"),
            "keywords": _strings(self.keywords, f"A keyword of {name!r}"),
            "examples": _strings(self.examples, f"An example of {name!r}"),
        }
        for field, value in tidy.items():
            object.__setattr__(self, field, value)


FIELDS = tuple(field.name for field in fields(Label))


def _string(value: object, what: str) -> str:
    if value is not None and not isinstance(value, str | numbers.Real):
        raise InputError(f"{what} must be text, not a {type(value).__name__}.")
    return "" if value is None else str(value)


def _strings(values: object, what: str) -> tuple[str, ...]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        values = [values]
    return tuple(text for value in values if (text := _string(value, what)).strip())


def as_words(name: str) -> str:
    """A name as the encoder should read it: card_arrival and CardArrival are two words."""
    name = re.sub(r"_+|(?<=\w)-(?=\w)", " ", unicodedata.normalize("NFC", name))
    if " " not in name.strip():
        name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name)
    return as_text(re.sub(r"(?<=\w\w)&(?=\w\w)", " & ", name)) or name


def as_label(entry: object) -> Label:
    """A label from a name or from a mapping of its fields."""
    if isinstance(entry, Label):
        return entry
    if not isinstance(entry, Mapping):
        return Label(_string(entry, "A label"))
    given: dict[str, Any] = {str(key).strip().lower(): value for key, value in entry.items()}
    if unknown := [key for key in given if key not in FIELDS]:
        raise InputError(
            f"A label has the unknown field {listed(unknown)}. The fields are {listed(FIELDS)}; "
            "a name that holds a colon needs quotes."
        )
    if "name" not in given:
        raise InputError(f"A label has {listed(given)} but no 'name'. Give it one.")
    return Label(**given)


def checked(labels: Sequence[Label]) -> list[Label]:
    """The labels sorted by name, all different, with `other` settled as True or False."""
    if not labels:
        raise InputError("There are no labels. Name the categories to sort the texts into.")
    if len(labels) > MAX_LABELS:
        raise InputError(f"There are {len(labels):,} labels, and the limit is {MAX_LABELS:,}.")
    _refuse_twins(labels)
    others = [label.name for label in labels if label.other]
    if not others:
        others = [
            label.name
            for label in labels
            if label.other is None and as_words(label.name).lower() in _CATCH_ALL_NAMES
        ]
        if len(others) == 1:
            notify(
                f"{others[0]!r} is treated as the catch-all, for texts that fit no other label. "
                "Give it `other: false` in a labels file to treat it as an ordinary label."
            )
    if len(others) > 1:
        raise InputError(
            f"There can be one catch-all label, and there are {len(others)}: {listed(others)}. "
            "Keep one, or give the rest `other: false`."
        )
    settled = [replace(label, other=label.name in others) for label in labels]
    return sorted(settled, key=lambda label: label.name)


def _refuse_twins(labels: Sequence[Label]) -> None:
    names: set[str] = set()
    meanings: dict[object, str] = {}
    for label in labels:
        if label.name in names:
            raise InputError(f"The label {label.name!r} is given twice. Remove one.")
        names.add(label.name)
        meaning = (as_words(label.name).lower(), label.description, label.keywords, label.examples)
        if (twin := meanings.setdefault(meaning, label.name)) != label.name:
            raise InputError(
                f"The labels {twin!r} and {label.name!r} read the same. "
                "Remove one, or describe how they differ."
            )
