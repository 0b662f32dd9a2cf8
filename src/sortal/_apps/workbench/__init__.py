"""The workbench's page, and the routes that it calls."""

from collections.abc import Callable, Collection
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from fastapi import FastAPI, Response

from sortal._apps.workbench import routes
from sortal._apps.workbench.bench import Bench
from sortal._workflows.service import Estimator

_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


class Mounted(NamedTuple):
    public: Collection[str]  # the paths that can be read with no token
    uploads: Collection[str]  # the paths that take a large body


def _make_handler(content: bytes, kind: str) -> Callable[[], Any]:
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
    bench = Bench(workspace, options, model, endpoint)
    app.include_router(routes.make_router(bench), include_in_schema=False)
    public = []
    for file in resources.files(__name__).joinpath("static").iterdir():
        kind = _MEDIA_TYPES.get(Path(file.name).suffix)
        if kind:
            path = "/" if file.name == "index.html" else f"/static/{file.name}"
            app.add_api_route(path, _make_handler(file.read_bytes(), kind), include_in_schema=False)
            public.append(path)
    return Mounted(public, ["/workbench/uploads"])
