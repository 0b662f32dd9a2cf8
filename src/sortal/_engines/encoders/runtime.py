"""Starting onnxruntime on a graph, for an encoder or a judge."""

import functools
import os
import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sortal._engines.cache import read_blob, write_blob

_CPU = Path("/proc/cpuinfo")


def weight_bits(precision: str) -> int:
    """On x86 without VNNI, products of full 8-bit weights overflow a 16-bit sum."""
    if precision == "fp32":
        return 32
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return 8
    return 8 if _has_vnni(_CPU) else 7


@functools.cache
def _has_vnni(description: Path) -> bool:
    return description.exists() and "vnni" in description.read_text()


def cached_graph(key: object, build: Callable[[], bytes]) -> bytes:
    """The key holds all that decides the graph: its code's version, the weights and the bits."""
    graph = read_blob(key)
    if graph is None:
        graph = build()
        write_blob(key, graph)
    return graph


def open_session(graph: bytes) -> Any:
    """A session that runs each call on the caller's thread. Threads may share it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller's program imported it first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would plan and keep a layout for every length
    # The graphs are fused already, and the optimiser would put the slow layer norm back.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
