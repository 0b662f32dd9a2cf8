"""The JSON API."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

from sortal import Classifier, InputError, Tagger
from sortal._apps.api import schemas
from sortal._apps.api.metrics import Metrics
from sortal._apps.api.queue import WorkQueue
from sortal._io.messages import collecting_notices
from sortal._workflows.serving import Service

# The guard checks the token. These say so in the OpenAPI description: {} is a server with none.
SECURITY_SCHEMES = {"token": {"type": "http", "scheme": "bearer"}}
_GUARDED: dict[str, Any] = {"security": [{"token": []}, {}]}


def as_response(content: object) -> Response:
    """In ASCII, which has room even for a lone surrogate."""
    return Response(json.dumps(content), media_type="application/json")


def router(service: Service, queue: WorkQueue, metrics: Metrics) -> APIRouter:
    api = APIRouter(responses=schemas.REFUSALS)
    post = partial(api.post, openapi_extra=_GUARDED)

    async def answer(request: Request, body: schemas.Texts, run: Callable[..., Any]) -> Response:
        def work() -> Response:
            with collecting_notices() as notices:
                return as_response({"results": run(**body.model_dump()), "notices": notices})

        return await queue.run_for(request, work)

    @api.get("/health")
    async def health() -> dict[str, str]:
        """Answers as long as the server is up, however busy it is."""
        return {"status": "ok"}

    @post("/predict", response_model=schemas.Answer)
    async def predict(request: Request, body: schemas.Texts) -> Response:
        """Sort or tag with the loaded model. A text's result depends on that text alone."""
        if service.model is None:
            raise HTTPException(404, "No model is loaded. Start it as `sortal serve MODEL`.")
        return await answer(request, body, service.predict)

    @post("/classify", response_model=schemas.Answer)
    async def classify(request: Request, body: schemas.TextsAndLabels) -> Response:
        """Give each text one of these labels, learning from the texts of this request."""
        return await answer(request, body, partial(service.fit_predict, Classifier))

    @post("/tag", response_model=schemas.Answer)
    async def tag(request: Request, body: schemas.TextsAndLabels) -> Response:
        """Give each text any number of these labels, learning from the texts of this request."""
        return await answer(request, body, partial(service.fit_predict, Tagger))

    @post("/", response_model=list[schemas.LabelScore] | list[list[schemas.LabelScore]])
    async def zero_shot_classification(request: Request, body: schemas.ZeroShot) -> Response:
        """Hugging Face's zero-shot protocol, best label first. The loaded model answers if it has
        all of the labels.
        """
        labels, is_one = body.parameters.candidate_labels, isinstance(body.inputs, str)
        if isinstance(labels, str) and labels.count(",") >= schemas.MAX_LABELS:
            raise InputError(f"There are more labels than the limit of {schemas.MAX_LABELS}.")

        def work() -> Response:
            with collecting_notices() as notices:
                found = service.zero_shot(body.inputs, **body.parameters.model_dump())
            lists = [
                [{"label": a, "score": b} for a, b in zip(x["labels"], x["scores"], strict=True)]
                for x in ([found] if is_one else found)
            ]
            response = as_response(lists[0] if is_one else lists)
            # The protocol's body has no place for them.
            response.headers["Sortal-Notices"] = json.dumps([x[:500] for x in notices])
            return response

        return await queue.run_for(request, work)

    @api.get("/metrics", response_class=PlainTextResponse, openapi_extra=_GUARDED)
    async def prometheus_metrics(request: Request) -> Response:
        """For Prometheus: requests, their times, the queue, and the loaded model's labels."""
        return metrics.response(request.headers.get("accept", ""))

    return api
