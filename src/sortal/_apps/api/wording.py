"""How the API words a message."""

from sortal._apps.command.terminal import Flags
from sortal._io.messages import Option

_REQUEST_FIELDS = ("min_confidence", "scores")


class _ApiWording(Flags):
    """A client can set a request's fields. Any other option is a flag for whoever runs Sortal."""

    def option(self, option: Option) -> str:
        if option.name in _REQUEST_FIELDS:
            return f"`{option.name}`"
        return super().option(option)


def in_words(said: str | BaseException) -> str:
    return _ApiWording().say(said)
