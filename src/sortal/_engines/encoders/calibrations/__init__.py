"""The int8 scales of the encoders and the judge that Sortal chooses itself.

`benchmarks.speed.calibrate` measures them. Saved models were fitted with these files, so they never
change. For each linear layer's input, an encoder's file has `NAME.range` and perhaps `NAME.sizes`.
The judge's has each channel's range under `NAME`.
"""

from pathlib import Path

from sortal._engines.encoders.hub import JUDGE, MINILM, MULTILINGUAL, PINNED
from sortal._io.defaults import ENCODER

# The digest of each one's weights, by which a copy in a folder is known.
DIGESTS = {
    ENCODER: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    MINILM: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    MULTILINGUAL: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    JUDGE: "6e8f2af78c828dcbd5243aac40fb87430376f0b8a9c288f4993df3ea3558d557",
}


def file_for(name: str) -> Path:
    return Path(__file__).with_name(f"{name.partition('/')[2]}.safetensors")


def calibration_of(revision: str) -> Path | None:
    """The file for the weights of this commit or digest, if there is one."""
    names = (name for name, digest in DIGESTS.items() if revision in (digest, PINNED[name]))
    return next(map(file_for, names), None)
