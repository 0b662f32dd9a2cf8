"""The names that users give to projects, questions and labels."""

from sortal._io.messages import InputError

_LONGEST_NAME = 200  # characters, which still fit the page
_LONGEST_QUOTE = 80  # characters, so that a message stays on a line or two


def tidy_name(name: str, what: str) -> str:
    """`what` has the name, as in "A label"."""
    name = " ".join(name.split())
    if not name:
        raise InputError(f"{what} needs a name.")
    if len(name) > _LONGEST_NAME:
        raise InputError(f"{what} can have a name of up to {_LONGEST_NAME} characters.")
    return name


def quote(name: str) -> str:
    if len(name) > _LONGEST_QUOTE:
        name = name[: _LONGEST_QUOTE - 1] + "…"
    return f"“{name}”"
