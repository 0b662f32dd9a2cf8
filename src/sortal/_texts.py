"""Whatever a caller hands over as texts, turned into the strings that are scored."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Self, TypeVar

from sortal._messages import InputError

Item = TypeVar("Item")

# No more of a text than this is kept in memory. It is far past any encoder's usual length limit.
MAX_CHARACTERS = 16_384
# Parts the cells that are joined into one text, so that each is cleaned alone. It is white space.
CELL_BREAK = "\x1e"

_SURROGATE = re.compile("[\ud800-\udfff]")  # a lone one makes the tokenizer raise
_INVISIBLE = {"Cc", "Cf", "Mn", "Zs"}
# The missing values of pandas, known by name so that it need not be installed.
_MISSING_TYPES = {"NoneType", "NAType", "NaTType"}


def is_missing(value: object) -> bool:
    if type(value).__name__ in _MISSING_TYPES:
        return True
    return hasattr(value, "is_integer") and math.isnan(value)  # type: ignore[arg-type]


def each(values: Iterable[object], what: str = "texts") -> Iterator[object]:
    """Iterate over a list, Series, array or generator, refusing what only looks like one."""
    if isinstance(values, str | bytes):
        raise InputError(f"Give a list of {what}, not one string: put it in brackets, [text].")
    if hasattr(values, "columns") or isinstance(values, Mapping):
        raise InputError(f"Give one column of {what}, such as table['text'], not a whole table.")
    if isinstance(values, Set) or not isinstance(values, Iterable):
        raise InputError(f"Give a list of {what}, not a {type(values).__name__}.")
    return iter(values)


def as_string(value: object) -> str:
    """A cell that should hold a text."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        raise InputError(
            f"A text must be a string or a number, not a {type(value).__name__}. "
            "Give one string for each row."
        )
    return "" if is_missing(value) else str(value)


def as_text(value: object, most: int = MAX_CHARACTERS) -> str | None:
    """The text to score for one cell, or None where there is nothing to read."""
    text = " ".join(as_string(value).split(maxsplit=most)[:most])[:most]
    if text[:1].isalnum() and text.isascii():
        return text
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    return text if any(unicodedata.category(c) not in _INVISIBLE for c in text) else None


def chunks(
    values: Iterable[Item], size: int, weigh: Callable[[Item], int], most: int
) -> Iterator[list[Item]]:
    """Lists of `size` values, each ended early once its weights add up to `most`."""
    chunk: list[Item] = []
    weight = 0
    for value in values:
        chunk.append(value)
        weight += weigh(value)
        if len(chunk) == size or weight >= most:
            yield chunk
            chunk, weight = [], 0
    if chunk:
        yield chunk


def digest(text: str, seed: int = 0) -> int:
    """64 bits that stand for a text. Saved models hold these, so the recipe never changes."""
    data = f"{seed} {text}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


class Sample:
    """A seeded sample of the distinct texts of a stream, whatever order they come in."""

    def __init__(self, most: int, seed: int = 0) -> None:
        self._most, self._seed = most, seed
        self._kept: dict[int, str] = {}  # those with the lowest digests
        self._bar = math.inf

    def add(self, texts: Iterable[str | None]) -> Self:
        for text in texts:
            if text and (number := digest(text, self._seed)) < self._bar:
                self._kept[number] = text
                if len(self._kept) > 1.25 * self._most:
                    self._kept = dict(sorted(self._kept.items())[: self._most])
                    self._bar = max(self._kept)
        return self

    def texts(self) -> list[str]:
        """In a random order, so that the first few are a sample too."""
        return [text for _, text in sorted(self._kept.items())[: self._most]]
