"""LASER 2 (Heffernan, Celebi and Schwenk 2022): a multilingual, bidirectional LSTM."""

import unicodedata
from pathlib import Path

import numpy as np

from sortal._engines.encoders.families.family import Embed, Family
from sortal._engines.encoders.families.recurrent import pooled_lstm, read_checkpoint
from sortal._engines.encoders.protocol import Vectors
from sortal._io.messages import needing

# Tokens that every fairseq dictionary has.
_END = 2
_UNKNOWN = 3
# Its training text went through Moses 4, which made these double quotes.
_LOW_AND_OPENING_QUOTES = {0x2018: '"', 0x201A: '"'}


def _load(path: Path, pieces: Path) -> Embed:
    with needing("laser", "LASER"):
        import torch  # noqa: F401
        from sacremoses import MosesPunctNormalizer
        from sentencepiece import SentencePieceProcessor
    checkpoint = read_checkpoint(path)
    moses = MosesPunctNormalizer(perl_parity=True)
    try:
        splitter = SentencePieceProcessor(model_proto=pieces.read_bytes())
        state = checkpoint["model"]
        numbers = dict(checkpoint["dictionary"])
        table = np.asarray(state["embed_tokens.weight"], np.float32)
    except (KeyError, RuntimeError, TypeError) as error:
        raise ValueError(f"{path.name} or {pieces.name} lacks its parts") from error
    lstm = pooled_lstm(state, "lstm.", table.shape[-1])

    def embed(text: str, most: int) -> tuple[Vectors, bool]:
        text = "".join(" " if unicodedata.category(c)[0] == "C" else c for c in text)
        text = moses.normalize(text.translate(_LOW_AND_OPENING_QUOTES)).lower()
        found = [numbers.get(piece, _UNKNOWN) for piece in splitter.encode(text, out_type=str)]
        return lstm(table[[*found[:most], _END]]), len(found) > most

    return embed


FAMILY = Family(
    ("laser*.pt", "*.spm"),
    "laser2.pt and laser2.spm from Meta at github.com/facebookresearch/LASER, into one folder",
    _load,
    english_only=False,
)
