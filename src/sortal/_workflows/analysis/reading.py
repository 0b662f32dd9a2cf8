"""What the texts themselves show: quotes, labels that overlap, and themes that have no label."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from sortal._methods.clusters import cluster
from sortal._methods.head import Floats, unit
from sortal._text.labels import is_catch_all
from sortal._text.words import Vocabulary
from sortal._workflows.analysis.sampling import Passage
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.truths import as_marks

MOST_READ = 2000  # texts
FEWEST_TEXTS = 5  # that anything is claimed from
_LONGEST_QUOTE, _READ_CHARACTERS = 260, 1000
_KEYWORDS, _EXAMPLES, _ORDINARY_TEXTS = 5, 3, 1000
_UNSURE = 0.5  # a label with less confidence is likelier wrong than right
_CLOSE = 0.8  # a text is between two labels if it is this near to the second as to its own
_BETWEEN, _TOGETHER = 0.25, 0.5  # of the rarer label's texts, for a pair to be worth naming
_MOSTLY = 2 / 3


class Quote(NamedTuple):
    text: str
    sentiment: str = ""
    is_doubtful: bool = False


class Theme(NamedTuple):
    keywords: list[str]
    examples: list[str]
    texts: int


class Pair(NamedTuple):
    rarer: str
    commoner: str
    texts: int  # that fit both
    of: int  # the rarer label's


def shortened(text: str) -> str:
    if len(text) <= _LONGEST_QUOTE:
        return text
    start, space, _ = text[:_LONGEST_QUOTE].rpartition(" ")
    return f"{start if space and len(start) > _LONGEST_QUOTE / 2 else text[:_LONGEST_QUOTE]}…"


def quotes(
    file: SortedFile, passages: Sequence[Passage], wrong: Collection[tuple[int, int]], count: int
) -> dict[str, list[Quote]]:
    """Each label's surest texts, and then its least sure one if that is in doubt.

    `wrong` holds the rows and labels that a person has found not to go together.
    """
    members = defaultdict(list)
    for text, row, labels, confidence in passages:
        felt = file.sentiments[row] if file.sentiments else ()
        for at, label in enumerate(labels):
            if (row, label) not in wrong:
                sure = confidence[at] if at < len(confidence) else 1
                quote = Quote(shortened(text), felt[at] if felt else "")
                members[file.keys[label]].append((sure, quote))
    found = {}
    for key, pairs in members.items():
        pairs.sort(key=lambda pair: -pair[0])
        shown = pairs[:count] + [pair for pair in pairs[count:][-1:] if pair[0] < _UNSURE]
        found[key] = [quote._replace(is_doubtful=sure < _UNSURE) for sure, quote in shown]
    return found


def overlaps(file: SortedFile, passages: Sequence[Passage], vectors: Floats | None) -> list[Pair]:
    """Tags that mostly come together, or labels whose texts are nearly as like the other's."""
    given = [passage.labels for passage in passages]
    sizes = Counter(label for labels in given for label in labels)
    if file.multi_label:
        close = [pair for labels in given for pair in combinations(labels, 2)]
    else:
        close = [] if vectors is None else _between(vectors, given, len(file.labels))
    counts = Counter(tuple(sorted(pair, key=lambda at: (sizes[at], at))) for pair in close)
    return [
        Pair(file.keys[rarer], file.keys[commoner], texts, sizes[rarer])
        for (rarer, commoner), texts in counts.most_common()
        if texts >= max(FEWEST_TEXTS, sizes[rarer] * (_TOGETHER if file.multi_label else _BETWEEN))
        and not (is_catch_all(file.labels[rarer]) or is_catch_all(file.labels[commoner]))
        # Any tag comes with one that nearly every text has.
        and (not file.multi_label or texts / sizes[rarer] >= 2 * sizes[commoner] / len(given))
    ]


def _between(vectors: Floats, given: list[tuple[int, ...]], labels: int) -> list[tuple[int, int]]:
    """The two labels of each text that is nearly as like another label's texts as its own's.

    Only the rarer label's texts count, so that they can be given as a share of it.
    """
    if labels < 2:
        return []
    points, marks = unit(vectors - vectors.mean(axis=0)), as_marks(given, labels)
    likeness, sizes = points @ unit(marks.T @ points).T, marks.sum(axis=0)
    own, rivals = (likeness * marks).sum(axis=1), np.where(marks | (sizes == 0), -1, likeness)
    rows = np.flatnonzero(marks.any(axis=1) & (rivals.max(axis=1) > _CLOSE * np.abs(own)))
    pairs = [(given[row][0], int(rivals[row].argmax())) for row in rows]
    return [(a, b) for a, b in pairs if (sizes[a], a) < (sizes[b], b)]


def named_labels(file: SortedFile, passage: Passage) -> list[int]:
    """Its labels, less the catch-all."""
    return [at for at in passage.labels if not is_catch_all(file.labels[at])]


def unplaced_themes(file: SortedFile, passages: Sequence[Passage], vectors: Floats) -> list[Theme]:
    """Groups of like texts, most of which got no label, the catch-all or a doubtful label."""
    is_unplaced = np.array(
        [not named_labels(file, x) or max(x.confidence, default=1) < _UNSURE for x in passages]
    )
    if is_unplaced.sum() < FEWEST_TEXTS:
        return []
    number = max(2, math.isqrt(len(passages)))
    groups = [
        rows[is_unplaced[rows]].tolist()
        for rows in cluster(vectors, number, 0)
        if is_unplaced[rows].sum() >= max(FEWEST_TEXTS, _MOSTLY * len(rows))
    ]
    return described([passage.text for passage in passages], sorted(groups, key=len, reverse=True))


def described(texts: Sequence[str], groups: Sequence[list[int]]) -> list[Theme]:
    """Each group's rows come with the most typical first."""
    if not groups:
        return []
    # Their own texts, and enough of the others to show which words are ordinary.
    others = range(0, len(texts), math.ceil(len(texts) / _ORDINARY_TEXTS))
    place = {row: at for at, row in enumerate({*others, *chain(*groups)})}
    vocabulary = Vocabulary(texts[row][:_READ_CHARACTERS] for row in place)
    return [
        Theme(
            vocabulary.keywords([place[row] for row in rows], _KEYWORDS),
            [*dict.fromkeys(shortened(texts[at]) for at in rows)][:_EXAMPLES],
            len(rows),
        )
        for rows in groups
    ]
