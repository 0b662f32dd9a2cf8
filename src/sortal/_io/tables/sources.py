"""The bytes of a file, a gzip file or standard input, and those bytes as lines of text."""

import codecs
import functools
import gzip
import io
import re
import shutil
import sys
import tempfile
import unicodedata
import weakref
import zlib
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self, cast

from sortal._io.messages import Advice, InputError, Option, listed, notify

STANDARD_INPUT = Path("-")
MAX_CHARACTERS = 50_000_000  # of a cell, a line, or a file that is one text
# A packed file may unpack to this size, or to this many times its own. Text shrinks to a quarter.
_MAX_UNPACKED = 500_000_000
_MAX_RATIO = 50
# The encoding is judged on this much of a file, so that memory stays flat on a large one.
_HEAD_BYTES = 16 << 20
_FIRST_BYTES = 32  # a NUL among these marks UTF-16, or a file that is not text
_CHECKED_BYTES = 4096
_MOST_UNASSIGNED = 0.01  # of a text's letters. In random UTF-16 it is a tenth.
_SHOWN_CHARACTERS = 1000  # of a line, in which a notice looks for an example
_REPLACEMENT = "\ufffd"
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
        if path == STANDARD_INPUT or path.is_fifo():
            source = cls(
                Path("standard input") if path == STANDARD_INPUT else path, _spool(path), ""
            )
        elif path.is_file():
            source = cls(Path(name or path), lambda: path.open("rb"), path.suffix.lower())
        else:
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give the path of a file.")
        if source.suffix == ".gz":
            source = replace(source, suffix=Path(path.stem).suffix.lower())
        return source._unpack() if source.head(2) == b"\x1f\x8b" else source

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
    def text(self) -> "TextFile":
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

    def text_quietly(self) -> "TextFile":
        return TextFile(self.path, self.open, _look_up(self.encoding or self._detect_encoding()))

    def _detect_encoding(self) -> str:
        head = self.head(_HEAD_BYTES)
        if _is_utf8(head):
            return "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else "utf-8"
        import chardet

        encoding = chardet.detect(
            head,
            encoding_era=chardet.EncodingEra.MODERN_WEB,  # or it takes Café for a DOS code page
            max_bytes=_HEAD_BYTES,
            prefer_superset=True,
            compat_names=False,
        )["encoding"]
        # Almost any bytes are valid UTF-16, so a damaged archive can pass for that.
        if encoding is None or _is_binary(head[:_CHECKED_BYTES].decode(encoding, "replace")):
            raise InputError(
                f"{self.path} is not text. Save it as UTF-8 text.",
                Advice("Or name its encoding with ", Option("encoding"), "."),
            )
        return encoding


def _is_binary(start: str) -> bool:
    unassigned = sum(unicodedata.category(letter) in ("Cn", "Co") for letter in start)
    return "\0" in start[:_FIRST_BYTES] or unassigned > _MOST_UNASSIGNED * len(start)


def _is_utf8(head: bytes) -> bool:
    """For the most part: chardet takes UTF-8 with one bad byte for a code page, and garbles it."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(head, len(head) < _HEAD_BYTES)
    bad = text.count(_REPLACEMENT) - head.count(_REPLACEMENT.encode())
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return bad <= good and b"\0" not in head[:_FIRST_BYTES]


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


def _look_up(encoding: str) -> str:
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

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf")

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
                f"{self.path}{self._find_bad_line()} is not valid {self.encoding}. "
                "Mend its letters and save it as UTF-8.",
                Advice("Or name its encoding, such as cp1252, with ", Option("encoding"), "."),
            ) from error

    def _find_bad_line(self) -> str:
        """For a message. The decoder reads ahead, so its error does not tell."""
        file = io.TextIOWrapper(self.open(), self.encoding, "surrogateescape", newline="")
        with file, suppress(UnicodeError):
            for number, line in enumerate(iter(lambda: file.readline(MAX_CHARACTERS), ""), 1):
                if re.search("[\udc80-\udcff]", line):
                    return f", line {number},"
        return ""
