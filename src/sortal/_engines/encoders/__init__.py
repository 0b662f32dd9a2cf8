"""Texts in, unit vectors out."""

from dataclasses import replace
from pathlib import Path

from sortal._engines.encoders.cached import CachedEncoder
from sortal._engines.encoders.engine import OnnxEncoder
from sortal._engines.encoders.families import FAMILIES, FamilyEncoder
from sortal._engines.encoders.files import EncoderFiles, folder_stamp, weights_digest
from sortal._engines.encoders.hub import folder_of
from sortal._engines.encoders.protocol import Encoded, Encoder, EncoderSpec, Vectors
from sortal._engines.encoders.runtime import weight_bits
from sortal._engines.encoders.settings import resolve
from sortal._engines.encoders.static import StaticEncoder
from sortal._engines.encoders.torch_engine import TorchEncoder, check_gpu
from sortal._io.messages import Advice, InputError, Option, check_choice

__all__ = [
    "Encoded",
    "Encoder",
    "EncoderFiles",
    "EncoderSpec",
    "Vectors",
    "open_encoder",
    "resolve",
    "weights_of",
    "with_files",
]


def open_encoder(spec: EncoderSpec, *, threads: int, cache: bool, device: str = "cpu") -> Encoder:
    """An encoder that loads its model only when it has a text to encode."""
    check_choice(device, "device", ("cpu", "cuda"))
    # The user may edit a folder at any time, and what was kept from before is then stale.
    is_users_folder = Path(spec.id).is_absolute() and not spec.files
    stamp = folder_stamp(Path(spec.id)) if is_users_folder else ()
    encoder: Encoder
    if device == "cuda":
        if spec.method in (*FAMILIES, "static"):
            raise InputError(
                f"The encoder {spec.id} runs on the CPU alone.",
                Advice("Leave ", Option("device"), " out."),
            )
        check_gpu()
        spec = replace(spec, precision="fp32")
    if spec.method == "static":
        return StaticEncoder(spec, stamp)  # which is quicker than looking in the cache
    if device == "cuda" or spec.method == "model":
        encoder = TorchEncoder(spec, threads, device, stamp)
    elif spec.method in FAMILIES:
        encoder = FamilyEncoder(spec)
    else:
        encoder = OnnxEncoder(spec, threads, stamp)
    if not cache:
        return encoder
    settings = tuple(value for name, value in vars(spec).items() if name != "files")
    return CachedEncoder(encoder, (settings, weight_bits(spec.precision), *stamp))


def weights_of(spec: EncoderSpec) -> str:
    """A digest that every copy of an encoder shares, whatever its name, folder or commit."""
    return spec.revision if spec.method in FAMILIES else weights_digest(folder_of(spec))


def with_files(spec: EncoderSpec) -> EncoderSpec:
    """The same encoder, in a form that needs neither the hub nor the user's folder."""
    files = None if spec.method in FAMILIES else spec.files or EncoderFiles(folder_of(spec))
    if not files or not files.holds_all_weights():
        raise InputError(
            f"The encoder {spec.id} has weights that are not in a model.safetensors, so a model or "
            "a cluster cannot carry it. Choose one that sentence-transformers 3 or later saved."
        )
    return replace(spec, files=files)
