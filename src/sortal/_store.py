"""A saved model: a folder with a JSON manifest and a safetensors file, and no pickle.

The manifest names the arrays' file, which is named after its content. So replacing the manifest
switches from one whole model to the next in a single step. docs/formats.md gives the layout.
"""

import hashlib
import json
import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.numpy
from numpy.typing import NDArray

from sortal._files import aside, check_folder_of, replacing
from sortal._messages import InputError

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_ARRAYS = re.compile(r"arrays-[0-9a-f]{16}\.safetensors")


class Stored(NamedTuple):
    manifest: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def _arrays_name(data: bytes) -> str:
    return f"arrays-{hashlib.sha256(data).hexdigest()[:16]}.safetensors"


def check_model_destination(folder: Path) -> None:
    check_folder_of(folder)
    if folder.exists():
        names = [path.name for path in folder.iterdir()] if folder.is_dir() else None
        if names is None or (names and not any(map(_ARRAYS.fullmatch, names))):
            raise InputError(f"{folder} exists and is not a Sortal model. Choose another name.")


def write_model(folder: Path, stored: Stored) -> None:
    check_model_destination(folder)
    if folder.is_dir() and any(folder.iterdir()):
        _write_into(folder, stored)
        return
    part = aside(folder)
    try:
        part.mkdir()
        _write_into(part, stored)
        if folder.is_dir():
            folder.rmdir()
        part.rename(folder)
    finally:
        shutil.rmtree(part, ignore_errors=True)


def _write_into(folder: Path, stored: Stored) -> None:
    data = safetensors.numpy.save({name: a.copy("C") for name, a in stored.arrays.items()})
    name = _arrays_name(data)
    manifest = {"format": "sortal-model", "version": FORMAT_VERSION, "arrays": name}
    with replacing(folder / name) as file:
        file.write(data)
    with replacing(folder / _MANIFEST) as file:
        file.write(json.dumps(manifest | stored.manifest, indent=1).encode() + b"\n")
    for path in folder.iterdir():
        if _ARRAYS.fullmatch(path.name) and path.name != name:
            path.unlink(missing_ok=True)


def damaged_model(folder: Path, cause: str) -> InputError:
    return InputError(f"The model {folder} is damaged: {cause}. Copy it again, or fit it again.")


def read_model(folder: Path) -> Stored:
    if not (folder / _MANIFEST).is_file():
        problem = f"has no {_MANIFEST}" if folder.exists() else "does not exist"
        raise InputError(f"{folder} is not a Sortal model: it {problem}. Make one with --save.")
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except (ValueError, RecursionError) as error:
        raise damaged_model(folder, f"{_MANIFEST} is truncated or is not JSON") from error
    if not isinstance(manifest, dict) or manifest.get("format") != "sortal-model":
        raise InputError(f"{folder} is not a Sortal model: its {_MANIFEST} is another program's.")
    version, name = manifest.get("version"), str(manifest.get("arrays"))
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"The model {folder} has format version {version}, which is newer than this Sortal "
            f"reads ({FORMAT_VERSION}). Upgrade Sortal."
        )
    if version != FORMAT_VERSION or not _ARRAYS.fullmatch(name):
        raise damaged_model(folder, f"{_MANIFEST} lacks its version or its arrays")
    if not (folder / name).is_file():
        raise damaged_model(folder, f"{name} is missing")
    data = (folder / name).read_bytes()
    if _arrays_name(data) != name:
        raise damaged_model(folder, f"{name} is truncated or altered")
    return Stored(manifest, safetensors.numpy.load(data))
