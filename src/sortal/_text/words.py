"""Words in texts: literal mentions of a label, and the words that mark a group of texts."""

import functools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sortal._text.labels import Label, as_words, keys
from sortal._text.stop_words import STOP_WORDS, VAGUE_WORDS

# Thai, Japanese and Chinese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
# Unicode's living scripts have their combining marks below this code point.
_LAST_MARK = 0xAC00
# No more of a word is stemmed, which bounds the time that a long code takes.
_LONGEST_WORD = 40
# A word of a single text marks no group.
_FEWEST_TEXTS = 2
# The words before a name that deny it: "is not urgent", "isn't a bug", "nothing urgent". Both
# "no parking" and "cannot log in" are about the topic, and so is "there isn't a pool".
_DENIAL = re.compile(
    r"(?:^not|(?<!there )\b(?:(?:is|are|was|were|am|s|re|m) not|(?:is|are|was|were)n t)"
    r"|\bnothing|\bnon)(?: (?:very|really|that|so|too|at all|an?|about))*$"
)
# This many words before a name are looked at, which is more than a denial has.
_DENIAL_WORDS = 8


@functools.cache
def list_combining_marks() -> str:
    """Python's \\w lacks them, and so would break Hindi or Tamil words at each vowel sign."""
    characters = map(chr, range(_LAST_MARK))
    return "".join(each for each in characters if unicodedata.category(each).startswith("M"))


@functools.cache
def _compile_word_pattern() -> re.Pattern[str]:
    """C++ and C# are not C."""
    letters = rf"[^\W_{_UNSPACED}]+"
    marks = re.sub(f"[{_UNSPACED}]", "", list_combining_marks())
    return re.compile(rf"[{_UNSPACED}]|{letters}(?:[{marks}]+(?:{letters})?)*[+#]*")


def words(text: str) -> list[str]:
    return _compile_word_pattern().findall(unicodedata.normalize("NFC", text).casefold())


@functools.lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    import snowballstemmer  # which loads all its languages

    # A stemmer has state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word[:_LONGEST_WORD]))


class Mentions:
    """Finds labels' names and keywords, as whole words in any case.

    A text mentions a label if it has the name, or `needed` of the keywords (all, if there are
    fewer). With `stems`, "batteries" is a mention of "battery".
    """

    def __init__(self, labels: Sequence[Label], needed: int, *, stems: bool) -> None:
        self._stems = stems
        self._names = [words(as_words(label.name)) for label in labels]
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

    def table(self, texts: Sequence[str], *, denials: bool = False) -> NDArray[np.float32]:
        """For each text and label, 1 for a mention, and a fraction for too few keywords.

        With `denials`, it is -1 where the text has the name only to deny it.
        """
        table = np.zeros((len(texts), len(self._names)), np.float32)
        for row, text in enumerate(texts):
            found = self.found(text)
            for (label, _), weight in found.items():
                table[row, label] += weight
            for label, _ in found:
                if denials and _denies(words(text), self._names[label]):
                    table[row, label] = -1
        return np.minimum(table.round(4), 1)


def _denies(sequence: list[str], name: list[str]) -> bool:
    """The name has to be there as it was typed: "was not refunded" is about a refund."""
    starts = [at for at in range(len(sequence)) if sequence[at : at + len(name)] == name]
    before = (" ".join(sequence[max(at - _DENIAL_WORDS, 0) : at]) for at in starts)
    return bool(starts) and all(map(_DENIAL.search, before))


class Vocabulary:
    """A collection's words, for finding those that mark a part of it by TF-IDF."""

    def __init__(self, texts: Iterable[str]) -> None:
        spellings: Counter[str] = Counter()
        self._texts = []
        for text in texts:
            content = set(filter(is_keyword, words(text)))
            spellings.update(content)
            self._texts.append(set(map(stem, content)))
        self._frequency = Counter(root for roots in self._texts for root in roots)
        rarest_first = sorted(spellings, key=lambda word: (spellings[word], word))
        self._spelling = {stem(word): word for word in rarest_first}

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
    """For each label, new words that mark its texts and no other label's.

    `tagged` maps each text to its labels.
    """
    vocabulary = Vocabulary(tagged)
    members = defaultdict(list)
    for row, names in enumerate(tagged.values()):
        for name in names:
            members[name].append(row)
    known = [phrase for label in labels for phrase in (label.name, *label.keywords)]
    found = {key: vocabulary.keywords(members[key], 2 * count, known) for key in keys(labels)}
    uses = Counter(word for own in found.values() for word in own)
    return {key: [word for word in own if uses[word] == 1][:count] for key, own in found.items()}


def says_something(text: str) -> bool:
    """Whether it has a word that could be a topic's, however short: "TV", but not "it is"."""
    return any(
        word not in STOP_WORDS and word[0].isalpha() and (len(word) > 1 or not word.isascii())
        for word in words(text)
    )


def is_keyword(word: str) -> bool:
    """Whether it could mark a topic."""
    is_common = word in STOP_WORDS or word in VAGUE_WORDS
    return len(word) > 2 and word[0].isalpha() and not is_common
