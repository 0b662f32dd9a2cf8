"""The verbs and options that the Classifier and the Tagger share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from sortal._engines.corpus import Corpus
from sortal._engines.embedder import Embedder, usable_threads
from sortal._engines.encoders import EncoderSpec, resolve, with_files
from sortal._estimators.distilling import distilled
from sortal._estimators.fitting import Fitting, Learned, fitting_sample
from sortal._estimators.learning import carried, carried_columns, examples, given, teach
from sortal._io.defaults import ENCODER
from sortal._io.messages import check_choice, check_fraction, check_whole_number, progress
from sortal._io.values import each
from sortal._methods.drift import Collection
from sortal._methods.head import Floats
from sortal._model import Model
from sortal._model.predictor import SPEEDS, Predictor, Results
from sortal._model.saving import save_model
from sortal._model.tally import Tally
from sortal._text.labels import Label, Labels, gather

# These are the machine's, or are saved as the labels and the encoder.
_UNSAVED = {"labels", "encoder", "prompt", "max_tokens", "precision", "threads", "cache", "device"}


@dataclass(eq=False, repr=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    labels: Labels
    _: KW_ONLY
    method: str = "auto"
    corpus: str | os.PathLike[str] | None = None
    fine_tune: str | os.PathLike[str] | None = None
    clean: bool = True
    speed: str = "exact"
    min_confidence: float | None = None
    encoder: str | os.PathLike[str] = ENCODER
    prompt: str | None = None
    max_tokens: int | None = None
    precision: str = "int8"
    device: str = "cpu"
    threads: int | None = None
    cache: bool = True
    seed: int = 0

    _MODEL: ClassVar[type[Model]]

    def fit(self, texts: Iterable[object], y: Iterable[object] | None = None) -> Self:
        """Learn from unlabelled texts, or from the names alone if there are none.

        Where `y` is given, each of its values that is not null is taught as that text's truth.
        """
        self._fit(texts, y)
        return self

    def teach(self, texts: Iterable[object], labels: Iterable[object]) -> Self:
        """Refine the model with true labels. Null ones are skipped, and calls add up."""
        check_is_fitted(self)
        model = self._model
        pairs = given(list(each(texts)), labels, model.labels, multi_label=model.SEVERAL)
        with self._bounded():
            return self._settle(teach(model, pairs, self._embedder(model.encoder)))

    def relabel(self, labels: Labels, texts: Iterable[object]) -> Self:
        """Fit again with other labels, keeping everything that has been taught.

        A label takes over the lessons of the one with its name, and of those in its `formerly`.
        """
        check_is_fitted(self)
        changed = replace(self, labels=gather(labels))
        changed._fit(texts, earlier=self._model)
        self.__dict__.update(changed.__dict__)
        return self

    def predict(self, texts: Iterable[object]) -> list[Any]:
        """Each text's label or, from a Tagger, its list of labels. An empty text gets None."""
        return [labels for results in self._results(texts) for labels in results.labels]

    def predict_proba(self, texts: Iterable[object]) -> Floats:
        """A row of scores for each text, in the order of `classes_`. An empty text's are 0."""
        tables = [results.scores for results in self._results(texts)]
        return np.vstack([np.zeros((0, len(self.classes_))), *tables])

    def fit_predict(self, texts: Iterable[object], y: Iterable[object] | None = None) -> list[Any]:
        """`fit`, then `predict` on the same texts, encoding each of them once."""
        return self._fit_predict(texts, y, distil=True)

    def save(self, path: str | os.PathLike[str], *, with_encoder: bool = False) -> None:
        """Write the fitted model to a folder, which `sortal.load` opens.

        `with_encoder` puts the encoder's weights inside, so that it never needs a network.
        """
        check_is_fitted(self)
        self._check_running_options()
        now = {name: self._saved_options()[name] for name in ("speed", "min_confidence")}
        model = replace(self._model, options=self._model.options | now)
        if with_encoder:
            model = replace(model, encoder=with_files(model.encoder))
        save_model(model, Path(path))

    # What each kind of estimator supplies.

    def _check(self, labels: list[Label]) -> None:
        """Refuse labels or options that cannot work, before any text is read."""
        raise NotImplementedError

    def _learn(self, fitting: Fitting) -> Learned:
        raise NotImplementedError

    # The package's own ways in.

    def _fit_predict(self, texts: Iterable[object], y: Any, *, distil: bool) -> list[Any]:
        rows = list(each(texts))
        embedder = self._fit(rows, y, distil=distil)
        return [labels for results in self._results(rows, embedder) for labels in results.labels]

    def _fit(
        self,
        texts: Iterable[object],
        y: Iterable[object] | None = None,
        *,
        distil: bool = True,
        earlier: Model | None = None,
        embedder: Embedder | None = None,
    ) -> Embedder:
        """Returns the embedder, which holds the texts' vectors. A failed fit changes nothing.

        A model that will not be saved or run fast can do without `distil`.
        """
        labels = gather(self.labels)
        self._check_running_options()
        check_whole_number(self.seed, "--seed", 0)
        self._check(labels)
        columns = carried_columns(earlier, labels) if earlier else []
        pairs = examples(labels, multi_label=self._MODEL.SEVERAL)
        if y is not None:
            texts = list(each(texts))
            pairs += given(texts, y, labels, multi_label=self._MODEL.SEVERAL)
        spec = earlier.encoder if earlier else self._resolve_encoder()
        embedder = embedder.of(spec) if embedder else self._embedder(spec)
        corpus = None if self.corpus is None else Corpus(Path(self.corpus), spec)
        cleaning, sample = fitting_sample(
            texts, labels, clean=self.clean, seed=int(self.seed), earlier=earlier
        )
        with self._bounded():
            head, embedder, pseudo = self._learn(Fitting(labels, sample, embedder, corpus))
            collection = Collection.of(embedder.hold(sample).vectors, embedder.background())
            options = self._saved_options()
            model = self._MODEL(options, labels, embedder.spec, head, collection, cleaning)
            model = teach(carried(earlier, model, columns) if earlier else model, pairs, embedder)
            embedder = embedder.of(model.encoder)
            if distil or self.speed != "exact":
                model = distilled(model, sample, embedder)
        self._settle(model)
        self.pseudo_labelled_ = pseudo
        return embedder

    def _settle(self, model: Model) -> Self:
        self._model = model
        self.classes_ = np.array(sorted(model.keys), object)
        return self

    def _predictor(self, embedder: Embedder | None = None) -> Predictor:
        check_is_fitted(self)
        self._check_running_options()
        embedder = embedder or self._embedder(self._model.encoder)
        return Predictor(self._model, embedder, self.speed, self.min_confidence)

    def _results(
        self, texts: Iterable[object], embedder: Embedder | None = None
    ) -> Iterator[Results]:
        """`embedder` is that of a fit on these same texts."""
        predictor, tally = self._predictor(embedder), Tally()
        total = len(texts) if hasattr(texts, "__len__") else None  # type: ignore[arg-type]
        with self._bounded(), progress("Sorting", total, "texts") as bar:
            for results in map(predictor, predictor.chunks(texts)):
                tally.add(results.counts, results.probes)
                bar.update(len(results.texts))
                yield results
        tally.notify(self._model, new_texts=embedder is None)

    def _check_running_options(self) -> None:
        check_choice(self.speed, "--speed", SPEEDS)
        if self.min_confidence is not None:
            check_fraction(self.min_confidence, "--min-confidence")

    def _saved_options(self) -> dict[str, Any]:
        def plain(value: object) -> object:
            value = value.item() if isinstance(value, np.generic) else value
            return os.fspath(value) if isinstance(value, os.PathLike) else value

        return {
            f.name: plain(getattr(self, f.name)) for f in fields(self) if f.name not in _UNSAVED
        }

    def _resolve_encoder(self) -> EncoderSpec:
        if isinstance(self.encoder, EncoderSpec):  # the server resolves its own once
            return self.encoder
        if self.max_tokens is not None:
            check_whole_number(self.max_tokens, "--max-tokens", 1)
        return resolve(
            self.encoder, precision=self.precision, prompt=self.prompt, max_tokens=self.max_tokens
        )

    def _embedder(self, spec: EncoderSpec) -> Embedder:
        threads = usable_threads(self.threads)
        return Embedder(spec, threads=threads, cache=self.cache, device=self.device)

    def _bounded(self) -> AbstractContextManager[Any]:
        """Holds the numerical libraries' own pools to `threads`."""
        if self.threads is None:
            return nullcontext()
        limits: AbstractContextManager[Any] = threadpool_limits(usable_threads(self.threads))
        return limits

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.target_tags.required = False
        return tags
