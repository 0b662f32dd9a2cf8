"""Working out a file's `Correction` from its audits, once for every figure."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from sortal._io.dates import PERIODS
from sortal._io.messages import InputError, collecting_notices, counted, notify
from sortal._io.tables.cells import as_cell
from sortal._methods import prevalence
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._methods.prevalence import Marks
from sortal._workflows.analysis import periods
from sortal._workflows.analysis.audits import AuditedRow, match_audited
from sortal._workflows.analysis.conditions import describe_conditions, match_rows
from sortal._workflows.analysis.correction import NONE, Correction, Stratum
from sortal._workflows.analysis.groups import MOST_GROUPS
from sortal._workflows.analysis.sorted_file import Given, SortedFile
from sortal._workflows.analysis.truths import as_marks, find_groups

# A column is a grouping if its first rows have at most half as many values as there are rows.
_FIRST_ROWS = 500
_MOST_GROUPINGS = 30  # that are read, so that a very wide file is no slower
_MOST_CELLS = 50_000  # times the labels, so that the fit takes well under a second


class _Open(NamedTuple):
    """The rows of one stratum whose truth is not known."""

    answers: Marks  # the distinct ones
    answer: Ints  # each row's
    groupings: Ints  # a row for each way of grouping them


def work_out_correction(
    file: SortedFile, audited: Sequence[AuditedRow], date_order: str | None = None
) -> Correction:
    """An audited row weighs as its truth, and one that a person has settled as their answer."""
    own = {x.position: x for x in audited if x.position is not None and file.has_text[x.position]}
    answers = [own[at].true if at in own else given for at, given in enumerate(file.given)]
    is_open = file.has_text.copy()
    is_open[[*own, *file.settled]] = False
    distinct: dict[Given, int] = {}
    lines = np.array([distinct.setdefault(answer, len(distinct)) for answer in answers])
    marks = _widen(file, as_marks(list(distinct), len(file.labels)))

    # Only a row that the model decided shows how it errs on the rows that are still open.
    evidence = [row for row in audited if row.models is not None and row.standing is None]
    given = _widen(file, as_marks([row.models for row in evidence], len(file.labels)))
    true = _widen(file, as_marks([row.true for row in evidence], len(file.labels)))
    is_carried = np.array([row.position is None for row in evidence], bool)
    stratum, evidence_stratum = _stratify(file, audited, evidence, date_order)
    groupings = _read_groupings(file, date_order)
    has_one_condition = len({row.conditions for row in audited}) == 1

    tables = [marks.astype(float)]
    strata = []
    for at in range(stratum.max() + 1):
        rows = is_open & (stratum == at)
        shown = evidence_stratum == at
        strata.append(Stratum(given[shown & is_carried], true[shown & is_carried]))
        if rows.any() and shown.any():
            used = [evidence[x] for x in np.flatnonzero(shown)]
            open_rows = _Open(marks, lines[rows], groupings[:, rows])
            table, line = _weigh(
                file, open_rows, used, given[shown], true[shown], has_one_condition
            )
            lines[rows] = line + sum(map(len, tables))
            tables.append(table)

    places = np.full(len(file), NONE)
    for at, row in enumerate(evidence):
        if row.position is not None:
            places[row.position] = at
    return Correction(np.vstack(tables), lines, is_open, strata, stratum, given, places)


def _widen(file: SortedFile, marks: Marks) -> Marks:
    """With a column for each group of labels and, for tags, one for having none."""
    columns = [marks, marks @ find_groups(file.labels)[1]]
    if file.multi_label:
        columns.append(np.asarray(~marks.any(axis=1, keepdims=True)))
    return np.hstack(columns)


def _stratify(
    file: SortedFile,
    audited: Sequence[AuditedRow],
    evidence: Sequence[AuditedRow],
    date_order: str | None,
) -> tuple[Ints, Ints]:
    """Each row's stratum, and each audited row's. Rows in one meet the same audits' conditions."""
    drawn_under = list(dict.fromkeys(row.conditions for row in audited))
    met = np.ones((len(drawn_under), len(file) + len(evidence)), bool)
    for at, conditions in enumerate(drawn_under):
        if conditions:
            met[at, : len(file)] = match_rows(file.table, conditions, date_order)
            met[at, len(file) :] = match_audited(file, evidence, conditions, date_order)
    for at, row in enumerate(evidence, len(file)):
        if row.position is not None:
            met[:, at] = met[:, row.position]

    uncovered = int((~met[:, : len(file)].any(axis=0)).sum())
    if uncovered:
        described = ", or ".join(map(describe_conditions, drawn_under))
        notify(
            f"The audit corrects only the rows where {described}. "
            f"The other {counted(uncovered, 'row')} count as they were sorted."
        )
    strata = np.unique(met, axis=1, return_inverse=True)[1].ravel()
    return strata[: len(file)], strata[len(file) :]


