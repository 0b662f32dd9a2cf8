"""Texts in, unit vectors out."""

from dataclasses import astuple

from sortal._encoders.cache import CachedEncoder
from sortal._encoders.engine import OnnxEncoder, weight_bits
from sortal._encoders.protocol import Encoded, Encoder, EncoderSpec, Vectors
from sortal._encoders.settings import resolve
from sortal._encoders.torch_engine import TorchEncoder

__all__ = ["Encoded", "Encoder", "EncoderSpec", "Vectors", "open_encoder", "resolve"]


def open_encoder(spec: EncoderSpec, *, threads: int, cache: bool) -> Encoder:
    """An encoder that loads its model only when it has a text to encode."""
    engine = TorchEncoder if spec.pooling == "model" else OnnxEncoder
    encoder = engine(spec, threads)
    if not cache:
        return encoder
    return CachedEncoder(encoder, (astuple(spec), weight_bits(spec.precision)))
