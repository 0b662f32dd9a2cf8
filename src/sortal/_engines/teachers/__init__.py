"""Slower and wiser models that are asked about a few texts: a judge, an endpoint or a function."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from sortal._engines.cache import key_digest
from sortal._engines.teachers.allowance import Allowance
from sortal._engines.teachers.answer_log import AnswerLog
from sortal._engines.teachers.entailment import Entailment
from sortal._engines.teachers.failures import TextRefused
from sortal._engines.teachers.function import Function, TeacherFunction
from sortal._engines.teachers.judge import Judge
from sortal._engines.teachers.protocol import (
    Answer,
    OpenTeacher,
    Query,
    Question,
    Teacher,
    TeacherFailed,
    TeacherUnavailable,
    Usage,
)
from sortal._engines.teachers.replies import json_in, read_replies
from sortal._engines.teachers.reply_teacher import ReplyTeacher
from sortal._io.messages import Advice, InputError, Option

if TYPE_CHECKING:
    from sortal._engines.teachers.chat import Chat

__all__ = [
    "Allowance",
    "Answer",
    "AnswerLog",
    "Entailment",
    "OpenTeacher",
    "Query",
    "Question",
    "SharedUrl",
    "Teacher",
    "TeacherFailed",
    "TeacherFunction",
    "TeacherUnavailable",
    "TextRefused",
    "Usage",
    "is_url",
    "json_in",
    "open_chat",
    "open_entailment",
    "open_log",
    "open_teacher",
    "read_replies",
    "teacher_identity",
]


class SharedUrl(str):
    """An endpoint's URL, for a program that asks it again and again.

    It goes wherever a URL does. All the teachers that are opened from it share one connection,
    with what has been learnt of the server, one cap on their calls, and one log.
    """

    chat: "Chat"
    allowance: Allowance
    log: AnswerLog | None

    @staticmethod
    def open(
        url: str, model: str | None, allowance: Allowance, log: AnswerLog | None
    ) -> "SharedUrl":
        shared = SharedUrl(url)
        shared.chat = open_chat(url, model=model)
        shared.allowance = allowance
        shared.log = log
        return shared

    def __deepcopy__(self, memo: object) -> "SharedUrl":
        return self  # a clone of an estimator draws on the same cap


def is_url(teacher: object) -> bool:
    return isinstance(teacher, str) and teacher.strip().lower().startswith(("http://", "https://"))


def open_teacher(
    teacher: str | TeacherFunction,
    question: Question,
    *,
    model: str | os.PathLike[str] | None = None,
    cache: bool = True,
    threads: int = 1,
    log: AnswerLog | None = None,
) -> OpenTeacher:
    """The teacher that "local", a URL or a function stands for. Nothing is sent or loaded yet."""
    if not isinstance(model, str | os.PathLike | None):
        raise InputError(Option("teacher_model"), f" must be a name, not {model!r}.")
    name = os.fspath(model) if model else None
    if callable(teacher):
        return ReplyTeacher(Function(teacher, name), question, cache, log)
    if is_url(teacher):
        from sortal._engines.teachers.endpoint import Endpoint

        if not isinstance(teacher, SharedUrl):
            teacher = SharedUrl.open(teacher, name, Allowance(), log)
        endpoint = Endpoint(teacher.chat, question, teacher.allowance)
        return ReplyTeacher(endpoint, question, cache, log or teacher.log)
    if teacher == "local":
        return Judge(open_entailment(name, cache=cache, threads=threads), question)
    # What was given is not quoted, since a mistyped URL may hold a password.
    raise InputError(
        Option("teacher"),
        " must be auto, none, local, or a URL that starts with http:// or https://. "
        "In Python it may also be a function.",
    )


def teacher_identity(
    teacher: str | TeacherFunction,
    model: str | os.PathLike[str] | None = None,
    question: str | None = None,
) -> int:
    """A number by which a saved model tells one teacher's answers from another's.

    It is 32 bits of a digest, which countless URLs share, and no login, query or key goes into it.
    A function with no name cannot be known again. It gets 0, which matches nobody.
    """
    if callable(teacher) and not model:
        return 0
    if callable(teacher):
        who = "function"
    elif is_url(teacher):
        who = open_chat(teacher).address
    else:
        who = "local"
    digest = key_digest((who, os.fspath(model or ""), question or ""))
    return int.from_bytes(digest[:4]) or 1


def open_log(path: str | os.PathLike[str] | None, teacher: object) -> AnswerLog | None:
    """A log of this teacher's answers, if there is a `path`. Nothing is written yet."""
    if path is None:
        return None
    if not (is_url(teacher) or callable(teacher)):
        raise InputError(
            Option("log"),
            " keeps the answers of an endpoint.",
            Advice("Give its URL as ", Option("teacher"), "."),
        )
    log = AnswerLog(Path(path))
    log.check()
    return log


def open_chat(url: str, *, model: str | None = None) -> "Chat":
    """An endpoint whose `reply(prompt)` gives text, with a teacher's retries and guards."""
    from sortal._engines.teachers.chat import Chat  # httpx is slow to import

    return Chat(url, model)


def open_entailment(
    model: str | None = None, *, cache: bool = True, threads: int = 1
) -> Entailment:
    """The judge's model alone. Called with (premise, hypothesis) pairs, it gives probabilities."""
    return Entailment(model, cache=cache, threads=threads)
