"""What Sortal tells its user: errors that are theirs to mend, notices and progress.

The lower layers name no flag. A message holds the options and commands that it concerns as data,
and each app has a `Wording`, which names them as its own user knows them.
"""

import numbers
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

Class = TypeVar("Class", bound=type)

_BAR_DELAY = 1  # seconds: quick work shows no bar
# What a job is a method of, in Python. Any other job is a function of the package.
_PYTHON_OWNERS = {
    **dict.fromkeys(["compare", "count", "drivers", "evaluate", "report", "sample"], "Results"),
    **dict.fromkeys(["forget", "predict", "relabel", "save", "teach"], "model"),
}


def public(kind: Class) -> Class:
    """Marks a class of the package's top level, so that pickles name it by a path that lasts."""
    kind.__module__ = "sortal"
    return kind


@dataclass(frozen=True)
class Option:
    """An option that a message names, by its Python keyword, with the value to give it, if any."""

    name: str
    value: object = None


class Key(Option):
    """An option that is given in a labels file or a questions file."""


@dataclass(frozen=True)
class Command:
    """A job that a message names, such as "sample", with an option to give it, if any."""

    name: str
    option: Option | None = None


Part: TypeAlias = str | Option | Command | BaseException


class Message(str):
    """Words, and the options and commands among them. As a string, it is worded for Python.

    A part may be another message or an error. An f-string would flatten those, so pass them as
    parts. `code` and `facts` are for an app that treats this one message in its own way.

    >>> Message("It is too long.", Advice("Raise ", Option("max_tokens"), "."))
    'It is too long. Raise max_tokens=.'
    """

    parts: tuple[str | Option | Command, ...]
    code: str
    facts: dict[str, Any]

    def __new__(cls, *parts: Part, code: str = "", **facts: Any) -> "Message":
        flat = tuple(message_of(x) if isinstance(x, BaseException) else x for x in parts)
        message = super().__new__(cls, Wording().join(flat))
        message.parts = flat
        message.facts = facts
        message.code = code
        # A message that only adds words to another is still that message.
        for inner in flat:
            if isinstance(inner, Message) and inner.code and not message.code:
                message.code = inner.code
                message.facts = inner.facts
        return message

    def named(self) -> list[Option | Command]:
        """The options and commands in it, at any depth."""
        found: list[Option | Command] = []
        for part in self.parts:
            if isinstance(part, Message):
                found += part.named()
            elif not isinstance(part, str):
                found.append(part)
        return found

    def map(self, change: Callable[[Any], Part]) -> "Message":
        """The same message, with `change` applied to each of its plain parts."""
        parts = [x.map(change) if isinstance(x, Message) else change(x) for x in self.parts]
        return type(self)(*parts, code=self.code, **self.facts)


class Advice(Message):
    """A sentence on what to do. An app that does not offer what it names leaves it out."""


def message_of(said: str | BaseException) -> Message:
    """What an error, a notice or a plain string says."""
    if isinstance(said, InputError | Notice) and said.args:
        said = said.args[0]
    return said if isinstance(said, Message) else Message(str(said))


class Wording:
    """How Python names options and commands. Each app overrides what it says differently."""

    def option(self, option: Option) -> str:
        value = "" if option.value is None else repr(option.value)
        return f"{option.name}={value}"

    def key(self, key: Key) -> str:
        value = "" if key.value is None else f": {str(key.value).lower()}"
        return f"`{key.name}{value}`"

    def command(self, command: Command) -> str:
        owner = _PYTHON_OWNERS.get(command.name, "sortal")
        argument = self.option(command.option) if command.option else ""
        return f"`{owner}.{command.name}({argument})`"

    def offers(self, named: Option | Command) -> bool:
        """Whether this app's user can take advice that names it."""
        return True

    def say(self, said: str | BaseException) -> str:
        return self.join(message_of(said).parts)

    def join(self, parts: Iterable[str | Option | Command]) -> str:
        words = ""
        for part in parts:
            if isinstance(part, Key):
                words += self.key(part)
            elif isinstance(part, Option):
                words += self.option(part)
            elif isinstance(part, Command):
                words += self.command(part)
            elif isinstance(part, Advice):
                if part and all(self.offers(named) for named in part.named()):
                    words = f"{words.rstrip()} {self.say(part)}".lstrip()
            elif isinstance(part, Message):
                words += self.say(part)
            else:
                words += part
        return words


@public
class InputError(ValueError):
    """The caller's texts, labels, files or options are at fault. The message says how."""

    def __init__(self, *parts: Part, code: str = "", **facts: Any) -> None:
        super().__init__(Message(*parts, code=code, **facts))


@public
class Notice(UserWarning):
    """Something that the user should know about a run that went ahead."""


_collected: ContextVar[list[Message] | None] = ContextVar("notices", default=None)
_subject: ContextVar[str] = ContextVar("subject", default="")


def notify(*parts: Part, code: str = "", **facts: Any) -> None:
    message = Message(_subject.get(), *parts, code=code, **facts)
    notices = _collected.get()
    if notices is None:
        warnings.warn(Notice(message), stacklevel=2)
    elif message not in notices:
        notices.append(message)


@contextmanager
def collecting_notices() -> Iterator[list[Message]]:
    """This thread's notices go into a list. `warnings.catch_warnings` would take every thread's."""
    notices: list[Message] = []
    earlier = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(earlier)


@contextmanager
def about(subject: str, *, notices: bool = True) -> Iterator[None]:
    """An InputError from inside starts with `subject`, if there is one, and so does a notice."""
    start = f"{subject}: " if subject else ""
    earlier = _subject.set(_subject.get() + (start if notices else ""))
    try:
        yield
    except InputError as error:
        error.args = (Message(start, error),)
        raise
    finally:
        _subject.reset(earlier)


@contextmanager
def needing(extra: str, *what: Part) -> Iterator[None]:
    """Around the import of an optional package."""
    try:
        yield
    except ImportError as error:
        mend = f'In your clone of Sortal, run: pip install ".[{extra}]"'
        raise InputError(*what, f" needs the {extra} extra. {mend}") from error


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
        self._task = task
        self._total = total
        self._bar = bar
        self._done = 0

    def update(self, steps: int = 1) -> None:
        self._done += steps
        self._bar.update(steps)
        watcher = _watcher.get()
        if watcher:
            watcher(self._task, self._done, self._total)


@contextmanager
def progress(task: str, total: int | None, unit: str) -> Iterator[Progress]:
    """A progress bar, which is drawn only on a terminal."""
    from tqdm import tqdm

    with tqdm(
        desc=task, total=total, unit=f" {unit}", delay=_BAR_DELAY, leave=False, disable=None
    ) as bar:
        yield Progress(task, total, bar)


def check_choice(value: object, option: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(Option(option), f" must be one of {listed(choices)}, not {value!r}.")


def check_whole_number(value: object, option: str, least: int) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(
            Option(option), f" must be a whole number, {least} or more, not {value!r}."
        )


def check_fraction(value: object, option: str) -> None:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(Option(option), f" must be a number from 0 to 1, not {value!r}.")


def counted(number: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 20) -> str:
    """Quote names for a message that has to stay short."""
    quoted = [repr(name if len(name) <= 60 else name[:57] + "...") for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
