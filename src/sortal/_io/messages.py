"""What Sortal tells its user: errors that are theirs to mend, notices and progress."""

import numbers
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)

_BAR_DELAY = 1  # seconds: quick work shows no bar


def public(kind: Class) -> Class:
    """Marks a class of the package's top level, so that pickles name it by a path that lasts."""
    kind.__module__ = "sortal"
    return kind


@public
class InputError(ValueError):
    """The caller's texts, labels, files or options are at fault. The message says how."""


@public
class Notice(UserWarning):
    """Something that the user should know about a run that went ahead."""


_collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)


_subject: ContextVar[str] = ContextVar("subject", default="")


def notify(message: str) -> None:
    message = _subject.get() + message
    if (notices := _collected.get()) is None:
        warnings.warn(message, Notice, stacklevel=2)
    elif message not in notices:
        notices.append(message)


@contextmanager
def collecting_notices() -> Iterator[list[str]]:
    """This thread's notices go into a list. `warnings.catch_warnings` would take every thread's."""
    notices: list[str] = []
    earlier = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(earlier)


@contextmanager
def about(subject: str, *, notices: bool = True) -> Iterator[None]:
    """An InputError from inside starts with `subject`, if there is one, and so does a notice."""
    start = subject and f"{subject}: "
    earlier = _subject.set(_subject.get() + start * notices)
    try:
        yield
    except InputError as error:
        error.args = (f"{start}{error}",)
        raise
    finally:
        _subject.reset(earlier)


@contextmanager
def needing(extra: str, what: str) -> Iterator[None]:
    """Around the import of an optional package."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{what} needs the {extra} extra. In your clone of Sortal, run: "
            f'pip install ".[{extra}]"'
        ) from error


Watcher = Callable[[str, int, int | None], None]  # is given a task, what is done, and the total
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """`watcher` hears of each step of this thread's progress. It may raise, to stop the work."""
    earlier = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(earlier)


class Progress:
    def __init__(self, task: str, total: int | None, bar: Any) -> None:
        self._task, self._total, self._bar, self._done = task, total, bar, 0

    def update(self, steps: int = 1) -> None:
        self._done += steps
        self._bar.update(steps)
        if watcher := _watcher.get():
            watcher(self._task, self._done, self._total)


@contextmanager
def progress(task: str, total: int | None, unit: str) -> Iterator[Progress]:
    """A progress bar, which is drawn only on a terminal."""
    from tqdm import tqdm

    with tqdm(
        desc=task, total=total, unit=f" {unit}", delay=_BAR_DELAY, leave=False, disable=None
    ) as bar:
        yield Progress(task, total, bar)


def check_choice(value: object, flag: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{flag} must be one of {listed(choices)}, not {value!r}.")


def check_whole_number(value: object, flag: str, least: int) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{flag} must be a whole number, {least} or more, not {value!r}.")


def check_fraction(value: object, flag: str) -> None:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{flag} must be a number from 0 to 1, not {value!r}.")


def counted(number: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 20) -> str:
    """Quote names for a message that has to stay short."""
    quoted = [repr(name if len(name) <= 60 else name[:57] + "...") for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
