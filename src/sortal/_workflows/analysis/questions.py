"""Each question of one or more sorted files, with its audits and only the rows that are wanted."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from sortal._io.messages import Advice, InputError, Option, listed, notify
from sortal._io.tables import Table
from sortal._workflows.analysis.audits import (
    AuditedRow,
    find_gold_column,
    match_audited,
    read_audit,
    shows_tags,
)
from sortal._workflows.analysis.conditions import Where, parse_conditions, select_rows
from sortal._workflows.analysis.load_results import pick_one
from sortal._workflows.analysis.row_weights import work_out_correction
from sortal._workflows.analysis.sorted_file import (
    SortedFile,
    align,
    join_files,
    join_tables,
    renumber,
)
from sortal._workflows.analysis.truths import NotFilledInError
from sortal._workflows.destinations import GOLD


class Question(NamedTuple):
    file: SortedFile
    audited: Sequence[AuditedRow] = ()
    difference: str = ""  # between the ways in which its files were sorted, if it has several


def audit_questions(
    tables: Sequence[Sequence[SortedFile]], samples: Sequence[Table], date_order: str | None
) -> list[list[Question]]:
    """For each table, the questions that they all answer, with the same labels in each."""
    prefixes = _find_shared_prefixes(tables)
    files = {
        prefix: align([next(x for x in table if x.prefix == prefix) for table in tables])
        for prefix in prefixes
    }
    audits: dict[str, list[list[AuditedRow]]] = {x: [[] for _ in tables] for x in prefixes}
    for sample in samples:
        covered = _find_covered([own[0] for own in files.values()], sample)
        empty = []
        for prefix in covered:
            if any(shows_tags(file, sample) for file in files[prefix]):
                files[prefix] = [file.as_tags() for file in files[prefix]]
            try:
                for file, audited in zip(files[prefix], audits[prefix], strict=True):
                    others = [other for other in files[prefix] if other is not file]
                    audited += read_audit(file, sample, others, date_order)
            except NotFilledInError:
                empty.append(files[prefix][0].name)
                if len(empty) == len(covered):
                    raise
        if empty:
            notify(f"The audit has no true labels for {listed(empty)}, which is left unchecked.")

    return [
        [_correct(files[prefix][at], audits[prefix][at], date_order) for prefix in prefixes]
        for at in range(len(tables))
    ]


def _find_shared_prefixes(tables: Sequence[Sequence[SortedFile]]) -> list[str]:
    answered = [[file.prefix for file in table] for table in tables]
    shared = [prefix for prefix in answered[0] if all(prefix in own for own in answered)]
    if not shared:
        found = (
            f"{table[0].table.path} has {listed(f'{file.prefix}predicted' for file in table)}"
            for table in tables
        )
        raise InputError(
            f"The files answer no question in common: {', and '.join(found)}. "
            "Sort them in the same way."
        )
    alone = {file.name for table in tables for file in table if file.prefix not in shared}
    if alone:
        notify(f"Not all of the files answer {listed(sorted(alone))}, so that is left out.")
    return shared


def _find_covered(files: Sequence[SortedFile], sample: Table) -> list[str]:
    """The prefixes of the questions that the sample has true labels for."""
    named = [
        file.prefix
        for file in files
        if file.prefix and find_gold_column(file, sample) == file.prefix + GOLD
    ]
    if named:
        return named
    # A sample for one question leaves out that question's answers, and keeps the others'.
    blind = [file for file in files if f"{file.prefix}predicted" not in sample.columns] or files
    return [pick_one(files[0].table, [x.prefix for x in blind], f"the audit's column {GOLD!r}")]


def _correct(file: SortedFile, audited: list[AuditedRow], date_order: str | None) -> Question:
    if not audited:
        return Question(file)
    distinct = list({row.identity: row for row in audited}.values())
    if all(row.models is None for row in distinct):
        notify(
            "The audit's rows were taught to the model, so they cannot show how it errs on other "
            "rows.",
            Advice("Draw another sample, with another ", Option("seed"), "."),
        )
    correction = work_out_correction(file, distinct, date_order)
    return Question(replace(file, correction=correction), distinct)


def join_questions(tables: Sequence[Sequence[Question]], names: Sequence[str]) -> list[Question]:
    """As if the tables were one, with a first column that has each row's table's name."""
    if len(tables) == 1:
        return list(tables[0])
    table = join_tables([questions[0].file.table for questions in tables], names)
    joined = []
    for parts in zip(*tables, strict=True):
        audited = {x.identity: x for part in parts for x in part.audited}
        start = 0
        for part in parts:
            for row in part.audited:
                if row.position is not None:
                    audited[row.identity] = row._replace(position=start + row.position)
            start += len(part.file)
        files = [part.file for part in parts]
        difference = notify_of_difference(files)
        joined.append(Question(join_files(files, table), list(audited.values()), difference))
    return joined


def notify_of_difference(files: Sequence[SortedFile]) -> str:
    """How the files are known to have been sorted differently, or "" if they are not."""
    known = [file.provenance for file in files if file.provenance]
    differences = (known[0].describe_difference(other) for other in known[1:])
    difference = next(filter(None, differences), "")
    if difference:
        whose = f" for {files[0].name!r}" if files[0].name else ""
        notify(
            f"The files were sorted {difference}{whose}. A change may come from that and not from "
            "the texts, so none is claimed. Sort them all with one saved model, in the same way."
        )
    return difference


def filter_questions(
    questions: Sequence[Question], where: Where, date_order: str | None
) -> list[Question]:
    """The questions share a table. The corrections were worked out on all of it, so that a
    condition gives the same figures as the group of that name."""
    table = questions[0].file.table
    conditions = parse_conditions(table, where)
    if not conditions:
        return list(questions)
    kept = select_rows(table, conditions, date_order)
    places = renumber(kept)
    filtered = []
    for file, audited, difference in questions:
        own = [
            row._replace(position=int(places[row.position]))
            for row in audited
            if row.position is not None and kept[row.position]
        ]
        carried = [row for row in audited if row.position is None]
        meets = match_audited(file, carried, conditions, date_order) if carried else np.array([])
        filtered.append(Question(file.only(kept), [*own, *compress(carried, meets)], difference))
    return filtered
