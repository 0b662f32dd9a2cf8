"""Running an encoder for an estimator, so that no text is encoded twice in one call."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from joblib import cpu_count

from sortal._engines.encoders import Encoded, EncoderSpec, Vectors, open_encoder
from sortal._engines.judge_states import JudgeSpec, JudgeStates
from sortal._io.messages import check_whole_number, progress
from sortal._methods.head import Floats, unit
from sortal._methods.threads import at_most_threads
from sortal._text.bundled import background_texts, everyday_topics
from sortal._text.labels import Label
from sortal._text.labels.phrasing import Phrases, phrases

_CHUNK = 128  # texts a thread between steps of the progress bar
_Row = tuple[Vectors, bool, Any]  # one text's part of an `Encoded`


def usable_threads(wanted: int | None) -> int:
    cores: int = cpu_count()  # which heeds CPU affinity and a container's quota
    if wanted is not None:
        check_whole_number(wanted, "threads", 1)
    return min(int(wanted or cores), cores)


class Embedder:
    """Turns texts into vectors during one call of an estimator."""

    def __init__(
        self, spec: EncoderSpec, *, threads: int | None, cache: bool, device: str = "cpu"
    ) -> None:
        """With no number of `threads`, it uses every core."""
        self.spec = spec
        self.cache = cache
        self.device = device
        self.threads = usable_threads(threads)
        self._asked_threads = threads
        self._encoder = open_encoder(spec, threads=self.threads, cache=cache, device=device)
        self._held: dict[str, _Row] = {}
        self._recent: dict[str, _Row] | None = None
        self._others: dict[EncoderSpec, Embedder] = {}
        self._judges: dict[JudgeSpec, JudgeStates] = {}
        self.progress = (0, 0)  # the texts that `hold` has done, and has to do

    def of(self, spec: EncoderSpec) -> "Embedder":
        """This embedder, or one like it for another encoder, which is kept with its vectors."""
        if spec == self.spec:
            return self
        if spec not in self._others:
            self._others[spec] = Embedder(
                spec, threads=self._asked_threads, cache=self.cache, device=self.device
            )
        return self._others[spec]

    def judge(self, spec: JudgeSpec) -> JudgeStates:
        """What gives this judge's state for a text, with the same threads and cache."""
        if spec not in self._judges:
            self._judges[spec] = JudgeStates(spec, threads=self.threads, cache=self.cache)
        return self._judges[spec]

    def bounded(self) -> AbstractContextManager[Any]:
        """Holds the numerical libraries' own pools to the threads that were asked for."""
        return nullcontext() if self._asked_threads is None else at_most_threads(self.threads)

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Until this ends, `encode` too keeps its vectors."""
        if self._recent is not None:
            yield
            return
        self._recent = {}
        try:
            yield
        finally:
            self._recent = None

    def encode(self, texts: Sequence[str]) -> Encoded:
        """The vectors of one or more texts."""
        recent = {} if self._recent is None else self._recent
        new = [x for x in dict.fromkeys(texts) if x not in self._held and x not in recent]
        recent |= self._encode(new)
        rows = (recent.get(text) or self._held[text] for text in texts)
        vectors, truncated, middle = zip(*rows, strict=True)
        has_middle = middle[0] is not None
        return Encoded(
            np.stack(vectors), np.array(truncated), np.stack(middle) if has_middle else None
        )

    def hold(self, texts: Sequence[str], task: str = "Reading texts") -> Encoded:
        """Like `encode`, with a progress bar, and the vectors are kept for later calls."""
        new = [text for text in dict.fromkeys(texts) if text not in self._held]
        new.sort(key=len, reverse=True)  # the engine is quickest on texts of one length
        size = _CHUNK * self.threads
        with progress(task, len(new), "texts") as bar:
            for start in range(0, len(new), size):
                chunk = new[start : start + size]
                self._held |= self._encode(chunk)
                bar.update(len(chunk))
                self.progress = (start + len(chunk), len(new))
        return self.encode(texts) if texts else Encoded(self.background()[:0], np.zeros(0, bool))

    def _encode(self, texts: list[str]) -> dict[str, _Row]:
        if not texts:
            return {}
        vectors, truncated, middle = self._encoder.encode(texts)
        rows = zip(
            vectors, truncated, [None] * len(texts) if middle is None else middle, strict=True
        )
        return dict(zip(texts, rows, strict=True))

    def means(self, groups: Sequence[Phrases]) -> Floats:
        """One unit vector for each group of weighted phrases."""
        self.hold([text for group in groups for text, _ in group], "Reading labels")
        sums = [sum(weight * self._held[text][0] for text, weight in group) for group in groups]
        return unit(np.array(sums, np.float32))

    # The rest are Sortal's own texts, so they are always cached.

    def bundled(self, texts: Sequence[str]) -> Vectors:
        return self._caching.hold(texts, "Getting ready").vectors

    def bundled_labels(self, names: Sequence[str]) -> Floats:
        """Their vectors, phrased as labels are."""
        return self._caching.means([phrases(Label(name)) for name in names])

    def background(self) -> Vectors:
        """The vectors of general text."""
        return self.bundled(background_texts())

    def decoys(self) -> Floats:
        """The vectors of everyday topics."""
        return self.bundled_labels(everyday_topics())

    @cached_property
    def _caching(self) -> "Embedder":
        if self.cache:
            return self
        return Embedder(self.spec, threads=self.threads, cache=True, device=self.device)
