"""A file that the user names, to which a teacher's answers are added for `teach` to read.

It is the only place where Sortal writes the texts that it asks about. Each line is a JSON object.
"""

import json
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from sortal._io.files import check_folder_of
from sortal._io.messages import InputError, notify

TEXT = "text"
ANSWER = "answer"  # a label, a list of tags, or NO_LABEL
OFFERED = "offered"  # the labels that the teacher chose from
QUESTION = "question"  # its name, if it is one of a set
NO_LABEL = "none of these"

_START = b'{"time": '  # of each line
_PRIVATE = 0o600
_WRITING = threading.Lock()


@dataclass(frozen=True)
class AnswerLog:
    path: Path
    question: str | None = None

    def of_question(self, name: str) -> Self:
        return replace(self, question=name)

    def check(self) -> None:
        """Refuse a file that cannot be written, or is something else, before anything is paid."""
        if self.path.suffix.lower() != ".jsonl":
            raise InputError(f"The log, {self.path}, must have a name that ends in .jsonl.")
        check_folder_of(self.path)
        if not self.path.exists():
            return
        if not (self.path.is_file() and os.access(self.path, os.R_OK | os.W_OK)):
            raise InputError(f"The log, {self.path}, cannot be written. Choose another name.")
        with self.path.open("rb") as file:
            if file.read(len(_START)) not in (b"", _START):
                raise InputError(f"{self.path} is not a log of Sortal's. Choose another name.")

    def add(self, answers: dict[str, str | list[str]], offered: Sequence[str]) -> None:
        """A log that cannot be written stops nothing."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        lines = ""
        for text, answer in answers.items():
            record = {"time": now, TEXT: text, ANSWER: answer, OFFERED: list(offered)}
            if self.question:
                record[QUESTION] = self.question
            lines += json.dumps(record, ensure_ascii=False) + "\n"
        try:
            if lines:
                self._append(lines.encode(errors="backslashreplace"))
        except OSError as error:
            notify(f"Some answers could not be added to {self.path}: {error.strerror}.")

    def _append(self, lines: bytes) -> None:
        """It is opened each time, so that it can be rotated. No half of a line is left in it."""

        def open_privately(path: str, flags: int) -> int:
            return os.open(path, flags, _PRIVATE)

        with _WRITING, open(self.path, "ab", buffering=0, opener=open_privately) as file:
            written = file.write(lines)
            if written < len(lines):
                file.truncate(file.tell() - written)
                raise OSError(0, "the disk is full")
