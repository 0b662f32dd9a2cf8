"""Looking over what a model was taught: which lessons it doubts, and taking some back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._estimators.given_answers import SOURCES, read_lessons
from sortal._estimators.lessons_check import recalibrate
from sortal._estimators.refit import doubts_about, refit
from sortal._io.messages import InputError, check_choice, collecting_notices
from sortal._methods.reliability import curve_for
from sortal._model import Model
from sortal._model.calibrator import Calibrator
from sortal._model.lessons import ONE_OF, Digests, Truths, digests
from sortal._model.rules import Rule


def forget_lessons(
    model: Model,
    cells: Sequence[object] | None,
    answers: Iterable[object] | None,
    source: str | None,
) -> Model:
    """The model as if it had never had the lessons that meet every condition that is given."""
    if cells is None and (source is None or answers is not None):
        raise InputError("Say which lessons to forget: give their texts, or their source.")
    if source is not None:
        check_choice(source, "source", SOURCES)
    if model.options["fine_tune"]:
        raise InputError("A fine-tuned model holds its lessons in its weights, and cannot forget.")
    lessons = model.lessons
    if lessons is None:
        return model

    sources = SOURCES[source] if source else SOURCES["person"] + SOURCES["teacher"]
    is_forgotten = np.isin(lessons.sources, sources)
    if cells is not None and answers is not None:
        is_forgotten &= _give_these_answers(model, cells, answers)
    elif cells is not None:
        is_forgotten &= np.isin(lessons.digests, _digests_of(model, cells))
    if not is_forgotten.any():
        return model

    kept = lessons[~is_forgotten]
    tables = model.view_tables and model.view_tables.keeping(kept.digests)
    model = replace(
        model,
        lessons=kept if len(kept) else None,
        view_tables=tables,
        forgotten=model.forgotten | {*lessons.digests[is_forgotten].tolist()},
        judge=model.judge if tables and tables.judge else None,
        calibrator=_untaught_calibrator(model),
    )
    return recalibrate(refit(model))


def _give_these_answers(
    model: Model, cells: Sequence[object], answers: Iterable[object]
) -> NDArray[np.bool_]:
    """For each lesson, whether it is of one of these texts, and names what its answer names."""
    assert model.lessons is not None
    answers = list(answers)
    with collecting_notices():  # they were given when these were taught
        try:
            given = read_lessons(model.rule, cells, answers, "person")
        except InputError:
            given = read_lessons(model.rule, cells, answers, "teacher")
    rows, sources = model.lessons.find(_digests_of(model, [lesson.cell for lesson in given]))
    matches = np.zeros(len(model.lessons), bool)
    for row, source, lesson in zip(rows, sources, given, strict=True):
        if source and np.array_equal(_named(model.lessons.truths[row]), _named(lesson.truth)):
            matches[row] = True
    return matches


def _named(truth: Truths) -> NDArray[np.bool_]:
    return np.asarray((truth > 0) | (truth == ONE_OF))


def _untaught_calibrator(model: Model) -> Calibrator:
    accuracy = model.untaught_verdict.accuracy
    sample = model.collection.sample[: model.collection.count]
    if accuracy is None or not len(sample):
        return Calibrator()
    return Calibrator(*curve_for(model.scorer.score_vectors(sample.astype(np.float32)), accuracy))


def _digests_of(model: Model, cells: Sequence[object]) -> Digests:
    return digests([model.prepare(cell) or "" for cell in cells])


def doubted_lessons(model: Model, cells: Sequence[object]) -> list[dict[str, Any]]:
    """For each of these texts that was taught, what the other lessons make of its answer."""
    if model.options["fine_tune"]:
        raise InputError("A fine-tuned model has learned every lesson, and so can doubt none.")
    model = refit(model)
    if model.lessons is None or model.correction is None:
        return []
    doubts = doubts_about(model)
    suggested, _ = model.rule.decide(doubts.scores, doubts.scores, None)
    places, sources = model.lessons.find(_digests_of(model, cells))
    listing = [
        {
            "row": int(row),
            "given": _as_cell(model.rule, model.lessons.truths[places[row]]),
            "suggested": suggested[places[row]],
            "doubt": float(doubts.chances[places[row]].max()),
            "source": "teacher" if sources[row] in SOURCES["teacher"] else "person",
        }
        for row in np.flatnonzero(sources)
    ]
    return sorted(listing, key=lambda entry: -entry["doubt"])


def _as_cell(rule: Rule, truth: Truths) -> str | list[str] | None:
    """A classifier's is None for "none of these", and for "one of these"."""
    names = [rule.keys[at] for at in np.flatnonzero(truth > 0)]
    if rule.multi_label:
        return names
    return names[0] if names else None
