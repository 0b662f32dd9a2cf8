"""What the workbench keeps on disk for one file. docs/formats.md gives the layout."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from sortal._io.files import new_folder, replacing
from sortal._io.messages import InputError

_FORMAT, _VERSION = "sortal-review", 1
_REVIEW, _CURRENT = "review.json", "current"
_SUFFIX = re.compile(r"(\.[a-z]{1,8})?(\.gz)?$")  # all that is taken from an upload's name


@dataclass(frozen=True)
class Review:
    folder: Path
    name: str  # of the file, as the user calls it
    source: str  # of its copy in the folder
    column: str
    several: bool = False
    labels: list[dict[str, Any]] = field(default_factory=list)
    # Each corrected row's position, and its true labels. Those of a removed label are kept.
    corrections: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / _REVIEW).read_bytes())
            kind, version = stored.pop("format"), stored.pop("version")
            if (kind, version) == (_FORMAT, _VERSION):
                return cls(folder, **stored)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{folder / _REVIEW} is damaged. Restore it, or move its folder away."
            ) from error
        raise InputError(
            f"{folder / _REVIEW} has the newer format version {version}. Upgrade Sortal."
        )

    def written(self) -> Self:
        fields = {name: value for name, value in vars(self).items() if name != "folder"}
        with replacing(self.folder / _REVIEW) as file:
            file.write(
                json.dumps({"format": _FORMAT, "version": _VERSION, **fields}, indent=1).encode()
            )
        return self


def store_file(
    folder: Path, name: str, data: bytes, column_of: Callable[[Path], str], **start: Any
) -> None:
    """`column_of` refuses a file that cannot be used, and then nothing is kept."""
    name = re.split(r"[/\\]", name)[-1]
    suffix = _SUFFIX.search(name.lower())
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with new_folder(folder) as part:
        source = part / f"source{suffix[0] if suffix else ''}"
        with replacing(source) as file:
            file.write(data)
        try:
            column = column_of(source)
        except InputError as error:
            raise InputError(str(error).replace(str(source), name)) from error
        Review(part, name, source.name, column, **start).written()


def current_folder(workspace: Path) -> Path | None:
    if not (workspace / _CURRENT).is_file():
        return None
    folder = workspace / Path((workspace / _CURRENT).read_text("ascii", "replace")).name
    return folder if folder.is_dir() else None


def make_current(folder: Path) -> None:
    with replacing(folder.parent / _CURRENT) as file:
        file.write(folder.name.encode())
