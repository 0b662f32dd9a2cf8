"""Reading back what `classify`, `tag`, `run` or `predict` wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, Self

from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.tables import Row, Table, cell_of, find_column, likeliest_column
from sortal._io.tables.cells import as_cell, split_list
from sortal._io.values import CELL_BREAK
from sortal._model import Model
from sortal._text.labels import Label, keys
from sortal._text.labels.gold import as_name, as_names
from sortal._text.texts import as_text
from sortal._workflows.analysis import guessing
from sortal._workflows.run_records import RunRecord, outer_column
from sortal._workflows.sorting.columns import is_added

NO_LABEL, DOUBTFUL = "(no label)", "(doubtful)"
SENTIMENTS = ("positive", "negative", "neutral", "mixed")
# A row's labels, as positions. It is None if the row had nothing to read, and empty if the model
# was in doubt or found no tag.
Given = tuple[int, ...] | None
_UNMARKED = ("", "0", "0.0", "false")
_MOST_EDITED = 0.1  # of the rows: a column that fits the tags less well is the user's own


@dataclass(frozen=True)
class SortedFile:
    """A table, and the answers to one question in it."""

    table: Table
    prefix: str
    multi_label: bool  # whether these are tags
    labels: list[Label]
    given: list[Given]
    known_columns: Sequence[str] = ()  # of the texts, where the user or the record names them
    record: RunRecord | None = None
    model: Model | None = None

    @cached_property
    def keys(self) -> list[str]:
        return keys(self.labels)

    @property
    def name(self) -> str:
        """The question's, if it has one."""
        return self.prefix.rstrip("_-:. ")

    @cached_property
    def input_columns(self) -> list[str]:
        own = f"{self.prefix}sentiment"
        return [
            name
            for name in self.table.columns
            if (self.sentiments is None if name == own else not is_added(name, self.prefix))
        ]

    @cached_property
    def possible_columns(self) -> list[str]:
        """Those that may hold the texts, the likeliest first."""
        if not self.input_columns:
            raise InputError(f"{self.table.path} has no column of texts. Give the whole output.")
        found = guessing.columns_of_prose(self.table, self.input_columns, self.given)
        if len(found) == 1:
            return found
        holders = [*dict.fromkeys(outer_column(self.table, name) for name in found)]
        first = likeliest_column(self.table, holders or self.input_columns)
        return [first, *(name for name in found if name != first)]

    @property
    def text_columns(self) -> Sequence[str]:
        return self.known_columns or self.possible_columns[:1]

    def text(self, row: Row) -> str:
        return CELL_BREAK.join(filter(None, (as_cell(cell_of(row, c)) for c in self.text_columns)))

    @cached_property
    def sentiments(self) -> list[tuple[str, ...]] | None:
        """Each row's, in step with its tags, if `tag --sentiment` wrote the file.

        A row whose tags were edited out of step has none.
        """
        column, columns = f"{self.prefix}sentiment", self.table.columns
        if not self.multi_label or column not in columns:
            return None
        added = self.record.added if self.record else ()
        follows = columns[columns.index(column) - 1] == f"{self.prefix}confidence"
        if not ("sentiment" in added if added else follows):
            return None
        cells = [tuple(filter(None, _items(row.get(column)))) for row in self.table.rows()]
        fits = [
            len(cell) == len(given or ()) and {*cell} <= {*SENTIMENTS}
            for cell, given in zip(cells, self.given, strict=True)
        ]
        if fits.count(False) > _MOST_EDITED * len(fits) and not added:
            return None
        return [cell if fit else () for cell, fit in zip(cells, fits, strict=True)]

    def with_labels(self, labels: Sequence[Label]) -> Self:
        """With those of `labels` that it lacks at the end, and knowing which are catch-alls."""
        merged = {_identity(label): label for label in [*self.labels, *labels]}
        return replace(self, labels=[*merged.values()])

    def with_recorded_labels(self) -> Self:
        return self.with_labels(self.record.labels) if self.record and not self.model else self

    def confidence(self, row: Row) -> list[float]:
        """One for each of the row's labels, if the file has them."""
        return self.numbers(row, "confidence")

    def numbers(self, row: Row, column: str) -> list[float]:
        cell = row.get(self.prefix + column)
        try:  # a spreadsheet may have saved them with decimal commas
            return [float(number.replace(",", ".")) for number in as_names(cell) or []]
        except ValueError:
            raise InputError(
                f"The column {self.prefix + column!r} of {self.table.path} holds {cell!r:.40}, "
                "which is not a number. Give the file as Sortal wrote it."
            ) from None


def _identity(label: Label) -> tuple[str, str]:
    return label.name.strip(), label.group.strip()


