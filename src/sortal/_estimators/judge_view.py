"""Whether a model should read its texts with the judge, which costs five of the encoder's passes.

The judge reads the taught texts first. Only if the lessons are then clearly better predicted does
it read any other.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.judge_states import JudgeSpec
from sortal._engines.teachers import TeacherUnavailable
from sortal._estimators.refit import held_out, refit
from sortal._io.messages import Advice, Option, counted, notify
from sortal._methods.correction import MAX_LESSONS
from sortal._methods.head import Floats
from sortal._model import Model
from sortal._model.lessons import digests

_MIN_LESSONS = 50  # with fewer, a gain cannot be told from luck
_MAX_TRIED = 500  # lessons that the judge reads before it has earned anything
# Many labels are subjects or intents, which the encoder tells apart better than the judge does.
MAX_LABELS = 12
_GOOD_ENOUGH = 0.9  # the held-out agreement above which the judge is not even fetched
# A clear gain takes this share off the lessons' squared error, by this many standard errors.
_MIN_GAIN = 0.05
_MIN_STANDARD_ERRORS = 2


class _Fit(NamedTuple):
    """How well each lesson is predicted from the others."""

    squared_errors: Floats
    agreement: float


class JudgeTrial:
    """The judge's view on trial, during one call that may learn several times."""

    def __init__(self, name: str | None) -> None:
        """`name` is that of another local judge than the default."""
        self._name = name
        self._is_unavailable = self._is_adopted = False

    def attempt(self, model: Model, texts: Sequence[str], embedder: Embedder) -> Model:
        """A refitted model, with the judge's view if that gains. `texts` are those of lessons."""
        if model.judge or self._is_unavailable or not _is_worth_trying(model, len(texts)):
            return model
        try:
            judge = JudgeSpec.resolve(self._name)
        except TeacherUnavailable as error:
            self._is_unavailable = True
            notify("The model learns without the judge's view, which might have helped. ", error)
            return model
        # These are the first of the lessons, which are the ones that views are weighed on.
        order = np.argsort(digests(texts))[:MAX_LESSONS]
        texts = [texts[at] for at in order]
        with_judge = _read_lessons(replace(model, judge=judge), texts[:_MAX_TRIED], embedder)
        if len(texts) > _MAX_TRIED:
            first = digests(texts[:_MAX_TRIED])
            gains = _gains(_taught_only(model, first), _taught_only(with_judge, first))
        else:
            with_judge = refit(with_judge)
            gains = _gains(model, with_judge)
        if not gains:
            return model
        self._is_adopted = True
        return (
            refit(_read_lessons(with_judge, texts, embedder)) if texts[_MAX_TRIED:] else with_judge
        )

    def conclude(self, model: Model) -> Model:
        """Once all lessons are in: drop a view that no longer earns, or say what it gains."""
        if not model.judge or not model.view_tables:
            return model
        if "judge" in model.views and not self._is_adopted:
            return model
        tables = replace(model.view_tables, judge=None)
        without = refit(replace(model, judge=None, view_tables=tables))
        if not _gains(without, model, standard_errors=1):
            return without
        before, after = _fit_of(without), _fit_of(model)
        notify(
            "The model also reads each text with the local judge. On "
            f"{counted(len(after.squared_errors), 'lesson')}, each predicted from the others, that "
            f"takes its agreement from {before.agreement:.0%} to {after.agreement:.0%}. Sorting "
            "takes about six times as long.",
            Advice(
                Option("speed", "balanced"),
                " gives the judge only the doubtful rows, and ",
                Option("speed", "fastest"),
                " none.",
            ),
        )
        return model


def _is_worth_trying(model: Model, lessons: int) -> bool:
    if lessons < _MIN_LESSONS or len(model.labels) > MAX_LABELS or not model.encoder.english_only:
        return False
    return model.correction is not None and _fit_of(model).agreement < _GOOD_ENOUGH


def _read_lessons(model: Model, texts: Sequence[str], embedder: Embedder) -> Model:
    assert model.view_tables is not None
    features = model.read_views(["judge"], texts, embedder, hold=True)
    return replace(model, view_tables=model.view_tables.adding(digests(texts), features))


def _taught_only(model: Model, texts: np.ndarray) -> Model:
    assert model.lessons is not None
    return refit(replace(model, lessons=model.lessons[np.isin(model.lessons.digests, texts)]))


def _gains(without: Model, with_judge: Model, standard_errors: int = _MIN_STANDARD_ERRORS) -> bool:
    if "judge" not in with_judge.views:
        return False
    before = _fit_of(without).squared_errors
    gains = before - _fit_of(with_judge).squared_errors
    luck = standard_errors * gains.std() / np.sqrt(len(gains))
    return bool(gains.mean() > max(luck, _MIN_GAIN * before.mean()))


def _fit_of(model: Model) -> _Fit:
    found = held_out(model)
    assert found is not None
    truths = found.lessons.truths
    errors = np.where(truths >= 0, truths - model.scorer.neutral - found.values, 0)
    differs = (truths >= 0) & (model.rule.marks(found.scores) != (truths > 0))
    return _Fit((errors**2).sum(axis=1), 1 - float(differs.any(axis=1).mean()))
