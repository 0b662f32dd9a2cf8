"""Which texts a model would learn most from, whether a person or a teacher answers."""

from collections.abc import Sequence

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit
from sortal._methods.likeness import projected
from sortal._methods.selection import doubtful_and_diverse
from sortal._model import Model
from sortal._model.lessons import digests


def most_worth_asking(model: Model, vectors: Floats, scores: Floats, count: int) -> Ints:
    """Positions among these texts, the best first."""
    centre, projection = model.collection.mean, model.collection.projection
    views = [projected(vectors, centre, None), projected(vectors, centre, projection)]
    points, groups = unit(np.hstack(views)), scores.argmax(axis=1)
    doubt, is_taught = model.rule.doubt(scores), model.correction is not None
    return doubtful_and_diverse(points, doubt, count, is_taught=is_taught, groups=groups)


def texts_to_teach(model: Model, texts: Sequence[str], embedder: Embedder, count: int) -> list[int]:
    """Likewise, among distinct prepared texts. None has had a person's answer already."""
    rows = np.arange(len(texts))
    if model.lessons is not None:
        rows = rows[~model.lessons.settled_by_people(digests(texts))]
    if not len(rows):
        return []
    embedder.hold(waiting := [texts[row] for row in rows.tolist()])
    untaught, vectors, _ = model.scorer.score(waiting, embedder)
    picks = most_worth_asking(model, vectors, model.corrected(untaught, vectors), count)
    return [int(row) for row in rows[picks]]
