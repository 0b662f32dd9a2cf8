"""What the estimators have in common: their options, their encoder, and saving both."""

import numbers
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from sortal._encoders import EncoderSpec, resolve
from sortal._labels import Label, Labels, as_label
from sortal._messages import InputError
from sortal._reader import Reader
from sortal._store import Stored, write_model

# Fitting reads a seeded sample of this many distinct texts. More adds time, and not accuracy.
MAX_FITTED_TEXTS = 20_000


class Estimator(BaseEstimator):  # type: ignore[misc]
    _KIND: ClassVar[str]
    _SAVED_OPTIONS: ClassVar[tuple[str, ...]]

    labels: Labels
    encoder: str | os.PathLike[str]
    prompt: str | None
    max_tokens: int | None
    precision: str
    threads: int | None
    cache: bool
    seed: int

    classes_: NDArray[np.object_]
    _labels: list[Label]
    _spec: EncoderSpec
    _options: dict[str, Any]  # as they were when fitting

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a folder, which `sortal.load` opens."""
        check_is_fitted(self)
        parts, arrays = self._parts()
        manifest = {
            "kind": self._KIND,
            "options": self._options,
            "labels": [asdict(label) for label in self._labels],
            "parts": [{"type": "encoder", **asdict(self._spec)}, *parts],
        }
        write_model(Path(path), Stored(manifest, arrays))

    @classmethod
    def _restored(cls, stored: Stored, *, threads: int | None, cache: bool) -> Self:
        parts = {part.pop("type"): part for part in stored.manifest["parts"]}
        spec = EncoderSpec(**parts["encoder"])
        labels = [as_label(entry) for entry in stored.manifest["labels"]]
        model = cls(
            labels,
            encoder=spec.id,
            prompt=spec.prompt,
            max_tokens=spec.max_tokens,
            precision=spec.precision,
            threads=threads,
            cache=cache,
            **stored.manifest["options"],
        )
        model._settle(labels, spec)
        model._restore_parts(parts, stored.arrays)
        return model

    def _parts(self) -> tuple[list[dict[str, Any]], dict[str, NDArray[Any]]]:
        """The manifest's entries for what was learned, and its arrays."""
        raise NotImplementedError

    def _restore_parts(self, parts: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
        raise NotImplementedError

    def _resolve_encoder(self) -> EncoderSpec:
        _check_whole_number(self.seed, "--seed", 0)
        if self.max_tokens is not None:
            _check_whole_number(self.max_tokens, "--max-tokens", 1)
        return resolve(
            self.encoder, precision=self.precision, prompt=self.prompt, max_tokens=self.max_tokens
        )

    def _reader(self, spec: EncoderSpec) -> Reader:
        cores = cpu_count()  # which heeds CPU affinity and a container's quota
        if self.threads is not None:
            _check_whole_number(self.threads, "--threads", 1)
        return Reader(spec, threads=min(self.threads or cores, cores), cache=self.cache)

    def _settle(self, labels: list[Label], spec: EncoderSpec) -> None:
        """Mark the model as fitted. It comes last, so that a failed fit changes nothing."""
        self._labels, self._spec = labels, spec
        self._options = {name: getattr(self, name) for name in self._SAVED_OPTIONS}
        self._options["seed"] = int(self.seed)
        self.classes_ = np.array([label.name for label in labels], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.target_tags.required = False
        return tags


def _check_whole_number(value: object, name: str, least: int) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
