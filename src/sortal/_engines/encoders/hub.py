"""Finding a model's files: in a folder, in Hugging Face's cache, or on the hub."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sortal._engines.cache import read_blob, write_blob
from sortal._engines.encoders.files import WANTED, weights_digest
from sortal._engines.encoders.protocol import EncoderSpec
from sortal._io.defaults import ENCODER
from sortal._io.messages import Advice, InputError, Option

WEIGHTS = "model.safetensors"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
JUDGE = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
# The commits that Sortal's figures were measured on. A later one upstream changes nobody's labels.
PINNED = {
    ENCODER: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    JUDGE: "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
}
_PATIENCE_SECONDS = 10  # for the hub's first answer


class Role(NamedTuple):
    """What a model is wanted for, in the words of the messages about it."""

    noun: str
    option: Option  # the one that names such a model
    examples: str  # of what that option takes
    has_modules: bool = False  # whether sentence-transformers' files say how it is run


AN_ENCODER = Role("encoder", Option("encoder"), f"'multilingual', a name such as {MINILM}", True)


class Unavailable(InputError):
    """The hub cannot be reached just now."""


def locate(name: str, revision: str | None = None, role: Role = AN_ENCODER) -> tuple[Path, str]:
    """A model's folder and revision. It asks the network only for what is not here yet.

    A name on the hub may end in @ and a commit, a tag or a branch.
    """
    folder = Path(name)
    if not folder.is_dir():
        if folder.is_file():
            mend = "Say what kind of encoder it is, as in glove:PATH"
            raise InputError(f"{name} is a file. {mend if role.has_modules else 'Give a folder'}.")
        if folder.is_absolute() or name.startswith("."):
            raise InputError(f"The {role.noun} folder {name} does not exist. Put it back there.")
        name, _, named = name.partition("@")
        folder = _fetch(name, revision or named or None, role)
        return folder, folder.name
    if not _describes_a_model([path.name for path in folder.glob("*.json")]):
        raise InputError(
            f"The folder {name} holds no {role.noun}: it has no config.json. "
            "Give the folder that the model was saved to."
        )
    found = weights_digest(folder)
    # Sortal 0.1 left the weights of a folder's later modules out of its revision.
    if revision not in (None, found) and revision != weights_digest(folder, modules=False):
        raise InputError(
            f"The weights in {name} have changed since this model was fitted. "
            "Put the earlier ones back, or fit the model again."
        )
    return folder, found


def folder_of(spec: EncoderSpec) -> Path:
    return spec.files.folder if spec.files else locate(spec.id, spec.revision)[0]


def snapshot(name: str, revision: str | None) -> Path | None:
    """A model's folder in Hugging Face's cache, if its weights are there."""
    # Its layout is documented, and the library's own look-up takes a quarter of a second to import.
    from huggingface_hub import constants

    revision = revision or "main"
    if ".." in f"{name}/{revision}" or Path(revision).is_absolute():
        return None  # not a possible name: the download says so
    repository = Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    with suppress(OSError, ValueError):  # a name that is too long for a path, say
        reference = repository / "refs" / revision
        commit = reference.read_text().strip() if reference.is_file() else revision
        folder = repository / "snapshots" / commit
        if _can_run(folder):
            return folder
    return None


def _describes_a_model(files: list[str]) -> bool:
    return "config.json" in files or "modules.json" in files


def _can_run(folder: Path) -> bool:
    """Whether a download got as far as settings, weights, a tokenizer and every module."""
    names = [path.name for path in folder.rglob("*") if path.is_file()]
    try:
        modules = json.loads((folder / "modules.json").read_bytes())
    except (OSError, ValueError):
        modules = []
    return (
        _describes_a_model(names)
        and any(name.endswith((".safetensors", ".bin")) for name in names)
        and any(name.startswith(("tokenizer.", "vocab.")) or ".model" in name for name in names)
        and all((folder / m["path"]).is_dir() or "Normalize" in m["type"] for m in modules)
    )


def _is_whole(name: str, folder: Path, role: Role) -> bool:
    """A repository need not have every file, so the ones that it has are remembered."""
    remembered = read_blob(("files", name, folder.name))
    if remembered:
        return all((folder / file).is_file() for file in json.loads(remembered))
    # transformers fetches a sentence encoder without the files that give its pooling.
    needed = ["tokenizer.json", "modules.json"] if role.has_modules else ["tokenizer.json"]
    return all(any(folder.rglob(file)) for file in needed)


def _fetch(name: str, revision: str | None, role: Role) -> Path:
    wanted = revision or PINNED.get(name)
    folder = snapshot(name, wanted)
    if folder and _is_whole(name, folder, role):
        return folder
    try:
        return _download(name, wanted, role)
    except Unavailable:
        # What is here will do, and so will another commit if none was asked for.
        folder = folder or snapshot(name, revision)
        if folder:
            return folder
        raise


def _choose_files(files: list[str]) -> list[str]:
    """A module's older weights are left there if it has safetensors too."""
    wanted = [file for file in files if WANTED.fullmatch(file)]
    older = [file for file in files if file.endswith("pytorch_model.bin")]
    return wanted + [f for f in older if f.replace("pytorch_model.bin", WEIGHTS) not in files]


