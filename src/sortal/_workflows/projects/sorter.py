"""Sorting one question's rows in the background, and again as its labels and answers change.

The rows are read in one fixed order: the first few, and then the rest at random, so that those
read so far are a fair sample. The model is fitted on a few of them at once, and again as more
have been read. Nothing here is stored: it all follows from what the store holds.
"""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.base import fitted_predictor
from sortal._estimators.fitting import MAX_FITTED_TEXTS
from sortal._estimators.learning import learn
from sortal._io.messages import InputError, collecting_notices, watching
from sortal._model import Model
from sortal._model.predictor import Predictor
from sortal._workflows.projects.records import Question
from sortal._workflows.projects.results import Results
from sortal._workflows.projects.task import Task, Taught, taught_in
from sortal._workflows.projects.wording import in_plain_words

_FIRST_ROWS = 50  # the top of the file, which is what a user looks at first
_STAGES = (200, 2000, MAX_FITTED_TEXTS)  # the numbers of rows that the model is fitted on
_NEW_ROWS, _OLD_ROWS = 128, 1024  # sorted at a time, for the first time and again
_TURN_SECONDS = 1.0  # of sorting again, before new rows and new answers get their turn
_RETRY_SECONDS = 30  # after a failure, which may have been a download's
_NOTICED_ROWS = 1000


class Outdated(Exception):
    """The labels changed under a fit."""


class Plan(NamedTuple):
    task: Task
    taught: Taught


