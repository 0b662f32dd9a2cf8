"""Whatever a caller hands over as texts, turned into the strings that are scored."""

import math
import random
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Set

from sortal._messages import InputError

# No more of a text than this is kept in memory. It is far past any encoder's usual length limit.
MAX_CHARACTERS = 16_384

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


def as_text(value: object) -> str | None:
    """The text to score for one cell, or None where there is nothing to read."""
    if is_missing(value):
        return None
    if not isinstance(value, str) and isinstance(value, Iterable):
        raise InputError(
            f"A text must be a string or a number, not a {type(value).__name__}. "
            "Give one string for each row."
        )
    words = str(value).split(maxsplit=MAX_CHARACTERS)[:MAX_CHARACTERS]
    text = _SURROGATE.sub("\ufffd", " ".join(words)[:MAX_CHARACTERS])
    return text if any(unicodedata.category(c) not in _INVISIBLE for c in text) else None


def as_texts(values: Iterable[object]) -> list[str | None]:
    return [as_text(value) for value in each(values)]


def sample_distinct(texts: Iterable[str | None], most: int, seed: int) -> list[str]:
    """A seeded sample of the distinct texts, whatever order they came in."""
    distinct = sorted({text for text in texts if text is not None})
    return distinct if len(distinct) <= most else random.Random(seed).sample(distinct, most)
