"""Opening and searching a corpus. docs/formats.md gives its layout.

The vectors are stored list by list, as an inverted file (IVF): a query is compared with the lists
whose centroids are nearest to it. A small corpus has one list, and so its search is exact.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import EncoderSpec
from sortal._io.messages import InputError, needing
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats

FORMAT, VERSION, MANIFEST = "sortal-corpus", 1, "manifest.json"
_ARRAYS = ("vectors", "texts", "offsets", "centroids", "lists")
# The lists that are searched for a text, and for a label, which is like no text in particular.
_PROBED, _THOROUGHLY = 32, 1024
_BLOCK = 20_000  # vectors at a time


def identity(spec: EncoderSpec) -> dict[str, str]:
    """What two encoders must share for their vectors to be compared."""
    return {"revision": spec.revision, "pooling": spec.pooling, "prompt": spec.prompt}


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise InputError(f"{folder} is not a corpus. Build one with `sortal index`.") from error
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, MANIFEST) from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{folder} is not a corpus. Build one with `sortal index`.")
    return manifest


def require_faiss() -> None:
    """Called before any text is encoded."""
    with needing("corpus", "An external corpus"):
        import faiss  # noqa: F401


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
        if not isinstance(built := manifest.get("encoder"), dict):
            raise _damaged(folder, MANIFEST)
        if differing := [k for k, value in identity(encoder).items() if built.get(k) != value]:
            raise InputError(
                f"The corpus {folder} was built with the encoder {built.get('id')}, and this run "
                f"uses {encoder.id} (they differ in {' and '.join(differing)}). Use the same "
                "--encoder and --prompt for both."
            )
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
        queries, product = np.ascontiguousarray(queries, np.float32), faiss.METRIC_INNER_PRODUCT
        probed = min(_THOROUGHLY if thorough else _PROBED, len(self._centroids))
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
