"""The teacher of a program that runs for months. Without it, the model answers alone."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from sortal._engines.teachers import Allowance, SharedUrl, TeacherFailed, is_url, open_log
from sortal._io.messages import message_of, notify

Result = TypeVar("Result")

# The most texts that an endpoint is sent in all, unless the user says otherwise.
USUAL_TOTAL_BUDGET = 1000
# After a failure, so that each request does not wait through the same retries.
_REST_SECONDS = 30


class StandbyTeacher:
    def __init__(self, asking: dict[str, Any], allowance: Allowance, log: Path | None) -> None:
        """`asking` are an estimator's keywords for a teacher, and so are `self.options`."""
        teacher = asking.get("teacher")
        self.is_given = teacher not in (None, "none")
        self.is_endpoint = is_url(teacher)
        self.allowance = allowance
        self.failures = 0
        self.options = dict(asking)
        answer_log = open_log(log, teacher)
        if self.is_endpoint:
            model = asking.get("teacher_model")
            self.options["teacher"] = SharedUrl.open(str(teacher), model, allowance, answer_log)
        self.failure = ""  # the latest
        self._rests_until = 0.0

    @property
    def is_available(self) -> bool:
        is_spent = self.is_endpoint and self.allowance.is_used_up
        return self.is_given and not is_spent and time.monotonic() >= self._rests_until

    @property
    def has_worked(self) -> bool:
        return self.is_endpoint and self.options["teacher"].chat.has_worked

    def try_with(self, work: Callable[[], Result]) -> Result | None:
        """The result of work that asks the teacher. If it cannot be asked, a notice says why."""
        if self.is_available:
            try:
                return work()
            except TeacherFailed as failure:
                self.failures += 1
                self.failure = message_of(failure)
                self._rests_until = time.monotonic() + _REST_SECONDS
        if self.is_endpoint and self.allowance.is_used_up:
            self.allowance.notify_used_up()
        elif self.is_given:
            notify("The teacher has failed, so for now the model answers alone. ", self.failure)
        return None
