"""The transformers that the built-in engine runs. A new one is a line in `ARCHITECTURES`.

Each graph takes token embeddings, shaped (1, tokens, width), and gives the final hidden states, and
then those of the middle layers. It needs no padding and no mask: it is given one text, or is told
where each text ends (see `calibrated.py`).
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sortal._engines.encoders.architectures import bert, modernbert
from sortal._engines.encoders.protocol import middle_layers
from sortal._engines.encoders.weights import Weights

if TYPE_CHECKING:
    from sortal._engines.encoders.builder import GraphBuilder

GRAPH_VERSION = 4  # raise it with any change to a graph, so that cached ones are rebuilt
Config = dict[str, Any]


class Architecture(NamedTuple):
    table: str  # the name of its token embeddings
    supports: Callable[[Config], bool]  # whether `build` computes this variant of it exactly
    build: Callable[["GraphBuilder", Config, str], str]  # from the input's name to the output's


_BERT = Architecture("embeddings.word_embeddings.weight", bert.supports, bert.build)
ARCHITECTURES = {
    **dict.fromkeys(bert.LAYER_NAMES, _BERT),
    "modernbert": Architecture(
        "embeddings.tok_embeddings.weight", modernbert.supports, modernbert.build
    ),
}


def most_tokens(config: Config) -> int:
    """How many tokens the model has positions for."""
    return int(config.get("max_position_embeddings", 512)) - bert.first_position(config)


def build_graph(
    weights: Weights, config: Config, bits: int, calibration: Path | None = None
) -> bytes:
    """A serialised model whose matrices have `bits` bits: 7, 8 or 32."""
    from sortal._engines.encoders.builder import GraphBuilder  # onnx is slow to import
    from sortal._engines.encoders.calibrated import CalibratedBuilder

    graph = (
        CalibratedBuilder(weights, bits, Weights(calibration))
        if calibration
        else GraphBuilder(weights, bits)
    )
    states = ARCHITECTURES[config["model_type"]].build(graph, config, "tokens")
    port = (np.float32, (1, "length", "width"))
    middle = [graph.layer_outputs[at] for at in middle_layers(len(graph.layer_outputs))]
    inputs = {"tokens": port, **graph.EXTRA_INPUTS}
    return graph.serialise(inputs, dict.fromkeys([states, *middle], port))