def _advise_a_copy(role: Role) -> Advice:
    return Advice("Or copy the model's folder here, and give it as ", role.option, ".")


def _explain_block(model: str, role: Role) -> Unavailable:
    return Unavailable(
        f"{model} is not on this machine, and a web page came in place of huggingface.co's "
        "answer: a proxy or a firewall is blocking it. Ask for it to be allowed.",
        _advise_a_copy(role),
    )


def _download(name: str, revision: str | None, role: Role) -> Path:
    from huggingface_hub import errors, model_info, snapshot_download

    model = f"The {role.noun} {name!r}"
    try:
        # Asked first because it fails at once when offline, where a download keeps retrying.
        info = model_info(name, revision=revision, timeout=_PATIENCE_SECONDS)
        files = _choose_files([file.rfilename for file in info.siblings or []])
        if not _describes_a_model(files):
            raise InputError(f"{name} is no {role.noun}: it has no config.json.")
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=files))
    except errors.GatedRepoError as error:
        raise InputError(
            f"{model} is gated. Accept its terms at https://huggingface.co/{name}, and log in "
            "with `hf auth login` or by setting HF_TOKEN."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(
            f"{model} has no revision {revision!r}. Give a commit, a tag or a branch after the @."
        ) from error
    except json.JSONDecodeError as error:
        raise _explain_block(model, role) from error
    except (errors.HFValidationError, errors.HTTPError, OSError) as error:  # type: ignore[attr-defined]
        raise _explain_failure(error, model, role) from error
    write_blob(("files", name, folder.name), json.dumps(files).encode())
    return folder


def _explain_failure(error: Exception, model: str, role: Role) -> InputError:
    from huggingface_hub.errors import HFValidationError

    # A download that fails reports a missing file, with the hub's answer as its cause.
    response = getattr(error, "response", getattr(error.__cause__, "response", None))
    status = getattr(response, "status_code", 0)
    if status == 429 or status >= 500:
        return Unavailable(
            f"{model} is not on this machine, and huggingface.co is busy or down (HTTP "
            f"{status}). Try again in a few minutes."
        )
    if response is not None and "text/html" in response.headers.get("content-type", ""):
        return _explain_block(model, role)
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return Unavailable(
            f"{model} is not on this machine, and the certificate that came from "
            "huggingface.co is not trusted. If your company inspects traffic, put its "
            "certificate in the system's store, or name it in SSL_CERT_FILE."
        )
    if status or isinstance(error, HFValidationError):
        return InputError(
            f"{model} is not a folder here, and huggingface.co did not supply it. Check its "
            f"spelling: give {role.examples}, or a folder. If it is private, log in with "
            "`hf auth login`."
        )
    return Unavailable(
        f"{model} is not on this machine, and could not be downloaded from huggingface.co "
        f"({str(error).splitlines()[0] if str(error) else 'no answer'}). Run once with a "
        "network.",
        _advise_a_copy(role),
    )
