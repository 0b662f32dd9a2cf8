"""Showing counts and comparisons: a terminal gets tables to read, and a file or a pipe the data."""

import shutil
import sys
from pathlib import Path
from typing import TextIO

from sortal._apps.command.terminal import printable, say, show_table
from sortal._io.messages import counted, listed
from sortal._workflows.analysis.comparison import Changes, Comparison
from sortal._workflows.analysis.crosstabs import SIGNS, Crosstab
from sortal._workflows.analysis.drivers import UNEXPLAINED
from sortal._workflows.analysis.figures import Figures
from sortal._workflows.analysis.tallies import Counts

_LABEL_WIDTH = 24  # characters that are left for a crosstab's labels
_CELL_WIDTH = 17  # characters, for a share with its interval and its mark


def show_counts(counts: Counts, output: Path | None) -> None:
    if output:
        say(f"Wrote {counted(len(counts), 'count')} to {output}.")
    elif not sys.stdout.isatty():
        counts.write(sys.stdout.buffer)
    elif counts.crosstabs:
        for table in counts.crosstabs:
            _show_crosstab(table)
        _write(sys.stdout, *counts.crosstabs[0].notes())
    else:
        _show_figures(sys.stdout, counts, decimals=1)


def show_drivers(drivers: Figures, output: Path | None) -> None:
    if not output and not sys.stdout.isatty():
        drivers.write(sys.stdout.buffer)
        sys.stdout.flush()
    else:
        _show_figures(sys.stderr if output else sys.stdout, drivers, decimals=2)
    if not any(row["significant"] for row in drivers):
        say("No label goes with the outcome by more than chance.")
    say(
        "The effect goes with the label, and the impact is what that comes to over all rows. "
        "They show what goes with what, and are no proof of why."
    )
    if output:
        say(f"Wrote {counted(len(drivers), 'effect')} to {output}.")


def _show_figures(stream: TextIO, figures: Figures, decimals: int) -> None:
    def format_cell(column: str, cell: object) -> str:
        if isinstance(cell, bool):
            return "yes" if cell else "no"
        if isinstance(cell, float):
            return f"{cell:.1%}" if "share" in column else f"{cell:z,.{decimals}f}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell or "")

    if figures:
        align = "".join("l" if isinstance(x, str) else "r" for x in figures.lines[0].values())
        lines = [[format_cell(*pair) for pair in row.items()] for row in figures.lines]
        show_table(stream, [*map(printable, figures.columns)], lines, align)


def _write(stream: TextIO, *lines: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.writelines(
        printable(x).encode(encoding, "replace").decode(encoding) + "\n" for x in lines
    )


def _show_crosstab(table: Crosstab) -> None:
    """In as many pieces as the terminal's width needs."""
    across = max(1, (shutil.get_terminal_size().columns - _LABEL_WIDTH) // _CELL_WIDTH)
    for start in range(0, len(table.groups), across):
        piece = slice(start, start + across)
        groups = table.groups[piece]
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


def show_changes(changes: Changes, output: Path | None) -> None:
    is_data = bool(output) or not sys.stdout.isatty()
    if is_data and not output:
        changes.write(sys.stdout.buffer)
        sys.stdout.flush()
    stream = sys.stderr if is_data else sys.stdout
    for each in changes.comparisons:
        if len(changes.comparisons) > 1:
            _write(stream, "", f"== {each.question} ==")
        _show_labels(stream, each, only_significant=is_data)
        _show_shift(stream, each)
        _show_themes(stream, each)
    if output:
        say(f"Wrote {counted(len(changes), 'change')} to {output}.")


def _show_labels(stream: TextIO, found: Comparison, *, only_significant: bool) -> None:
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
        if "change" in row and (row["significant"] or not only_significant)
    ]
    if lines:
        headings = ["label", "earlier", "later", "points", "95% interval", "significant"]
        show_table(stream, headings, lines, "lrrrrr")
    if found.is_comparable and not any(row["significant"] for row in found.changes):
        _write(stream, "No label's share has changed by more than chance.")


def _show_shift(stream: TextIO, found: Comparison) -> None:
    shift = found.shift
    if not shift:
        return
    _write(
        stream,
        "",
        f"The mean of {found.outcome!r} went from {shift.earlier:.2f} to {shift.later:.2f}: "
        f"{shift.change:+z.2f}, with a 95% interval of {shift.low:+z.2f} to {shift.high:+z.2f}.",
    )
    if found.is_comparable:
        parts = sorted(shift.parts.items(), key=lambda pair: -abs(pair[1]))
        lines = [[label, f"{part:+z.3f}"] for label, part in parts if round(part, 3)]
        lines.append([UNEXPLAINED, f"{shift.unexplained:+z.3f}"])
        show_table(stream, ["label", "accounts for"], lines, "lr")


def _show_themes(stream: TextIO, found: Comparison) -> None:
    if found.themes == []:
        _write(stream, "Nothing new stands out in the later file's texts.")
    for theme, later, earlier, sorted_as in found.themes or ():
        keywords = f" ({', '.join(theme.keywords)})" if theme.keywords else ""
        _write(
            stream,
            "",
            f"New theme: {theme.name or 'like texts, with no clear subject'}{keywords}",
            f"  About {later:.1%} of the later texts, against {earlier:.1%} before. "
            f"No label names it, and it is most often sorted as {listed([sorted_as])}.",
            *(f"  - {text}" for text in theme.examples),
        )
