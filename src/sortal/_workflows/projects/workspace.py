"""A folder of projects: the store, the copies of their files, and the work going on for them."""

import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from sortal._io.messages import InputError
from sortal._io.tables.columns import text_of
from sortal._workflows.projects import uploads
from sortal._workflows.projects.actions import AddQuestion
from sortal._workflows.projects.edits import Action, Sender, perform
from sortal._workflows.projects.migrations import version_1, version_2
from sortal._workflows.projects.questions import Question
from sortal._workflows.projects.records import (
    Missing,
    Project,
    read_project,
    read_revision,
    read_rows,
)
from sortal._workflows.projects.row_labels import RowLabels
from sortal._workflows.projects.second_opinion import TeacherSession
from sortal._workflows.projects.sorter import Sorter, StillSorting, Tools
from sortal._workflows.projects.store import Store, add_project, new_id
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.uploads import Reading, Uploads

# A project that no page has looked at for this long gives up its memory when another is opened.
_IDLE_SECONDS = 120


@dataclass
class _OpenProject:
    """What is in memory for a project that is being worked on."""

    project: Project
    tools: Tools
    looked_at: float = 0
    sorters: dict[int, Sorter] = field(default_factory=dict)
    teacher_sessions: dict[int, TeacherSession] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_idle(self) -> bool:
        is_asking = any(each.is_running for each in self.teacher_sessions.values())
        return not is_asking and time.monotonic() - self.looked_at > _IDLE_SECONDS

    def close(self) -> None:
        for sorter in [*self.sorters.values()]:
            sorter.stop()
        for teacher_session in [*self.teacher_sessions.values()]:
            teacher_session.stop()


@dataclass(frozen=True)
class View:
    """One question of a project, at one revision."""

    project: Project
    question: Question
    sorter: Sorter
    teacher_session: TeacherSession | None
    fixed: RowLabels | None = None  # the model's, in place of whatever it has by now

    @cached_property
    def model_labels(self) -> RowLabels:
        labels = self.fixed or self.sorter.copy_labels()
        for file in self.project.all_files:
            if file.removed:
                labels.hide(file.places)
        labels.hide(slice(self.project.last_row, None))  # of a file that came after this revision
        return labels

    @cached_property
    def labels(self) -> RowLabels:
        """The page and the downloads both show these."""
        return self.model_labels.with_answers(self.question, self.question.answers)


