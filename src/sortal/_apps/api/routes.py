"""The JSON API."""

import json
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, HTTPException, Response

from sortal import Classifier, InputError, Tagger
from sortal._apps.api import schemas
from sortal._apps.api.queue import WorkQueue
from sortal._estimators.pipeline import Pipeline
from sortal._io.messages import collecting_notices
from sortal._workflows.serving import Estimator, Predictor, fitted_predictor, predictor_of, results


def as_response(content: object) -> Response:
    """In ASCII, which has room even for a lone surrogate."""
    return Response(json.dumps(content), media_type="application/json")


def router(model: Estimator | None, options: dict[str, Any], queue: WorkQueue) -> APIRouter:
    api, zero_shot = APIRouter(responses=schemas.REFUSALS), Pipeline(options, {})
    loaded = model and predictor_of(model)

    async def answer(predictor: Callable[[], Predictor], body: schemas.Texts) -> Response:
        def work() -> Response:
            with collecting_notices() as notices:
                found = results(predictor(), body.texts, body.min_confidence, scores=body.scores)
                return as_response({"results": found, "notices": notices})

        return await queue.run(work)

    def fitted(kind: type[Estimator], body: schemas.TextsAndLabels) -> Predictor:
        estimator = kind(body.model_dump()["labels"], **options)
        return fitted_predictor(estimator, body.texts)

    @api.get("/health")
    async def health() -> dict[str, str]:
        """Answers as long as the server is up, however busy it is."""
        return {"status": "ok"}

    @api.post("/predict", response_model=schemas.Answer)
    async def predict(body: schemas.Texts) -> Response:
        """Sort or tag with the loaded model. A text's result depends on that text alone."""
        if loaded is None:
            raise HTTPException(404, "No model is loaded. Start it as `sortal serve MODEL`.")
        return await answer(lambda: loaded, body)

    @api.post("/classify", response_model=schemas.Answer)
    async def classify(body: schemas.TextsAndLabels) -> Response:
        """Give each text one of these labels, learning from the texts of this request."""
        return await answer(lambda: fitted(Classifier, body), body)

    @api.post("/tag", response_model=schemas.Answer)
    async def tag(body: schemas.TextsAndLabels) -> Response:
        """Give each text any number of these labels, learning from the texts of this request."""
        return await answer(lambda: fitted(Tagger, body), body)

    @api.post("/", response_model=list[schemas.LabelScore] | list[list[schemas.LabelScore]])
    async def zero_shot_classification(body: schemas.ZeroShot) -> Response:
        """Hugging Face's zero-shot protocol. Each text is scored alone. The best comes first."""
        labels, is_one = body.parameters.candidate_labels, isinstance(body.inputs, str)
        if isinstance(labels, str) and labels.count(",") >= schemas.MAX_LABELS:
            raise InputError(f"There are more labels than the limit of {schemas.MAX_LABELS}.")
        found = await queue.run(lambda: zero_shot(body.inputs, **body.parameters.model_dump()))
        lists = [
            [{"label": a, "score": b} for a, b in zip(each["labels"], each["scores"], strict=True)]
            for each in ([found] if is_one else found)
        ]
        return as_response(lists[0] if is_one else lists)

    return api
