"""A text file with a word and its numbers on each line, as GloVe and fastText publish them."""

import mmap
import re
from codecs import BOM_UTF8
from pathlib import Path

import numpy as np

from sortal._engines.encoders.protocol import Vectors
from sortal._io.messages import InputError

# Both were trained on text that was split as the Penn Treebank is: "don't" is "do" and "n't".
_TOKEN = re.compile(r"\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|\w+(?:[-.]\w+)*|\S", re.IGNORECASE)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.replace("\u2019", "'"))


class WordVectors:
    """The files run to gigabytes, so it holds each word's place, and reads a line when needed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._places: dict[bytes, int] = {}
        self.width = 0
        with path.open("rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            place = len(BOM_UTF8) if self._data[:3] == BOM_UTF8 else 0
            file.seek(place)
            for number, line in enumerate(file, 1):
                word, _, rest = line.rstrip(b" \r\n").partition(b" ")
                is_header = number == 1 and word.isdigit() and rest.isdigit()  # fastText's
                if line.strip() and not is_header:
                    width = rest.count(b" ") + 1
                    self.width = self.width or len(np.array(rest.split(), np.float32))
                    if not 1 < self.width <= width:
                        raise ValueError(f"line {number} is not a word and all of its numbers")
                    if width == self.width:  # a few of GloVe's words hold spaces
                        self._places.setdefault(word, place + len(word))
                place += len(line)
        if not self._places:
            raise ValueError("it has no words")

    def of(self, words: list[str]) -> Vectors:
        """A row for each known word, as it is or else in lower case."""
        known = self._places
        places = (known.get(word.encode()) or known.get(word.lower().encode()) for word in words)
        rows = [self._row(place) for place in places if place]
        return np.array(rows, np.float32).reshape(len(rows), self.width)

    def any_vector(self) -> Vectors:
        """The commonest word's, which says least about any topic."""
        return self._row(next(iter(self._places.values())))

    def _row(self, place: int) -> Vectors:
        end = self._data.find(b"\n", place)
        line = self._data[place : end if end >= 0 else None]
        try:
            row = np.array(line.split(), np.float32)
        except ValueError:
            row = np.zeros(0, np.float32)
        if len(row) != self.width or not np.isfinite(row).all():
            raise InputError(f"{self._path} is damaged near byte {place:,}. Download it again.")
        return row
