"""Figures and names as the report's reader is given them."""

from sortal._io.messages import counted
from sortal._text.labels import as_words
from sortal._workflows.analysis.drivers import Driver
from sortal._workflows.analysis.trends import Change, Side
from sortal._workflows.report.outcome import OutcomeFindings

_LONGEST_ACRONYM = 4  # letters, as in CSAT
_ROUNDING = 1e-9  # what is left over when shares are added and taken away


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if _ROUNDING < share < 0.0005:
        return "<0.1%"
    if _ROUNDING < share < 0.01:
        return f"{share:.1%}"
    if 0.995 <= share < 1 - _ROUNDING:
        return ">99%"
    return f"{share:.0%}"


def with_minus(figure: str) -> str:
    return figure.replace("-", "\N{MINUS SIGN}")


def format_points(share: float) -> str:
    points = 100 * share
    decimals = 0 if abs(points) >= 1 else 1
    return with_minus(f"{points:+z.{decimals}f} pts")


def format_level(value: float, outcome: OutcomeFindings) -> str:
    return percent(value) if outcome.is_yes_or_no else with_minus(f"{value:z,.2f}")


def format_step(value: float, outcome: OutcomeFindings) -> str:
    """A difference in the outcome, with its sign."""
    return format_points(value) if outcome.is_yes_or_no else with_minus(f"{value:+z,.2f}")


def format_size(value: float, outcome: OutcomeFindings) -> str:
    return format_step(abs(value), outcome).removeprefix("+")


def name_heading(column: str) -> str:
    """WHERE_IN_THE_WORLD is "where in the world". A heading that has spaces is a person's own."""
    name = column.removesuffix("_predicted")
    if " " in name or not name.strip("_"):
        return name
    name = as_words(name).strip()
    return name.lower() if name.isupper() and len(name) > _LONGEST_ACRONYM else name


def name_outcome(outcome: OutcomeFindings) -> str:
    """The figure that stands for it: its average, or its share of yes."""
    name = name_heading(outcome.name)
    if outcome.is_yes_or_no:
        return f"the share of yes for “{name}”"
    return f"the average {name}" if name.isalpha() else f"the average of “{name}”"


def name_driver(driver: Driver) -> str:
    return f"{driver.label}, {driver.sentiment}" if driver.sentiment else driver.label


def name_time(names: list[str], period: str) -> str:
    """One or more periods in a row, with the word that goes before them."""
    first = names[0]
    last = names[-1]
    if first == last:
        return {"day": "on ", "week": "in the week of "}.get(period, "in ") + first
    if period != "file" and first[-5:] == last[-5:]:  # the year
        first = first[:-5]
    return f"in the weeks of {first} to {last}" if period == "week" else f"over {first} to {last}"


def name_change(change: Change) -> str:
    if not change.before.names:
        return "peaked" if change.size > 0 else "dipped"
    return "rose" if change.size > 0 else "fell"


def describe_change(change: Change, period: str) -> str:
    def describe(side: Side) -> str:
        when = f" {name_time(side.names, period)}" if side.names else " at other times"
        return f"{percent(side.share)} of {counted(side.rows, 'row')}{when}"

    if not change.before.names:
        return f"It was {describe(change.after)}, against {describe(change.before)}."
    return f"From {describe(change.before)}, to {describe(change.after)}."
