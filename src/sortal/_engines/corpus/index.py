"""Opening and searching a corpus. docs/files.md gives its layout.

The vectors are stored list by list, as an inverted file (IVF): a query is compared with the lists
whose centroids are nearest to it. A small corpus has one list, and so its search is exact.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import EncoderSpec, weights_of
from sortal._engines.encoders.families import FAMILIES
from sortal._engines.encoders.hub import locate
from sortal._io.messages import Advice, Command, InputError, Message, Option, needing
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats

FORMAT = "sortal-corpus"
VERSION = 1
MANIFEST = "manifest.json"
_ARRAYS = ("vectors", "texts", "offsets", "centroids", "lists")
_LISTS_SEARCHED = 32  # for a text, whose neighbours lie in few lists
_LISTS_SEARCHED_THOROUGHLY = 1024  # for a label, which is like no text in particular
_BLOCK = 20_000  # vectors at a time


def identity(spec: EncoderSpec) -> dict[str, str]:
    """What a corpus records of its encoder."""
    settings = {name: getattr(spec, name) for name in ("id", "revision", "pooling", "prompt")}
    return settings | {"weights": weights_of(spec)}


def as_indexed(spec: EncoderSpec, folder: Path, prompt: str | None) -> EncoderSpec:
    """An encoder, run as it was for a corpus of Sortal 0.1. `prompt` is the user's, if any.

    That release recorded no digest of the weights, and took other defaults from some encoders.
    """
    built = read_manifest(folder).get("encoder")
    if not isinstance(built, dict) or "weights" in built or built.get("id") != spec.id:
        return spec
    names = ["revision", "pooling", *(["prompt"] if prompt is None else [])]
    settings: dict[str, Any] = {n: built[n] for n in names if isinstance(built.get(n), str)}
    precision = "fp32" if built.get("pooling") == "model" else spec.precision
    indexed = replace(spec, **settings, precision=precision)
    if indexed.revision != spec.revision:
        try:
            locate(indexed.id, indexed.revision)
        except InputError:
            return spec  # those weights are gone, as opening the corpus will say
    return indexed


def _check_encoder(folder: Path, built: dict[str, Any], spec: EncoderSpec) -> None:
    """Vectors can be compared if the weights, the pooling and the prompt are the same."""
    name = built.get("id")
    revision = str(built.get("revision"))
    mend = Message("Use the same ", Option("encoder"), " for both")
    # A folder's revision is the digest of its weights.
    if revision != spec.revision and built.get("weights", revision) != weights_of(spec):
        differing = "weights"
        is_from_hub = not Path(spec.id).is_absolute() and spec.pooling not in FAMILIES
        if name == spec.id and is_from_hub:
            mend = Message("Use ", Option("encoder", f"{spec.id.partition('@')[0]}@{revision}"))
        elif name == spec.id:
            mend = Message("They have changed since: put the earlier ones back")
    elif built.get("prompt") != spec.prompt:
        differing = "prompt"
        mend = Message("Use ", Option("prompt", built.get("prompt")))
    elif built.get("pooling") != spec.pooling:
        differing = "pooling"
    else:
        return
    raise InputError(
        f"The corpus {folder} was built with the encoder {name}, and this run uses {spec.id} (they "
        f"differ in {differing}).",
        Advice(mend, ", or index again."),
    )


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise _not_a_corpus(folder) from error
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, MANIFEST) from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _not_a_corpus(folder)
    return manifest


def require_faiss() -> None:
    """Called before any text is encoded."""
    with needing("corpus", "An external corpus"):
        import faiss  # noqa: F401


def _not_a_corpus(folder: Path) -> InputError:
    advice = Advice("Build one with ", Command("index"), ".")
    return InputError(f"{folder} is not a corpus.", advice)


def _damaged(folder: Path, name: str) -> InputError:
    return InputError(
        f"The corpus {folder} is damaged: {name} is truncated or altered. Index again."
    )


class Corpus:
    def __init__(self, folder: Path, encoder: EncoderSpec) -> None:
        require_faiss()
        manifest = read_manifest(folder)
        if manifest.get("version") != VERSION:
            raise InputError(
                f"The corpus {folder} has format version {manifest.get('version')}, which is newer "
                f"than this Sortal reads ({VERSION}). Upgrade Sortal."
            )
        built = manifest.get("encoder")
        if not isinstance(built, dict):
            raise _damaged(folder, MANIFEST)
        _check_encoder(folder, built, encoder)
        arrays: dict[str, NDArray[Any]] = {}
        for name in _ARRAYS:
            try:
                path = folder / Path(str(manifest.get("data"))).name / f"{name}.npy"
                arrays[name] = np.load(path, mmap_mode="r")
            except (OSError, ValueError, EOFError) as error:
                raise _damaged(folder, f"{name}.npy") from error
        self._vectors, self._texts, self._offsets, self._centroids, self._lists = arrays.values()

    def __len__(self) -> int:
        return len(self._vectors)

    def __getitem__(self, row: int) -> str:
        return self._texts[self._offsets[row] : self._offsets[row + 1]].tobytes().decode()

    def vectors(self, rows: Ints) -> Floats:
        return np.asarray(self._vectors[rows], np.float32)

    def nearest(self, queries: Floats, count: int, *, thorough: bool = False) -> list[Ints]:
        import faiss

        if not len(queries):
            return []
        queries = np.ascontiguousarray(queries, np.float32)
        product = faiss.METRIC_INNER_PRODUCT
        probed = _LISTS_SEARCHED_THOROUGHLY if thorough else _LISTS_SEARCHED
        probed = min(probed, len(self._centroids))
        _, lists = faiss.knn(queries, np.array(self._centroids), probed, product)
        best = faiss.ResultHeap(len(queries), min(count, len(self)), keep_max=True)
        for number in np.unique(lists):
            asking = np.flatnonzero((lists == number).any(axis=1))
            first, end = self._lists[number : number + 2]
            for start in range(first, end, _BLOCK):
                block = np.asarray(self._vectors[start : min(start + _BLOCK, end)], np.float32)
                cosines, rows = faiss.knn(queries[asking], block, min(count, len(block)), product)
                best.add_result_subset(asking, cosines, rows + start)
        best.finalize()
        return [rows[rows >= 0] for rows in best.I]  # a short result is padded with -1
