"""A table with the answers to one question in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from sortal._io.messages import InputError
from sortal._io.tables import Row, Table, cell_of, likeliest_column
from sortal._io.tables.cells import as_cell
from sortal._io.values import CELL_BREAK
from sortal._methods.evidence import Ints
from sortal._model import Model
from sortal._text.labels import Label, keys
from sortal._workflows.analysis.conditions import Mask, keep_rows
from sortal._workflows.analysis.correction import Correction
from sortal._workflows.analysis.searches import spell_answer
from sortal._workflows.provenance import Provenance, read_confidence
from sortal._workflows.sorting.columns import find_added, find_all_added, is_search

NO_LABEL = "(no label)"
DOUBTFUL = "(doubtful)"
SENTIMENTS = ("positive", "negative", "neutral", "mixed")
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
    text_columns: Sequence[str] = ()  # empty unless they are known: no other is ever quoted
    provenance: Provenance | None = None
    model: Model | None = None
    # Each row's, in step with its tags. A tag that a person added has "".
    sentiments: list[tuple[str, ...]] | None = None
    # The rows that a person has settled, each with the model's own answer if that is known.
    settled: Mapping[int, Given] = field(default_factory=dict)
    correction: Correction | None = None  # by an audit

    def __len__(self) -> int:
        return len(self.given)

    @cached_property
    def keys(self) -> list[str]:
        return keys(self.labels)

    @property
    def name(self) -> str:
        """The question's, if it has one."""
        return self.prefix.rstrip("_-:. ")

    @cached_property
    def is_search(self) -> bool:
        """Whether a finder wrote it, so that its truths are yes and no."""
        return is_search(self.table.columns, self.prefix) and len(self.labels) == 2

    def spell_truth(self, cell: object) -> object:
        return spell_answer(cell, self.labels) if self.is_search else cell

    @cached_property
    def has_text(self) -> Mask:
        return np.array([given is not None for given in self.given], bool)

    @cached_property
    def input_columns(self) -> list[str]:
        """All but this question's answers."""
        added = find_added(self.table.columns, self.prefix)
        if self.provenance and self.provenance.added and not self.is_search:
            added = [self.prefix + name for name in self.provenance.added]
        elif self.sentiments is None:
            added = [name for name in added if name != f"{self.prefix}sentiment"]
        return [name for name in self.table.columns if name not in added]

    @cached_property
    def identifying_columns(self) -> Sequence[str]:
        """Those by which a row is told from others. They may be a guess, so are never quoted."""
        if self.text_columns:
            return self.text_columns
        answers = find_all_added(self.table.columns)
        columns = [name for name in self.input_columns if name not in answers]
        return [likeliest_column(self.table, columns)] if columns else []

    def read_text(self, row: Row) -> str:
        cells = (as_cell(cell_of(row, column)) for column in self.identifying_columns)
        return CELL_BREAK.join(filter(None, cells))

    def read_confidence(self, row: Row, column: str = "confidence") -> list[float]:
        """One for each of the row's labels, if the file has them."""
        cell = row.get(self.prefix + column)
        numbers = read_confidence(cell)
        if numbers is None:
            raise InputError(
                f"The column {self.prefix + column!r} of {self.table.path} holds {cell!r:.40}, "
                "which is not a number. Give the file as Sortal wrote it."
            )
        return numbers

    def models_answers(self) -> list[Given]:
        """As they were before a person changed any, as far as that is known."""
        answers = list(self.given)
        for row, own in self.settled.items():
            if own is not None:
                answers[row] = own
        return answers

    def only(self, kept: Mask) -> Self:
        places = renumber(kept)
        return replace(
            self,
            table=keep_rows(self.table, kept),
            given=list(compress(self.given, kept)),
            sentiments=self.sentiments and list(compress(self.sentiments, kept)),
            settled={int(places[row]): own for row, own in self.settled.items() if kept[row]},
            correction=self.correction and self.correction.only(kept),
        )

    def with_labels(self, labels: list[Label]) -> Self:
        """`labels` hold all of its own, in any order."""
        position = {identify_label(label): at for at, label in enumerate(labels)}
        moved = [position[identify_label(label)] for label in self.labels]
        answers = {*self.given, *self.settled.values()}
        new = {old: old and tuple(moved[at] for at in old) for old in answers}
        given = [new[old] for old in self.given]
        settled = {row: new[own] for row, own in self.settled.items()}
        return replace(self, labels=labels, given=given, settled=settled)

    def as_tags(self) -> Self:
        return replace(self, multi_label=True, given=[given or () for given in self.given])


def identify_label(label: Label) -> tuple[str, str]:
    return label.name.strip(), label.group.strip()


def renumber(kept: Mask) -> Ints:
    """Each row's position among those that are kept, or -1."""
    return np.where(kept, np.cumsum(kept) - 1, -1)


def align(files: Sequence[SortedFile]) -> list[SortedFile]:
    """Several files' answers to one question, with the same labels and of the same kind."""
    if len(files) == 1:
        return list(files)
    labels = {identify_label(label): label for file in files for label in file.labels}
    aligned = [file.with_labels(list(labels.values())) for file in files]
    if any(file.multi_label for file in files):
        return [file.as_tags() for file in aligned]
    return aligned


def join_tables(tables: Sequence[Table], names: Sequence[str]) -> Table:
    """One under another, with a first column that has each row's file's name."""
    columns = list(dict.fromkeys(name for table in tables for name in table.columns))
    heading = "file"
    while heading in columns:
        heading = f"sorted {heading}"

    def read_rows() -> Iterator[Row]:
        for table, name in zip(tables, names, strict=True):
            yield from ({heading: name} | row for row in table.rows())

    return replace(tables[-1], columns=[heading, *columns], rows=read_rows, original=None)


def join_files(files: Sequence[SortedFile], table: Table) -> SortedFile:
    """`files` are aligned, and `table` has all of their rows."""
    starts = np.cumsum([0, *map(len, files)]).tolist()
    sentiments = [x for file in files for x in file.sentiments or _blank_sentiments(file)]
    corrections = [file.correction for file in files if file.correction]
    # A column that was sorted in one file may hold private notes in another.
    is_one_column = len({tuple(file.text_columns) for file in files}) == 1
    # A verdict against any of the files holds for their sum.
    doubted = [x for x in files if x.provenance is None or x.provenance.reliable is False]
    provenance = (doubted or files)[-1].provenance
    if provenance:
        labels = (key for x in files if x.provenance for key in x.provenance.doubted)
        provenance = replace(provenance, doubted=list(dict.fromkeys(labels)))
    return replace(
        (doubted or files)[-1],
        provenance=provenance,
        table=table,
        given=[given for file in files for given in file.given],
        text_columns=files[0].text_columns if is_one_column else (),
        sentiments=sentiments if any(file.sentiments for file in files) else None,
        settled={
            start + row: own
            for start, file in zip(starts, files, strict=False)
            for row, own in file.settled.items()
        },
        correction=Correction.join(corrections) if corrections else None,
    )


def _blank_sentiments(file: SortedFile) -> list[tuple[str, ...]]:
    return [("",) * len(given or ()) for given in file.given]
