"""Splitting a text into the sentences that `tag` reads one by one."""

import re
import textwrap

import sentencex

from sortal._text.words import is_content, words

MAX_SENTENCES = 1000
# Text with no full stops is read in pieces of this length, in which a topic still stands out.
_LONGEST = 400
# Punctuation, but not that inside 1,000 or 10:30, and the conjunctions that join two points.
_BREAK = re.compile(
    r"[,:](?!\d)|[;()\u2014\u2022\u3001\uff0c\uff1b]|\s[-\u2013&+/]+\s|\.{3}|"
    r"\b(?:and|but|although|though|while|whereas|however|except|plus|as well as)\b",
    re.IGNORECASE,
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


def clauses(sentence: str) -> list[str]:
    """One or more stretches of the sentence, cut where one point may end and another begin."""
    found = [part.strip() for part in _BREAK.split(sentence)]
    found = [part for part in found if any(map(is_content, words(part)))]
    return found if len(found) > 1 else [sentence]
