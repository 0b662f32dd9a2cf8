"""Kept answers. They are found by a digest, so no text, URL or key is stored."""

import threading

from sortal._engines.cache import Store

# About 500 MB. Answers cost time and money, so they have a file that vectors cannot crowd.
_MOST_ANSWERS = 5_000_000


class Kept:
    """In memory for this run, and in Sortal's cache too if `on_disk`."""

    def __init__(self, on_disk: bool) -> None:
        self._store = Store("answers", _MOST_ANSWERS) if on_disk else None
        self._memory: dict[bytes, bytes] = {}
        self._writing = threading.Lock()  # SQLite makes a second writer sleep, and then try again

    @property
    def has_lost_some(self) -> bool:
        """Whether any that were meant for the disk are not there, as when it is full."""
        return self._store is not None and self._store.has_failed

    def read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        missing = [key for key in keys if key not in self._memory]
        if self._store and missing:
            self._memory.update(self._store.read(missing))
        return {key: self._memory[key] for key in keys if key in self._memory}

    def write(self, rows: dict[bytes, bytes]) -> None:
        self._memory.update(rows)
        if self._store:
            with self._writing:
                self._store.write(rows)
