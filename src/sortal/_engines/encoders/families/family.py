"""What an encoder that is no transformer has to supply."""

from collections.abc import Callable
from typing import NamedTuple

from sortal._engines.encoders.protocol import Vectors

# A text and the most tokens to read in; its vector, of any length, and whether it was cut out.
Embed = Callable[[str, int], tuple[Vectors, bool]]


class Family(NamedTuple):
    # The files that it needs, as patterns. The first is the one that it is known by.
    files: tuple[str, ...]
    source: str  # which files to get, and from whom
    # Takes a path for each pattern, and raises ValueError if they are malformed.
    load: Callable[..., Embed]
    english_only: bool = True
