"""Encoders that are no transformers, read from the user's copy of their official files.

A new one is a file of its own, and a line in `FAMILIES`.
"""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sortal._engines.encoders.families import glove, infersent, laser, universal
from sortal._engines.encoders.families.family import Embed
from sortal._engines.encoders.files import file_digest
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN, Encoded, EncoderSpec
from sortal._io.defaults import MAX_TOKENS
from sortal._io.messages import InputError

FAMILIES = {
    "glove": glove.FAMILY,
    "infersent": infersent.FAMILY,
    "laser": laser.FAMILY,
    "use": universal.FAMILY,
}


def resolve_family(name: str, prompt: str | None, max_tokens: int | None) -> EncoderSpec | None:
    """For a name such as glove:PATH, or a path whose files show the family. Otherwise None."""
    kind, _, place = name.partition(":")
    if kind not in FAMILIES:
        kind = _detect_family(Path(name))
        place = name
    if not kind:
        return None
    path = Path(place or ".").expanduser().resolve()
    spec = EncoderSpec(
        id=f"{kind}:{path}",
        revision=_digest_files(_find_files(kind, path)),
        precision="fp32",
        pooling=kind,
        prompt=prompt or "",
        max_tokens=int(max_tokens or MAX_TOKENS),
        english_only=FAMILIES[kind].english_only,
    )
    _load(spec.id, spec.revision)
    return spec


def _detect_family(path: Path) -> str:
    """The family whose first file this is, or this folder holds. It is empty if there is none."""
    is_transformer = (path / "config.json").exists() or (path / "modules.json").exists()
    if not path.exists() or is_transformer:
        return ""
    files = list(path.iterdir()) if path.is_dir() else [path]
    for kind, family in FAMILIES.items():
        if any(file.match(family.files[0]) for file in files):
            return kind
    return ""


def _find_files(kind: str, path: Path) -> list[Path]:
    """`path` is the first file, or the folder that holds them all."""
    family = FAMILIES[kind]
    found = [path] if path.is_file() else []
    folder = path.parent if found else path
    for pattern in family.files[len(found) :]:
        matches = sorted(folder.glob(pattern))
        if len(matches) != 1:
            problem = f"has {len(matches) or 'no'} files like {pattern}, and needs one"
            problem = problem if folder.exists() else "does not exist"
            raise InputError(f"{folder} {problem}. Get {family.source}.")
        found += matches
    return found


def _digest_files(files: Sequence[Path]) -> str:
    stamped = ((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
    return hashlib.sha256("".join(_digest(*each) for each in stamped).encode()).hexdigest()


@functools.lru_cache(maxsize=8)
def _digest(path: Path, size: int, changed: int) -> str:
    return file_digest(path)


@functools.lru_cache(maxsize=1)
def _load(name: str, revision: str) -> Embed:
    kind, _, place = name.partition(":")
    files = _find_files(kind, Path(place))
    if _digest_files(files) != revision:
        raise InputError(
            f"The weights in {place} have changed since this model was fitted. "
            "Put the earlier ones back, or fit the model again."
        )
    try:
        embed = FAMILIES[kind].load(*files)
        embed("A first text.", MAX_TOKENS)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{place} cannot be read as {kind} ({error!s:.150}). Get {FAMILIES[kind].source}."
        ) from error
    return embed


class FamilyEncoder:
    def __init__(self, spec: EncoderSpec) -> None:
        self._spec = spec

    def encode(self, texts: Sequence[str]) -> Encoded:
        spec = self._spec
        embed = _load(spec.id, spec.revision)
        clip = spec.max_tokens * CHARACTERS_PER_TOKEN
        rows = [embed(spec.prompt + text[:clip], spec.max_tokens) for text in texts]
        vectors = np.array([vector for vector, _ in rows], np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        truncated = [
            was_truncated or len(text) > clip
            for (_, was_truncated), text in zip(rows, texts, strict=True)
        ]
        return Encoded(vectors, np.array(truncated))
