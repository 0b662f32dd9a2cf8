"""A model's student, run as an encoder."""

import functools
from collections.abc import Sequence

import numpy as np

from sortal._engines.encoders import Encoded, EncoderSpec
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._methods.head import Floats
from sortal._methods.student import Student


@functools.lru_cache(maxsize=1)
def _table(spec: EncoderSpec, student: Student) -> Floats:
    """Building it takes as long as scoring thousands of texts, so it is kept between calls."""
    return student.table(lexicon_of(spec).embeddings())


class StudentEncoder:
    def __init__(self, spec: EncoderSpec, student: Student) -> None:
        self._lexicon, self._student = lexicon_of(spec), student
        self._table = _table(spec, student)

    def encode(self, texts: Sequence[str]) -> Encoded:
        counts, truncated = self._lexicon.counts(texts)
        return Encoded(
            np.asarray(self._student.vectors(counts, self._table), np.float32), truncated
        )
