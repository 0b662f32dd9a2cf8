"""What every encoder does, and the settings that decide its vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders.files import EncoderFiles

Vectors = NDArray[np.float32]

# A text is clipped before it is tokenised, since the tokenizer's cost follows the whole text's
# length even when it truncates. Real tokens average four or five characters.
CHARACTERS_PER_TOKEN = 16


class Encoded(NamedTuple):
    vectors: Vectors  # one unit row a text
    truncated: NDArray[np.bool_]  # whether the text ran past the length limit
    # The mean of the tokens in each of the middle layers, side by side. They hold a text's form,
    # where the last layer keeps its subject. An encoder that has no such layers gives None.
    middle: NDArray[np.float16] | None = None


def middle_layers(count: int) -> list[int]:
    """The positions, among so many layers, of those at a third and two thirds of the depth."""
    return [count // 3 - 1, 2 * count // 3 - 1] if count >= 3 else []


def pool_middle(states: Sequence[Vectors]) -> NDArray[np.float16]:
    """One text's row of `Encoded.middle`, from its tokens' states in each middle layer."""
    means = [layer.mean(axis=0) for layer in states]
    return np.concatenate([mean / np.linalg.norm(mean) for mean in means]).astype(np.float16)


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Encoded:
        """Encode one or more texts. A text's vector depends on that text alone."""


@dataclass(frozen=True)
class EncoderSpec:
    """Everything that decides a text's vector: a model's manifest holds it, as do cache keys."""

    id: str  # a Hugging Face name, or the absolute path of a folder
    revision: str  # the hub's commit, or a digest of the folder's weights
    precision: str  # int8 or fp32
    # mean, cls or max on our engine; static; "model" on sentence-transformers; or a family.
    # "mean:256" keeps a vector's first 256 numbers.
    pooling: str
    prompt: str
    max_tokens: int
    english_only: bool
    calibrated: bool = False  # whether int8's scales are fixed, and not taken from each text
    # Its files, where they belong to a model and not to the hub's cache or the user's folder.
    files: EncoderFiles | None = field(default=None, compare=False, repr=False)

    @property
    def method(self) -> str:
        """The pooling, without its width."""
        return self.pooling.partition(":")[0]

    @property
    def width(self) -> int | None:
        """How many of a vector's numbers are kept, or None for all."""
        stated = self.pooling.partition(":")[2]
        return int(stated) if stated.isdecimal() else None
