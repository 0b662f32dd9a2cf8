"""The built-in engine: transformers on onnxruntime.

Each call into the runtime runs on one thread, and a pool makes one call a core. A call has texts of
one length, so nothing is padded. Unless the encoder is calibrated, int8 takes its scale from the
whole input, so a call then has one text, whose vector would otherwise depend on its neighbours.
"""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from sortal._engines.encoders.architectures import (
    ARCHITECTURES,
    GRAPH_VERSION,
    build_graph,
    most_tokens,
)
from sortal._engines.encoders.batches import BATCH_TOKENS, Batch, batch_by_length
from sortal._engines.encoders.calibrations import calibration_of
from sortal._engines.encoders.files import damaged, read_settings, read_tokenizer
from sortal._engines.encoders.hub import WEIGHTS, folder_of
from sortal._engines.encoders.protocol import (
    CHARACTERS_PER_TOKEN,
    Encoded,
    EncoderSpec,
    Vectors,
    pool_middle,
)
from sortal._engines.encoders.runtime import cached_graph, open_session, weight_bits
from sortal._engines.encoders.weights import Weights


@functools.lru_cache(maxsize=3)
def _load(
    spec: EncoderSpec, bits: int, calibration: Path | None, stamp: object
) -> tuple[Tokenizer, NDArray[Any], Any]:
    """An encoder's tokenizer, token embeddings and session, shared by the whole process."""
    folder = folder_of(spec)
    weights, config = Weights(folder / WEIGHTS), read_settings(folder, "config.json")
    if config.get("model_type") not in ARCHITECTURES:
        raise damaged(folder / "config.json")
    tokenizer = read_tokenizer(folder)
    tokenizer.enable_truncation(min(spec.max_tokens, most_tokens(config)))
    key = ("graph", GRAPH_VERSION, spec.revision, bits, bool(calibration), config)
    graph = cached_graph(key, lambda: build_graph(weights, config, bits, calibration))
    table = weights.table(ARCHITECTURES[config["model_type"]].table)
    return tokenizer, table, open_session(graph)


class OnnxEncoder:
    def __init__(self, spec: EncoderSpec, threads: int, stamp: object) -> None:
        self._spec, self._threads, self._stamp = spec, threads, stamp
        self._bits = weight_bits(spec.precision)
        is_calibrated = spec.calibrated and self._bits != 32
        self._calibration = calibration_of(spec.revision) if is_calibrated else None

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        tokenizer, table, session = _load(spec, self._bits, self._calibration, self._stamp)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN
        vectors: dict[int, Vectors] = {}
        middle: dict[int, Any] = {}
        truncated = []

        def tokenized(text: str) -> list[int]:
            tokens = tokenizer.encode(spec.prompt + text[:clip])
            truncated.append(bool(tokens.overflowing) or len(text) > clip)
            return list(tokens.ids)

        def run(batch: Batch) -> None:
            embeddings = table[np.array(list(batch.values()))].astype(np.float32, copy=False)
            last, *inner = session.run(None, {"tokens": embeddings})
            for at, row in enumerate(batch):
                vectors[row] = _pool(last[at, :, : spec.width], spec.method)
                if inner:
                    middle[row] = pool_middle([layer[at] for layer in inner])

        # This thread tokenizes while the pool encodes. A pool for each use leaves no thread behind
        # to trouble a fork.
        batches = batch_by_length(map(tokenized, texts), BATCH_TOKENS if self._calibration else 0)
        with ThreadPoolExecutor(self._threads) as pool:
            each = pool.map if len(texts) > 1 else map  # one text is not worth starting a thread
            list(each(run, batches))
        rows = range(len(texts))
        return Encoded(
            np.stack([vectors[row] for row in rows]),
            np.array(truncated),
            np.stack([middle[row] for row in rows]) if middle else None,
        )


def _pool(states: Vectors, pooling: str) -> Vectors:
    if pooling == "cls":
        vector = states[0]
    else:
        vector = states.max(axis=0) if pooling == "max" else states.mean(axis=0)
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
