"""Old against new: what promoting a model would change, on one set of texts."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from scipy.stats import binomtest

from sortal._engines.teachers.replies import find_heirs
from sortal._estimators.base import Estimator
from sortal._estimators.loading import load_one
from sortal._io.messages import InputError, about, counted, listed, notify
from sortal._io.tables import cell_of, find_column, output_format, save_rows
from sortal._io.tables.columns import with_texts
from sortal._io.values import each
from sortal._model.question_sets import columns_of
from sortal._text.labels.gold import Spellings
from sortal._workflows.answer_files import Pupil, find_text_columns
from sortal._workflows.destinations import check_output
from sortal._workflows.inputs import InputFile

_CHANGE_COLUMNS = ("old_predicted", "old_confidence", "new_predicted", "new_confidence")
_DECIMALS = 4  # as in a sorted file
_SIGNIFICANCE = 0.05  # the chance of calling two equally good models different


@dataclass(frozen=True)
class Diff:
    """What `sortal.diff` finds. Each table is a list of dicts, which a data frame takes.

    Attributes
    ----------
    rows : int
        The number of texts.
    changes : list of dict
        For each text whose labels differ: its `position`, from 0, its `text`, `old_predicted`,
        `old_confidence`, `new_predicted` and `new_confidence`.
    labels : list of dict
        For each label: `label`, `old_rows` and `new_rows`. With true labels, also `gold_rows`, and
        `old_precision`, `old_recall`, `old_f1` and the same for `new`.
    scored, old_right, new_right, fixed, broken : int
        The rows that were scored against true labels, those that each model got wholly right, and
        those that only the new one, or only the old one, did.
    """

    rows: int
    changes: list[dict[str, Any]]
    labels: list[dict[str, Any]]
    scored: int = 0
    old_right: int = 0
    new_right: int = 0
    fixed: int = 0
    broken: int = 0

    @property
    def significant(self) -> bool:
        """Whether `fixed` and `broken` differ by more than chance, by McNemar's exact test."""
        differing = self.fixed + self.broken
        return bool(differing and binomtest(self.fixed, differing).pvalue < _SIGNIFICANCE)


class _Answer(NamedTuple):
    cell: Any  # a label, a list of tags, or None
    confidence: Any
    labels: frozenset[str]
    was_taught: bool


def diff(
    old: Estimator | str | os.PathLike[str],
    new: Estimator | str | os.PathLike[str],
    texts: Iterable[object],
    gold: Iterable[object] | None = None,
) -> Diff:
    """Compare two models on the same texts, before one takes the other's place.

    Each is a fitted `Classifier` or `Tagger`, or a saved one's folder. No teacher is asked.
    `gold` has each text's true label, or None. A text that either model was taught is not scored,
    unless that would leave none.
    """
    models = [x if isinstance(x, Estimator) else load_one(Path(x)) for x in (old, new)]
    cells = list(each(texts))
    heirs = _find_new_names(*models)
    truths = {} if gold is None else _read_truths(list(each(gold)), len(cells), models, heirs)
    with about("The old model"):
        before = _predict(models[0], cells)
    with about("The new model"):
        after = _predict(models[1], cells)

    changes = []
    for at, (text, was, now) in enumerate(zip(cells, before, after, strict=True)):
        if was.labels != now.labels:
            values = (was.cell, was.confidence, now.cell, now.confidence)
            changed = dict(zip(_CHANGE_COLUMNS, values, strict=True))
            changes.append({"position": at, "text": text, **changed})

    old_labels = [frozenset(heirs.get(x, x) for x in answer.labels) for answer in before]
    new_labels = [answer.labels for answer in after]
    names = sorted({heirs.get(key, key) for model in models for key in model.model_.keys})
    old_sizes = Counter(name for labels in old_labels for name in labels)
    new_sizes = Counter(name for labels in new_labels for name in labels)
    table = [{"label": x, "old_rows": old_sizes[x], "new_rows": new_sizes[x]} for x in names]
    if not truths:
        return Diff(len(cells), changes, table)

    truths = _without_taught(truths, before, after)
    gold_sizes = Counter(name for labels in truths.values() for name in labels)
    for row in table:
        row["gold_rows"] = gold_sizes[str(row["label"])]
    old_right = _score(table, "old", old_labels, truths)
    new_right = _score(table, "new", new_labels, truths)
    return Diff(
        len(cells),
        changes,
        table,
        scored=len(truths),
        old_right=len(old_right),
        new_right=len(new_right),
        fixed=len(new_right - old_right),
        broken=len(old_right - new_right),
    )


