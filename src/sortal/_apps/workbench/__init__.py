"""The workbench's page, and the routes that it calls."""

from collections.abc import Callable, Collection
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from fastapi import FastAPI, Response

from sortal._apps.api.queue import WorkQueue
from sortal._apps.workbench import routes
from sortal._estimators.base import Estimator, model_of
from sortal._workflows.projects import Workbench

_ASSETS = {
    "/": ("_apps/workbench/static/workbench.html", "text/html"),
    "/static/workbench.js": ("_apps/workbench/static/workbench.js", "text/javascript"),
    "/static/workbench.css": ("_apps/workbench/static/workbench.css", "text/css"),
    "/static/pages.css": ("_apps/pages.css", "text/css"),
}


class Mounted(NamedTuple):
    public: Collection[str]  # the paths that can be read with no token
    uploads: Collection[str]  # the paths that take a large body


def _asset(name: str, kind: str) -> Callable[[], Response]:
    content = resources.files("sortal").joinpath(name).read_bytes()
    return lambda: Response(content, media_type=kind)


def mount(
    app: FastAPI,
    *,
    workspace: Path,
    options: dict[str, Any],
    model: Estimator | None,
    queue: WorkQueue,
) -> Mounted:
    workbench = Workbench(workspace, options, model and model_of(model))
    app.include_router(routes.router(workbench, queue), include_in_schema=False)
    for path, asset in _ASSETS.items():
        app.get(path, include_in_schema=False)(_asset(*asset))
    return Mounted(_ASSETS, ["/workbench/file"])
