"""The results of a run so far, kept beside its output so that a killed run can go on.

Each line holds one chunk's results, under a hash of the model, the options and the chunk's texts.
So a line is used again only where it would come out the same, and a torn one is passed over.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class Journal:
    def __init__(self, output: Path, run: bytes) -> None:
        self.path = output.with_name(f".{output.name[:200]}.resume")
        self._run = run
        self.path.touch(0o600)
        self._file = self.path.open("r+b")

    def _key(self, texts: Sequence[str]) -> bytes:
        content = "\0".join([repr([*map(len, texts)]), *texts]).encode(errors="surrogatepass")
        return hashlib.sha256(self._run + content).hexdigest().encode()

    def replay(self, texts: Sequence[str]) -> Any:
        """The next chunk's record. Once there is none, the rest of the journal is dropped."""
        start, key = self._file.tell(), self._key(texts)
        line = self._file.readline()
        if line.startswith(key) and line.endswith(b"\n"):
            try:
                return json.loads(line[len(key) :])
            except ValueError:
                pass
        self._file.truncate(self._file.seek(start))
        return None

    def record(self, texts: Sequence[str], record: Any) -> None:
        self._file.write(self._key(texts) + json.dumps(record).encode() + b"\n")
        self._file.flush()

    def close(self) -> None:
        self._file.close()
        if not self.path.stat().st_size:
            self.path.unlink()
