"""Spreading lessons through the collection, from each text to its neighbours.

Where texts of one label lie close together, a few answers settle whole clusters, and the
neighbours outvote a teacher's slips. Where they do not, as with sentiment, this stands aside.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal._methods.drift import Collection
from sortal._methods.head import Floats, Sparse, softmax
from sortal._methods.likeness import nearest, projected

_ROUNDS = 3
_LESSON_VOTES = 10  # a person's lesson counts as much as this many unlabelled texts
_OWN_SAY = 0.35  # the least power that a text's own scores keep, against its neighbours' votes
# Between these, as the spread of the labels' sizes over their mean, a collection becomes uneven.
_EVEN_TO_UNEVEN = (0.6, 1.0)
_FEW_LABELS = 4  # among so few, none is small enough to be swallowed
_SMALLEST_SIZE = 0.2  # of the mean size, so that an absent label's few votes are not blown up
# The neighbours' say rises from none to all between these: how often they share a label, from 0
# for chance to 1 for always. Subjects and intents reach 0.8, and three-way sentiment 0.4.
_SCATTERED_TO_CLUSTERED = (0.5, 0.75)
_FEWEST_LESSONS = 20  # with fewer, it would slow every prediction and add little


@dataclass(frozen=True)
class Neighbourhood:
    centre: Floats
    projection: Floats
    points: Floats  # the collection's texts, projected
    votes: Floats  # each one's, for each label
    strength: float

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        return self.points.astype(np.float32), self.votes.astype(np.float32)

    def near(self, vectors: Floats) -> Sparse:
        """Each text's neighbours. They are the same in every model of one collection."""
        return nearest(projected(vectors, self.centre, self.projection), self._tables[0])

    def __call__(self, near: Sparse, scores: Floats) -> Floats:
        return _joined(scores, near @ self._tables[1], self.strength)


def _joined(scores: Floats, votes: Floats, strength: float) -> Floats:
    shares = votes / (votes.sum(axis=1, keepdims=True) + 1e-9) + 0.01 / votes.shape[1]
    own = 1 - strength * (1 - _OWN_SAY)
    return softmax(own * np.log(scores + 1e-30) + strength * np.log(shares))


def _size_discount(sizes: Floats) -> float:
    """The power of its label's size that a vote is divided by.

    Among many labels of like sizes, one whose name draws too many texts has more votes everywhere,
    and would swallow its neighbours. Where the sizes are clearly uneven, they are believed.
    """
    evenness = np.interp(sizes.std() / sizes.mean(), _EVEN_TO_UNEVEN, [1, 0])
    return float(evenness * max(0, 1 - _FEW_LABELS / len(sizes)))


def fit_neighbourhood(
    collection: Collection, scores: Floats, taught: Floats, answers: Floats
) -> Neighbourhood | None:
    """`scores` are the sample's. `answers` are the `taught` vectors' truths times weights."""
    if collection.projection is None or len(taught) < _FEWEST_LESSONS:
        return None
    graph, best = collection.neighbours, scores.argmax(axis=1)
    marks = np.eye(scores.shape[1], dtype=np.float32)[best]
    links = graph.copy()
    links.setdiag(0)
    alike = np.vdot(links @ marks, marks) / (links.sum() + 1e-9)
    chance = np.sum(marks.mean(axis=0) ** 2)
    clustering = (alike - chance) / (1 - chance + 1e-9)
    strength = float(np.interp(clustering, _SCATTERED_TO_CLUSTERED, [0, 1]))
    if not strength:
        return None

    reach = nearest(projected(taught, collection.mean, collection.projection), collection.points)
    from_lessons, both_ways = _LESSON_VOTES * (reach.T @ answers), (graph + graph.T) / 2
    beliefs = scores = scores.astype(np.float32)
    discount = _size_discount(scores.sum(axis=0))
    for _ in range(_ROUNDS):
        votes = both_ways @ beliefs + from_lessons
        sizes = votes.sum(axis=0)
        votes /= (sizes / sizes.mean() + _SMALLEST_SIZE) ** discount
        beliefs = _joined(scores, graph @ votes, strength)
    points, votes = collection.points.astype(np.float16), votes.astype(np.float16)
    return Neighbourhood(collection.mean, collection.projection, points, votes, strength)
