"""Fine-tuning a whole transformer, through the `train` extra.

The result is an encoder and a linear head like any other model's, so it saves, loads and predicts
in the same way, with no torch. The settings are those of CLARET's sections 4.3 and 4.6.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import EncoderFiles, EncoderSpec, resolve
from sortal._engines.encoders.hub import folder_of, locate
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN
from sortal._engines.encoders.torch_engine import torch_threads
from sortal._io.messages import InputError, Option, needing, progress
from sortal._methods.claret import RivalsHead
from sortal._methods.head import Floats, Head, Linear
from sortal._model import Model
from sortal._model.lessons import Truths
from sortal._text.labels import is_catch_all

_RATE = 2e-5  # the learning rate, on pseudo-labels
_TEACHING_RATE = 5e-5  # on true labels, which are few
_BATCH = 32
_EPOCHS = 4
_TEMPERATURE = 0.05  # vectors have unit length, so the head's scores are scaled up
_HEAD_RATE = 2e-3  # the head starts from nothing, and so learns faster than the layers below it
_PART = 8  # a batch is run in parts of like lengths, which saves most of the padding


def check_can_tune(base: str | os.PathLike[str]) -> None:
    with needing("train", Option("fine_tune")):
        import torch  # noqa: F401
        import transformers  # noqa: F401
    locate(os.fspath(base))


def fine_tuned(
    base: str | os.PathLike[str], texts: Sequence[str], targets: Floats, like: Embedder, seed: int
) -> tuple[EncoderSpec, Head]:
    """`targets` has a row of probabilities for each text."""
    spec = resolve(base, precision=like.spec.precision, prompt="", max_tokens=None)
    spec = replace(spec, max_tokens=min(spec.max_tokens, like.spec.max_tokens))
    with torch_threads(like.threads):
        return _train(spec, None, texts, targets, _RATE, seed)


def tuned_further(model: Model, texts: Sequence[str], truths: Truths, threads: int) -> Model:
    with needing("train", "Teaching a fine-tuned model"):
        import torch  # noqa: F401
    targets = (truths > 0).astype(np.float32)
    if model.rule.multi_label:  # its last class is Other, whether or not that is a label
        targets = targets[:, : len(model.labels) - is_catch_all(model.labels[-1])]
        targets = np.column_stack([targets, ~targets.any(axis=1)])
    targets /= targets.sum(axis=1, keepdims=True)
    start = model.scorer.head.classifier if model.rule.multi_label else model.scorer.head
    seed = model.options["seed"]
    with torch_threads(threads):
        spec, head = _train(model.encoder, start.named, texts, targets, _TEACHING_RATE, seed)
    # Its vectors have moved, so nothing can be said about drift any more.
    collection = replace(model.collection, count=0)
    whole = RivalsHead(head) if model.rule.multi_label else head
    scorer = replace(model.scorer, head=whole)  # type: ignore[type-var]
    return replace(model, encoder=spec, scorer=scorer, collection=collection)


def _train(
    spec: EncoderSpec,
    start: Linear | None,
    texts: Sequence[str],
    targets: Floats,
    rate: float,
    seed: int,
) -> tuple[EncoderSpec, Head]:
    import torch

    torch.manual_seed(seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer, body = _open(folder_of(spec), spec.id)
    clipped = [text[: spec.max_tokens * CHARACTERS_PER_TOKEN] for text in texts]
    tokens = tokenizer(clipped, truncation=True, max_length=spec.max_tokens)["input_ids"]
    body, in_bf16 = body.to(device), has_bf16(device)

    def vectors(rows: Sequence[int]) -> Any:
        batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
        with torch.autocast(device, torch.bfloat16, enabled=in_bf16):
            states = body(**batch.to(device)).last_hidden_state.float()
        sums = (states * batch["attention_mask"][..., None]).sum(dim=1)
        return torch.nn.functional.normalize(sums)

    random = np.random.default_rng(seed)
    if start is None:
        with torch.no_grad():
            centre = vectors(random.permutation(len(texts))[:64].tolist()).mean(dim=0).cpu().numpy()
        zeros = np.zeros((targets.shape[1], len(centre)), np.float32)
        start = Linear(centre, zeros, zeros[:, 0])
    origin, weights, biases = (torch.tensor(a, device=device) for a in vars(start).values())
    head = [weights.requires_grad_(), biases.requires_grad_()]
    groups = [{"params": body.parameters(), "lr": rate}, {"params": head, "lr": _HEAD_RATE}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    batches = [
        sorted(order[at : at + _BATCH], key=lambda row: len(tokens[row]))
        for order in (random.permutation(len(texts)) for _ in range(_EPOCHS))
        for at in range(0, len(texts), _BATCH)
    ]
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    part = _BATCH if device == "cuda" else _PART
    body.train()
    with progress("Fine-tuning", len(batches), "steps") as bar:
        for batch in batches:
            for rows in (batch[at : at + part] for at in range(0, len(batch), part)):
                scores = torch.nn.functional.normalize(vectors(rows) - origin) @ weights.T + biases
                wanted = torch.tensor(targets[rows], device=device)
                loss = torch.nn.functional.cross_entropy(scores / _TEMPERATURE, wanted)
                (loss * len(rows) / len(batch)).backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(body.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            decay.step()
            bar.update()
    trained = Linear(start.centre, weights.detach().cpu().numpy(), biases.detach().cpu().numpy())
    return _as_encoder(tokenizer, body, spec), Head(trained, _TEMPERATURE)


def _open(folder: Path, name: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer, logging

    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        return AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).float()
    except (OSError, ValueError) as error:
        raise InputError(f"transformers cannot load {name} to fine-tune it: ", error) from error


def _as_encoder(tokenizer: Any, body: Any, base: EncoderSpec) -> EncoderSpec:
    files = EncoderFiles.temporary({})
    tokenizer.save_pretrained(files.folder)
    body.save_pretrained(files.folder)
    spec = resolve(files.folder, precision=base.precision, prompt="", max_tokens=None)
    return replace(spec, id=base.id, max_tokens=base.max_tokens, files=files)


def has_bf16(device: str) -> bool:
    """A processor without bf16 instructions emulates them, many times slower than fp32."""
    import torch

    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and "avx512_bf16" in cpu.read_text()
