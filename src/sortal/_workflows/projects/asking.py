"""Asking a teacher about a question's rows, in the background. Its answers go into the store."""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sortal._estimators.base import fitted_predictor
from sortal._io.messages import InputError, collecting_notices, counted, watching
from sortal._model import Model, Source
from sortal._text.texts import digest
from sortal._workflows.projects.edits import Edit
from sortal._workflows.projects.records import Question
from sortal._workflows.projects.sorter import Sorter
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.wording import in_plain_words


class Stopped(Exception):
    """The user pressed Stop."""


@dataclass(frozen=True)
class KeepAnswers:
    """The action in which asking ends. No page can send it."""

    question: Question  # as it was asked
    answers: dict[int, dict[str, Any]]

    def apply(self, edit: Edit) -> str:
        teacher = {"multi_label": self.question.multi_label, "answers": self.answers}
        edit.force("questions", edit.question(self.question.id).id, "teacher", teacher)
        return f"Took a second opinion on {counted(len(self.answers), 'text')}"


class Asking:
    def __init__(
        self,
        question: Question,
        sorter: Sorter,
        teacher: Mapping[str, Any],
        keep: Callable[[KeepAnswers], object],
    ) -> None:
        """`teacher` holds an estimator's keywords for it."""
        self._question, self._sorter, self._teacher, self._keep = question, sorter, teacher, keep
        self._stopping = threading.Event()
        self.status: dict[str, Any] = {"running": True, "task": "Getting ready"}
        threading.Thread(target=self._run, name="sortal-asking", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        if self.status["running"]:
            self.status["task"] = "Stopping"

    def _watch(self, task: str, done: int, total: int | None) -> None:
        if self._stopping.is_set():
            raise Stopped
        self.status = {"running": True, "task": task, "done": done, "total": total}

    def _run(self) -> None:
        question, sorter, ending = self._question, self._sorter, None
        options = {**sorter.options, **self._teacher, "question": question.wording or None}
        try:
            with watching(self._watch), collecting_notices():
                estimator = Task.of(question).estimator(options)
                model = fitted_predictor(estimator, sorter.sample(), embedder=sorter.embedder).model
                self._watch("Saving", 0, None)
            self._keep(KeepAnswers(question, self._answers_in(model)))
        except Stopped:
            ending = "Stopped. Nothing has changed."
        except (InputError, OSError) as error:
            ending = in_plain_words(str(error))
        except Exception:
            logging.getLogger("sortal").exception("Asking the teacher failed")
            ending = "Asking failed through a fault in Sortal. Nothing has changed."
        self.status = {"running": False, "ending": ending}

    def _answers_in(self, model: Model) -> dict[int, dict[str, Any]]:
        """By the first row that has each text."""
        if (lessons := model.lessons) is None:
            return {}
        task, answers = Task.of(self._question), {}
        ids = [task.ids[key] for key in model.keys]
        lessons = lessons[lessons.sources == Source.TEACHER]
        waiting = {number: at for at, number in enumerate(lessons.digests.tolist())}
        for row, cell in enumerate(self._sorter.texts, 1):
            if (at := waiting.pop(digest(model.prepare(cell) or ""), None)) is not None:
                truths = [*zip(ids, lessons.truths[at].tolist(), strict=True)]
                answers[row] = {
                    "labels": [label for label, truth in truths if truth > 0],
                    "unknown": [label for label, truth in truths if truth < 0],
                    "newest_label": max(self._question.all_labels),
                    "weight": float(lessons.weights[at]),
                }
        return answers
