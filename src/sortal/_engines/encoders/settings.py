"""Reading an encoder's own configuration to decide how it is run."""

import os
import re
from pathlib import Path
from typing import Any

from sortal._engines.encoders.architectures import ARCHITECTURES, most_tokens
from sortal._engines.encoders.calibrations import DIGESTS, calibration_of
from sortal._engines.encoders.families import resolve_family
from sortal._engines.encoders.files import read_settings, read_tokenizer
from sortal._engines.encoders.hub import MULTILINGUAL, WEIGHTS, locate
from sortal._engines.encoders.protocol import EncoderSpec
from sortal._engines.encoders.static import static_folder
from sortal._engines.encoders.weights import Weights
from sortal._io.defaults import ENCODER, MAX_TOKENS
from sortal._io.messages import InputError, Option

_ALIASES = {"multilingual": MULTILINGUAL}
_FEWEST_TOKENS = 16  # room for a prompt and a label's phrasing
_MOST_STATIC_TOKENS = 65_536  # it has no limit of its own, and this one bounds a text's memory
# The e5 models declare their prompt in their README alone. A copy of the default encoder is
# known by its weights, whatever its folder is called.
_E5_NAME = re.compile(r"\be5-(small|base|large)(?!.*instruct)", re.IGNORECASE)
# The sizes of the English vocabularies of BERT (uncased, cased, and as model2vec trims it), MPNet,
# RoBERTa and ModernBERT.
_ENGLISH_VOCABULARIES = {30522, 28996, 29528, 30527, 50265, 50368}
_POOLING_FLAGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}


def resolve(
    encoder: str | os.PathLike[str], *, precision: str, prompt: str | None, max_tokens: int | None
) -> EncoderSpec:
    """Fix every setting of an encoder, from the user's options and its own files."""
    if precision not in ("int8", "fp32"):
        raise InputError(f"The precision must be int8 or fp32, not {precision!r}.")
    if not isinstance(encoder, str | os.PathLike) or not str(encoder):
        raise InputError("The encoder must be a Hugging Face name or the path of a folder.")
    name = _ALIASES.get(str(encoder), os.fspath(encoder))
    of_a_family = resolve_family(name, prompt, max_tokens)
    if of_a_family:
        return of_a_family
    folder, revision = locate(name)
    refuse_custom_modules(name, folder)
    config = read_settings(folder, "config.json")
    static = static_folder(folder)
    if static:
        is_plain = _read_module_kinds(folder) <= {"StaticEmbedding", "Normalize"}
        pooling = "static" if is_plain and (static / WEIGHTS).is_file() else None
        limit = _MOST_STATIC_TOKENS
        vocabulary = read_tokenizer(static).get_vocab_size()
        precision = "fp32"
    else:
        pooling = _choose_pooling(folder, config)
        limit = _read_length_limit(folder, config)
        vocabulary = config.get("vocab_size")
    if not pooling and "AutoModel" in (config.get("auto_map") or {}):
        raise _needs_its_own_code(name)
    if max_tokens is not None and not _FEWEST_TOKENS <= max_tokens <= limit:
        raise InputError(
            Option("max_tokens"),
            f" must be from {_FEWEST_TOKENS} to {limit} for {name}, not {max_tokens}.",
        )
    declared = read_settings(folder, "config_sentence_transformers.json")
    if pooling and declared.get("truncate_dim"):
        pooling = f"{pooling}:{declared['truncate_dim']}"
    return EncoderSpec(
        id=str(folder.resolve()) if Path(name).is_dir() else name,
        revision=revision,
        precision=precision if pooling else "fp32",
        pooling=pooling or "model",
        prompt=_read_prompt(name, revision, declared) if prompt is None else prompt,
        max_tokens=int(max_tokens or min(MAX_TOKENS, limit)),
        english_only=vocabulary in _ENGLISH_VOCABULARIES,
        calibrated=precision == "int8" and calibration_of(revision) is not None,
    )


def refuse_custom_modules(name: str, folder: Path) -> None:
    modules = read_settings(folder, "modules.json", [])
    if not all(module["type"].startswith("sentence_transformers.") for module in modules):
        raise _needs_its_own_code(name)


def _needs_its_own_code(name: str) -> InputError:
    return InputError(
        f"The encoder {name} needs custom code from its own repository, and Sortal never runs a "
        "model's code. Choose another encoder."
    )


def _read_length_limit(folder: Path, config: dict[str, Any]) -> int:
    # tokenizer.json is not asked: it may carry the truncation of some training run.
    stated = read_settings(folder, "sentence_bert_config.json").get("max_seq_length")
    stated = stated or read_settings(folder, "tokenizer_config.json").get("model_max_length")
    return int(min(stated or most_tokens(config), most_tokens(config)))


def _read_prompt(name: str, revision: str, declared: dict[str, Any]) -> str:
    prompts = {task.lower(): text for task, text in (declared.get("prompts") or {}).items()}
    if prompts.get("classification"):
        return str(prompts["classification"])
    if declared.get("default_prompt_name"):
        return str(declared["prompts"][declared["default_prompt_name"]])
    return "query: " if _E5_NAME.search(Path(name).name) or revision == DIGESTS[ENCODER] else ""


def _read_module_kinds(folder: Path) -> set[str]:
    return {each["type"].rpartition(".")[2] for each in read_settings(folder, "modules.json", [])}


def _list_pooling_modes(pooling: dict[str, Any]) -> list[str | None]:
    """sentence-transformers names them or, in its earlier versions, has a flag for each."""
    named = pooling.get("pooling_mode")
    if named:
        return [named] if isinstance(named, str) else list(named)
    flags = [flag for flag, is_on in pooling.items() if is_on and flag.startswith("pooling_mode_")]
    return [_POOLING_FLAGS.get(flag.removeprefix("pooling_mode_")) for flag in flags] or ["mean"]


def _choose_pooling(folder: Path, config: dict[str, Any]) -> str | None:
    """The model's pooling if the built-in engine computes this model exactly, or else None."""
    kinds = _read_module_kinds(folder)
    architecture = ARCHITECTURES.get(config.get("model_type", ""))
    pooling = read_settings(folder, "1_Pooling/config.json")
    modes = _list_pooling_modes(pooling)
    fits = (
        architecture is not None
        and architecture.supports(config)
        and kinds <= {"Transformer", "Pooling", "Normalize"}
        and ("Pooling" in kinds) == bool(pooling)
        and pooling.get("include_prompt", True)
        and len(modes) == 1
        and modes[0] in _POOLING_FLAGS.values()
        and not read_settings(folder, "sentence_bert_config.json").get("do_lower_case")
        and not config.get("quantization_config")
        and (folder / "tokenizer.json").is_file()
        and (folder / WEIGHTS).is_file()
        and architecture.table in Weights(folder / WEIGHTS)
    )
    return str(modes[0]) if fits else None
