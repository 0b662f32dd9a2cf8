"""What the texts themselves show: typical quotes, common phrases, and labels that overlap."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sortal._methods.head import Floats, unit
from sortal._text.labels import is_catch_all
from sortal._text.words import says_something, words
from sortal._workflows.analysis.passages import LONGEST_QUOTE, Passage, shorten
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.themes import FEWEST_TEXTS, UNSURE
from sortal._workflows.analysis.truths import as_marks

_FEWEST_WORDS = 4  # in a quote that tells a reader more than the label's name does
_MOST_SHARED_WORDS = 0.5  # of two quotes' words together, past which one repeats the other
_MOST_CANDIDATES = 100  # of each label, that are tried as quotes
_READ_CHARACTERS = 1000  # of each text, for its phrases
_PUNCTUATION = re.compile(r"[.,;:!?()\"'\u2019\u3001\u3002\uff0c]")  # which no phrase crosses
_FEWEST_USES = 3  # texts, for a phrase to be common
_LEAST_LIFT = 2  # times as common in a label's texts as in the others
_PHRASES = 5  # of each label, which fit on one line
_CLOSE = 0.8  # a text is between two labels if it is this near to the second as to its own
_LEAST_BETWEEN = 0.25  # of the rarer label's texts, for a pair to be worth naming
_LEAST_TOGETHER = 0.5  # likewise, of the rarer tag's


class Quote(NamedTuple):
    text: str
    sentiment: str = ""


class Pair(NamedTuple):
    rarer: str
    commoner: str
    texts: int  # that fit both
    of: int  # the rarer label's


def choose_quotes(
    file: SortedFile,
    passages: Sequence[Passage],
    vectors: Floats | None,
    wrong: Collection[tuple[int | None, int]],
    count: int,
) -> dict[str, list[Quote]]:
    """Each label's most typical texts. None stands for two labels, or repeats another.

    `wrong` holds the rows and labels that a person has found not to go together.
    """
    # A taught text is sure because it was taught, and was picked for being hard.
    is_mostly_settled = 2 * len(file.settled) > len(file)
    members = defaultdict(list)
    for at, passage in enumerate(passages):
        if is_mostly_settled or passage.row not in file.settled:
            for label in passage.labels:
                if (passage.row, label) not in wrong:
                    members[label].append(at)
    points = None if vectors is None else unit(vectors - vectors.mean(axis=0))
    waiting = {label: _rank(passages, points, rows, label) for label, rows in members.items()}

    # The labels pick in turn, the rarest first, since it has the least to choose from.
    quotes: dict[str, list[Quote]] = defaultdict(list)
    taken: list[set[str]] = []
    for _ in range(count):
        for label in sorted(waiting, key=lambda label: (len(members[label]), label)):
            while waiting[label]:
                passage = waiting[label].pop(0)
                own = set(words(shorten(passage.text))) or {passage.text}
                if all(len(own & x) <= _MOST_SHARED_WORDS * len(own | x) for x in taken):
                    sentiments = file.sentiments[passage.row] if file.sentiments else None
                    sentiment = sentiments[passage.labels.index(label)] if sentiments else ""
                    quotes[file.keys[label]].append(Quote(shorten(passage.text), sentiment))
                    taken.append(own)
                    break
    return dict(quotes)


def _rank(
    passages: Sequence[Passage], points: Floats | None, rows: list[int], label: int
) -> list[Passage]:
    """Best is a whole, short text about this label alone, which is sure and like its others."""
    own = [passages[at] for at in rows]
    sure = np.array([_find_confidence(passage, label) for passage in own])
    merit = _as_ranks(sure)
    if points is not None:
        merit += _as_ranks(points[rows] @ (sure @ points[rows]))
    merit /= np.sqrt([len(passage.labels) for passage in own])

    def order(at: int) -> tuple[bool, bool, float]:
        text = own[at].text
        is_readable = len(text) <= LONGEST_QUOTE and len(words(text)) >= _FEWEST_WORDS
        return sure[at] < UNSURE, not is_readable, -merit[at]

    return [own[at] for at in sorted(range(len(own)), key=order)[:_MOST_CANDIDATES]]


def _find_confidence(passage: Passage, label: int) -> float:
    if len(passage.confidence) != len(passage.labels):
        return 1
    return passage.confidence[passage.labels.index(label)]


def _as_ranks(values: Floats) -> Floats:
    """From near 0 to 1. Values are rounded, so that another processor gives the same order."""
    rounded = values.round(3)
    return np.searchsorted(np.sort(rounded), rounded, side="right") / len(values)


def find_phrases(file: SortedFile, passages: Sequence[Passage]) -> dict[str, list[tuple[str, int]]]:
    """Each label's commonest phrases that other texts seldom have, with their numbers of texts."""
    everywhere = Counter[tuple[str, ...]]()
    sizes = Counter[int]()
    uses: dict[int, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for passage in passages:
        phrases = _list_phrases(passage.text)
        everywhere.update(phrases)
        sizes.update(passage.labels)
        for label in passage.labels:
            uses[label].update(phrases)

    found = {}
    for label, own in uses.items():
        rest = max(1, len(passages) - sizes[label])
        common = [
            (phrase, texts)
            for phrase, texts in own.items()
            if texts >= _FEWEST_USES
            and texts / sizes[label] >= _LEAST_LIFT * (everywhere[phrase] - texts) / rest
        ]
        kept: list[tuple[tuple[str, ...], int]] = []
        for phrase, texts in sorted(common, key=_order_phrases):
            is_new = all(len({*phrase} & {*other}) < 2 for other, _ in kept)
            if is_new and len(kept) < _PHRASES:
                kept.append((phrase, texts))
        if kept:
            found[file.keys[label]] = [(_join_words(phrase), texts) for phrase, texts in kept]
    return found


def _list_phrases(text: str) -> set[tuple[str, ...]]:
    """Runs of two or three words that start and end with one that says something."""
    phrases = set()
    for clause in _PUNCTUATION.split(text[:_READ_CHARACTERS]):
        tokens = words(clause)
        is_content = [says_something(token) for token in tokens]
        for size in (2, 3):
            for at in range(len(tokens) - size + 1):
                if is_content[at] and is_content[at + size - 1]:
                    phrases.add(tuple(tokens[at : at + size]))
    return phrases


def _order_phrases(counted: tuple[tuple[str, ...], int]) -> tuple[object, ...]:
    """The commonest first and, among equals, the longest that has no filler."""
    phrase, texts = counted
    return -texts, not all(map(says_something, phrase)), -len(phrase), phrase


def _join_words(phrase: Sequence[str]) -> str:
    """In a script with no spaces, each character was taken for a word."""
    return ("" if all(len(word) == 1 for word in phrase) else " ").join(phrase)


def find_overlaps(
    file: SortedFile, passages: Sequence[Passage], vectors: Floats | None
) -> list[Pair]:
    """Tags that mostly come together, or labels whose texts are nearly as like the other's."""
    given = [passage.labels for passage in passages]
    sizes = Counter(label for labels in given for label in labels)
    if file.multi_label:
        close = [pair for labels in given for pair in combinations(labels, 2)]
    else:
        close = [] if vectors is None else _find_between(vectors, given, len(file.labels))
    counts = Counter(tuple(sorted(pair, key=lambda at: (sizes[at], at))) for pair in close)
    least = _LEAST_TOGETHER if file.multi_label else _LEAST_BETWEEN
    pairs = []
    for (rarer, commoner), texts in counts.most_common():
        if texts < max(FEWEST_TEXTS, least * sizes[rarer]):
            continue
        if is_catch_all(file.labels[rarer]) or is_catch_all(file.labels[commoner]):
            continue
        # Any tag comes with one that nearly every text has.
        if file.multi_label and texts / sizes[rarer] < _LEAST_LIFT * sizes[commoner] / len(given):
            continue
        pairs.append(Pair(file.keys[rarer], file.keys[commoner], texts, sizes[rarer]))
    return pairs


def _find_between(
    vectors: Floats, given: list[tuple[int, ...]], labels: int
) -> list[tuple[int, int]]:
    """The two labels of each text that is nearly as like another label's texts as its own's.

    Only the rarer label's texts count, so that they can be given as a share of it.
    """
    if labels < 2:
        return []
    points = unit(vectors - vectors.mean(axis=0))
    marks = as_marks(given, labels)
    likeness = points @ unit(marks.T @ points).T
    sizes = marks.sum(axis=0)
    own = (likeness * marks).sum(axis=1)
    rivals = np.where(marks | (sizes == 0), -1, likeness)
    rows = np.flatnonzero(marks.any(axis=1) & (rivals.max(axis=1) > _CLOSE * np.abs(own)))
    pairs = [(given[row][0], int(rivals[row].argmax())) for row in rows]
    return [(a, b) for a, b in pairs if (sizes[a], a) < (sizes[b], b)]
