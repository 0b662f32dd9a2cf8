"""Ending an engine's work early, when nobody is waiting for it any more."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_signal: ContextVar[Event | None] = ContextVar("stop", default=None)


class Stopped(Exception):
    """The work was abandoned."""


@contextmanager
def stopping_at(signal: Event) -> Iterator[None]:
    """Once the signal is set, this thread's encoding raises `Stopped` at its next text."""
    earlier = _signal.set(signal)
    try:
        check(signal)
        yield
    finally:
        _signal.reset(earlier)


def stop_signal() -> Event | None:
    """This thread's, for it to hand to the threads that it starts."""
    return _signal.get()


def check(signal: Event | None) -> None:
    if signal and signal.is_set():
        raise Stopped
