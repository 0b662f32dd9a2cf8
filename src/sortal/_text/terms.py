"""The words and pairs of words in a collection that could name a group of its texts."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sortal._text.words import is_keyword, stem

# Words as they are spelt, with "check-in" and "doesn't" whole, and the marks between them.
_TOKEN = re.compile(r"[^\W_]+(?:[-'\u2019][^\W_]+)*[+#]*|\S")
_LONGEST = 30  # characters: a longer word is a code, or a sentence in a script with no spaces
# What follows one of these is most often a noun, or leads up to one.
_BEFORE_NOUNS = {"a", "an", "the", "my", "our", "your", "their", "his", "her", "its", "this"}
_BEFORE_NOUNS |= {"no", "more", "some", "any", "of", "for", "in", "on", "with", "about", "from"}


class Term(NamedTuple):
    text: str  # in the group's commonest spelling, in lower case
    share: float  # of the group's texts that have it
    noun: float  # the share of its uses that end a noun phrase


def root(term: str) -> tuple[str, ...]:
    return tuple(map(stem, term.split()))


def _terms(text: str) -> Iterator[tuple[str, bool]]:
    """Each word and pair, and whether it ends a run of words such as "the old town"."""
    tokens, in_phrase = [*_TOKEN.findall(text.lower()), "."], False
    usable = [is_keyword(x) and len(x) <= _LONGEST and not {*x} & {*"'\u2019"} for x in tokens]
    for at, token in enumerate(tokens):
        if usable[at]:
            yield token, in_phrase and not usable[at + 1]
            if at and usable[at - 1]:
                yield f"{tokens[at - 1]} {token}", in_phrase and not usable[at + 1]
        else:
            in_phrase = token in _BEFORE_NOUNS


class Terms:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [dict(_terms(text)) for text in texts]
        self._frequency = Counter(
            x for terms in self._texts for x in dict.fromkeys(map(root, terms))
        )
        self._nouns = Counter(
            x for terms in self._texts for x in {root(term) for term in terms if terms[term]}
        )

    def commonest(self, most: int) -> list[str]:
        counts = Counter(term for terms in self._texts for term in terms)
        spelt = {root(term): term for term, _ in reversed(counts.most_common())}
        return [spelt[x] for x, count in self._frequency.most_common() if count >= len(x)][:most]

    def marking(self, members: Sequence[int], most: int) -> list[Term]:
        """Those that the texts at `members` have more often than the rest, by TF-IDF."""
        spellings = Counter(term for member in members for term in self._texts[member])
        spelt = {root(term): term for term, _ in reversed(spellings.most_common())}
        counts = Counter(x for member in members for x in {*map(root, self._texts[member])})

        def weight(x: tuple[str, ...]) -> float:
            share = self._frequency[x] / (len(self._texts) + 1)
            return (counts[x] - len(members) * share) * -math.log(share)

        # A pair that only one text has is that text's own wording.
        roots = [x for x in reversed(spelt) if weight(x) > 0 and counts[x] >= len(x)]
        return [
            Term(spelt[x], counts[x] / len(members), self._nouns[x] / (self._frequency[x] + 1))
            for x in sorted(roots, key=weight, reverse=True)[:most]
        ]
