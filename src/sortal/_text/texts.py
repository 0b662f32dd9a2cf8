"""The strings that are scored: how a cell becomes one, their digests, and a sample of them."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Self

from sortal._io.values import as_string

# No more of a text than this is kept in memory. It is far past any encoder's usual length limit.
MAX_CHARACTERS = 16_384

_SURROGATE = re.compile("[\ud800-\udfff]")  # a lone one makes the tokenizer raise
_INVISIBLE = {"Cc", "Cf", "Mn", "Zs"}  # Unicode's controls, formats, combining marks and spaces
_SLACK = 1.25  # a sample grows by this factor before it is cut back, so that it is seldom sorted


def as_text(value: object, most: int = MAX_CHARACTERS) -> str | None:
    """The text to score for one cell, or None where there is nothing to read."""
    text = " ".join(as_string(value).split(maxsplit=most)[:most])[:most]
    if text[:1].isalnum() and text.isascii():
        return text
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    return text if any(unicodedata.category(c) not in _INVISIBLE for c in text) else None


def digest(text: str, seed: int = 0) -> int:
    """64 bits that stand for a text. Saved models hold these, so the recipe never changes."""
    data = f"{seed} {text}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


class Sample:
    """A seeded sample of the distinct texts of a stream, whatever order they come in."""

    def __init__(self, most: int, seed: int = 0) -> None:
        self._most = most
        self._seed = seed
        self._kept: dict[int, str] = {}  # those with the lowest digests
        self._bar = math.inf

    def add(self, texts: Iterable[str | None]) -> Self:
        for text in filter(None, texts):
            number = digest(text, self._seed)
            if number < self._bar:
                self._kept[number] = text
            if len(self._kept) > _SLACK * self._most:
                self._kept = dict(sorted(self._kept.items())[: self._most])
                self._bar = max(self._kept)
        return self

    def texts(self) -> list[str]:
        """In a random order, so that the first few are a sample too."""
        return [text for _, text in sorted(self._kept.items())[: self._most]]
