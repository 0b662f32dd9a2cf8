"""CLARET: retrieve texts for each label, call them its examples, and train a classifier on them.

The sections and equations are those of "Practical Dataless Text Classification Through Dense
Retrieval". Its encoder gives unrelated texts a cosine near 0. So that any encoder does, texts are
measured here from the mean of general text, and labels from the mean of the labels.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import scipy

from sortal._methods.evidence import Evidence, Index, Ints, Passages
from sortal._methods.head import Floats, Head, Linear, unit
from sortal._methods.selection import MOST_CANDIDATES, facility_location
from sortal._methods.threads import at_most_threads

# The grids of section 4.3.
_N1_SHARES, _M, _N2_TIMES, _N3 = (0.1, 0.3, 0.5), (100, 300, 500), (2, 5, 10), (100, 200, 300)
_SEED_SHARE = 0.1
_OTHER_BAND = (0.0, 0.1)
_MOST_EXAMPLES = 30_000  # over all labels: with more than 60, m is cut to fit
_MOST_SCANNED = 200_000  # of the corpus, for texts in the Other band
_SPREAD = 4  # the neighbourhoods of a class's seeds together hold some times as many texts as one
_INVERSE_PENALTY = 0.5  # pseudo-labels are noisy, so the penalty is strong
_TEMPERATURE = 0.5  # which undoes the penalty's flattening of the scores
_TEXTS_FOR_HALF = 30  # that earn the collection's mean half of its say


class Trial(NamedTuple):
    """One point of the grid."""

    theta: dict[str, int]
    examples: list[Ints]  # for each class, rows of the collection or of the corpus
    head: Head
    entropy: float


Subsets = Iterator[tuple[dict[str, int], list[Ints]]]


@dataclass(frozen=True)
class _Task:
    texts: Floats
    names: Floats  # the queries
    # Where there is an Other class, the names against a blank label, to measure distance from.
    away: Floats | None
    index: Index | None

    @property
    def classes(self) -> int:
        return len(self.names) + (self.away is not None)

    @property
    def corpus(self) -> Index:
        assert self.index is not None
        return self.index

    def retrieved(self, n1: int) -> list[Ints]:
        """Section 3.2: the n1 texts nearest each name. Equation 4: for Other, the farthest."""
        found = [np.argsort(-(self.texts @ name), kind="stable")[:n1] for name in self.names]
        if self.away is not None:
            rest = np.setdiff1d(np.arange(len(self.texts)), np.concatenate(found))
            found.append(rest[np.argsort((self.texts[rest] @ self.away.T).max(axis=1))[:n1]])
        return found

    def diverse(self, rows: Ints, m: int) -> Ints:
        """Section 3.3."""
        if len(rows) <= min(_M):
            return rows[:m]
        vectors = self.corpus.vectors(rows)
        return np.asarray(rows[facility_location(vectors @ vectors.T.copy(), m)])

    def within_corpus(self, count: int) -> int:
        """From a small corpus, every class would otherwise retrieve the same texts."""
        return max(1, min(count, len(self.corpus) // self.classes))

    def sizes(self) -> list[int]:
        return sorted({max(1, min(m, _MOST_EXAMPLES // self.classes)) for m in _M})


def _from_task(task: _Task) -> Subsets:
    for share in _N1_SHARES:
        n1 = max(1, round(share * len(task.texts) / task.classes))
        yield {"n1": n1}, task.retrieved(n1)


def _from_external(task: _Task) -> Subsets:
    most = task.within_corpus(max(task.sizes()) * max(_N2_TIMES))
    ranked = task.corpus.nearest(task.names, most, thorough=True)
    if task.away is not None:
        ranked.append(_in_other_band(task.corpus, task.away))
    for m in task.sizes():
        for n2 in (times * m for times in _N2_TIMES):
            yield {"n2": n2, "m": m}, [task.diverse(rows[:n2], m) for rows in ranked]


def _in_other_band(corpus: Index, away: Floats) -> Ints:
    """Section 3.4: texts that are faintly related to some name, the farthest from all first."""
    rows = np.arange(0, len(corpus), -(-len(corpus) // _MOST_SCANNED))
    inside, nearest = [], []
    for block in np.array_split(rows, 20):
        cosines = corpus.vectors(block) @ away.T
        inside.append(((cosines > _OTHER_BAND[0]) & (cosines < _OTHER_BAND[1])).any(axis=1))
        nearest.append(cosines.max(axis=1))
    band = np.concatenate(inside)
    return np.asarray(rows[band][np.argsort(np.concatenate(nearest)[band])])


def _from_task_and_external(task: _Task) -> Subsets:
    # With fewer than two seeds, nothing could be in two neighbourhoods.
    seeds = task.retrieved(max(2, round(_SEED_SHARE * len(task.texts) / task.classes)))
    most = max(2, task.within_corpus(max(_N3) * _SPREAD) // _SPREAD)
    around = [task.corpus.nearest(task.texts[rows], most) for rows in seeds]
    for n3 in _N3:
        shared = _in_two([[rows[:n3] for rows in neighbourhoods] for neighbourhoods in around])
        picked = [task.diverse(rows, max(task.sizes())) for rows in shared]
        for m in task.sizes():
            yield {"n3": n3, "m": m}, [rows[:m] for rows in picked]


def _in_two(classes: list[list[Ints]]) -> list[Ints]:
    """Section 3.2: the rows in at least two of a class's neighbourhoods, those in the most first.

    A row that several classes have goes to the one that has it most often.
    """
    counts = [Counter(row for rows in each for row in rows.tolist()) for each in classes]
    most = Counter[int]()
    for each in counts:
        most |= each
    kept = ([row for row, n in each.most_common() if n >= max(2, most[row])] for each in counts)
    return [np.array(rows[:MOST_CANDIDATES], np.int64) for rows in kept]


VARIANTS: dict[str, Callable[[_Task], Subsets]] = {
    "claret-task": _from_task,
    "claret-external": _from_external,
    "claret-task-external": _from_task_and_external,
}


def trials(variant: str, evidence: Evidence) -> Iterator[Trial]:
    """A linear classifier for each point of the variant's grid."""
    general, labels, blank = evidence.background.mean(axis=0), evidence.labels, evidence.blank
    centre = (labels if blank is None else np.vstack([labels, blank])).mean(axis=0)
    away = None if blank is None else unit(labels - blank)
    task = _Task(unit(evidence.texts - general), unit(labels - centre), away, evidence.corpus)
    vectors_of = task.texts.__getitem__ if variant == "claret-task" else task.corpus.vectors
    # A class that retrieves nothing stands on its name alone.
    stand_ins = np.vstack([task.names, -task.names.mean(axis=0)])
    for theta, examples in VARIANTS[variant](task):
        classes = [vectors_of(r) if len(r) else stand_ins[[j]] for j, r in enumerate(examples)]
        head = _classifier(classes, general)
        if variant != "claret-task" and blank is None:
            head = _moved(head, np.mean([x.mean(axis=0) for x in classes], axis=0), task.texts)
        # Equations 2 and 3.
        counts = np.bincount(head.named(evidence.texts).argmax(axis=1), minlength=task.classes)
        yield Trial(
            theta, examples, head, float(scipy.stats.entropy(counts)) if counts.any() else 0.0
        )


