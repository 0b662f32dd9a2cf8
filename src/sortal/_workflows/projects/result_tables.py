"""Questions whose sorting has caught up, as the tables that the command would have written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sortal._io.messages import InputError
from sortal._io.tables import Row, Table
from sortal._io.tables.cells import join_list
from sortal._io.tables.table import Heading
from sortal._model import Model, Predictions
from sortal._model.matches import rank_rows
from sortal._text.labels.gold import NO_TAGS
from sortal._text.questions import as_names
from sortal._workflows.analysis.audits import BEFORE_AUDIT, CHECKED_BEFORE
from sortal._workflows.analysis.load_results import KnownModel
from sortal._workflows.analysis.samples import name_in_sample
from sortal._workflows.destinations import GOLD, ROW
from sortal._workflows.projects.audit import list_drawn
from sortal._workflows.projects.names import quote
from sortal._workflows.projects.records import DataFile, Project, read_rows
from sortal._workflows.projects.row_labels import DECIDERS
from sortal._workflows.projects.sorter import StillSorting
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.workspace import View, Workspace
from sortal._workflows.results import Results
from sortal._workflows.sorting.columns import SEARCH_COLUMNS, find_prefixes

_WAIT_SECONDS = 2  # after which the page is told how far it has got, and asks again
_IN_A_FILE = {"nobody": None, "partly": "person"}  # the other deciders keep their names
_ADDED = ("predicted", "predicted_group", "predicted_code", "confidence", "sentiment", "decided_by")
_ADDED_BY_A_FIND = (*_ADDED, *SEARCH_COLUMNS)


@dataclass(frozen=True)
class Finished:
    view: View
    model: Model
    name: str  # as in a questions file
    prefix: str  # of its columns

    def make_predictions(self, file: DataFile) -> Predictions:
        """Without scores, which a person's answer does not have."""
        labels = self.view.labels
        keys = self.view.question.keys
        names = (DECIDERS[number] for number in labels.decider[file.places])
        deciders = [_IN_A_FILE.get(name, name) for name in names]

        def make_cells(field: str) -> list[Any]:
            cells: list[Any] = []
            for given, decider in zip(labels.given[file.places], deciders, strict=True):
                values = [keys[x.label] if field == "label" else getattr(x, field) for x in given]
                if decider is None:
                    cells.append(None)
                else:
                    cells.append(values if self.model.rule.multi_label else values[0])
            return cells

        return Predictions(
            labels=make_cells("label"),
            confidence=make_cells("confidence"),
            scores=np.zeros((file.size, 0)),
            classes=sorted(self.model.keys),
            decided_by=deciders,
            sentiment=make_cells("sentiment") if self.model.sentiment else None,
            definitions=self.model.labels,
        )

    def make_columns(self, file: DataFile) -> dict[str, list[Any]]:
        predictions = self.make_predictions(file)
        if self.view.question.is_find:
            columns = self._rank(file, predictions)
        else:
            columns = predictions.to_dict()
        columns["decided_by"] = predictions.decided_by
        return {self.prefix + name: cells for name, cells in columns.items()}

    def _rank(self, file: DataFile, predictions: Predictions) -> dict[str, list[Any]]:
        """The columns that a finder adds."""
        criterion = self.view.question.criterion.id
        matches = self.view.labels.having(lambda labels: criterion in labels)[file.places].tolist()
        scores = self.view.sorter.copy_scores(criterion)[file.places]
        return {"match": matches, "rank": rank_rows(matches, scores, predictions.decided_by)}

    def make_audit(self, first: Table) -> Table | None:
        """As `Results.sample` would draw it from the `first` file's table, and filled in."""
        question = self.view.question
        answers = {row: answer for row, answer in list_drawn(self.view).items() if answer}
        if not answers:
            return None
        guesses = self.view.model_labels.with_answers(question, {})
        cells = {row: each for row, each in enumerate(first.rows(), 1) if row in answers}

        def spell(labels: Sequence[int]) -> str:
            keys = [question.keys[label] for label in labels]
            return (join_list(keys) or NO_TAGS) if question.multi_label else "".join(keys)

        rows = [
            {
                ROW: row,
                **{name_in_sample(name): cell for name, cell in cells[row].items()},
                self.prefix + GOLD: spell(answer.labels),
                self.prefix + BEFORE_AUDIT: spell(guesses.get_labels(row)),
                self.prefix + CHECKED_BEFORE: not answer.audit,
            }
            for row, answer in answers.items()
        ]
        return Table(Path("The audit"), [*rows[0]], rows.__iter__, ".csv", needs_bom=True)


