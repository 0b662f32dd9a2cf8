"""The routes that the workbench's own page calls. They are not part of the API.

They are plain functions, which FastAPI runs on its threads: saving an answer never queues behind
the API's work, nor behind sorting.
"""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import Field

from sortal import InputError
from sortal._apps.workbench.bench import Bench
from sortal._apps.workbench.wording import PageWording, put_in_words
from sortal._workflows.projects import (
    columns,
    counts,
    downloads,
    page_state,
    proposals,
    rows,
    uploads,
)
from sortal._workflows.projects.actions import AddQuestion, AnyAction
from sortal._workflows.projects.edits import Conflict, Sender
from sortal._workflows.projects.history import list_actions
from sortal._workflows.projects.records import Missing
from sortal._workflows.projects.result_tables import wait_for_question
from sortal._workflows.projects.sorter import StillSorting

Id = Annotated[str, Field(pattern=r"^[0-9a-z-]{8,64}$")]
Number = Annotated[int, Field(ge=0, lt=2**53)]
FileName = Annotated[str, Query(max_length=300)]
_HISTORY_PAGE = 100  # actions
_MOST_REASONS = 60  # rows, which are explained while the page waits


@dataclass
class Sent:
    id: Id
    client: Id
    seen: Number
    action: Annotated[AnyAction, Field(discriminator="do")]


@dataclass
class Previewed:
    upload: str
    name: Annotated[str, Field(max_length=300)]
    reading: uploads.Reading


@dataclass
class Started(Previewed):
    questions: list[AddQuestion]


def reply(content: object, status: int = 200) -> Response:
    """In ASCII, which has room even for a lone surrogate."""
    return Response(json.dumps(put_in_words(content)), status, media_type="application/json")


class PageRoute(APIRoute):
    """Refuses in the page's own words."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except StillSorting as progress:
                return reply({"waiting": str(progress)}, 202)
            except Conflict as error:
                clash = {"error": str(error), "revision": error.revision, "rows": error.rows}
                return reply(clash, 409)
            except InputError as error:
                status = 404 if isinstance(error, Missing) else 422
                return reply({"error": PageWording().say(error)}, status)
            except RequestValidationError:
                return reply({"error": "Sortal did not understand that. Reload the page."}, 422)

        return explained


def make_router(bench: Bench) -> APIRouter:
    routes = APIRouter(prefix="/workbench", route_class=PageRoute)
    _add_files(routes, bench)
    _add_projects(routes, bench)
    _add_questions(routes, bench)
    return routes


def _add_files(routes: APIRouter, bench: Bench) -> None:
    @routes.put("/uploads")
    async def upload(name: FileName, request: Request) -> Response:
        data = await request.body()
        copy = await run_in_threadpool(lambda: bench.workspace.upload(name, data))
        return reply({"upload": copy})

    @routes.post("/preview")
    def preview(file: Previewed) -> Response:
        return reply(bench.workspace.uploads.preview(file.upload, file.name, file.reading))

    @routes.put("/labels")
    async def labels_file(name: FileName, request: Request) -> Response:
        labels = await run_in_threadpool(proposals.read_labels_file, name, await request.body())
        return reply({"labels": labels})


def _add_projects(routes: APIRouter, bench: Bench) -> None:
    @routes.get("/projects")
    def projects() -> Response:
        listed = page_state.list_projects(bench.workspace)
        return reply(
            {"projects": listed, "notices": bench.workspace.notices, **bench.describe_offers()}
        )

    @routes.put("/projects/{project}")
    def create(project: Id, new: Started) -> Response:
        bench.workspace.create(project, new.upload, new.name, new.reading, new.questions)
        return reply({"id": project})

    @routes.put("/examples/{project}")
    def example(project: Id) -> Response:
        bench.start_example(project)
        return reply({"id": project})

    @routes.get("/projects/{project}")
    def state(project: Id, question: int | None = None, client: str = "") -> Response:
        described = page_state.describe_project(bench.workspace, project, question, client)
        return reply(described | bench.describe_offers())

    @routes.delete("/projects/{project}")
    def erase(project: Id, with_old_folders: bool = False) -> Response:
        bench.workspace.erase(project, with_old_folders=with_old_folders)
        return reply({})

    @routes.post("/projects/{project}/actions")
    def act(project: Id, sent: Sent) -> Response:
        sender = Sender(sent.id, sent.client, sent.seen)
        return reply(bench.workspace.act(project, sender, sent.action))

    @routes.get("/projects/{project}/actions")
    def actions(project: Id, before: Number = 2**53 - 1) -> Response:
        with bench.workspace.store.reading() as db:
            found = list_actions(db, project, before, _HISTORY_PAGE)
        return reply({"actions": found, "more": len(found) == _HISTORY_PAGE})

    @routes.get("/projects/{project}/columns")
    def column_roles(project: Id) -> Response:
        return reply(columns.find_column_roles(bench.workspace, project))

    @routes.post("/projects/{project}/downloads/{what}")
    def download(project: Id, what: downloads.Kind, choices: downloads.Choices) -> Response:
        name, data, notices = downloads.make_download(what, bench.workspace, project, choices)
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{_escape(name)}",
            "Sortal-Notice": _escape(" ".join(map(PageWording().say, notices))),
        }
        return Response(data, 200, headers, "application/octet-stream")


def _escape(text: str) -> str:
    return quote(text, "", errors="replace")


def _add_questions(routes: APIRouter, bench: Bench) -> None:
    path = "/projects/{project}/questions/{question}"

    @routes.post(f"{path}/rows/{{which}}")
    def search(
        project: Id, question: int, which: Literal["more", "shown", "all"], wanted: rows.Search
    ) -> Response:
        find = {"more": rows.load_more, "shown": rows.refresh, "all": rows.list_matching}[which]
        return reply(find(bench.workspace.view(project, question), wanted))

    @routes.post(f"{path}/reasons")
    def reasons(
        project: Id, question: int, ids: Annotated[list[int], Body(max_length=_MOST_REASONS)]
    ) -> Response:
        return reply(rows.explain(bench.workspace.view(project, question), ids))

    @routes.post(f"{path}/suggestions")
    def suggestions(project: Id, question: int, within: int | None = None) -> Response:
        return reply(proposals.suggest_labels(bench.workspace.view(project, question), within))

    @routes.put(f"{path}/asking")
    def ask(project: Id, question: int, who: Literal["judge", "endpoint"]) -> Response:
        bench.workspace.ask(project, question, bench.choose_teacher(who))
        return reply({})

    @routes.delete(f"{path}/asking")
    def stop_asking(project: Id, question: int) -> Response:
        teacher_session = bench.workspace.view(project, question).teacher_session
        if teacher_session:
            teacher_session.stop()
        return reply({})

    @routes.put(f"{path}/sorting")
    def sort_again(project: Id, question: int) -> Response:
        bench.workspace.view(project, question).sorter.retry()
        return reply({})

    @routes.get(f"{path}/counts")
    def count(
        project: Id,
        question: int,
        file: int | None = None,
        by: str | None = None,
        monthly: bool = False,
        date_order: Literal["dmy", "mdy"] | None = None,
    ) -> Response:
        done = wait_for_question(bench.workspace, project, question)
        found = counts.count_labels(
            bench.workspace, done, file, by, monthly=monthly, date_order=date_order
        )
        return reply(found)

    @routes.get(f"{path}/changes")
    def changes(project: Id, question: int, earlier: int, later: int) -> Response:
        done = wait_for_question(bench.workspace, project, question)
        return reply(counts.compare_files(bench.workspace, done, earlier, later))
