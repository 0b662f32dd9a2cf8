"""Bytes as lines of text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sortal._io.messages import Advice, InputError, Option

MAX_CHARACTERS = 50_000_000  # of a cell, a line, or a file that is one text
# The encoding is judged on this much of a file, so that memory stays flat on a large one.
HEAD_BYTES = 16 << 20
_FIRST_BYTES = 32  # a NUL among these marks UTF-16, or a file that is not text
_REPLACEMENT = "\ufffd"


def detect_encoding(head: bytes) -> str | None:
    """UTF-8, or else what chardet says. None if it is not text."""
    if _is_mostly_utf8(head):
        return "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else "utf-8"
    import chardet

    found = chardet.detect(
        head,
        encoding_era=chardet.EncodingEra.MODERN_WEB,  # or it takes Café for a DOS code page
        # With no byte-order mark, almost any bytes pass for UTF-16, a damaged archive's too.
        exclude_encodings=["utf-16-le", "utf-16-be"],
        max_bytes=HEAD_BYTES,
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"]


def _is_mostly_utf8(head: bytes) -> bool:
    """chardet takes UTF-8 with one bad byte for a code page, as surely as it does a real one."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    text = decoder.decode(head, final=len(head) < HEAD_BYTES)  # the cut may fall inside a letter
    bad = text.count(_REPLACEMENT) - head.count(_REPLACEMENT.encode())
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return bad <= good and b"\0" not in head[:_FIRST_BYTES]


def look_up_encoding(encoding: str) -> str:
    """Python's own name for it."""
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
