"""The built-in engine: BERT encoders on onnxruntime.

Each call into the runtime encodes one text on one thread, and a pool makes one call a core.
Dynamic int8 takes its scale from the whole input, so in a batch a text's vector would depend
on its neighbours.
"""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from sortal._engines.encoders.hub import WEIGHTS, folder_of
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN, Encoded, EncoderSpec, Vectors
from sortal._engines.encoders.runtime import cached_graph, open_session, weight_bits
from sortal._engines.encoders.settings import read_settings, read_tokenizer
from sortal._engines.encoders.weights import Weights

_GRAPH_VERSION = 1  # raise it with any change to graph.py, so that cached graphs are rebuilt


@functools.lru_cache(maxsize=3)
def _load(spec: EncoderSpec, bits: int) -> tuple[Tokenizer, Vectors, Any]:
    """An encoder's tokenizer, token embeddings and session, shared by the whole process."""
    folder = folder_of(spec)
    tokenizer = read_tokenizer(folder)
    tokenizer.enable_truncation(spec.max_tokens)
    weights, config = Weights(folder / WEIGHTS), read_settings(folder, "config.json")

    def build() -> bytes:
        from sortal._engines.encoders.graph import build_graph  # onnx is slow to import

        return build_graph(weights, config, bits)

    graph = cached_graph(("graph", _GRAPH_VERSION, spec.revision, bits, config), build)
    return tokenizer, weights("embeddings.word_embeddings.weight"), open_session(graph)


class OnnxEncoder:
    def __init__(self, spec: EncoderSpec, threads: int) -> None:
        self._spec, self._threads = spec, threads
        self._bits = weight_bits(spec.precision)

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        tokenizer, table, session = _load(spec, self._bits)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN

        def encode_one(text: str) -> tuple[Vectors, bool]:
            tokens = tokenizer.encode(spec.prompt + text[:clip])
            states = session.run(None, {"tokens": table[tokens.ids][None]})[0][0]
            return _pool(states, spec.pooling), bool(tokens.overflowing) or len(text) > clip

        # A pool for each call leaves no thread behind to trouble a fork.
        with ThreadPoolExecutor(self._threads) as pool:
            vectors, truncated = zip(*pool.map(encode_one, texts), strict=True)
        return Encoded(np.stack(vectors), np.array(truncated))


def _pool(states: Vectors, pooling: str) -> Vectors:
    if pooling == "cls":
        vector = states[0]
    else:
        vector = states.max(axis=0) if pooling == "max" else states.mean(axis=0)
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
