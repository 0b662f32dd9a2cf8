"""An encoder's files, where a model carries them: fine-tuned weights, or a copy saved inside."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer

from sortal._io.messages import InputError

# Repositories also hold the same weights for other runtimes, which are left there.
WANTED = re.compile(r"(\d+_\w+/)?[^/]+\.(json|txt|model|safetensors)")


def damaged(path: Path) -> InputError:
    return InputError(f"The model's file {path} is damaged. Delete it and download it again.")


def read_settings(folder: Path, name: str, default: Any = None) -> Any:
    """One of a model's JSON files, which it need not have."""
    try:
        return json.loads((folder / name).read_bytes())
    except FileNotFoundError:
        return {} if default is None else default
    except ValueError as error:
        raise damaged(folder / name) from error


def read_tokenizer(folder: Path) -> Tokenizer:
    """With no padding and no truncation, whatever its file has baked in."""
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # tokenizers raises nothing narrower
        raise damaged(folder / "tokenizer.json") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def folder_stamp(folder: Path) -> tuple[tuple[str, int, int], ...]:
    """It changes when any of the model's files is written."""
    found = ((name, (folder / name).stat()) for name in EncoderFiles(folder).names())
    return tuple((name, status.st_size, status.st_mtime_ns) for name, status in found)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def weights_digest(folder: Path, *, modules: bool = True) -> str:
    """Of the body's weights, and then those of modules such as 2_Dense."""
    places = [folder, *sorted(folder.glob("[0-9]*_*/"))] if modules else [folder]
    paths = [sorted([*place.glob("*.safetensors"), *place.glob("*.bin")]) for place in places]
    return "+".join(file_digest(path) for each in paths for path in each)


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        shutil.rmtree(folder, ignore_errors=True)


class EncoderFiles:
    """A folder whose contents travel with it when it is pickled."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def temporary(cls, contents: Mapping[str, bytes]) -> Self:
        files = cls(Path(tempfile.mkdtemp(prefix="sortal-")))
        weakref.finalize(files, _remove, files.folder, os.getpid())
        for name, data in contents.items():
            (files.folder / name).parent.mkdir(exist_ok=True)
            (files.folder / name).write_bytes(data)
        return files

    def names(self) -> list[str]:
        paths = [*self.folder.glob("*"), *self.folder.glob("*/*")]
        names = (path.relative_to(self.folder).as_posix() for path in paths if path.is_file())
        return sorted(filter(WANTED.fullmatch, names))

    def holds_all_weights(self) -> bool:
        """`names` leaves out torch's checkpoints, which are pickles, and modules within modules."""
        listed = {(self.folder / name).parent for name in self.names() if name.endswith("tensors")}
        modules = read_settings(self.folder, "modules.json", [])
        places = [self.folder / module["path"] for module in modules if Path(module["path"]).parts]
        patterns = ("*.bin", "*.safetensors")
        weights = [path for place in places for kind in patterns for path in place.rglob(kind)]
        weights += self.folder.glob("pytorch_model*.bin")
        return bool(listed) and all(path.parent in listed for path in weights)

    def digest(self) -> str:
        digests = [(name, file_digest(self.folder / name)) for name in self.names()]
        return hashlib.sha256(ascii(digests).encode()).hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.temporary, ({name: (self.folder / name).read_bytes() for name in self.names()},)
