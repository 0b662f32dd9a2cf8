"""A DeBERTa-v3 entailment model on onnxruntime.

Pairs of one length share a call, and a pair's result depends on that pair alone.
"""

import functools
import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from sortal._engines.encoders.batches import BATCH_TOKENS, Batch, batch_by_length
from sortal._engines.encoders.calibrations import calibration_of
from sortal._engines.encoders.files import read_settings, read_tokenizer
from sortal._engines.encoders.hub import WEIGHTS
from sortal._engines.encoders.protocol import CHARACTERS_PER_TOKEN, Vectors
from sortal._engines.encoders.runtime import cached_graph, open_session
from sortal._engines.encoders.weights import Weights
from sortal._engines.teachers.excerpts import LongText, Tokens, WordSpace
from sortal._io.messages import Advice, InputError, Option
from sortal._text.bundled import background_texts, everyday_topics
from sortal._text.sentences import sentences

Pair = tuple[str, str]  # a premise and a hypothesis

VERSION = 2  # raise it with any change to the answers, so that kept ones are worked out anew
_GRAPH_VERSION = 3  # raise it with any change to graph.py or to the limits below
PREMISE_TOKENS = 128  # time grows with length, so a longer text is read in an excerpt
_HYPOTHESIS_TOKENS = 64
_LONGEST = PREMISE_TOKENS + _HYPOTHESIS_TOKENS + 3  # with [CLS] and two of [SEP]
# An excerpt is chosen from this many of a text's first characters, and as many of its last.
_SEARCHED_CHARACTERS = 10_000
_TABLE = "deberta.embeddings.word_embeddings.weight"
_OPTION = Option("teacher_model")

# The pairs on which a judge's int8 scales are measured join bundled texts to these hypotheses.
_SAMPLE_WORDINGS = ("The category of this text is {}.", "This text is {}.", 'It is about "{}".')
_SAMPLE_PAIRS = 96


class Reading(NamedTuple):
    """What the model made of one pair."""

    log_odds: float  # that the premise entails the hypothesis
    state: Vectors  # before the model's head turns it into an answer
    tokens: int


