"""Reading the lines of standard input as they come."""

import io
import sys
from pathlib import Path
from typing import Any

from sortal._io.messages import InputError
from sortal._io.tables.decoding import MAX_CHARACTERS

NAME = Path("standard input")  # in messages
# The most that is taken from the pipe at once. All the whole lines in it make one batch.
_READ_BYTES = 1 << 20


class LineReader:
    def __init__(self, pipe: io.BufferedReader) -> None:
        self._pipe = pipe
        self._unfinished = bytearray()

    def read_lines(self) -> list[bytes]:
        """All that have come, after waiting for one. There are none at the end."""
        while True:
            data = self._pipe.read1(_READ_BYTES)
            self._unfinished += data
            if len(self._unfinished) > 4 * MAX_CHARACTERS:
                raise InputError(f"A line of {NAME} is past the limit of {MAX_CHARACTERS:,}.")
            if data and b"\n" not in data:
                continue
            end = self._unfinished.rfind(b"\n") + 1 if data else len(self._unfinished)
            lines = bytes(self._unfinished[:end]).splitlines(keepends=True)
            del self._unfinished[:end]
            return lines

    def put_back(self, lines: list[bytes]) -> None:
        """Standard input starts again from these lines, for the reader of whole files."""
        taken = io.BytesIO(b"".join(lines) + self._unfinished)
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_Joined(taken, sys.stdin)))


class _Joined(io.RawIOBase):
    def __init__(self, first: io.BytesIO, rest: Any) -> None:
        self._first = first
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._first.readinto(buffer) or int(self._rest.buffer.readinto(buffer))