class Workspace:
    def __init__(self, folder: Path, options: Mapping[str, Any]) -> None:
        """`options` are an estimator's keywords for the encoder and the machine."""
        self.uploads = Uploads(folder / "files")
        self.store = Store(folder, partial(version_2.upgrade, uploads=self.uploads))
        self._folder = folder
        self._options = dict(options)
        self._open: dict[str, _OpenProject] = {}
        self._lock = threading.Lock()
        self.notices = version_1.migrate(folder, self.store, self.uploads)

    def list_projects(self, *, with_answers: bool = True) -> list[Project]:
        """The last to be changed comes first."""
        with self.store.reading() as db:
            ids = db.execute("SELECT id FROM projects ORDER BY changed DESC").fetchall()
            return [read_project(db, each, with_answers=with_answers) for (each,) in ids]

    def _list_uploads_in_use(self) -> set[str]:
        projects = self.list_projects(with_answers=False)
        return {file.upload for project in projects for file in project.all_files}

    def upload(self, name: str, data: bytes) -> str:
        self.uploads.discard_abandoned(self._list_uploads_in_use())
        return self.uploads.keep(name, data)

    def create(
        self, project: str, upload: str, name: str, reading: Reading, asked: Sequence[AddQuestion]
    ) -> None:
        """The sender chooses the id, so that a second copy of its request makes nothing more."""
        fields, rows = self.uploads.read(upload, name, reading)
        taken = {each.name for each in self.list_projects(with_answers=False) if not each.removed}
        title = uploads.stem(fields["file_name"])
        if title in taken and reading.sheet:
            title = f"{title}, {reading.sheet}"
        fields["name"] = uploads.choose_free_name(title, taken)
        with self.store.writing() as db:
            if db.execute("SELECT 1 FROM projects WHERE id = ?", [project]).fetchone():
                return
            add_project(db, project, fields, rows)
            for question in asked:
                perform(db, project, Sender(new_id(), "", 0), question, self)
            # The first questions are part of the project, and no step to undo.
            for table in ("changes", "actions"):
                db.execute(f"DELETE FROM {table} WHERE project = ?", [project])

    def act(self, project: str, sender: Sender, action: Action) -> dict[str, Any]:
        """The next look at the project sets the sorting going."""
        with self.store.writing() as db:
            return perform(db, project, sender, action, self)

    def wait_for_labels(self, project: str, question: int) -> RowLabels:
        view = self.view(project, question)
        if not view.sorter.has_caught_up(view.question):
            raise StillSorting("Waiting for the rows to be sorted")
        return view.model_labels.with_answers(view.question, {})

    def find_old_folders(self, project: Project) -> list[Path]:
        """Those of format version 1 that hold its texts."""
        with self.store.reading() as db:
            return version_1.find_folders(self._folder, db, project.first_file.upload)

    def erase(self, project: str, *, with_old_folders: bool = False) -> None:
        """For good, with the copies of its files. It has to have been deleted first."""
        with self.store.writing() as db:
            gone = read_project(db, project, with_answers=False)
            if not gone.removed:
                raise InputError("This project has been restored. Delete it first.")
            db.execute("DELETE FROM projects WHERE id = ?", [project])
        self.store.empty_log()
        with self._lock:
            if project in self._open:
                self._open.pop(project).close()
        for upload in {file.upload for file in gone.all_files} - self._list_uploads_in_use():
            self.uploads.discard(upload)
        folders = self.find_old_folders(gone) if with_old_folders else []
        for folder in [*folders, self._folder / "opinions" / project]:
            if folder.exists():
                shutil.rmtree(folder)

    def project(self, project: str) -> Project:
        """As it is now."""
        return self._open_project(project).project

    def _open_project(self, project: str) -> _OpenProject:
        with self._lock, self.store.reading() as db:
            revision = read_revision(db, project)
            if project not in self._open:
                for idle in [x for x, y in self._open.items() if y.is_idle]:
                    self._open.pop(idle).close()
                tools = Tools(self._options, self._folder / "opinions" / project)
                self._open[project] = _OpenProject(read_project(db, project), tools)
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
        opened = self._open_project(project)
        now = opened.project
        asked = now.question(question)
        with opened.lock:
            sorter = opened.sorters.get(question)
            if sorter is None or len(sorter.texts) < now.last_row:
                if sorter:
                    sorter.stop()
                sorter = Sorter(self._read_texts(now, asked), now.first_file.size, opened.tools)
                opened.sorters[question] = sorter
            sorter.follow(asked, now.revision)
        return View(now, asked, sorter, opened.teacher_sessions.get(question))

    def _read_texts(self, project: Project, question: Question) -> list[str]:
        """Of removed files too, so that a text's place is always its row's id less one."""
        texts = []
        with self.store.reading() as db:
            for file in project.all_files:
                texts += [text_of(x, question.columns) for x in read_rows(db, project.id, file)]
        return texts

    def ask(self, project: str, question: int, teacher: Mapping[str, Any]) -> None:
        view = self.view(project, question)
        if not Task.of(view.question).is_complete:
            raise InputError("Add the labels first.")

        def keep(opinion: Action) -> None:
            self.act(project, Sender(new_id(), "", 0), opinion)

        opened = self._open_project(project)
        with opened.lock:
            running = opened.teacher_sessions.get(question)
            if not (running and running.is_running):
                teacher_session = TeacherSession(view.question, view.sorter, teacher, keep)
                opened.teacher_sessions[question] = teacher_session
