"""An encoder's files, where a model carries them: fine-tuned weights, or a copy saved inside."""

import hashlib
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from sortal._io.messages import InputError

# Repositories also hold the same weights for other runtimes, which are left there.
WANTED = re.compile(r"(\d+_\w+/)?[^/]+\.(json|txt|model|safetensors)")


def damaged(path: Path) -> InputError:
    return InputError(f"The model's file {path} is damaged. Delete it and download it again.")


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

    def digest(self) -> str:
        digests = [(name, file_digest(self.folder / name)) for name in self.names()]
        return hashlib.sha256(ascii(digests).encode()).hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.temporary, ({name: (self.folder / name).read_bytes() for name in self.names()},)