def add_answers(table: Table, questions: Sequence[Finished], file: DataFile) -> Table:
    """The `file`'s table, with each question's columns."""
    added = {}
    for question in questions:
        added.update(question.make_columns(file))

    def rows() -> Iterator[Row]:
        for row, *cells in zip(table.rows(), *added.values(), strict=True):
            yield row | dict(zip(added, cells, strict=True))

    return replace(table, columns=[*table.columns, *added], rows=rows)


def open_stored_table(workspace: Workspace, project: Project, file: DataFile) -> Table:
    def rows() -> Iterator[Row]:
        with workspace.store.reading() as db:
            yield from read_rows(db, project.id, file)

    titles = {name: (title,) for name, title in (file.titles or {}).items()}
    headings = {name: Heading((name,), titles.get(name, ())) for name in file.columns}
    path = Path(file.file_name)
    return Table(path, [*file.columns], rows, ".csv", needs_bom=True, headings=headings)


def wait_for_question(workspace: Workspace, project: str, question: int) -> Finished:
    view = workspace.view(project, question)
    name = quote(view.question.name)
    if not Task.of(view.question).is_complete:
        raise InputError(f"{name} needs labels first.")
    settled = view.sorter.wait_until_settled(view.question, _WAIT_SECONDS)
    if view.sorter.problem:
        raise InputError(view.sorter.problem)
    if settled is None:
        size = sum(file.size for file in view.project.files)
        done = size - int(view.labels.decided_by("waiting").sum())
        raise StillSorting(f"Sorting {name}: {done:,} of {size:,} rows")
    model, labels = settled
    names = name_questions(view.project)
    prefix = f"{names[question]}_" if len(names) > 1 else ""
    taken = {column for file in view.project.files for column in file.columns}
    added = _ADDED_BY_A_FIND if view.question.is_find else _ADDED
    while any(prefix + column in taken for column in added):
        prefix = f"new_{prefix}"
    return Finished(replace(view, fixed=labels), model, names[question], prefix)


def name_questions(project: Project) -> dict[int, str]:
    """Those that have their labels, each by the name that it has in a questions file."""
    ready = {at: x.name for at, x in project.questions.items() if Task.of(x).is_complete}
    if not ready:
        raise InputError("There is nothing to download yet. Add some labels first.")
    return dict(zip(ready, as_names([*ready.values()]), strict=True))


def wait_for_all(workspace: Workspace, project: str) -> list[Finished]:
    questions = name_questions(workspace.project(project))
    for question in questions:  # so that they are all under way
        workspace.view(project, question)
    return [wait_for_question(workspace, project, question) for question in questions]


def open_results(
    workspace: Workspace, questions: Sequence[Finished], files: Sequence[DataFile]
) -> Results:
    """These files' rows, with the answers to these questions and no others."""
    view = questions[0].view
    tables = []
    for file in files:
        table = open_stored_table(workspace, view.project, file)
        earlier = find_marks_of_earlier_runs(table.columns)
        table = replace(table, columns=[name for name in table.columns if name not in earlier])
        tables.append(add_answers(table, questions, file))
    is_first = all(file.start == 0 for file in files)
    models = {
        each.prefix: KnownModel(each.model, each.view.question.columns, fitted_on_these=is_first)
        for each in questions
    }
    options = view.sorter.tools.options
    machine = {name: options[name] for name in ("threads", "device", "cache") if name in options}
    return Results(tables, model=models, **machine)


def find_marks_of_earlier_runs(columns: Sequence[str]) -> set[str]:
    """Without these columns, the answers in a file that was sorted before are ordinary ones."""
    return {x + name for x in find_prefixes(columns) for name in ("confidence", "decided_by")}


def list_audits(workspace: Workspace, questions: Sequence[Finished]) -> list[Table] | None:
    project = questions[0].view.project
    first = open_stored_table(workspace, project, project.first_file)
    audits = [question.make_audit(first) for question in questions]
    return [audit for audit in audits if audit] or None
