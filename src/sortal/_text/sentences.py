"""Splitting a text into the sentences and clauses that `tag` reads one by one."""

import re
import textwrap
from collections.abc import Iterable

import sentencex

from sortal._text.words import says_something

MAX_SENTENCES = 1000
# Text with no full stops is read in pieces of this length, in which a topic still stands out.
_LONGEST = 400
# Punctuation, but not that inside 1,000 or 10:30, and the conjunctions that join two points.
_BREAK = (
    r"[,:](?!\d)|[;()\u2014\u2022\u3001\uff0c\uff1b]|\s[-\u2013&+/]+\s|\.{3}|"
    r"\b(?:and|but|although|though|while|whereas|however|except|plus|as well as)\b"
)


def sentences(text: str) -> list[str]:
    """One or more. Sortal does not know the language, and English rules serve for most."""
    found: list[str] = []
    for sentence in map(str.strip, sentencex.segment("en", text)):
        if len(sentence) > _LONGEST:
            found += textwrap.wrap(sentence, _LONGEST, break_on_hyphens=False)
        elif any(map(str.isalnum, sentence)):
            found.append(sentence)
    return found or [text[:_LONGEST]]


class Clauses:
    """Cuts a sentence where one point may end and another begin."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        """It never cuts inside one of `names`, such as "pay and benefits"."""
        whole = sorted({x for x in names if re.search(_BREAK, x, re.I)}, key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, whole), f"({_BREAK})"]), re.I)

    def __call__(self, sentence: str) -> list[str]:
        """One or more stretches of the sentence."""
        cuts = [match for match in self._pattern.finditer(sentence) if match[1]]
        if not cuts:
            return [sentence]
        starts = [0, *(cut.end() for cut in cuts)]
        ends = [*(cut.start() for cut in cuts), len(sentence)]
        pieces = (sentence[start:end].strip() for start, end in zip(starts, ends, strict=True))
        found = list(filter(says_something, pieces))
        return found if len(found) > 1 else [sentence]
