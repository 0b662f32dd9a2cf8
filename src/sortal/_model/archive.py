"""A zip file that holds one saved model, or one saved set of questions."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from sortal._engines.encoders import EncoderFiles
from sortal._io.messages import InputError, message_of
from sortal._model.model import Model
from sortal._model.store import MANIFEST

_MAX_UNPACKED = 100_000_000  # bytes that any zip file may unpack to
_MAX_RATIO = 10  # to its own size, that a larger one may reach. Weights hardly shrink at all
_MAX_FILES = 10_000
# Only these are unpacked a piece at a time, so that a size that is a lie fills no memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The folder that a zip file holds, until this ends. Any other path is left as it is."""
    if not (path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path))):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="sortal-") as name:
        try:
            with zipfile.ZipFile(path) as archive:
                _unpack(archive, path, Path(name))
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            UnicodeError,
            NotImplementedError,
        ) as error:
            raise InputError(f"{path} is damaged, or is not a zip file. Copy it again.") from error
        except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
            raise InputError(f"{path} is damaged: a file and a folder have one name.") from error
        try:
            yield Path(name)
        except InputError as error:
            # The folder is about to go, so the message names the zip file in its place.
            renamed = message_of(error).map(
                lambda part: part.replace(name, str(path)) if isinstance(part, str) else part
            )
            raise InputError(renamed) from error


def outliving(model: Model) -> Model:
    """The model, with copies of any networks inside it, which last for as long as it is in use."""
    if model.encoder.files:
        model = replace(model, encoder=replace(model.encoder, files=_copy(model.encoder.files)))
    if model.judge and model.judge.files:
        model = replace(model, judge=replace(model.judge, files=_copy(model.judge.files)))
    return model


def _copy(files: EncoderFiles) -> EncoderFiles:
    copy = EncoderFiles.temporary({})
    shutil.copytree(files.folder, copy.folder, dirs_exist_ok=True)
    return copy


def _unpack(archive: zipfile.ZipFile, path: Path, folder: Path) -> None:
    members = [each for each in archive.infolist() if not each.is_dir()]
    _check_limits(members, path)
    named = {_inner_path(each.filename, path): each for each in members}
    root = _root([*named], path)
    for name, member in named.items():
        if name.is_relative_to(root):
            target = folder / name.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)


def _check_limits(members: list[zipfile.ZipInfo], path: Path) -> None:
    most = max(_MAX_UNPACKED, _MAX_RATIO * path.stat().st_size)
    if len(members) > _MAX_FILES or sum(each.file_size for each in members) > most:
        raise InputError(
            f"{path} unpacks to more than the limit of {most // 10**6:,} MB or {_MAX_FILES:,} "
            "files. If that is right, unpack it first."
        )
    if any(each.compress_type not in _METHODS or each.flag_bits & 1 for each in members):
        raise InputError(f"{path} has a password, or an unusual compression. Unpack it first.")


def _inner_path(name: str, path: Path) -> PurePosixPath:
    parts = PureWindowsPath(name)  # which takes either slash, and knows of drives
    if parts.anchor or any(x == ".." or ":" in x or len(x.encode()) > 255 for x in parts.parts):
        raise InputError(f"{path} holds a path that leads out of it, {name!r:.80}. Do not use it.")
    return PurePosixPath(*parts.parts)


def _root(names: list[PurePosixPath], path: Path) -> PurePosixPath:
    """The one folder with a manifest that is inside no other such folder."""
    folders = {name.parent for name in names if name.name == MANIFEST}
    outermost = [folder for folder in folders if folders.isdisjoint(folder.parents)]
    if not outermost:
        raise InputError(f"{path} is not a Sortal model: it has no {MANIFEST}.")
    if len(outermost) > 1:
        raise InputError(f"{path} holds several models. Unpack it, and give one of its folders.")
    return outermost[0]
