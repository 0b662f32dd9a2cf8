"""The results of a run so far, kept beside its output so that a killed run can go on.

Each line holds one chunk's results, under a hash of the models, the options and the chunk's texts.
So a line is used again only where it would come out the same, and a torn one is passed over. It
holds no texts, but for the sentences that `explain` adds to the output.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from sortal._io.messages import counted, notify
from sortal._model import Predictions
from sortal._model.predictor import Batch, Chunk, Mapper


class Journal:
    def __init__(self, output: Path, run: bytes, *, with_scores: bool) -> None:
        self.path = output.with_name(f".{output.name[:200]}.resume")
        self._run = run
        self._with_scores = with_scores
        self.path.touch(0o600)
        self._file = self.path.open("r+b")

    def resuming(
        self, mapper: Mapper, chunks: Iterable[Chunk]
    ) -> Iterator[tuple[Any, list[Batch]]]:
        """Replays the chunks that were done, and records the rest as `mapper` does them."""
        waiting = iter(chunks)
        replayed = 0
        for kept, cells in waiting:
            batches = self._replay(cells)
            if batches is None:
                waiting = chain([(kept, cells)], waiting)
                break
            replayed += len(cells[0])
            yield kept, batches
        if replayed:
            notify(f"Resuming: {counted(replayed, 'row')} had been done.")
        for (kept, cells), batches in mapper((chunk, chunk[1]) for chunk in waiting):
            records = json.dumps([*map(self._as_record, batches)])
            self._file.write(self._key(cells) + records.encode() + b"\n")
            self._file.flush()
            yield kept, batches

    def close(self) -> None:
        self._file.close()
        if not self.path.stat().st_size:
            self.path.unlink()

    def _key(self, cells: list[list[str]]) -> bytes:
        texts = [*chain.from_iterable(cells)]
        content = "\0".join([repr([*map(len, texts)]), *texts]).encode(errors="surrogatepass")
        return hashlib.sha256(self._run + content).hexdigest().encode()

    def _as_record(self, batch: Batch) -> list[Any]:
        scores = batch.predictions.scores.tolist() if self._with_scores else []
        return [
            vars(batch.predictions) | {"scores": scores, "definitions": []},
            batch.reasons,
            batch.counts,
        ]

    def _replay(self, cells: list[list[str]]) -> list[Batch] | None:
        """The next chunk's record. Once there is none, the rest of the journal is dropped."""
        start = self._file.tell()
        key = self._key(cells)
        line = self._file.readline()
        if line.startswith(key) and line.endswith(b"\n"):
            with suppress(ValueError, TypeError):
                return [
                    Batch(Predictions(**x | {"scores": np.array(x["scores"])}), reasons, counts, {})
                    for x, reasons, counts in json.loads(line[len(key) :])
                ]
        self._file.truncate(self._file.seek(start))
        return None