def best_trial(variant: str, evidence: Evidence) -> Trial:
    return max(trials(variant, evidence), key=lambda trial: trial.entropy)


def _moved(head: Head, source: Floats, texts: Floats) -> Head:
    """External texts differ from the user's in style, which says nothing about their classes."""
    gap = (texts - source).sum(axis=0) / (len(texts) + _TEXTS_FOR_HALF)
    biases = (head.named.biases - head.named.weights @ gap).astype(np.float32)
    return replace(head, named=replace(head.named, biases=biases))


def _classifier(classes: list[Floats], general: Floats) -> Head:
    from sklearn.linear_model import LogisticRegression  # which would slow every start

    targets = np.repeat(np.arange(len(classes)), [len(members) for members in classes])
    fitted = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=300)
    with at_most_threads(1):  # NumPy's and SciPy's pools take turns here, and stall each other
        fitted.fit(np.vstack(classes), targets)
    weights, biases = fitted.coef_, fitted.intercept_
    if len(classes) == 2:  # scikit-learn gives the second class's row alone
        weights, biases = np.vstack([0 * weights, weights]), np.concatenate([0 * biases, biases])
    return Head(
        Linear(general, weights.astype(np.float32), biases.astype(np.float32)), _TEMPERATURE
    )


@dataclass(frozen=True)
class RivalsHead:
    """Tags from a classifier whose last class is Other. The paper gives no rule for this.

    A label is tagged if it is likelier than Other, and at least half as likely as the best.
    """

    classifier: Head

    threshold: ClassVar[float] = 0.5
    reads_sentences: ClassVar[bool] = False

    def scores(self, passages: Passages) -> Floats:
        chances = self.classifier.probabilities(passages.texts)
        named, other = chances[:, :-1], chances[:, -1:]
        return np.asarray(named / (named + np.maximum(other, named.max(axis=1, keepdims=True) / 2)))