def _read_groupings(file: SortedFile, date_order: str | None) -> Ints:
    """Each row's group in every column that has groups, such as a team, a rating or a month."""
    first = list(islice(file.table.rows(), _FIRST_ROWS))
    columns = [
        name
        for name in file.input_columns
        if name not in file.text_columns
        and len({as_cell(row.get(name)) for row in first}) <= min(MOST_GROUPS, len(first) / 2)
    ]
    dated = periods.find_date_columns(file.table, file.text_columns)
    cells: dict[str, list[str]] = {name: [] for name in columns[:_MOST_GROUPINGS]}
    if cells:
        for row in file.table.rows():
            for name, own in cells.items():
                own.append(as_cell(row.get(name)).strip())

    groupings = list(cells.values())
    if dated:
        with suppress(InputError), collecting_notices():  # then nothing is counted by them either
            days = periods.read_days(file.table, dated[0], date_order)
            for period in dict.fromkeys(["month", periods.choose_period(days)]):
                keys = {day: PERIODS[period](day) if day else "" for day in set(days)}
                groupings.append([keys[day] for day in days])

    numbered = []
    for values in groupings:
        numbers: dict[str, int] = {}
        groups = [numbers.setdefault(value, len(numbers)) for value in values]
        if 1 < len(numbers) <= MOST_GROUPS:
            numbered.append(groups)
    return np.array(numbered, np.int64).reshape(len(numbered), len(file))


def _weigh(
    file: SortedFile,
    rows: _Open,
    evidence: Sequence[AuditedRow],
    given: Marks,
    true: Marks,
    has_one_condition: bool,
) -> tuple[Floats, Ints]:
    """The distinct lines of weights, and each row's."""
    exclusive = not file.multi_label
    labels = len(file.labels)
    width = labels if exclusive else given.shape[1]  # a group of exclusive labels is their sum
    given = given[:, :width]
    true = true[:, :width]
    answers = rows.answers[:, :width]
    size = len(rows.answer)
    counts = np.bincount(rows.answer, minlength=len(answers)).astype(float) @ answers

    # The level, in the rows that the audit was drawn from and then in these.
    is_own = np.array([row.position is not None for row in evidence])
    raw = (counts + given[is_own].sum(axis=0)) / (size + is_own.sum())
    sources = np.where(is_own[:, None], raw, given)
    for at, row in enumerate(evidence):
        if row.raw_shares is not None and has_one_condition:
            sources[at, :labels] = row.raw_shares
    audited_raw = sources.mean(axis=0)
    audited_true = prevalence.estimate_shares(audited_raw, given, true, exclusive=exclusive)
    stretch = prevalence.estimate_stretch(given, true)
    shares = prevalence.shift_shares(audited_true, audited_raw, raw, stretch)
    totals = prevalence.scale_counts(counts, size, raw, shares, exclusive=exclusive)

    # That level, dealt out over cells of like rows.
    groupings, cell = _choose_cells(rows, answers)
    pairs, line, repeats = np.unique(
        cell * len(answers) + rows.answer, return_inverse=True, return_counts=True
    )
    line_cell = pairs // len(answers)
    line_given = answers[pairs % len(answers)]
    cell_counts = prevalence.sum_by_group(line_given * repeats[:, None].astype(float), line_cell)
    sizes = np.bincount(cell).astype(float)
    cell_raw = prevalence.smooth_shares(cell_counts, sizes, groupings)
    cell_true = prevalence.shift_shares(totals / size, counts / size, cell_raw, stretch)
    true_counts = prevalence.spread_totals(
        cell_counts, sizes, cell_raw, cell_true, totals, exclusive=exclusive
    )
    weights = prevalence.weigh_rows(
        line_given, line_cell, cell_counts, true_counts, sizes, exclusive=exclusive
    )
    return _reconcile(file, weights), line


def _choose_cells(rows: _Open, answers: Marks) -> tuple[Ints, Ints]:
    """Crosses the groupings in which the labels differ most. Gives each cell's groups, and each
    row's cell."""

    def measure_strength(groups: Ints) -> float:
        pairs, repeats = np.unique(groups * len(answers) + rows.answer, return_counts=True)
        weighted = answers[pairs % len(answers)] * repeats[:, None].astype(float)
        counts = prevalence.sum_by_group(weighted, pairs // len(answers))
        spread = prevalence.measure_spread(counts, np.bincount(groups).astype(float))
        return float(spread @ counts.sum(axis=0))

    strengths = np.array([measure_strength(groups) for groups in rows.groupings])
    cell = np.zeros(len(rows.answer), np.int64)
    chosen = []
    for at in np.argsort(-strengths, kind="stable"):
        crossed = np.unique(cell * MOST_GROUPS + rows.groupings[at], return_inverse=True)[1]
        is_finer = crossed.max() > cell.max()
        if strengths[at] > 0 and is_finer and crossed.max() * answers.shape[1] < _MOST_CELLS:
            cell = crossed
            chosen.append(at)
    firsts = np.unique(cell, return_index=True)[1]
    return rows.groupings[chosen][:, firsts], cell


def _reconcile(file: SortedFile, weights: Floats) -> Floats:
    """A group weighs no less than any of its labels, and no more than all of them."""
    own = weights[:, : len(file.labels)]
    members = find_groups(file.labels)[1]
    if not file.multi_label:
        return np.hstack([own, own @ members])
    for at, inside in enumerate(members.T, len(file.labels)):
        inner = own[:, inside]
        weights[:, at] = np.clip(weights[:, at], inner.max(axis=1), inner.sum(axis=1))
    weights[:, -1] = np.clip(weights[:, -1], 1 - own.sum(axis=1), 1 - own.max(axis=1))
    return weights
