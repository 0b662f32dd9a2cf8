"""Several questions about one table, fitted and answered together."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from sortal._engines.corpus import Corpus
from sortal._engines.embedder import Embedder
from sortal._estimators.base import embedder_for, fitted_predictor, model_to_save, predictor_for
from sortal._estimators.classifier import Classifier
from sortal._estimators.tagger import Tagger
from sortal._io.messages import (
    InputError,
    Key,
    Option,
    Part,
    about,
    check_whole_number,
    listed,
    message_of,
    notify,
    public,
)
from sortal._io.tables import Table, find_column, read_texts, text_columns
from sortal._io.tables.columns import text_of
from sortal._io.tables.table import keys_of, weight
from sortal._io.values import Rereadable, chunks, each
from sortal._model import Predictions
from sortal._model.predictions import joined
from sortal._model.predictor import CHUNK_CHARACTERS, SPEEDS, Predictor, predict_chunks
from sortal._model.question_sets import SavedQuestion, save_set
from sortal._text.questions import TAG_KEYS, Wanted, questions_in, read_questions, subject

_KINDS: dict[str, type[Classifier | Tagger]] = {"classify": Classifier, "tag": Tagger}
_GIVEN = Path("The table")  # what a message calls one that a program gave


class Question(NamedTuple):
    estimator: Classifier | Tagger
    columns: tuple[str, ...] = ()  # of its texts, unless they are left to be found
    extra_columns: tuple[str, ...] = ()  # that it adds to a file: scores, wide or explain
    labels_file: Path | None = None
    keys: tuple[str, ...] = ()  # of the options that it gave itself, for messages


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
        if unknown := options.keys() - {field.name for field in fields(Tagger)[1:]}:
            raise TypeError(f"Questions() got an unexpected keyword argument {min(unknown)!r}")
        is_file = isinstance(questions, str | os.PathLike)
        wanted = read_questions(Path(questions)) if is_file else questions_in(questions, Path())  # type: ignore[arg-type]
        self._questions = {name: _question(name, each, options) for name, each in wanted.items()}
        if options.get("budget") is not None:
            _share_budget(self, options["budget"])

    def __getitem__(self, name: str) -> Classifier | Tagger:
        return self._questions[name].estimator

    def __iter__(self) -> Iterator[str]:
        return iter(self._questions)

    def __len__(self) -> int:
        return len(self._questions)

    def __repr__(self) -> str:
        return f"<Questions {listed(self)}>"

    def __getstate__(self) -> dict[str, Any]:  # plain tuples, so that it names no private class
        return {"questions": {name: tuple(x[:3]) for name, x in self._questions.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._questions = {name: Question(*x) for name, x in state["questions"].items()}

    @property
    def columns(self) -> dict[str, list[str]]:
        return {name: list(question.columns) for name, question in self._questions.items()}

    def fit(self, table: Any) -> Self:
        """Learn from a data frame, a dict of columns or a list of dicts.

        Where every question reads the same column, a list of its texts will do.
        """
        fitted_predictors(self, *_as_table(self, table), distil=True)
        return self

    def predictions(self, table: Any) -> dict[str, Predictions]:
        """Each question's answers, under its name."""
        table, columns = _as_table(self, table)
        predictors = predictors_for(self, table, columns)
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
        saved = {
            name: SavedQuestion(
                model_to_save(x.estimator, with_encoder), x.columns, x.extra_columns
            )
            for name, x in self._questions.items()
        }
        save_set(saved, Path(path))


def _question(name: str, wanted: Wanted, defaults: dict[str, Any]) -> Question:
    left_out = ["budget", *(TAG_KEYS if wanted.kind != "tag" else ())]
    teacher = wanted.options.get("teacher", usual := defaults.get("teacher", "auto"))
    if teacher != usual and not (teacher in ("auto", "local") and usual in ("auto", "local")):
        left_out.append("teacher_model")  # which names another teacher's model
    if teacher == "none" != usual:
        left_out.append("agreement")
    options = {key: value for key, value in defaults.items() if key not in left_out}
    estimator = _KINDS[wanted.kind](wanted.labels, **options | wanted.options)
    with _blaming(name, wanted.options):
        estimator._checked_labels(None)
    own = (wanted.columns, wanted.extra_columns, wanted.labels_file, tuple(wanted.options))
    return Question(estimator, *own)


