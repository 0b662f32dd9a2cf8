"""Opening a saved model."""

import os
from pathlib import Path

from sortal._classifier import Classifier
from sortal._messages import InputError
from sortal._store import damaged_model, read_model


def load(
    path: str | os.PathLike[str], *, threads: int | None = None, cache: bool = True
) -> Classifier:
    """Open a model that `save` or `--save` wrote. Nothing in it is run as code."""
    stored = read_model(Path(path))
    if (kind := stored.manifest.get("kind")) != Classifier._KIND:
        raise InputError(f"The model {path} is of the unknown kind {kind!r}. Upgrade Sortal.")
    try:
        return Classifier._restored(stored, threads=threads, cache=cache)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged_model(Path(path), f"its manifest has been altered ({error})") from error
