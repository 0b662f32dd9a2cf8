"""Slower and wiser models that are asked about a few texts: a judge, an endpoint or a function."""

import os
from typing import TYPE_CHECKING

from sortal._engines.teachers.asking import AskingTeacher
from sortal._engines.teachers.entailment import Entailment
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
from sortal._io.messages import InputError

if TYPE_CHECKING:
    from sortal._engines.teachers.chat import Chat

__all__ = [
    "Answer",
    "Entailment",
    "OpenTeacher",
    "Query",
    "Question",
    "Teacher",
    "TeacherFailed",
    "TeacherFunction",
    "TeacherUnavailable",
    "Usage",
    "is_url",
    "open_chat",
    "open_entailment",
    "open_teacher",
]


def is_url(teacher: object) -> bool:
    return isinstance(teacher, str) and teacher.strip().lower().startswith(("http://", "https://"))


def open_teacher(
    teacher: str | TeacherFunction,
    question: Question,
    *,
    model: str | os.PathLike[str] | None = None,
    cache: bool = True,
    threads: int = 1,
) -> OpenTeacher:
    """The teacher that "local", a URL or a function stands for. Nothing is sent or loaded yet."""
    if not isinstance(model, str | os.PathLike | None):
        raise InputError(f"--teacher-model must be a name, not {model!r}.")
    name = os.fspath(model) if model else None
    if callable(teacher):
        return AskingTeacher(Function(teacher, name), question, cache)
    if is_url(teacher):
        from sortal._engines.teachers.endpoint import Endpoint

        return AskingTeacher(Endpoint(open_chat(teacher, model=name), question), question, cache)
    if teacher == "local":
        return Judge(open_entailment(name, cache=cache, threads=threads), question)
    # What was given is not quoted, since a mistyped URL may hold a password.
    raise InputError(
        "--teacher must be auto, none, local, or a URL that starts with http:// or https://. "
        "In Python it may also be a function."
    )


def open_chat(url: str, *, model: str | None = None) -> "Chat":
    """An endpoint whose `reply(prompt)` gives text, with a teacher's retries and guards."""
    from sortal._engines.teachers.chat import Chat  # httpx is slow to import

    return Chat(url, model)


def open_entailment(
    model: str | None = None, *, cache: bool = True, threads: int = 1
) -> Entailment:
    """The judge's model alone. Called with (premise, hypothesis) pairs, it gives probabilities."""
    return Entailment(model, cache=cache, threads=threads)