def from_predictions(
    table: Table,
    text_columns: Sequence[str],
    model: Model,
    labels: Sequence[Any],
    confidence: Sequence[Any],
) -> SortedFile:
    """For a table that was sorted in memory. The cells are as a `Predictions` has them."""
    prefix = ""
    while any(is_added(name, prefix) for name in table.columns):
        prefix += "_"
    names = [f"{prefix}predicted", f"{prefix}confidence"]

    def rows() -> Iterator[Row]:
        for row, *cells in zip(table.rows(), labels, confidence, strict=True):
            yield row | dict(zip(names, cells, strict=True))

    position, rule = {key: at for at, key in enumerate(model.keys)}, model.rule
    given = [
        None if cell is None and sure is None else tuple(position[x] for x in rule.as_list(cell))
        for cell, sure in zip(labels, confidence, strict=True)
    ]
    whole = replace(table, columns=[*table.columns, *names], rows=rows)
    record = RunRecord.of(model, text_columns)
    return SortedFile(
        whole, prefix, rule.multi_label, [*model.labels], given, text_columns, record, model
    )


def read_predictions(
    table: Table,
    prefix: str = "",
    known: Sequence[Label] = (),
    multi_label: bool | None = None,
    columns: Sequence[str] = (),
    record: RunRecord | None = None,
) -> SortedFile:
    """`known` are the labels, if the user gave them. What nothing says is found out."""
    if f"{prefix}predicted" not in table.columns:
        raise InputError(
            f"{table.path} has no column {prefix + 'predicted'!r}. Give a file that classify, tag "
            f"or predict wrote, with the same --prefix. Its columns are {listed(table.columns)}."
        )
    columns = [find_column(table, name, "--column") for name in columns]
    columns = columns or [*(record.text_columns if record else ())]
    if multi_label is None:
        multi_label = record.multi_label if record else guessing.holds_tags(table, prefix, columns)
    kinds: dict[tuple[tuple[str, str], ...] | None, int] = {}
    numbers = [kinds.setdefault(pairs, len(kinds)) for pairs in _pairs(table, prefix, multi_label)]
    labels = {_identity(label): label for label in known}
    for name, group in sorted({pair for pairs in kinds for pair in pairs or ()} - labels.keys()):
        if known:
            raise InputError(
                f"{table.path} has the label {name!r}, which is not among "
                f"{listed(keys(known))}. Give the model or labels that it was made with."
            )
        labels[name, group] = Label(name, group=group)
    named = {*keys([*labels.values()])}
    for column in [] if known else table.columns:  # these name the labels that no row got
        kind, _, key = column.removeprefix(prefix).partition(":")
        if is_added(column, prefix) and kind in ("score", "tag") and key not in named:
            labels[key, ""] = Label(key)
    position = {pair: at for at, pair in enumerate(labels)}
    given = [None if pairs is None else tuple(position[x] for x in pairs) for pairs in kinds]
    rows = [given[number] for number in numbers]
    file = SortedFile(table, prefix, multi_label, [*labels.values()], rows, columns, record)
    _notify_of_edited_marks(file)
    return file


def _notify_of_edited_marks(file: SortedFile) -> None:
    """--wide writes each answer twice, and nothing says which of the two a person has changed."""
    columns = {f"{file.prefix}tag:{key}": at for at, key in enumerate(file.keys)}
    if not (columns := {name: at for name, at in columns.items() if name in file.table.columns}):
        return
    edited = [
        number
        for number, (row, given) in enumerate(zip(file.table.rows(), file.given, strict=True), 1)
        if any(
            (as_name(row.get(name)).lower() not in _UNMARKED) != (at in (given or ()))
            for name, at in columns.items()
        )
    ]
    if edited:
        notify(
            f"In {counted(len(edited), 'row')} (the first is row {edited[0]:,}), the 0/1 "
            f"{file.prefix}tag: columns disagree with {file.prefix + 'predicted'!r}. The 0/1 "
            f"columns are ignored, so make any correction in {file.prefix + 'predicted'!r}."
        )


def _pairs(
    table: Table, prefix: str, multi_label: bool
) -> Iterator[tuple[tuple[str, str], ...] | None]:
    """Each row's labels, as names and groups."""
    for number, row in enumerate(table.rows(), 1):
        cell, groups = row.get(f"{prefix}predicted"), row.get(f"{prefix}predicted_group")
        if isinstance(cell, dict) or (isinstance(cell, list) and not multi_label):
            raise InputError(f"{table.path}, row {number}: {cell!r:.60} is not a label.")
        if multi_label:
            names = _items(cell)
            pairs = zip_longest(names, _items(groups)[: len(names)], fillvalue="")
            yield tuple(pair for pair in pairs if as_text(pair[0]))
        elif as_text(name := as_name(cell)):
            yield ((name, as_name(groups)),)
        else:
            yield () if as_name(row.get(f"{prefix}confidence")) else None


def _items(cell: object) -> list[str]:
    return [*map(as_name, cell if isinstance(cell, list) else split_list(as_name(cell)))]
