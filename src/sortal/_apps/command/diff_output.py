"""Showing what `diff` found."""

import sys
from typing import TYPE_CHECKING

from sortal._apps.command.terminal import show_table
from sortal._io.messages import counted

if TYPE_CHECKING:
    from sortal._workflows.diff import Diff

_SHOWN_BESIDE_A_FILE = 10  # changed rows, as a taste of the file that has them all
_SHOWN_ALONE = 50  # changed rows, which are about a screen


def show_diff(found: "Diff", *, is_saved: bool) -> None:
    _show_changes(found, _SHOWN_BESIDE_A_FILE if is_saved else _SHOWN_ALONE)
    _show_labels(found)
    changed = len(found.changes)
    print(
        f"\n{changed:,} of {counted(found.rows, 'row')} would change ({changed / found.rows:.1%})."
    )
    if found.scored:
        size = "more than" if found.significant else "within"
        print(
            f"Of {counted(found.scored, 'row')} with true labels, the old model gets "
            f"{found.old_right / found.scored:.1%} right, and the new one "
            f"{found.new_right / found.scored:.1%}. It fixes {found.fixed:,} and breaks "
            f"{found.broken:,}, a difference that is {size} chance."
        )


def _show_changes(found: "Diff", most: int) -> None:
    def name(cell: str | list[str] | None) -> str:
        return (", ".join(cell) if isinstance(cell, list) else cell) or "(no label)"

    rows = [
        [f"{x['position'] + 1:,}", name(x["old_predicted"]), name(x["new_predicted"]), x["text"]]
        for x in found.changes[:most]
    ]
    if rows:
        show_table(sys.stdout, ["row", "old", "new", "text"], rows, "rllt")
        if len(found.changes) > most:
            print(f"... and {len(found.changes) - most:,} more, which -o FILE keeps.")
        print()


def _show_labels(found: "Diff") -> None:
    def show(value: str | float | None) -> str:
        if isinstance(value, float):
            return f"{value:.2f}"
        return f"{value:,}" if isinstance(value, int) else value or ""

    columns = ["label", "old_rows", "new_rows"]
    if found.scored:
        columns += ["gold_rows", "old_precision", "new_precision", "old_recall", "new_recall"]
        columns += ["old_f1", "new_f1"]
    headings = [name.replace("_", "\n").replace("f1", "F1") for name in columns]
    rows = [[show(row[name]) for name in columns] for row in found.labels]
    show_table(sys.stdout, headings, rows, "l".ljust(len(columns), "r"))
