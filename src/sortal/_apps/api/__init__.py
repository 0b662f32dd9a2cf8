"""`sortal serve`: the JSON API and the workbench."""

import socket
from collections.abc import Callable
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from starlette.exceptions import HTTPException

from sortal._apps.api import reference, routes
from sortal._apps.api.guard import Access, Guard, refusal
from sortal._apps.api.queue import WorkQueue
from sortal._apps.workbench import routes as workbench_routes
from sortal._engines.embedder import usable_threads
from sortal._estimators.base import Estimator, model_of
from sortal._io.messages import InputError
from sortal._workflows.projects import Workbench

__all__ = ["Access", "serve"]

_ASSETS = {
    "/": ("_apps/workbench/static/workbench.html", "text/html"),
    "/static/workbench.js": ("_apps/workbench/static/workbench.js", "text/javascript"),
    "/static/workbench.css": ("_apps/workbench/static/workbench.css", "text/css"),
    "/static/pages.css": ("_apps/pages.css", "text/css"),
}


def _asset(name: str, kind: str) -> Callable[[], Response]:
    content = resources.files("sortal").joinpath(name).read_bytes()
    return lambda: Response(content, media_type=kind)


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, x['loc'])):.100}: {x['msg']}" for x in error.errors()[:3])
        return refusal(422, "; ".join(faults))
    return refusal(507 if isinstance(error, OSError) else 422, str(error))


def application(model: Estimator | None, options: dict[str, Any], workspace: Path) -> FastAPI:
    """`options` choose the encoder and the machine, for labels that come in a request."""
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="Sortal", version=metadata.version("sortal"), docs_url=None, redoc_url=None)
    queue = WorkQueue(usable_threads(options["threads"]) + 1)
    app.include_router(routes.router(model, options | {"cache": False}, queue))
    workbench = Workbench(workspace, options, model and model_of(model))
    app.include_router(workbench_routes.router(workbench, queue), include_in_schema=False)
    for path, asset in _ASSETS.items():
        app.get(path, include_in_schema=False)(_asset(*asset))
    app.get("/docs", include_in_schema=False)(lambda: HTMLResponse(reference.render(app.openapi())))
    for kind in (HTTPException, RequestValidationError, InputError, OSError):
        app.add_exception_handler(kind, _refuse)
    return app


def serve(
    model: Estimator | None,
    options: dict[str, Any],
    workspace: Path,
    access: Access,
    port: int,
    announce: Callable[[str], None],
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
        public = {*_ASSETS, "/health", "/docs", "/openapi.json"}
        app = Guard(application(model, options, workspace), access, public)
        announce(
            f"http://{f'[{access.host}]' if is_v6 else access.host}:{listener.getsockname()[1]}"
        )
        config = uvicorn.Config(
            app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])
