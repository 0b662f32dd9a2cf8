"""Answering requests, from any number of threads."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from sortal._engines.teachers import Allowance
from sortal._estimators.base import Estimator
from sortal._estimators.pipeline import Pipeline
from sortal._io.messages import Advice, InputError, Option, check_fraction, collecting_notices
from sortal._model.predictor import Batch, Predictor
from sortal._workflows.options import open_embedder
from sortal._workflows.service.answers import Answer, Outcome, Request, answer_with, read_outcomes
from sortal._workflows.service.live_model import LiveModel, Version
from sortal._workflows.service.spot_checks import SpotChecks
from sortal._workflows.standby_teacher import USUAL_TOTAL_BUDGET, StandbyTeacher

# The texts of one joined batch. More would be tested for drift, as no short request is alone.
MOST_JOINED = 29


class Service:
    """It caches nothing of the texts."""

    def __init__(
        self,
        saved: Path | None,
        options: dict[str, Any],
        deciding: dict[str, Any],
        asking: dict[str, Any],
        *,
        own_encoder: bool,
        total_budget: int | None = USUAL_TOTAL_BUDGET,
        log: Path | None = None,
        spot_check: float = 0.0,
    ) -> None:
        """`options` choose the encoder and the machine, and `asking` the teacher, if there is one.

        `deciding` has the speed and the least confidence, where those of the `saved` model change.
        With `own_encoder`, labels that come in a request use the model's encoder. A fault in an
        encoder stops the start here, and not the first request.
        """
        advice = Advice("To raise it, start the server with ", Option("total_budget"), ".")
        self.teacher = StandbyTeacher(asking, Allowance(total_budget, advice), log)
        check_fraction(spot_check, "spot_check")
        if spot_check and not (saved and self.teacher.is_endpoint):
            raise InputError(
                Option("spot_check"), " needs a model, and a URL as ", Option("teacher"), "."
            )
        self._spot_checks = SpotChecks(self.teacher, spot_check)

        self._machine = {name: options[name] for name in ("threads", "device", "cache")}
        loading = deciding | self.teacher.options | self._machine | {"cache": False}
        self.live = LiveModel(saved, loading) if saved else None
        if self.live and own_encoder:
            self._encoder = None
            self.threads = self.live.current.predictor.embedder.threads
        else:
            embedder = open_embedder(options)
            embedder.background()
            self._encoder = embedder.spec
            self.threads = embedder.threads

        self.observers: list[Callable[[Outcome], None]] = []  # of the loaded model's work
        self._pipeline = lru_cache(maxsize=2)(self._build_pipeline)
        self._pipeline(self.version, is_assisted=True)  # which checks the options

    @property
    def version(self) -> Version | None:
        return self.live.current if self.live else None

    @property
    def model(self) -> Estimator | None:
        return self.live.current.estimator if self.live else None

    @property
    def options(self) -> dict[str, Any]:
        """An estimator's keywords for the encoder and the machine."""
        version = self.version
        encoder = self._encoder or (version and version.predictor.model.encoder)
        return self._machine | {"encoder": encoder, "teacher": "none"}

    @property
    def endpoint(self) -> dict[str, Any] | None:
        """An estimator's keywords for the teacher, if it is an endpoint."""
        return self.teacher.options if self.teacher.is_endpoint else None

    def predict(self, request: Request) -> Answer:
        """With the loaded model."""
        version = self.version
        assert version

        def refer() -> Predictor:
            return version.estimator.predictor_for(request.texts, version.predictor.embedder)

        with collecting_notices() as notices:
            predictor = self.teacher.try_with(refer) or version.predictor
        answer = answer_with(predictor, request)
        answer.notices = list(dict.fromkeys([*notices, *answer.notices]))
        return self._sign(answer, version)

    def predict_together(self, requests: Sequence[Request]) -> list[Answer]:
        """Short requests, as one batch. They have the same options, and there is no teacher."""
        version = self.version
        assert version
        texts = [text for request in requests for text in request.texts]
        embedder = copy(version.predictor.embedder)
        predictor = replace(version.predictor, embedder=embedder)
        with embedder.remembering():
            joined = answer_with(predictor, requests[0]._replace(texts=texts))
            if len(requests) > 1 and joined.notices != version.usual_notices:
                # Only its own request may hear of a text that was cut, empty or foreign.
                return [self._sign(answer_with(predictor, each), version) for each in requests]
        answers = []
        start = 0
        for request in requests:
            own = slice(start, start + len(request.texts))
            answers.append(Answer(joined.results[own], joined.notices, None, joined.outcomes[own]))
            start = own.stop
        return [self._sign(answer, version) for answer in answers]

    def fit_predict(self, kind: type[Estimator], labels: list[Any], request: Request) -> Answer:
        def fit(asking: dict[str, Any]) -> Predictor:
            return kind(labels, **self._make_options(asking)).fit_predictor(request.texts)

        with collecting_notices() as notices:
            predictor = self.teacher.try_with(lambda: fit(self.teacher.options)) or fit({})
        answer = answer_with(predictor, request)
        answer.notices = list(dict.fromkeys([*notices, *answer.notices]))
        return answer

    def zero_shot(self, texts: str | list[str], parameters: dict[str, Any]) -> Answer:
        """Its results are those of `sortal.pipeline`, in a list even for one text."""
        version = self.version

        def score(is_assisted: bool) -> Answer:
            batches: list[Batch] = []  # that the loaded model did
            pipeline = self._pipeline(version, is_assisted=is_assisted).watched_by(batches.append)
            found = pipeline(texts, **parameters)
            answer = Answer([found] if isinstance(texts, str) else found, [])
            if not (version and batches):
                return answer
            sequences = iter(result["sequence"] for result in answer.results)
            for batch in batches:
                own = [next(sequences) for _ in range(len(batch.predictions))]
                answer.outcomes += read_outcomes(own, batch, version.predictor.model.rule)
            return self._sign(answer, version)

        with collecting_notices() as notices:
            answer = self.teacher.try_with(lambda: score(True)) or score(False)
        answer.notices = notices
        return answer

    def _build_pipeline(self, version: Version | None, *, is_assisted: bool) -> Pipeline:
        asking = self.teacher.options if is_assisted else {}
        return Pipeline(self._make_options(asking), {}, version.alone if version else None)

    def _make_options(self, asking: dict[str, Any]) -> dict[str, Any]:
        """For a model that is fitted on one request's labels."""
        return self.options | asking | {"cache": False}

    def _sign(self, answer: Answer, version: Version) -> Answer:
        """Marks an answer as the loaded model's, and counts it."""
        answer.model = version.fingerprint
        read = [outcome for outcome in answer.outcomes if outcome.was_read]
        for observe in self.observers:
            for outcome in read:
                observe(outcome)
        self._spot_checks.draw_from(version, (outcome.text for outcome in read))
        return answer
