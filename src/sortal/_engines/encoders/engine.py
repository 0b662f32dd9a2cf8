"""The built-in engine: transformers on onnxruntime.

Each call into the runtime runs on one thread, and a pool makes one call a core. Nothing is padded.
Unless the encoder is calibrated, int8 takes its scale from the whole input, so a call then has one
text, whose vector would otherwise depend on its neighbours.
"""

import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from sortal._engines.encoders.architectures import (
    ARCHITECTURES,
    GRAPH_VERSION,
    build_graph,
    most_tokens,
)
from sortal._engines.encoders.batches import (
    BATCH_TOKENS,
    JOINED_BATCHES,
    Batch,
    batch_by_length,
    join_batches,
)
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


class _Loaded(NamedTuple):
    tokenizer: Tokenizer
    token_embeddings: NDArray[Any]
    session: Any


class _Pooled(NamedTuple):
    """One text's result."""

    vector: Vectors
    middle: NDArray[np.float16] | None


@functools.lru_cache(maxsize=3)
def _load(spec: EncoderSpec, bits: int, calibration: Path | None, stamp: object) -> _Loaded:
    """It is shared by the whole process, until a change to its folder gives another `stamp`."""
    folder = folder_of(spec)
    weights = Weights(folder / WEIGHTS)
    config = read_settings(folder, "config.json")
    if config.get("model_type") not in ARCHITECTURES:
        raise damaged(folder / "config.json")
    tokenizer = read_tokenizer(folder)
    tokenizer.enable_truncation(min(spec.max_tokens, most_tokens(config)))
    key = ("graph", GRAPH_VERSION, spec.revision, bits, bool(calibration), config)
    graph = cached_graph(key, lambda: build_graph(weights, config, bits, calibration))
    table = weights.table(ARCHITECTURES[config["model_type"]].table)
    return _Loaded(tokenizer, table, open_session(graph))


class OnnxEncoder:
    def __init__(self, spec: EncoderSpec, threads: int, stamp: object) -> None:
        self._spec = spec
        self._threads = threads
        self._stamp = stamp
        self._bits = weight_bits(spec.precision)
        is_calibrated = spec.calibrated and self._bits != 32
        self._calibration = calibration_of(spec.revision) if is_calibrated else None

    def encode(self, texts: Sequence[str]) -> Encoded:
        model = _load(self._spec, self._bits, self._calibration, self._stamp)
        max_characters = self._spec.max_tokens * CHARACTERS_PER_TOKEN
        truncated = []

        def tokenize() -> Iterator[list[int]]:
            for text in texts:
                tokens = model.tokenizer.encode(self._spec.prompt + text[:max_characters])
                truncated.append(bool(tokens.overflowing) or len(text) > max_characters)
                yield tokens.ids

        max_tokens = BATCH_TOKENS if self._calibration else 0
        calls = join_batches(batch_by_length(tokenize(), max_tokens), max_tokens)
        # This thread tokenizes while the pool encodes. A pool for each use leaves no thread behind
        # to trouble a fork.
        by_position: dict[int, _Pooled] = {}
        with ThreadPoolExecutor(self._threads) as pool:
            each = pool.map if len(texts) > 1 else map  # one text is not worth starting a thread
            for found in each(functools.partial(self._run, model), calls):
                by_position |= found
        rows = [by_position[position] for position in range(len(texts))]
        middle = [row.middle for row in rows if row.middle is not None]
        vectors = np.stack([row.vector for row in rows])
        return Encoded(vectors, np.array(truncated), np.stack(middle) if middle else None)

    def _run(self, model: _Loaded, batches: list[Batch]) -> dict[int, _Pooled]:
        """One call, by each text's position."""
        ids = [np.array(list(batch.values())) for batch in batches]
        inputs = {}
        if self._calibration:
            ids += [np.zeros((1, 1), np.int64)] * (JOINED_BATCHES - len(ids))  # a token fills a gap
            inputs["shapes"] = np.array([batch.shape for batch in ids], np.int64)
            inputs["positions"] = np.concatenate([np.indices(x.shape)[1] for x in ids], axis=None)
        embeddings = model.token_embeddings[np.concatenate(ids, axis=None)]
        inputs["tokens"] = embeddings[None].astype(np.float32, copy=False)
        last, *inner = (states[0] for states in model.session.run(None, inputs))

        pooled = {}
        start = 0
        for position, tokens in (item for batch in batches for item in batch.items()):
            own = slice(start, start + len(tokens))
            vector = _pool(last[own, : self._spec.width], self._spec.method)
            middle = pool_middle([layer[own] for layer in inner]) if inner else None
            pooled[position] = _Pooled(vector, middle)
            start = own.stop
        return pooled


def _pool(states: Vectors, pooling: str) -> Vectors:
    if pooling == "cls":
        vector = states[0]
    elif pooling == "max":
        vector = states.max(axis=0)
    else:
        vector = states.mean(axis=0)
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
