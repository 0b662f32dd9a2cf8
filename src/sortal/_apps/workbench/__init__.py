"""The workbench's page, and the routes that it calls."""

from collections.abc import Callable, Collection
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from fastapi import FastAPI, Response

from sortal._apps.workbench import routes
from sortal._apps.workbench.bench import Bench
from sortal._workflows.service import Estimator

_KINDS = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


class Mounted(NamedTuple):
    public: Collection[str]  # the paths that can be read with no token
    uploads: Collection[str]  # the paths that take a large body


def _serving(content: bytes, kind: str) -> Callable[[], Any]:
    async def asset() -> Response:
        return Response(content, media_type=kind)

    return asset


def mount(
    app: FastAPI,
    *,
    workspace: Path,
    options: dict[str, Any],
    model: Estimator | None,
    endpoint: dict[str, Any] | None,
) -> Mounted:
    """`options` and `endpoint` are an estimator's keywords for the encoder and for a teacher."""
    bench, public = Bench(workspace, options, model, endpoint), []
    app.include_router(routes.router(bench), include_in_schema=False)
    for file in resources.files(__name__).joinpath("static").iterdir():
        if kind := _KINDS.get(Path(file.name).suffix):
            public.append("/" if file.name == "index.html" else f"/static/{file.name}")
            app.get(public[-1], include_in_schema=False)(_serving(file.read_bytes(), kind))
    return Mounted(public, ["/workbench/uploads"])
