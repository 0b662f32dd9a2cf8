"""Methods that Sortal is compared with, and does not offer."""

import numpy as np
from joblib import cpu_count
from sklearn.linear_model import LogisticRegression

from sortal._engines.corpus import Corpus
from sortal._engines.embedder import Embedder
from sortal._engines.encoders import resolve
from sortal._estimators.fitting import Fitting
from sortal._io.defaults import ENCODER
from sortal._methods.head import unit
from sortal._text.cleaning import message
from sortal._text.labels import gather
from sortal._text.texts import MAX_CHARACTERS, as_text

TEMPLATES = [
    "{}",
    "This text is about {}.",
    "This is {}.",
    "Topic: {}",
    "It is related to {}.",
    "An example of {}.",
]


def embedder(encoder=ENCODER, precision="int8", cache=True):
    spec = resolve(encoder, precision=precision, prompt=None, max_tokens=None)
    return Embedder(spec, threads=cpu_count(), cache=cache)


def cleaned(texts):
    return [as_text(message(text, MAX_CHARACTERS)) or "-" for text in texts]


def evidence(data, corpus=None):
    """What Sortal's methods are given for this set."""
    own = embedder()
    index = corpus and Corpus(corpus, own.spec)
    return Fitting(gather(data.labels), cleaned(data.texts), own, index).evidence()


def linear_head():
    """For centred unit vectors."""
    return LogisticRegression(C=10, max_iter=300)


def vectors(texts, encoder=ENCODER, precision="int8", cache=True):
    """The vectors that Sortal's defaults give these texts."""
    return embedder(encoder, precision, cache).encode(cleaned(texts)).vectors


def templates(texts, names):
    """The nearest label, where a label's vector is the mean over six phrasings."""
    phrased = vectors([form.format(name) for name in names for form in TEMPLATES])
    labels = unit(phrased.reshape(len(names), len(TEMPLATES), -1).mean(axis=1))
    return [names[best] for best in np.argmax(vectors(texts) @ labels.T, axis=1)]
