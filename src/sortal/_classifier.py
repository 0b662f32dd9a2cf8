"""One label for each text."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sortal._defaults import ENCODER
from sortal._estimator import MAX_FITTED_TEXTS, Estimator
from sortal._labels import Label, Labels, gather
from sortal._labels.phrasing import bare_name, blank, phrases
from sortal._messages import InputError, listed
from sortal._methods import METHODS, Evidence
from sortal._methods.head import Floats, Head
from sortal._reader import Reader
from sortal._texts import as_text, as_texts, each, is_missing, sample_distinct


@dataclass(frozen=True)
class Sorted:
    """Each row's result. A row with no text has no label and a confidence of 0."""

    labels: list[str | None]
    confidence: Floats
    scores: Floats | None  # kept only when asked for: with many labels they fill the memory


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Gives each text one of the labels, with no labelled data.

    `labels` holds names or `Label` objects, or is the `pathlib.Path` of a labels file.
    `method` is "auto", which learns from the unlabelled texts, or "similarity", the plain cosine
    with each bare name. `encoder` is a Hugging Face name, a folder or "multilingual"; `prompt`,
    `max_tokens` and `precision` change how it is run. `threads` defaults to every core.
    `cache=False` keeps the texts' vectors off the disk. `seed` picks the sample that is fitted
    on, where there are more than 20,000 distinct texts.
    """

    _KIND = "classifier"
    _SAVED_OPTIONS = ("method",)

    def __init__(
        self,
        labels: Labels,
        *,
        method: str = "auto",
        encoder: str | os.PathLike[str] = ENCODER,
        prompt: str | None = None,
        max_tokens: int | None = None,
        precision: str = "int8",
        threads: int | None = None,
        cache: bool = True,
        seed: int = 0,
    ) -> None:
        self.labels = labels
        self.method = method
        self.encoder = encoder
        self.prompt = prompt
        self.max_tokens = max_tokens
        self.precision = precision
        self.threads = threads
        self.cache = cache
        self.seed = seed

    def fit(self, texts: Iterable[object], y: Iterable[object] | None = None) -> Self:
        """Learn from unlabelled texts, or from the names alone if there are none.

        Where `y` is given, each of its values that is not null is that text's true label.
        """
        rows = as_texts(texts)
        self._fit(rows, y).notify_about(rows)
        return self

    def predict(self, texts: Iterable[object]) -> list[str | None]:
        """Each text's label, or None for an empty text."""
        return self._sort(as_texts(texts)).labels

    def predict_proba(self, texts: Iterable[object]) -> Floats:
        """A row of scores for each text, in the order of `classes_`. An empty text's are 0."""
        return np.asarray(self._sort(as_texts(texts), scores=True).scores)

    def fit_predict(
        self, texts: Iterable[object], y: Iterable[object] | None = None
    ) -> list[str | None]:
        """`fit`, then `predict` on the same texts, reading each of them once."""
        rows = as_texts(texts)
        return self._sort(rows, self._fit(rows, y)).labels

    def _fit(self, rows: Sequence[str | None], y: Iterable[object] | None = None) -> Reader:
        if self.method not in METHODS:
            raise InputError(f"The method must be one of {listed(METHODS)}, not {self.method!r}.")
        labels = gather(self.labels)
        if len(labels) == 1:
            raise InputError(
                f"With the one label {labels[0].name!r}, every text would get it. "
                "Add a label named 'other' for the texts that do not fit it."
            )
        ordered = _catch_all_last(labels)
        known = _known(ordered, rows, y, self.seed)
        spec = self._resolve_encoder()
        reader = self._reader(spec)
        learns = self.method != "similarity"
        named = [label for label in ordered if not label.other]
        sample = sample_distinct(rows, MAX_FITTED_TEXTS, int(self.seed)) if learns else []
        texts = [*known, *(text for text in sample if text not in known)] if learns else []
        phrase = phrases if learns else bare_name
        vectors = reader.means([phrase(label) for label in named])
        evidence = Evidence(
            labels=vectors,
            blank=reader.means([blank(phrase)])[0] if ordered[-1].other else None,
            background=reader.background(),
            texts=reader.hold(texts).reshape(-1, vectors.shape[1]),
            known=np.array(list(known.values()) if learns else [], np.int64),
        )
        self._head = METHODS[self.method](evidence)
        self._settle(labels, spec)
        return reader

    def _sort(
        self, rows: Sequence[str | None], reader: Reader | None = None, *, scores: bool = False
    ) -> Sorted:
        check_is_fitted(self)
        reader = reader or self._reader(self._spec)
        ordered = [label.name for label in _catch_all_last(self._labels)]
        columns = sorted(range(len(ordered)), key=ordered.__getitem__)
        texts = list(dict.fromkeys(text for text in rows if text is not None))
        # Each table has a row for each distinct text, and a last one that stands for no text.
        best = np.full(len(texts) + 1, -1)
        confidence = np.zeros(len(texts) + 1)
        table = np.zeros((len(texts) + 1, len(columns) if scores else 0))
        start = 0
        for chunk, vectors in reader.stream(texts, "Sorting"):
            # In float64, how the rows happen to be batched cannot tip a label.
            found = self._head.probabilities(vectors.astype(np.float64))[:, columns]
            span = slice(start, start := start + len(chunk))
            best[span], confidence[span] = found.argmax(axis=1), found.max(axis=1)
            if scores:
                table[span] = found
        reader.notify_about(rows)
        position: dict[str | None, int] = {text: index for index, text in enumerate(texts)}
        at = np.array([position.get(text, -1) for text in rows], np.int64)
        names = [*self.classes_, None]
        return Sorted([names[i] for i in best[at]], confidence[at], table[at] if scores else None)

    def _parts(self) -> tuple[list[dict[str, Any]], dict[str, NDArray[Any]]]:
        return [{"type": "head", "temperature": self._head.temperature}], self._head.arrays()

    def _restore_parts(self, parts: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
        self._head = Head.from_arrays(arrays, float(parts["head"]["temperature"]))
        if self._head.width != len(self._labels):
            raise ValueError("the labels do not match the head")


def _catch_all_last(labels: list[Label]) -> list[Label]:
    return sorted(labels, key=lambda label: bool(label.other))


def _known(
    labels: list[Label], rows: Sequence[str | None], y: Iterable[object] | None, seed: int
) -> dict[str, int]:
    """The texts whose label is given, by the labels' examples or by `y`, and its position."""
    position = {label.name: index for index, label in enumerate(labels)}
    pairs = [(as_text(text), label.name) for label in labels for text in label.examples]
    if y is not None:
        truths = ["" if is_missing(value) else str(value) for value in each(y, "labels")]
        if len(truths) != len(rows):
            raise InputError(f"There are {len(rows):,} texts, but y has {len(truths):,} values.")
        if unknown := sorted({name for name in truths if name.strip()} - position.keys()):
            raise InputError(f"y holds {listed(unknown)}. The labels are {listed(position)}.")
        pairs += zip(rows, truths, strict=True)
    known = {text: position[name] for text, name in pairs if text and name in position}
    return {text: known[text] for text in sample_distinct(known, MAX_FITTED_TEXTS, seed)}


def classify(texts: Iterable[object], labels: Labels, **options: Any) -> list[str | None]:
    """Fit a `Classifier` with these options on the texts, and return its label for each.

    The answers depend on the whole collection. For answers that hold from one batch to the
    next, fit a `Classifier` once and call its `predict`.
    """
    return Classifier(labels, **options).fit_predict(texts)
