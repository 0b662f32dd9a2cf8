"""Any encoder, behind the cache."""

import struct
from collections.abc import Sequence

import numpy as np

from sortal._engines.cache import Store, key_digest
from sortal._engines.encoders.protocol import Encoded, Encoder, Vectors

MAX_VECTORS = 300_000  # about 1 GB at the default encoder's width; the oldest go first
_LAYOUT = 2  # raise it with any change to what a row holds
# A row starts with whether its text was cut, and the width of its vector. The vector follows, and
# then the middle layers, if there are any.
_HEADER = struct.Struct("<?xxxI")


class CachedEncoder:
    """Encodes only the texts that it has not met. It keeps their digests, never the texts."""

    def __init__(self, encoder: Encoder, settings: object) -> None:
        self._encoder = encoder
        self._settings = key_digest((_LAYOUT, settings))
        self._store = Store("vectors", MAX_VECTORS)

    def encode(self, texts: Sequence[str]) -> Encoded:
        keys = [key_digest((self._settings, text)) for text in texts]
        rows = self._store.read(keys)
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in rows}
        if missing:
            fresh = self._encoder.encode(list(missing.values()))
            new_rows = {key: _pack(fresh, at) for at, key in enumerate(missing)}
            self._store.write(new_rows)
            rows |= new_rows
        return _unpack([rows[key] for key in keys])


def _pack(encoded: Encoded, at: int) -> bytes:
    vector: Vectors = encoded.vectors[at].astype(np.float32)
    middle: bytes = b"" if encoded.middle is None else encoded.middle[at].tobytes()
    return _HEADER.pack(bool(encoded.truncated[at]), len(vector)) + vector.tobytes() + middle


def _unpack(rows: Sequence[bytes]) -> Encoded:
    _, width = _HEADER.unpack_from(rows[0])
    table = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
    end = _HEADER.size + 4 * width
    vectors = table[:, _HEADER.size : end].copy().view(np.float32)
    middle = table[:, end:].copy().view(np.float16) if table.shape[1] > end else None
    return Encoded(vectors, table[:, 0] > 0, middle)
