"""Reading back the answers that `classify`, `tag`, `run` or `predict` wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from sortal._io.messages import Advice, InputError, Option, counted, listed, notify
from sortal._io.tables import Row, Table, find_column
from sortal._io.tables.cells import split_list
from sortal._model import Model
from sortal._model.lessons import digests
from sortal._text.cleaning import message
from sortal._text.labels import Label, keys
from sortal._text.labels.answers import Answers
from sortal._text.labels.gold import Spellings, as_name
from sortal._text.labels.label import has_catch_all_name
from sortal._text.texts import MAX_CHARACTERS, as_text
from sortal._workflows.analysis.searches import UNKNOWN_CRITERION
from sortal._workflows.analysis.sorted_file import SENTIMENTS, Given, SortedFile, identify_label
from sortal._workflows.ledger import digest_text
from sortal._workflows.provenance import Provenance
from sortal._workflows.sorting.columns import find_added, is_search

Written = tuple[tuple[str, str], ...] | None  # a row's labels, as names and groups

_UNMARKED = ("", "0", "0.0", "false")
# With no provenance, a column that fits the tags in fewer of the rows is the user's own.
_LEAST_IN_STEP = 0.9
_TYPED_FORMATS = (".json", ".jsonl", ".parquet")  # in which tags are always lists


def read_answers(
    table: Table,
    prefix: str = "",
    *,
    columns: Sequence[str] = (),
    known: Sequence[Label] = (),
    provenance: Provenance | None = None,
    model: Model | None = None,
    is_unchanged: bool = False,
) -> SortedFile:
    """`known` are the labels, if the user gave them. `is_unchanged` since it was written."""
    if f"{prefix}predicted" not in table.columns:
        raise InputError(
            f"{table.path} has no column {prefix + 'predicted'!r}.",
            Advice(
                "Give a file that classify, tag or predict wrote, with the same ",
                Option("prefix"),
                f". Its columns are {listed(table.columns)}.",
            ),
        )
    columns = [find_column(table, name, "column") for name in columns]
    file = SortedFile(table, prefix, False, [], [], columns, provenance, model)
    multi_label = provenance.multi_label if provenance else _holds_tags(file)

    # Most rows repeat an earlier row's answer, so each distinct one is looked up once.
    distinct: dict[Written, int] = {}
    numbers = []
    for written in _read_cells(table, prefix, multi_label):
        numbers.append(distinct.setdefault(written, len(distinct)))
    pairs = {pair for written in distinct for pair in written or ()}
    labels, position = _find_labels(file, pairs, known)
    answers: list[Given] = []
    for written in distinct:
        if written is None:
            answers.append(None)
        else:
            answers.append(tuple(dict.fromkeys(position[pair] for pair in written)))
    given = [answers[number] for number in numbers]

    file = replace(file, multi_label=multi_label, labels=labels, given=given)
    file = replace(file, sentiments=_read_sentiments(file))
    _notify_of_edited_marks(file)
    return replace(file, settled=_find_settled(file, is_unchanged))


def _holds_tags(file: SortedFile) -> bool:
    """In CSV one tag looks like a label, but only a tagger leaves a real text with nothing."""
    predicted = f"{file.prefix}predicted"
    confidence = f"{file.prefix}confidence"
    is_rated = confidence in file.table.columns
    reads_gaps = is_rated and file.table.format not in _TYPED_FORMATS
    non_answers = Answers([])
    for row in file.table.rows():
        cell = row.get(predicted)
        if isinstance(cell, list) or "|" in as_name(row.get(confidence) if is_rated else cell):
            return True
        if reads_gaps and not as_name(cell) and not as_name(row.get(confidence)):
            text = as_text(message(file.read_text(row), MAX_CHARACTERS))
            if text and non_answers.of(text) is None:
                return True
    return False


def _read_cells(table: Table, prefix: str, multi_label: bool) -> Iterator[Written]:
    for number, row in enumerate(table.rows(), 1):
        cell = row.get(f"{prefix}predicted")
        groups = row.get(f"{prefix}predicted_group")
        if isinstance(cell, dict) or (isinstance(cell, list) and not multi_label):
            raise InputError(f"{table.path}, row {number}: {cell!r:.60} is not a label.")
        if multi_label:
            names = _split(cell)
            pairs = zip_longest(names, _split(groups)[: len(names)], fillvalue="")
            yield tuple(pair for pair in pairs if pair[0])
        elif as_name(cell):
            yield ((as_name(cell), as_name(groups)),)
        elif as_name(row.get(f"{prefix}confidence")):
            yield ()
        else:
            yield None


def _split(cell: object) -> list[str]:
    if isinstance(cell, list):
        return [as_name(item) for item in cell]
    text = as_name(cell)
    return [item.strip() for item in split_list(text)] if text else []


def _find_labels(
    file: SortedFile, written: set[tuple[str, str]], known: Sequence[Label]
) -> tuple[list[Label], dict[tuple[str, str], int]]:
    """The labels, and the position of each that is written in the file."""
    labels = list(known or (file.provenance.labels if file.provenance else ()))
    if not labels and is_search(file.table.columns, file.prefix):
        labels = list(UNKNOWN_CRITERION)
    position = {identify_label(label): at for at, label in enumerate(labels)}
    spellings = Spellings(labels)
    for name, group in sorted(written - position.keys()):
        found = spellings.find(name)  # a person may type another case, and leave the group
        if found is None and known:
            raise InputError(
                f"{file.table.path} has the label {name!r}, which is not among "
                f"{listed(keys(known))}. Give the model or labels that it was made with."
            )
        if found is None:
            found = len(labels)
            labels.append(Label(name, group=group, other=has_catch_all_name(name)))
        position[name, group] = found

    if not known and not file.provenance:  # these columns name the labels that no row got
        for column in find_added(file.table.columns, file.prefix):
            kind, _, key = column.removeprefix(file.prefix).partition(":")
            if kind in ("score", "tag") and key not in keys(labels):
                labels.append(Label(key))
    return labels, position


def _read_sentiments(file: SortedFile) -> list[tuple[str, ...]] | None:
    column = f"{file.prefix}sentiment"
    recorded = file.provenance.added if file.provenance else ()
    if not file.multi_label or column not in file.table.columns:
        return None
    if recorded and "sentiment" not in recorded:
        return None
    if not recorded and column not in find_added(file.table.columns, file.prefix):
        return None

    sentiments = []
    in_step = 0
    for row, given in zip(file.table.rows(), file.given, strict=True):
        cell = _split(row.get(column))
        tags = len(given or ())
        if len(cell) == tags and {*cell} <= {*SENTIMENTS, ""}:
            sentiments.append(tuple(cell))
            in_step += 1
        else:  # its tags were edited, so nothing says which has which
            sentiments.append(("",) * tags)
    return sentiments if recorded or in_step >= _LEAST_IN_STEP * len(file) else None


def _find_settled(file: SortedFile, is_unchanged: bool) -> dict[int, Given]:
    """The rows that were taught to the model, and those whose answer was changed by hand."""
    ledger = file.provenance and file.provenance.ledger
    lessons = file.model.lessons if file.model and file.text_columns and not ledger else None
    decided_by = f"{file.prefix}decided_by"
    if not ledger and not lessons and decided_by not in file.table.columns:
        return {}

    def is_lesson(row: Row) -> bool:
        text = file.model and lessons and file.model.prepare(file.read_text(row))
        return bool(text and lessons and lessons.settled_by_people(digests([text]))[0])

    position = {key: at for at, key in enumerate(file.keys)}
    settled: dict[int, Given] = {}
    for at, (row, given) in enumerate(zip(file.table.rows(), file.given, strict=True)):
        entry = ledger.entries.get(digest_text(file.read_text(row))) if ledger else None
        if row.get(decided_by) == "person" or (entry and entry.is_taught) or is_lesson(row):
            settled[at] = None
        elif entry and not is_unchanged and all(key in position for key in entry.labels):
            own = tuple(position[key] for key in entry.labels)
            if set(own) != set(given or ()):
                settled[at] = own
    return settled


def _notify_of_edited_marks(file: SortedFile) -> None:
    """`wide` writes each answer twice, and nothing says which of the two a person has changed."""
    columns = {f"{file.prefix}tag:{key}": at for at, key in enumerate(file.keys)}
    columns = {name: at for name, at in columns.items() if name in file.table.columns}
    if not columns:
        return
    edited = [
        number
        for number, (row, given) in enumerate(zip(file.table.rows(), file.given, strict=True), 1)
        if any(
            (as_name(row.get(name)).lower() not in _UNMARKED) != (at in (given or ()))
            for name, at in columns.items()
        )
    ]
    if edited:
        notify(
            f"In {counted(len(edited), 'row')} (the first is row {edited[0]:,}), the 0/1 "
            f"{file.prefix}tag: columns disagree with {file.prefix + 'predicted'!r}. The 0/1 "
            f"columns are ignored, so make any correction in {file.prefix + 'predicted'!r}."
        )
