"""The few findings that a report opens with: what changed, and then what matters most."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sortal._io.messages import counted
from sortal._workflows.analysis.crosstabs import HIGHER, Cell, Group
from sortal._workflows.analysis.groups import BLANK
from sortal._workflows.analysis.shares import SMALL_BASE
from sortal._workflows.report import wording
from sortal._workflows.report.contents import Report, Section
from sortal._workflows.report.layout import SMALLER_GROUPS
from sortal._workflows.report.wording import percent

_MOST = 6  # or one for each question, if that is more
_MOST_OF_A_KIND = 2  # so that no kind of finding crowds out the others
_FEWEST_OPINIONS = 5  # rows that complain of a tag, or praise it
_Z = 1.96  # standard errors, for a lead that is more than chance


class Headline(NamedTuple):
    figure: str  # the one number that stands for it
    claim: str
    evidence: str
    label: str = ""  # that it is about
    question: str = ""
    is_doubted: bool = False


class _Candidate(NamedTuple):
    """The fields' order is that in which headlines are kept."""

    is_doubted: bool
    rank: int  # among its own question's
    section: int
    kind: int
    headline: Headline


def choose_headlines(report: Report) -> list[Headline]:
    """Each question's best comes before any question's second best, and a doubted one's last."""
    if report.base < SMALL_BASE:
        return []
    opening = list(_describe_movement(report.sections[0]))
    candidates = []
    for place, section in enumerate(report.sections):
        # Of two labels, one's rise is the other's fall.
        most = 1 if len(section.labels) == 2 and not section.multi_label else _MOST_OF_A_KIND
        kinds = (
            _describe_changes(section),
            _describe_drivers(section),
            _describe_leader(section, report),
            _describe_sentiments(section, report),
            _describe_groups(section),
        )
        # The best of each kind, and then the second best of each.
        found = []
        for kind, headlines in enumerate(kinds):
            found += [(at, kind, each) for at, each in enumerate(islice(headlines, most))]
        for rank, (_, kind, headline) in enumerate(sorted(found)):
            is_doubted = headline.is_doubted or section.trust.doubts(headline.label)
            headline = headline._replace(question=section.name, is_doubted=is_doubted)
            candidates.append(_Candidate(is_doubted, rank, place, kind, headline))

    room = max(_MOST - len(opening), len(report.sections))
    kept = sorted(candidates)[:room]
    kept.sort(key=lambda each: (each.is_doubted, each.section, each.kind, each.rank))
    return [*opening, *(each.headline for each in kept)]


def _describe_movement(section: Section) -> Iterator[Headline]:
    outcome = section.outcome
    time = section.over_time
    if not (outcome and outcome.movement and time):
        return
    movement = outcome.movement
    shift = outcome.movement.shift
    subject = wording.name_outcome(outcome)
    subject = subject[0].upper() + subject[1:]
    before, after = (wording.format_level(x, outcome) for x in (shift.earlier, shift.later))
    then, now = (wording.name_time([x], time.timeline.period) for x in movement[:2])
    if not movement.is_clear:
        evidence = f"It was {before} {then}, and {after} {now}. That may be chance."
        yield Headline(after, f"{subject} shows no clear change", evidence)
        return

    evidence = f"It was {before} {then}, and {after} {now}."
    along = [(label, part) for label, part in movement.parts if part * shift.change > 0][:2]
    if along:
        parts = [f"“{x}” accounts for {wording.format_size(part, outcome)}" for x, part in along]
        evidence += f" Of that, {', and '.join(parts)}."
        doubted = [f"“{label}”" for label, _ in along if section.trust.doubts(label)]
        if doubted:
            evidence += f" The labelling of {' and '.join(doubted)} is in doubt."
    claim = f"{subject} {'rose' if shift.change > 0 else 'fell'} from {before} to {after}"
    yield Headline(wording.format_step(shift.change, outcome), claim, evidence)


def _describe_drivers(section: Section) -> Iterator[Headline]:
    """What lowers a rating is easier to act on than what raises it. A yes may be either."""
    outcome = section.outcome
    if not outcome:
        return
    clear = [driver for driver in outcome.drivers if driver.significant]
    if not outcome.is_yes_or_no:
        clear.sort(key=lambda driver: (driver.impact or 0) > 0)
    subject = wording.name_outcome(outcome)
    for at, driver in enumerate(clear):
        effect = driver.effect or 0
        name = wording.name_driver(driver)
        way = "lower" if effect < 0 else "higher"
        claim = f"“{name}” matters most to {subject}"
        if at or any(abs(x.impact or 0) > abs(driver.impact or 0) for x in clear):
            claim = f"“{name}” goes with a {way} {subject.removeprefix('the ')}"
        others = "like rows without it" if section.multi_label else "the other rows"
        yield Headline(
            wording.format_step(effect, outcome),
            claim,
            f"Its {counted(driver.rows, 'row')} are {wording.format_size(effect, outcome)} {way} "
            f"than {others}. Over all rows, that comes to "
            f"{wording.format_step(driver.impact or 0, outcome)}.",
            driver.label,
            is_doubted=bool(driver.sentiment) and section.trust.doubts_sentiment,
        )


