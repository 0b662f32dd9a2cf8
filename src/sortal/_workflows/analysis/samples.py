"""Drawing rows for a person to label: at random for an audit, or those most worth teaching."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sortal._estimators.row_choice import texts_to_teach
from sortal._io.messages import Advice, InputError, Option, listed, notify
from sortal._io.tables import Row, save_rows
from sortal._io.tables.cells import join_list
from sortal._methods.selection import MOST_CANDIDATES, worth_teaching
from sortal._text.labels.gold import NO_TAGS
from sortal._workflows.analysis.conditions import Condition, Mask
from sortal._workflows.analysis.earlier_audits import measure_raw_shares
from sortal._workflows.analysis.figures import Figures
from sortal._workflows.analysis.passages import (
    draw_rows,
    drop_repeats,
    open_files_embedder,
    read_passages,
)
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.destinations import DRAWN_WHERE, GOLD, PICKED, ROW, SAMPLE_COLUMNS
from sortal._workflows.ledger import Ledger
from sortal._workflows.options import Machine
from sortal._workflows.provenance import Provenance, Record, save_with_record

_UNTAGGED = 0.6  # the confidence that stands for a row with no tags: a little doubtful


class Sample(Figures):
    """Rows with no answers, which would sway whoever checks them, and a blank for the truth."""

    gold_columns: Sequence[str] = ()
    has_tags = False
    is_search = False
    record: Record | None = None  # what the model said of its rows, for later files

    def save(self, path: Path) -> None:
        if self.record is None:
            save_rows(path, self.columns, self.lines, self.like)
        else:
            save_with_record(path, self.columns, self.lines, self.like, self.record.to_text)


def name_in_sample(column: str) -> str:
    """A sample has columns of its own, which the input's make way for."""
    return f"{column} (input)" if column.strip().lower() in SAMPLE_COLUMNS else column


def draw_audit(
    files: Sequence[SortedFile], kept: Mask, conditions: Sequence[Condition], count: int, seed: int
) -> Sample:
    """From the `kept` rows that have a text for any of these questions."""
    eligible = kept & np.any([file.has_text for file in files], axis=0)
    if not eligible.any():
        raise InputError(f"No row of {files[0].table.path} has a text to check.")
    picks = draw_rows(eligible, count, seed)
    # The condition is in a column, since a figure would be wrong if it were ever lost.
    notes = {DRAWN_WHERE: join_list(map(str, conditions))} if conditions else {}
    sample = _as_sample(files, picks, notes)
    questions = {
        file.prefix: _record_answers(file, file.provenance, picks, kept, conditions)
        for file in files
        if file.provenance and file.text_columns
    }
    sample.record = Record(questions) if questions else None
    return sample


def draw_lessons(file: SortedFile, kept: Mask, count: int, seed: int, machine: Machine) -> Sample:
    """Without the model, the choice rests on the file's confidence and not on all the scores."""
    if file.is_search and f"{file.prefix}rank" in file.table.columns:
        return _as_sample([file], _choose_likeliest(file, kept, count), {PICKED: "to teach"})
    if not file.text_columns and len(file.input_columns) > 1:
        notify(
            f"Choosing by the texts in {listed(file.identifying_columns)}.",
            Advice("If another column was sorted, give ", Option("column"), "."),
        )
    found = drop_repeats(read_passages(file.only(kept), MOST_CANDIDATES, seed))
    texts = [passage.text for passage in found]
    picks = []
    if found and file.model:
        picks = texts_to_teach(file.model, texts, open_files_embedder(file, texts, machine), count)
    elif found:
        confidence = np.array([min(passage.confidence, default=_UNTAGGED) for passage in found])
        vectors = open_files_embedder(file, texts, machine).hold(texts).vectors
        picks = worth_teaching(vectors, confidence, vectors[:0], count).tolist()
    if not picks:
        raise InputError(f"{file.table.path} has no text that is left to teach.")
    rows = np.flatnonzero(kept)
    return _as_sample([file], [int(rows[found[at].row]) for at in picks], {PICKED: "to teach"})


def _choose_likeliest(file: SortedFile, kept: Mask, count: int) -> list[int]:
    """Of a search, the best-ranked distinct texts that nobody has answered for."""
    ranked: dict[str, tuple[list[float], int]] = {}
    for at, row in enumerate(file.table.rows()):
        if kept[at] and at not in file.settled and row.get(f"{file.prefix}decided_by") == "model":
            ranked.setdefault(file.read_text(row), (file.read_confidence(row, "rank"), at))
    if not ranked:
        raise InputError(f"{file.table.path} has no text that is left to teach.")
    return [at for _, at in sorted(ranked.values())[:count]]


def _as_sample(files: Sequence[SortedFile], picks: Sequence[int], notes: Row) -> Sample:
    """One question gets the column `gold`, and each of several gets one with its prefix."""
    table = files[0].table
    kept = [name for name in table.columns if all(name in file.input_columns for file in files)]
    names = {old: name_in_sample(old) for old in kept}
    renamed = [new for old, new in names.items() if new != old]
    if renamed:
        notify(f"The sample needs some columns' names for itself, so it has {listed(renamed)}.")

    choices = {}
    for file in files:
        column = file.prefix + GOLD if len(files) > 1 else GOLD
        if column in names.values():
            raise InputError(
                f"{table.path} has a column {column!r} already.",
                Advice("Give one ", Option("prefix"), "."),
            )
        choices[column] = ["yes", "no"] if file.is_search else sorted(file.keys)
        if file.multi_label:
            choices[column].append(NO_TAGS)

    ending = dict.fromkeys(choices) | notes
    wanted = set(picks)
    found = {
        at: {ROW: at + 1, **{new: row.get(old) for old, new in names.items()}, **ending}
        for at, row in enumerate(table.rows())
        if at in wanted
    }
    sample = Sample([found[at] for at in picks], replace(table, choices=choices))
    sample.gold_columns = list(choices)
    sample.is_search = any(file.is_search for file in files)
    sample.has_tags = any(file.multi_label for file in files)
    return sample


def _record_answers(
    file: SortedFile,
    provenance: Provenance,
    picks: Sequence[int],
    kept: Mask,
    conditions: Sequence[Condition],
) -> Provenance:
    ledger = Ledger()
    wanted = set(picks)
    for at, row in enumerate(file.table.rows()):
        if at in wanted:
            own = file.settled.get(at, file.given[at])
            labels = [file.keys[label] for label in own or ()]
            ledger.add([file.read_text(row)], [(labels, [], "person" if own is None else "model")])
    shares = dict(zip(file.keys, measure_raw_shares(file, kept).tolist(), strict=True))
    return replace(provenance, ledger=ledger, shares=shares, conditions=list(map(str, conditions)))
