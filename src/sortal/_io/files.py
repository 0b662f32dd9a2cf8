"""Writing files and folders so that they appear whole or not at all."""

import os
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from sortal._io.messages import InputError


def check_folder_of(path: Path) -> None:
    """Refuse a destination that cannot be written, before any long work is spent on it."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only. Choose another.")
    if path.is_file() and os.access(path, os.W_OK):
        try:
            path.open("r+b").close()
        except PermissionError:  # on Windows, while a spreadsheet has it open
            raise InputError(
                f"Cannot write {path}: another program has it open. Close {path.name}, or "
                "choose another name."
            ) from None


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


@contextmanager
def _aside(path: Path) -> Iterator[Path]:
    """An unused hidden name in the same folder, from which a rename to `path` is atomic."""
    family = f".sortal-{zlib.crc32(os.fsencode(path.name)):08x}"
    start = time.time()
    part = path.with_name(f"{family}-{secrets.token_hex(4)}.part")
    try:
        yield part
    finally:
        _remove(part)
    for left in path.parent.glob(f"{family}-*.part"):  # by a run that was killed
        with suppress(OSError):
            if left.stat().st_mtime < start:
                _remove(left)


@contextmanager
def replacing(path: Path, *, is_precious: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete.

    If another program holds `path` by then, a precious file is kept under a name beside it.
    """
    path = path.resolve()  # write through a link, not over it
    with _aside(path) as part:
        with part.open("xb") as file:
            if path.exists():
                shutil.copymode(path, part)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            part.replace(path)
        except PermissionError as error:
            if not is_precious:
                raise PermissionError(error.errno, error.strerror, path) from error
            names = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
            spare = part.rename(next(name for name in names if not name.exists()))
            raise InputError(
                f"Cannot replace {path}: another program has it open, or it is read-only. The "
                f"results are in {spare.name}. Close {path.name}, and give them its name."
            ) from error


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder that appears at `path`, where there is none or an empty one, once it is complete."""
    path = path.resolve()
    with _aside(path) as part:
        part.mkdir()
        yield part
        if path.is_dir():
            path.rmdir()
        part.rename(path)
