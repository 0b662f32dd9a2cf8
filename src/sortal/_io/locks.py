"""Keeping two writers away from one file or folder."""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock, Timeout

from sortal._io.messages import InputError

_PAUSE_SECONDS = 0.02
_held: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())


@contextmanager
def writing_alone(path: Path, *, wait: bool) -> Iterator[None]:
    """No other thread or process is inside this for the same path. It may be nested.

    Without `wait`, a second writer is refused. The system frees the lock of a killed process.
    """
    target = path.resolve()
    if target in _held.get():
        yield
        return
    marker = target.with_name(f".sortal-{zlib.crc32(os.fsencode(target.name)):08x}.lock")
    while (lock := _try_lock(marker)) is None:
        if not wait:
            raise InputError(f"Another run is writing {path}. Wait for it, or choose another name.")
        time.sleep(_PAUSE_SECONDS)
    earlier = _held.set(_held.get() | {target})
    try:
        yield
    finally:
        _held.reset(earlier)
        with suppress(OSError):  # it would litter the user's folder
            marker.unlink()
        lock.release()


def _try_lock(marker: Path) -> FileLock | None:
    lock = FileLock(marker)
    with suppress(Timeout), marker.open("a") as opened:
        lock.acquire(blocking=False)
        # The last holder may have removed the file meanwhile, and a lock on that guards nothing.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(opened.fileno()), marker.stat()):
                return lock
        lock.release()
    return None
