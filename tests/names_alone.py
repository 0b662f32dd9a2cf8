"""The estimators with no teacher, for tests of what the names alone give."""

from functools import partial

import sortal

Classifier = partial(sortal.Classifier, teacher="none")
Tagger = partial(sortal.Tagger, teacher="none")
classify = partial(sortal.classify, teacher="none")
