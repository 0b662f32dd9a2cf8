"""Keeping a run from writing over what a person has done to its earlier output."""

import shutil
from itertools import count
from pathlib import Path

from sortal._io.messages import Advice, InputError, Option, collecting_notices, notify
from sortal._io.tables import read_table
from sortal._workflows.provenance import find_provenance, read_record, sum_answers
from sortal._workflows.sorting.columns import find_prefixes


def check_earlier_output(path: Path, prefixes: list[str]) -> int | None:
    """Refuse a sorted file that was changed since it was written.

    Where nothing says how it was written, this gives the checksum of its answers.
    """
    try:
        with collecting_notices():
            table = read_table(path, expected=[f"{prefix}predicted" for prefix in prefixes])
            written = read_record(table)
            if not find_provenance(table):
                prefixes = find_prefixes(table.columns)
                return sum_answers(table, prefixes) if prefixes else None
            is_unchanged = written.matches(table) and len(table.columns) <= written.width
    except InputError:  # it is no table, so it is no sorted file
        return None

    if not is_unchanged:
        raise InputError(
            f"{path} has been changed since it was sorted, and those corrections would be lost.",
            Advice("Choose another name for ", Option("output"), ", or delete that file."),
        )
    return None


def keep_a_copy(path: Path) -> None:
    """Of a sorted file that may have corrections, under a name that is free."""
    names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
    copy = next(name for name in names if not name.exists())
    shutil.copy2(path, copy)
    notify(f"The earlier {path.name} may have had corrections, so it is kept as {copy.name}.")
