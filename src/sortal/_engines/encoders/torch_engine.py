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
from sortal._io.messages import InputError, needing


@functools.lru_cache(maxsize=1)
def _load(spec: EncoderSpec, device: str, stamp: object) -> Any:
    refuse_custom_modules(spec.id, folder := folder_of(spec))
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
        model[0].auto_model.config.output_hidden_states = True  # as the built-in engine gives them
    return model.float()


def check_gpu() -> None:
    with needing("train", "--device cuda, which runs on a GPU,"):
        import torch
    if not torch.cuda.is_available():
        raise InputError(
            "--device cuda was given, but PyTorch finds no CUDA GPU here. Leave it out to use the "
            "CPU, or install a CUDA build of PyTorch and NVIDIA's driver."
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
        self._spec, self._threads, self._device, self._stamp = spec, threads, device, stamp

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        model = _load(spec, self._device, self._stamp)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN
        clipped = [text[:clip] for text in texts]
        middle: dict[tuple[int, ...], Any] = {}  # by the tokens, since texts are run in any order
        with torch_threads(self._threads), _keeping_middle_layers(model, middle):
            vectors = model.encode(
                clipped, prompt=spec.prompt, normalize_embeddings=True, show_progress_bar=False
            )
        truncated = [
            len(text) > clip or _overflows(model.tokenizer, spec.prompt + text, spec.max_tokens)
            for text in texts
        ]
        encoded = Encoded(np.asarray(vectors, np.float32), np.array(truncated))
        if spec.method == "model" or not middle:
            return encoded
        tokens = _real_tokens(model.tokenize([spec.prompt + text for text in clipped]))
        return encoded._replace(middle=np.stack([middle[each] for each in tokens]))


def _real_tokens(features: Any) -> list[tuple[int, ...]]:
    """Each text's, without its padding."""
    pairs = zip(features["input_ids"], features["attention_mask"], strict=True)
    return [tuple(ids[mask.bool()].tolist()) for ids, mask in pairs]


@contextmanager
def _keeping_middle_layers(model: Any, kept: dict[tuple[int, ...], Any]) -> Iterator[None]:
    def keep(module: Any, inputs: Any, features: Any) -> None:
        layers = features.get("all_layer_embeddings", ())[1:]  # the first is the embeddings
        inner = [layers[at].cpu().numpy() for at in middle_layers(len(layers))]
        if inner:
            masks = features["attention_mask"].bool().cpu().numpy()
            for at, tokens in enumerate(_real_tokens(features)):
                kept[tokens] = pool_middle([layer[at][masks[at]] for layer in inner])

    with model[0].register_forward_hook(keep):
        yield


def _overflows(tokenizer: Any, text: str, most: int) -> bool:
    if isinstance(tokenizer, Tokenizer):
        return bool(tokenizer.encode(text, add_special_tokens=False).overflowing)
    return len(tokenizer(text, verbose=False)["input_ids"]) > most
