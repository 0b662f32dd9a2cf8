"""The plain baseline: the cosine between a text and each label's bare name."""

import numpy as np

from sortal._methods.catch_all import nearness_to_names
from sortal._methods.evidence import Evidence
from sortal._methods.head import Head, Linear

# Cosines spread very differently from one encoder to the next, so the temperature is this
# fraction of how far general text lies from its own mean.
_TEMPERATURE = 0.025


def fit_similarity(evidence: Evidence) -> Head:
    labels, background = evidence.labels, evidence.background
    cosine = Linear(np.zeros_like(labels[0]), labels, np.zeros_like(labels[:, 0]))
    spread = float(np.linalg.norm(background - background.mean(axis=0), axis=1).mean())
    if evidence.blank is None:
        return Head(cosine, _TEMPERATURE * spread)
    near = nearness_to_names(evidence)
    scale = spread / 2  # from centred cosines to plain ones
    nearness = Linear(near.centre, scale * near.weights, scale * near.biases)
    return Head(cosine, _TEMPERATURE * spread, nearness)
