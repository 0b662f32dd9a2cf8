"""Reading a file that `find` wrote as any other, in which each row has one of two labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sortal._io.messages import InputError
from sortal._io.tables import Row, Table
from sortal._model.matches import NO, YES
from sortal._text.labels import Label
from sortal._text.labels.gold import as_name

# Where nothing says what the criterion was.
UNKNOWN_CRITERION = (Label("match"), Label("no match", other=True))


def with_predicted(table: Table, prefix: str, labels: Sequence[Label]) -> Table:
    """With a `predicted` column, which is worked out from `match` as each row is read."""
    labels = labels or UNKNOWN_CRITERION

    def read_rows() -> Iterator[Row]:
        for number, row in enumerate(table.rows(), 1):
            cell = row.get(f"{prefix}match")
            label = spell_answer(cell, labels)
            if label not in (labels[0].name, labels[1].name) and as_name(cell):
                raise InputError(f"{table.path}, row {number}: {cell!r:.60} is not true or false.")
            is_empty = label != labels[0].name and not as_name(row.get(f"{prefix}decided_by"))
            yield row | {f"{prefix}predicted": None if is_empty else label}

    return replace(table, columns=[*table.columns, f"{prefix}predicted"], rows=read_rows)


def spell_answer(cell: object, labels: Sequence[Label]) -> object:
    """A yes or a no, as the name of its label. Anything else is left as it is."""
    criterion, rest = sorted(labels, key=lambda label: bool(label.other))
    word = as_name(cell).casefold()
    if word in YES:
        return criterion.name
    return rest.name if word in NO else cell
