"""The verdict and the confidence of a model that has answers to be checked against."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._estimators import refit
from sortal._methods.head import Floats
from sortal._methods.label_quality import Quality, calibrate_by_label, expected_quality
from sortal._methods.reliability import curve_for, refined
from sortal._model import Lessons, Model, Source
from sortal._model.calibrator import Calibrator
from sortal._model.lessons import Truths
from sortal._model.verdict import MIN_F1, LabelVerdict, Verdict
from sortal._text.labels import is_catch_all

# What a lesson counts for as a test. A teacher may be wrong, and examples are picked to be easy.
_WORTH = {Source.PERSON: 1.0, Source.TEACHER: 0.5, Source.EXAMPLE: 0.0, Source.LOG: 0.5}
# The chance that a row is right where a teacher gives it the same label.
_TEACHER_RIGHT = 0.92
# The same for the judge. A label that follows it closely may still be wrong with it.
_JUDGE_RIGHT = 0.85
# To settle a doubt about a label takes this many answers in all, and this many that give it.
_MIN_ANSWERS = 15
_MIN_MEMBERS = 3
# A label is taken to be absent if nearly all of this many of its likeliest rows were answered no.
_LIKELIEST = 5
_MENDED = 0.5  # the gain in accuracy that is expected from each label that the lessons change
_MAX_TEXTS = 4000  # of the collection, that the estimates are taken over
_CAUSES = {"person": "lessons", "teacher": "teacher", "judge": "judge"}


class Answers(NamedTuple):
    """Texts whose labels are known, as a model that had not learned from them scored them."""

    scores: Floats
    truths: Truths
    evidence: str  # whose they mostly are: a "person", a "teacher" or the "judge"
    sureness: Floats | None = None  # of each answer, if any is less than sure

    @property
    def chances(self) -> Floats:
        """That each text has each label. An unsure answer's doubt is shared among the others."""
        if self.sureness is None:
            return np.asarray(self.truths > 0, float)
        sureness, others = self.sureness[:, None], max(self.truths.shape[1] - 1, 1)
        return np.where(self.truths > 0, sureness, (1 - sureness) / others)


class Rows(NamedTuple):
    """Some of the fitted texts."""

    untaught: Floats  # their scores from the names
    scores: Floats  # and now
    truths: Truths  # which are -1 where they are not known


def recalibrate(model: Model, rows: Rows | None = None) -> Model:
    """A model that has just been refitted, with the verdict and confidence that its lessons show.

    Give `rows` in a fit, whose verdict is also about the answered rows. Otherwise it is about the
    model alone, and the fitted texts are scored by their vectors.
    """
    found = refit.held_out(model)
    if found is None:
        return replace(
            model, verdict=replace(model.untaught_verdict, sentiment=model.verdict.sentiment)
        )
    lessons, _, held_out = found
    worth = np.array([_WORTH[Source(source)] for source in lessons.sources])
    is_test = worth > 0
    tests = lessons[is_test]
    answers = Answers(held_out[is_test], tests.truths, _whose(model, tests), tests.sureness)
    is_fit = rows is not None
    if rows is None:
        rows = _sample_rows(model) or Rows(
            lessons.untaught, held_out, -np.ones_like(lessons.truths)
        )

    accuracy = None
    if not model.rule.multi_label:
        model, accuracy = _refine_confidence(model, rows, lessons, held_out, worth)
    if not is_test.any():
        return replace(model, verdict=replace(model.verdict, labels=model.untaught_verdict.labels))
    verdict = weigh_answers(model, answers, rows, accuracy, credits_answers=is_fit)
    return replace(model, verdict=verdict)


def weigh_answers(
    model: Model, answers: Answers, rows: Rows, accuracy: float | None, *, credits_answers: bool
) -> Verdict:
    """The verdict on these rows. If it `credits_answers`, those that have one count as right."""
    is_known = (answers.truths >= 0).astype(float)
    chances = calibrate_by_label(answers.scores, answers.chances, is_known, rows.scores)
    marks = model.rule.marks(rows.scores)
    unanswered = expected_quality(marks, chances)
    # The judge's own answers are no surer than the model's, so they earn no credit.
    is_answered = (rows.truths >= 0) & (credits_answers and answers.evidence != "judge")
    marks = np.where(is_answered, rows.truths > 0, marks)
    overall = expected_quality(marks, np.where(is_answered, rows.truths > 0, chances))

    def verdict_for(quality: Quality) -> Verdict:
        labels = _judge_labels(model, answers, rows, quality, marks)
        is_sure = model.untaught_verdict.accuracy is not None or len(answers.truths) >= _MIN_ANSWERS
        return Verdict(labels, accuracy if is_sure else None, len(answers.truths))

    verdict, on_new_texts = verdict_for(overall), verdict_for(unanswered)
    if not verdict.doubted and on_new_texts.doubted:
        verdict = replace(verdict, on_new_texts=on_new_texts)
    return replace(verdict, sentiment=model.verdict.sentiment)


