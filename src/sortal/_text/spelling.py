"""Reading a collection's misspelt and garbled words as those that were meant."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Sequence

import ftfy

from sortal._text.words import stem

# Shorter words are too often one letter from another.
_WORD = re.compile(r"\b[A-Za-z]{5,30}\b")
# Only the collection's commonest words are taken for the right spellings.
_COMMON_WORDS = 200
# The right spelling is a known word or else, as a name may be, this many times as common as a slip.
_TIMES_AS_COMMON = 5
# A slip has this share of the right letters.
_SAME_LETTERS = 0.8
# Fewer are in the right order, since people swap letters.
_SAME_ORDER = 0.7


def repair_garbled(text: str) -> str:
    """UTF-8 that was once read as another code page would make a theme of its own."""
    return text if text.isascii() else ftfy.fix_encoding(text)


def correct_spelling(passages: Sequence[str], is_known: Callable[[str], bool]) -> list[str]:
    """So "ecomony" becomes "economy". A word that `is_known` is never changed."""
    counts = Counter(word.lower() for passage in passages for word in _WORD.findall(passage))
    common = counts.most_common(_COMMON_WORDS)
    corrections = {}
    for word, count in counts.items():
        if not is_known(word):
            likelier = (
                other
                for other, uses in common
                if uses >= _TIMES_AS_COMMON * count or (uses >= count and is_known(other))
            )
            corrections[word] = next((other for other in likelier if _is_slip(word, other)), None)

    def correct(match: re.Match[str]) -> str:
        return corrections.get(match[0].lower()) or match[0]

    return [_WORD.sub(correct, passage) for passage in passages]


def _is_slip(word: str, meant: str) -> bool:
    if word[0] != meant[0] or abs(len(word) - len(meant)) > 1 or stem(word) == stem(meant):
        return False
    matcher = difflib.SequenceMatcher(None, word, meant)
    return matcher.quick_ratio() >= _SAME_LETTERS and matcher.ratio() >= _SAME_ORDER
