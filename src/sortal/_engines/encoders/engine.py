"""The built-in engine: transformers on onnxruntime.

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

from sortal._engines.encoders.architectures import (
    ARCHITECTURES,
    GRAPH_VERSION,
    build_graph,
    most_tokens,
)
from sortal._engines.encoders.files import damaged, read_settings, read_tokenizer
from sortal._engines.encoders.hub import WEIGHTS, folder_of
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN, Encoded, EncoderSpec, Vectors
from sortal._engines.encoders.runtime import cached_graph, open_session, weight_bits
from sortal._engines.encoders.weights import Weights


@functools.lru_cache(maxsize=3)
def _load(spec: EncoderSpec, bits: int, stamp: object) -> tuple[Tokenizer, Vectors, Any]:
    """An encoder's tokenizer, token embeddings and session, shared by the whole process."""
    folder = folder_of(spec)
    weights, config = Weights(folder / WEIGHTS), read_settings(folder, "config.json")
    if config.get("model_type") not in ARCHITECTURES:
        raise damaged(folder / "config.json")
    tokenizer = read_tokenizer(folder)
    tokenizer.enable_truncation(min(spec.max_tokens, most_tokens(config)))
    key = ("graph", GRAPH_VERSION, spec.revision, bits, config)
    session = open_session(cached_graph(key, lambda: build_graph(weights, config, bits)))
    return tokenizer, weights(ARCHITECTURES[config["model_type"]].table), session


class OnnxEncoder:
    def __init__(self, spec: EncoderSpec, threads: int, stamp: object) -> None:
        self._spec, self._threads, self._stamp = spec, threads, stamp
        self._bits = weight_bits(spec.precision)

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        tokenizer, table, session = _load(spec, self._bits, self._stamp)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN

        def encode_one(text: str) -> tuple[Vectors, bool]:
            tokens = tokenizer.encode(spec.prompt + text[:clip])
            states = session.run(None, {"tokens": table[tokens.ids][None]})[0][0]
            vector = _pool(states[:, : spec.width], spec.method)
            return vector, bool(tokens.overflowing) or len(text) > clip

        # A pool for each call leaves no thread behind to trouble a fork.
        with ThreadPoolExecutor(self._threads) as pool:
            each = pool.map if len(texts) > 1 else map  # one text is not worth starting a thread
            vectors, truncated = zip(*each(encode_one, texts), strict=True)
        return Encoded(np.stack(vectors), np.array(truncated))


def _pool(states: Vectors, pooling: str) -> Vectors:
    if pooling == "cls":
        vector = states[0]
    else:
        vector = states.max(axis=0) if pooling == "max" else states.mean(axis=0)
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
