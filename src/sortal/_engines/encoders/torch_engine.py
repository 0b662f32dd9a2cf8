"""Any other sentence-transformers model, and any model on a GPU, through the `train` extra."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from sortal._engines.encoders.hub import folder_of
from sortal._engines.encoders.protocol import (
    CHARACTERS_PER_TOKEN,
    Encoded,
    EncoderSpec,
    middle_layers,
    pool_middle,
)
from sortal._engines.encoders.settings import refuse_custom_modules
from sortal._io.messages import InputError, Option, needing

_CUDA = Option("device", "cuda")


@functools.lru_cache(maxsize=1)
def _load(spec: EncoderSpec, device: str, stamp: object) -> Any:
    folder = folder_of(spec)
    refuse_custom_modules(spec.id, folder)
    with needing("train", f"The encoder {spec.id} runs on sentence-transformers, so it"):
        from sentence_transformers import SentenceTransformer
    try:
        model = SentenceTransformer(str(folder), device=device, local_files_only=True)
    except (OSError, ValueError) as error:
        raise InputError(f"sentence-transformers cannot load {spec.id}: {error}") from error
    if isinstance(model.tokenizer, Tokenizer):  # a static encoder's
        model.tokenizer.enable_truncation(spec.max_tokens)
    else:
        model.max_seq_length = spec.max_tokens
    if spec.method != "model":
        model.truncate_dim = spec.width
        model[0].auto_model.config.output_hidden_states = True
        model[0].register_forward_hook(_add_middle_layers)
    return model.float()


def check_gpu() -> None:
    with needing("train", _CUDA, ", which runs on a GPU,"):
        import torch
    if not torch.cuda.is_available():
        raise InputError(
            _CUDA,
            " was given, but PyTorch finds no CUDA GPU here. Leave it out to use the CPU, or "
            "install a CUDA build of PyTorch and NVIDIA's driver.",
        )


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """The caller's program may use torch too, so it gets its own setting back."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class TorchEncoder:
    def __init__(self, spec: EncoderSpec, threads: int, device: str, stamp: object) -> None:
        self._spec = spec
        self._threads = threads
        self._device = device
        self._stamp = stamp

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        model = _load(spec, self._device, self._stamp)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN
        clipped = [text[:clip] for text in texts]
        with torch_threads(self._threads):
            if spec.method == "model":
                vectors = model.encode(
                    clipped, prompt=spec.prompt, normalize_embeddings=True, show_progress_bar=False
                )
                middle = None
            else:
                vectors, middle = _encode_with_middle(model, clipped, spec.prompt)
        truncated = [
            len(text) > clip or _overflows(model.tokenizer, spec.prompt + text, spec.max_tokens)
            for text in texts
        ]
        return Encoded(np.asarray(vectors, np.float32), np.array(truncated), middle)


def _add_middle_layers(module: Any, inputs: Any, features: dict[str, Any]) -> None:
    """Runs after the transformer, and gives each text what the built-in engine would."""
    import torch

    layers = features.pop("all_layer_embeddings")[1:]  # the first is the embeddings
    inner = [layers[at].cpu().numpy() for at in middle_layers(len(layers))]
    masks = features["attention_mask"].bool().cpu().numpy()
    if inner:
        rows = [pool_middle([each[row][mask] for each in inner]) for row, mask in enumerate(masks)]
        features["middle"] = torch.from_numpy(np.stack(rows))


def _encode_with_middle(model: Any, texts: list[str], prompt: str) -> tuple[Any, Any]:
    rows = model.encode(texts, prompt=prompt, output_value=None, show_progress_bar=False)
    vectors = np.stack([row["sentence_embedding"].cpu().numpy() for row in rows])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    if "middle" not in rows[0]:
        return vectors, None
    return vectors, np.stack([row["middle"].cpu().numpy() for row in rows])


def _overflows(tokenizer: Any, text: str, most: int) -> bool:
    if isinstance(tokenizer, Tokenizer):
        return bool(tokenizer.encode(text, add_special_tokens=False).overflowing)
    return len(tokenizer(text, verbose=False)["input_ids"]) > most
