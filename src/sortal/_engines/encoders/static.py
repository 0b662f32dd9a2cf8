"""Static encoders, such as model2vec's: a text's vector is the mean of its tokens' rows."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from sortal._engines.encoders.files import damaged, read_settings, read_tokenizer
from sortal._engines.encoders.hub import WEIGHTS, folder_of
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN, Encoded, EncoderSpec, Vectors
from sortal._engines.encoders.weights import Weights

# What each library calls the table.
_MODEL2VEC = "embeddings"
_SENTENCE_TRANSFORMERS = "embedding.weight"


def static_folder(folder: Path) -> Path | None:
    """Where an encoder keeps its table and tokenizer, if it is a static one."""
    modules = read_settings(folder, "modules.json", [])
    if modules:
        is_static = modules[0]["type"].endswith(".StaticEmbedding")
        return folder / modules[0]["path"] if is_static else None
    has_table = (folder / WEIGHTS).is_file() and _MODEL2VEC in Weights(folder / WEIGHTS)
    return folder if has_table else None


def static_table(folder: Path) -> Vectors:
    """A row for each token."""
    weights = Weights(folder / WEIGHTS)
    if _SENTENCE_TRANSFORMERS in weights:
        return weights(_SENTENCE_TRANSFORMERS)
    if _MODEL2VEC not in weights:
        raise damaged(folder / WEIGHTS)
    table = weights(_MODEL2VEC)
    if "mapping" in weights:  # tokens share rows, to make the file smaller
        table = table[weights("mapping").astype(np.intp)]
    return table * weights("weights")[:, None] if "weights" in weights else table


@functools.lru_cache(maxsize=2)
def _load(spec: EncoderSpec, stamp: object) -> tuple[Tokenizer, Vectors]:
    folder = folder_of(spec)
    folder = static_folder(folder) or folder
    tokenizer = read_tokenizer(folder)
    table = static_table(folder)
    tokenizer.enable_truncation(spec.max_tokens)
    if _MODEL2VEC in Weights(folder / WEIGHTS):  # which leaves unknown tokens out
        model = read_settings(folder, "tokenizer.json")["model"]
        unknown = model.get("unk_id", tokenizer.token_to_id(model.get("unk_token") or ""))
        if unknown is not None:
            table[unknown] = 0
    return tokenizer, table[:, : spec.width]


class StaticEncoder:
    def __init__(self, spec: EncoderSpec, stamp: object) -> None:
        self._spec = spec
        self._stamp = stamp

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        tokenizer, table = _load(spec, self._stamp)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN
        vectors = np.empty((len(texts), table.shape[1]), np.float32)
        truncated = np.empty(len(texts), bool)
        for row, text in enumerate(texts):
            tokens = tokenizer.encode(spec.prompt + text[:clip], add_special_tokens=False)
            vectors[row] = table[tokens.ids].sum(axis=0)
            truncated[row] = bool(tokens.overflowing) or len(text) > clip
        # A text with no known token stays at zero, as it does in model2vec.
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return Encoded(vectors, truncated)
