"""The verdict and the confidence of a model that has lessons to be checked against."""

from dataclasses import replace

import numpy as np

from sortal._estimators import refit
from sortal._estimators.checking import RELIABLE, worst_labels
from sortal._methods.head import Floats
from sortal._methods.reliability import curve_for, refined
from sortal._model import Model, Source
from sortal._model.calibrator import Calibrator

# What a lesson counts for as a test. A teacher may be wrong, and examples are picked to be easy.
_WORTH = {Source.PERSON: 1.0, Source.TEACHER: 0.5, Source.EXAMPLE: 0.0, Source.LOG: 0.5}
_TEACHER_RIGHT = 0.92  # the chance that an answer is right where the teacher gives it too
_ENOUGH = 15  # lessons' worth, to overrule what was found from the names
_BELIEF = 5  # the answers that the estimate from the names is worth, beside a teacher's
_MENDED = 0.5  # the gain that is expected from each label that the lessons change
_NEARLY_ALL = 0.9
_MOST_TEXTS = 2000  # of the collection, that the mean confidence is taken over


def recalibrate(model: Model, scores: Floats | None = None) -> Model:
    found = refit.held_out(model)
    if found is None:
        return model
    lessons, _, held_out = found
    worth = np.array([_WORTH[Source(source)] for source in lessons.sources])
    marks, truths = model.rule.marks(held_out), lessons.truths
    wrong = (marks != (truths > 0)) & (truths >= 0)
    verdict = model.verdict
    if model.rule.multi_label:
        hits = 2 * worth @ (marks & (truths > 0)).sum(axis=1)
        quality = hits / max(hits + worth @ wrong.sum(axis=1), 1e-9)  # micro F1
    else:
        right = ~wrong.any(axis=1) * np.where(lessons.sources == Source.TEACHER, _TEACHER_RIGHT, 1)
        model, quality = _recalibrated(model, held_out, right, worth)
        if verdict.accuracy is not None or worth.sum() >= _ENOUGH:
            verdict = replace(verdict, accuracy=quality)
    # A few lessons can raise a doubt, but they cannot settle one.
    if worth.sum() >= _ENOUGH or (verdict.reliable and verdict.accuracy and quality < RELIABLE):
        verdict = replace(verdict, cause="sound", labels=(), lessons=int((worth > 0).sum()))
        if quality < RELIABLE:
            cause = "teacher" if (lessons.sources == Source.TEACHER).mean() > 0.5 else "lessons"
            verdict = replace(verdict, cause=cause, labels=worst_labels(model, worth @ wrong))
    if not verdict.reliable and _answered(model) >= _NEARLY_ALL * model.collection.count > 0:
        verdict = replace(verdict, cause="answered", labels=())
    return replace(model, verdict=verdict)


def vouched_for(model: Model, agreed: int, of: int) -> Model:
    """The model, once a teacher has `agreed` with so many `of` its answers, and taught it none."""
    verdict, before = model.verdict, model.verdict.accuracy or RELIABLE
    accuracy = (_BELIEF * before + _TEACHER_RIGHT * agreed) / (_BELIEF + of)
    # Where it agreed about every text, there is no answer left to doubt.
    if accuracy >= RELIABLE or agreed >= model.collection.count:
        verdict = replace(verdict, cause="sound", labels=())
    else:
        verdict = replace(verdict, cause="lessons", labels=())
    if not model.rule.multi_label:
        accuracy = max(accuracy, RELIABLE) if verdict.reliable else accuracy
        _, scores = _sample_scores(model)
        model = replace(model, calibrator=Calibrator(*curve_for(scores, accuracy)))
        verdict = replace(verdict, accuracy=accuracy, from_names=accuracy)
    return replace(model, verdict=replace(verdict, lessons=of))


def _answered(model: Model) -> float:
    """About how many of the fitted texts have a lesson of their own."""
    assert model.lessons is not None
    sample = model.collection.sample[: model.collection.count]
    taught = {vector.tobytes() for vector in model.lessons.vectors}
    return model.collection.count * sum(x.tobytes() in taught for x in sample) / max(len(sample), 1)


def _sample_scores(model: Model) -> tuple[Floats, Floats]:
    """Those of some of the fitted texts, before the lessons and after."""
    collection = model.collection
    vectors = collection.sample[: min(collection.count, _MOST_TEXTS)].astype(np.float32)
    untaught = model.scorer.score_vectors(vectors)
    return untaught, model.corrected(untaught, vectors)


def _recalibrated(
    model: Model, held_out: Floats, right: Floats, worth: Floats
) -> tuple[Model, float]:
    """The model, and its mean confidence over the collection, which is its likely accuracy."""
    untaught, scores = _sample_scores(model) if model.collection.count else (held_out, held_out)
    expected = model.verdict.from_names or float(scores.max(axis=1).mean())
    changed = (scores.argmax(axis=1) != untaught.argmax(axis=1)).mean()
    expected = float(np.clip(expected + _MENDED * changed, 0.01, max(min(expected, 0.99), 0.95)))
    curve = refined(curve_for(scores, expected), held_out.max(axis=1), right, worth)
    return replace(model, calibrator=Calibrator(*curve)), float(curve(scores.max(axis=1)).mean())
