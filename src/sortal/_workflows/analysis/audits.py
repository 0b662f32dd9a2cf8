"""Reading an audit: random rows with their true labels, from this file or from an earlier one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sortal._io.messages import Advice, InputError, Option, listed, notify
from sortal._io.tables import Row, Table
from sortal._io.tables.cells import as_cell, split_list
from sortal._methods.head import Floats
from sortal._text.labels.gold import NO_TAGS, Spellings, as_name
from sortal._workflows.analysis.conditions import (
    Condition,
    Mask,
    match_rows,
    parse_conditions,
)
from sortal._workflows.analysis.earlier_audits import Earlier, recall_answers
from sortal._workflows.analysis.samples import name_in_sample
from sortal._workflows.analysis.sorted_file import Given, SortedFile
from sortal._workflows.analysis.truths import Checked, as_marks, find_filled
from sortal._workflows.destinations import DRAWN_WHERE, GOLD, PICKED, ROW

# An audit's optional columns, for a file whose audited rows have been given their true labels:
# what the model had said, and whether a person had settled the row before the audit came to it.
BEFORE_AUDIT = "before_audit"
CHECKED_BEFORE = "checked_before"
# Where audited rows were changed this many times as often as the rest, the audit was the cause.
_CHANGED_BY_AUDIT = 2


class AuditedRow(NamedTuple):
    identity: tuple[int, str]  # its number and its text, which are the same in any audit of it
    position: int | None  # in the file, or None if it is another file's
    true: tuple[int, ...]
    models: Given  # the model's own answer, or None if it had been taught this text
    standing: Given = None  # the answer that a person had given it before it was drawn, if any
    conditions: tuple[Condition, ...] = ()  # that its audit was drawn under
    cells: Row = {}  # noqa: RUF012
    raw_shares: Floats | None = None  # of the rows that it was drawn from, if another file's


def read_audit(
    file: SortedFile, sample: Table, others: Sequence[SortedFile], date_order: str | None
) -> list[AuditedRow]:
    """`others` are files that the sample may have been drawn from, with the same labels."""
    if PICKED in sample.columns:
        raise InputError(
            f"The rows of {sample.path} were picked to be taught, so they are not random and "
            "would give a biased audit.",
            Advice("Draw a sample without ", Option("to_teach", True), "."),
        )
    rows = _read_rows(file, sample)
    conditions = _read_conditions(file, sample, rows)
    gold_column = find_gold_column(file, sample)
    truths = _read_labels(file, sample, rows, gold_column)
    filled = find_filled(truths, sample, gold_column, multi_label=file.multi_label)
    rows = {number: row for at, (number, row) in enumerate(rows.items()) if truths[at] is not None}
    true = [tuple(truths[at] or ()) for at in filled]
    texts = {number: _reduce_text(file.read_text(row)) for number, row in rows.items()}

    source, mismatch = _find_source([file, *others], texts)
    stated = _read_stated_answers(file, sample, rows)
    if source is file:
        answers, standing = _read_own_answers(file, rows, stated)
        raw_shares = None
    else:
        earlier = Earlier(sample, rows, conditions, source, mismatch, stated)
        answers, raw_shares = recall_answers(file, earlier, date_order)
        standing = [None] * len(rows)

    audited = []
    for at, (number, row) in enumerate(rows.items()):
        predicted = [file.labels[label].name for label in answers[at] or ()]
        audited.append(
            AuditedRow(
                identity=(number, texts[number]),
                position=number - 1 if source is file else None,
                true=true[at],
                models=answers[at],
                standing=standing[at],
                conditions=conditions,
                cells=row | {f"{file.prefix}predicted": predicted},
                raw_shares=raw_shares,
            )
        )
    return audited


def find_gold_column(file: SortedFile, sample: Table) -> str:
    """A sample that was drawn for several questions has one for each."""
    own = file.prefix + GOLD
    if own in sample.columns and own not in file.table.columns:
        return own
    return _find_heading(sample, GOLD) or GOLD


def shows_tags(file: SortedFile, sample: Table) -> bool:
    """Whether a file of unknown kind must hold tags, since a row truly has several or none."""
    if file.multi_label or file.provenance or file.table.format not in (".csv", ".tsv", ".xlsx"):
        return False
    spellings = Spellings(file.labels)
    column = find_gold_column(file, sample)
    for row in sample.rows():
        names = spellings.names(row.get(column)) or []
        if len(names) > 1 or (names == [NO_TAGS] and spellings.find(NO_TAGS) is None):
            notify("The audit gives some rows several labels or none, so they are read as tags.")
            return True
    return False


def match_audited(
    file: SortedFile,
    audited: Sequence[AuditedRow],
    conditions: Sequence[Condition],
    date_order: str | None,
) -> Mask:
    """Which meet the conditions, going by the audit's own cells."""
    table = replace(file.table, rows=lambda: (row.cells for row in audited))
    return match_rows(table, conditions, date_order)


def check_file(file: SortedFile, audited: Sequence[AuditedRow]) -> Checked | None:
    """The file's answers as they stood when the rows were drawn, with a person's among them."""
    answers = [row.models if row.standing is None else row.standing for row in audited]
    return _as_checked(file, audited, answers)


def check_model(file: SortedFile, audited: Sequence[AuditedRow]) -> Checked | None:
    """The model's own answers, or None if they are the file's."""
    if all(row.standing is None for row in audited):
        return None
    return _as_checked(file, audited, [row.models for row in audited])


def _as_checked(
    file: SortedFile, audited: Sequence[AuditedRow], answers: Sequence[Given]
) -> Checked | None:
    known = [at for at, answer in enumerate(answers) if answer is not None]
    if not known:
        return None
    predicted = as_marks([answers[at] for at in known], len(file.labels))
    gold = as_marks([audited[at].true for at in known], len(file.labels))
    rows = [audited[at].position for at in known]
    return Checked(file.labels, file.multi_label, rows, predicted, gold)


