"""Fitting a tagger's sentiment: from sample opinions, and from a teacher's answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._methods.polarity import fit_polarity
from sortal._model import Model
from sortal._model.sentiment import Sentiment
from sortal._text.bundled import opinions


def with_sentiment(
    model: Model,
    texts: Sequence[str],
    embedder: Embedder,
    teacher: object,
    teacher_model: str | None,
    budget: int | None,
) -> Model:
    """`budget` is what is left of the user's."""
    samples = opinions()
    vectors = embedder.hold([text for three in samples for text in three], "Getting ready").vectors
    head = fit_polarity(vectors, np.tile(np.arange(3), len(samples)), vectors.mean(axis=0))
    return replace(model, sentiment=Sentiment(head, np.zeros(0, np.uint64), np.zeros(0, np.uint8)))
