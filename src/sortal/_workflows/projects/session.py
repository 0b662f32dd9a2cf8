"""An open file. Its vectors stay in memory, so that an edit costs no encoding."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sortal._engines.embedder import Embedder
from sortal._estimators.base import Estimator, embedder_for, fitted_predictor, model_of
from sortal._estimators.classifier import Classifier
from sortal._estimators.fitting import MAX_FITTED_TEXTS, fitting_sample
from sortal._estimators.learning import from_person, learn
from sortal._estimators.suggesting import suggest_topics
from sortal._estimators.tagger import Tagger
from sortal._io.messages import InputError, collecting_notices, listed
from sortal._io.tables import Table, find_column, read_table
from sortal._io.tables.cells import as_cell
from sortal._io.tables.columns import likeliest_column
from sortal._model import Predictions
from sortal._model.predictor import Predictor
from sortal._text.labels import Label, as_label, gather, keys
from sortal._text.labels.writing import as_entry
from sortal._workflows.projects.review import Review


def first_column(source: Path) -> str:
    """Of texts. A file that is too long to work on is refused."""
    with collecting_notices():
        table = read_table(source)
    if sum(1 for _ in islice(table.rows(), MAX_FITTED_TEXTS + 1)) > MAX_FITTED_TEXTS:
        raise InputError(
            f"{source} is past the workbench's limit of {MAX_FITTED_TEXTS:,} rows. Open a part of "
            "it, download the model, and give the whole file to `sortal predict`."
        )
    return likeliest_column(table, table.columns)


class Sorted(NamedTuple):
    predictor: Predictor
    results: Predictions
    notices: list[str]


class Session:
    def __init__(self, review: Review, options: dict[str, Any]) -> None:
        self.review, self._options = review, options
        with collecting_notices():
            self.table: Table = read_table(review.folder / Path(review.source).name)

    # Each of these is worked out when it is needed, and forgotten when what it rests on changes.

    @cached_property
    def embedder(self) -> Embedder:
        return embedder_for(Classifier([], **self._options))

    @cached_property
    def cells(self) -> list[str]:
        return [as_cell(row.get(self.review.column)) for row in self.table.rows()]

    @cached_property
    def untaught(self) -> tuple[Estimator, list[str]]:
        """With the notices from fitting it."""
        estimator = (Tagger if self.review.several else Classifier)(self.labels, **self._options)
        with collecting_notices() as notices:
            fitted_predictor(estimator, self.cells, embedder=self.embedder)
        return estimator, notices

    @cached_property
    def sorted(self) -> Sorted:
        (estimator, earlier), rows = self.untaught, self.corrections
        model = model_of(estimator)
        with collecting_notices() as notices:
            cells = [self.cells[row] for row in rows]
            lessons = from_person(cells, model.rule.read_truths([*rows.values()]))
            model = learn(model, lessons, self.embedder)
            predictor = Predictor(model, self.embedder, fitted_on_these=True)
            results = predictor.predictions(self.cells)
        return Sorted(predictor, results, earlier + notices)

    def _change(self, review: Review, *stale: str) -> None:
        self.review = review.written()
        for name in stale:
            vars(self).pop(name, None)

    @property
    def labels(self) -> list[Label]:
        return [as_label(entry) for entry in self.review.labels]

    @property
    def corrections(self) -> dict[int, list[str]]:
        """Those that the present labels can take."""
        known, several = set(keys(self.labels)), self.review.several
        return {
            int(row): names
            for row, names in self.review.corrections.items()
            if known.issuperset(names) and (several or len(names) == 1)
        }

    def edit(
        self,
        column: str,
        several: bool,
        entries: list[dict[str, Any]],
        earlier: Sequence[int | None],
    ) -> None:
        """`earlier` holds each label's position before the edit, so a new name keeps its rows."""
        labels, old = [as_label(entry) for entry in entries], keys(self.labels)
        if labels:
            gather(labels)
        pairs = zip(earlier, keys(labels), strict=True)
        renamed = {old[at]: key for at, key in pairs if at is not None and at < len(old)}
        review = replace(
            self.review,
            column=find_column(self.table, column, "the text column"),
            several=several,
            labels=[as_entry(label) for label in labels],
            corrections={
                row: [*dict.fromkeys(renamed.get(name, name) for name in names)]
                for row, names in self.review.corrections.items()
            },
        )
        self._change(
            review, "untaught", "sorted", *["cells"] * (review.column != self.review.column)
        )

    def correct(self, row: int, names: list[str] | None) -> None:
        if row >= len(self.cells):
            raise InputError(f"There is no row {row + 1:,}.")
        if unknown := set(names or []) - set(keys(self.labels)):
            raise InputError(
                f"{listed(sorted(unknown))} is not a label any more. Reload this page."
            )
        if names is not None and not self.review.several and len(names) != 1:
            raise InputError("Give the row one label.")
        corrections = {key: x for key, x in self.review.corrections.items() if key != str(row)}
        corrections |= {} if names is None else {str(row): names}
        self._change(replace(self.review, corrections=corrections), "sorted")

    def suggestions(self) -> list[dict[str, Any]]:
        """Without their examples, which the page has no place to edit."""
        known = gather(self.labels) if self.labels else []
        _, texts = fitting_sample(self.cells, known, clean=True, seed=0)
        return [
            as_entry(replace(x.label, examples=()))
            for x in suggest_topics(texts, self.embedder, known)
        ]

    def progress(self) -> dict[str, int]:
        """It is called while other work goes on, so it starts none."""
        embedder = vars(self).get("embedder")
        return dict(zip(("done", "total"), embedder.progress, strict=True)) if embedder else {}
