"""Opening a saved model."""

import os
from dataclasses import replace
from pathlib import Path

from sortal._estimators.base import NAMED_TEACHERS
from sortal._estimators.classifier import Classifier
from sortal._estimators.tagger import Tagger
from sortal._io.messages import InputError
from sortal._model.store import load_model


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
    kind, spec = Tagger if model.rule.multi_label else Classifier, model.encoder
    estimator = kind(
        model.labels,
        teacher="none",
        encoder=spec.id,
        prompt=spec.prompt,
        max_tokens=spec.max_tokens,
        precision=spec.precision,
        device=device,
        threads=threads,
        cache=cache,
    )
    defaults = estimator._options()  # for the options that came after the model was saved
    options = defaults | model.options
    if options.keys() != defaults.keys() or options["teacher"] not in NAMED_TEACHERS:
        raise InputError(f"The model {path} has an option that it cannot have. Upgrade Sortal.")
    given = {"speed": speed, "min_confidence": min_confidence}
    estimator.set_params(**options | {k: v for k, v in given.items() if v is not None})
    return estimator._settle(replace(model, options=options))
