"""A folder of projects: the store, the copies of their files, and the work going on for them."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sortal._engines.embedder import Embedder
from sortal._io.messages import InputError
from sortal._io.tables.columns import text_of
from sortal._workflows.options import open_embedder
from sortal._workflows.projects import uploads
from sortal._workflows.projects.actions import AddQuestion
from sortal._workflows.projects.asking import Asking
from sortal._workflows.projects.edits import Action, Sender, perform
from sortal._workflows.projects.records import (
    Missing,
    Project,
    Question,
    read_project,
    read_rows,
    revision_of,
)
from sortal._workflows.projects.released import migrate
from sortal._workflows.projects.results import Results
from sortal._workflows.projects.sorter import Sorter
from sortal._workflows.projects.store import Store, add_project, new_id
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.uploads import Reading, Uploads

# A project that no page has looked at for this long gives up its memory when another is opened.
_IDLE_SECONDS = 120


@dataclass
class _Open:
    """What is in memory for a project that is being worked on."""

    project: Project
    embedder: Embedder
    looked_at: float = 0
    sorters: dict[int, Sorter] = field(default_factory=dict)
    askings: dict[int, Asking] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_idle(self) -> bool:
        is_asking = any(asking.status["running"] for asking in self.askings.values())
        return not is_asking and time.monotonic() - self.looked_at > _IDLE_SECONDS

    def close(self) -> None:
        for sorter in [*self.sorters.values()]:
            sorter.stop()
        for asking in [*self.askings.values()]:
            asking.stop()


@dataclass(frozen=True)
class View:
    """One question of a project, at one revision."""

    project: Project
    question: Question
    sorter: Sorter
    asking: Asking | None
    fixed: Results | None = None  # the model's, in place of whatever it has by now

    @cached_property
    def models_results(self) -> Results:
        return self.fixed or self.sorter.results()

    @cached_property
    def results(self) -> Results:
        """The page and the downloads both show these."""
        return self.models_results.under(self.question, self.question.answers)


class Workspace:
    def __init__(self, folder: Path, options: Mapping[str, Any]) -> None:
        """`options` are an estimator's keywords for the encoder and the machine."""
        self.store, self.uploads = Store(folder), Uploads(folder / "files")
        self._options = dict(options)
        self._open: dict[str, _Open] = {}
        self._lock = threading.Lock()
        self.notices = migrate(folder, self.store, self.uploads)

    def projects(self, *, with_answers: bool = True) -> list[Project]:
        """The last to be changed comes first."""
        with self.store.reading() as db:
            ids = db.execute("SELECT id FROM projects ORDER BY changed DESC").fetchall()
            return [read_project(db, each, with_answers=with_answers) for (each,) in ids]

    def upload(self, name: str, data: bytes) -> str:
        self.uploads.discard_abandoned({x.upload for x in self.projects(with_answers=False)})
        return self.uploads.keep(name, data)

    def create(
        self, project: str, upload: str, name: str, reading: Reading, asked: Sequence[AddQuestion]
    ) -> None:
        """The sender chooses the id, so that a second copy of its request makes nothing more."""
        with self.uploads.opened(upload, name) as (path, _):
            table = uploads.table_at(path, reading)
            rows = uploads.as_stored(table, columns := uploads.columns_of(table))
        name = uploads.base_name(name)
        fields = {"name": uploads.stem(name), "file_name": name, "upload": upload}
        with self.store.writing() as db:
            if db.execute("SELECT 1 FROM projects WHERE id = ?", [project]).fetchone():
                return
            add_project(
                db, project, {**fields, "reading": asdict(reading), "columns": columns}, rows
            )
            for question in asked:
                perform(db, project, Sender(new_id(), "", 0), question)
            # The first questions are part of the project, and no step to undo.
            for kind in ("changes", "actions"):
                db.execute(f"DELETE FROM {kind} WHERE project = ?", [project])

    def act(self, project: str, sender: Sender, action: Action) -> dict[str, Any]:
        """It waits for no sorting: the next look at the project sets that going."""
        with self.store.writing() as db:
            return perform(db, project, sender, action)

    def erase(self, project: str) -> None:
        """For good, with the copy of its file. It has to have been deleted first."""
        with self.store.writing() as db:
            if not (gone := read_project(db, project, with_answers=False)).removed:
                raise InputError("This project has been restored. Delete it first.")
            db.execute("DELETE FROM projects WHERE id = ?", [project])
        self.store.empty_log()
        with self._lock:
            if project in self._open:
                self._open.pop(project).close()
        if all(each.upload != gone.upload for each in self.projects(with_answers=False)):
            self.uploads.discard(gone.upload)

    def project(self, project: str) -> Project:
        """As it is now."""
        return self._opened(project).project

    def _opened(self, project: str) -> _Open:
        with self._lock, self.store.reading() as db:
            revision = revision_of(db, project)
            if project not in self._open:
                for idle in [x for x, y in self._open.items() if y.is_idle]:
                    self._open.pop(idle).close()
                self._open[project] = _Open(read_project(db, project), open_embedder(self._options))
            opened = self._open[project]
            if opened.project.revision != revision:
                opened.project = read_project(db, project)
                for gone in opened.sorters.keys() - opened.project.questions.keys():
                    opened.sorters[gone].stop()
            if opened.project.removed:
                self._open.pop(project).close()
                raise Missing("This project has been deleted. Restore it on the home page.")
            opened.looked_at = time.monotonic()
            return opened

    def view(self, project: str, question: int) -> View:
        """Looking at a question is what has it sorted."""
        opened = self._opened(project)
        now = opened.project
        asked = now.question(question)
        with opened.lock:
            if question not in opened.sorters:
                with self.store.reading() as db:
                    texts = [text_of(row, asked.columns) for row in read_rows(db, now)]
                opened.sorters[question] = Sorter(texts, opened.embedder, self._options)
        opened.sorters[question].follow(asked, now.revision)
        return View(now, asked, opened.sorters[question], opened.askings.get(question))

    def ask(self, project: str, question: int, teacher: Mapping[str, Any]) -> None:
        view, opened = self.view(project, question), self._opened(project)
        if not Task.of(view.question).is_complete:
            raise InputError("Add the labels first.")

        def keep(answers: Action) -> None:
            self.act(project, Sender(new_id(), "", 0), answers)

        with opened.lock:
            if not (question in opened.askings and opened.askings[question].status["running"]):
                asked = replace(view.question, sentiment=False)  # it is asked only about the labels
                opened.askings[question] = Asking(asked, view.sorter, teacher, keep)
