"""The local judge, run as an encoder. Its state holds a text's feeling and purpose."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sortal._engines.cache import Store, key_digest
from sortal._engines.encoders import EncoderFiles
from sortal._engines.encoders.hub import JUDGE
from sortal._engines.encoders.runtime import weight_bits
from sortal._engines.teachers.deberta import VERSION
from sortal._engines.teachers.entailment import load_judge, locate_judge
from sortal._engines.teachers.parallel import as_finished
from sortal._io.messages import Advice, InputError, Option, progress

# The judge reads a text only beside a hypothesis. This one is the same for any labels, so a state
# serves every question, and lasts through `relabel`. Stored models depend on its words.
_HYPOTHESIS = "This text is positive."
_MOST_CACHED = 200_000  # states, which take about 800 MB
_WRITTEN_AT_ONCE = 128  # states: a run that is stopped loses no more than these


@dataclass(frozen=True)
class JudgeSpec:
    """Which judge a model reads."""

    id: str  # a Hugging Face name, or the absolute path of a folder
    revision: str
    # Its files, where they are saved inside a model.
    files: EncoderFiles | None = field(default=None, compare=False, repr=False)

    @classmethod
    def resolve(cls, name: str | None) -> Self:
        """The default judge, if there is no name. It is fetched if it is not here."""
        name = name or JUDGE
        folder, revision = locate_judge(name)
        return cls(str(folder.resolve()) if Path(name).is_dir() else name, revision)

    def folder(self) -> Path:
        if self.files:
            return self.files.folder
        try:
            return locate_judge(self.id, self.revision)[0]
        except InputError as error:
            with_encoder = Option("with_encoder", True)
            raise InputError(
                f"This model reads texts with the judge {self.id}, which is not on this machine "
                "and could not be fetched. Run once with a network.",
                Advice("Or save the model again with ", with_encoder, " where the judge is."),
                Advice("Or give ", Option("speed", "fastest"), ", which needs no judge."),
            ) from error

    def with_files(self) -> Self:
        """The same judge, in a form that needs neither the hub nor the user's folder."""
        return replace(self, files=self.files or EncoderFiles(self.folder()))


class JudgeStates:
    """Gives texts their states during one call of an estimator."""

    def __init__(self, spec: JudgeSpec, *, threads: int, cache: bool) -> None:
        self._spec = spec
        self._threads = threads
        self._store = Store("judge_states", _MOST_CACHED) if cache else None
        self._held: dict[str, bytes] = {}

    def read(self, texts: Sequence[str], *, hold: bool = False) -> NDArray[np.float16]:
        """A row for each of one or more texts. With `hold`, they are kept for later calls."""
        new = [text for text in dict.fromkeys(texts) if text not in self._held]
        states = self._read_cached(new)
        missing = [text for text in new if text not in states]
        missing.sort(key=len)  # the judge is quickest on texts of one length
        if missing:
            with progress("Reading with the judge", len(missing), "texts") as bar:
                for start in range(0, len(missing), _WRITTEN_AT_ONCE):
                    chunk = missing[start : start + _WRITTEN_AT_ONCE]
                    states |= self._work_out(chunk)
                    bar.update(len(chunk))
        if hold:
            self._held |= states
        rows = [states.get(text) or self._held[text] for text in texts]
        return np.stack([np.frombuffer(row, np.float16) for row in rows])

    def _read_cached(self, texts: list[str]) -> dict[str, bytes]:
        if not self._store or not texts:
            return {}
        by_key = {self._key(text): text for text in texts}
        return {by_key[key]: row for key, row in self._store.read(list(by_key)).items()}

    def _work_out(self, texts: list[str]) -> dict[str, bytes]:
        judge = load_judge(self._spec.id, self._folder, self._spec.revision)
        batches = judge.batches((text, _HYPOTHESIS) for text in texts)
        states = {
            texts[at]: reading.state.astype(np.float16).tobytes()
            for readings in as_finished(judge.read, batches, lambda: self._threads)
            for at, reading in readings.items()
        }
        if self._store:
            self._store.write({self._key(text): row for text, row in states.items()})
        return states

    @cached_property
    def _folder(self) -> Path:
        return self._spec.folder()

    def _key(self, text: str) -> bytes:
        return key_digest((VERSION, self._spec.revision, weight_bits("int8"), _HYPOTHESIS, text))
