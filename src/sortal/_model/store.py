"""A saved model: a folder with a JSON manifest and a safetensors file, and no pickle.

The manifest names the arrays' file, which is named after its content. So replacing the manifest
switches from one whole model to the next in a single step. docs/files.md gives the layout.
"""

import hashlib
import json
import re
import shutil
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError

from sortal._engines.encoders import EncoderFiles
from sortal._io.files import check_folder_of, new_folder, replacing
from sortal._io.locks import writing_alone
from sortal._io.messages import Advice, InputError, Option, counted
from sortal._model.lessons import Source
from sortal._model.model import Model
from sortal._model.saved_format import VERSION, Arrays, Saved, TooNewError, as_saved, from_saved

MANIFEST = "manifest.json"
_ARRAYS = re.compile(r"arrays-[0-9a-f]{16}\.safetensors")
_ENCODER = re.compile(r"encoder-[0-9a-f]{16}")
_CARRIED = ("encoder_files", "judge_files")  # the manifest's keys for the networks saved inside


class _DamagedError(InputError):
    def __init__(self, name: object, cause: str) -> None:
        super().__init__(f"The model {name} is damaged: {cause}. Copy it again, or fit it again.")


def as_bytes(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: array.copy("C") for name, array in arrays.items()})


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


def check_no_lesson_is_lost(folder: Path, successor: Model | None) -> None:
    """Refuse to replace a model that a person has taught by one that lacks those lessons."""
    if not (folder / MANIFEST).is_file():
        return
    try:
        lessons = load_model(folder).lessons
    except _DamagedError:
        return
    if lessons is None:
        return
    taught = lessons.digests[lessons.sources == Source.PERSON]
    if successor and successor.lessons is not None:
        taught = taught[~successor.lessons.settled_by_people(taught)]
    lost = [text for text in taught.tolist() if not (successor and text in successor.forgotten)]
    if lost:
        raise InputError(
            f"The model {folder} has been taught {counted(len(lost), 'text')} that saving over it "
            "would erase. To keep them, `teach` or `relabel` that model as it now is. To start "
            "afresh, save under another name or delete it first."
        )


def save_model(model: Model, folder: Path) -> None:
    check_folder_of(folder)
    with writing_alone(folder, wait=True):
        check_model_destination(folder)
        check_no_lesson_is_lost(folder, model)
        if folder.is_dir() and any(folder.iterdir()):
            _write_into(folder, as_saved(model))
        else:
            with new_folder(folder) as part:
                _write_into(part, as_saved(model))


def _write_into(folder: Path, saved: Saved) -> None:
    data = as_bytes(saved.arrays)
    name = _arrays_name(data)
    manifest = {"format": "sortal-model", "arrays": name}
    for key, files in zip(_CARRIED, (saved.encoder, saved.judge), strict=True):
        if files:
            manifest[key] = _write_encoder(folder, files)
    with replacing(folder / name) as file:
        file.write(data)
    with replacing(folder / MANIFEST) as file:
        file.write(json.dumps(manifest | saved.manifest, indent=1).encode() + b"\n")
    for path in folder.iterdir():
        if _ARRAYS.fullmatch(path.name) and path.name != name:
            path.unlink(missing_ok=True)
        elif _ENCODER.fullmatch(path.name) and path.name not in map(manifest.get, _CARRIED):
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


def opened(saved: Saved, name: object) -> Model:
    """`name` is what to call the model in a message."""
    try:
        return from_saved(saved)
    except TooNewError as error:
        raise InputError(f"The model {name} {error}. Upgrade Sortal.") from error
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise _DamagedError(name, f"its manifest has been altered ({error})") from error


def load_model(folder: Path) -> Model:
    if not (folder / MANIFEST).is_file():
        problem = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise InputError(
            f"{folder} is not a Sortal model: it {problem}.",
            Advice("Make one with ", Option("save"), "."),
        )
    while True:
        manifest = (folder / MANIFEST).read_bytes()
        try:
            return opened(_read(folder, manifest), folder)
        except (_DamagedError, FileNotFoundError):
            # If a save has replaced it meanwhile, the new one is whole.
            if manifest == (folder / MANIFEST).read_bytes():
                raise


def _read(folder: Path, content: bytes) -> Saved:
    try:
        manifest = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise _DamagedError(folder, f"{MANIFEST} is truncated or is not JSON") from error
    if not isinstance(manifest, dict) or manifest.get("format") != "sortal-model":
        raise InputError(f"{folder} is not a Sortal model: its {MANIFEST} is another program's.")
    version, name = manifest.get("version"), str(manifest.get("arrays"))
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"The model {folder} has format version {version}, which is newer than this Sortal "
            f"reads ({VERSION}). Upgrade Sortal."
        )
    if version not in range(1, VERSION + 1) or not _ARRAYS.fullmatch(name):
        raise _DamagedError(folder, f"{MANIFEST} lacks its version or its arrays")
    if not (folder / name).is_file():
        raise _DamagedError(folder, f"{name} is missing")
    data = (folder / name).read_bytes()
    if _arrays_name(data) != name:
        raise _DamagedError(folder, f"{name} is truncated or altered")
    encoder, judge = (_carried_files(folder, manifest.get(key)) for key in _CARRIED)
    try:
        return Saved(manifest, safetensors.numpy.load(data), encoder, judge)
    except SafetensorError as error:
        raise _DamagedError(folder, f"{name} is not a safetensors file") from error


def _carried_files(folder: Path, inside: object) -> EncoderFiles | None:
    if inside is None:
        return None
    files = EncoderFiles(folder.resolve() / str(inside))
    if not _ENCODER.fullmatch(str(inside)) or _encoder_name(files) != inside:
        raise _DamagedError(folder, f"a file of {inside} is missing, truncated or altered")
    return files
