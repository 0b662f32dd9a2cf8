"""One question, and the one road by which questions are fitted, saved and run.

The functions take a set of questions, by their names. A lone model is a set of one, named `LONE`.
"""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sortal._engines.corpus import Corpus
from sortal._engines.embedder import Embedder
from sortal._estimators.base import Estimator
from sortal._io.messages import InputError, Key, Option, Part, about, listed, message_of
from sortal._io.tables import Table, find_column, read_texts, text_columns
from sortal._io.tables.columns import find_fitted_columns
from sortal._io.values import Rereadable
from sortal._model.predictor import Predictor
from sortal._model.question_sets import SavedQuestion, check_set_destination, save_set
from sortal._model.store import check_model_destination, check_no_lesson_is_lost
from sortal._text.questions import subject

LONE = ""


class Question(NamedTuple):
    estimator: Estimator  # which holds the labels, the wording and the options
    columns: tuple[str, ...] = ()  # of its texts, if the user named them
    extra_columns: tuple[str, ...] = ()  # that it adds to a file: scores, wide or explain
    labels_file: Path | None = None
    keys: tuple[str, ...] = ()  # of the options that a questions file gave it, for messages

    @property
    def fitted_columns(self) -> tuple[str, ...]:
        """Those that its model was fitted on, if it has been fitted on a table."""
        return self.estimator.model_.columns if hasattr(self.estimator, "classes_") else ()


QuestionSet = Mapping[str, Question]


@contextmanager
def blaming_keys(name: str, keys: Collection[str], *, notices: bool = True) -> Iterator[None]:
    """An error names the question, and any option that it gave itself by its key."""

    def as_key(part: Part) -> Part:
        if isinstance(part, Option) and part.name in keys:
            return Key(part.name, part.value)
        return part

    with about(subject(name), notices=notices):
        try:
            yield
        except InputError as error:
            error.args = (message_of(error).map(as_key),)
            raise


def with_default_columns(questions: QuestionSet, columns: Sequence[str]) -> QuestionSet:
    """Before a fit, the user's `columns` are for each question that names none."""
    return {name: x._replace(columns=x.columns or tuple(columns)) for name, x in questions.items()}


def with_columns(questions: QuestionSet, columns: Sequence[str]) -> QuestionSet:
    """After a fit, the user's `columns` take the place of those that all the questions read."""
    if not columns:
        return questions
    read = {question.columns for question in questions.values() if question.columns}
    if len(read) > 1:
        names = listed(sorted({name for own in read for name in own}))
        raise InputError(
            Option("column"),
            f" cannot stand for the different columns that the questions read: {names}. "
            "Leave it out, and give the file those headings.",
        )
    return {name: x._replace(columns=tuple(columns)) for name, x in questions.items()}


def find_columns(questions: QuestionSet, table: Table) -> list[list[str]]:
    """Each question's columns of text: as named, or else as fitted, or else the evident one."""
    found = []
    evident: list[str] = []
    for name, question in questions.items():
        keys = ["column"] if question.columns and name != LONE else []
        with blaming_keys(name, keys, notices=False):
            if question.columns:
                found.append([find_column(table, x, "column") for x in question.columns])
            elif question.fitted_columns:
                found.append(find_fitted_columns(table, question.fitted_columns))
            else:
                evident = evident or text_columns(table, ())
                found.append(evident)
    return found


def fit_questions(
    questions: QuestionSet, table: Table, columns: Sequence[Sequence[str]], *, distil: bool
) -> list[Predictor]:
    """Fit every question, for a run on the same table. If one fails, none changes."""
    # A mistake in the last question's encoder or corpus should cost no work on the first.
    embedders = [_open_embedder(name, question) for name, question in questions.items()]

    # The one column of a file with no header has a name that was made up, and means nothing later.
    is_named = len(table.columns) > 1 or (table.has_header and table.header_row != 0)
    trials = [copy.copy(question.estimator) for question in questions.values()]
    predictors = []
    for name, trial, own in zip(questions, trials, columns, strict=True):
        texts = Rereadable(partial(read_texts, table, own))
        with about(subject(name)):
            predictor = trial.fit_predictor(
                texts, distil=distil, embedder=embedders[0], columns=own if is_named else ()
            )
        predictors.append(replace(predictor, subject=subject(name)))

    for question, trial in zip(questions.values(), trials, strict=True):
        vars(question.estimator).update(vars(trial))
    return predictors


def _open_embedder(name: str, question: Question) -> Embedder:
    estimator, keys = question.estimator, question.keys
    with blaming_keys(name, keys):
        with about("`encoder`" if "encoder" in keys else "", notices=False):
            embedder = copy.copy(estimator).set_params(corpus=None).open_embedder()
        if estimator.corpus is not None:
            with about("`corpus`" if "corpus" in keys else "", notices=False):
                embedder = estimator.open_embedder()
                Corpus(Path(estimator.corpus), embedder.spec)
    return embedder


def open_predictors(
    questions: QuestionSet, table: Table, columns: Sequence[Sequence[str]]
) -> list[Predictor]:
    """One for each fitted question, for a run on this table. They share their vectors."""
    predictors: list[Predictor] = []
    for (name, question), own in zip(questions.items(), columns, strict=True):
        texts = Rereadable(partial(read_texts, table, own))
        shared = predictors[0].embedder if predictors else None
        with about(subject(name)):
            predictor = question.estimator.predictor_for(texts, shared)
        predictors.append(replace(predictor, subject=subject(name)))
    return predictors


def check_destination(questions: QuestionSet, folder: Path) -> None:
    """Before a fit: refuse a folder where saving would lose anything of the user's."""
    if LONE in questions:
        check_model_destination(folder)
        check_no_lesson_is_lost(folder, None)
    else:
        check_set_destination(folder, dict.fromkeys(questions))


def save_questions(questions: QuestionSet, folder: Path, *, with_encoder: bool = False) -> None:
    if LONE in questions:
        questions[LONE].estimator.save(folder, with_encoder=with_encoder)
        return
    saved = {
        name: SavedQuestion(x.estimator.model_to_save(with_encoder), x.columns, x.extra_columns)
        for name, x in questions.items()
    }
    save_set(saved, folder)
