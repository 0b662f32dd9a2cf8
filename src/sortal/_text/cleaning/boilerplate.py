"""The lines that repeat across a collection's rows: signatures, disclaimers and form fields."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sortal._io.values import CELL_BREAK
from sortal._text.cleaning.letters import FIRST_RULES, RULES
from sortal._text.texts import digest

_LEAST_SHARE = 0.01  # of the distinct texts, that a line has to occur in
_FEWEST_TEXTS = 3  # fewer may share a line by chance
# A repeated line is a common message if it is all that this share of its cells have to say.
_OFTEN_ALONE = 0.25
_NUMBER = re.compile(r"\d+")


def _digest_line(line: str) -> int:
    """Lines that differ only in a date or a ticket number are the same line."""
    return digest(_NUMBER.sub("0", " ".join(line.casefold().split())))


@dataclass(frozen=True)
class Boilerplate:
    lines: NDArray[np.uint64]  # as digests, since a model holds no texts
    rules: int = FIRST_RULES  # those of `message` that the texts have been through

    @cached_property
    def _known(self) -> set[int]:
        return set(self.lines.tolist())

    def strip(self, text: str) -> str:
        if "\n" not in text or not self._known:
            return text
        return " ".join(map(self._strip_cell, text.split(CELL_BREAK)))

    def _strip_cell(self, cell: str) -> str:
        kept = [line for line in cell.split("\n") if _digest_line(line) not in self._known]
        return " ".join(kept) or cell


def learn_boilerplate(texts: Sequence[str]) -> Boilerplate:
    """`texts` are distinct, and have been through `message`."""
    if not any("\n" in text for text in texts):
        return Boilerplate(np.zeros(0, np.uint64), RULES)
    cells = [
        set(map(_digest_line, cell.split("\n")))
        for text in texts
        for cell in text.split(CELL_BREAK)
    ]
    counts = Counter(line for cell in cells for line in cell)
    bar = max(_FEWEST_TEXTS, _LEAST_SHARE * len(texts))
    alone: Counter[int] = Counter()
    for cell in cells:
        rarest = min(counts[line] for line in cell)
        if rarest >= bar:
            alone.update(line for line in cell if counts[line] == rarest)
    repeated = [line for line, n in counts.items() if n >= bar and alone[line] < _OFTEN_ALONE * n]
    return Boilerplate(np.array(sorted(repeated), np.uint64), RULES)
