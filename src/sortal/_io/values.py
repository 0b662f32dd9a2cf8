"""The values that a caller or a file hands over: their cells as strings, and in chunks."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import TypeVar, cast

from sortal._io.messages import InputError

Item = TypeVar("Item")

# Parts the cells that are joined into one text, so that each is cleaned alone. It is white space.
CELL_BREAK = "\x1e"
# The missing values of pandas, known by name so that it need not be installed.
_MISSING_TYPES = {"NoneType", "NAType", "NaTType"}


def is_missing(value: object) -> bool:
    if type(value).__name__ in _MISSING_TYPES:
        return True
    return hasattr(value, "is_integer") and math.isnan(cast(float, value))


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
            chunk = []
            weight = 0
    if chunk:
        yield chunk


class Rereadable(Iterable[Item]):
    """Values that can be gone through more than once, and yet are never all in memory."""

    def __init__(self, read: Callable[[], Iterator[Item]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Item]:
        return self._read()
