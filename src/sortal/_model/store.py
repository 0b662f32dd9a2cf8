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
from safetensors import SafetensorError

from sortal._engines.encoders import EncoderFiles
from sortal._io.files import check_folder_of, new_folder, replacing
from sortal._io.messages import InputError

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_ARRAYS = re.compile(r"arrays-[0-9a-f]{16}\.safetensors")
_ENCODER = re.compile(r"encoder-[0-9a-f]{16}")


class Stored(NamedTuple):
    manifest: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    encoder: EncoderFiles | None


def _arrays_name(data: bytes) -> str:
    return f"arrays-{hashlib.sha256(data).hexdigest()[:16]}.safetensors"


def _encoder_name(files: EncoderFiles) -> str:
    return f"encoder-{files.digest()[:16]}"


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
    else:
        with new_folder(folder) as part:
            _write_into(part, stored)


def _write_into(folder: Path, stored: Stored) -> None:
    data = safetensors.numpy.save({name: a.copy("C") for name, a in stored.arrays.items()})
    name = _arrays_name(data)
    manifest = {"format": "sortal-model", "version": FORMAT_VERSION, "arrays": name}
    if files := stored.encoder:
        manifest["encoder_files"] = _write_encoder(folder, files)
    with replacing(folder / name) as file:
        file.write(data)
    with replacing(folder / _MANIFEST) as file:
        file.write(json.dumps(manifest | stored.manifest, indent=1).encode() + b"\n")
    for path in folder.iterdir():
        if _ARRAYS.fullmatch(path.name) and path.name != name:
            path.unlink(missing_ok=True)
        elif _ENCODER.fullmatch(path.name) and path.name != manifest.get("encoder_files"):
            shutil.rmtree(path, ignore_errors=True)


def _write_encoder(folder: Path, files: EncoderFiles) -> str:
    name = _encoder_name(files)
    if _encoder_name(EncoderFiles(folder / name)) != name:
        shutil.rmtree(folder / name, ignore_errors=True)
        with new_folder(folder / name) as part:
            for each in files.names():
                (part / each).parent.mkdir(exist_ok=True)
                with (files.folder / each).open("rb") as source, replacing(part / each) as copy:
                    shutil.copyfileobj(source, copy)
    return name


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
    files = None
    if (inside := manifest.get("encoder_files")) is not None:
        files = EncoderFiles(folder.resolve() / str(inside))
        if not _ENCODER.fullmatch(str(inside)) or _encoder_name(files) != inside:
            raise damaged_model(folder, f"a file of {inside} is missing, truncated or altered")
    try:
        return Stored(manifest, safetensors.numpy.load(data), files)
    except SafetensorError as error:
        raise damaged_model(folder, f"{name} is not a safetensors file") from error
