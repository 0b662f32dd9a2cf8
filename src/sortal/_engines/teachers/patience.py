"""How long a teacher may take over an answer, and how many requests it is sent at once."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sortal._engines.teachers.protocol import TeacherFailed
from sortal._io.messages import InputError

VARIABLE = "SORTAL_TEACHER_TIMEOUT"
MOST_AT_ONCE = 4

_USUAL_SECONDS = 60.0
# Timers overflow on much more.
_MOST_SECONDS = 86_400
# Ollama gives a model five minutes to load, and gives up if the client hangs up first.
_TIMEOUTS_TO_LOAD = 5
# It unloads a model after five idle minutes.
_IDLE_SECONDS = 240
# A server that does one request at a time queues the rest. The queue may take this share of the
# timeout, which leaves room for texts that are slower than the last.
_QUEUE_SHARE = 0.7
# How often a waiting request looks whether the run has stopped.
_POLL_SECONDS = 0.1


def timeout_seconds() -> float:
    given = os.environ.get(VARIABLE, "").strip()
    if not given:
        return _USUAL_SECONDS
    with suppress(ValueError):
        if float(given) > 0:
            return min(float(given), _MOST_SECONDS)
    raise InputError(f"{VARIABLE} must be a number of seconds above 0, not {given!r}.")


class Pace:
    """Shared by the threads that ask one server."""

    def __init__(self) -> None:
        self.timeout = timeout_seconds()
        self.at_once = 1  # until one has worked, so that a wrong key or model costs one request
        self._under_way = 0
        self._not_before = 0.0
        self._last_active = -math.inf
        self._changed = threading.Condition()

    @contextmanager
    def take_turn(self, stopping: threading.Event) -> Iterator[int]:
        """Waits until a request may go. Gives how many are then under way, itself included."""
        with self._changed:
            while not (stopping.is_set() or self._is_free()):
                self._changed.wait(_POLL_SECONDS)
            if stopping.is_set():
                raise TeacherFailed("The request to the teacher was called off.")
            self._under_way += 1
            under_way = self._under_way
        try:
            yield under_way
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def seconds_allowed(self, length: float) -> float:
        """`length` is how many times longer than usual the reply may be."""
        may_be_loading = time.monotonic() - self._last_active > _IDLE_SECONDS
        timeouts = _TIMEOUTS_TO_LOAD if may_be_loading else min(max(length, 1), _TIMEOUTS_TO_LOAD)
        return timeouts * self.timeout

    def record_answer(self, seconds_each: float) -> None:
        self._last_active = time.monotonic()
        that_fit = _QUEUE_SHARE * self.timeout / max(seconds_each, 1e-6)
        self.at_once = max(1, int(min(that_fit, MOST_AT_ONCE)))

    def record_timeout(self) -> None:
        self._last_active = time.monotonic()
        self.at_once = 1

    def hold_all(self, seconds: float) -> None:
        """A wait that the server asks of one request holds for them all."""
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _is_free(self) -> bool:
        return self._under_way < self.at_once and time.monotonic() >= self._not_before