@contextmanager
def _blaming(name: str, keys: Iterable[str]) -> Iterator[None]:
    """An error names the question, and its own options by their keys and not as flags."""

    def as_key(part: Part) -> Part:
        return (
            Key(part.name, part.value) if isinstance(part, Option) and part.name in keys else part
        )

    with about(subject(name)):
        try:
            yield
        except InputError as error:
            raise InputError(message_of(error).map(as_key)) from error


def _share_budget(questions: Questions, total: int) -> None:
    """Questions with budgets of their own get those first, and the rest share what is left.

    The shares are fixed beforehand, so that no question's answers depend on another's.
    """
    check_whole_number(total, "--budget", 0)
    asking = [each for each in questions.values() if each.teacher != "none"]
    rest = [name for name, each in questions.items() if each in asking and each.budget is None]
    if (claimed := sum(each.budget or 0 for each in asking)) > total:
        notify(
            f"The questions' own budgets add up to {claimed:,}, so each is cut to keep within "
            f"--budget {total}."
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
        notify(f"--budget {budget} leaves nothing for {listed(idle)}. Raise it to have them asked.")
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
    elif (values := list(each(data, "rows"))) and all(isinstance(x, Mapping) for x in values):
        rows = [dict(row) for row in values]  # type: ignore[call-overload]
        columns = keys_of(rows, _GIVEN)
    elif values and len({question.columns for question in questions_of(questions).values()}) > 1:
        raise InputError("The questions read different columns, so give a whole table.")
    else:
        texts = Table(_GIVEN, ["text"], lambda: ({"text": x} for x in values), ".jsonl")
        return texts, [["text"]] * len(questions)
    table = Table(_GIVEN, columns, partial(iter, rows), ".jsonl")
    return table, columns_in(questions, table)


# The workflows' ways in, which are no part of the public class.


def questions_of(questions: Questions) -> dict[str, Question]:
    return questions._questions


def from_parts(parts: Mapping[str, Question]) -> Questions:
    """A set of estimators that were made, and perhaps fitted, one by one."""
    questions = object.__new__(Questions)
    questions._questions = dict(parts)
    return questions


def columns_in(questions: Questions, table: Table) -> list[list[str]]:
    """Each question's columns of text."""
    found, evident = [], None
    for name, question in questions_of(questions).items():
        with about(subject(name), notices=False):
            if question.columns:
                found.append([find_column(table, x, "column") for x in question.columns])
            else:
                found.append(evident := evident or text_columns(table, ()))
    return found


def fitted_predictors(
    questions: Questions, table: Table, columns: Sequence[Sequence[str]], *, distil: bool
) -> list[Predictor]:
    """Fit every question, for a run on the same table. If one fails, none changes."""
    trials, predictors = {name: copy.copy(each) for name, each in questions.items()}, []
    embedders = [_checked_embedder(questions, name) for name in questions]
    for (name, estimator), own in zip(trials.items(), columns, strict=True):
        with about(subject(name)):
            texts = Rereadable(partial(read_texts, table, own))
            predictor = fitted_predictor(estimator, texts, distil=distil, embedder=embedders[0])
        predictors.append(replace(predictor, subject=subject(name)))
    for name, trial in trials.items():
        questions[name].__dict__.update(trial.__dict__)
    return predictors


def _checked_embedder(questions: Questions, name: str) -> Embedder:
    """So that a mistake in the last question's encoder or corpus costs no work on the first."""
    estimator, keys = questions[name], questions_of(questions)[name].keys
    with _blaming(name, keys):
        with about("`encoder`" if "encoder" in keys else "", notices=False):
            embedder = embedder_for(copy.copy(estimator).set_params(corpus=None))
        if estimator.corpus is not None:
            with about("`corpus`" if "corpus" in keys else "", notices=False):
                embedder = embedder_for(estimator)
                Corpus(Path(estimator.corpus), embedder.spec)
    return embedder


def predictors_for(
    questions: Questions, table: Table, columns: Sequence[Sequence[str]]
) -> list[Predictor]:
    """One for each fitted question, for a run on this table. They share their vectors."""
    predictors: list[Predictor] = []
    for (name, estimator), own in zip(questions.items(), columns, strict=True):
        texts = Rereadable(partial(read_texts, table, own))
        with about(subject(name)):
            shared = predictors[0].embedder if predictors else None
            predictor = predictor_for(estimator, texts, shared)
        predictors.append(replace(predictor, subject=subject(name)))
    return predictors
