"""Reading an encoder's own configuration to decide how it is run."""

import json
import os
import re
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from sortal._engines.encoders.families import resolve_family
from sortal._engines.encoders.files import damaged
from sortal._engines.encoders.hub import MULTILINGUAL, WEIGHTS, locate
from sortal._engines.encoders.protocol import EncoderSpec
from sortal._io.defaults import MAX_TOKENS
from sortal._io.messages import InputError

_ALIASES = {"multilingual": MULTILINGUAL}
_FEWEST_TOKENS = 16  # room for a prompt and a label's phrasing
# The e5 models declare their prompt in their README alone. A copy of the default encoder is
# known by its weights, whatever its folder is called.
_E5_NAME = re.compile(r"\be5-(small|base|large)(?!.*instruct)", re.IGNORECASE)
_E5_SMALL_V2 = "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"
# The sizes of the English vocabularies of BERT (uncased and cased), MPNet and RoBERTa.
_ENGLISH_VOCABULARIES = {30522, 28996, 30527, 50265}
_POOLING_FLAGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}


def read_settings(folder: Path, name: str, default: Any = None) -> Any:
    """One of an encoder's JSON files, which it need not have."""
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


def resolve(
    encoder: str | os.PathLike[str], *, precision: str, prompt: str | None, max_tokens: int | None
) -> EncoderSpec:
    """Fix every setting of an encoder, from the user's options and its own files."""
    if precision not in ("int8", "fp32"):
        raise InputError(f"The precision must be int8 or fp32, not {precision!r}.")
    if not isinstance(encoder, str | os.PathLike) or not str(encoder):
        raise InputError("The encoder must be a Hugging Face name or the path of a folder.")
    name = _ALIASES.get(str(encoder), os.fspath(encoder))
    if spec := resolve_family(name, prompt, max_tokens):
        return spec
    folder, revision = locate(name)
    config = read_settings(folder, "config.json")
    pooling = _built_in_pooling(folder, config)
    limit = _length_limit(folder, config)
    if max_tokens is not None and not _FEWEST_TOKENS <= max_tokens <= limit:
        raise InputError(
            f"--max-tokens must be from {_FEWEST_TOKENS} to {limit} for {name}, not {max_tokens}."
        )
    return EncoderSpec(
        id=str(folder.resolve()) if Path(name).is_dir() else name,
        revision=revision,
        precision=precision if pooling else "fp32",
        pooling=pooling or "model",
        prompt=_own_prompt(name, folder, revision) if prompt is None else prompt,
        max_tokens=int(max_tokens or min(MAX_TOKENS, limit)),
        english_only=config.get("vocab_size") in _ENGLISH_VOCABULARIES,
    )


def _length_limit(folder: Path, config: dict[str, Any]) -> int:
    # tokenizer.json is not asked: it may carry the truncation of some training run.
    stated = read_settings(folder, "sentence_bert_config.json").get("max_seq_length")
    stated = stated or read_settings(folder, "tokenizer_config.json").get("model_max_length")
    positions = config.get("max_position_embeddings", 512)
    return int(min(stated or positions, positions))


def _own_prompt(name: str, folder: Path, revision: str) -> str:
    declared = read_settings(folder, "config_sentence_transformers.json")
    if default := declared.get("default_prompt_name"):
        return str(declared["prompts"][default])
    return "query: " if _E5_NAME.search(Path(name).name) or revision == _E5_SMALL_V2 else ""


def _built_in_pooling(folder: Path, config: dict[str, Any]) -> str | None:
    """The model's pooling if the built-in engine computes this model exactly, or else None."""
    modules = read_settings(folder, "modules.json", [])
    kinds = {module["type"].rpartition(".")[2] for module in modules}
    pooling = read_settings(folder, "1_Pooling/config.json")
    modes = pooling.get("pooling_mode") or [
        _POOLING_FLAGS.get(flag.removeprefix("pooling_mode_"))
        for flag, on in pooling.items()
        if flag.startswith("pooling_mode_") and on
    ]
    modes = [modes] if isinstance(modes, str) else modes or ["mean"]
    fits = (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and kinds <= {"Transformer", "Pooling", "Normalize"}
        and ("Pooling" in kinds) == bool(pooling)
        and pooling.get("include_prompt", True)
        and len(modes) == 1
        and modes[0] in _POOLING_FLAGS.values()
        and not read_settings(folder, "sentence_bert_config.json").get("do_lower_case")
        and (folder / "tokenizer.json").is_file()
        and _has_plain_weights(folder / WEIGHTS)
    )
    return str(modes[0]) if fits else None


def _has_plain_weights(path: Path) -> bool:
    """Whether the weights have BertModel's names, and a type that NumPy can read."""
    if not path.is_file():
        return False
    probe = "embeddings.LayerNorm.weight"
    try:
        with safe_open(path, "np") as weights:
            names = weights.keys()
            return probe in names and weights.get_slice(probe).get_dtype() in ("F32", "F16")
    except SafetensorError as error:
        raise damaged(path) from error
