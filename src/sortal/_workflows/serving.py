"""What the server asks of the library."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sortal._engines.teachers import is_url
from sortal._estimators.base import (
    Estimator,
    fitted_predictor,
    model_of,
    predictor_for,
    predictor_of,
)
from sortal._estimators.loading import load_one
from sortal._estimators.pipeline import Pipeline, in_short_steps
from sortal._model.predictor import Batch, Predictor
from sortal._workflows.options import open_embedder
from sortal._workflows.sorting import Added

__all__ = ["Estimator", "Outcome", "Service"]

# A label that is less sure than this counts as doubtful. A half would be too low, since the better
# of two labels never falls below it.
DOUBTFUL = 0.7

Record = dict[str, Any]


class Outcome(NamedTuple):
    """What the loaded model made of one text."""

    labels: list[str]
    confidence: list[float]
    is_doubtful: bool


class Service:
    """Answers requests, from any number of threads. It caches nothing of their texts."""

    def __init__(
        self,
        saved: Path | None,
        options: dict[str, Any],
        deciding: dict[str, Any],
        asking: dict[str, Any],
        *,
        own_encoder: bool,
    ) -> None:
        """`options` choose the encoder and the machine, and `asking` the teacher, if there is one.

        `deciding` has the speed and the least confidence, where those of the `saved` model change.
        With `own_encoder`, labels that come in a request use the model's encoder. A fault in an
        encoder stops the start here, and not the first request.
        """
        machine = {name: options[name] for name in ("threads", "device", "cache")}
        uncached = machine | {"cache": False}
        model = load_one(saved, **deciding, **asking, **uncached) if saved else None
        embedder = open_embedder(
            options, model_of(model).encoder if model and own_encoder else None
        )
        if not (model and own_encoder):
            embedder.background()
        self._loaded = model and predictor_of(model)
        if self._loaded:
            self._loaded.batch(["Getting ready."])
        self.options: dict[str, Any] = machine | {"encoder": embedder.spec, "teacher": "none"}
        self.endpoint = asking if is_url(asking.get("teacher")) else None
        self.model, self.threads = model, embedder.threads
        self.labels = self._loaded.classes if self._loaded else []
        self.observers: list[Callable[[Outcome], None]] = []
        self._for_requests: dict[str, Any] = self.options | asking | {"cache": False}
        self.zero_shot = Pipeline(self._for_requests, {}, model, self._watch)

    def predict(self, texts: list[str | None], **shown: Any) -> list[Record]:
        """With the loaded model."""
        assert self.model
        assert self._loaded
        predictor = predictor_for(self.model, texts, self._loaded.embedder)
        return _records(predictor, texts, self._watch, **shown)

    def fit_predict(
        self, kind: type[Estimator], labels: list[Any], texts: list[str | None], **shown: Any
    ) -> list[Record]:
        predictor = fitted_predictor(kind(labels, **self._for_requests), texts)
        return _records(predictor, texts, lambda batch: None, **shown)

    def _watch(self, batch: Batch) -> None:
        assert self._loaded
        found, as_list = batch.predictions, self._loaded.model.rule.as_list
        for labels, confidence in zip(found.labels, found.confidence, strict=True):
            if confidence is not None:  # there was something to read
                is_doubtful = labels is None or min(as_list(confidence), default=1) < DOUBTFUL
                for observe in self.observers:
                    observe(Outcome(as_list(labels), as_list(confidence), is_doubtful))


def _records(
    predictor: Predictor,
    texts: list[str | None],
    watch: Callable[[Batch], None],
    *,
    min_confidence: float | None,
    scores: bool,
) -> list[Record]:
    """One for each text, with the command's columns."""
    if min_confidence is not None:
        predictor = replace(predictor, min_confidence=min_confidence)
    model = predictor.model
    added = Added(model.rule, scores=scores, sentiment=model.sentiment is not None)
    own, records = [name for name in added.names if not name.startswith("score:")], []
    for _, batch in in_short_steps(predictor, texts):
        watch(batch)
        for cells in zip(*added.columns(batch), strict=True):
            records.append(dict(zip(own, cells, strict=False)))
            if scores:
                records[-1]["scores"] = dict(zip(predictor.classes, cells[len(own) :], strict=True))
    return records
