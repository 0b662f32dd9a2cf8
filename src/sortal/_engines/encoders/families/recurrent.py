"""What InferSent and LASER share: a torch checkpoint, and a max-pooled bidirectional LSTM."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sortal._engines.encoders.protocol import Vectors


def read_checkpoint(path: Path) -> Mapping[str, Any]:
    """With `weights_only`, so that nothing in the file runs as code."""
    import torch

    try:
        with torch.serialization.safe_globals([argparse.Namespace]):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch lets through whatever a broken file causes
        raise ValueError(f"{path.name} is not a checkpoint of plain weights") from error
    if not isinstance(checkpoint, Mapping):
        raise ValueError(f"{path.name} holds no named weights")
    return checkpoint


def pooled_lstm(state: Mapping[str, Any], prefix: str, width: int) -> Callable[[Vectors], Vectors]:
    """Takes a row of this width for each token. The weights' shapes give the network's."""
    import torch

    weights = {k.removeprefix(prefix): x for k, x in state.items() if str(k).startswith(prefix)}
    try:
        layers = sum(name.startswith("weight_hh") for name in weights) // 2
        lstm = torch.nn.LSTM(width, weights["weight_hh_l0"].shape[1], layers, bidirectional=True)
        lstm.load_state_dict(weights)
    except (AttributeError, LookupError, RuntimeError) as error:
        raise ValueError(f"it has no {prefix}* weights for vectors of {width} numbers") from error

    def run(rows: Vectors) -> Vectors:
        with torch.inference_mode():
            return np.asarray(lstm(torch.from_numpy(rows))[0].amax(dim=0).numpy())

    return run
