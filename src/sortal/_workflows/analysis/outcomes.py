"""An outcome: a column of ratings, of 0 to 10 scores, or of yes and no."""

from typing import NamedTuple

import numpy as np

from sortal._io.messages import Advice, InputError, Option, counted, listed, notify
from sortal._io.tables import Table, find_column
from sortal._methods.head import Floats
from sortal._workflows.analysis.groups import name_column
from sortal._workflows.analysis.numbers import read_numbers

_YES_AND_NO = {"yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0, "true": 1.0, "false": 0.0}
_MOST_ODD = 0.2  # of the filled cells, that may be such as "n/a" or "don't know"


class Outcome(NamedTuple):
    name: str
    values: Floats  # each row's, or NaN
    is_yes_or_no: bool


def read_outcome(table: Table, name: str) -> Outcome:
    column = find_column(table, name, "outcome")
    values, cells = read_numbers(table, column)
    answers = np.array([_YES_AND_NO.get(cell.casefold(), np.nan) for cell in cells])
    if np.isfinite(answers).sum() > np.isfinite(values).sum():
        values = answers

    filled = len(cells) - cells.count("")
    odd = [cell for cell, value in zip(cells, values, strict=True) if cell and np.isnan(value)]
    if len(odd) > _MOST_ODD * filled or not filled:
        found = f"has {listed(dict.fromkeys(odd), 5)}" if odd else "is empty"
        raise InputError(
            f"The column {column!r} of {table.path} {found}.",
            Advice(
                "Give ",
                Option("outcome"),
                " a column of numbers, such as a rating, or one of yes and no.",
            ),
        )
    missing = int(np.isnan(values).sum())
    if missing:
        such = f", such as {odd[0]!r:.40}" if odd else ""
        notify(f"Left out {counted(missing, 'row')} with no number in {column!r}{such}.")
    used = set(values[~np.isnan(values)].tolist())
    return Outcome(name_column(table, column), values, used == {0, 1})


def weigh_outcome(outcome: Outcome, weights: Floats | None) -> Floats:
    """Each row's weight, which is 0 where it has no outcome."""
    return np.where(np.isnan(outcome.values), 0, 1.0 if weights is None else weights)
