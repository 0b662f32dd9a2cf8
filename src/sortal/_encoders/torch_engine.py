"""Any other sentence-transformers model, through the `train` extra."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from sortal._encoders.hub import locate
from sortal._encoders.protocol import CHARACTERS_PER_TOKEN, Encoded, EncoderSpec
from sortal._messages import InputError


@functools.lru_cache(maxsize=1)
def _load(spec: EncoderSpec) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise InputError(
            f"The encoder {spec.id} is not a plain BERT model, so it needs the train extra. "
            'In your clone of Sortal, run: pip install ".[train]"'
        ) from error
    folder, _ = locate(spec.id, spec.revision)
    try:
        model = SentenceTransformer(str(folder), device="cpu", local_files_only=True)
    except (OSError, ValueError) as error:
        raise InputError(f"sentence-transformers cannot load {spec.id}: {error}") from error
    model.max_seq_length = spec.max_tokens
    return model.float()


class TorchEncoder:
    def __init__(self, spec: EncoderSpec, threads: int) -> None:
        self._spec, self._threads = spec, threads

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        model = _load(spec)
        import torch

        torch.set_num_threads(self._threads)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN
        clipped = [text[:clip] for text in texts]
        vectors = model.encode(
            clipped, prompt=spec.prompt, normalize_embeddings=True, show_progress_bar=False
        )
        tokens = model.tokenizer([spec.prompt + text for text in clipped], verbose=False)
        cut = [
            len(ids) > spec.max_tokens or len(text) > clip
            for ids, text in zip(tokens["input_ids"], texts, strict=True)
        ]
        return Encoded(np.asarray(vectors, np.float32), np.array(cut))
