"""A saved set of questions: a manifest that lists them, and an ordinary model's folder for each.

Several folders cannot be replaced in one step. So a save over an earlier set first writes the new
models aside, and then a manifest that points to them: from that instant the set is the new one.
It then puts each model in its place, and rewrites the manifest without the pointer.
docs/files.md gives the layout.
"""

import hashlib
import json
import re
import secrets
import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from sortal._io.files import check_folder_of, new_folder, replacing
from sortal._io.locks import writing_alone
from sortal._io.messages import InputError, listed
from sortal._model.archive import outliving, unpacked
from sortal._model.model import Model
from sortal._model.saved_format import fingerprint
from sortal._model.store import (
    MANIFEST,
    check_model_destination,
    check_no_lesson_is_lost,
    load_model,
    save_model,
)
from sortal._text.questions import EXTRA_COLUMNS, check_names

FORMAT = "sortal-questions"
VERSION = 1
_INCOMING = re.compile(r"\.incoming-[0-9a-f]{16}")
_MODEL_FILES = (MANIFEST, "arrays-*.safetensors")


class SavedQuestion(NamedTuple):
    model: Model
    columns: tuple[str, ...] = ()  # of its texts, unless they are left to be found
    extra_columns: tuple[str, ...] = ()


def is_set(folder: Path) -> bool:
    with suppress(OSError, ValueError, RecursionError, AttributeError):
        return bool(json.loads((folder / MANIFEST).read_bytes()).get("format") == FORMAT)
    return False


def not_one_model(path: Path, names: Iterable[str]) -> InputError:
    folder = path if path.is_dir() else Path("FOLDER")
    return InputError(
        f"{path} holds a set of questions. {'Give' if path.is_dir() else 'Unpack it, and give'} "
        f"the model of one of them: {listed(str(folder / name) for name in names)}."
    )


def check_is_one_model(path: Path) -> None:
    """For the commands that change one question's model."""
    if is_set(path):
        raise not_one_model(path, _read_entries(path))


def columns_of(model: Path) -> tuple[str, ...]:
    """Those that a model's question reads, if its folder is in a set."""
    model = model.resolve()
    entries = _read_entries(model.parent) if is_set(model.parent) else {}
    return tuple(entries[model.name]["columns"]) if model.name in entries else ()


def check_set_destination(folder: Path, successors: Mapping[str, Model | None]) -> None:
    """Refuse a folder where anything but an earlier set, or any lesson of that, would be lost."""
    check_folder_of(folder)
    if _is_new(folder):
        return
    if not is_set(folder):
        raise InputError(f"{folder} exists and is not a set of questions. Choose another name.")
    for name in successors:
        check_model_destination(folder / name)
    places = _locate_models(folder, _read_manifest(folder))
    for name, place in [*places.items(), *((name, folder / name) for name in successors)]:
        check_no_lesson_is_lost(place, successors.get(name))


def save_set(questions: Mapping[str, SavedQuestion], folder: Path) -> None:
    check_names(questions)
    check_folder_of(folder)
    models = {name: question.model for name, question in questions.items()}
    with writing_alone(folder, wait=True), ExitStack() as locks:
        if _is_new(folder):
            with new_folder(folder) as part:
                _write_models(part, models)
                _write_manifest(part, questions)
            return
        earlier = [*_read_entries(folder)] if is_set(folder) else None
        for name in sorted({*earlier, *models}) if earlier else ():  # `teach` holds these
            locks.enter_context(writing_alone(folder / name, wait=True))
        check_set_destination(folder, models)
        incoming = f".incoming-{secrets.token_hex(8)}"
        with new_folder(folder / incoming) as part:
            _write_models(part, models)
        replaces = {name: _digest_model(folder / name) for name in models}
        _write_manifest(folder, questions, incoming={"folder": incoming, "replaces": replaces})
        for name in {*(earlier or ())} - {*models}:  # first, as `Topic` may be the folder `topic`
            _remove_model(folder / name)
        _write_models(folder, models)
        _write_manifest(folder, questions)
        for path in folder.iterdir():
            if _INCOMING.fullmatch(path.name):
                shutil.rmtree(path, ignore_errors=True)


