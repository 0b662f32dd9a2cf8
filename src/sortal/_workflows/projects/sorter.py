"""Sorting one question's rows in the background, and again as its labels and answers change.

The rows are read in one fixed order: the first few, and then the rest of each file at random, so
that those read so far are a fair sample. The model is fitted on a few of them at once, again as
more have been read, and at last on the whole first file, as the command fits it. Nothing here is
stored: it all follows from what the store holds.
"""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._engines.embedder import Embedder
from sortal._estimators.learning import learn
from sortal._io.messages import InputError, Message, collecting_notices, message_of, watching
from sortal._model import Model
from sortal._model.predictor import Predictor
from sortal._model.store import load_model
from sortal._workflows.options import open_embedder
from sortal._workflows.projects.questions import Question
from sortal._workflows.projects.row_labels import RowLabels
from sortal._workflows.projects.task import RowLesson, Task, list_lessons

_FIRST_ROWS = 50  # the top of the file, which is what a user looks at first
_STAGES = (200, 2000, 20_000)  # the numbers of rows that the model is fitted on, before them all
_NEW_ROWS = 128  # sorted at a time when they have to be encoded: a second or so
_OLD_ROWS = 1024  # sorted at a time when their vectors are known
_TURN_SECONDS = 1.0  # of sorting again, before new rows and new answers get their turn
_RETRY_SECONDS = 30  # after a failure, which may have been a download's
_NOTICED_ROWS = 1000  # that are looked at for another language, or texts that are cut
# The codes of the notices whose facts the page shows in its own way.
_SHOWN_OTHERWISE = ("verdict", "catch_all", "empty", "non_answers")


class StillSorting(Exception):
    """Its message says how far the sorting has got. The page asks again."""


class Outdated(Exception):
    """The labels changed under a fit."""


class Plan(NamedTuple):
    task: Task
    lessons: list[RowLesson]


class Fitted(NamedTuple):
    """A model, with the task that it was fitted for."""

    task: Task
    predictor: Predictor


@dataclass
class Tools:
    """What a project's questions share."""

    options: Mapping[str, Any]  # an estimator's keywords for the encoder and the machine
    opinions: Path  # the folder of the models that teachers taught
    _embedder: Embedder | None = None
    _opening: threading.Lock = field(default_factory=threading.Lock)

    def open_embedder(self) -> Embedder:
        """The first call may download the encoder, and so take long or fail."""
        with self._opening:
            if self._embedder is None:
                self._embedder = open_embedder(dict(self.options))
            return self._embedder


def drop_what_the_page_shows(notices: list[Message]) -> list[Message]:
    return [notice for notice in notices if notice.code not in _SHOWN_OTHERWISE]


