"""What the workbench hands back: each is a file's name and its bytes."""

import io
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from sortal._estimators.distilling import distilled
from sortal._estimators.fitting import fitting_sample
from sortal._estimators.learning import learn
from sortal._io.messages import InputError, collecting_notices
from sortal._io.tables import Table, cell_of, write_rows
from sortal._io.tables.cells import as_cell
from sortal._model import Model, Source
from sortal._model.question_sets import SavedQuestion, save_set
from sortal._model.store import save_model
from sortal._text.labels.writing import as_yaml
from sortal._text.questions import as_names, questions_as_yaml
from sortal._workflows.analysis import opening
from sortal._workflows.analysis import report as reporting
from sortal._workflows.projects import uploads
from sortal._workflows.projects.finished import Finished, all_finished, extended, open_stored_table
from sortal._workflows.projects.messages import in_plain_words
from sortal._workflows.projects.records import Project
from sortal._workflows.projects.task import RowLesson, Task
from sortal._workflows.projects.workspace import Workspace


class Download(NamedTuple):
    name: str
    data: bytes


def name_for(project: Project, ending: str) -> str:
    return f"{uploads.stem(project.first_file.file_name)}-{ending}"


def results(workspace: Workspace, project: str) -> Download:
    """The user's own file, with each question's columns and who decided each row."""
    questions = all_finished(workspace, project)
    now, added = questions[0].view.project, dict[str, list[Any]]()
    names = as_names([each.view.question.name for each in questions])
    for name, done in zip(names, questions, strict=True):
        found, prefix = done.predictions(done.view.labels), f"{name}_" * (len(questions) > 1)
        added |= done.columns(found, prefix, [*now.first_file.columns, *added])[1]

    def written(table: Table, *, keep_layout: bool) -> Download:
        file, whole = io.BytesIO(), extended(table, added)
        write_rows(file, table.format, whole.columns, whole.rows(), table, keep_layout=keep_layout)
        return Download(name_for(now, f"sorted{table.format}"), file.getvalue())

    # Should the copy be gone, or be read otherwise by a later Sortal, the stored rows stand in.
    stored = open_stored_table(workspace, now, now.first_file)
    with (
        suppress(InputError),
        workspace.uploads.opened(now.first_file.upload, now.first_file.file_name) as (path, _),
    ):
        if _has_the_rows(
            table := uploads.table_at(path, uploads.Reading(**now.first_file.reading)), stored
        ):
            with suppress(InputError):
                return written(table, keep_layout=True)
            return written(table, keep_layout=False)
    return written(stored, keep_layout=False)


def _has_the_rows(table: Table, stored: Table) -> bool:
    return all(
        row and kept and all(as_cell(cell_of(row, name)) == cell for name, cell in kept.items())
        for row, kept in zip_longest(table.rows(), stored.rows())
    )


def labels(workspace: Workspace, project: str, question: int) -> Download:
    now = workspace.project(project)
    own = [stored.label for stored in now.question(question).labels.values()]
    return Download(name_for(now, "labels.yaml"), as_yaml(own).encode(errors="replace"))


def questions(workspace: Workspace, project: str) -> Download:
    now = workspace.project(project)
    if not (asked := [each for each in now.questions.values() if Task.of(each).is_complete]):
        raise InputError("There is nothing to download yet. Add some labels first.")
    entries = {
        name: {
            "kind": "tag" if each.multi_label else None,
            "column": list(each.columns) if each.columns[1:] else each.columns[0],
            "question": each.wording or None,
            "labels": [*Task.of(each).labels.values()],
            "sentiment": Task.of(each).sentiment or None,
            "encoder": "multilingual" if each.multilingual else None,
        }
        for name, each in zip(as_names([each.name for each in asked]), asked, strict=True)
    }
    text = questions_as_yaml(entries)
    return Download(name_for(now, "questions.yaml"), text.encode(errors="replace"))


def model(workspace: Workspace, project: str) -> Download:
    """Of one question, its model; of several, the folder that `sortal run` would save."""
    done = all_finished(workspace, project)
    with tempfile.TemporaryDirectory(prefix="sortal-") as scratch, collecting_notices():
        folder, names = (
            Path(scratch, "model.sortal"),
            as_names([x.view.question.name for x in done]),
        )
        saved = [SavedQuestion(_to_save(x), tuple(x.view.question.columns)) for x in done]
        if saved[1:]:
            save_set(dict(zip(names, saved, strict=True)), folder)
        else:
            save_model(saved[0].model, folder)
        archive = shutil.make_archive(f"{scratch}/model", "zip", scratch, folder.name)
        return Download(name_for(done[0].view.project, "model.zip"), Path(archive).read_bytes())


def _to_save(done: Finished) -> Model:
    """With a student. It knows the audit's answers too, though it learns nothing from them."""
    question, sorter = done.view.question, done.view.sorter
    embedder = sorter.tools.open_embedder().of(done.model.encoder)
    audited = [
        RowLesson(r, replace(x, weight=0), Source.PERSON)
        for r, x in question.answers.items()
        if x.audit
    ]
    taught = learn(
        done.model, Task.of(question).make_lessons(audited, done.model, sorter.texts), embedder
    )
    texts = fitting_sample(
        sorter.texts[: sorter.fitted_rows], taught.labels, clean=True, seed=0
    ).texts
    return distilled(taught, texts, embedder)


def report(workspace: Workspace, project: str) -> tuple[str, reporting.Report]:
    """The file's name, and what the report is to say."""
    done = all_finished(workspace, project)
    now, first = done[0].view.project, done[0]
    asked = [opening.Question(*each.audited) for each in done]
    with collecting_notices():
        embedder = first.view.sorter.tools.open_embedder().of(first.model.encoder)
        built = reporting.build(asked, by=[], embedder=embedder, title=now.name)
    return name_for(now, "report.html"), replace(built, notes=[*map(in_plain_words, built.notes)])