class Deberta:
    def __init__(self, name: str, folder: Path, revision: str, bits: int) -> None:
        self._config = read_settings(folder, "config.json")
        self._entailed = _find_entailment_class(name, self._config)
        _check_runs_here(name, folder, self._config)
        self._weights = Weights(folder / WEIGHTS)
        self._table = self._weights.table(_TABLE)
        self._space = WordSpace(self._table)
        self._tokenizer = read_tokenizer(folder)
        self._unknown = self._tokenizer.token_to_id("[UNK]")
        key = ("judge", _GRAPH_VERSION, revision, bits, self._config)
        self._session = open_session(cached_graph(key, lambda: self._build(revision, bits)))

    def batches(self, pairs: Iterable[Pair]) -> Iterator[Batch]:
        """Their tokens, in groups that `read` takes. Keep a premise's pairs together."""
        return batch_by_length(self._tokenize_pairs(pairs), BATCH_TOKENS)

    def read(self, batch: Batch) -> dict[int, Reading]:
        """By each pair's position. It runs on the caller's thread."""
        tokens = np.array(list(batch.values()))
        logits, states = self._session.run(None, {"tokens": self._table[tokens].astype(np.float32)})
        others = np.logaddexp.reduce(np.delete(logits[:, 0], self._entailed, axis=1), axis=1)
        log_odds = logits[:, 0, self._entailed] - others
        return {
            position: Reading(float(log_odds[row]), states[row, 0], tokens.shape[1])
            for row, position in enumerate(batch)
        }

    def measure_ranges(self) -> dict[str, Any]:
        """The values that each linear layer meets, from which its int8 scale is set."""
        from sortal._engines.teachers.graph import measure_ranges  # onnx is slow to import

        samples = [
            self._table[x].astype(np.float32) for x in self._tokenize_pairs(_make_sample_pairs())
        ]
        return dict(measure_ranges(self._weights, self._config, _LONGEST, samples))

    def _build(self, revision: str, bits: int) -> bytes:
        from sortal._engines.teachers.graph import build_graph  # onnx is slow to import

        bundled = calibration_of(revision)
        if bits == 32:
            ranges = None
        elif bundled:
            ranges = {name: x.astype(np.float32) for name, x in load_file(bundled).items()}
        else:
            ranges = self.measure_ranges()
        return build_graph(self._weights, self._config, _LONGEST, bits, ranges)

    def _tokenize_pairs(self, pairs: Iterable[Pair]) -> Iterator[Tokens]:
        """A premise is tokenized once for all the hypotheses that follow it."""
        start, *_, separator = self._tokenizer.encode("", "").ids

        @functools.cache
        def tokenize_hypothesis(text: str) -> Tokens:
            clipped = text[: _HYPOTHESIS_TOKENS * CHARACTERS_PER_TOKEN]
            return self._tokenize(clipped)[:_HYPOTHESIS_TOKENS]

        for text, its_pairs in itertools.groupby(pairs, key=lambda pair: pair[0]):
            premise = self._tokenize_premise(text)
            for _, hypothesis in its_pairs:
                claim = tokenize_hypothesis(hypothesis)
                if isinstance(premise, LongText):
                    read = premise.excerpt(claim, PREMISE_TOKENS)
                else:
                    read = premise
                yield [start, *read, separator, *claim, separator]

    def _tokenize_premise(self, text: str) -> Tokens | LongText:
        if len(text) > 2 * _SEARCHED_CHARACTERS:
            text = f"{text[:_SEARCHED_CHARACTERS]}\n\n{text[-_SEARCHED_CHARACTERS:]}"
        text = text.encode(errors="replace").decode()
        tokens = self._tokenize(text)
        if len(tokens) <= PREMISE_TOKENS:
            return tokens
        parts = [self._tokenize(sentence) for sentence in sentences(text)]
        return LongText(parts if any(parts) else [tokens], self._space)

    def _tokenize(self, text: str) -> Tokens:
        text = text.encode(errors="replace").decode()
        tokens = self._tokenizer.encode(text, add_special_tokens=False)
        # The model reads the emoji that it knows better than their names, and the rest not at all.
        spans = zip(tokens.ids, tokens.offsets, strict=True)
        unknown = "".join(text[start:end] for at, (start, end) in spans if at == self._unknown)
        names = {
            ord(symbol): f" {emoji_names(symbol)} " for symbol in unknown if emoji_names(symbol)
        }
        if names:
            tokens = self._tokenizer.encode(text.translate(names), add_special_tokens=False)
        return list(tokens.ids)


def _make_sample_pairs() -> list[Pair]:
    texts = background_texts()
    texts = texts[:: len(texts) // _SAMPLE_PAIRS][:_SAMPLE_PAIRS]
    texts[0] = " ".join(texts)  # one of the greatest length
    feelings = itertools.cycle(["positive", "negative"])
    names = itertools.chain.from_iterable(zip(everyday_topics(), feelings, strict=False))
    wordings = itertools.cycle(_SAMPLE_WORDINGS)
    return [(text, next(wordings).format(next(names))) for text in texts]


def emoji_names(text: str) -> str:
    """The Unicode names of its emoji, such as "thumbs up sign"."""
    symbols = (c for c in text if unicodedata.category(c) == "So")
    return ", ".join(unicodedata.name(symbol, "").lower() for symbol in symbols)


def _find_entailment_class(name: str, config: dict[str, Any]) -> int:
    classes = config.get("id2label") or {}
    found = [int(at) for at, label in classes.items() if str(label).lower().startswith("entail")]
    if len(found) != 1 or len(classes) < 2:
        raise InputError(
            f"{name} cannot be the judge: it is not an entailment model, since its config.json "
            "has no class called 'entailment'.",
            Advice(
                "Leave ",
                _OPTION,
                " out or, if it names an endpoint's model, give the endpoint's URL as ",
                Option("teacher"),
                ".",
            ),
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
            f"{name} cannot be the judge, which must be built on DeBERTa-v3.",
            Advice("Name such a model in ", _OPTION, ", or give this one as a Python function."),
        )
    for file in (WEIGHTS, "tokenizer.json"):
        if not (folder / file).is_file():
            raise InputError(
                f"The judge {name} has no {file}. Save it again with transformers' "
                "save_pretrained.",
                Advice("Give that folder as ", _OPTION, "."),
            )
    weights = Weights(folder / WEIGHTS)
    if _TABLE not in weights:
        raise InputError(f"The judge {name} has no tensor {_TABLE} in its {WEIGHTS}.")
    weights("classifier.weight")  # raises if it has no head
