"""Opening a saved model."""

import os
from pathlib import Path

from sortal._estimators.classifier import Classifier
from sortal._estimators.tagger import Tagger
from sortal._model.saving import load_model
from sortal._model.store import damaged_model


def load(
    path: str | os.PathLike[str],
    *,
    speed: str | None = None,
    min_confidence: float | None = None,
    device: str = "cpu",
    threads: int | None = None,
    cache: bool = True,
) -> Classifier | Tagger:
    """Open a model that `save` or `--save` wrote. Nothing in it is run as code.

    `speed` and `min_confidence` default to those that it was saved with.
    """
    model = load_model(Path(path))
    kind, spec = Tagger if model.SEVERAL else Classifier, model.encoder
    estimator = kind(
        model.labels,
        encoder=spec.id,
        prompt=spec.prompt,
        max_tokens=spec.max_tokens,
        precision=spec.precision,
        device=device,
        threads=threads,
        cache=cache,
    )
    # An option that a later release adds keeps its default.
    defaults = estimator._saved_options()
    if unknown := model.options.keys() - defaults.keys():
        raise damaged_model(Path(path), f"it has the unknown option {min(unknown)!r}")
    model.options.update(defaults | model.options)
    given = {"speed": speed, "min_confidence": min_confidence}
    estimator.set_params(**model.options | {k: v for k, v in given.items() if v is not None})
    return estimator._settle(model)
