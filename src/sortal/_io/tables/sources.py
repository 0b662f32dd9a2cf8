"""The bytes of a file, a gzip file or standard input."""

import functools
import gzip
import io
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self, cast

from sortal._io.messages import Advice, InputError, Option, listed, notify
from sortal._io.tables.decoding import HEAD_BYTES, TextFile, detect_encoding, look_up_encoding

STANDARD_INPUT = Path("-")
_GZIP = b"\x1f\x8b"  # how such a file begins
# A packed file may unpack to this size, or to this many times its own. Text shrinks to a quarter.
_MAX_UNPACKED = 500_000_000
_MAX_RATIO = 50
_SHOWN_CHARACTERS = 1000  # of a line, in which a notice looks for an example
_NOT_ASCII = re.compile(r"[^\s,;\"]{0,20}[^\x00-\x7f][^\s,;\"]{0,20}")  # a word with such a letter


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
    def at(cls, path: Path, name: str = "") -> Self:
        if path == STANDARD_INPUT:
            source = cls(Path("standard input"), _spool(path), "")
        elif path.is_fifo():
            source = cls(path, _spool(path), "")
        elif path.is_file():
            source = cls(Path(name or path), lambda: path.open("rb"), path.suffix.lower())
        else:
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give the path of a file.")
        if source.suffix == ".gz":
            source = replace(source, suffix=Path(path.stem).suffix.lower())
        return source._unpack() if source.head(len(_GZIP)) == _GZIP else source

    def head(self, size: int) -> bytes:
        try:
            with self.open() as file:
                return file.read(size)
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error

    def size(self) -> int:
        with self.open() as file:
            return file.seek(0, io.SEEK_END)

    def _unpack(self) -> Self:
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
    def text(self) -> TextFile:
        file = self.text_quietly()
        if not (self.encoding or file.is_unicode):
            lines = (line for line in file.lines() if not line.isascii())
            words = _NOT_ASCII.findall(next(lines, "")[:_SHOWN_CHARACTERS])
            example = f", with words such as {listed(words[:2])}" if words else ""
            notify(
                f"Reading {self.path} as {file.encoding}{example}.",
                Advice("If its letters come out wrong, give ", Option("encoding"), "."),
            )
        return file

    def text_quietly(self) -> TextFile:
        encoding = self.encoding or detect_encoding(self.head(HEAD_BYTES))
        if encoding is None:
            raise InputError(
                f"{self.path} is not text. Save it as UTF-8 text.",
                Advice("Or name its encoding with ", Option("encoding"), "."),
            )
        return TextFile(self.path, self.open, look_up_encoding(encoding))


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
