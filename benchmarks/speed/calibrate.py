"""Measures the int8 scales of each model in `calibrations.DIGESTS` that has none yet.

It reads only Sortal's own model-written texts, so it needs no data folder.
"""

import numpy as np
from safetensors.numpy import save_file

from sortal._engines.encoders import resolve
from sortal._engines.encoders.architectures import ARCHITECTURES, bert, most_tokens
from sortal._engines.encoders.builder import GraphBuilder
from sortal._engines.encoders.calibrations import DIGESTS, file_for
from sortal._engines.encoders.files import read_settings, read_tokenizer
from sortal._engines.encoders.hub import JUDGE, WEIGHTS, folder_of, locate
from sortal._engines.encoders.runtime import open_session
from sortal._engines.encoders.weights import Weights
from sortal._engines.teachers.deberta import Deberta
from sortal._text.bundled import background_texts, everyday_topics

# The power of a channel's excess size that moves into the matrix. At 0 the inputs lose precision,
# and at 1 the matrix does.
MOVED = 0.6
# Evening out costs a pass over the input. So it is done only where it narrows the range by a factor
# of 1, plus 1 for every so many channels.
CHANNELS = 384


class Watching(GraphBuilder):
    """Notes the input of each linear layer."""

    def __init__(self, weights):
        super().__init__(weights, 32)
        self.inputs = {}

    def linear(self, x, *names, **options):
        self.inputs[names[0]] = x
        return super().linear(x, *names, **options)


def texts():
    """Sentences, single words, and texts of every length up to the longest."""
    sentences = list(background_texts())
    joined = [" ".join(sentences[3 * count : 4 * count]) for count in range(2, 60, 6)]
    return [*sentences, *everyday_topics(), *joined]


def extremes(name):
    """For each linear layer's input, its name and each channel's least and greatest value."""
    spec = resolve(name, precision="fp32", prompt=None, max_tokens=None)
    folder = folder_of(spec)
    weights, config = Weights(folder / WEIGHTS), read_settings(folder, "config.json")
    graph, port = Watching(weights), (np.float32, (1, "length", "width"))
    bert.build(graph, config, "tokens")
    outputs = dict.fromkeys(graph.inputs.values(), (np.float32, (1, "length", "channels")))
    session = open_session(graph.serialise({"tokens": port}, outputs))
    tokenizer, table = read_tokenizer(folder), weights(ARCHITECTURES[config["model_type"]].table)
    tokenizer.enable_truncation(most_tokens(config))
    lows, highs = (dict.fromkeys(graph.inputs, 0) for _ in range(2))
    for text in texts():
        found = session.run(None, {"tokens": table[tokenizer.encode(spec.prompt + text).ids][None]})
        for layer, (values,) in zip(graph.inputs, found, strict=True):
            lows[layer] = np.minimum(lows[layer], values.min(axis=0))
            highs[layer] = np.maximum(highs[layer], values.max(axis=0))
    return [(layer, lows[layer], highs[layer]) for layer in graph.inputs]


def calibration(name):
    for layer, low, high in extremes(name):
        peaks = np.maximum(high, -low)
        sizes = (np.maximum(peaks / np.median(peaks), 1) ** MOVED).astype(np.float16)
        narrowing = (high.max() - low.min()) / ((high / sizes).max() - (low / sizes).min())
        if narrowing > 1 + len(sizes) / CHANNELS:
            low, high = low / sizes, high / sizes
            yield f"{layer}.sizes", sizes
        yield f"{layer}.range", np.array([low.min(), high.max()], np.float32)


def judge_calibration():
    ranges = Deberta(JUDGE, *locate(JUDGE), bits=32).measure_ranges()
    return {layer: values.astype(np.float16) for layer, values in ranges.items()}


if __name__ == "__main__":
    for model in DIGESTS:
        if not file_for(model).exists():
            found = judge_calibration() if model == JUDGE else calibration(model)
            save_file(dict(found), file_for(model))
