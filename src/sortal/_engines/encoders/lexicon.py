"""An encoder's tokens and their input embeddings, which are all of it that the student uses."""

import functools
import re
import zlib
from array import array
from collections.abc import Iterable, Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from sortal._engines.encoders.families import FAMILIES
from sortal._engines.encoders.files import read_tokenizer
from sortal._engines.encoders.hub import WEIGHTS, folder_of
from sortal._engines.encoders.protocol import EncoderSpec, Vectors
from sortal._engines.encoders.static import static_folder, static_table
from sortal._engines.encoders.weights import Weights
from sortal._methods.head import Sparse

_HASHED_TOKENS = 1 << 15  # an encoder with no tokenizer.json has its words hashed into this many
_MAX_REMEMBERED_WORDS = 400_000  # which take about 60 MB
_MAX_REMEMBERED_LENGTH = 39  # characters: a longer word is a link or a code, and seldom recurs
_LONGEST_WORD = 1000  # characters of a word that are read
_TOKEN_BYTES = 4  # int32
_SPACES = ("", "\u0120", "\u2581")  # as WordPiece, byte-level BPE and SentencePiece write one
# What BERT, ModernBERT, Qwen and its like, GPT-2 and T5 call their token embeddings.
_TABLE = re.compile(r"\b(word_embeddings|tok_embeddings|embed_tokens|wte|shared)\.weight$")


class Lexicon(dict[str, bytes]):
    """Each word's tokens, as int32. Most words recur, so this is much faster than tokenizing."""

    def __init__(self, spec: EncoderSpec) -> None:
        self._most_tokens = spec.max_tokens
        self._tokenizer = None
        if spec.pooling not in FAMILIES:
            folder = folder_of(spec)
            static = static_folder(folder)
            self._folder = static or folder
            self._is_static = bool(static)
            if (self._folder / "tokenizer.json").is_file():
                self._tokenizer = read_tokenizer(self._folder)
        self.size = self._tokenizer.get_vocab_size() if self._tokenizer else _HASHED_TOKENS

    def __missing__(self, word: str) -> bytes:
        if self._tokenizer:
            ids = self._tokenizer.encode(f" {word[:_LONGEST_WORD]}", add_special_tokens=False).ids
        else:
            ids = [zlib.crc32(word.casefold().strip(".,!?").encode()) % _HASHED_TOKENS]
        if len(self) >= _MAX_REMEMBERED_WORDS:
            self.clear()
        tokens = array("i", ids).tobytes()
        if len(word) <= _MAX_REMEMBERED_LENGTH:
            self[word] = tokens
        return tokens

    def counts(self, texts: Sequence[str]) -> tuple[Sparse, NDArray[np.bool_]]:
        """A 1 for each use of a token in a text, and whether the text ran past the limit."""
        most = self._most_tokens
        # One word more than the limit is enough to show that a text runs past it.
        words = (text.split(" ", most + 1)[: most + 1] for text in texts)
        whole = [b"".join(map(self.__getitem__, each)) for each in words]
        lengths = np.fromiter(map(len, whole), np.int32, len(whole)) // _TOKEN_BYTES
        joined = b"".join([tokens[: _TOKEN_BYTES * most] for tokens in whole])
        ids = np.frombuffer(joined, np.int32).copy()
        starts = np.concatenate([[0], np.minimum(lengths, most).cumsum()]).astype(np.int32)
        table = scipy.sparse.csr_array(
            (np.ones(len(ids), np.float32), ids, starts), (len(texts), self.size)
        )
        return table, lengths > most

    def ids_of(self, words: Iterable[str]) -> list[int]:
        """The tokens that are one of these words, with or without a capital or a space before."""
        if not self._tokenizer:
            return []
        forms = [form for word in words for form in (word, word.capitalize())]
        found = (self._tokenizer.token_to_id(space + form) for form in forms for space in _SPACES)
        return [token for token in found if token is not None]

    def embeddings(self) -> Vectors:
        """A centred unit row for each token. They have no width if the encoder has none."""
        table = self._read_table() if self._tokenizer else None
        if table is None:
            return np.zeros((self.size, 0), np.float32)
        table = np.pad(table[: self.size], [(0, max(0, self.size - len(table))), (0, 0)])
        table -= table.mean(axis=0)
        table /= np.sqrt(np.einsum("ij,ij->i", table, table))[:, None] + 1e-9
        return table

    def _read_table(self) -> Vectors | None:
        if self._is_static and (self._folder / WEIGHTS).is_file():
            return static_table(self._folder)
        for weights in map(Weights, sorted(self._folder.glob("model*.safetensors"))):
            for name in filter(_TABLE.search, weights.names):
                return weights(name)
        return None


def lexicon_of(spec: EncoderSpec) -> Lexicon:
    return _load_lexicon(spec, spec.files and spec.files.folder)


@functools.lru_cache(maxsize=2)
def _load_lexicon(spec: EncoderSpec, place: object) -> Lexicon:
    """Two specs are equal wherever their files are, and the first one's may have gone."""
    return Lexicon(spec)
