"""What the workbench hands back: each is a file's name and its bytes."""

import io
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from sortal._estimators.distilling import distilled
from sortal._estimators.fitting import fitting_sample
from sortal._estimators.learning import learn
from sortal._io.messages import InputError, collecting_notices
from sortal._io.tables import Table, cell_of, holds_provenance, write_rows
from sortal._io.tables.cells import as_cell
from sortal._model import Model, Source
from sortal._model.predictor import Predictor
from sortal._model.question_sets import SavedQuestion, save_set
from sortal._model.store import save_model
from sortal._text.labels.writing import as_yaml
from sortal._text.questions import questions_as_yaml
from sortal._workflows.projects import uploads
from sortal._workflows.projects.finished import (
    Finished,
    add_columns,
    list_audits,
    name_questions,
    open_results,
    open_stored_table,
    wait_for_all,
    wait_for_question,
)
from sortal._workflows.projects.messages import in_plain_words
from sortal._workflows.projects.records import DataFile, Project
from sortal._workflows.projects.task import RowLesson, Task
from sortal._workflows.projects.workspace import Workspace
from sortal._workflows.provenance import SUFFIX, Record, sum_answers
from sortal._workflows.sorting.columns import Added
from sortal._workflows.sorting.recorder import Recorder

Kind = Literal["results", "record", "report", "audit", "questions", "labels", "model"]


@dataclass
class Choices:
    """Each kind of download heeds those that concern it."""

    file: int = 0
    question: int = 0
    by: list[str] = field(default_factory=list)
    date: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    outcome: str | None = None


class Download(NamedTuple):
    name: str
    data: bytes
    notice: str = ""


def make(kind: Kind, workspace: Workspace, project: str, choices: Choices) -> Download:
    makers = {
        "results": _write_results,
        "record": _write_record,
        "report": _write_report,
        "audit": _write_audit,
        "questions": _write_questions,
        "labels": _write_labels,
        "model": _write_model,
    }
    with collecting_notices():
        return makers[kind](workspace, workspace.project(project), choices)


def _name_after(file: DataFile, ending: str) -> str:
    return f"{uploads.stem(file.file_name)}-{ending}"


def _write_results(workspace: Workspace, project: Project, choices: Choices) -> Download:
    """The user's own file, with each question's columns and who decided each row."""
    file = project.file(choices.file)
    questions = wait_for_all(workspace, project.id)
    added = {name: x for each in questions for name, x in each.make_columns(file).items()}
    table = _open_original(workspace, project, file)
    notice = ""
    if table is None:
        table = open_stored_table(workspace, project, file)
        notice = (
            "Sortal's copy of your file is gone, or is now read otherwise. So this is a plain CSV "
            "file of the project's rows, without the layout."
        )
    whole = add_columns(table, added)
    name = _name_after(file, f"sorted{table.format}")
    record = _make_record(questions, file, whole) if holds_provenance(Path(name)) else ""

    def write(*, keep_layout: bool) -> bytes:
        data = io.BytesIO()
        options = {"keep_layout": keep_layout, "provenance": record}
        write_rows(data, whole.format, whole.columns, whole.rows(), table, **options)  # type: ignore[arg-type]
        return data.getvalue()

    if table.original is None:  # its format has no layout to keep
        return Download(name, write(keep_layout=False), notice)
    try:
        return Download(name, write(keep_layout=True))
    except InputError as error:
        cause = in_plain_words(str(error).replace(str(table.path), file.file_name))
        notice = f"This has every row and column, but not the rest of your file's layout. {cause}"
        return Download(name, write(keep_layout=False), notice)


def _open_original(workspace: Workspace, project: Project, file: DataFile) -> Table | None:
    """The copy of the file, if it still gives the rows that are stored."""
    stored = open_stored_table(workspace, project, file)
    with suppress(InputError), workspace.uploads.opened(file.upload, file.file_name) as (path, _):
        table = uploads.table_at(path, uploads.Reading(**file.reading))
        if all(
            row and kept and all(as_cell(cell_of(row, name)) == x for name, x in kept.items())
            for row, kept in zip_longest(table.rows(), stored.rows())
        ):
            return table
    return None


