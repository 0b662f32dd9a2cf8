"""Showing how well predictions match the truth."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from sortal._apps.command.terminal import printable, show_table
from sortal._workflows.analysis.evaluation import Evaluation, Scores

_MOST_CONFUSIONS = 10  # which keep the scores on one screen


def show_evaluation(evaluation: Evaluation) -> None:
    for at, scores in enumerate(evaluation.scores):
        if at:
            print()
        if evaluation.has_several_questions:
            print(f"== {printable(scores.question)} ==\n")
        _show_question(scores)
    if evaluation.has_intervals:
        print("\nThe brackets hold 95% intervals.")


def _show_question(scores: Scores) -> None:
    _show_overall(scores.overall, "")
    _show_rows(scores.labels)
    if scores.groups:
        print()
        _show_overall(scores.groups_overall, "group ")
        _show_rows(scores.groups, "group")
    if scores.confusions:
        print("\nCommonest confusions")
        _show_rows(scores.confusions[:_MOST_CONFUSIONS])
    if scores.by_confidence:
        print("\nWhat each --min-confidence would keep")
        _show_rows(scores.by_confidence, "--min-confidence")


def _show_overall(figures: Mapping[str, Any], kind: str) -> None:
    cells = _format_row(figures)
    width = max(map(len, cells))
    for name, cell in cells.items():
        print(f"{kind}{name:<{width}}  {cell}")
    print()


def _show_rows(rows: Sequence[Mapping[str, Any]], first_heading: str = "") -> None:
    lines = [_format_row(row) for row in rows]
    first, *headings = lines[0]
    align = "".join("l" if isinstance(rows[0][name], str) else "r" for name in lines[0])
    cells = [list(line.values()) for line in lines]
    show_table(sys.stdout, [first_heading or first, *headings], cells, align)


def _format_row(row: Mapping[str, Any]) -> dict[str, str]:
    """An interval goes in brackets after its figure, and one that rests on no row is a dash."""
    cells = {}
    for name, value in row.items():
        if name.endswith(("_low", "_high")):
            continue
        if value is None or isinstance(value, str):
            cells[name] = "-" if value is None else value
        elif name == "min_confidence":
            cells[name] = f"{value:g}"
        elif name == "share":
            cells[name] = f"{value:.1%}"
        elif isinstance(value, int):
            cells[name] = f"{value:,}"
        elif f"{name}_low" in row:
            cells[name] = f"{value:z.3f} ({row[f'{name}_low']:z.2f} to {row[f'{name}_high']:z.2f})"
        else:
            cells[name] = f"{value:.3f}"
    return cells
