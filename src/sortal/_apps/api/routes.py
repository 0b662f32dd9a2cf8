"""The JSON API."""

import json
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi import Request as Connection
from fastapi.responses import PlainTextResponse

from sortal import Classifier, InputError, Tagger
from sortal._apps.api import schemas
from sortal._apps.api.batcher import Batcher
from sortal._apps.api.metrics import Metrics
from sortal._apps.api.queue import WorkQueue
from sortal._apps.api.wording import in_words
from sortal._workflows.service import Answer, Estimator, Request, Service

# The guard checks the token. These say so in the OpenAPI description: {} is a server with none.
SECURITY_SCHEMES = {"token": {"type": "http", "scheme": "bearer"}}
_GUARDED: dict[str, Any] = {"security": [{"token": []}, {}]}
_NO_MODEL = "No model is loaded. Start it as `sortal serve MODEL`."
# Of a notice that goes in a header, since proxies limit those.
_LONGEST_NOTICE = 500


def as_response(content: object) -> Response:
    """In ASCII, which has room even for a lone surrogate."""
    return Response(json.dumps(content), media_type="application/json")


def _as_request(body: schemas.Texts) -> Request:
    return Request(body.texts, body.scores, body.min_confidence)


def _reply(answer: Answer, content: object = None) -> Response:
    """`content` takes the place of the usual body."""
    if content is None:
        notices = [in_words(notice) for notice in answer.notices]
        content = {"results": answer.results, "notices": notices, "model": answer.model}
    response = as_response(content)
    if answer.model:
        response.headers["Sortal-Model"] = answer.model
    return response


def router(service: Service, queue: WorkQueue, metrics: Metrics) -> APIRouter:
    api = APIRouter(responses=schemas.REFUSALS)
    post = partial(api.post, openapi_extra=_GUARDED)
    batcher = Batcher(service, queue)

    async def fit(
        kind: type[Estimator], connection: Connection, body: schemas.TextsAndLabels
    ) -> Response:
        labels = body.model_dump(include={"labels"})["labels"]
        work = partial(service.fit_predict, kind, labels, _as_request(body))
        return _reply(await queue.run_for(connection, work))

    @api.get("/health")
    async def health() -> schemas.Health:
        """Answers as long as the server is up, however busy it is."""
        version = service.version
        return schemas.Health(status="ok", model=version.fingerprint if version else None)

    @api.get("/model", response_model=schemas.LoadedModel, openapi_extra=_GUARDED)
    async def loaded_model() -> Response:
        """The loaded model's labels, and how far to trust each."""
        version = service.version
        if version is None:
            raise HTTPException(404, _NO_MODEL)
        predictor = version.predictor
        verdict = predictor.verdict
        return as_response(
            {
                "model": version.fingerprint,
                "kind": predictor.model.rule.kind,
                "labels": predictor.classes,
                "verdict": verdict.to_dict() | {"message": in_words(verdict.message)},
            }
        )

    @post("/predict", response_model=schemas.Answer)
    async def predict(connection: Connection, body: schemas.Texts) -> Response:
        """Sort or tag with the loaded model. A text's result depends on that text alone."""
        if service.version is None:
            raise HTTPException(404, _NO_MODEL)
        return _reply(await batcher.predict(connection, _as_request(body)))

    @post("/classify", response_model=schemas.Answer)
    async def classify(connection: Connection, body: schemas.TextsAndLabels) -> Response:
        """Give each text one of these labels, learning from the texts of this request."""
        return await fit(Classifier, connection, body)

    @post("/tag", response_model=schemas.Answer)
    async def tag(connection: Connection, body: schemas.TextsAndLabels) -> Response:
        """Give each text any number of these labels, learning from the texts of this request."""
        return await fit(Tagger, connection, body)

    @post("/", response_model=list[schemas.LabelScore] | list[list[schemas.LabelScore]])
    async def zero_shot_classification(connection: Connection, body: schemas.ZeroShot) -> Response:
        """Hugging Face's zero-shot protocol, best label first. The loaded model answers if it has
        all of the labels.
        """
        labels = body.parameters.candidate_labels
        if isinstance(labels, str) and labels.count(",") >= schemas.MAX_LABELS:
            raise InputError(f"There are more labels than the limit of {schemas.MAX_LABELS}.")
        work = partial(service.zero_shot, body.inputs, body.parameters.model_dump())
        answer = await queue.run_for(connection, work)
        rankings = []
        for result in answer.results:
            pairs = zip(result["labels"], result["scores"], strict=True)
            rankings.append([{"label": label, "score": score} for label, score in pairs])
        response = _reply(answer, rankings[0] if isinstance(body.inputs, str) else rankings)
        # The protocol's body has no place for them.
        notices = [in_words(notice)[:_LONGEST_NOTICE] for notice in answer.notices]
        response.headers["Sortal-Notices"] = json.dumps(notices)
        return response

    @api.get("/metrics", response_class=PlainTextResponse, openapi_extra=_GUARDED)
    async def prometheus_metrics(connection: Connection) -> Response:
        """For Prometheus: requests, the queue, the loaded model's labels, and the teacher."""
        return metrics.response(connection.headers.get("accept", ""))

    return api