def _write_record(workspace: Workspace, project: Project, choices: Choices) -> Download:
    """What the command writes beside a sorted file that has no room for it inside."""
    file = project.file(choices.file)
    questions = wait_for_all(workspace, project.id)
    table = _open_original(workspace, project, file) or open_stored_table(workspace, project, file)
    for question in questions:
        table = add_columns(table, question.make_columns(file))
    name = _name_after(file, f"sorted{table.format}{SUFFIX}")
    return Download(name, _make_record(questions, file, table).encode())


def _make_record(questions: Sequence[Finished], file: DataFile, whole: Table) -> str:
    provenance = {}
    for each in questions:
        model, sorter = each.model, each.view.sorter
        predictor = Predictor(model, sorter.tools.open_embedder().of(model.encoder))
        recorder = Recorder(model, predictor, each.view.question.columns, Added(model.rule))
        recorder.add(sorter.texts[file.places], each.make_predictions(file))
        added = [name.removeprefix(each.prefix) for name in each.make_columns(file)]
        provenance[each.prefix] = replace(recorder.finish(), added=added)
    return Record(provenance, len(whole.columns), sum_answers(whole, [*provenance])).to_text()


def _write_report(workspace: Workspace, project: Project, choices: Choices) -> Download:
    questions = wait_for_all(workspace, project.id)
    page = open_results(workspace, questions, project.files).report(
        by=[*choices.by, *filter(None, [choices.date])],
        outcome=choices.outcome,
        audit=list_audits(workspace, questions),
        title=project.name,
        date_order=choices.date_order,
    )
    return Download(_name_after(project.files[-1], "report.html"), page.encode(errors="replace"))


def _write_audit(workspace: Workspace, project: Project, choices: Choices) -> Download:
    question = wait_for_question(workspace, project.id, choices.question)
    audits = list_audits(workspace, [question])
    if not audits:
        raise InputError("This question has no audit yet. Label some rows under Audit.")
    (audit,) = audits
    data = io.BytesIO()
    write_rows(data, audit.format, audit.columns, audit.rows(), audit)
    return Download(_name_after(project.first_file, f"{question.prefix}audit.csv"), data.getvalue())


def _write_labels(workspace: Workspace, project: Project, choices: Choices) -> Download:
    labels = [stored.label for stored in project.question(choices.question).labels.values()]
    name = _name_after(project.first_file, "labels.yaml")
    return Download(name, as_yaml(labels).encode(errors="replace"))


def _write_questions(workspace: Workspace, project: Project, choices: Choices) -> Download:
    entries = {}
    for at, name in name_questions(project).items():
        question = project.questions[at]
        task = Task.of(question)
        entries[name] = {
            "kind": "tag" if task.multi_label else None,
            "column": list(question.columns) if question.columns[1:] else question.columns[0],
            "question": task.wording or None,
            "labels": [*task.labels.values()],
            "sentiment": task.sentiment or None,
            "encoder": "multilingual" if task.multilingual else None,
        }
    text = questions_as_yaml(entries)
    return Download(
        _name_after(project.first_file, "questions.yaml"), text.encode(errors="replace")
    )


def _write_model(workspace: Workspace, project: Project, choices: Choices) -> Download:
    """Of one question, its model; of several, the folder that `sortal run` would save."""
    saved = {
        each.name: SavedQuestion(_complete_model(each), tuple(each.view.question.columns))
        for each in wait_for_all(workspace, project.id)
    }
    with tempfile.TemporaryDirectory(prefix="sortal-") as scratch:
        folder = Path(scratch, "model.sortal")
        if len(saved) > 1:
            save_set(saved, folder)
        else:
            save_model(next(iter(saved.values())).model, folder)
        archive = shutil.make_archive(f"{scratch}/model", "zip", scratch, folder.name)
        return Download(_name_after(project.first_file, "model.zip"), Path(archive).read_bytes())


def _complete_model(done: Finished) -> Model:
    """With a student. It knows the audit's answers too, though it learns nothing from them."""
    question, sorter = done.view.question, done.view.sorter
    embedder = sorter.tools.open_embedder().of(done.model.encoder)
    audited = [
        RowLesson(row, replace(answer, weight=0), Source.PERSON)
        for row, answer in question.answers.items()
        if answer.audit
    ]
    lessons = Task.of(question).make_lessons(audited, done.model, sorter.texts)
    taught = learn(done.model, lessons, embedder)
    sample = fitting_sample(sorter.texts[: sorter.fitted_rows], taught.labels, clean=True, seed=0)
    return distilled(taught, sample.texts, embedder)
