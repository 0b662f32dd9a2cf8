"""What Sortal tells its user: errors that are theirs to mend, and notices."""

import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """The caller's texts, labels, files or options are at fault. The message says how."""


class Notice(UserWarning):
    """Something that the user should know about a run that went ahead."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=2)


def counted(number: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 20) -> str:
    """Quote names for a message that has to stay short."""
    quoted = [repr(name if len(name) <= 60 else name[:57] + "...") for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
