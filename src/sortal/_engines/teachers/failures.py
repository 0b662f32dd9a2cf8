"""Sorting an endpoint's failures into three kinds: this text, wait, or stop.

Services give one status, such as 400 or 403, to failures of all three kinds, so their own words
have to tell them apart. docs/endpoints.md lists the three kinds.
"""

import re
from dataclasses import dataclass

from sortal._engines.teachers.protocol import TeacherFailed
from sortal._io.messages import Advice, Option

KEY_VARIABLE = "SORTAL_TEACHER_KEY"

# With pauses that double from half a second, these span half a minute.
TRIES = 7
# These span five minutes, which is how long Ollama gives a model to load.
_TRIES_WHILE_LOADING = 24
# A service that asks for a longer wait has run out of quota.
_LONGEST_WAIT_SECONDS = 120

_MODERATED = re.compile(
    r"flagged|moderation|guardrail|prohibited|refusal"
    r"|content.?(filter|policy|management)|usage.polic"
)
_TOO_LONG = re.compile(
    r"context.?(length|size|window)|(?<!took )too (long|large)|input token count"
)
_NO_CREDIT = re.compile(r"insufficient.(quota|credit|balance)|credit (balance|is)|out of credit")
_DAILY_QUOTA = re.compile(r"per.?day")
_LOADING = re.compile(r"loading")
_ABOUT_THE_KEY = re.compile(r"api.?key")
_ABOUT_THE_MODEL = re.compile(
    r"(invalid|unknown|valid|such|provide an?|missing) model"
    r"|model\b.{0,200}(not found|not exist|required)"
)


class TextRefused(TeacherFailed):
    """This text got no answer, though others may."""

    tokens = 0  # that were paid for it all the same


class Unexplained(TextRefused):
    """This text got no answer. Only the next texts can show whether the server is at fault."""


class TryAgain(TeacherFailed):
    """A failure that may pass. If it lasts through all its `tries`, it becomes `lasting`."""

    def __init__(self, lasting: TeacherFailed, tries: int = TRIES, wait: float = 0) -> None:
        super().__init__(lasting)
        self.lasting = lasting
        self.tries = tries
        self.wait = wait  # the seconds that the server asked for


@dataclass(frozen=True)
class ServerError:
    """An error as a server reported it, in its status or inside a successful response."""

    status: int
    message: str  # for the user: short, printable and with no secret
    words: str  # for matching: its message and codes in lower case, without the prompt
    wait: float = 0  # the seconds that it asks for
    is_web_page: bool = False

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.words))

    @property
    def has_known_cause(self) -> bool:
        causes = (_MODERATED, _TOO_LONG, _NO_CREDIT, _ABOUT_THE_KEY, _ABOUT_THE_MODEL)
        return any(map(self.mentions, causes))


@dataclass(frozen=True)
class Caller:
    """What the advice depends on."""

    address: str
    model: str | None
    has_key: bool
    has_worked: bool  # whether this endpoint is known to have answered before


def sort_failure(error: ServerError, caller: Caller) -> TeacherFailed:
    """A TextRefused passes over the text, a TryAgain waits, and any other stops the run."""
    status = error.status
    quoted = f" ({error.message})" if error.message else ""
    what = f"The teacher at {caller.address} answered {status}{quoted}."
    key_advice = "Check the key in" if caller.has_key else "It needs a key: put one in"

    if 300 <= status < 400:
        return TeacherFailed(f"{what} Sortal follows no redirect: give the final URL.")
    if error.is_web_page and status in (200, 403, 407, 451, 511):
        blocked = (
            f"A web page{quoted} came from {caller.address}, and not a chat completion. Either a "
            "proxy or firewall is blocking the request, or this is not the URL of the API, which "
            "usually ends in /v1."
        )
        return Unexplained(blocked) if caller.has_worked else TeacherFailed(blocked)
    if status == 401:
        return TeacherFailed(f"{what} {key_advice} {KEY_VARIABLE}.")
    is_about_the_text = error.mentions(_MODERATED) or error.mentions(_TOO_LONG)
    if status == 413 or (is_about_the_text and status not in (402, 404)):
        return TextRefused(what)
    if status in (408, 409, 429) or status >= 500:
        return _sort_passing_failure(error, what)
    if status == 402 or error.mentions(_NO_CREDIT):
        return TeacherFailed(f"{what} Check the account's credit.")
    if error.mentions(_ABOUT_THE_KEY) or (status == 403 and not caller.has_worked):
        return TeacherFailed(f"{what} {key_advice} {KEY_VARIABLE}.")
    if status in (404, 405) or error.mentions(_ABOUT_THE_MODEL):
        advice = f"Check the model's name, {caller.model!r}," if caller.model else "Name a model"
        return TeacherFailed(
            what,
            Advice(f"{advice} in ", Option("teacher_model"), "."),
            " Check that the URL is that of the API, which usually ends in /v1.",
        )
    if status < 300:
        odd = (
            f"The teacher at {caller.address} sent something that is not a chat completion"
            f"{quoted}. Give the URL of its API, which usually ends in /v1."
        )
        return Unexplained(odd) if caller.has_worked else TeacherFailed(odd)
    return Unexplained(what)


def _sort_passing_failure(error: ServerError, what: str) -> TeacherFailed:
    # A limit for each minute may speak of credit and billing too, but it comes with a wait.
    if error.mentions(_NO_CREDIT) and not error.wait:
        return TeacherFailed(f"{what} Check the account's credit.")
    if error.wait > _LONGEST_WAIT_SECONDS:
        return TeacherFailed(f"{what} It asks for a wait of {error.wait:,.0f} seconds.")
    if error.mentions(_DAILY_QUOTA):
        return TeacherFailed(f"{what} The day's quota is used up.")
    tries = _TRIES_WHILE_LOADING if error.mentions(_LOADING) else TRIES
    return TryAgain(Unexplained(f"{what} It was tried {tries} times."), tries, error.wait)
