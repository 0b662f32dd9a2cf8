"""InferSent 2 (Conneau et al. 2017): a bidirectional LSTM over fastText's word vectors."""

from pathlib import Path

from sortal._engines.encoders.families.family import Embed, Family
from sortal._engines.encoders.families.recurrent import pooled_lstm, read_checkpoint
from sortal._engines.encoders.families.word_vectors import WordVectors, tokens
from sortal._engines.encoders.protocol import Vectors
from sortal._io.messages import needing


def _load(checkpoint: Path, words: Path) -> Embed:
    with needing("train", "InferSent"):
        import torch  # noqa: F401
    state = read_checkpoint(checkpoint)
    vectors = WordVectors(words)
    lstm = pooled_lstm(state, "enc_lstm.", vectors.width)

    def embed(text: str, most: int) -> tuple[Vectors, bool]:
        found = tokens(text)
        rows = vectors.of(["<p>", *found[:most], "</p>"])  # unknown words are dropped
        return lstm(rows if len(rows) else vectors.any_vector()[None]), len(found) > most

    return embed


FAMILY = Family(
    ("infersent*.pkl", "*.vec"),
    "infersent2.pkl from Meta at github.com/facebookresearch/InferSent, and put fastText's "
    "crawl-300d-2M.vec from fasttext.cc beside it",
    _load,
)
