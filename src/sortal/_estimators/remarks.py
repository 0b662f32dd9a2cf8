"""Fitting what tells remarks with no subject from the rest, on the bundled examples."""

from collections.abc import Sequence

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._methods.head import Floats, Linear, unit
from sortal._methods.remarks import KINDS, Resemblance, fit_remarks, fit_resemblance
from sortal._text.bundled import everyday_topics, sample_remarks
from sortal._text.labels import Label
from sortal._text.labels.phrasing import named, phrases

# What people call a label that is meant for each kind of remark.
_NAMES = {
    "praise": ("general praise", "positive feedback", "positive", "compliment", "satisfied"),
    "blame": ("general complaint", "negative feedback", "negative", "complaint", "dissatisfied"),
    "non-answer": ("no answer", "don't know", "no opinion", "nothing"),
}
# Labels like these are not subjects either: "Amazing" shows admiration, though it names nothing.
_FEELINGS = ("feelings", "joy", "admiration", "surprise", "anger", "confusion", "general opinion")
# The cosines between two labels' names at which they mean the same, and something of the kind.
_SAME = 0.75
_RELATED = 0.5


def fit_remark_scorer(embedder: Embedder) -> Linear:
    """Scores vectors for each of `KINDS`. Where they sum to over a half, a text has no subject."""
    remarks = [_embed_samples(kind, embedder) for kind in KINDS]
    return fit_remarks(remarks, np.vstack([_embed_subjects(embedder), embedder.background()]))


def relate_to_remarks(labels: Sequence[Label], embedder: Embedder) -> Floats:
    """For each of `KINDS` and each label: 1 if it is meant for such remarks, -1 if it is not.

    It is 0 for a feeling, which only some of them show.
    """
    meant = np.array(
        [_measure_closeness(labels, _NAMES[kind], embedder) >= _SAME for kind in KINDS]
    )
    is_feeling = _measure_closeness(labels, _FEELINGS, embedder) >= _RELATED
    relations = np.where(meant, 1, -1)
    relations[:, is_feeling & ~meant.any(axis=0)] = 0
    return relations.astype(np.float32)


def fit_non_answers(labels: Sequence[Label], embedder: Embedder) -> Resemblance | None:
    """What `find_non_answers` needs, or None where one of the labels is meant for non-answers."""
    topics = named(labels)
    if _measure_closeness(topics, _NAMES["non-answer"], embedder).max() >= _SAME:
        return None
    others = [
        _embed_samples("praise", embedder),
        _embed_samples("blame", embedder),
        _embed_subjects(embedder),
        embedder.means([phrases(label) for label in sorted(topics, key=lambda x: x.name)]),
    ]
    return fit_resemblance(_embed_samples("non-answer", embedder), np.vstack(others))


def _embed_samples(kind: str, embedder: Embedder) -> Floats:
    return embedder.bundled(sample_remarks()[kind])


def _embed_subjects(embedder: Embedder) -> Floats:
    return embedder.bundled([*sample_remarks()["subject"], *everyday_topics()])


def _measure_closeness(labels: Sequence[Label], names: Sequence[str], embedder: Embedder) -> Floats:
    """Each label's cosine with the nearest of `names`, by its own name or all that describes it."""
    ordinary = embedder.decoys().mean(axis=0)
    wanted = unit(embedder.bundled_labels(names) - ordinary)
    described = unit(embedder.means([phrases(label) for label in labels]) - ordinary)
    bare = unit(embedder.means([phrases(Label(label.name)) for label in labels]) - ordinary)
    return np.asarray(np.maximum(described @ wanted.T, bare @ wanted.T).max(axis=1))