def _is_ahead(share: float, rival: float, base: float) -> bool:
    """Whether one share of the rows is above another by more than chance."""
    return bool(share - rival > _Z * ((share + rival) / base) ** 0.5)


def _describe_leader(section: Section, report: Report) -> Iterator[Headline]:
    bars = [bar for bar in section.labels if bar.share and not bar.is_catch_all]
    if not bars:
        return
    first = bars[0]
    about = "about " if first.margin and first.margin[0] < first.margin[1] else ""
    claim = f"“{first.label}” comes up most"
    evidence = f"It is in {about}{first.rows:,} of the {counted(report.rows, 'row')}."
    if report.weight:
        evidence = f"That is its weighted share of {counted(report.rows, 'row')}."
    if any(bar.share > first.share for bar in section.labels):
        claim = f"Of the named labels, “{first.label}” comes up most"
    if len(bars) > 1:
        second = bars[1]
        overlap = first.margin and second.margin and first.margin[0] <= second.margin[1]
        if _is_ahead(first.share, second.share, report.base) and not overlap:
            evidence += f" Next is “{second.label}”, at {percent(second.share)}."
        else:
            claim = f"“{first.label}” is among the commonest"
            evidence = f"It is not clearly ahead of “{second.label}”, at {percent(second.share)}."
    yield Headline(percent(first.share), claim, evidence, first.label)


def _describe_changes(section: Section) -> Iterator[Headline]:
    time = section.over_time
    if not time:
        return
    for label, change in time.changes:
        claim = f"“{label}” {wording.name_change(change)}"
        evidence = wording.describe_change(change, time.timeline.period)
        yield Headline(wording.format_points(change.size), claim, evidence, label)


def _describe_groups(section: Section) -> Iterator[Headline]:
    """Each label's most telling difference. That a group has more is easier to act on than less."""
    marked: list[tuple[tuple[bool, float, int], str, Group, Cell]] = []
    for table in section.tables:
        for line in table.lines:
            for group, cell in zip(table.groups, line.cells, strict=True):
                if cell.differs and not group.name.startswith(SMALLER_GROUPS):
                    order = (cell.differs != HIGHER, -abs(cell.share - cell.rest), len(marked))
                    marked.append((order, line.label, group, cell))
    seen = set()
    for _, label, group, cell in sorted(marked):
        if (label, group.by) in seen:
            continue
        seen.add((label, group.by))
        way = "more" if cell.differs == HIGHER else "less"
        column = wording.name_heading(group.by)
        column = f"the {column}" if column.isalpha() else f"“{column}”"
        value = "blank" if group.name == BLANK else group.name
        yield Headline(
            percent(cell.share),
            f"“{label}” comes up {way} where {column} is {value}",
            f"It is in {percent(cell.share)} of those {counted(group.base, 'row')}, against "
            f"{percent(cell.rest)} of the rest.",
            label,
        )


def _describe_sentiments(section: Section, report: Report) -> Iterator[Headline]:
    """The tags that draw the most complaints and the most praise."""
    bars = [bar for bar in section.labels if bar.sentiments and not bar.is_catch_all]
    if not bars:
        return
    for sentiment, noun in (("negative", "complaints"), ("positive", "praise")):
        shares = {
            x.label: x.share * x.with_sentiment / x.given * x.sentiments[sentiment] for x in bars
        }
        first, *rest = sorted(bars, key=lambda bar: -shares[bar.label])
        share = shares[first.label]
        rival = max((shares[bar.label] for bar in rest), default=0)
        if first.with_sentiment * first.sentiments[sentiment] >= _FEWEST_OPINIONS:
            verb = "draws" if _is_ahead(share, rival, report.base) else "is among those with"
            yield Headline(
                percent(share),
                f"“{first.label}” {verb} the most {noun}",
                f"{percent(share)} of all rows are {sentiment} about it, which is "
                f"{percent(first.sentiments[sentiment])} of those with a view on it.",
                first.label,
                is_doubted=section.trust.doubts_sentiment,
            )
