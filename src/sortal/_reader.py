"""Running an encoder for an estimator: progress, repeated texts, and the notices about them."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import resources

import numpy as np
from tqdm import tqdm

from sortal._encoders import Encoded, EncoderSpec, Vectors, open_encoder
from sortal._labels.phrasing import Phrases
from sortal._language import notify_if_not_english
from sortal._messages import counted, notify
from sortal._methods.head import Floats, unit

_CHUNK = 64  # texts a thread between steps of the progress bar
_BAR_DELAY = 1  # seconds: quick work shows no bar


class Reader:
    """Turns texts into vectors during one call of an estimator."""

    def __init__(self, spec: EncoderSpec, *, threads: int, cache: bool) -> None:
        self._spec, self._threads = spec, threads
        self._encoder = open_encoder(spec, threads=threads, cache=cache)
        self._held: dict[str, Vectors] = {}
        self._cut: set[str] = set()

    def hold(self, texts: Sequence[str], task: str = "Reading texts") -> Vectors:
        """All the texts' vectors at once. They are kept, so that none is encoded twice."""
        for chunk, vectors in self.stream(list(dict.fromkeys(texts)), task):
            self._held.update(zip(chunk, vectors, strict=True))
        return np.array([self._held[text] for text in texts], np.float32)

    def stream(self, texts: Sequence[str], task: str) -> Iterator[tuple[Sequence[str], Vectors]]:
        """Distinct texts and their vectors, a chunk at a time and in order."""
        size = _CHUNK * self._threads
        total = sum(text not in self._held for text in texts)
        # disable=None: the bar is drawn only on a terminal.
        with tqdm(
            desc=task, total=total, unit=" texts", delay=_BAR_DELAY, leave=False, disable=None
        ) as bar:
            for start in range(0, len(texts), size):
                chunk = texts[start : start + size]
                new = self._encode([text for text in chunk if text not in self._held])
                bar.update(len(new))
                yield chunk, np.stack([new[t] if t in new else self._held[t] for t in chunk])

    def _encode(self, texts: list[str]) -> Mapping[str, Vectors]:
        if not texts:
            return {}
        encoded: Encoded = self._encoder.encode(texts)
        self._cut.update(text for text, cut in zip(texts, encoded.cut, strict=True) if cut)
        return dict(zip(texts, encoded.vectors, strict=True))

    def means(self, groups: Sequence[Phrases]) -> Floats:
        """One unit vector for each group of weighted phrases."""
        self.hold([text for group in groups for text, _ in group], "Reading labels")
        sums = [sum(weight * self._held[text] for text, weight in group) for group in groups]
        return unit(np.array(sums, np.float32))

    def background(self) -> Vectors:
        """The vectors of general text. It is Sortal's own, so it is always cached."""
        lines = (resources.files("sortal") / "_data" / "background.txt").read_text("utf-8")
        encoder = open_encoder(self._spec, threads=self._threads, cache=True)
        return encoder.encode(lines.splitlines()).vectors

    def notify_about(self, rows: Sequence[str | None]) -> None:
        """Tell the user which of their rows were empty, cut short or in another language."""
        texts = [text for text in rows if text is not None]
        if empty := len(rows) - len(texts):
            notify(f"No text, and so no label, in {counted(empty, 'row')} of {len(rows):,}.")
        if cut := sum(text in self._cut for text in texts):
            limit = self._spec.max_tokens
            notify(
                f"The text was cut in {counted(cut, 'row')}: only the first {limit} tokens (about "
                f"{limit * 3 // 4} words) are read. --max-tokens sets the limit."
            )
        if self._spec.english_only:
            notify_if_not_english(texts)
