"""Several questions about one table, fitted and answered together."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

from sortal._estimators.classifier import Classifier
from sortal._estimators.question import (
    LONE,
    Question,
    QuestionSet,
    blaming_keys,
    find_columns,
    fit_questions,
    open_predictors,
    save_questions,
)
from sortal._estimators.tagger import Tagger
from sortal._io.messages import (
    InputError,
    Option,
    check_whole_number,
    listed,
    notify,
    public,
)
from sortal._io.tables import Table
from sortal._io.tables.columns import text_of
from sortal._io.tables.table import keys_of, weight
from sortal._io.values import chunks, each
from sortal._model import Predictions
from sortal._model.predictions import joined
from sortal._model.predictor import CHUNK_CHARACTERS, SPEEDS, predict_chunks
from sortal._text.questions import TAG_KEYS, Wanted, questions_in, read_questions

_KINDS: dict[str, type[Classifier | Tagger]] = {"classify": Classifier, "tag": Tagger}
_GIVEN = Path("The table")  # what a message calls one that a program gave


@public
class Questions(Mapping[str, Classifier | Tagger]):
    """Answers several questions about one table, encoding each text once.

    It maps each question's name to its `Classifier` or `Tagger`, which can be taught as any other.

    Parameters
    ----------
    questions : path or dict
        A questions file, or the same as a dict: under each question's name its `column`, its
        `labels`, `kind` ("classify" or "tag"), and any of that estimator's options.
    **options
        Those of `Classifier` and `Tagger`, for each question that does not give its own.
        `budget` is that of all the questions together. A teacher's URL can be given only here.

    Attributes
    ----------
    columns : dict
        For each question, the columns that hold its texts. With none, the evident one is read.
    parts : dict
        Each question as a whole: its `estimator`, `columns` and `extra_columns`.

    Examples
    --------
    >>> import sortal
    >>> table = {"message": ["I was charged twice.", "The courier lost my parcel."]}
    >>> asked = {
    ...     "topic": {"column": "message", "labels": ["billing", "delivery"]},
    ...     "mentions": {"column": "message", "kind": "tag", "labels": ["courier"]},
    ... }
    >>> answers = sortal.Questions(asked, teacher="none").fit(table).predictions(table)
    >>> answers["topic"].labels, answers["mentions"].labels
    (['billing', 'delivery'], [[], ['courier']])
    """

    def __init__(
        self, questions: str | os.PathLike[str] | Mapping[str, Mapping[str, Any]], **options: Any
    ) -> None:
        unknown = options.keys() - {field.name for field in fields(Tagger)[1:]}
        if unknown:
            raise TypeError(f"Questions() got an unexpected keyword argument {min(unknown)!r}")
        is_file = isinstance(questions, str | os.PathLike)
        wanted = read_questions(Path(questions)) if is_file else questions_in(questions, Path())  # type: ignore[arg-type]
        self.parts = {name: _make_question(name, each, options) for name, each in wanted.items()}
        if options.get("budget") is not None:
            _share_budget(self, options["budget"])

    @classmethod
    def from_parts(cls, parts: QuestionSet) -> Self:
        """A set of questions that were made, and perhaps fitted, one by one."""
        questions = object.__new__(cls)
        questions.parts = dict(parts)
        return questions

    def __getitem__(self, name: str) -> Classifier | Tagger:
        return cast(Classifier | Tagger, self.parts[name].estimator)

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def __repr__(self) -> str:
        return f"<Questions {listed(self)}>"

    def __getstate__(self) -> dict[str, Any]:  # plain tuples, so that it names no private class
        return {"questions": {name: tuple(x[:3]) for name, x in self.parts.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.parts = {name: Question(*x) for name, x in state["questions"].items()}

    @property
    def columns(self) -> dict[str, list[str]]:
        return {name: list(x.columns or x.fitted_columns) for name, x in self.parts.items()}

    def fit(self, table: Any) -> Self:
        """Learn from a data frame, a dict of columns or a list of dicts.

        Where every question reads the same column, a list of its texts will do.
        """
        fit_questions(self.parts, *_as_table(self, table), distil=True)
        return self

    def predictions(self, table: Any) -> dict[str, Predictions]:
        """Each question's answers, under its name."""
        table, columns = _as_table(self, table)
        predictors = open_predictors(self.parts, table, columns)
        size = min(SPEEDS[predictor.speed] for predictor in predictors)
        waiting = (
            (None, [[text_of(row, own) for row in rows] for own in columns])
            for rows in chunks(table.rows(), size, weight, CHUNK_CHARACTERS)
        )
        done = [
            [batch.predictions for batch in batches]
            for _, batches in predict_chunks(predictors, waiting, None)
        ]
        return {
            name: joined([chunk[at] for chunk in done], predictors[at].classes)
            for at, name in enumerate(self)
        }

    def save(self, path: str | os.PathLike[str], *, with_encoder: bool = False) -> None:
        """Write the fitted questions to a folder, which `sortal.load` opens.

        Each question's model is in the folder of its name inside. An earlier set there is
        replaced, unless it was taught texts that this one was not.
        """
        save_questions(self.parts, Path(path), with_encoder=with_encoder)


