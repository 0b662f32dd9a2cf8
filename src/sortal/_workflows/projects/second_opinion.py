"""Fitting a question with a teacher, in the background, exactly as the command does.

The model that this ends in is saved in the workspace, so that nobody is asked twice.
"""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sortal._io.messages import InputError, collecting_notices, message_of, watching
from sortal._model import Model, Source
from sortal._model.store import save_model
from sortal._workflows.projects.edits import Edit
from sortal._workflows.projects.questions import Opinion, Question
from sortal._workflows.projects.sorter import Sorter, drop_what_the_page_shows
from sortal._workflows.projects.store import new_id
from sortal._workflows.projects.task import Task


class Stopped(Exception):
    """The user pressed Stop."""


@dataclass(frozen=True)
class KeepOpinion:
    """The action in which asking ends. No page can send it."""

    question: int
    opinion: Opinion

    def apply(self, edit: Edit) -> str:
        edit.force("questions", edit.question(self.question).id, "teacher", vars(self.opinion))
        return "Took a second opinion"


class TeacherSession:
    def __init__(
        self,
        question: Question,
        sorter: Sorter,
        teacher: Mapping[str, Any],
        keep: Callable[[KeepOpinion], object],
    ) -> None:
        """`teacher` holds an estimator's keywords for it."""
        self._question = question
        self._sorter = sorter
        self._teacher = teacher
        self._keep = keep
        self._stopping = threading.Event()
        self._status: dict[str, Any] = {"running": True, "task": "Getting ready"}
        threading.Thread(target=self._run, name="sortal-asking", daemon=True).start()

    @property
    def is_running(self) -> bool:
        return bool(self._status["running"])

    def describe(self, now: Question) -> dict[str, Any]:
        """How it is going. How it ended is told only while nothing has changed since."""
        is_news = (now.meaning, now.teacher) == (self._question.meaning, self._question.teacher)
        return self._status if self.is_running or is_news else {"running": False}

    def stop(self) -> None:
        self._stopping.set()
        if self.is_running:
            self._status["task"] = "Stopping"

    def _watch(self, task: str, done: int, total: int | None) -> None:
        if self._stopping.is_set():
            raise Stopped
        self._status = {"running": True, "task": task, "done": done, "total": total}

    def _run(self) -> None:
        ending: str | None = None
        notices = []
        try:
            with watching(self._watch), collecting_notices() as collected:
                self._ask()
            notices = drop_what_the_page_shows(collected)
        except Stopped:
            ending = "Stopped. Nothing has changed."
        except (InputError, OSError) as error:
            ending = message_of(error)
        except Exception:
            logging.getLogger("sortal").exception("Asking the teacher failed")
            ending = "Asking failed through a fault in Sortal. Nothing has changed."
        self._status = {"running": False, "ending": ending, "notices": notices}

    def _ask(self) -> None:
        tools = self._sorter.tools
        task = Task.of(self._question)
        estimator = task.make_estimator({**tools.options, **self._teacher})
        texts = self._sorter.texts[: self._sorter.fitted_rows]
        embedder = tools.open_embedder()
        model = estimator.fit_predictor(texts, embedder=embedder, columns=task.columns).model
        self._watch("Saving", 0, None)
        count = _count_answers(model)
        if not count:
            raise InputError("None of its replies named a label, so nothing has changed.")
        name = f"{new_id()}.sortal"
        tools.opinions.mkdir(parents=True, exist_ok=True)
        save_model(model, tools.opinions / name)
        opinion = Opinion(self._question.meaning, count, name)
        self._keep(KeepOpinion(self._question.id, opinion))
        self._question = replace(self._question, teacher=vars(opinion))


def _count_answers(model: Model) -> int:
    """The texts that the teacher labelled, or else the passages whose sentiment it gave."""
    if model.lessons is not None and Source.TEACHER in model.lessons.sources:
        return int((model.lessons.sources == Source.TEACHER).sum())
    return len(model.sentiment.answers) if model.sentiment else 0
