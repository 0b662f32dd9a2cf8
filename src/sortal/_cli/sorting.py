"""Sorting a file: check what can be checked, then run the model, write and sum up."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sortal._classifier import Classifier, Sorted
from sortal._cli.terminal import say, show_table
from sortal._files import check_folder_of, replacing
from sortal._labels import Label, gather
from sortal._messages import InputError, counted, listed
from sortal._store import check_model_destination
from sortal._tables import (
    Row,
    Table,
    output_format,
    read_table,
    read_texts,
    text_columns,
    write_rows,
)

_DECIMALS = 4
_PREVIEW_ROWS = 10
_FEW_LABELS = 20  # past this, the summary gives one typical text a label and not two


def chosen_labels(names: list[str] | None, file: Path | None) -> list[Label]:
    if names and file:
        raise InputError("Give --label or --labels, not both.")
    if not names and not file:
        raise InputError("There are no labels. Give --label NAME for each, or --labels FILE.")
    return gather(file or names or [])


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path | None
    columns: Sequence[str]
    encoding: str | None
    prefix: str
    scores: bool
    labels_file: Path | None = None

    def fit_and_run(self, model: Classifier, save: Path | None) -> None:
        if save:
            check_model_destination(save)
            if self.output and save.resolve() == self.output.resolve():
                raise InputError(f"-o and --save both name {save}. Give each its own name.")
        table, added, texts = self._read([label.name for label in gather(model.labels)])
        reader = model._fit(texts)
        if save:
            model.save(save)
        self._finish(model, table, added, texts, model._sort(texts, reader, scores=self.scores))
        if save:
            say(f"Saved the model as {save}.")

    def run(self, model: Classifier) -> None:
        table, added, texts = self._read(list(model.classes_))
        self._finish(model, table, added, texts, model._sort(texts, scores=self.scores))

    def _read(self, names: list[str]) -> tuple[Table, list[str], list[str | None]]:
        """Read the whole input first, so that a fault in it costs no encoding."""
        table = read_table(self.source, self.encoding, self.columns)
        if self.output:
            self._check_output(self.output)
        added = ["predicted", "confidence", *(f"score:{name}" for name in names if self.scores)]
        added = [self.prefix + name for name in added]
        if clashes := [name for name in added if name in table.columns]:
            raise InputError(
                f"{self.source} already has {listed(clashes)}. To keep both, give the new "
                f"columns {'another' if self.prefix else 'a'} --prefix, such as --prefix new_"
            )
        return table, added, list(read_texts(table, text_columns(table, self.columns)))

    def _check_output(self, output: Path) -> None:
        output_format(output)
        check_folder_of(output)
        if output.exists() and not output.is_file():
            raise InputError(f"-o names {output}, which is not a file. Choose another name.")
        for path, role in ((self.source, "input"), (self.labels_file, "labels file")):
            if path and output.exists() and output.samefile(path):
                raise InputError(f"-o names the {role}, {output}. Choose another name.")

    def _finish(
        self,
        model: Classifier,
        table: Table,
        added: list[str],
        texts: list[str | None],
        result: Sorted,
    ) -> None:
        columns, rows = [*table.columns, *added], _rows(table, added, result)
        if self.output:
            with replacing(self.output) as file:
                write_rows(file, output_format(self.output), columns, rows, table)
        elif sys.stdout.isatty():
            _preview(texts, result)
        else:
            write_rows(sys.stdout.buffer, table.format, columns, rows, table)
            sys.stdout.flush()
        _summarise(list(model.classes_), texts, result)
        where = f" into {self.output}" if self.output else ""
        say(f"Sorted {counted(len(texts), 'row')}{where}.")


def _rows(table: Table, added: list[str], result: Sorted) -> Iterator[Row]:
    rows = table.rows()
    for index, label in enumerate(result.labels):
        if (row := next(rows, None)) is None:
            break
        numbers = [
            result.confidence[index],
            *([] if result.scores is None else result.scores[index]),
        ]
        cells = [None if label is None else round(float(value), _DECIMALS) for value in numbers]
        yield row | dict(zip(added, [label, *cells], strict=True))
    if row is None or next(rows, None) is not None:
        raise InputError(f"{table.path} changed while it was being sorted. Run this again.")


def _preview(texts: list[str | None], result: Sorted) -> None:
    rows = [
        (label or "", f"{confidence:.2f}" if label else "", text or "")
        for text, label, confidence in zip(
            texts[:_PREVIEW_ROWS], result.labels, result.confidence, strict=False
        )
    ]
    show_table(sys.stdout, ["predicted", "confidence", "text"], rows, "lrt")
    if len(texts) > _PREVIEW_ROWS:
        print(f"... and {len(texts) - _PREVIEW_ROWS:,} more. Give -o FILE to keep them all.")


def _summarise(names: list[str], texts: list[str | None], result: Sorted) -> None:
    members: dict[str | None, list[int]] = defaultdict(list)
    for index in (-result.confidence).argsort(kind="stable"):
        members[result.labels[index]].append(index)
    shown = 2 if len(names) <= _FEW_LABELS else 1
    rows = []
    ranked = sorted(names, key=lambda name: -len(members[name]))
    for name in [*ranked, *([None] if members[None] else [])]:
        count = len(members[name])
        typical = [*dict.fromkeys(texts[index] or "" for index in members[name])][:shown] or [""]
        rows.append((name or "(no text)", f"{count:,}", f"{count / len(texts):.0%}", typical[0]))
        rows += [("", "", "", text) for text in typical[1:]]
    say("")
    show_table(sys.stderr, ["label", "rows", "share", "most typical texts"], rows, "lrrt")
    say("")