def as_question_set(model: Classifier | Tagger | Questions) -> QuestionSet:
    return model.parts if isinstance(model, Questions) else {LONE: Question(model)}


def _make_question(name: str, wanted: Wanted, defaults: dict[str, Any]) -> Question:
    left_out = ["budget", *(TAG_KEYS if wanted.kind != "tag" else ())]
    usual = defaults.get("teacher", "auto")
    teacher = wanted.options.get("teacher", usual)
    if teacher != usual and not (teacher in ("auto", "local") and usual in ("auto", "local")):
        left_out.append("teacher_model")  # which names another teacher's model
    if teacher == "none" and usual != "none":
        left_out.append("agreement")
    options = {key: value for key, value in defaults.items() if key not in left_out}
    estimator = _KINDS[wanted.kind](wanted.labels, **options | wanted.options)
    with blaming_keys(name, wanted.options):
        estimator._checked_labels(None)
    own = (wanted.columns, wanted.extra_columns, wanted.labels_file, tuple(wanted.options))
    return Question(estimator, *own)


def _share_budget(questions: Questions, total: int) -> None:
    """Questions with budgets of their own get those first, and the rest share what is left.

    The shares are fixed beforehand, so that no question's answers depend on another's.
    """
    check_whole_number(total, "budget", 0)
    asking = [each for each in questions.values() if each.teacher != "none"]
    rest = [name for name, each in questions.items() if each in asking and each.budget is None]
    claimed = sum(each.budget or 0 for each in asking)
    if claimed > total:
        notify(
            f"The questions' own budgets add up to {claimed:,}, so each is cut to keep within ",
            Option("budget", total),
            ".",
        )
        for estimator in asking:
            estimator.budget = (estimator.budget or 0) * total // claimed
    for name, share in share_out(total, rest, claimed).items():
        questions[name].budget = share


def share_out(budget: int, names: Sequence[str], claimed: int = 0) -> dict[str, int]:
    """Each question's even share of what is not yet `claimed`."""
    left = max(budget - claimed, 0)
    shares = {name: left // len(names) + (at < left % len(names)) for at, name in enumerate(names)}
    idle = [name for name, share in shares.items() if not share]
    if budget and idle:
        notify(
            Option("budget", budget),
            f" leaves nothing for {listed(idle)}. Raise it to have them asked.",
        )
    return shares


def _as_table(questions: Questions, data: Any) -> tuple[Table, list[list[str]]]:
    """What a program gave, and each question's columns in it."""
    if hasattr(data, "columns") or isinstance(data, Mapping):
        names = list(data if isinstance(data, Mapping) else data.columns)
        cells = {str(name): list(each(data[name], "cells for each column")) for name in names}
        if len({*map(len, cells.values())}) > 1:
            raise InputError("The table's columns differ in length. Give each a cell a row.")
        columns = list(cells)
        rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
        return _with_columns(questions, columns, rows)

    values = list(each(data, "rows"))
    if values and all(isinstance(value, Mapping) for value in values):
        rows = [dict(row) for row in values]  # type: ignore[call-overload]
        return _with_columns(questions, keys_of(rows, _GIVEN), rows)
    if values and len({question.columns for question in questions.parts.values()}) > 1:
        raise InputError("The questions read different columns, so give a whole table.")
    rows = [{"text": value} for value in values]
    texts = Table(_GIVEN, ["text"], partial(iter, rows), ".jsonl", has_header=False)
    return texts, [["text"]] * len(questions)


def _with_columns(
    questions: Questions, columns: list[str], rows: list[dict[str, Any]]
) -> tuple[Table, list[list[str]]]:
    table = Table(_GIVEN, columns, partial(iter, rows), ".jsonl")
    return table, find_columns(questions.parts, table)