class Sorter:
    def __init__(self, texts: list[str], fitted_rows: int, tools: Tools) -> None:
        """The model is fitted on the first `fitted_rows` of the texts, and sorts them all."""
        self.texts = texts
        self.fitted_rows = fitted_rows
        self.tools = tools
        self._order = np.arange(len(texts))
        random = np.random.default_rng(0)
        random.shuffle(self._order[_FIRST_ROWS:fitted_rows])
        random.shuffle(self._order[fitted_rows:])

        self._changed = threading.Condition()  # guards the rest of this paragraph
        self._revision = -1
        self._wanted: Plan | None = None
        self._finished: Plan | None = None
        self._sorted_for: Task | None = None  # no row has labels from any other task's model
        self._is_running = False
        self._was_cleared = False
        self._labels = RowLabels.blank(len(texts))
        self._scores: dict[int, NDArray[np.float32]] = {}  # each label's, for every row
        self.version = 0  # rises with each change to the labels

        # The thread's own. Others may look at those that have no underscore.
        self._read = 0  # how many rows of the order have been sorted at least once
        self._stale = np.zeros(len(texts), bool)  # which of those an earlier model sorted
        self._cursor = 0  # sorting again goes round, so that no row waits for ever
        self._fitted_for: tuple[Task, int] | None = None
        self._untaught: Predictor | None = None
        self._taught_for: list[RowLesson] | None = None
        self._failed_at = 0.0
        self.current: Fitted | None = None
        self.notices: list[Message] = []
        self.problem: str | None = None

    def follow(self, question: Question, revision: int) -> None:
        """Work towards the question as it is at this revision."""
        with self._changed:
            if revision > self._revision:
                self._revision = revision
                plan = Plan(Task.of(question), list_lessons(question))
                if self._wanted and plan.task.multi_label != self._wanted.task.multi_label:
                    self._clear()
                if plan != self._wanted:
                    self._wanted = plan
            if time.monotonic() - self._failed_at > _RETRY_SECONDS:
                self.retry()
            if not self._is_running and not self.is_settled:
                self._is_running = True
                threading.Thread(target=self._run, name="sortal-sorter", daemon=True).start()

    def retry(self) -> None:
        """If it has failed, the next look at it sets it going again."""
        with self._changed:
            if self.problem:
                self._finished = None
                self.problem = None

    def stop(self) -> None:
        with self._changed:
            self._wanted = None
            self._finished = None
            self._revision = -1

    @property
    def is_settled(self) -> bool:
        return self._finished is self._wanted

    def wait_until_settled(
        self, question: Question, seconds: float
    ) -> tuple[Model, RowLabels] | None:
        """The model and its labels, if by then they are those of exactly this question."""
        plan = Plan(Task.of(question), list_lessons(question))
        with self._changed:
            self._changed.wait_for(lambda: self.is_settled, seconds)
            if self._finished != plan or self.problem or not self.current:
                return None
            return self.current.predictor.model, self._labels.copy()

    def has_caught_up(self, question: Question) -> bool:
        """Whether the rows sorted so far have this question's labels, or none ever will."""
        with self._changed:
            return self.is_settled or self._sorted_for == Task.of(question)

    def copy_labels(self) -> RowLabels:
        with self._changed:
            return self._labels.copy()

    def copy_scores(self, label: int) -> NDArray[np.float32]:
        """A row that has not been sorted has 0."""
        with self._changed:
            return self._scores.get(label, np.zeros(len(self.texts), np.float32)).copy()

    def _choose_sample(self) -> list[str]:
        """The texts to fit on now, in the file's order."""
        size = min(_STAGES[0], self.fitted_rows)
        for stage in (*_STAGES, self.fitted_rows):
            if stage <= min(self._read, self.fitted_rows):
                size = max(size, stage)
        return [self.texts[at] for at in np.sort(self._order[:size]).tolist()]

    def _clear(self) -> None:
        self._labels = RowLabels.blank(len(self.texts))
        self._sorted_for = None
        self._was_cleared = True
        self.version += 1

    def _run(self) -> None:
        while True:
            with self._changed:
                plan = self._wanted
                if plan is None or self.is_settled:
                    self._is_running = False
                    return
            problem: str | None = None
            is_done = False
            try:
                with suppress(Outdated), collecting_notices():
                    is_done = self._step(plan)
            except (InputError, OSError) as error:
                problem = message_of(error)
            except Exception:
                logging.getLogger("sortal").exception("Sorting failed")
                problem = "Sorting failed through a fault in Sortal. Your work is saved."
            with self._changed:
                self.problem = problem
                self._failed_at = time.monotonic()
                self._finished = plan if is_done or problem else None
                self._changed.notify_all()

    def _step(self, plan: Plan) -> bool:
        """Does a few seconds' work, and says whether that was the last."""
        with self._changed:
            if not plan.task.is_complete:
                self._clear()
                self.current = None
                self.notices = []
                self._taught_for = None
                return True
            if self._was_cleared:
                self._stale[: self._read] = True
                self._was_cleared = False
        with self.tools.open_embedder().bounded():
            start = time.monotonic()
            sample = self._choose_sample()
            # A teacher's model was fitted on the whole file, so a larger sample changes nothing.
            fitted_for = (plan.task, 0 if plan.task.opinion else len(sample))
            if fitted_for != self._fitted_for:
                self._fit(plan.task, sample)
                self._fitted_for = fitted_for
            if plan.lessons != self._taught_for:
                self._teach(plan)
            # However fast the answers come, sorting gets as much time as learning from them took.
            self._sort_again(max(_TURN_SECONDS, time.monotonic() - start))
            has_new_rows = self._read < len(self.texts)
            if has_new_rows:
                count = _NEW_ROWS if self._read else len(sample)  # whose vectors the fit has made
                end = min(self._read + count, len(self.texts))
                self._sort(self._read, end)
                self._read = end
        if not self._stale.any():
            self._sorted_for = plan.task
        return not has_new_rows and not self._stale.any()

    def _fit(self, task: Task, sample: list[str]) -> None:
        def give_up_if_outdated(*_: object) -> None:
            wanted = self._wanted
            if wanted is None or wanted.task != task:
                raise Outdated

        embedder = self.tools.open_embedder()
        with watching(give_up_if_outdated), collecting_notices() as notices:
            if task.opinion:
                model = self._load_opinion(task.opinion)
                predictor = Predictor(model, embedder.of(model.encoder), fitted_on_these=True)
            else:
                estimator = task.make_estimator(self.tools.options)
                predictor = estimator.fit_predictor(sample, embedder=embedder, columns=task.columns)
            predictor.predictions(sample[:_NOTICED_ROWS])  # for what it notices about them
        self.notices = drop_what_the_page_shows(notices)
        self._untaught = predictor
        self._taught_for = None
        self._cursor = 0
        with self._changed:
            if self._sorted_for != task:
                self._sorted_for = None
            blank = np.zeros(len(self.texts), np.float32)
            self._scores = {label: self._scores.get(label, blank).copy() for label in task.labels}

    def _load_opinion(self, name: str) -> Model:
        try:
            return load_model(self.tools.opinions / name)
        except InputError as error:
            raise InputError(
                "The second opinion is missing from the workspace, or damaged. Discard it, or ask "
                "again."
            ) from error

    def _teach(self, plan: Plan) -> None:
        assert self._untaught is not None
        model = self._untaught.model
        embedder = self._untaught.embedder
        model = learn(model, plan.task.make_lessons(plan.lessons, model, self.texts), embedder)
        self.current = Fitted(plan.task, Predictor(model, embedder, fitted_on_these=True))
        self._taught_for = plan.lessons
        self._stale[: self._read] = True

    def _sort_again(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._stale.any() and time.monotonic() < deadline:
            end = min(self._cursor + _OLD_ROWS, self._read)
            if self._stale[self._cursor : end].any():
                self._sort(self._cursor, end)
            self._cursor = end % self._read

    def _sort(self, start: int, end: int) -> None:
        assert self.current is not None
        task, predictor = self.current
        places = self._order[start:end].tolist()
        cells = [self.texts[at] for at in places]
        if end > self._read:  # the vectors are kept, so that sorting again costs no encoding
            predictor.embedder.hold([*filter(None, map(predictor.model.prepare, cells))])
        found = predictor.batch(cells).predictions
        with self._changed:
            if self._wanted and self._wanted.task.multi_label == task.multi_label:
                self._labels.take(places, found, predictor.model, task.ids)
                for key, scores in zip(found.classes, found.scores.T, strict=True):
                    self._scores[task.ids[key]][places] = scores
                self.version += 1
            self._stale[start:end] = False
