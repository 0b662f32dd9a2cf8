"""A DeBERTa-v3 entailment model on onnxruntime.

Each call reads one pair on the caller's thread, so its result depends on that pair alone.
"""

import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Encoding

from sortal._engines.encoders.hub import WEIGHTS
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN, Vectors
from sortal._engines.encoders.runtime import cached_graph, open_session
from sortal._engines.encoders.settings import read_settings, read_tokenizer
from sortal._engines.encoders.weights import Weights
from sortal._io.messages import InputError

VERSION = 1  # raise it with any change to the answers, so that kept ones are worked out anew
_GRAPH_VERSION = 2  # raise it with any change to graph.py or to the limits below
PREMISE_TOKENS = 128  # time grows with length, and a text's kind shows in its opening
_HYPOTHESIS_TOKENS = 64
_LONGEST = PREMISE_TOKENS + _HYPOTHESIS_TOKENS + 3  # with [CLS] and two of [SEP]
_TABLE = "deberta.embeddings.word_embeddings.weight"


class Deberta:
    def __init__(self, name: str, folder: Path, revision: str, bits: int) -> None:
        config = read_settings(folder, "config.json")
        self._entailed = _entailment_class(name, config)
        _check_runs_here(name, folder, config)

        def build() -> bytes:
            from sortal._engines.teachers.graph import build_graph  # onnx is slow to import

            return build_graph(Weights(folder / WEIGHTS), config, bits, _LONGEST)

        self._session = open_session(
            cached_graph(("judge", _GRAPH_VERSION, revision, bits, config), build)
        )
        self._tokenizer = read_tokenizer(folder)
        self._unknown = self._tokenizer.token_to_id("[UNK]")
        # The table has 128,000 rows, so each is read from the file when it is wanted.
        file: Any = safe_open(folder / WEIGHTS, "np")
        self._table = file.get_slice(_TABLE)

    def log_odds(self, premise: str, hypothesis: str) -> tuple[float, int]:
        """That the premise entails the hypothesis; and how many tokens were read."""
        logits, _, tokens = self._run(premise, hypothesis)
        others = np.logaddexp.reduce(np.delete(logits, self._entailed))
        return float(logits[self._entailed] - others), tokens

    def state(self, premise: str, hypothesis: str) -> Vectors:
        """What the model has made of the pair, before its head turns that into an answer."""
        return self._run(premise, hypothesis)[1]

    def _run(self, premise: str, hypothesis: str) -> tuple[Vectors, Vectors, int]:
        ids = self._tokenizer.post_process(
            self._tokens(premise, PREMISE_TOKENS), self._tokens(hypothesis, _HYPOTHESIS_TOKENS)
        ).ids
        tokens = np.concatenate([self._table[at : at + 1] for at in ids], dtype=np.float32)
        logits, state = self._session.run(None, {"tokens": tokens[None]})
        return logits.ravel(), state.ravel(), len(ids)

    def _tokens(self, text: str, most: int) -> Encoding:
        clipped = text[: most * CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
        tokens = self._tokenizer.encode(clipped, add_special_tokens=False)
        # The model reads the emoji that it knows better than their names, and the rest not at all.
        spans = zip(tokens.ids, tokens.offsets, strict=True)
        unknown = "".join(clipped[start:end] for at, (start, end) in spans if at == self._unknown)
        if names := {ord(c): f" {name} " for c in unknown if (name := emoji_names(c))}:
            tokens = self._tokenizer.encode(clipped.translate(names), add_special_tokens=False)
        tokens.truncate(most)
        return tokens


def emoji_names(text: str) -> str:
    """The Unicode names of its emoji, such as "thumbs up sign"."""
    symbols = (c for c in text if unicodedata.category(c) == "So")
    return ", ".join(unicodedata.name(symbol, "").lower() for symbol in symbols)


def _entailment_class(name: str, config: dict[str, Any]) -> int:
    classes = config.get("id2label") or {}
    found = [int(at) for at, label in classes.items() if str(label).lower().startswith("entail")]
    if len(found) != 1 or len(classes) < 2:
        raise InputError(
            f"{name} cannot be the judge: it is not an entailment model, since its config.json "
            "has no class called 'entailment'. Leave --teacher-model out or, if it names an "
            "endpoint's model, give the endpoint's URL as --teacher."
        )
    return found[0]


def _check_runs_here(name: str, folder: Path, config: dict[str, Any]) -> None:
    terms = config.get("pos_att_type") or []
    is_v3 = (
        config.get("model_type") == "deberta-v2"
        and config.get("relative_attention")
        and config.get("share_att_key")
        and config.get("position_buckets", -1) > 0
        and config.get("norm_rel_ebd") == "layer_norm"
        and set(terms.split("|") if isinstance(terms, str) else terms) == {"c2p", "p2c"}
        and config.get("hidden_act", "gelu") == config.get("pooler_hidden_act", "gelu") == "gelu"
        and config.get("embedding_size") in (None, config.get("hidden_size"))
        and not config.get("position_biased_input", True)
        and not config.get("type_vocab_size")
        and not config.get("conv_kernel_size")
    )
    if not is_v3:
        raise InputError(
            f"{name} cannot be the judge, which must be built on DeBERTa-v3. Name such a model in "
            "--teacher-model, or give this one as a Python function."
        )
    for file in (WEIGHTS, "tokenizer.json"):
        if not (folder / file).is_file():
            raise InputError(
                f"The judge {name} has no {file}. Save it again with transformers' "
                "save_pretrained, and give that folder as --teacher-model."
            )
    weights = Weights(folder / WEIGHTS)
    if _TABLE not in weights:
        raise InputError(f"The judge {name} has no tensor {_TABLE} in its {WEIGHTS}.")
    weights("classifier.weight")  # raises if it has no head, and readies NumPy for bfloat16
