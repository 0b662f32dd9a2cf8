"""The files that the workbench hands back."""

import io
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from sortal._estimators.distillation import distilled
from sortal._estimators.fitting import fitting_sample
from sortal._estimators.learning import learn
from sortal._io.messages import InputError, Message, collecting_notices, notify
from sortal._io.tables import Table, holds_provenance, write_rows
from sortal._model import Model, Source
from sortal._model.predictor import Predictor
from sortal._model.question_sets import SavedQuestion, save_set
from sortal._model.store import save_model
from sortal._text.labels.writing import as_yaml
from sortal._text.questions import questions_as_yaml
from sortal._workflows.projects import uploads
from sortal._workflows.projects.records import DataFile, Project
from sortal._workflows.projects.result_tables import (
    Finished,
    add_answers,
    list_audits,
    name_questions,
    open_results,
    open_stored_table,
    wait_for_all,
    wait_for_question,
)
from sortal._workflows.projects.sorter import drop_what_the_page_shows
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
    notices: Sequence[Message] = ()


def make_download(kind: Kind, workspace: Workspace, project: str, choices: Choices) -> Download:
    makers = {
        "results": _write_results,
        "record": _write_record,
        "report": _write_report,
        "audit": _write_audit,
        "questions": _write_questions,
        "labels": _write_labels,
        "model": _write_model,
    }
    with collecting_notices() as notices:
        name, data, _ = makers[kind](workspace, workspace.project(project), choices)
    return Download(name, data, drop_what_the_page_shows(notices))


def _name_after(file: DataFile, ending: str) -> str:
    return f"{uploads.stem(file.file_name)}-{ending}"


def _open_table(workspace: Workspace, project: Project, file: DataFile) -> tuple[Table, bool]:
    """The user's own file and True, if its copy still gives the stored rows. Or else those rows."""
    stored = open_stored_table(workspace, project, file)
    original = workspace.uploads.reopen(file, stored.rows())
    return original or stored, original is not None


def _write_results(workspace: Workspace, project: Project, choices: Choices) -> Download:
    """The user's own file, with each question's columns and who decided each row."""
    file = project.file(choices.file)
    questions = wait_for_all(workspace, project.id)
    table, is_original = _open_table(workspace, project, file)
    whole = add_answers(table, questions, file)
    name = _name_after(file, f"sorted{table.format}")
    record = _make_record(questions, file, whole) if holds_provenance(Path(name)) else ""

    def write(*, keep_layout: bool) -> bytes:
        data = io.BytesIO()
        rows = whole.rows()
        write_rows(
            data,
            whole.format,
            whole.columns,
            rows,
            table,
            keep_layout=keep_layout,
            provenance=record,
        )
        return data.getvalue()

    if not is_original:
        cause = Message("Sortal's copy of it is gone, or is now read otherwise.")
    elif table.original is None:  # its format has no layout to keep
        return Download(name, write(keep_layout=False))
    elif table.original.obstacle:
        cause = Message(f"That is because {table.original.obstacle}.")
    else:
        try:
            return Download(name, write(keep_layout=True))
        except InputError as error:
            cause = Message(error)
    notify("This has every row and column, but not your file's layout. ", cause)
    return Download(name, write(keep_layout=False))


def _write_record(workspace: Workspace, project: Project, choices: Choices) -> Download:
    """What the command writes beside a sorted file that has no room for it inside."""
    file = project.file(choices.file)
    questions = wait_for_all(workspace, project.id)
    table, _ = _open_table(workspace, project, file)
    whole = add_answers(table, questions, file)
    name = _name_after(file, f"sorted{table.format}{SUFFIX}")
    return Download(name, _make_record(questions, file, whole).encode())


def _make_record(questions: Sequence[Finished], file: DataFile, whole: Table) -> str:
    provenance = {}
    for each in questions:
        model = each.model
        sorter = each.view.sorter
        embedder = sorter.tools.open_embedder().of(model.encoder)
        predictor = Predictor(model, embedder, fitted_on_these=file.start == 0)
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
        columns = list(question.columns)
        entries[name] = {
            "kind": "tag" if task.multi_label else None,
            "column": columns if len(columns) > 1 else columns[0],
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
    """Of one question, its model; of several, the folder of a set of questions."""
    saved = {
        each.name: SavedQuestion(_complete_model(each), tuple(each.view.question.columns))
        for each in wait_for_all(workspace, project.id)
    }
    with tempfile.TemporaryDirectory(prefix="sortal-") as scratch:
        folder = Path(scratch, "model.sortal")
        if len(saved) > 1:
            save_set(saved, folder)
        else:
            (only,) = saved.values()
            save_model(only.model, folder)
        archive = shutil.make_archive(f"{scratch}/model", "zip", scratch, folder.name)
        return Download(_name_after(project.first_file, "model.zip"), Path(archive).read_bytes())


def _complete_model(done: Finished) -> Model:
    """With a student. It knows the audit's answers too, though it learns nothing from them."""
    question = done.view.question
    sorter = done.view.sorter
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
