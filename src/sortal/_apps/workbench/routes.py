"""The routes that the workbench's own page calls. They are not part of the API."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from sortal._apps.api.queue import WorkQueue
from sortal._apps.api.routes import as_response
from sortal._apps.api.schemas import MAX_LABELS, LabelFields, Strict
from sortal._io.messages import collecting_notices
from sortal._workflows.projects import Workbench, downloads, views


class EditedLabel(LabelFields):
    was: int | None = Field(None, ge=0)  # its position before the edit


class Settings(Strict):
    file: str
    column: str
    several: bool
    labels: list[EditedLabel] = Field(max_length=MAX_LABELS)


class Correction(Strict):
    file: str
    row: int = Field(ge=0)
    labels: list[str] | None = Field(max_length=MAX_LABELS)  # null takes a correction back


def router(workbench: Workbench, queue: WorkQueue) -> APIRouter:
    routes, turn = APIRouter(prefix="/workbench"), asyncio.Lock()

    async def alone(work: Callable[[], object]) -> Response:
        """The workbench does one thing at a time."""

        def run() -> Response:
            with collecting_notices() as notices:
                done = work()
            if isinstance(done, Response):
                return done
            return as_response({"notices": notices, **(done if isinstance(done, dict) else {})})

        return await queue.run(run, turn)

    @routes.get("/state")
    async def state() -> Response:
        return await alone(lambda: views.state(workbench))

    @routes.get("/progress")
    async def progress() -> Response:
        return as_response(workbench.progress())

    @routes.get("/rows")
    async def rows(
        view: Literal["review", "all", "corrected", "label"],
        label: str = "",
        shown: Annotated[int, Query(ge=1, le=1000)] = 30,
    ) -> Response:
        return await alone(lambda: views.rows(workbench.session, view, label, shown))

    @routes.put("/file")
    async def upload(name: Annotated[str, Query(max_length=300)], request: Request) -> Response:
        data = await request.body()
        return await alone(lambda: workbench.open(name, data))

    @routes.put("/settings")
    async def settings(body: Settings) -> Response:
        labels = [label.model_dump(exclude={"was"}) for label in body.labels]
        earlier = [label.was for label in body.labels]
        return await alone(
            lambda: workbench.of(body.file).edit(body.column, body.several, labels, earlier)
        )

    @routes.post("/suggestions")
    async def suggestions() -> Response:
        return await alone(lambda: {"labels": workbench.session.suggestions()})

    @routes.put("/correction")
    async def correct(body: Correction) -> Response:
        return await alone(lambda: workbench.of(body.file).correct(body.row, body.labels))

    @routes.get("/download/{what}")
    async def download(what: Literal["results", "labels", "model"]) -> Response:
        def work() -> Response:
            name, data = getattr(downloads, what)(workbench.session)
            disposition = f"attachment; filename*=UTF-8''{quote(name, '', errors='replace')}"
            return Response(
                data, 200, {"Content-Disposition": disposition}, "application/octet-stream"
            )

        return await alone(work)

    return routes
