"""A model's student, run as an encoder."""

import functools
import hashlib
from collections.abc import Sequence
from weakref import WeakValueDictionary

import numpy as np

from sortal._engines.encoders import Encoded, EncoderSpec
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._methods.head import Floats
from sortal._methods.student import Student

# Those that are in use. Questions about one column have equal students, which share one table.
_tables: WeakValueDictionary[tuple[EncoderSpec, bytes], Floats] = WeakValueDictionary()


@functools.lru_cache(maxsize=1)
def _build_table(spec: EncoderSpec, student: Student) -> Floats:
    """Building it takes as long as scoring thousands of texts, so it is kept between calls."""
    content = hashlib.sha256()
    for array in (student.tokens, student.rows, student.mapping):
        content.update(array.tobytes())
    key = (spec, content.digest())
    table = _tables.get(key)
    if table is None:
        table = _tables[key] = student.table(lexicon_of(spec).embeddings())
    return table


class StudentEncoder:
    def __init__(self, spec: EncoderSpec, student: Student) -> None:
        self._lexicon = lexicon_of(spec)
        self._student = student
        self._table = _build_table(spec, student)

    def encode(self, texts: Sequence[str]) -> Encoded:
        counts, truncated = self._lexicon.counts(texts)
        return Encoded(
            np.asarray(self._student.vectors(counts, self._table), np.float32), truncated
        )
