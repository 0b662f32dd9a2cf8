"""The user's own Python function, as a teacher."""

import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager

from sortal._engines.teachers.patience import VARIABLE, timeout_seconds
from sortal._engines.teachers.protocol import TeacherFailed
from sortal._engines.teachers.reply_teacher import Keep, Reply
from sortal._io.messages import counted

TeacherFunction = Callable[[list[str]], Iterable[object]]

_BATCH = 10  # an exception loses the answers of one batch, so batches are small
_TIMEOUTS_A_BATCH = 5  # half an endpoint's time for each text, since slow answers average out


class _Overdue(BaseException):
    """Not an Exception, which the function's own retries would swallow."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """By an alarm, where one is free: on another thread, a function could not use its database."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and hasattr(signal, "setitimer")) or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    def ring(*_: object) -> None:
        raise _Overdue

    earlier = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier or signal.SIG_DFL)


class Function:
    def __init__(self, function: TeacherFunction, name: str | None) -> None:
        self._function = function
        self.cache_key: object | None = ("function", name) if name else None
        shown = name or getattr(function, "__name__", type(function).__name__)
        self.description = f"the function {shown}"

    def ask(
        self, texts: list[str], keep: Keep, *, has_worked: bool
    ) -> Generator[Reply, None, None]:
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            replies = list(map(Reply, batch, self._call(batch)))
            keep(replies)
            yield from replies

    def _call(self, texts: list[str]) -> list[object]:
        who = f"The teacher, {self.description},"
        seconds = _TIMEOUTS_A_BATCH * timeout_seconds()
        try:
            with _time_limit(seconds):
                returned = self._function(list(texts))
                answers = [_settle(x) for x in returned] if _is_ordered(returned) else None
        except _Overdue:
            raise TeacherFailed(
                f"{who} did not return within {seconds:g} seconds. "
                f"If it needs longer, raise {VARIABLE}."
            ) from None
        except Exception as error:
            raise TeacherFailed(f"{who} raised {error!r}.") from error
        if answers is None or len(answers) != len(texts):
            what = type(returned).__name__ if answers is None else counted(len(answers), "answer")
            raise TeacherFailed(
                f"{who} was given a list of {counted(len(texts), 'text')} and returned {what}. "
                "It must return a list that holds a label, or None, for each text."
            )
        return answers


def _is_ordered(values: object) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set)


def _settle(answer: object) -> object:
    """An answer that can be read twice, as a generator of tags cannot."""
    return list(answer) if isinstance(answer, Iterator) else answer
