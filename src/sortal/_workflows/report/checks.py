"""How often the answers were right, where a person has checked them, for the report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal._workflows.analysis import metrics
from sortal._workflows.analysis.audits import check_file, check_model
from sortal._workflows.analysis.conditions import describe_conditions
from sortal._workflows.analysis.estimates import Interval
from sortal._workflows.analysis.questions import Question
from sortal._workflows.analysis.shares import SMALL_BASE
from sortal._workflows.analysis.sorted_file import NO_LABEL
from sortal._workflows.analysis.truths import Checked
from sortal._workflows.provenance import Provenance

_MOST_IN_GRID = 8  # labels: more would not fit a phone or a page
_MOST_MIX_UPS = 5  # named in words, where the grid cannot show them
_ANY_OTHER = "(any other label)"


class LabelCheck(NamedTuple):
    """One label's checked rows."""

    label: str
    right: int
    given: int
    true: int


class Grid(NamedTuple):
    """A confusion matrix: a row for each true label, and a column for each one that was given."""

    truths: list[str]
    given: list[str]
    cells: list[list[int]]

    @property
    def is_pooled(self) -> bool:
        """Whether the rarer labels stand together, as the last but one."""
        return _ANY_OTHER in self.given


class Check(NamedTuple):
    rows: int
    is_random: bool
    accuracy: Interval  # for tags, the share of those given that are right
    found: Interval | None  # the share of the true tags that were given
    labels: list[LabelCheck]
    grid: Grid
    mix_ups: list[tuple[str, str, int]]  # the commonest, where the grid cannot show every label


class Trust(NamedTuple):
    """What has been checked, and by whom."""

    rows: int  # that have a text
    settled: int  # by a person: taught, corrected by hand, or audited
    audit: Check | None  # of the file's answers
    models: Check | None  # of the model's own, where they differ
    carried: int  # of the audit's rows, that are another file's
    audited_where: str  # the conditions, unless some audit was drawn from all of the rows
    gold: Check | None
    provenance: Provenance | None
    difference: str  # between the ways in which several files were sorted

    @property
    def is_exact(self) -> bool:
        return self.settled >= self.rows

    @property
    def is_measured(self) -> bool:
        """Whether enough was checked to overrule the model's own verdict."""
        checks = (self.audit if not self.audited_where else None, self.gold)
        return self.is_exact or any(check and check.rows >= SMALL_BASE for check in checks)

    @property
    def is_doubted(self) -> bool:
        return bool(self.doubted)

    @property
    def doubted(self) -> Sequence[str]:
        """The labels that the model's verdict doubts, the worst first."""
        return self.provenance.doubted if self.provenance and not self.is_measured else ()

    @property
    def doubts_sentiment(self) -> bool:
        """A check of the tags says nothing of their sentiment."""
        return bool(self.provenance and self.provenance.doubts_sentiment)

    def doubts(self, label: str) -> bool:
        return label in self.doubted


def assess_trust(question: Question, gold: Checked | None) -> Trust:
    file = question.file
    audited = question.audited
    own = {row.position for row in audited if row.position is not None}
    rows = int(file.has_text.sum())
    carried = len(audited) - len(own)
    files = check_file(file, audited)
    models = check_model(file, audited)
    conditions = dict.fromkeys(row.conditions for row in audited)
    described = ", or ".join(map(describe_conditions, conditions))
    population = None if carried else rows
    return Trust(
        rows=rows,
        settled=int(file.has_text[list(own | file.settled.keys())].sum()),
        audit=summarise_check(files, population, is_random=True) if files else None,
        models=summarise_check(models, population, is_random=True) if models else None,
        carried=carried,
        audited_where="" if () in conditions else described,
        gold=summarise_check(gold, None, is_random=False) if gold else None,
        provenance=file.provenance,
        difference=question.difference,
    )


def summarise_check(checked: Checked, population: int | None, *, is_random: bool) -> Check:
    right, given, true = metrics.count_hits(checked)
    records = [
        LabelCheck(key, int(right[at]), int(given[at]), int(true[at]))
        for at, key in enumerate(checked.keys)
    ]
    records.sort(key=lambda record: (-record.true, -record.given, record.label))
    precision, recall = metrics.score_precision_and_recall(checked)
    grid = _make_grid(checked, [record for record in records if record.true or record.given])
    repeated = [(*pair, n) for pair, n in metrics.count_confusions(checked).most_common() if n > 1]
    return Check(
        len(checked.rows),
        is_random,
        precision if checked.multi_label else metrics.score_accuracy(checked, population),
        recall if checked.multi_label else None,
        records,
        grid,
        repeated[:_MOST_MIX_UPS] if grid.is_pooled else [],
    )


def _make_grid(checked: Checked, records: list[LabelCheck]) -> Grid:
    """Every error is in it: a row that got no label has a column of its own."""
    shown = records if len(records) <= _MOST_IN_GRID else records[: _MOST_IN_GRID - 1]
    pooled = [] if shown == records else [_ANY_OTHER]
    names = [*(record.label for record in shown), *pooled, NO_LABEL]
    place = {record.label: min(at, len(shown)) for at, record in enumerate(records)}
    cells = np.zeros((len(names), len(names)), int)
    for (truth, given), rows in metrics.count_confusions(checked).items():
        cells[place.get(truth, -1), place.get(given, -1)] += rows
    for record in records:
        cells[place[record.label], place[record.label]] += record.right
    cells[-1, -1] = (~checked.gold.any(axis=1) & ~checked.predicted.any(axis=1)).sum()
    height = len(names) if cells[-1].any() else len(names) - 1
    return Grid(names[:height], names, cells[:height].tolist())


def find_wrongly_given(question: Question, gold: Checked | None) -> set[tuple[int | None, int]]:
    """Pairs of a row of the file and a label."""
    wrong = set()
    for checked in filter(None, (check_file(question.file, question.audited), gold)):
        for row, label in np.argwhere(checked.predicted & ~checked.gold).tolist():
            wrong.add((checked.rows[row], label))
    return wrong
