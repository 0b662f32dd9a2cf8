"""Any encoder, behind the cache."""

from collections.abc import Sequence

import numpy as np

from sortal._engines.cache import Store, key_digest
from sortal._engines.encoders.protocol import Encoded, Encoder

MAX_VECTORS = 500_000  # about 1 GB at the default encoder's width; the oldest go first


class CachedEncoder:
    """Encodes only the texts that it has not met. It keeps their digests, never the texts."""

    def __init__(self, encoder: Encoder, settings: object) -> None:
        self._encoder, self._settings = encoder, key_digest(settings)
        self._store = Store("vectors", MAX_VECTORS)

    def encode(self, texts: Sequence[str]) -> Encoded:
        keys = [key_digest((self._settings, text)) for text in texts]
        rows = self._store.read(keys)  # each is a vector, and last a 1 if its text was cut
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in rows}:
            fresh = np.column_stack(self._encoder.encode(list(missing.values())))
            new_rows = dict(zip(missing, map(bytes, fresh.astype(np.float32)), strict=True))
            self._store.write(new_rows)
            rows |= new_rows
        table = np.stack([np.frombuffer(rows[key], np.float32) for key in keys])
        return Encoded(table[:, :-1], table[:, -1] > 0)