def _find_heading(sample: Table, name: str) -> str | None:
    wanted = name.strip().lower()
    return next((column for column in sample.columns if column.strip().lower() == wanted), None)


def _read_rows(file: SortedFile, sample: Table) -> dict[int, Row]:
    """By their numbers, and with the input's columns under their own names."""
    holders = [_find_outer_column(file.table, name) for name in file.identifying_columns]
    if not holders:
        raise InputError(f"{file.table.path} has no column of texts. Give the whole output.")
    wanted = [ROW, find_gold_column(file, sample), *map(name_in_sample, holders)]
    missing = [name for name in wanted if not _find_heading(sample, name)]
    if missing:
        raise InputError(
            f"{sample.path} has no column {listed(missing)}. "
            f"Give a sample of {file.table.path}, with all of its columns."
        )
    number_column = _find_heading(sample, ROW) or ROW
    texts = {name: _find_heading(sample, name_in_sample(name)) or name for name in holders}
    rows: dict[int, Row] = {}
    for row in sample.rows():
        number = as_name(row.get(number_column))
        if not number.isdecimal() or not int(number[:18]):
            raise InputError(f"{sample.path} has the row {number!r:.30}, which is no row's number.")
        if int(number[:18]) in rows:
            raise InputError(f"{sample.path} has row {number} twice. Remove one.")
        rows[int(number[:18])] = row | {name: row.get(own) for name, own in texts.items()}
    return dict(sorted(rows.items()))


def _find_outer_column(table: Table, column: str) -> str:
    """The table's own column, where `column` is a path inside one, such as data.text."""
    holders = (name for name in table.columns if column.startswith(f"{name}."))
    return column if column in table.columns else next(holders, column)


def _read_conditions(
    file: SortedFile, sample: Table, rows: dict[int, Row]
) -> tuple[Condition, ...]:
    written = {as_cell(row.get(DRAWN_WHERE)).strip() for row in rows.values()}
    if len(written) > 1:
        raise InputError(
            f"The rows of {sample.path} were drawn under different conditions, as its column "
            f"{DRAWN_WHERE!r} shows. Give each sample as an audit of its own."
        )
    texts = [text for cell in written for text in split_list(cell) if text]
    return tuple(parse_conditions(file.table, texts))


def _read_labels(
    file: SortedFile, sample: Table, rows: dict[int, Row], column: str
) -> list[list[int] | None]:
    spellings = Spellings(file.labels)
    try:
        return [
            spellings.positions(
                file.spell_truth(row.get(column)), number, multi_label=file.multi_label
            )
            for number, row in rows.items()
        ]
    except InputError as error:
        known = file.provenance is not None
        hint = Advice(
            "If it is a label that no row got, give ",
            Option("labels"),
            " or ",
            Option("model"),
            ".",
        )
        raise InputError(f"{sample.path}: ", error, "" if known else hint) from error


def _reduce_text(text: str) -> str:
    """What is left of a text after any spreadsheet has saved it."""
    return "".join(filter(str.isalnum, text[:5000])).casefold()[:200].lstrip("0")


def _find_source(
    files: Sequence[SortedFile], texts: dict[int, str]
) -> tuple[SortedFile | None, str]:
    """The file that has these texts in these rows or, if none has, how the first differs."""
    mismatches = []
    for file in files:
        found = {
            number: _reduce_text(file.read_text(row))
            for number, row in enumerate(file.table.rows(), 1)
            if number in texts
        }
        odd = [number for number, text in texts.items() if found.get(number) != text]
        if not odd:
            return file, ""
        if odd[0] in found:
            mismatches.append(f"row {odd[0]} has another {file.identifying_columns[0]!r} there")
        else:
            mismatches.append(f"it has the row '{odd[0]}', which that lacks")
    return None, mismatches[0]


def _read_stated_answers(
    file: SortedFile, sample: Table, rows: dict[int, Row]
) -> list[Given] | None:
    """The model's answers, if the audit itself has them."""
    for name in (file.prefix + BEFORE_AUDIT, BEFORE_AUDIT):
        column = _find_heading(sample, name)
        if column:
            return [tuple(labels or ()) for labels in _read_labels(file, sample, rows, column)]
    return None


def _read_own_answers(
    file: SortedFile, rows: dict[int, Row], stated: list[Given] | None
) -> tuple[list[Given], list[Given]]:
    """The model's answer for each row, and the person's if it had one before it was drawn."""
    positions = [number - 1 for number in rows]
    if stated is None:
        answers = [file.settled.get(at, file.given[at]) for at in positions]
        was_settled = [at in file.settled for at in positions]
        if _were_changed_by_audit(file, positions):
            was_settled = [at in file.settled and file.settled[at] is None for at in positions]
    else:
        answers = stated
        cells = (x.get(file.prefix + CHECKED_BEFORE, x.get(CHECKED_BEFORE)) for x in rows.values())
        was_settled = [as_name(cell).lower() in ("true", "1") for cell in cells]
    standing: list[Given] = []
    for at, is_settled in zip(positions, was_settled, strict=True):
        standing.append((file.given[at] or ()) if is_settled else None)
    return answers, standing


def _were_changed_by_audit(file: SortedFile, positions: Sequence[int]) -> bool:
    """A person who has audited some rows may go on to put their mistakes right in the file."""
    changed = {row for row, own in file.settled.items() if own is not None}
    audited = len(changed.intersection(positions))
    rest = (len(changed) - audited) / max(1, len(file) - len(positions))
    return audited / len(positions) > _CHANGED_BY_AUDIT * rest
