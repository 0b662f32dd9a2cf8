"""The Universal Sentence Encoder (Cer et al. 2018): a TensorFlow SavedModel that takes strings."""

import os
from pathlib import Path

import numpy as np

from sortal._engines.encoders.families.family import Embed, Family
from sortal._engines.encoders.protocol import Vectors
from sortal._io.messages import needing


def _load(graph: Path, _: Path) -> Embed:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    with needing("use", "The Universal Sentence Encoder"):
        import tensorflow
    try:
        model = tensorflow.saved_model.load(str(graph.parent))
        (_width,) = model([""])[0].shape
    except Exception as error:  # TensorFlow lets through whatever a broken file causes
        raise ValueError("it is not a SavedModel that turns strings into vectors") from error

    def embed(text: str, most: int) -> tuple[Vectors, bool]:
        words = text.split()
        return np.asarray(model([" ".join(words[:most])])[0]), len(words) > most

    return embed


FAMILY = Family(
    ("saved_model.pb", "variables/variables.index"),
    "version 4 of universal-sentence-encoder, unpacked, from Google at kaggle.com/models",
    _load,
)
