"""A stand-in for transformers' zero-shot pipeline. Each text is scored alone."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from sortal._estimators.base import fitted_predictor
from sortal._estimators.classifier import Classifier
from sortal._estimators.tagger import Tagger
from sortal._io.messages import InputError, collecting_notices, notify
from sortal._io.values import each
from sortal._methods.head import Floats
from sortal._model.predictor import Predictor
from sortal._text.labels import Label, as_words
from sortal._text.labels.label import has_catch_all_name

_TASK = "zero-shot-classification"
_SLOT = re.compile(r"\{0?\}")  # replaced, and never formatted: a template may come from a request
_REMEMBERED = 16  # sets of labels


class Pipeline:
    def __init__(self, options: dict[str, Any], defaults: dict[str, Any]) -> None:
        self._defaults = defaults
        self._predictor = functools.lru_cache(_REMEMBERED)(functools.partial(_predictor, options))

    def __call__(self, sequences: str | Iterable[str], *args: Any, **kwargs: Any) -> Any:
        """`{sequence, labels, scores}`, best first; or a list of those, for a list of texts."""
        if args:
            kwargs["candidate_labels"] = args[0]
        given = self._defaults | kwargs
        labels = given.get("candidate_labels")
        if isinstance(labels, str):
            labels = [name.strip() for name in labels.split(",") if name.strip()]
        labels = [] if labels is None else list(labels)
        texts = [sequences] if isinstance(sequences, str) else list(each(sequences))
        if not labels or not texts or sequences == "":
            raise InputError("Give at least one text, and at least one label in candidate_labels.")
        table = self._scores(
            texts, labels, given.get("hypothesis_template"), bool(given.get("multi_label"))
        )
        answers = [
            {
                "sequence": text,
                "labels": [labels[at] for at in order],
                "scores": scores[order].tolist(),
            }
            for text, scores, order in zip(
                texts, table, np.argsort(-table, kind="stable"), strict=True
            )
        ]
        return answers[0] if isinstance(sequences, str) else answers

    def _scores(
        self, texts: Sequence[object], labels: list[str], template: str | None, multi_label: bool
    ) -> Floats:
        if template is not None and not _SLOT.search(template):
            raise InputError("hypothesis_template needs {} where the label goes.")
        # Labels that read the same are one label here, and share its score.
        spelt: dict[str, str] = {}
        names = [spelt.setdefault(as_words(x.name).lower(), x.name) for x in map(Label, labels)]
        multi_label, distinct = multi_label or len(spelt) == 1, sorted(spelt.values())
        predictor = self._predictor(tuple(distinct), template, multi_label)
        scores = predictor.predictions(texts).scores
        column, uses = {name: at for at, name in enumerate(distinct)}, Counter(names)
        if not multi_label:
            scores[~scores.any(axis=1)] = 1 / len(distinct)  # there was nothing to read
            scores /= [uses[name] for name in distinct]
        return scores[:, [column[name] for name in names]]


def _predictor(
    options: dict[str, Any], names: tuple[str, ...], template: str | None, multi_label: bool
) -> Predictor:
    def hypothesis(name: str) -> str:
        return as_words(name).join(_SLOT.split(template)) if template else ""

    rests = [name for name in names if has_catch_all_name(name)][: min(1, len(names) - 1)]
    labels = [Label(name, description=hypothesis(name), other=name in rests) for name in names]
    options = {"teacher": "none", **options}
    estimator = (Tagger if multi_label else Classifier)(labels, **options)
    with collecting_notices():
        return fitted_predictor(estimator, [])


def pipeline(task: str = _TASK, model: object = None, **options: Any) -> Callable[..., Any]:
    """Takes and returns what `transformers.pipeline("zero-shot-classification")` does.

    `encoder`, `prompt`, `max_tokens`, `precision`, `threads`, `cache` and `device` are as in
    `Classifier`. Thresholds that were tuned for an entailment model do not carry over.
    """
    if task != _TASK:
        raise InputError(f"Sortal's only pipeline is {_TASK!r}, not {task!r}.")
    if model is not None:
        notify(f"Sortal runs its own encoder in place of {model!r:.80}. Choose it with encoder=.")
    device = options.get("device")
    options["device"] = "cpu" if device is None or str(device) in ("-1", "cpu") else "cuda"
    own = ("encoder", "prompt", "max_tokens", "precision", "threads", "cache", "device")
    return Pipeline({"cache": False} | {k: options.pop(k) for k in own if k in options}, options)
