"""Making a model's student."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._engines.student_encoder import StudentEncoder
from sortal._methods.student import Student
from sortal._model import Model
from sortal._text.bundled import background_texts

# This share of the texts, up to this many, is kept from the student in order to test it.
_TESTED_SHARE, _MOST_TESTED, _FEWEST_TESTED = 0.1, 500, 20
_ASKED_SHARE = 0.26  # of the texts, that `balanced` sends to the encoder
_GOOD, _POOR = 0.8, 0.5  # as the student's agreement falls between these, it sends more, then all
# A student knows nothing of labels, so questions that share an embedder and texts share it too.
_made: WeakKeyDictionary[Embedder, dict[tuple[str, ...], Student]] = WeakKeyDictionary()


def distilled(model: Model, texts: Sequence[str], embedder: Embedder) -> Model:
    """The model with a student. `texts` are distinct, and in a random order."""
    tests = int(np.clip(_TESTED_SHARE * len(texts), _FEWEST_TESTED, _MOST_TESTED))
    tests = tests if len(texts) >= 2 * tests else 0
    tested, rest = texts[:tests], texts[tests:]
    made = _made.setdefault(embedder, {})
    student = made[tuple(rest)] = made.get(tuple(rest)) or _student(rest, embedder)
    if tested:
        ours = model.assess(tested, StudentEncoder(model.encoder, student)).scores
        theirs = model.assess(tested, embedder).scores
        agreement = float((model.rule.marks(ours) == model.rule.marks(theirs)).all(axis=1).mean())
        asked = np.interp(agreement, [_POOR, _GOOD], [1, _ASKED_SHARE])
        cut_off = float(np.quantile(model.rule.margin(ours), asked))
        student = replace(student, agreement=agreement, cut_off=cut_off)
    return replace(model, student=student)


def _student(texts: Sequence[str], embedder: Embedder) -> Student:
    lexicon = lexicon_of(embedder.spec)
    embeddings = lexicon.embeddings()
    # General text gives it something to learn from where the collection is small.
    general = background_texts() if len(texts) < 1000 else []
    counts, _ = lexicon.counts([*texts, *general])
    vectors = np.vstack([embedder.hold(texts).vectors, embedder.background()[: len(general)]])
    return Student.blank(counts, vectors, embeddings).updated(counts, vectors, embeddings)


def with_student_updated(model: Model, texts: Sequence[str], embedder: Embedder) -> Model:
    if model.student is None:
        return model
    lexicon = lexicon_of(model.encoder)
    counts, vectors = lexicon.counts(texts)[0], embedder.hold(texts).vectors
    return replace(model, student=model.student.updated(counts, vectors, lexicon.embeddings()))