class Sorter:
    def __init__(self, texts: list[str], embedder: Embedder, options: Mapping[str, Any]) -> None:
        self.texts, self.embedder, self.options = texts, embedder, options
        rest = np.random.default_rng(0).permutation(np.arange(_FIRST_ROWS, len(texts)))
        self._order = np.concatenate([np.arange(min(_FIRST_ROWS, len(texts))), rest])
        self._changed = threading.Condition()  # guards the rest of this paragraph
        self._revision = -1
        self._wanted: Plan | None = None
        self._finished: Plan | None = None
        self._is_running = self._was_cleared = False
        self._results = Results.blank(len(texts))
        self.version = 0  # rises with each change to the results

        # The thread's own. Others may look at those that have no underscore.
        self._read = 0  # how many rows of the order have been sorted at least once
        self._stale = np.zeros(len(texts), bool)  # which of those an earlier model sorted
        self._cursor = 0  # sorting again goes round, so that no row waits for ever
        self._fitted_for: tuple[Task, int] | None = None
        self._untaught: Predictor | None = None
        self._taught_for: Taught | None = None
        self._failed_at = 0.0
        self.current: tuple[Task, Predictor] | None = None
        self.notices: list[str] = []
        self.problem: str | None = None

    def follow(self, question: Question, revision: int) -> None:
        """Work towards the question as it is at this revision."""
        with self._changed:
            if revision > self._revision:
                plan, self._revision = Plan(Task.of(question), taught_in(question)), revision
                if self._wanted and plan.task.multi_label != self._wanted.task.multi_label:
                    self._clear()
                self._wanted = self._wanted if plan == self._wanted else plan
            if self.problem and time.monotonic() - self._failed_at > _RETRY_SECONDS:
                self._finished = None
            if not self._is_running and not self.is_settled:
                self._is_running = True
                threading.Thread(target=self._run, name="sortal-sorter", daemon=True).start()

    def stop(self) -> None:
        with self._changed:
            self._wanted = self._finished = None
            self._revision = -1

    @property
    def is_settled(self) -> bool:
        return self._finished is self._wanted

    def settled_on(self, question: Question, seconds: float) -> tuple[Model, Results] | None:
        """The model and its results, if by then they are those of exactly this question."""
        plan = Plan(Task.of(question), taught_in(question))
        with self._changed:
            self._changed.wait_for(lambda: self.is_settled, seconds)
            if self._finished != plan or self.problem or not self.current:
                return None
            return self.current[1].model, self._results.copy()

    def results(self) -> Results:
        with self._changed:
            return self._results.copy()

    def sample(self) -> list[str]:
        """The texts to fit on now, in the file's order."""
        stages = [min(size, len(self.texts)) for size in _STAGES]
        size = max(size for size in stages if size <= max(self._read, stages[0]))
        return [self.texts[at] for at in np.sort(self._order[:size]).tolist()]

    def _clear(self) -> None:
        self._results, self.version = Results.blank(len(self.texts)), self.version + 1
        self._was_cleared = True

    def _run(self) -> None:
        while True:
            with self._changed:
                if (plan := self._wanted) is None or self.is_settled:
                    self._is_running = False
                    return
            problem, is_done = None, False
            try:
                with suppress(Outdated), self.embedder.bounded(), collecting_notices():
                    is_done = self._step(plan)
            except (InputError, OSError) as error:
                problem = in_plain_words(str(error))
            except Exception:
                logging.getLogger("sortal").exception("Sorting failed")
                problem = "Sorting failed through a fault in Sortal. Your work is saved."
            with self._changed:
                self.problem, self._failed_at = problem, time.monotonic()
                self._finished = plan if is_done or problem else None
                self._changed.notify_all()

    def _step(self, plan: Plan) -> bool:
        """A few seconds' work. Whether that was the last."""
        if not plan.task.is_complete:
            with self._changed:
                self._clear()
            self.current, self.notices, self._taught_for = None, [], None
            return True
        start, sample = time.monotonic(), self.sample()
        with self._changed:
            self._stale[: self._read] |= self._was_cleared
            self._was_cleared = False
        if (plan.task, len(sample)) != self._fitted_for:
            self._fit(plan.task, sample)
        if plan.taught != self._taught_for:
            self._teach(plan)
        # However fast the answers come, sorting gets as much time as learning from them took.
        deadline = time.monotonic() + max(_TURN_SECONDS, time.monotonic() - start)
        while self._stale.any() and time.monotonic() < deadline:
            end = min(self._cursor + _OLD_ROWS, self._read)
            if self._stale[self._cursor : end].any():
                self._sort(self._cursor, end)
            self._cursor = end % self._read
        if self._read < len(self.texts):
            end = min(self._read + _NEW_ROWS, len(self.texts)) if self._read else len(sample)
            self._sort(self._read, end)
            self._read = end
            return False
        return not self._stale.any()

    def _fit(self, task: Task, sample: list[str]) -> None:
        def give_up_if_outdated(*_: object) -> None:
            if (wanted := self._wanted) is None or wanted.task != task:
                raise Outdated

        with watching(give_up_if_outdated), collecting_notices() as notices:
            predictor = fitted_predictor(
                task.estimator(self.options), sample, embedder=self.embedder
            )
            predictor.predictions(sample[:_NOTICED_ROWS])  # for what it notices about them
        # The page shows the verdict, the catch-all and the rows without a label in its own way.
        shown = (predictor.model.verdict.finding, "catch-all", "so no label")
        self.notices = [in_plain_words(x) for x in notices if not any(y in x for y in shown)]
        self._untaught, self._fitted_for, self._taught_for = predictor, (task, len(sample)), None
        self._cursor = 0

    def _teach(self, plan: Plan) -> None:
        assert self._untaught is not None
        model, embedder = self._untaught.model, self._untaught.embedder
        model = learn(model, plan.task.lessons(plan.taught, model, self.texts), embedder)
        self.current = plan.task, Predictor(model, embedder, fitted_on_these=True)
        self._taught_for, self._stale[: self._read] = plan.taught, True

    def _sort(self, start: int, end: int) -> None:
        assert self.current is not None
        (task, predictor), places = self.current, self._order[start:end].tolist()
        cells = [self.texts[at] for at in places]
        if end > self._read:  # the vectors are kept, so that sorting again costs no encoding
            predictor.embedder.hold([*filter(None, map(predictor.model.prepare, cells))])
        found = predictor.batch(cells).predictions
        with self._changed:
            if self._wanted and self._wanted.task.multi_label == task.multi_label:
                self._results.take(places, found, predictor.model, task.ids)
                self.version += 1
            self._stale[start:end] = False
