"""The options that the Classifier and the Tagger share: their checks, and what they come to."""

import os
from collections.abc import Callable, Iterator, KeysView, Sequence, ValuesView
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sortal._engines.corpus import as_indexed
from sortal._engines.embedder import Embedder
from sortal._engines.encoders import EncoderSpec, resolve
from sortal._estimators.encoder_choice import UNNAMED, Unnamed, default_encoder
from sortal._estimators.judge_view import JudgeTrial
from sortal._estimators.sklearn_api import ScikitLearnEstimator
from sortal._estimators.teacher_session import NAMED_TEACHERS, TeacherOptions
from sortal._io.messages import InputError, Option, check_choice, check_fraction, check_whole_number
from sortal._model.predictor import SPEEDS
from sortal._model.saved_format import OPTIONS
from sortal._text.labels import Labels


@dataclass(eq=False, repr=False)
class Options(ScikitLearnEstimator):
    """`Classifier` describes each."""

    labels: Labels
    _: KW_ONLY
    method: str = "auto"
    teacher: str | Callable[[list[str]], Any] = "auto"
    teacher_model: str | None = None
    budget: int | None = None
    agreement: float | None = None
    question: str | None = None
    corpus: str | os.PathLike[str] | None = None
    fine_tune: str | os.PathLike[str] | None = None
    clean: bool = True
    speed: str = "exact"
    min_confidence: float | None = None
    encoder: str | os.PathLike[str] = UNNAMED
    prompt: str | None = None
    max_tokens: int | None = None
    precision: str = "int8"
    device: str = "cpu"
    threads: int | None = None
    cache: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.labels, Iterator | KeysView | ValuesView):
            self.labels = list(self.labels)  # so that they can be read again, and pickled

    def _check_options(self) -> None:
        self._check_running_options()
        check_whole_number(self.seed, "seed", 0)
        TeacherOptions(self.teacher, None, self.budget, self.agreement, self.question).check()
        if self.fine_tune and self.teacher not in ("auto", "none"):
            raise InputError(
                Option("fine_tune"), " does not go with a teacher. Leave one of them out."
            )

    def _check_running_options(self) -> None:
        check_choice(self.speed, "speed", SPEEDS)
        if self.min_confidence is not None:
            check_fraction(self.min_confidence, "min_confidence")

    def _options(self) -> dict[str, Any]:
        """Those that are saved. The rest are the machine's, or are saved as the encoder."""

        def plain(value: object) -> object:
            value = value.item() if isinstance(value, np.generic) else value
            return os.fspath(value) if isinstance(value, os.PathLike) else value

        options = {x: plain(getattr(self, x)) for x in OPTIONS.values() if hasattr(self, x)}
        return options | {"teacher": self.teacher if self.teacher in NAMED_TEACHERS else "none"}

    def _resolve_encoder(self, sample: Sequence[str] = ()) -> EncoderSpec:
        """Where none was named, the choice goes by the corpus or by a `sample` of the texts."""
        if isinstance(self.encoder, EncoderSpec):  # the server resolves its own once
            return self.encoder
        if self.max_tokens is not None:
            check_whole_number(self.max_tokens, "max_tokens", 1)
        resolved = partial(
            resolve, precision=self.precision, prompt=self.prompt, max_tokens=self.max_tokens
        )
        corpus = None if self.corpus is None else Path(self.corpus)
        if isinstance(self.encoder, Unnamed):
            spec = default_encoder(resolved, sample, corpus)
        else:
            spec = resolved(self.encoder)
        return spec if corpus is None else as_indexed(spec, corpus, self.prompt)

    def _embedder(self, spec: EncoderSpec) -> Embedder:
        return Embedder(spec, threads=self.threads, cache=self.cache, device=self.device)

    def _asking(self) -> TeacherOptions:
        """With the teacher "auto", the judge is for Sortal's own method alone."""
        asking = TeacherOptions(
            self.teacher, self.teacher_model, self.budget, self.agreement, self.question
        )
        if asking.is_optional and (self._is_a_papers_method or self.fine_tune):
            return replace(asking, teacher="none")
        if self.budget and getattr(self, "sentiment", False) and not callable(self.teacher):
            return replace(asking, budget=self.budget - self.budget // 3)  # the rest is for that
        return asking

    def _judge_trial(self) -> JudgeTrial | None:
        """Where the judge may be fetched and run, its view of the texts may be tried."""
        if self.teacher == "none" or self.speed == "fastest" or self._is_a_papers_method:
            return None
        is_judge = isinstance(self.teacher, str) and self.teacher in NAMED_TEACHERS
        return JudgeTrial(self.teacher_model if is_judge else None)

    @property
    def _is_a_papers_method(self) -> bool:
        return self.method != "auto" or getattr(self, "_is_cosine", False)
