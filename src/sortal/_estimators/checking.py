"""The verdict on a model that has only its names to go by. docs/trust.md explains it."""

from dataclasses import replace
from itertools import compress

import numpy as np

from sortal._estimators.fitting import Fitting
from sortal._methods.head import Floats
from sortal._methods.reliability import (
    above_chance,
    accuracy_beside,
    curve_for,
    expected_accuracy,
)
from sortal._model import Model
from sortal._model.calibrator import Calibrator
from sortal._model.verdict import Verdict
from sortal._text.labels import as_words
from sortal._text.labels.judgement import is_judgement_or_feeling, take_judgement
from sortal._text.language import needs_multilingual

# Midway between 60%, which must never pass, and 85%, which always should; and a little cautious.
RELIABLE = 0.75
_CLEAR_TAGS = 0.8  # higher, as a tagger's own scores flatter it
# Where opinions agree this far above chance, the labels are subjects that the encoder knows.
_CLEAR_SUBJECTS = 0.65
# Encoders can agree, and both be wrong, about labels that take judgement or texts that they cannot
# read. No more than this is believed where a third of the labels, or the texts, are such.
_MOST_BELIEVED, _MANY = 0.6, 1 / 3
_MOST_TEXTS, _MOST_TAGGED = 3000, 300  # that are looked at. Tagging reads sentences, so costs more
_NOTABLE = 0.1  # of the labels: a `yes` among 150 intents is no cause to doubt them all
_FEWEST_TEXTS = 30  # that can show whether feelings and purposes are read well
_WORST = 2  # labels that are named


def checked(model: Model, fitting: Fitting) -> Model:
    """The untaught model, with its verdict and its calibrator."""
    if model.options["method"] != "auto":  # a baseline is not to pay for a second encoder
        fitting = replace(fitting, second_reads=0)
    names = {
        k: as_words(x.name) for k, x in zip(model.keys, model.labels, strict=True) if not x.other
    }
    judged = [*compress(names, take_judgement([*names.values()]))]
    judged = judged if len(judged) >= _NOTABLE * len(names) else []
    felt = [key for key, name in names.items() if is_judgement_or_feeling(name)]
    unread = model.encoder.english_only and needs_multilingual(fitting.texts)
    if not fitting.texts:
        return replace(model, verdict=Verdict("judgement", judged) if judged else Verdict())
    if model.rule.multi_label:
        verdict = _on_tags(model, fitting)
    else:
        vectors = fitting.embedder.of(model.encoder).hold(fitting.texts[:_MOST_TEXTS]).vectors
        scores = model.scorer.score_vectors(vectors)
        doubted = unread or len(judged) >= _MANY * len(model.labels)
        accuracy = min(_accuracy(model, fitting, scores), _MOST_BELIEVED if doubted else 1)
        model = replace(model, calibrator=Calibrator(*curve_for(scores, accuracy)))
        verdict = _on_labels(model, scores, accuracy, fitting.auto.agreement)
    if unread:
        verdict = replace(verdict, cause="language", labels=())
    elif judged:
        verdict = replace(verdict, cause="judgement", labels=judged)
    elif len(fitting.texts) < _FEWEST_TEXTS and len(felt) >= _MANY * len(model.labels):
        verdict = replace(verdict, cause="few_texts", labels=felt)
    return replace(model, verdict=verdict)


def _accuracy(model: Model, fitting: Fitting, scores: Floats) -> float:
    """The signals are the `auto` method's, so any other is measured against it."""
    auto = fitting.auto
    theirs = auto.head.probabilities(fitting.embedder.hold(fitting.texts[: len(scores)]).vectors)
    agreement = float((scores.argmax(axis=1) == theirs.argmax(axis=1)).mean())
    return accuracy_beside(expected_accuracy(theirs, auto.agreement), agreement, scores.shape[1])


def _on_labels(model: Model, scores: Floats, accuracy: float, agreement: float) -> Verdict:
    if accuracy >= RELIABLE:
        return Verdict("sound", (), accuracy, accuracy)
    is_clear = above_chance(agreement, len(model.labels)) >= _CLEAR_SUBJECTS
    if is_clear:
        return Verdict("overlap", _closest_pair(model, scores), accuracy, accuracy)
    doubt = np.bincount(scores.argmax(axis=1), 1 - scores.max(axis=1), scores.shape[1])
    return Verdict("unclear", worst_labels(model, doubt.astype(float)), accuracy, accuracy)


def _closest_pair(model: Model, scores: Floats) -> list[str]:
    """The two labels that, between them, are most often a close first and second."""
    second, first = np.argpartition(scores, -2, axis=1)[:, -2:].T
    pairs, rows = np.unique(np.sort([first, second], axis=0), axis=1, return_inverse=True)
    doubt = np.bincount(rows.ravel(), scores[np.arange(len(scores)), second])
    return [model.keys[at] for at in pairs[:, doubt.argmax()]]


def worst_labels(model: Model, mistakes: Floats) -> list[str]:
    """Of two labels that compete, neither is worse: every mistake concerns both."""
    if len(model.labels) == 2 and not model.rule.multi_label:
        return []
    first, *rest = np.argsort(-mistakes, kind="stable")[:_WORST]
    return [model.keys[at] for at in (first, *rest) if at == first or mistakes[at] > 0]


def _on_tags(model: Model, fitting: Fitting) -> Verdict:
    """By the F1 that the tags would have if each score were the chance of its tag."""
    embedder = fitting.embedder.of(model.encoder)
    scores = model.scorer.score(fitting.texts[:_MOST_TAGGED], embedder).scores
    marks = model.rule.marks(scores)
    chances = np.clip(model.scorer.to_scale(scores) + model.scorer.neutral, 0, 1)
    mistakes = np.where(marks, 1 - chances, chances).sum(axis=0)
    hits = 2 * (chances * marks).sum()
    if hits > _CLEAR_TAGS * (hits + mistakes.sum()):
        return Verdict("sound")
    return Verdict("unclear_tags", worst_labels(model, mistakes))
