"""Showing counts and comparisons: a terminal gets tables to read, and a file or a pipe the data."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from sortal._apps.command.terminal import printable, say, show_table
from sortal._io.messages import counted, listed
from sortal._workflows.analysis.comparing import Comparison
from sortal._workflows.analysis.crosstabs import SIGNS, Crosstab
from sortal._workflows.analysis.tabulating import Figures

_LABEL_WIDTH, _CELL_WIDTH = 24, 17  # characters, that a crosstab's columns are fitted by


def show_counts(figures: Figures, output: Path | None) -> None:
    if output:
        figures.save(output)
        say(f"Wrote {counted(len(figures.rows), 'count')} to {output}.")
    elif not sys.stdout.isatty():
        figures.write(sys.stdout.buffer)
    elif figures.crosstabs:
        for table in figures.crosstabs:
            _crosstab(table)
        _write(sys.stdout, *figures.crosstabs[0].notes())
    else:
        align = "".join("l" if isinstance(x, str) else "r" for x in figures.rows[0].values())
        lines = [[_shown(*pair) for pair in row.items()] for row in figures.rows]
        show_table(sys.stdout, [*map(printable, figures.columns)], lines, align)


def _shown(column: str, cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.1%}" if "share" in column else f"{cell:,.1f}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell or "")


def _write(stream: TextIO, *lines: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.writelines(
        printable(x).encode(encoding, "replace").decode(encoding) + "\n" for x in lines
    )


def _crosstab(table: Crosstab) -> None:
    """In as many pieces as the terminal's width needs."""
    across = max(1, (shutil.get_terminal_size().columns - _LABEL_WIDTH) // _CELL_WIDTH)
    for start in range(0, len(table.groups), across):
        groups = table.groups[(piece := slice(start, start + across))]
        lines = [["", *(x.heading for x in groups)], ["base", *(f"{x.base:,}  " for x in groups)]]
        if table.is_weighted:
            lines.append(["effective base", *(f"{x.effective_base:,.0f}  " for x in groups)])
        for line in table.lines:
            cells = [
                f"{x.share:.0%} ({100 * x.low:.0f}-{100 * x.high:.0f}) {SIGNS[x.differs] or ' '}"
                for x in line.cells[piece]
            ]
            lines.append([line.label, *cells])
        headings = [table.question, *(group.by for group in groups)]
        show_table(sys.stdout, [*map(printable, headings)], lines, "l" + "r" * len(groups))
        print()


def show_comparisons(found: Sequence[Comparison], figures: Figures, output: Path | None) -> None:
    is_data = bool(output) or not sys.stdout.isatty()
    if output:
        figures.save(output)
    elif is_data:
        figures.write(sys.stdout.buffer)
        sys.stdout.flush()
    stream = sys.stderr if is_data else sys.stdout
    for each in found:
        _write(stream, *["", f"== {each.question} =="] * (len(found) > 1))
        _changes(stream, each, only_significant=is_data)
        _themes(stream, each)
    if output:
        say(f"Wrote {counted(len(figures.rows), 'change')} to {output}.")


def _changes(stream: TextIO, found: Comparison, *, only_significant: bool) -> None:
    lines = [
        [
            row["label"],
            f"{row['earlier_share']:.1%}",
            f"{row['later_share']:.1%}",
            f"{100 * row['change']:+.1f}",
            f"{100 * row['low']:+.1f} to {100 * row['high']:+.1f}",
            "yes" if row["significant"] else "no",
        ]
        for row in found.changes
        if row["significant"] or not only_significant
    ]
    if lines:
        headings = ["label", "earlier", "later", "points", "95% interval", "significant"]
        show_table(stream, headings, lines, "lrrrrr")
    if not any(row["significant"] for row in found.changes):
        _write(stream, "No label's share has changed by more than chance.")


def _themes(stream: TextIO, found: Comparison) -> None:
    if found.themes == []:
        _write(stream, "Nothing new stands out in the later file's texts.")
    for theme, later, earlier, sorted_as in found.themes or ():
        _write(
            stream,
            "",
            f"New theme: {', '.join(theme.keywords) or 'with no words in common'}",
            f"  About {later:.1%} of the later texts, against {earlier:.1%} before. "
            f"No label names it, and it is most often sorted as {listed([sorted_as])}.",
            *(f"  - {text}" for text in theme.examples),
        )