def diff_on_file(
    old: Path,
    new: Path,
    source: InputFile,
    gold: str | None,
    output: Path | None,
    options: dict[str, Any],
) -> Diff:
    """The rows that change are written to `output`. With no `gold`, a column of that name is."""
    if output:
        output_format(output)
        check_output(output, "output", input=source.path)
    models = [load_one(path, **options) for path in (old, new)]
    table = source.table(*filter(None, [gold]))
    clashes = [name for name in _CHANGE_COLUMNS if name in table.columns]
    if output and clashes:
        raise InputError(f"{table.path} already has {listed(clashes)}. Rename those columns.")
    if gold or "gold" in table.columns:
        gold = find_column(table, gold or "gold", "gold")
    pupil = Pupil(models[1], columns_of(new) or models[1].model_.columns)
    columns = find_text_columns(pupil, source, table, never=[gold or ""])
    texts = [text for _, text in with_texts(table, columns)]
    truths = [cell_of(row, gold) for row in table.rows()] if gold else None
    found = diff(models[0], models[1], texts, truths)
    if output:
        changes = {change["position"]: change for change in found.changes}
        rows = (
            row | {name: changes[at][name] for name in _CHANGE_COLUMNS}
            for at, row in enumerate(table.rows())
            if at in changes
        )
        save_rows(output, [*table.columns, *_CHANGE_COLUMNS], rows, table)
    return found


def _predict(estimator: Estimator, texts: list[object]) -> list[_Answer]:
    predictor = estimator.predictor()
    rule = predictor.model.rule
    answers = []
    for batch in predictor.batches(texts):
        found = batch.predictions
        rounded = rule.each(found.confidence, lambda number: round(number, _DECIMALS))
        for cell, confidence, who in zip(found.labels, rounded, found.decided_by, strict=True):
            labels = frozenset(rule.as_list(cell))
            answers.append(_Answer(cell, confidence, labels, who in ("person", "teacher")))
    return answers


def _find_new_names(old: Estimator, new: Estimator) -> dict[str, str]:
    """The new name of each old label that was renamed or merged, which it is scored under."""
    model = new.model_
    gone = set(old.model_.keys) - set(model.keys)
    return {name: model.keys[at] for name, at in find_heirs(model.labels).items() if name in gone}


def _read_truths(
    values: list[object], size: int, models: Sequence[Estimator], heirs: dict[str, str]
) -> dict[int, frozenset[str]]:
    """By the position of each value that is not blank. It may name either model's labels."""
    if len(values) != size:
        raise InputError(f"There are {counted(size, 'text')}, and {len(values):,} true labels.")
    fitted = [model.model_ for model in models]
    labels = {key: label for x in fitted for key, label in zip(x.keys, x.labels, strict=True)}
    names = [heirs.get(key, key) for key in labels]
    spellings = Spellings(list(labels.values()))
    multi_label = any(model.rule.multi_label for model in fitted)
    truths = {}
    for at, value in enumerate(values):
        positions = spellings.positions(value, at + 1, multi_label=multi_label)
        if positions is not None:
            truths[at] = frozenset(names[position] for position in positions)
    return truths


def _without_taught(
    truths: dict[int, frozenset[str]], before: list[_Answer], after: list[_Answer]
) -> dict[int, frozenset[str]]:
    """A model only repeats what it was taught, which says nothing of new texts."""
    unseen = {
        at: x for at, x in truths.items() if not (before[at].was_taught or after[at].was_taught)
    }
    if not unseen:
        notify(
            "A model was taught every row that has a true label, so its scores say nothing of new "
            "texts. Score rows that neither was taught."
        )
    elif len(unseen) < len(truths):
        taught = len(truths) - len(unseen)
        notify(f"Not scored, since a model was taught them: {counted(taught, 'row')}.")
    return unseen or truths


def _score(
    table: list[dict[str, Any]],
    which: str,
    given: list[frozenset[str]],
    truths: dict[int, frozenset[str]],
) -> set[int]:
    """Adds one model's scores to each label's row. Returns the texts that it got wholly right."""

    def share(part: int, whole: int) -> float | None:
        return round(part / whole, _DECIMALS) if whole else None

    hits = Counter(name for at, truth in truths.items() for name in truth & given[at])
    sizes = Counter(name for at in truths for name in given[at])
    for row in table:
        name = row["label"]
        row[f"{which}_precision"] = share(hits[name], sizes[name])
        row[f"{which}_recall"] = share(hits[name], row["gold_rows"])
        row[f"{which}_f1"] = share(2 * hits[name], sizes[name] + row["gold_rows"])
    return {at for at, truth in truths.items() if truth == given[at]}
