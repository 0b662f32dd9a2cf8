"""Texts in, unit vectors out."""

from dataclasses import replace

from sortal._engines.encoders.cached import CachedEncoder
from sortal._engines.encoders.engine import OnnxEncoder
from sortal._engines.encoders.families import FAMILIES, FamilyEncoder
from sortal._engines.encoders.files import EncoderFiles
from sortal._engines.encoders.hub import WEIGHTS, folder_of
from sortal._engines.encoders.protocol import Encoded, Encoder, EncoderSpec, Vectors
from sortal._engines.encoders.runtime import weight_bits
from sortal._engines.encoders.settings import resolve
from sortal._engines.encoders.torch_engine import TorchEncoder, check_gpu
from sortal._io.messages import InputError, check_choice

__all__ = [
    "Encoded",
    "Encoder",
    "EncoderFiles",
    "EncoderSpec",
    "Vectors",
    "open_encoder",
    "resolve",
    "with_files",
]


def open_encoder(spec: EncoderSpec, *, threads: int, cache: bool, device: str = "cpu") -> Encoder:
    """An encoder that loads its model only when it has a text to encode."""
    check_choice(device, "--device", ("cpu", "cuda"))
    encoder: Encoder
    if device == "cuda":
        if spec.pooling in FAMILIES:
            raise InputError(f"The encoder {spec.id} runs on the CPU alone. Leave --device out.")
        check_gpu()
        spec = replace(spec, precision="fp32")
    if device == "cuda" or spec.pooling == "model":
        encoder = TorchEncoder(spec, threads, device)
    elif spec.pooling in FAMILIES:
        encoder = FamilyEncoder(spec)
    else:
        encoder = OnnxEncoder(spec, threads)
    if not cache:
        return encoder
    settings = tuple(value for name, value in vars(spec).items() if name != "files")
    return CachedEncoder(encoder, (settings, weight_bits(spec.precision)))


def with_files(spec: EncoderSpec) -> EncoderSpec:
    """The same encoder, in a form that needs neither the hub nor the user's folder."""
    if spec.pooling in FAMILIES or not (folder_of(spec) / WEIGHTS).is_file():
        raise InputError(
            f"The encoder {spec.id} has no {WEIGHTS}, so a model or a cluster cannot carry it. "
            "Choose one that sentence-transformers saved."
        )
    return replace(spec, files=spec.files or EncoderFiles(folder_of(spec)))
