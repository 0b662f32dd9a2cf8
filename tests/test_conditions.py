"""Conditions on rows, and columns of numbers."""

from pathlib import Path

import pytest

from sortal import InputError
from sortal._io.messages import collecting_notices
from sortal._io.tables import Table
from sortal._workflows.analysis.conditions import filter_table
from sortal._workflows.analysis.numbers import read_numbers


def table_of(separator=",", **columns):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return Table(Path("t.csv"), [*columns], lambda: iter(rows), ".csv", separator=separator)


REVIEWS = table_of(
    id=[0, 1, 2, 3],
    rating=["1", "2.0", "10", ""],
    team=["North", "south", "", "North-East"],
    predicted=["fees|delays", ["delays"], "", r"a\|b"],
    date=["2025-01-31", "2025-02-01", "2025-03-15", ""],
    **{"Age (<18)": ["yes", "no", "no", "a=b"]},
)


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("rating<=2", [0, 1]),
        ("rating > 2", [2]),
        ("rating==2", [1]),
        ("Team='SOUTH'", [1]),
        ("team!=North", [1, 2, 3]),
        ("team=", [2]),
        ("predicted=delays", [0, 1]),
        ("predicted!=delays", [2, 3]),
        ("predicted=a|b", [3]),
        ("date>=2025-02-01", [1, 2]),
        ("date:month=2025-01", [0]),
        ("date:month<2025-03", [0, 1]),
        ("Age (<18)=a=b", [3]),
        (["rating<=2", "predicted=fees"], [0]),
    ],
)
def test_a_condition_keeps_its_rows_and_says_how_many(where, ids):
    with collecting_notices() as notices:
        assert [row["id"] for row in filter_table(REVIEWS, where).rows()] == ids
    assert notices[-1].startswith(f"Kept {len(ids)} of 4 rows")


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("team=West", "has 'North', 'south', 'North-East'"),
        ("predicted=fee", "has 'delays', 'fees'"),
        ("rating>10", "from 1 to 10"),
        ("date>2026-01-01", "from 2025-01-31 to 2025-03-15"),
        (["rating=1", "team=south"], "Where rating=1: The column 'team' has 'North'"),
        ("rating", "is no condition"),
        ("stars<2", "no column 'stars'"),
        ("rating<len('ab')", "is no number"),
    ],
)
def test_a_condition_that_keeps_no_row_says_why(where, words):
    with pytest.raises(InputError) as error:
        filter_table(REVIEWS, where)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["1,250", "980"], ",", [1250, 980]),
        (["1,250.5", "980"], ",", [1250.5, 980]),
        (["1,250", "0,875"], ",", [1.25, 0.875]),
        (["1,250", "2"], ";", [1.25, 2]),
        (["1.250,5", "1 000"], ";", [1250.5, 1000]),
        (["1.250", "2"], ",", [1.25, 2]),
        (["1.125", "2.5"], ";", [1.125, 2.5]),
        ([1.125, 2], ";", [1.125, 2]),
    ],
)
def test_the_decimal_mark_is_decided_once_for_a_column(cells, separator, numbers):
    with collecting_notices():
        assert read_numbers(table_of(separator, x=cells), "x")[0].tolist() == numbers
