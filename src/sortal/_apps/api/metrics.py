"""What `GET /metrics` tells Prometheus. Nothing that came in a request is ever a metric's label."""

import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sortal._apps.api.queue import WorkQueue
from sortal._workflows.service import Outcome, Service

# From one short text to a fit on a thousand long ones.
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_CONFIDENCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)
# A label that is less sure than this counts as doubtful. A half would be too low, since the better
# of two labels never falls below it.
_DOUBTFUL = 0.7


class Metrics:
    def __init__(self, service: Service, queue: WorkQueue) -> None:
        self._service = service
        own = self._registry = CollectorRegistry()
        own.register(_StateCollector(service, queue))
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

    def count(self, outcome: Outcome) -> None:
        self._texts.inc()
        if outcome.is_unlabelled or min(outcome.confidence, default=1) < _DOUBTFUL:
            self._doubtful.inc()
        for label in outcome.labels:
            self._labels.labels(label).inc()
        for confidence in outcome.confidence:
            self._confidence.observe(confidence)

    def response(self, accept: str) -> Response:
        version = self._service.version
        for label in version.predictor.classes if version else ():
            self._labels.labels(label)  # so that one which is never given shows as 0
        encode, kind = choose_encoder(accept)
        return Response(encode(self._registry), media_type=kind)

    def around(self, app: ASGIApp) -> ASGIApp:
        """The application, with its requests counted and timed."""

        async def measured(scope: Scope, receive: Receive, send: Send) -> None:
            start = time.perf_counter()
            status = 500

            async def noting(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, noting)
            finally:
                route = _name_route(scope)
                self._requests.labels(route, status).inc()
                self._seconds.labels(route).observe(time.perf_counter() - start)

        return measured


class _StateCollector(Collector):
    """What the service counts for itself, read when Prometheus asks."""

    def __init__(self, service: Service, queue: WorkQueue) -> None:
        self._service = service
        self._queue = queue

    def collect(self) -> Iterator[Metric]:
        length = self._queue.length
        yield GaugeMetricFamily("sortal_queue_length", "Requests under way or waiting.", length)
        yield from self._collect_model()
        yield from self._collect_teacher()

    def _collect_model(self) -> Iterator[Metric]:
        live = self._service.live
        if live is None:
            return
        version = live.current
        info = GaugeMetricFamily("sortal_model_info", "The model served.", labels=["fingerprint"])
        info.add_metric([version.fingerprint], 1)
        yield info
        yield CounterMetricFamily("sortal_model_swaps", "New models taken up.", live.swaps)
        yield CounterMetricFamily("sortal_model_refusals", "New models refused.", live.refusals)

        agreed = version.spot_checks[True]
        checked = agreed + version.spot_checks[False]
        yield CounterMetricFamily("sortal_spot_checks", "Texts that the teacher checked.", checked)
        yield CounterMetricFamily("sortal_spot_checks_agreed", "Those that it agreed on.", agreed)
        if checked:
            yield GaugeMetricFamily("sortal_agreement", "Their share.", agreed / checked)

    def _collect_teacher(self) -> Iterator[Metric]:
        teacher = self._service.teacher
        if not teacher.is_endpoint:
            return
        used = teacher.allowance.used
        yield CounterMetricFamily("sortal_teacher_calls", "Texts sent to the teacher.", used)
        yield CounterMetricFamily("sortal_teacher_failures", "Times it failed.", teacher.failures)
        if teacher.allowance.most is not None:
            left = teacher.allowance.most - used
            yield GaugeMetricFamily("sortal_teacher_calls_left", "Before the cap.", left)


def _name_route(scope: Scope) -> str:
    """As it was declared. A request that was refused before it reached one is "other"."""
    route = scope.get("route")
    if route and scope["method"] in (getattr(route, "methods", None) or ()):
        return f"{scope['method']} {route.path}"
    return "other"
