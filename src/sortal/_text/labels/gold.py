"""True labels as people type them."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from sortal._io.messages import InputError, listed
from sortal._io.tables.cells import split_list, unpacked
from sortal._io.values import is_missing
from sortal._text.labels.annotations import annotated_labels, is_annotation
from sortal._text.labels.label import Label, as_words, keys

NO_TAGS = "none"  # since a blank cell is one that has not been filled in
UNKNOWN = -1  # in a table of truths, beside 0 and 1
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
# As Python prints a list, a tuple or a set of strings, and NumPy an array, which has no commas.
_PRINTED_LIST = re.compile(rf"[\[({{]\s*(?:(?:{_QUOTED.pattern})[,\s]*)+[\])}}]")
_BRACKETS = ("[]", "{}")  # PostgreSQL has the second
_JOINERS = "#;,"  # doccano has the first, and people type the others


def as_name(value: object) -> str:
    """A cell that holds one label. Spreadsheets and pandas turn the label 1 into 1.0."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return "" if is_missing(value) else str(value).strip()


def as_names(value: object) -> list[str] | None:
    """A cell that holds any number of labels, or None if it is blank. "[]" says there are none."""
    inner = unpacked(value)
    if is_annotation(inner):
        names = annotated_labels(inner)
        return None if names is None else list(filter(None, map(as_name, names)))
    if isinstance(inner, str) and _PRINTED_LIST.fullmatch(inner.strip()):
        with suppress(SyntaxError, ValueError):
            inner = list(map(ast.literal_eval, _QUOTED.findall(inner)))
    value = inner if isinstance(inner, list) else value
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(filter(None, map(as_name, value)))
    return list(filter(None, map(str.strip, split_list(as_name(value))))) or None


class Spellings:
    """Finds a label by its name, by group/name or by its code, in any case."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self._keys = keys(labels)
        loose: dict[str, set[int]] = {}
        for at, label in enumerate(labels):
            for spelling in (label.name, f"{label.group}/{label.name}"):
                loose.setdefault(as_words(spelling).casefold(), set()).add(at)
        self._loose = {spelling: min(found) for spelling, found in loose.items() if len(found) == 1}
        uses = Counter(label.code for label in labels if label.code)
        codes = {label.code: at for at, label in enumerate(labels) if uses[label.code] == 1}
        self._exact = codes | {key.strip(): at for at, key in enumerate(self._keys)}

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        return self._loose.get(as_words(name).casefold())

    def names(self, value: object) -> list[str] | None:
        """The names in a gold cell, known or not, or None if it is blank."""
        whole = as_name(value)
        if self.find(whole) is not None:
            return [whole]
        names = as_names(value)
        return self._split(whole) if names == [whole] else names

    def _split(self, cell: str) -> list[str]:
        """A list with no quotes. Only the labels can tell a#b from C#, and a, b from one name."""
        is_list = cell[0] + cell[-1] in _BRACKETS
        inner = cell[1:-1] if is_list else cell
        for joiner in _JOINERS:
            names = self._split_at(joiner, inner)
            known = [self.find(name) is not None for name in names]
            is_joined = len(names) > 1 and (all(known) or joiner == "#")
            if any(known) and (is_list or is_joined):
                return names
        return self._split_at(",", inner) if is_list else [cell]

    def _split_at(self, joiner: str, text: str) -> list[str]:
        """Pieces that together are a label stay together."""
        most = 1 + max((key.count(joiner) for key in self._keys), default=0)
        pieces = text.split(joiner)
        names = []
        while pieces:
            joined = (joiner.join(pieces[:size]) for size in range(most, 1, -1))
            name = next((x for x in joined if self.find(x.strip()) is not None), pieces[0])
            del pieces[: 1 + name.count(joiner)]
            names.append(name.strip())
        return list(filter(None, names))

    def positions(self, value: object, row: int, *, multi_label: bool) -> list[int] | None:
        """The labels that a gold cell names, or None if it is blank."""
        names = self.names(value)
        if names is None or (not names and not multi_label):
            return None
        found = [self.find(name) for name in names]
        if multi_label and found == [None] and names[0].casefold() in (NO_TAGS, "-"):
            return []
        if None in found:
            raise InputError(
                f"In row {row:,}, {listed([names[found.index(None)]])} is not a known label. "
                f"Correct it or leave it blank. The labels are {listed(sorted(self._keys))}."
            )
        if not multi_label and len(set(found)) != 1:
            raise InputError(f"In row {row:,}, {value!r:.60} is not one label. Give one a row.")
        return [at for at in dict.fromkeys(found) if at is not None]


def read_truths(
    values: Sequence[object], labels: Sequence[Label], *, multi_label: bool
) -> dict[int, NDArray[np.int8]]:
    """For the position of each value that is not blank, a 0 or a 1 for each label."""
    spellings = Spellings(labels)
    truths = {}
    for row, value in enumerate(values):
        found = spellings.positions(value, row + 1, multi_label=multi_label)
        if found is not None:
            truths[row] = np.zeros(len(labels), np.int8)
            truths[row][found] = 1
    return truths
