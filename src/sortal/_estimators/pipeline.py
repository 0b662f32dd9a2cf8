"""A stand-in for transformers' zero-shot pipeline."""

import functools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from sortal._engines.teachers import is_url
from sortal._estimators.base import Estimator
from sortal._estimators.classifier import Classifier
from sortal._estimators.loading import load_one
from sortal._estimators.tagger import Tagger
from sortal._estimators.teacher_session import TeacherOptions
from sortal._io.messages import InputError, listed, notify
from sortal._io.values import as_string, chunks, each
from sortal._methods.head import Floats
from sortal._model.predictor import CHUNK_CHARACTERS, SPEEDS, Batch, Predictor, predict_chunks
from sortal._text.labels import Label, as_words
from sortal._text.labels.label import catch_alls_among

_TASK = "zero-shot-classification"
_SLOT = re.compile(r"\{0?\}")  # replaced, and never formatted: a template may come from a request
_REMEMBERED = 16  # sets of labels whose models are kept, since a program repeats a few
_READ_AHEAD = 16  # texts for each thread: enough to keep it busy, and soon done
_ENCODING = ("encoder", "prompt", "max_tokens", "precision")
_MACHINE = ("threads", "cache", "device")
_ASKING = ("teacher", "teacher_model", "budget", "agreement", "question")

Answer = dict[str, Any]


class Pipeline:
    def __init__(
        self,
        options: dict[str, Any],
        defaults: dict[str, Any],
        model: Estimator | None = None,
    ) -> None:
        """`options` are an estimator's, and `defaults` a call's."""
        self._options, self._defaults, self._model = options, defaults, model
        self._watch: Callable[[Batch], None] = lambda batch: None
        asking = TeacherOptions(options.get("teacher") or "none", *map(options.get, _ASKING[1:]))
        asking.check()
        if model and asking.teacher != "none" and not asking.is_optional:
            self._model = model.with_referee(asking)
        self._teacher = asking.teacher
        self._from_names = functools.lru_cache(_REMEMBERED)(self._fit)

    def __call__(self, sequences: str | Iterable[str], *args: Any, **kwargs: Any) -> Any:
        """`{sequence, labels, scores}`, best first, for a text. A list of texts gives a list of
        those, and a generator gives a generator.
        """
        given = self._defaults | kwargs | ({"candidate_labels": args[0]} if args else {})
        labels, template, multi_label = self._read_request(given)
        is_one, is_stream = isinstance(sequences, str), isinstance(sequences, Iterator)
        texts = iter([sequences]) if is_one else each(sequences)
        first = list(islice(texts, 1))
        if not labels or not first or (is_one and not sequences):
            raise InputError("Give at least one text, and at least one label in candidate_labels.")
        texts = chain(first, texts)

        # A teacher has one budget for the call, and so needs all of its texts.
        has_teacher = self._teacher != "none" or (self._model and self._model._referee)
        read = list(texts) if has_teacher else []
        predictor, names = self._choose_predictor(labels, template, multi_label, read)
        compete = not multi_label and len(set(names)) > 1
        answers = self._answer(predictor, read or texts, labels, names, compete)
        if is_stream:
            return answers
        whole = list(answers)  # to its end, where the notices come
        return whole[0] if is_one else whole

    def watched_by(self, watch: Callable[[Batch], None]) -> "Pipeline":
        """A copy that shows `watch` the work of its model."""
        twin = copy(self)
        twin._watch = watch
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        options = self._options
        if is_url(options.get("teacher")):
            notify("A pickle holds no URL, so this pipeline's copy has no teacher.")
            options = {name: value for name, value in options.items() if name not in _ASKING}
        return functools.partial(pipeline, model=self._model, **options, **self._defaults), ()

    def _read_request(self, given: dict[str, Any]) -> tuple[list[str], str | None, bool]:
        """The labels, the template, and whether each label is scored on its own."""
        labels, multi_label = given.get("candidate_labels"), given.get("multi_label")
        if given.get("multi_class") is not None and multi_label is None:
            notify("multi_class is taken as multi_label, which is its name now.")
            multi_label = given["multi_class"]
        if labels is None and self._model:
            labels = self._model.classes_
            multi_label = isinstance(self._model, Tagger) if multi_label is None else multi_label
        if isinstance(labels, str):
            labels = [name.strip() for name in labels.split(",") if name.strip()]
        template = given.get("hypothesis_template")
        if template is not None and not _SLOT.search(template):
            raise InputError("hypothesis_template needs {} where the label goes.")
        return [] if labels is None else list(labels), template, bool(multi_label)

    def _choose_predictor(
        self, labels: list[str], template: str | None, multi_label: bool, texts: list[object]
    ) -> tuple[Predictor, list[str]]:
        """What scores these labels, and its own name for each. Those that read alike share one."""
        readings = [_normalise_name(Label(name).name) for name in labels]
        if self._model:
            known = {_normalise_name(name): name for name in self._model.classes_}
            unknown = [x for x, y in zip(labels, readings, strict=True) if y not in known]
            if unknown:
                notify(f"The model lacks {listed(map(str, unknown))}, so it is not used here.")
            elif multi_label and len(labels) > 1 and not isinstance(self._model, Tagger):
                notify("The model gives one label a text, so it is not used with multi_label.")
            else:
                return self._model.predictor_for(texts), [known[reading] for reading in readings]
        spelt: dict[str, str] = {}
        names = [spelt.setdefault(y, Label(x).name) for x, y in zip(labels, readings, strict=True)]
        asked = (tuple(sorted(spelt.values())), template, multi_label or len(spelt) == 1)
        if self._teacher == "none":
            return self._from_names(*asked), names
        return self._fit(*asked, texts), names

    def _fit(
        self,
        names: tuple[str, ...],
        template: str | None,
        multi_label: bool,
        texts: Sequence[object] = (),
    ) -> Predictor:
        def hypothesis(name: str) -> str:
            return as_words(name).join(_SLOT.split(template)) if template else ""

        rests = catch_alls_among(names)[: min(1, len(names) - 1)]
        labels = [Label(name, description=hypothesis(name), other=name in rests) for name in names]
        options: dict[str, Any] = self._options | {"teacher": self._teacher}
        if self._model and not options.keys() & _ENCODING:
            options["encoder"] = self._model.model_.encoder
        return (Tagger if multi_label else Classifier)(labels, **options).fit_predictor(texts)

    def _answer(
        self,
        predictor: Predictor,
        texts: Iterable[object],
        labels: list[str],
        names: list[str],
        compete: bool,
    ) -> Iterator[Answer]:
        columns = [predictor.classes.index(name) for name in names]
        is_the_models = self._model and predictor.model.scorer is self._model.model_.scorer
        for part, batch in in_short_steps(predictor, texts):
            if is_the_models:
                self._watch(batch)
            table = batch.predictions.scores[:, columns]
            for text, scores in zip(
                part, _normalise_scores(table, names) if compete else table, strict=True
            ):
                order = np.argsort(-scores, kind="stable")
                ranked = [labels[at] for at in order]
                yield {"sequence": text, "labels": ranked, "scores": scores[order].tolist()}


