"""Opening a sorted file: its questions, their models and records, and what has been checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from sortal._engines.embedder import Embedder
from sortal._estimators.base import embedder_for
from sortal._estimators.classifier import Classifier
from sortal._io.messages import InputError, listed, notify
from sortal._io.tables import Table, read_table
from sortal._model import Model
from sortal._model.question_sets import columns_of, load_saved
from sortal._text.labels import gather
from sortal._workflows.analysis.counting import as_audited
from sortal._workflows.analysis.sorted_file import SortedFile, read_predictions
from sortal._workflows.analysis.truths import (
    Checked,
    NotFilledInError,
    from_audit,
    from_gold,
    own_gold_column,
)
from sortal._workflows.destinations import GOLD, SAMPLE_COLUMNS, check_output
from sortal._workflows.inputs import InputFile
from sortal._workflows.options import open_embedder
from sortal._workflows.run_records import RunRecord, recall


class Question(NamedTuple):
    file: SortedFile
    audit: Checked | None = None  # random rows, which correct the counts
    gold: Checked | None = None  # any rows with true labels, which only score the answers


@dataclass(frozen=True)
class Sorted:
    """A sorted file, and what the user said about it."""

    source: InputFile
    prefix: str = ""
    model: Path | None = None
    labels: Path | None = None

    def check_output(self, output: Path, audit: Path | None = None) -> None:
        check_output(output, input=self.source.path, labels_file=self.labels, audit=audit)

    def files(self, *, every: bool = False) -> list[SortedFile]:
        """One for each question. Without `every`, a plain `predicted` column stands alone."""
        if self.model and self.labels:
            raise InputError("Give --model or --labels, not both.")
        table = self.source.table(f"{self.prefix}predicted")
        prefixes = self._prefixes(table, every)
        models = self._models(table, prefixes)
        labelled = _main(table, prefixes, "--labels") if self.labels else None
        files = []
        for prefix in prefixes:
            (model, columns), record = models.get(prefix, (None, ())), recall(table, prefix)
            # Among several questions, --column is for those whose own is not known.
            if self.source.columns and (len(prefixes) == 1 or not (prefix and (record or columns))):
                columns = self.source.columns
            elif record:
                columns = ()
            known = gather(self.labels) if self.labels and prefix == labelled else []
            kind = model.rule.multi_label if model else None
            file = read_predictions(
                table, prefix, model.labels if model else known, kind, columns, record
            )
            if model and not record:
                record = RunRecord.of(model, columns)
            files.append(replace(file, model=model, record=record))
        return files

    def questions(
        self, audit: Path | None = None, gold: str | None = None, *, every: bool = False
    ) -> list[Question]:
        files = self.files(every=every)
        audits = _audits(files, read_table(audit, expected=SAMPLE_COLUMNS)) if audit else {}
        scored = _main(files[0].table, [x.prefix for x in files], "--gold") if gold else None
        return [
            Question(
                as_audited(file, audits.get(file.prefix)),
                audits.get(file.prefix),
                from_gold(file, gold) if gold and file.prefix == scored else None,
            )
            for file in files
        ]

    def _prefixes(self, table: Table, every: bool) -> list[str]:
        found = [
            name.removesuffix("predicted") for name in table.columns if name.endswith("predicted")
        ]
        others = [prefix for prefix in found if prefix and f"{prefix}confidence" in table.columns]
        if self.prefix:  # a question's name will do for its prefix
            named = next((x for x in (self.prefix, f"{self.prefix}_") if x in found), None)
            if named is None and others:
                raise InputError(
                    f"{table.path} has no column {self.prefix + 'predicted'!r}. "
                    f"Give --prefix one of {listed(others)}."
                )
            return [named or self.prefix]
        return ["", *others * every] if "" in found else others or [""]

    def _models(
        self, table: Table, prefixes: list[str]
    ) -> Mapping[str, tuple[Model, Sequence[str]]]:
        """By prefix, each with its text columns if it knows them."""
        if self.model is None:
            return {}
        if isinstance(saved := load_saved(self.model), Model):
            own = [prefix for prefix in prefixes if prefix == f"{self.model.name}_"]
            prefix = own[0] if own and "" not in prefixes else _main(table, prefixes, "--model")
            return {prefix: (saved, columns_of(self.model) if own else ())}
        # The longest name comes last, so that `sub_topic` is not taken for `topic`.
        models = {
            prefix: (saved[name].model, saved[name].columns)
            for name in sorted(saved, key=len)
            for prefix in prefixes
            if prefix.endswith(f"{name}_")
        }
        if not models:
            raise InputError(
                f"{self.model} holds the questions {listed(saved)}, and {table.path} has no such "
                f"answers. Give the file that they sorted, or one model: {self.model / min(saved)}"
            )
        return models


def _main(table: Table, prefixes: Sequence[str], flag: str) -> str:
    """The question that a flag which fits only one is meant for."""
    if len(prefixes) > 1 and prefixes[0]:
        raise InputError(
            f"{table.path} answers several questions, and {flag} is for one. "
            f"Give --prefix one of {listed(prefixes)}."
        )
    return prefixes[0]


def only(files: Sequence[SortedFile], flag: str) -> SortedFile:
    _main(files[0].table, [file.prefix for file in files], flag)
    return files[0]


def _audits(files: Sequence[SortedFile], sample: Table) -> dict[str, Checked]:
    if not (covered := [file for file in files if own_gold_column(file, sample)]):
        # A sample for one question leaves out that question's answers, and keeps the others'.
        covered = [file for file in files if f"{file.prefix}predicted" not in sample.columns]
        covered = [only(covered or files, f"the audit's column {GOLD!r}")]
    audits, empty = {}, []
    for file in covered:
        try:
            audits[file.prefix] = from_audit(file, sample)
        except NotFilledInError:
            empty.append(file.name)
            if len(empty) == len(covered):
                raise
    if empty:
        notify(f"The audit has no true labels for {listed(empty)}, which is left unchecked.")
    return audits


def embedder_of(file: SortedFile, texts: Sequence[str], machine: Mapping[str, Any]) -> Embedder:
    """With the encoder that sorted the file or, if that is not known, one for its language."""
    if known := file.model or file.record:
        return open_embedder({**machine}, known.encoder)
    return embedder_for(Classifier([], **machine), texts)


def can_be_quoted(file: SortedFile) -> bool:
    """Only the column that was sorted is ever quoted, since another may hold private notes."""
    if file.known_columns:
        return True
    if not file.input_columns:
        return False
    whose = f" for {file.name!r}" * bool(file.name)
    if len(columns := file.possible_columns) > 1:
        notify(
            f"No text is read or quoted{whose}, since it is not known which of {listed(columns)} "
            f"was sorted. Name it with --column{', and give --prefix' * bool(whose)}."
        )
        return False
    notify(
        f"Taking the column {columns[0]!r} for the one that was sorted{whose}. "
        "If it was another, give --column."
    )
    return True
