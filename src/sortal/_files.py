"""Opening users' text files, and writing files so that they appear whole or not at all."""

import codecs
import math
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

import charset_normalizer

from sortal._messages import InputError, notify

# The encoding is judged on this much of a file, so that memory stays flat on a large one.
_HEAD_BYTES = 16 << 20
# In order of preference. Left to its own ranking, the detector takes short cp1252 files for
# cp1250, and UTF-8 with few accents or many emoji for cp1252.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FIRST_CHARACTERS = 16  # a NUL among these marks a file that is not text
_NOT_ASCII = bytes(range(128, 256))


@dataclass(frozen=True)
class TextFile:
    """A user's text file, which can be read line by line any number of times."""

    path: Path
    encoding: str

    @classmethod
    def at(cls, path: Path, encoding: str | None = None) -> Self:
        if not path.is_file():
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give the path of a file.")
        if encoding is not None:
            try:
                "".encode(encoding)
            except LookupError:
                raise InputError(
                    f"{encoding!r} is not a text encoding. Try utf-8, utf-16 or cp1252."
                ) from None
            return cls(path, codecs.lookup(encoding).name)
        try:
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        if len(head) == _HEAD_BYTES:
            head = head.rstrip(_NOT_ASCII)  # the cut may have fallen inside a character
        matches = charset_normalizer.from_bytes(
            head, cp_isolation=_USUAL_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        match = min(matches, key=lambda each: _USUAL_ENCODINGS.index(each.encoding), default=None)
        if match is None or "\0" in str(match)[:_FIRST_CHARACTERS]:
            raise InputError(
                f"{path} is not text in UTF-8, UTF-16 or cp1252. Save it as UTF-8 text, "
                "or name its encoding with --encoding."
            )
        if match.encoding == "cp1252":
            notify(f"Reading {path} as cp1252. If its letters come out wrong, give --encoding.")
        return cls(path, "utf-8-sig" if match.bom and match.encoding == "utf_8" else match.encoding)

    def lines(self) -> Iterator[str]:
        """Each line, with its ending as it is in the file."""
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                if first := file.readline():
                    yield first.removeprefix("\ufeff")
                yield from file
        except UnicodeError as error:
            raise InputError(
                f"{self.path} is not valid {self.encoding} throughout. Save it as UTF-8, "
                "or name its encoding with --encoding (such as --encoding cp1252)."
            ) from error


def check_folder_of(path: Path) -> None:
    """Refuse a destination that cannot be written, before any long work is spent on it."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only. Choose another.")


def aside(path: Path) -> Path:
    """An unused hidden name in the same folder, from which a rename to `path` is atomic."""
    return path.with_name(f".sortal-{secrets.token_hex(6)}.part")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    path = path.resolve()  # write through a link, not over it
    part = aside(path)
    try:
        with part.open("xb") as file:
            if path.exists():
                shutil.copymode(path, part)
            yield file
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
