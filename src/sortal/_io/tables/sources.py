"""The bytes of a file, a gzip file or standard input, and those bytes as lines of text."""

import codecs
import functools
import gzip
import io
import math
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self, cast

import charset_normalizer

from sortal._io.messages import InputError, notify

STANDARD_INPUT = Path("-")
MAX_CHARACTERS = 50_000_000  # of a cell, a line, or a file that is one text
# A packed file may unpack to this size, or to this many times its own. Text shrinks to a quarter.
_MAX_UNPACKED, _MAX_RATIO = 500_000_000, 50
# The encoding is judged on this much of a file, so that memory stays flat on a large one.
_HEAD_BYTES = 16 << 20
# In order of preference. Left to its own ranking, the detector takes short cp1252 files for
# cp1250, and UTF-8 with few accents or many emoji for cp1252.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FIRST_CHARACTERS = 16  # a NUL among these marks a file that is not text
_NOT_ASCII = bytes(range(128, 256))


@dataclass(frozen=True)
class Source:
    """What is to be read, and what the user has said about it."""

    path: Path  # as messages call it
    open: Callable[[], BinaryIO]
    suffix: str
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    headings: Set[str] = frozenset()  # names, in lower case, that mark a row as the header
    expected: Set[str] = frozenset()  # those of them that the user gave

    @classmethod
    def at(cls, path: Path) -> Self:
        if path == STANDARD_INPUT or path.is_fifo():
            source = cls(
                Path("standard input") if path == STANDARD_INPUT else path, _spool(path), ""
            )
        elif path.is_file():
            source = cls(path, lambda: path.open("rb"), path.suffix.lower())
        else:
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give the path of a file.")
        if source.suffix == ".gz":
            source = replace(source, suffix=Path(path.stem).suffix.lower())
        return source._unpacked() if source.head(2) == b"\x1f\x8b" else source

    def head(self, size: int) -> bytes:
        try:
            with self.open() as file:
                return file.read(size)
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error

    def size(self) -> int:
        with self.open() as file:
            return file.seek(0, io.SEEK_END)

    def _unpacked(self) -> Self:
        most = max(_MAX_UNPACKED, _MAX_RATIO * self.size())
        try:
            with self.open() as packed, gzip.open(packed) as file:
                while file.read(1 << 20):
                    if file.tell() > most:
                        raise InputError(
                            f"{self.path} unpacks to more than the limit of {most // 10**6:,} MB. "
                            "If that is right, unpack it first."
                        )
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                f"{self.path} is a damaged gzip file ({error}). Copy it again."
            ) from error
        return replace(self, open=lambda: cast(BinaryIO, _Gzip(self.open())))

    @functools.cached_property
    def text(self) -> "TextFile":
        file = self.text_quietly()
        if file.encoding == "cp1252" and not self.encoding:
            notify(
                f"Reading {self.path} as cp1252. If its letters come out wrong, give --encoding."
            )
        return file

    def text_quietly(self) -> "TextFile":
        return TextFile(self.path, self.open, _named(self.encoding) or self._detected())

    def _detected(self) -> str:
        if len(head := self.head(_HEAD_BYTES)) == _HEAD_BYTES:
            head = head.rstrip(_NOT_ASCII)  # the cut may have fallen inside a character
        matches = charset_normalizer.from_bytes(
            head, cp_isolation=_USUAL_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        match = min(matches, key=lambda each: _USUAL_ENCODINGS.index(each.encoding), default=None)
        if match is None or "\0" in str(match)[:_FIRST_CHARACTERS]:
            raise InputError(
                f"{self.path} is not text in UTF-8, UTF-16 or cp1252. Save it as UTF-8 text, "
                "or name its encoding with --encoding."
            )
        return "utf-8-sig" if match.bom and match.encoding == "utf_8" else match.encoding


class _Gzip(gzip.GzipFile):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(fileobj=file)
        self.myfileobj = cast(io.FileIO, file)  # so that it is closed too


def _spool(path: Path) -> Callable[[], BinaryIO]:
    """A stream is read more than once, so it is kept in a private file until the run ends."""
    if path == STANDARD_INPUT and sys.stdin.isatty():
        raise InputError("'-' reads standard input, and nothing is piped in. Give a file.")
    folder = tempfile.mkdtemp(prefix="sortal-")

    def reopen() -> BinaryIO:
        return Path(folder, "input").open("rb")

    weakref.finalize(reopen, shutil.rmtree, folder, ignore_errors=True)
    # The file is closed before it is read, since Windows lets no open one be opened again.
    with Path(folder, "input").open("wb") as copy:
        if path == STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        else:
            with path.open("rb") as stream:
                shutil.copyfileobj(stream, copy)
    return reopen


def _named(encoding: str | None) -> str | None:
    if encoding is None:
        return None
    try:
        "".encode(encoding)  # rot13 is a codec too
        return codecs.lookup(encoding).name
    except (LookupError, UnicodeError):
        raise InputError(
            f"{encoding!r} is not a text encoding. Try utf-8, utf-16 or cp1252."
        ) from None


@dataclass(frozen=True)
class TextFile:
    path: Path
    open: Callable[[], BinaryIO]
    encoding: str

    def lines(self, longest: int = MAX_CHARACTERS) -> Iterator[str]:
        """Each line, with its ending as it is in the file."""
        try:
            with io.TextIOWrapper(self.open(), self.encoding, newline="") as file:
                for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
                    if len(line) > longest:
                        raise InputError(
                            f"{self.path}, line {number}: longer than the limit of {longest:,} "
                            "characters. Split it, or check that this is the right file."
                        )
                    yield line if number > 1 else line.removeprefix("\ufeff")
        except UnicodeError as error:
            raise InputError(
                f"{self.path} is not valid {self.encoding} throughout. Save it as UTF-8, "
                "or name its encoding with --encoding (such as --encoding cp1252)."
            ) from error
