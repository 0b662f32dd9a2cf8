"""Any other sentence-transformers model, and any model on a GPU, through the `train` extra."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from sortal._engines.encoders.hub import folder_of
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN, Encoded, EncoderSpec
from sortal._io.messages import InputError, needing


@functools.lru_cache(maxsize=1)
def _load(spec: EncoderSpec, device: str) -> Any:
    with needing("train", f"The encoder {spec.id} is not a plain BERT model, so it"):
        from sentence_transformers import SentenceTransformer
    folder = folder_of(spec)
    try:
        model = SentenceTransformer(str(folder), device=device, local_files_only=True)
    except (OSError, ValueError) as error:
        raise InputError(f"sentence-transformers cannot load {spec.id}: {error}") from error
    model.max_seq_length = spec.max_tokens
    return model.float()


def check_gpu() -> None:
    with needing("train", "--device cuda, which runs on a GPU,"):
        import torch
    if not torch.cuda.is_available():
        raise InputError(
            "--device cuda was given, but PyTorch finds no CUDA GPU here. Leave it out to use the "
            "CPU, or install a CUDA build of PyTorch and NVIDIA's driver."
        )


class TorchEncoder:
    def __init__(self, spec: EncoderSpec, threads: int, device: str = "cpu") -> None:
        self._spec, self._threads, self._device = spec, threads, device

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        model = _load(spec, self._device)
        import torch

        torch.set_num_threads(self._threads)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN
        clipped = [text[:clip] for text in texts]
        vectors = model.encode(
            clipped, prompt=spec.prompt, normalize_embeddings=True, show_progress_bar=False
        )
        tokens = model.tokenizer([spec.prompt + text for text in clipped], verbose=False)
        truncated = [
            len(ids) > spec.max_tokens or len(text) > clip
            for ids, text in zip(tokens["input_ids"], texts, strict=True)
        ]
        return Encoded(np.asarray(vectors, np.float32), np.array(truncated))
