"""Finding the column that the user named, or the one that evidently holds the texts."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from sortal._io.messages import Advice, InputError, Option, listed, notify
from sortal._io.tables.evident import (
    SAMPLE_ROWS,
    TEXT_HEADINGS,
    Candidate,
    choose_likeliest,
    list_candidates,
    shortlist,
)
from sortal._io.tables.headings import match_columns, match_in_part, offer_columns
from sortal._io.tables.paths import cell_of, paths_in
from sortal._io.tables.table import Row, Table
from sortal._io.values import CELL_BREAK, as_string


def find_column(table: Table, name: str, option: str) -> str:
    """The column with this heading or question, this path, this number or this part of a name."""
    found = match_columns(table, name) or _match_paths(table, name) or match_in_part(table, name)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{name!r} fits several columns of {table.path}.",
            _advise_one_of(table, found, option),
        )
    raise InputError(
        f"{table.path} has no column {name!r}.",
        _advise_one_of(table, [*nested_columns(table), *table.columns], option),
    )


def nested_columns(table: Table) -> list[str]:
    """The paths that have words in them, the wordiest first."""
    return [x.name for x in list_candidates(table, table.columns) if x.is_nested and x.words]


def _match_paths(table: Table, name: str) -> list[str]:
    """The path itself if any row has it, or else the paths that end in it."""
    path = re.sub(r"\[(\d+)\]", r".\1", name.strip())
    is_path = any(path.startswith(f"{column}.") for column in table.columns)
    if is_path and any(cell_of(row, path) is not None for row in table.rows()):
        return [path]
    every = dict.fromkeys(
        inner
        for row in islice(table.rows(), SAMPLE_ROWS)
        for column, cell in row.items()
        for inner, _, _ in paths_in(cell, column)
    )
    found = [inner for inner in every if f".{inner}".lower().endswith(f".{path.lower()}")]
    # What a model suggested is no person's answer, and is taken only when it is asked for.
    found = [inner for inner in found if not inner.startswith(("suggestions.", "predictions."))]
    depth = min((inner.count(".") for inner in found), default=0)
    return [inner for inner in found if inner.count(".") == depth]


def text_columns(table: Table, names: Sequence[str], never: Collection[str] = ()) -> list[str]:
    """The columns that the user named, or else the evident one, which is none of `never`."""
    if names:
        return [find_column(table, name, "column") for name in names]
    if table.text_columns:
        notify(
            f"Reading the texts from {listed(table.text_columns)}.",
            Advice("Choose with ", Option("column"), "."),
        )
        return list(table.text_columns)
    columns = [column for column in table.columns if column not in never]
    if not columns:
        raise InputError(f"{table.path} has no column of texts: only {listed(table.columns)}.")
    found = shortlist(table, columns)
    found = [each for each in found if each.name not in never] or found
    likely = [each.name for each in choose_likeliest(found)]
    if len(likely) == 1:
        _announce_column(table, likely[0], found)
        return likely
    tie = f" {offer_columns(table, likely, 5)} are as likely." if found[0].words else ""
    likely.sort(key=lambda name: columns.index(name) if name in columns else -1)
    raise InputError(
        f"It is not evident which column of {table.path} holds the texts.{tie}",
        _advise_one_of(table, dict.fromkeys([*likely, *columns]), "column"),
    )


def _advise_one_of(table: Table, columns: Iterable[str], option: str) -> Advice:
    return Advice("Give ", Option(option), f" one of: {offer_columns(table, columns)}.")


def _announce_column(table: Table, name: str, found: list[Candidate]) -> None:
    chosen = f"Reading the texts from the column {offer_columns(table, [name])}."
    if table.columns != [name]:
        others = [x.name for x in found if x.is_prose and x.name != name and not x.is_closed]
        such = f", such as {offer_columns(table, others[:2])}," if others else ""
        notify(chosen, Advice(f"Choose another{such} with ", Option("column"), "."))
    elif not table.has_header:
        notify(
            f"{table.path} seems to have no header, so its first line is read as a text.",
            Advice("If it is a header, give ", Option("header_row", 1), "."),
        )
    elif name.strip().lower() not in TEXT_HEADINGS:
        hint = Advice("If that is a text, and no heading, give ", Option("header_row", 0), ".")
        notify(chosen, hint if table.header_row else "")


def find_fitted_columns(table: Table, names: Sequence[str]) -> list[str]:
    """The columns that a model was fitted on. Another is taken only if no other could be meant."""
    found = [match_columns(table, name) or _match_paths(table, name) for name in names]
    if all(len(matches) == 1 for matches in found):
        return [matches[0] for matches in found]
    if table.text_columns:
        return text_columns(table, ())

    missing = [name for name, matches in zip(names, found, strict=True) if len(matches) != 1]
    lack = f"The model was fitted on {listed(names)}, and {table.path} has no {listed(missing)}."
    likely = [x.name for x in choose_likeliest(shortlist(table, table.columns))]
    every = list_candidates(table, table.columns)
    prose = [x.name for x in every if x.is_prose and not x.is_closed]
    possible = list(dict.fromkeys([*likely, *prose]))
    if len(possible) > 1 or len(missing) < len(names):
        offered = offer_columns(table, dict.fromkeys([*possible, *table.columns]))
        raise InputError(lack, Advice("Give ", Option("column"), f" one or more of: {offered}."))
    if len(table.columns) == 1:
        return text_columns(table, ())
    notify(
        f"{lack} Reading the texts from {offer_columns(table, possible)}.",
        Advice("Choose another with ", Option("column"), "."),
    )
    return possible


def likeliest_column(table: Table, columns: Sequence[str]) -> str:
    """The evident one or, failing that, the wordiest."""
    return choose_likeliest(shortlist(table, columns))[0].name


def text_of(row: Row, columns: Sequence[str]) -> str:
    """A row's text, with several columns joined in the order given."""
    if len(columns) == 1:
        return as_string(cell_of(row, columns[0]))
    return CELL_BREAK.join(filter(None, (as_string(cell_of(row, column)) for column in columns)))


def with_texts(table: Table, columns: Sequence[str]) -> Iterator[tuple[Row, str]]:
    for number, row in enumerate(table.rows(), 1):
        try:
            yield row, text_of(row, columns)
        except InputError as error:
            raise InputError(f"{table.path}, row {number}: ", error) from error


def read_texts(table: Table, columns: Sequence[str]) -> Iterator[str]:
    return (text for _, text in with_texts(table, columns))
