"""The built-in engine: BERT encoders on onnxruntime.

Each call into the runtime encodes one text on one thread, and a pool makes one call a core.
Dynamic int8 takes its scale from the whole input, so in a batch a text's vector would depend
on its neighbours.
"""

import functools
import os
import platform
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from sortal._engines.cache import read_blob, write_blob
from sortal._engines.encoders.hub import WEIGHTS, folder_of
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN, Encoded, EncoderSpec, Vectors
from sortal._engines.encoders.settings import read_settings, read_tokenizer

_GRAPH_VERSION = 1  # raise it with any change to graph.py, so that cached graphs are rebuilt


def weight_bits(precision: str) -> int:
    """On x86 without VNNI, products of full 8-bit weights overflow a 16-bit sum."""
    if precision == "fp32":
        return 32
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return 8
    cpu = Path("/proc/cpuinfo")
    return 8 if cpu.exists() and "vnni" in cpu.read_text() else 7


@functools.lru_cache(maxsize=2)
def _load(spec: EncoderSpec, bits: int) -> tuple[Tokenizer, Vectors, Any]:
    """An encoder's tokenizer, token embeddings and session, shared by the whole process."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller's program imported it first
    folder = folder_of(spec)
    tokenizer = read_tokenizer(folder)
    tokenizer.enable_truncation(spec.max_tokens)

    with safe_open(folder / WEIGHTS, "np") as weights:

        def weight(name: str) -> Vectors:
            return np.asarray(weights.get_tensor(name), np.float32)

        table = weight("embeddings.word_embeddings.weight")
        config = read_settings(folder, "config.json")
        key = ("graph", _GRAPH_VERSION, spec.revision, bits, config)
        if (graph := read_blob(key)) is None:
            from sortal._engines.encoders.graph import build_graph  # onnx is slow to import

            graph = build_graph(weight, config, bits)
            write_blob(key, graph)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would plan and keep a layout for every length
    # The graph is fused already, and the optimiser would put the slow layer norm back.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    return tokenizer, table, session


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
