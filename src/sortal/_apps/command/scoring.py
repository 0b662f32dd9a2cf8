"""Showing how well predictions match the truth."""

import sys
from collections.abc import Sequence

from sortal._apps.command.terminal import printable, show_table
from sortal._io.messages import counted, notify
from sortal._workflows.analysis import metrics
from sortal._workflows.analysis.opening import Question
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.truths import Checked

_CONFUSIONS = 10


def show(questions: Sequence[Question]) -> None:
    scored = [(file, checked) for file, audit, gold in questions if (checked := audit or gold)]
    intervals = any(question.audit for question in questions)
    for at, (file, checked) in enumerate(scored):
        if len(questions) > 1:
            print("\n" * (at > 0) + f"== {printable(file.name)} ==\n")
        _question(file, checked, intervals)
    if intervals:
        print("\nThe brackets hold 95% intervals.")


def _question(file: SortedFile, checked: Checked, intervals: bool) -> None:
    if not checked.multi_label and (unlabelled := int((~checked.predicted.any(axis=1)).sum())):
        notify(f"Counted {counted(unlabelled, 'row')} with no prediction as wrong.")
    if checked.scores is not None and not checked.scores[~checked.predicted].any():
        notify("LRAP ranks only the tags that were given. To rank every label, tag with --scores.")
    _level(checked, "", intervals)
    if groups := checked.by_group():
        print()
        _level(groups, "group ", intervals)
    if confusions := metrics.confusions(checked).most_common(_CONFUSIONS):
        print("\nCommonest confusions")
        rows = [(gold, predicted, f"{count:,}") for (gold, predicted), count in confusions]
        show_table(sys.stdout, ["gold", "predicted", "rows"], rows, "llr")
    if columns := metrics.by_confidence(file, checked, intervals=intervals):
        print("\nWhat each --min-confidence would keep")
        show_table(sys.stdout, [*columns], zip(*columns.values(), strict=True), "r" * len(columns))


def _level(checked: Checked, kind: str, intervals: bool) -> None:
    figures = metrics.overall(checked, intervals=intervals)
    width = max(map(len, figures))
    for name, value in figures.items():
        if name != "rows" or not kind:
            print(f"{kind}{name:<{width}}  {value}")
    print()
    columns = metrics.by_label(checked, intervals=intervals)
    headings = [kind.strip() or "label", *list(columns)[1:]]
    rows = sorted(zip(*columns.values(), strict=True))
    show_table(sys.stdout, headings, rows, "l" + "r" * (len(columns) - 1))
