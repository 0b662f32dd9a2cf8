"""`sortal serve`: the JSON API and the workbench."""

import socket
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from sortal import InputError
from sortal._apps.api import reference, routes
from sortal._apps.api.connections import ImpatientProtocol
from sortal._apps.api.guard import Access, Guard, refusal
from sortal._apps.api.metrics import Metrics
from sortal._apps.api.queue import WorkQueue
from sortal._apps.api.wording import in_words
from sortal._workflows.service import Service

__all__ = ["Access", "serve"]

_PUBLIC = ("/health", "/docs", "/docs.css", "/openapi.json")
# Further threads for requests that wait for an endpoint, and so use no core.
_WAITING_ON_TEACHER = 8
_MOST_FAULTS = 3  # of a malformed request, that its refusal names


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, ClientDisconnect):
        return refusal(499, "The client hung up.")  # which only the metrics will show
    if isinstance(error, RequestValidationError):
        if isinstance(error.body, bytes):
            return refusal(422, "Send JSON, with the header Content-Type: application/json.")
        faults = []
        for fault in error.errors()[:_MOST_FAULTS]:
            field = ".".join(map(str, fault["loc"]))
            faults.append(f"{field:.100}: {fault['msg']}")
        return refusal(422, "; ".join(faults))
    return refusal(507 if isinstance(error, OSError) else 422, in_words(error))


def application(service: Service, workspace: Path, access: Access) -> ASGIApp:
    from sortal._apps import workbench  # which imports parts of this package

    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="Sortal", version=metadata.version("sortal"), docs_url=None, redoc_url=None)
    waiting_on_teacher = _WAITING_ON_TEACHER if service.teacher.is_endpoint else 0
    queue = WorkQueue(service.threads + 1 + waiting_on_teacher)
    metrics = Metrics(service, queue)
    service.observers.append(metrics.count)
    app.include_router(routes.router(service, queue, metrics))
    mounted = workbench.mount(
        app,
        workspace=workspace,
        options=service.options,
        model=service.model,
        endpoint=service.endpoint,
    )

    @app.get("/docs", include_in_schema=False)
    async def docs(request: Request) -> Response:
        address = str(request.base_url).rstrip("/")
        return HTMLResponse(
            reference.render(app.openapi(), address, needs_token=bool(access.token))
        )

    @app.get("/docs.css", include_in_schema=False)
    async def style() -> Response:
        return Response(reference.STYLE, media_type="text/css")

    app.openapi()["components"]["securitySchemes"] = routes.SECURITY_SCHEMES
    for kind in (HTTPException, ClientDisconnect, RequestValidationError, InputError, OSError):
        app.add_exception_handler(kind, _refuse)
    return metrics.around(Guard(app, access, {*_PUBLIC, *mounted.public}, mounted.uploads))


def server_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=ImpatientProtocol,
        log_level="warning",
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def serve(
    service: Service, workspace: Path, access: Access, port: int, announce: Callable[[str], None]
) -> None:
    is_v6 = ":" in access.host
    try:
        family = socket.AF_INET6 if is_v6 else socket.AF_INET
        listener = socket.create_server((access.host, port), family=family, backlog=1024)
    except (OSError, OverflowError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {access.host}, port {port} ({error}). Change --port or --host."
        ) from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = server_for(application(service, workspace, access))
        host = f"[{access.host}]" if is_v6 else access.host
        announce(f"http://{host}:{listener.getsockname()[1]}")
        server.run([listener])
