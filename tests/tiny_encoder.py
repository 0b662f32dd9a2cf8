"""A one-layer BERT with random weights, which is built in a moment and runs in less.

Its layer changes little, so a text's vector is near the mean of its words' random vectors. It
finds texts alike when they share words, and knows nothing of meaning.
"""

import json
import re
from importlib import resources
from pathlib import Path
from string import ascii_lowercase, digits, punctuation

import numpy as np
from safetensors.numpy import save_file
from tokenizers.implementations import BertWordPieceTokenizer

WIDTH, POSITIONS = 96, 512
# Words that the labels' phrasings and most sentences share would drown the rest.
SLIGHT = {"a", "about", "an", "and", "i", "is", "it", "my", "of", "the", "this", "to", "was"}


def _vocabulary():
    files = [*(Path(__file__).parent.parent / "examples").glob("*.*")]
    files += [x for x in resources.files("sortal._text.bundled").iterdir() if x.suffix == ".txt"]
    text = " ".join(file.read_text("utf-8", "ignore") for file in sorted(files)).lower()
    letters = ascii_lowercase + digits
    pieces = [*letters, *punctuation, *(f"##{x}" for x in [*letters, "ed", "ing", "es"])]
    words = sorted({*re.findall(r"[a-z]{2,}", text)} | {"query", "category", "related"})
    return ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces, *words]


def _word_vector(word):
    """It depends on the word alone, so a new word in the examples moves no other."""
    random = np.random.default_rng([*word.encode()])
    own = 0.3 if word in SLIGHT or len(word) < 2 or word[0] in "[#" else 1
    return own * random.standard_normal(WIDTH) + np.resize([1, -1], WIDTH)


def build(folder):
    vocabulary, random = _vocabulary(), np.random.default_rng(0)
    weights = {
        "embeddings.word_embeddings.weight": np.array([*map(_word_vector, vocabulary)]),
        "embeddings.position_embeddings.weight": 0.01 * random.standard_normal((POSITIONS, WIDTH)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, WIDTH)),
    }
    layer = "encoder.layer.0"
    attention = [f"attention.self.{name}" for name in ("query", "key", "value")]
    for name in [*attention, "attention.output.dense", "intermediate.dense", "output.dense"]:
        weights[f"{layer}.{name}.weight"] = 0.02 * random.standard_normal((WIDTH, WIDTH))
        weights[f"{layer}.{name}.bias"] = np.zeros(WIDTH)
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"] = np.ones(WIDTH)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(WIDTH)
    config = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "max_position_embeddings": POSITIONS,
    }
    folder.mkdir(exist_ok=True)
    save_file({name: x.astype("f4") for name, x in weights.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = BertWordPieceTokenizer({word: at for at, word in enumerate(vocabulary)})
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
