"""Opening a saved model."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from sortal._engines.teachers import open_log
from sortal._estimators.classifier import Classifier
from sortal._estimators.finder import Finder
from sortal._estimators.question import Question
from sortal._estimators.questions import Questions, share_out
from sortal._estimators.tagger import Tagger
from sortal._estimators.teacher_session import NAMED_TEACHERS, TeacherOptions
from sortal._io.messages import InputError
from sortal._model import Model
from sortal._model.question_sets import load_saved, not_one_model

_KINDS: dict[str, type[Classifier | Tagger]] = {
    "classifier": Classifier,
    "tagger": Tagger,
    "finder": Finder,
}


def load(
    path: str | os.PathLike[str],
    *,
    speed: str | None = None,
    min_confidence: float | None = None,
    device: str = "cpu",
    threads: int | None = None,
    cache: bool = True,
    teacher: Any = None,
    teacher_model: str | None = None,
    budget: int | None = None,
    agreement: float | None = None,
    question: str | None = None,
    log: str | os.PathLike[str] | None = None,
) -> Classifier | Tagger | Questions:
    """Open a folder that `save` or the command wrote, or a zip file of one. Nothing in it is run.

    It holds one model, or a set of `Questions`. `speed` and `min_confidence` default to those
    that each model was saved with. Predicting asks nobody, unless a `teacher` is given here: then
    each call refers its doubtful texts to it, and the model learns nothing. `log` is a .jsonl file
    to which each of the teacher's answers is added, for `teach`.
    """
    asking = TeacherOptions(teacher or "none", teacher_model, budget, agreement, question)
    asking.check()
    asking = replace(asking, log=open_log(log, teacher))
    given = {"speed": speed, "min_confidence": min_confidence}
    options: dict[str, Any] = {"device": device, "threads": threads, "cache": cache}
    options |= {name: value for name, value in given.items() if value is not None}
    saved = load_saved(Path(path))
    if isinstance(saved, Model):
        return _estimator(saved, path, options, asking)
    parts = {}
    budgets = {} if budget is None else share_out(budget, [*saved])
    for name, each in saved.items():
        own_log = asking.log and asking.log.of_question(name)
        own = replace(asking, budget=budgets.get(name), log=own_log)
        estimator = _estimator(each.model, path, options, own)
        parts[name] = Question(estimator, each.columns, each.extra_columns)
    return Questions.from_parts(parts)


def load_one(path: Path, **options: Any) -> Classifier | Tagger:
    """For a command that works with one model, and so takes a set only if it has one question."""
    loaded = load(path, **options)
    if not isinstance(loaded, Questions):
        return loaded
    if len(loaded) > 1:
        raise not_one_model(path, loaded)
    return next(iter(loaded.values()))


def _estimator(
    model: Model, path: object, given: dict[str, Any], asking: TeacherOptions
) -> Classifier | Tagger:
    kind, spec = _KINDS[model.rule.kind], model.encoder
    estimator = kind(
        model.labels,
        teacher="none",
        encoder=spec.id,
        prompt=spec.prompt,
        max_tokens=spec.max_tokens,
        precision=spec.precision,
    )
    defaults = estimator._options()  # for the options that came after the model was saved
    options = defaults | model.options
    if options.keys() != defaults.keys() or options["teacher"] not in NAMED_TEACHERS:
        raise InputError(f"The model {path} has an option that it cannot have. Upgrade Sortal.")
    estimator.set_params(**options | given)
    return estimator._settle(replace(model, options=options)).with_referee(asking)