def in_short_steps(
    predictor: Predictor, texts: Iterable[object]
) -> Iterator[tuple[list[object], Batch]]:
    """A few texts at a time, with their answers, for a caller who may not want the rest."""
    size = _READ_AHEAD * predictor.embedder.threads * SPEEDS[predictor.speed] // SPEEDS["exact"]
    parts = chunks(texts, size, lambda text: len(as_string(text)), CHUNK_CHARACTERS)
    waiting = ((part, [[*map(as_string, part)]]) for part in parts)
    for part, (batch,) in predict_chunks([predictor], waiting, None):
        yield part, batch


def _normalise_name(name: str) -> str:
    return as_words(name).lower()


def _normalise_scores(table: Floats, names: list[str]) -> Floats:
    """Each row's scores, made to add up to 1. A text with nothing to read favours no label."""
    uses = Counter(names)
    table = np.where(table.any(axis=1, keepdims=True), table, 1) / [uses[name] for name in names]
    return np.asarray(table / table.sum(axis=1, keepdims=True))


def _choose_device(device: object) -> str:
    """transformers takes a name, a torch.device, or a GPU's number with -1 for the CPU."""
    if device is None or str(device) in ("-1", "cpu"):
        return "cpu"
    if str(device) in ("0", "cuda", "cuda:0"):
        return "cuda"
    notify(
        f"Sortal cannot run on the device {str(device)!r:.40}, so it uses the CPU. For a CUDA GPU, "
        'give device="cuda", and choose which with CUDA_VISIBLE_DEVICES.'
    )
    return "cpu"


def pipeline(task: str = _TASK, model: object = None, **options: Any) -> Callable[..., Any]:
    """Takes and returns what `transformers.pipeline("zero-shot-classification")` does.

    Thresholds that were tuned for an entailment model do not carry over.

    Parameters
    ----------
    task : "zero-shot-classification"
    model : a saved model's folder, or a fitted `Classifier` or `Tagger`, optional
        It answers the calls whose labels are among its own, with all that it was taught, and its
        labels are the default. Any other model is not loaded, with a notice.
    **options
        `encoder`, `prompt`, `max_tokens`, `precision`, `threads`, `cache`, `device`, `teacher`,
        `teacher_model`, `budget`, `agreement` and `question` are as in `Classifier`, but by default
        nothing is cached and no teacher is asked. The rest are defaults for each call:
        `candidate_labels`, `hypothesis_template` and `multi_label`.

    Examples
    --------
    >>> import sortal
    >>> classifier = sortal.pipeline("zero-shot-classification")
    >>> classifier("My parcel never came.", candidate_labels=["billing", "delivery"])["labels"]
    ['delivery', 'billing']
    """
    if task != _TASK:
        raise InputError(f"Sortal's only pipeline is {_TASK!r}, not {task!r}.")
    options = {"cache": False, **options, "device": _choose_device(options.get("device"))}
    own = {name: options.pop(name) for name in (*_ENCODING, *_MACHINE, *_ASKING) if name in options}
    if isinstance(model, str | os.PathLike) and Path(model, "manifest.json").is_file():
        model = load_one(Path(model), **{name: own[name] for name in _MACHINE if name in own})
    if isinstance(model, Estimator):
        model._check_is_fitted()
        return Pipeline(own, options, model)
    if model is not None:
        notify(
            f"{model!r:.80} is not a Sortal model, so Sortal runs its own encoder in place of it. "
            "Choose that with encoder=."
        )
    return Pipeline(own, options)
