"""`suggest` on a file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sortal._estimators.suggest import Codebook, suggest
from sortal._io.files import replacing
from sortal._io.tables import Table, read_texts, text_columns
from sortal._text.labels import Label
from sortal._workflows.analysis.conditions import Where, filter_table, parse_conditions
from sortal._workflows.inputs import InputFile
from sortal._workflows.label_files import check_new_labels_file, encode_labels
from sortal._workflows.provenance import find_provenance

__all__ = ["Codebook", "format_share", "suggest_for_file"]

# The column of a sorted file's labels, or of their groups.
_PREDICTED = re.compile(r"(?P<prefix>.*)predicted(_group)?")


def suggest_for_file(
    source: InputFile, known: Sequence[Label], where: Where, output: Path | None, **options: Any
) -> tuple[Codebook, bytes]:
    """The codebook, and the labels file that it makes, which is written if there is an `output`."""
    if output:
        check_new_labels_file(output, input=source.path)
    table = source.table()
    inside, sorted_columns = _find_parent(table, where)
    columns = text_columns(table, source.columns or sorted_columns)
    texts = read_texts(filter_table(table, where), columns)
    codebook = suggest(texts, known, inside=inside, **options)

    comments = [f"{format_share(codebook.shares[label.name])} of the rows" for label in codebook]
    data = encode_labels(codebook, output, comments)
    if output and codebook:
        with replacing(output) as file:
            file.write(data)
    return codebook, data


def format_share(share: float) -> str:
    """A rare theme is not rounded to nothing."""
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def _find_parent(table: Table, where: Where) -> tuple[Label | None, Sequence[str]]:
    """The label in `predicted=LABEL`, and the columns of text that it was given for, if known."""
    for condition in parse_conditions(table, where):
        match = _PREDICTED.fullmatch(condition.column)
        if not match:
            continue
        record = find_provenance(table).get(match["prefix"])
        columns = record.text_columns if record else ()
        if condition.operator != "=" or not condition.value:
            return None, columns
        labels = record.labels if record else ()
        described = (x for x in labels if x.name.casefold() == condition.value.casefold())
        return next(described, Label(condition.value)), columns
    return None, ()
