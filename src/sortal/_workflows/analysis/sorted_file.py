"""Reading back what `classify`, `tag` or `predict` wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from sortal._io.messages import InputError, listed
from sortal._io.tables import Row, Table, find_column
from sortal._io.tables.cells import as_cell, split_list
from sortal._io.tables.columns import likeliest_column
from sortal._io.values import CELL_BREAK
from sortal._text.cleaning import message
from sortal._text.labels import Label, keys
from sortal._text.labels.answers import Answers
from sortal._text.labels.gold import as_name, as_names
from sortal._text.texts import MAX_CHARACTERS, as_text
from sortal._workflows.sorting.columns import is_added

NO_LABEL, DOUBTFUL = "(no label)", "(doubtful)"
# A row's labels, as positions. It is None if the row had nothing to read, and empty if the model
# was in doubt or found no tag.
Given = tuple[int, ...] | None


@dataclass(frozen=True)
class SortedFile:
    table: Table
    prefix: str
    multi_label: bool  # whether these are tags
    labels: list[Label]
    given: list[Given]
    named_columns: Sequence[str] = ()  # of the texts

    @cached_property
    def keys(self) -> list[str]:
        return keys(self.labels)

    @cached_property
    def input_columns(self) -> list[str]:
        return [name for name in self.table.columns if not is_added(name, self.prefix)]

    @cached_property
    def text_columns(self) -> list[str]:
        if self.named_columns:
            return [find_column(self.table, name, "--column") for name in self.named_columns]
        if not self.input_columns:
            raise InputError(f"{self.table.path} has no column of texts. Give the whole output.")
        return [likeliest_column(self.table, self.input_columns)]

    def text(self, row: Row) -> str:
        return CELL_BREAK.join(filter(None, (as_cell(row.get(c)) for c in self.text_columns)))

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


def read_predictions(
    table: Table,
    prefix: str = "",
    known: Sequence[Label] = (),
    multi_label: bool | None = None,
    columns: Sequence[str] = (),
) -> SortedFile:
    """`known` are the labels, if the user gave them. `multi_label` is found out if not said."""
    if f"{prefix}predicted" not in table.columns:
        raise InputError(
            f"{table.path} has no column {prefix + 'predicted'!r}. Give a file that classify, tag "
            f"or predict wrote, with the same --prefix. Its columns are {listed(table.columns)}."
        )
    multi_label = _holds_tags(table, prefix) if multi_label is None else multi_label
    kinds: dict[tuple[tuple[str, str], ...] | None, int] = {}
    numbers = [kinds.setdefault(pairs, len(kinds)) for pairs in _pairs(table, prefix, multi_label)]
    labels = {(label.name.strip(), label.group.strip()): label for label in known}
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
    return SortedFile(table, prefix, multi_label, [*labels.values()], rows, columns)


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


def _holds_tags(table: Table, prefix: str) -> bool:
    """In CSV one tag looks like a label, but only a tagger leaves a real text with nothing."""
    answers, rated = Answers([]), f"{prefix}confidence" in table.columns
    # The columns that may be the text: empty wherever there is no result, and not empty elsewhere.
    empty, filled = {name for name in table.columns if not is_added(name, prefix)}, set[str]()
    has_gaps = False
    for row in table.rows():
        cell, confidence = row.get(f"{prefix}predicted"), as_name(row.get(f"{prefix}confidence"))
        if isinstance(cell, list) or "|" in (confidence if rated else as_name(cell)):
            return True
        if rated and not confidence:
            texts = {n: as_text(message(as_cell(row.get(n)), MAX_CHARACTERS)) for n in empty}
            empty = {n for n, text in texts.items() if not text or answers.of(text) is not None}
            has_gaps = True
        elif unseen := empty - filled:
            filled |= {name for name in unseen if row.get(name)}
    typed = table.format in (".json", ".jsonl", ".parquet")
    return has_gaps and not typed and not empty & filled
