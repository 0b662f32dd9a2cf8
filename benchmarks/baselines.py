"""Methods that Sortal is compared with, and does not offer."""

import numpy as np
from joblib import cpu_count

from sortal._defaults import ENCODER
from sortal._encoders import open_encoder, resolve
from sortal._methods.head import unit
from sortal._texts import as_texts

TEMPLATES = [
    "{}",
    "This text is about {}.",
    "This is {}.",
    "Topic: {}",
    "It is related to {}.",
    "An example of {}.",
]


def vectors(texts, encoder=ENCODER, precision="int8", cache=True):
    """The vectors that Sortal's defaults give these texts."""
    spec = resolve(encoder, precision=precision, prompt=None, max_tokens=None)
    return open_encoder(spec, threads=cpu_count(), cache=cache).encode(as_texts(texts)).vectors


def templates(texts, names):
    """The nearest label, where a label's vector is the mean over six phrasings."""
    phrased = vectors([form.format(name) for name in names for form in TEMPLATES])
    labels = unit(phrased.reshape(len(names), len(TEMPLATES), -1).mean(axis=1))
    return [names[best] for best in np.argmax(vectors(texts) @ labels.T, axis=1)]
