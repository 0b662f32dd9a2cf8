"""What `GET /metrics` tells Prometheus. Nothing that came in a request is ever a metric's label."""

import time
from collections.abc import Callable, Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import choose_encoder
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sortal._workflows.serving import Outcome

# From one short text to a fit on a thousand long ones.
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_CONFIDENCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)


class Metrics:
    def __init__(self, labels: Iterable[str], queued: Callable[[], int]) -> None:
        """`labels` are the loaded model's."""
        own = self._registry = CollectorRegistry()
        ProcessCollector(registry=own)
        self._requests = Counter(
            "sortal_requests", "Requests answered.", ["route", "status"], registry=own
        )
        self._seconds = Histogram(
            "sortal_request_duration_seconds",
            "A request's time, with its wait in the queue.",
            ["route"],
            buckets=_SECONDS,
            registry=own,
        )
        Gauge("sortal_queue_length", "Requests under way or waiting.", registry=own).set_function(
            queued
        )
        self._texts = Counter("sortal_texts", "Texts that the model read.", registry=own)
        self._doubtful = Counter(
            "sortal_doubtful_texts", "Texts that the model was unsure of.", registry=own
        )
        self._labels = Counter(
            "sortal_labels", "Texts that the model gave each label.", ["label"], registry=own
        )
        self._confidence = Histogram(
            "sortal_confidence", "Of each label given.", buckets=_CONFIDENCES, registry=own
        )
        for label in labels:
            self._labels.labels(label)  # so that one which is never given shows as 0

    def count(self, outcome: Outcome) -> None:
        self._texts.inc()
        self._doubtful.inc(outcome.is_doubtful)
        for label in outcome.labels:
            self._labels.labels(label).inc()
        for confidence in outcome.confidence:
            self._confidence.observe(confidence)

    def response(self, accept: str) -> Response:
        encode, kind = choose_encoder(accept)
        return Response(encode(self._registry), media_type=kind)

    def around(self, app: ASGIApp) -> ASGIApp:
        """The application, with its requests counted and timed."""

        async def measured(scope: Scope, receive: Receive, send: Send) -> None:
            start, status = time.perf_counter(), 500

            async def noting(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, noting)
            finally:
                route = _route(scope)
                self._requests.labels(route, status).inc()
                self._seconds.labels(route).observe(time.perf_counter() - start)

        return measured


def _route(scope: Scope) -> str:
    """As it was declared. A request that was refused before it reached one is "other"."""
    route = scope.get("route")
    if route and scope["method"] in (getattr(route, "methods", None) or ()):
        return f"{scope['method']} {route.path}"
    return "other"
