"""Finding an encoder's files: in a folder, in Hugging Face's cache, or on the hub."""

import json
from contextlib import suppress
from pathlib import Path

from sortal._engines.cache import read_blob, write_blob
from sortal._engines.encoders.files import WANTED, weights_digest
from sortal._engines.encoders.protocol import EncoderSpec
from sortal._io.messages import InputError

WEIGHTS = "model.safetensors"
_USUAL_FILES = (
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    WEIGHTS,
)
_PATIENCE_SECONDS = 10


def locate(name: str, revision: str | None = None) -> tuple[Path, str]:
    """An encoder's folder and revision. It asks the network only for what is not here yet."""
    folder = Path(name)
    if not folder.is_dir():
        if folder.is_file():
            raise InputError(f"{name} is a file. Say what kind of encoder it is, as in glove:PATH.")
        if folder.is_absolute() or name.startswith("."):
            raise InputError(f"The encoder folder {name} does not exist. Put it back there.")
        folder = _cached(name, revision) or _download(name, revision)
        return folder, folder.name
    if not (folder / "config.json").is_file():
        raise InputError(
            f"The folder {name} holds no encoder: it has no config.json. "
            "Give a folder that sentence-transformers saved."
        )
    found = weights_digest(folder)
    if revision not in (None, found):
        raise InputError(
            f"The weights in {name} have changed since this model was fitted. "
            "Put the earlier ones back, or fit the model again."
        )
    return folder, found


def folder_of(spec: EncoderSpec) -> Path:
    return spec.files.folder if spec.files else locate(spec.id, spec.revision)[0]


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = None
    with suppress(ValueError):  # not a possible name: the download says so
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    # A repository need not have every file, so the ones that it has are remembered.
    remembered = read_blob(("files", name, folder.name))
    files = json.loads(remembered) if remembered else _USUAL_FILES
    return folder if all((folder / file).is_file() for file in files) else None


def _choose(files: list[str]) -> list[str]:
    older_weights = [
        file
        for file in files
        if file.endswith("pytorch_model.bin")
        and file.replace("pytorch_model.bin", WEIGHTS) not in files
    ]
    return [file for file in files if WANTED.fullmatch(file)] + older_weights


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, model_info, snapshot_download

    try:
        # Asked first because it fails at once when offline, where a download keeps retrying.
        info = model_info(name, revision=revision, timeout=_PATIENCE_SECONDS)
        files = _choose([file.rfilename for file in info.siblings or []])
        if "config.json" not in files:
            raise InputError(f"{name} is not a sentence encoder: it has no config.json.")
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=files))
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        raise InputError(
            f"The encoder {name!r} is not a folder here, and huggingface.co did not supply it. "
            "Check its spelling: give 'multilingual', a name such as "
            "sentence-transformers/all-MiniLM-L6-v2, or a folder."
        ) from error
    except (errors.HTTPError, OSError) as error:  # type: ignore[attr-defined]
        raise InputError(
            f"The encoder {name!r} is not on this machine, and could not be downloaded from "
            f"huggingface.co ({str(error).splitlines()[0] if str(error) else 'no answer'}). "
            "Run once with a network, or copy the model's folder here and give it as --encoder."
        ) from error
    write_blob(("files", name, folder.name), json.dumps(files).encode())
    return folder
