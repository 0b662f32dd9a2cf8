"""What the server asks of the library."""

from dataclasses import replace
from typing import Any

from sortal._estimators.base import Estimator, fitted_predictor, model_of, predictor_of
from sortal._model.predictor import Predictor
from sortal._workflows.options import open_embedder
from sortal._workflows.sorting import Added

__all__ = ["Estimator", "Predictor", "fitted_predictor", "predictor_of", "ready", "results"]


def ready(model: Estimator | None, options: dict[str, Any], *, own_encoder: bool) -> dict[str, Any]:
    """The options for labels that come in a request, which use the model's encoder by default.

    A fault in an encoder stops the start here, and not the first request.
    """
    embedder = open_embedder(options, model_of(model).encoder if model and own_encoder else None)
    embedder.background()
    if model:
        model.predict(["Getting ready."])
    machine = {name: options[name] for name in ("threads", "device", "cache")}
    return machine | {"encoder": embedder.spec, "teacher": "none"}


def results(
    predictor: Predictor, texts: list[str | None], min_confidence: float | None, *, scores: bool
) -> list[dict[str, Any]]:
    """A record for each text, with the command's columns."""
    if min_confidence is not None:
        predictor = replace(predictor, min_confidence=min_confidence)
    added = Added(predictor.model.rule, scores=scores)
    own, records = [name for name in added.names if not name.startswith("score:")], []
    for batch in predictor.batches(texts):
        for cells in zip(*added.columns(batch), strict=True):
            records.append(dict(zip(own, cells, strict=False)))
            if scores:
                records[-1]["scores"] = dict(zip(predictor.classes, cells[len(own) :], strict=True))
    return records
