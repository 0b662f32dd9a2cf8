"""Sending a random share of the texts to the teacher too, to see how far the model agrees."""

import random
import threading
from collections import deque
from collections.abc import Iterable
from functools import partial

import numpy as np

from sortal._engines.teachers import Query, Question, open_teacher
from sortal._io.messages import collecting_notices
from sortal._io.values import as_string
from sortal._workflows.service.live_model import Version
from sortal._workflows.standby_teacher import StandbyTeacher

# If the teacher cannot keep up, the oldest texts past this many are dropped.
_MOST_WAITING = 256
_AT_ONCE = 16  # texts, which keep an endpoint's parallel requests busy


class SpotChecks:
    """They are made in the background, so no reply waits for one or is changed by it."""

    def __init__(self, teacher: StandbyTeacher, share: float) -> None:
        self._teacher = teacher
        self._share = share
        self._waiting: deque[tuple[Version, str]] = deque(maxlen=_MOST_WAITING)
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None

    def draw_from(self, version: Version, texts: Iterable[object]) -> None:
        drawn = [(version, as_string(text)) for text in texts if random.random() < self._share]
        if not (drawn and self._teacher.is_available):
            return
        with self._lock:
            self._waiting += drawn
            if not (self._worker and self._worker.is_alive()):
                self._worker = threading.Thread(target=self._run, daemon=True)
                self._worker.start()

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._worker = None
                    return
                version, texts = self._take_texts()
            with collecting_notices():  # the replies give them
                self._teacher.try_with(partial(self._check, version, texts))

    def _take_texts(self) -> tuple[Version, list[str]]:
        """The next few, all of one version."""
        version = self._waiting[0][0]
        texts: list[str] = []
        while self._waiting and self._waiting[0][0] is version and len(texts) < _AT_ONCE:
            texts.append(self._waiting.popleft()[1])
        return version, texts

    def _check(self, version: Version, texts: list[str]) -> None:
        model = version.predictor.model
        options = self._teacher.options
        wording = options.get("question") or version.estimator.question
        teacher = open_teacher(
            options["teacher"],
            Question(model.labels, wording, model.rule.multi_label),
            model=options.get("teacher_model"),
            cache=False,
        )
        given = version.predictor.batch(texts).predictions.labels
        for at, answer in teacher.answer([Query(model.prepare(text) or "") for text in texts]):
            if answer.scores is not None:
                marks = model.rule.marks(answer.scores[None])[0] & answer.scores.any()
                teachers = {model.keys[column] for column in np.flatnonzero(marks)}
                version.spot_checks[teachers == set(model.rule.as_list(given[at]))] += 1
