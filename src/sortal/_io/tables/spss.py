"""SPSS's .sav files, through the `spss` extra."""

from collections.abc import Iterator
from typing import Any

from sortal._io.messages import Advice, InputError, Option, needing
from sortal._io.tables.cells import without_needless_point
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Heading, Row, Table, check_width

SIGNATURE = b"$FL2@(#)"
_MAX_BYTES = 1_000_000_000
_MAX_CELLS = 50_000_000  # it is held whole, at about 40 bytes a number


def read_spss(source: Source) -> Table:
    """A variable's label is another name of its column, and a value's label is its cell."""
    too_large = InputError(
        f"{source.path} is past the limit of 1 GB or {_MAX_CELLS:,} cells. Save it as .csv."
    )
    if source.size() > _MAX_BYTES:
        raise too_large
    _, about = _read(source, metadataonly=True)
    check_width(about.number_columns, source.path)
    most_rows = _MAX_CELLS // max(1, about.number_columns)
    if (about.number_rows or 0) > most_rows:
        raise too_large
    # A file need not say how many rows it has.
    variables, about = _read(source, row_limit=0 if about.number_rows else most_rows + 1)
    if about.number_rows > most_rows:
        raise too_large

    columns = {}
    headings = {}
    for name, label in about.column_names_to_labels.items():
        labels = about.variable_value_labels.get(name, {})
        columns[name] = _label_values(variables[name], labels, about.missing_ranges.get(name, []))
        headings[name] = Heading((name,), (label,) if label else ())

    def rows() -> Iterator[Row]:
        for cells in zip(*columns.values(), strict=True):
            yield dict(zip(columns, cells, strict=True))

    return Table(source.path, list(columns), rows, ".csv", needs_bom=True, headings=headings)


def _read(source: Source, **options: Any) -> tuple[Any, Any]:
    with needing("spss", "An SPSS file"):
        import pyreadstat
    try:
        with source.open() as file:
            variables, about = pyreadstat.read_sav(
                file, output_format="dict", user_missing=True, encoding=source.encoding, **options
            )
    except MemoryError:
        raise
    except Exception as error:  # whatever a broken file causes
        raise InputError(
            f"{source.path} cannot be read as an SPSS file ({error!s:.200}).",
            Advice(
                "Save it again without a password, or name its encoding with ",
                Option("encoding"),
                ".",
            ),
        ) from error
    return variables, about


def _label_values(values: list[Any], labels: dict[Any, str], missing: list[Any]) -> list[Any]:
    """A scale with labels only at its ends stays a column of numbers, in which -99 is blank."""

    def is_missing(value: object) -> bool:
        return isinstance(value, float) and any(x["lo"] <= value <= x["hi"] for x in missing)

    distinct = set(values) - {None, ""}
    unlabelled = [value for value in distinct if value not in labels and not is_missing(value)]
    is_scale = len(unlabelled) > 1 and all(isinstance(value, float) for value in unlabelled)
    cells = {}
    for value in distinct:
        if value in labels and not is_scale:
            cells[value] = labels[value]
        elif not is_missing(value):
            cells[value] = without_needless_point(value)
    return [cells.get(value) for value in values]
