"""A question whose sorting has caught up, in the forms that counting and the downloads take."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from sortal._io.messages import InputError
from sortal._io.tables import Row, Table
from sortal._model import Model, Predictions
from sortal._model.predictor import Batch
from sortal._workflows.analysis.sorted_file import SortedFile, from_predictions
from sortal._workflows.analysis.truths import Checked, from_answers
from sortal._workflows.projects.audit import list_drawn
from sortal._workflows.projects.messages import quote
from sortal._workflows.projects.records import Answer, DataFile, Project, read_rows
from sortal._workflows.projects.row_labels import DECIDERS, RowLabels
from sortal._workflows.projects.sorter import StillSorting
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.workspace import View, Workspace
from sortal._workflows.sorting import Added

Columns = tuple[str, dict[str, list[Any]]]
_IN_A_FILE = {"nobody": None, "partly": "person"}
_WAIT_SECONDS = 2  # after which the page is told how far it has got, and asks again


@dataclass(frozen=True)
class Finished:
    view: View
    model: Model
    table: Table  # the project's rows, as they are stored

    def predictions(self, results: RowLabels) -> Predictions:
        """Without scores, which a person's answer does not have."""
        question, multi_label = self.view.question, self.model.rule.multi_label

        def cell(values: list[Any], decider: str | None) -> Any:
            return decider and (values if multi_label else next(iter(values), None))

        places = self.view.project.first_file.places
        deciders = [_IN_A_FILE.get(DECIDERS[x], DECIDERS[x]) for x in results.decider[places]]
        rows = [*zip(results.given[places], deciders, strict=True)]
        felt = [cell([x.sentiment for x in given], who) for given, who in rows]
        return Predictions(
            labels=[cell([question.keys[x.label] for x in given], who) for given, who in rows],
            confidence=[cell([x.confidence for x in given], who) for given, who in rows],
            scores=np.zeros((len(rows), 0)),
            classes=sorted(self.model.keys),
            decided_by=deciders,
            sentiment=felt if self.model.sentiment else None,
        )

    def columns(self, found: Predictions, prefix: str, taken: Sequence[str]) -> Columns:
        """The prefix, made longer if any name is `taken`, and the cells of each added column."""
        rule, sentiment = self.model.rule, self.model.sentiment is not None
        tried = (Added(rule, "new_" * times + prefix, sentiment=sentiment) for times in count())
        added = next(x for x in tried if {*x.names, f"{x.prefix}decided_by"}.isdisjoint(taken))
        cells = dict(zip(added.names, added.columns(Batch(found, [], {}, {})), strict=True))
        return added.prefix, cells | {f"{added.prefix}decided_by": found.decided_by}

    def _as_file(self, results: RowLabels) -> SortedFile:
        found, question = self.predictions(results), self.view.question
        file = from_predictions(
            self.table, question.columns, self.model, found.labels, found.confidence
        )
        # The report calls a question by its prefix.
        prefix, added = self.columns(found, f"{question.name}: ", self.table.columns)
        return replace(file, table=extended(self.table, added), prefix=prefix)

    @cached_property
    def file(self) -> SortedFile:
        """As the page and the download have it."""
        return self._as_file(self.view.labels)

    @cached_property
    def audited(self) -> tuple[SortedFile, Checked | None]:
        """The file as it would be without the audit's own answers, and the audit of that."""
        if not (rows := list_drawn(self.view)):
            return self.file, None
        question = self.view.question
        checked: Mapping[int, Answer] = {r: x for r, x in question.answers.items() if not x.audit}
        file = self._as_file(self.view.model_labels.with_answers(question, checked))
        truths = {r - 1: [question.keys[at] for at in x.labels] for r, x in rows.items() if x}
        return file, from_answers(file, truths)


def extended(table: Table, added: Mapping[str, Sequence[Any]]) -> Table:
    def rows() -> Iterator[Row]:
        for row, *cells in zip(table.rows(), *added.values(), strict=True):
            yield row | dict(zip(added, cells, strict=True))

    return replace(table, columns=[*table.columns, *added], rows=rows)


def open_stored_table(workspace: Workspace, project: Project, file: DataFile) -> Table:
    def rows() -> Iterator[Row]:
        with workspace.store.reading() as db:
            yield from read_rows(db, project.id, file)

    return Table(
        Path(file.file_name),
        list(file.columns),
        rows,
        ".csv",
        needs_bom=True,
    )


def finished(workspace: Workspace, project: str, question: int) -> Finished:
    view = workspace.view(project, question)
    name = quote(view.question.name)
    if not Task.of(view.question).is_complete:
        raise InputError(f"{name} needs labels first.")
    settled = view.sorter.wait_until_settled(view.question, _WAIT_SECONDS)
    if view.sorter.problem:
        raise InputError(view.sorter.problem)
    if settled is None:
        done = view.project.last_row - int(view.labels.decided_by("waiting").sum())
        raise StillSorting(f"Sorting {name}: {done:,} of {view.project.last_row:,} rows")
    model, results = settled
    return Finished(
        replace(view, fixed=results),
        model,
        open_stored_table(workspace, view.project, view.project.first_file),
    )


def all_finished(workspace: Workspace, project: str) -> list[Finished]:
    """Of the questions that have labels."""
    questions = workspace.project(project).questions
    if not (complete := [at for at, x in questions.items() if Task.of(x).is_complete]):
        raise InputError("There is nothing to download yet. Add some labels first.")
    for question in complete:  # so that they are all under way
        workspace.view(project, question)
    return [finished(workspace, project, question) for question in complete]
