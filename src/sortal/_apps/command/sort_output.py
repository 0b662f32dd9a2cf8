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


def show_outcome(outcome: "Outcome", output: "Output") -> None:
    for at, summary in enumerate(outcome.summaries):
        if outcome.questions:
            say(f"== {outcome.questions[at]} ==")
        if not output.path and not output.stream:
            _show_preview(outcome.previews[at], outcome.size)
        _show_sizes(summary)
        _show_sentiments(summary)
        _show_keywords(summary)
        print(file=sys.stderr)
        say(summary.verdict)

    verb = "Sorted" if outcome.questions else outcome.summaries[0].verb
    into = f" into {output.path}" if output.path else ""
    say(f"{verb} {counted(outcome.size, 'row')}{into}.")
    for remark in outcome.remarks:
        say(remark)
    if outcome.conclusion:
        say(outcome.conclusion)


def _show_preview(rows: Sequence[dict[str, Any]], size: int) -> None:
    columns = rows[0]
    headings = ["match", "rank"] if "match" in columns else ["predicted", "confidence"]
    headings += [name for name in ("sentiment", "decided_by") if name in columns]
    align = "lr".ljust(len(headings), "l") + "t"
    headings.append("reason_sentence" if "reason_sentence" in columns else "text")

    cells = [[_format_cell(row[heading]) for heading in headings] for row in rows]
    show_table(sys.stdout, headings, cells, align)
    if size > len(rows):
        print(f"... and {size - len(rows):,} more. Give -o FILE to keep them all.")


def _format_cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_format_cell, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}"
    return str(value or "")


def _show_sizes(summary: "Summary") -> None:
    texts_shown = 2 if len(summary.sizes) <= _FEW_LABELS else 1
    sizes = summary.sizes.most_common()
    if summary.unlabelled:
        sizes.append(("", summary.unlabelled))

    rows = []
    for key, size in sizes:
        first, *others = summary.list_typical(key)[:texts_shown] or [""]
        rows.append((key or "(no label)", f"{size:,}", f"{size / summary.rows:.0%}", first))
        rows += [("", "", "", text) for text in others]
    _show_section(["label", "rows", "share", "most typical texts"], rows, "lrrt")


def _show_sentiments(summary: "Summary") -> None:
    if not summary.sentiments:
        return
    rows = []
    for key, size in summary.sizes.most_common():
        if size:
            rows.append([key, *(f"{summary.sentiments[key][name]:,}" for name in _SENTIMENTS)])
    _show_section(["label", *_SENTIMENTS], rows, "lrrrr")


def _show_keywords(summary: "Summary") -> None:
    keywords = summary.suggest_keywords()
    labels = [key for key, _ in summary.sizes.most_common() if keywords.get(key)]
    if labels:
        rows = [(key, ", ".join(keywords[key])) for key in labels]
        _show_section(["label", "keywords that you could add"], rows, "lt")


def _show_section(headings: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> None:
    print(file=sys.stderr)
    show_table(sys.stderr, headings, rows, align)