def _judge_labels(
    model: Model, answers: Answers, rows: Rows, quality: Quality, marks: NDArray[np.bool_]
) -> dict[str, LabelVerdict]:
    if answers.evidence == "judge":
        quality = Quality(*(_JUDGE_RIGHT * each for each in quality))
    members, known = (answers.truths > 0).sum(axis=0), (answers.truths >= 0).sum(axis=0)
    is_absent = _find_absent(rows, marks) & (members == 0)
    labels = {}
    for at, (key, label) in enumerate(zip(model.keys, model.labels, strict=True)):
        before = model.untaught_verdict.labels.get(key)
        precision, recall = (round(float(each[at]), 3) for each in quality)
        is_low = quality.f1[at] < MIN_F1 and not is_catch_all(label)
        measured = LabelVerdict(
            rows=round(marks[:, at].mean() * model.collection.count),
            precision=precision if marks[:, at].any() else None,
            recall=recall,
            evidence=answers.evidence,
            answers=int(members[at]),
            cause=_CAUSES[answers.evidence] if is_low else "",
            is_described=bool(label.description),
        )
        is_settled = known[at] >= _MIN_ANSWERS and (
            members[at] >= _MIN_MEMBERS or is_catch_all(label)
        )
        if before and before.cause == "not_language":
            labels[key] = before
        elif is_absent[at]:
            labels[key] = replace(measured, recall=None, cause="")
        elif is_settled:
            labels[key] = measured
        elif before is None:  # it was never checked, and these answers are too few
            labels[key] = replace(measured, cause=_CAUSES[answers.evidence])
        else:  # a few answers can raise a doubt, but they cannot settle one
            is_contradicted = _is_contradicted(model, answers, at)
            labels[key] = measured if is_low and is_contradicted else before
    if not model.untaught_verdict.labels and len(answers.truths) < _MIN_ANSWERS:
        return {}
    return labels


def _is_contradicted(model: Model, answers: Answers, label: int) -> bool:
    """Whether the model gets more of the answers about this label wrong than it finds."""
    given, truths = model.rule.marks(answers.scores)[:, label], answers.truths[:, label]
    mistakes = ((truths >= 0) & (given != (truths > 0))).sum()
    return bool(mistakes > max(1, (given & (truths > 0)).sum()))


def _find_absent(rows: Rows, marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The labels that no row gets, and whose likeliest rows were looked at."""
    likeliest = np.argsort(-rows.untaught, axis=0, kind="stable")[:_LIKELIEST]
    refused = (np.take_along_axis(rows.truths, likeliest, axis=0) == 0).sum(axis=0)
    return np.asarray(~marks.any(axis=0) & (2 * refused > len(likeliest)))


def _whose(model: Model, lessons: Lessons) -> str:
    """People's word is the best evidence, where there is enough of it to lead."""
    if 2 * (lessons.sources == Source.PERSON).sum() >= len(lessons):
        return "person"
    is_asked = 2 * (lessons.sources == Source.TEACHER).sum() >= len(lessons)
    # A model records no teacher but the judge, since a URL is never saved.
    return "judge" if is_asked and model.options["teacher"] != "none" else "teacher"


def _sample_rows(model: Model) -> Rows | None:
    assert model.lessons is not None
    sample = model.collection.sample[: min(model.collection.count, _MAX_TEXTS)]
    if not len(sample):
        return None
    vectors = sample.astype(np.float32)
    untaught = model.scorer.score_vectors(vectors)
    taught = {vector.tobytes(): at for at, vector in enumerate(model.lessons.vectors)}
    found = np.array([taught.get(vector.tobytes(), -1) for vector in sample])
    truths = np.where(found[:, None] >= 0, model.lessons.truths[found], np.int8(-1))
    return Rows(untaught, model.corrected(untaught, vectors), truths)


def _refine_confidence(
    model: Model, rows: Rows, lessons: Lessons, held_out: Floats, worth: Floats
) -> tuple[Model, float]:
    """The classifier, and its mean confidence over the collection, which is its likely accuracy."""
    is_wrong = ((model.rule.marks(held_out) != (lessons.truths > 0)) & (lessons.truths >= 0)).any(
        axis=1
    )
    right = ~is_wrong * np.where(lessons.sources == Source.TEACHER, _TEACHER_RIGHT, 1)
    right = right * lessons.sureness
    top = rows.scores.max(axis=1)
    from_names = model.untaught_verdict.accuracy or float(top.mean())
    changed = (rows.scores.argmax(axis=1) != rows.untaught.argmax(axis=1)).mean()
    highest = max(min(from_names, 0.99), 0.95)
    expected = float(np.clip(from_names + _MENDED * changed, 0.01, highest))
    curve = refined(curve_for(rows.scores, expected), held_out.max(axis=1), right, worth)
    return replace(model, calibrator=Calibrator(*curve)), float(curve(top).mean())
