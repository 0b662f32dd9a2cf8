"""Words in texts: literal mentions of a label, and the words that mark a group of texts."""

import functools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import snowballstemmer
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from sortal._text.labels import Label, as_words, keys

# Single characters of the scripts that have no spaces, or words: C++ and C# are not C.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+[+#]*")
_LONGEST_WORD = 40
_FEWEST_TEXTS = 2  # that a keyword has to occur in


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).casefold())


@functools.lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    # A stemmer has state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word[:_LONGEST_WORD]))


class Mentions:
    """Finds labels' names and keywords, as whole words in any case.

    A text mentions a label if it has the name, or `needed` of the keywords (all, if there are
    fewer). With `stems`, "batteries" is a mention of "battery".
    """

    def __init__(self, labels: Sequence[Label], needed: int, *, stems: bool) -> None:
        self._stems, self._labels = stems, len(labels)
        # Under its first word, each phrase: its words, its label, its weight and its spelling.
        self._phrases: dict[str, list[tuple[list[str], int, float, str]]] = defaultdict(list)
        for index, label in enumerate(labels):
            name = tuple(self._words(as_words(label.name)))
            keywords = {tuple(self._words(as_words(word))): word for word in label.keywords}
            for phrase, spelt in (keywords | {name: label.name}).items():
                weight = 1 if phrase == name else 1 / min(needed, len(keywords))
                if phrase:
                    self._phrases[phrase[0]].append((list(phrase), index, weight, spelt))

    def _words(self, text: str) -> list[str]:
        return list(map(stem, words(text))) if self._stems else words(text)

    def found(self, text: str) -> dict[tuple[int, str], float]:
        """The weight of each label's name and keywords that the text has."""
        sequence = self._words(text)
        return {
            (label, spelt): weight
            for start, word in enumerate(sequence)
            for phrase, label, weight, spelt in self._phrases.get(word, ())
            if sequence[start : start + len(phrase)] == phrase
        }

    def table(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """For each text and label, 1 for a mention, and a fraction for too few keywords."""
        table = np.zeros((len(texts), self._labels), np.float32)
        for row, text in enumerate(texts):
            for (label, _), weight in self.found(text).items():
                table[row, label] += weight
        return np.minimum(table.round(4), 1)


def _root(phrase: str) -> str:
    return " ".join(map(stem, phrase.split()))


class Vocabulary:
    """A collection's words, for finding those that mark a part of it by TF-IDF."""

    def __init__(self, texts: Iterable[str], *, pairs: bool = False) -> None:
        """With `pairs`, two words in a row are a keyword too."""
        spellings: Counter[str] = Counter()
        self._texts = []
        for text in texts:
            sequence = [word if is_content(word) else "" for word in words(text)]
            content = {*filter(None, sequence)}
            if pairs:
                content |= {f"{a} {b}" for a, b in pairwise(sequence) if a and b}
            spellings.update(content)
            self._texts.append({_root(word) for word in content})
        self._frequency = Counter(root for roots in self._texts for root in roots)
        rarest_first = sorted(spellings, key=lambda word: (spellings[word], word))
        self._spelling = {_root(word): word for word in rarest_first}

    def keywords(self, members: Sequence[int], most: int, known: Iterable[str] = ()) -> list[str]:
        """The words that the texts at `members` have more often than the rest, best first."""
        skipped = {stem(word) for phrase in known for word in words(as_words(phrase))}
        counts = Counter(root for member in members for root in self._texts[member])

        def weight(root: str) -> float:
            """TF-IDF, less what any group of as many texts would score."""
            share = self._frequency[root] / (len(self._texts) + 1)
            return (counts[root] - len(members) * share) * -math.log(share)

        roots = sorted(root for root, count in counts.items() if count >= _FEWEST_TEXTS)
        roots = [root for root in roots if root not in skipped and weight(root) > 0]
        return [self._spelling[root] for root in sorted(roots, key=weight, reverse=True)[:most]]


def suggested_keywords(
    tagged: Mapping[str, Sequence[str]], labels: Sequence[Label], count: int
) -> dict[str, list[str]]:
    """For each label, new words that mark its texts. `tagged` maps each text to its labels."""
    vocabulary, members = Vocabulary(tagged), defaultdict(list)
    for row, names in enumerate(tagged.values()):
        for name in names:
            members[name].append(row)
    return {
        key: vocabulary.keywords(members[key], count, [label.name, *label.keywords])
        for key, label in zip(keys(labels), labels, strict=True)
    }


# scikit-learn's list lacks the halves of contractions, and has a few words that name topics.
_STOP_WORDS = (
    ENGLISH_STOP_WORDS - {"bill", "fire", "interest", "system", "call", "amount", "top", "empty"}
) | {"don", "doesn", "didn", "isn", "wasn", "won", "does", "did", "just", "said", "quot", "got"}


def is_content(word: str) -> bool:
    return len(word) > 2 and word[0].isalpha() and word not in _STOP_WORDS
