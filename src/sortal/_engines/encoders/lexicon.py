"""An encoder's tokens and their input embeddings, which are all of it that the student uses."""

import functools
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from scipy.sparse import csr_array

from sortal._engines.encoders.families import FAMILIES
from sortal._engines.encoders.hub import WEIGHTS, folder_of
from sortal._engines.encoders.protocol import EncoderSpec, Vectors
from sortal._engines.encoders.settings import read_tokenizer

_HASHED_TOKENS = 1 << 15  # an encoder with no tokenizer.json has its words hashed into this many
_MOST_WORDS, _LONGEST_WORD = 400_000, 1000  # that are remembered


class Lexicon(dict[str, bytes]):
    """Each word's tokens, as int32. Most words recur, so this is much faster than tokenizing."""

    def __init__(self, spec: EncoderSpec) -> None:
        self._most_tokens, self._tokenizer = spec.max_tokens, None
        if spec.pooling not in FAMILIES:
            self._folder = folder_of(spec)
            if (self._folder / "tokenizer.json").is_file():
                self._tokenizer = read_tokenizer(self._folder)
        self.size = self._tokenizer.get_vocab_size() if self._tokenizer else _HASHED_TOKENS

    def __missing__(self, word: str) -> bytes:
        if self._tokenizer:
            ids = self._tokenizer.encode(f" {word[:_LONGEST_WORD]}", add_special_tokens=False).ids
        else:
            ids = [zlib.crc32(word.casefold().strip(".,!?").encode()) % _HASHED_TOKENS]
        if len(self) >= _MOST_WORDS:
            self.clear()
        tokens = np.array(ids, np.int32).tobytes()
        if len(word) < 40:
            self[word] = tokens
        return tokens

    def counts(self, texts: Sequence[str]) -> tuple[csr_array, NDArray[np.bool_]]:
        """A 1 for each use of a token in a text, and whether the text ran past the limit."""
        most, tokens_of = self._most_tokens, self.__getitem__
        whole = [b"".join(map(tokens_of, text.split(" ", most + 1)[: most + 1])) for text in texts]
        lengths = np.fromiter(map(len, whole), np.int32, len(whole)) // 4
        ids = np.frombuffer(b"".join([tokens[: 4 * most] for tokens in whole]), np.int32).copy()
        starts = np.concatenate([[0], np.minimum(lengths, most).cumsum()]).astype(np.int32)
        table = csr_array((np.ones(len(ids), np.float32), ids, starts), (len(texts), self.size))
        return table, lengths > most

    def embeddings(self) -> Vectors:
        """A centred unit row for each token. They have no width if the encoder has none."""
        if self._tokenizer and (self._folder / WEIGHTS).is_file():
            with safe_open(self._folder / WEIGHTS, "np") as weights:
                for name in filter(lambda n: n.endswith("word_embeddings.weight"), weights.keys()):
                    if weights.get_slice(name).get_dtype() in ("F32", "F16"):
                        table = np.array(weights.get_tensor(name)[: self.size], np.float32)
                        table -= table.mean(axis=0)
                        table /= np.sqrt(np.einsum("ij,ij->i", table, table))[:, None] + 1e-9
                        return table
        return np.zeros((self.size, 0), np.float32)


@functools.lru_cache(maxsize=2)
def lexicon_of(spec: EncoderSpec) -> Lexicon:
    return Lexicon(spec)
