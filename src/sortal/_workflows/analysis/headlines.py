"""The few findings that a report opens with, each in a sentence."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sortal._io.messages import counted
from sortal._workflows.analysis.crosstabs import HIGHER
from sortal._workflows.analysis.report import Report, Section
from sortal._workflows.analysis.shares import SMALL_BASE
from sortal._workflows.analysis.trends import Change, Side

_MOST = 6  # or one for each question, if that is more
_MOST_OF_A_KIND = 2
_FEWEST_FELT = 5  # rows that complain of a tag, or praise it
_Z = 1.96


class Headline(NamedTuple):
    question: str
    figure: str  # the one number that stands for it
    claim: str
    evidence: str
    is_doubted: bool = False


def percent(share: float) -> str:
    if 0 < share < 0.01:
        return "<0.1%" if share < 0.0005 else f"{share:.1%}"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def headlines(report: Report) -> list[Headline]:
    """Each question's best comes before any question's second best, and a doubted one's last."""
    if report.base < SMALL_BASE:
        return []
    ranked = []
    for place, section in enumerate(report.sections):
        # Of two labels, one's rise is the other's fall.
        most = 1 if len(section.labels) == 2 and not section.multi_label else _MOST_OF_A_KIND
        kinds = (
            _leader(section, report),
            _sentiments(section, report),
            _changes(section),
            _groups(section),
        )
        found = sorted(
            (at, kind, x)
            for kind, each in enumerate(kinds)
            for at, x in enumerate(islice(each, most))
        )
        ranked += [
            (section.is_doubted, rank, place, kind, x._replace(is_doubted=section.is_doubted))
            for rank, (_, kind, x) in enumerate(found)
        ]
    kept = sorted(ranked)[: max(_MOST, len(report.sections))]
    return [headline for *_, headline in sorted(kept, key=lambda x: (x[0], x[2], x[3], x[1]))]


def _is_ahead(share: float, rival: float, base: float) -> bool:
    """Whether one share of the rows is above another by more than chance."""
    return bool(share - rival > _Z * ((share + rival) / base) ** 0.5)


def _leader(section: Section, report: Report) -> Iterator[Headline]:
    if not (bars := [bar for bar in section.labels if bar.share and not bar.is_catch_all]):
        return
    first, about = bars[0], "about " * bool(section.audit)
    claim = f"“{first.label}” comes up most"
    evidence = f"It is in {about}{first.rows:,} of the {counted(report.rows, 'row')}."
    if report.weight:
        evidence = f"That is its weighted share of {counted(report.rows, 'row')}."
    if any(bar.share > first.share for bar in section.labels):
        claim = f"Of the named labels, “{first.label}” comes up most"
    for second in bars[1:2]:
        overlap = first.margin and second.margin and first.margin[0] <= second.margin[1]
        if _is_ahead(first.share, second.share, report.base) and not overlap:
            evidence += f" Next is “{second.label}”, at {percent(second.share)}."
        else:
            claim = f"“{first.label}” is among the commonest"
            evidence = f"It is not clearly ahead of “{second.label}”, at {percent(second.share)}."
    yield Headline(section.name, percent(first.share), claim, evidence)


def _when(side: Side, period: str) -> str:
    first, last = side.names[0], side.names[-1]
    if first == last:
        return {"day": "on ", "week": "in the week of "}.get(period, "in ") + first
    if first[-5:] == last[-5:]:  # the year
        first = first[:-5]
    return f"in the weeks of {first} to {last}" if period == "week" else f"over {first} to {last}"


def verb(change: Change) -> str:
    if not change.before.names:
        return "peaked" if change.size > 0 else "dipped"
    return "rose" if change.size > 0 else "fell"


def described(change: Change, period: str) -> str:
    before, after = (f"{percent(x.share)} of {counted(x.rows, 'row')}" for x in change[1:])
    if not change.before.names:
        return f"It was {after} {_when(change.after, period)}, against {before} at other times."
    return (
        f"From {before} {_when(change.before, period)}, to {after} {_when(change.after, period)}."
    )


def _changes(section: Section) -> Iterator[Headline]:
    if time := section.over_time:
        for label, change in time.changes:
            points = 100 * change.size
            figure = f"{points:+.{0 if abs(points) >= 1 else 1}f} pts".replace(
                "-", "\N{MINUS SIGN}"
            )
            evidence = described(change, time.timeline.period)
            yield Headline(section.name, figure, f"“{label}” {verb(change)}", evidence)


def _groups(section: Section) -> Iterator[Headline]:
    """Each label's most telling difference. That a group has more is easier to act on than less."""
    marked = [
        (line.label, group, cell)
        for table in section.tables
        for line in table.lines
        for group, cell in zip(table.groups, line.cells, strict=True)
        if cell.differs
    ]
    marked.sort(key=lambda x: (x[2].differs != HIGHER, -abs(x[2].share - x[2].rest)))
    seen = set()
    for label, group, cell in marked:
        if (label, group.by) not in seen:
            seen.add((label, group.by))
            way = "more" if cell.differs == HIGHER else "less"
            yield Headline(
                section.name,
                percent(cell.share),
                f"“{label}” is {way} common for {group.name}",
                f"It is in {percent(cell.share)} of the {counted(group.base, 'row')} where "
                f"“{group.by.removesuffix('_predicted')}” is {group.name}, against "
                f"{percent(cell.rest)} of the rest.",
            )


def _sentiments(section: Section, report: Report) -> Iterator[Headline]:
    """The tags that draw the most complaints and the most praise."""
    felt = [bar for bar in section.labels if bar.sentiments and not bar.is_catch_all]
    for sentiment, noun in (("negative", "complaints"), ("positive", "praise")) if felt else ():
        first, *rest = sorted(felt, key=lambda bar: -bar.share * bar.sentiments[sentiment])
        share, *rivals = (bar.share * bar.sentiments[sentiment] for bar in (first, *rest))
        if first.tags * first.sentiments[sentiment] >= _FEWEST_FELT:
            is_ahead = _is_ahead(share, max(rivals, default=0), report.base)
            yield Headline(
                section.name,
                percent(share),
                f"“{first.label}” {'draws' if is_ahead else 'is among those with'} the most {noun}",
                f"{percent(share)} of all rows are {sentiment} about it, which is "
                f"{percent(first.sentiments[sentiment])} of those that mention it.",
            )
