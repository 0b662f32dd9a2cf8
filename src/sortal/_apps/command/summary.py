"""What a terminal shows after a run."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sortal._apps.command.terminal import say, show_table
from sortal._io.messages import counted

if TYPE_CHECKING:
    from sortal._workflows.sorting import Outcome, Output
    from sortal._workflows.sorting.summary import Summary

_FEW_LABELS = 20  # past this, the summary gives one typical text a label and not two
_SENTIMENTS = ("positive", "negative", "neutral", "mixed")


def show(outcome: "Outcome", output: "Output", titles: Sequence[str] = ()) -> None:
    """`titles` name the models, where there are several."""
    for at, summary in enumerate(outcome.summaries):
        if titles:
            say(f"== {titles[at]} ==")
        if not output.path and not output.stream:
            _preview(outcome.previews[at], outcome.size)
        _labels(summary)
        say(summary.verdict)
    into = f" into {output.path}" if output.path else ""
    say(f"{'Sorted' if titles else summary.verb} {counted(outcome.size, 'row')}{into}.")
    for remark in outcome.remarks:
        say(remark)
    if outcome.conclusion:
        say(outcome.conclusion)


def _preview(rows: Sequence[dict[str, Any]], size: int) -> None:
    def shown(value: object) -> str:
        if isinstance(value, list):
            return ", ".join(map(shown, value))
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:.2f}" if isinstance(value, float) else str(value or "")

    last = "reason_sentence" if "reason_sentence" in rows[0] else "text"
    asked_for = [name for name in ("sentiment", "decided_by") if name in rows[0]]
    answer = ["match", "rank"] if "match" in rows[0] else ["predicted", "confidence"]
    headings = [*answer, *asked_for, last]
    cells = [[shown(row[heading]) for heading in headings] for row in rows]
    show_table(sys.stdout, headings, cells, "lr".ljust(len(headings) - 1, "l") + "t")
    if size > len(rows):
        print(f"... and {size - len(rows):,} more. Give -o FILE to keep them all.")


def _labels(summary: "Summary") -> None:
    shown, rows = 2 if len(summary.sizes) <= _FEW_LABELS else 1, []
    for key, size in [*summary.sizes.most_common(), ("", summary.unlabelled)]:
        if key or size:
            typical = summary.typical(key)[:shown] or [""]
            rows.append(
                (key or "(no label)", f"{size:,}", f"{size / summary.rows:.0%}", typical[0])
            )
            rows += [("", "", "", text) for text in typical[1:]]
    _spaced(["label", "rows", "share", "most typical texts"], rows, "lrrt")
    if summary.sentiments:
        counts = [
            (key, *(f"{summary.sentiments[key][name]:,}" for name in _SENTIMENTS))
            for key, size in summary.sizes.most_common()
            if size
        ]
        _spaced(["label", *_SENTIMENTS], counts, "lrrrr")
    found = summary.keywords()
    if keywords := [
        (k, ", ".join(found[k])) for k, _ in summary.sizes.most_common() if found.get(k)
    ]:
        _spaced(["label", "keywords that you could add"], keywords, "lt")
    print(file=sys.stderr)


def _spaced(headings: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> None:
    print(file=sys.stderr)
    show_table(sys.stderr, headings, rows, align)