def load_saved(path: Path) -> Model | dict[str, SavedQuestion]:
    """The model, or the set of questions, that a folder or a zip file holds."""
    with unpacked(path) as folder:
        if not is_set(folder):
            return load_model(folder) if folder == path else outliving(load_model(folder))
        questions = _load_set(folder)
        if folder == path:
            return questions
        return {name: x._replace(model=outliving(x.model)) for name, x in questions.items()}


def _load_set(folder: Path) -> dict[str, SavedQuestion]:
    while True:
        manifest, problem = _read_manifest(folder), None
        try:
            models = {
                name: load_model(place) for name, place in _locate_models(folder, manifest).items()
            }
            if "incoming" in manifest:  # whose files are about to go
                models = {name: outliving(model) for name, model in models.items()}
        except (InputError, FileNotFoundError) as error:
            problem = error
        if manifest == _read_manifest(folder):  # or else a save has replaced it meanwhile
            break
    if problem:
        raise problem
    return {
        x["name"]: SavedQuestion(models[x["name"]], (*x["columns"],), (*x["extra_columns"],))
        for x in manifest["questions"]
    }


def _is_new(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _write_models(folder: Path, models: Mapping[str, Model]) -> None:
    for name, model in models.items():
        save_model(model, folder / name)


def _write_manifest(folder: Path, questions: Mapping[str, SavedQuestion], **more: Any) -> None:
    contents = b"".join(fingerprint(question.model) for question in questions.values())
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "save": hashlib.sha256(contents).hexdigest()[:16],  # by which a reader notices another
        "questions": [
            {"name": name, "columns": question.columns, "extra_columns": question.extra_columns}
            for name, question in questions.items()
        ],
    }
    with replacing(folder / MANIFEST) as file:
        file.write(json.dumps(manifest | more, indent=1).encode() + b"\n")


def _remove_model(folder: Path) -> None:
    """Anything else that the user keeps in its folder stays."""
    for pattern in _MODEL_FILES:
        for path in folder.glob(pattern):
            path.unlink()
    for path in folder.glob("encoder-" + "[0-9a-f]" * 16):
        shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        folder.rmdir()


def _digest_model(model: Path) -> str | None:
    with suppress(OSError):
        return hashlib.sha256((model / MANIFEST).read_bytes()).hexdigest()[:16]
    return None


def _locate_models(folder: Path, manifest: dict[str, Any]) -> dict[str, Path]:
    """Each question's model. One that has not yet been put in its place is still aside."""
    places = {entry["name"]: folder / entry["name"] for entry in manifest["questions"]}
    incoming = manifest.get("incoming")
    if incoming:
        for name, place in places.items():
            if _digest_model(place) in (incoming["replaces"].get(name), None):
                places[name] = folder / incoming["folder"] / name
    return places


def _read_entries(folder: Path) -> dict[str, dict[str, Any]]:
    return {entry["name"]: entry for entry in _read_manifest(folder)["questions"]}


def _read_manifest(folder: Path) -> dict[str, Any]:
    """Checked, so that no name in it leads out of the folder."""
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        is_newer = manifest["version"] > VERSION
        if not is_newer:
            _check_manifest(manifest)
            extra = {name for entry in manifest["questions"] for name in entry["extra_columns"]}
            is_newer = not extra.issubset(EXTRA_COLUMNS)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(
            f"The set of questions {folder} is damaged: its {MANIFEST} is truncated or altered. "
            "Copy it again, or run the questions again."
        ) from error
    if is_newer:
        raise InputError(f"The set of questions {folder} is a newer release's. Upgrade Sortal.")
    return manifest


def _check_manifest(manifest: dict[str, Any]) -> None:
    entries = manifest["questions"]
    check_names([entry["name"] for entry in entries])
    if not entries:
        raise ValueError("no questions")
    for entry in entries:
        for names in (entry["columns"], entry["extra_columns"]):
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise ValueError("columns that are no list of names")

    incoming = manifest.get("incoming")
    if incoming and not _INCOMING.fullmatch(incoming["folder"]):
        raise ValueError("a folder that no save wrote")
    if incoming and not isinstance(incoming["replaces"], dict):
        raise ValueError("no record of the models that are replaced")
