"""The commands that read predictions: `sample`, `evaluate`, `count` and `report`."""

import sys
from dataclasses import replace
from pathlib import Path

from sortal._apps.command.analysis_flags import Coding
from sortal._apps.command.flags import Machine
from sortal._apps.command.reading import Reading
from sortal._apps.command.terminal import say, show_table
from sortal._apps.report import page as report_page
from sortal._engines.embedder import Embedder
from sortal._io.files import replacing
from sortal._io.messages import InputError, check_whole_number, counted, listed, notify
from sortal._io.tables import output_format, piped_format, read_table, save_rows, write_rows
from sortal._io.tables.cells import as_cell
from sortal._model import Model
from sortal._model.store import load_model
from sortal._text.labels import gather
from sortal._workflows.analysis import counting, sampling
from sortal._workflows.analysis.findings import evident_periods, look_at
from sortal._workflows.analysis.sorted_file import SortedFile, read_predictions
from sortal._workflows.analysis.truths import Checked, from_audit, from_gold
from sortal._workflows.destinations import SAMPLE_COLUMNS, check_output
from sortal._workflows.options import open_embedder


def _open(coding: Coding, reading: Reading) -> tuple[SortedFile, Model | None]:
    if coding.model and coding.labels:
        raise InputError("Give --model or --labels, not both.")
    table = reading.of(coding.predictions).table(f"{coding.prefix}predicted")
    model = load_model(coding.model) if coding.model else None
    known = model.labels if model else gather(coding.labels) if coding.labels else []
    multi_label = model.rule.multi_label if model else None
    return read_predictions(table, coding.prefix, known, multi_label, reading.column or []), model


def _embedder(model: Model | None, machine: Machine) -> Embedder:
    return open_embedder(machine.options(), model.encoder if model else None)


def _audited(predictions: SortedFile, path: Path) -> Checked:
    return from_audit(predictions, read_table(path, expected=SAMPLE_COLUMNS))


def _check_output(output: Path, coding: Coding, audit: Path | None = None) -> None:
    check_output(output, input=coding.predictions, labels_file=coding.labels, audit=audit)


def sample(
    coding: Coding,
    reading: Reading,
    machine: Machine,
    output: Path,
    number: int,
    to_teach: bool,
    seed: int,
) -> None:
    check_whole_number(number, "-n", 1)
    check_whole_number(seed, "--seed", 0)
    output_format(output)
    _check_output(output, coding)
    predictions, model = _open(coding, reading)
    if to_teach:
        picks = sampling.to_teach(predictions, model, _embedder(model, machine), number, seed)
    else:
        picks = sampling.at_random(predictions, number, seed)
    if renamed := [new for old, new in sampling.sample_columns(predictions).items() if old != new]:
        notify(f"The sample needs some columns' names for itself, so it has {listed(renamed)}.")
    table = sampling.as_sample(predictions, picks, is_random=not to_teach)
    save_rows(output, table.columns, table.rows(), table)
    tags = ' (tags joined with |, or "none")' if predictions.multi_label else ""
    then = "`sortal teach`" if to_teach else "`sortal evaluate` or `sortal count` as --audit"
    say(f"Wrote {counted(len(picks), 'row')} to {output}.")
    say(f"Fill in its gold column{tags}, then give it to {then}.")


def checked_rows(coding: Coding, reading: Reading, gold: str | None, audit: Path | None) -> Checked:
    if (gold is None) == (audit is None):
        raise InputError("Give either --gold COLUMN, or --audit SAMPLE from `sortal sample`.")
    predictions, _ = _open(coding, reading)
    return _audited(predictions, audit) if audit else from_gold(predictions, gold or "")


def count(
    coding: Coding,
    reading: Reading,
    by: str | None,
    date_order: str | None,
    audit: Path | None,
    output: Path | None,
) -> None:
    if output:
        output_format(output)
        _check_output(output, coding, audit)
    predictions, _ = _open(coding, reading)
    parts = counting.split(predictions, by, date_order) if by else None
    rows = counting.count(predictions, _audited(predictions, audit) if audit else None, parts)
    columns, like = list(rows[0]), replace(predictions.table, types={})
    if output:
        save_rows(output, columns, rows, like)
        say(f"Wrote {counted(len(rows), 'count')} to {output}.")
    elif sys.stdout.isatty():
        align = "".join("l" if isinstance(cell, str) else "r" for cell in rows[0].values())
        show_table(sys.stdout, columns, [[*map(_shown, row.values())] for row in rows], align)
    else:
        write_rows(sys.stdout.buffer, piped_format(like), columns, rows, like)


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.1%}"
    return f"{cell:,}" if isinstance(cell, int) else as_cell(cell)


def report(
    coding: Coding,
    reading: Reading,
    machine: Machine,
    output: Path,
    gold: str | None,
    audit: Path | None,
    by: str | None,
    date_order: str | None,
    with_texts: bool,
) -> None:
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {output}: the name must end in .html.")
    check_output(output)
    predictions, model = _open(coding, reading)
    audited = _audited(predictions, audit) if audit else None
    scored = from_gold(predictions, gold) if gold else None
    periods = (
        counting.split(predictions, by, date_order)
        if by
        else evident_periods(predictions, date_order)
    )
    findings = look_at(predictions, model, _embedder(model, machine))
    page = report_page.report(
        predictions, findings, audit=audited, gold=scored, periods=periods, with_texts=with_texts
    )
    with replacing(output) as file:
        file.write(page.encode(errors="replace"))
    say(f"Wrote the report to {output}.")
