"""`predict` on JSON Lines from a pipe: each line is answered as it comes, with no end needed."""

import io
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

from sortal._engines.teachers import Allowance, TeacherFailed
from sortal._estimators.loading import load
from sortal._estimators.question import QuestionSet, find_columns, with_columns
from sortal._estimators.questions import as_question_set
from sortal._io.messages import Advice, InputError, Option, collecting_notices, listed, notify
from sortal._io.tables import Row, Table
from sortal._io.tables.cells import as_json
from sortal._io.tables.columns import text_of
from sortal._io.tables.evident import TEXT_HEADINGS
from sortal._io.tables.jsons import parse_line, read_json
from sortal._io.tables.sources import STANDARD_INPUT, Source
from sortal._io.tables.table import keys_of
from sortal._model.predictor import Batch, Chunk, Predictor, batches_of, predict_chunks
from sortal._workflows.inputs import InputFile
from sortal._workflows.pipe_reader import NAME, LineReader
from sortal._workflows.sorting import Output
from sortal._workflows.sorting.files import plan_columns
from sortal._workflows.sorting.job import Coding
from sortal._workflows.standby_teacher import USUAL_TOTAL_BUDGET, StandbyTeacher


def follow(
    model: Path, source: InputFile, output: Output, options: dict[str, Any], log: Path | None
) -> int | None:
    """Returns how many rows it answered, or None if the input is to be read whole instead.

    `options` are those of `sortal.load`.
    """
    if not _can_follow(source, output):
        return None
    pipe = cast(io.BufferedReader, sys.stdin.buffer)
    if not pipe.peek(1).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return None
    if _needs_every_row(options):
        notify(
            "The teacher's rows are chosen from the whole input, so none is written until it ends."
        )
        return None

    budget = options.get("budget")
    advice = Advice("Raise ", Option("budget"), ".")
    allowance = Allowance(USUAL_TOTAL_BUDGET if budget is None else budget, advice)
    teacher = StandbyTeacher(options, allowance, log)
    loaded = load(model, **teacher.options)

    reader = LineReader(pipe)
    lines = reader.read_lines()
    if not _is_a_record(lines, source):
        reader.put_back(lines)
        return None
    batches = _parse(chain([lines], iter(reader.read_lines, [])))
    first = next(batches)
    table = Table(NAME, keys_of(first, NAME), partial(iter, first), ".jsonl")
    codings = _plan(as_question_set(loaded), table, source, output)
    return _answer(chain([first], batches), codings, teacher, output.stream or sys.stdout.buffer)


def _can_follow(source: InputFile, output: Output) -> bool:
    is_plain = source == InputFile(STANDARD_INPUT, source.columns)
    if not is_plain or output.path or output.keep_layout:
        return False
    return not (sys.stdin.isatty() or sys.stdin.seekable())


def _needs_every_row(options: dict[str, Any]) -> bool:
    """A promise is about all the rows, and only an endpoint's calls can be counted as they go."""
    has_judges_budget = options.get("teacher") == "local" and "budget" in options
    return "agreement" in options or has_judges_budget


def _is_a_record(lines: list[bytes], source: InputFile) -> bool:
    """Whether the first line is one row, and not a document that holds the rows, or its start."""
    first = next(filter(bytes.strip, lines), b"")
    headings = {*TEXT_HEADINGS, *map(str.lower, source.columns)}
    try:
        with collecting_notices():
            record = parse_line(first.decode("utf-8-sig"), "")
            table = read_json(Source(NAME, partial(io.BytesIO, first), "", headings=headings))
    except (InputError, UnicodeError):
        return False
    return list(table.rows()) == [record]


def _parse(batches: Iterable[list[bytes]]) -> Iterator[list[Row]]:
    """The rows before a broken line are given before its error."""
    number = 0
    for lines in batches:
        rows = []
        try:
            for line in lines:
                number += 1
                if line.strip():
                    rows.append(_parse_line(line, f"{NAME}, line {number}"))
        except InputError:
            yield rows
            raise
        yield rows


def _parse_line(line: bytes, place: str) -> Row:
    try:
        return parse_line(line.decode("utf-8-sig"), place)
    except UnicodeError:
        advice = Advice("Mend it, or give ", Option("encoding"), ".")
        raise InputError(f"{place}: not valid UTF-8.", advice) from None


def _plan(questions: QuestionSet, table: Table, source: InputFile, output: Output) -> list[Coding]:
    """The columns of text are settled by the first lines."""
    questions = with_columns(questions, source.columns)
    found = find_columns(questions, table)
    return [
        Coding(question.estimator, columns, plan_columns(name, question, output))
        for (name, question), columns in zip(questions.items(), found, strict=True)
    ]


def _answer(
    batches: Iterable[list[Row]], codings: list[Coding], teacher: StandbyTeacher, out: BinaryIO
) -> int:
    names = [name for coding in codings for name in coding.added.names]
    predictors: list[Predictor] = []
    for coding in codings:
        predictor = coding.estimator.predictor(predictors[0].embedder if predictors else None)
        predictor.predictions([])  # which gives its verdict now, since the input may never end
        predictors.append(replace(predictor, explain=coding.added.explain))

    def refer(coding: Coding, alone: Predictor, texts: list[str]) -> Predictor:
        found = teacher.try_with(partial(coding.estimator.predictor_for, texts, alone.embedder))
        if teacher.failure and not teacher.has_worked:
            raise TeacherFailed(teacher.failure)
        return replace(found or alone, explain=alone.explain)

    def work(chunks: Iterable[Chunk]) -> Iterator[tuple[Any, list[Batch]]]:
        for rows, cells in chunks:
            yield rows, batches_of(list(map(refer, codings, predictors, cells)), cells)

    chunks = (
        (rows, [[text_of(row, coding.text_columns) for row in rows] for coding in codings])
        for rows in batches
        if rows
    )
    count = 0
    for rows, done in predict_chunks(predictors, chunks, None, work):
        clashes = [name for name in names if any(name in row for row in rows)]
        if clashes:
            advice = Advice("Give a ", Option("prefix"), ".")
            raise InputError(f"{NAME} already has {listed(clashes)}.", advice)
        columns = []
        for coding, batch in zip(codings, done, strict=True):
            columns += coding.added.columns(batch)
        for row, cells in zip(rows, zip(*columns, strict=True), strict=True):
            line = as_json(row | dict(zip(names, cells, strict=True))) + "\n"
            out.write(line.encode(errors="backslashreplace"))
        out.flush()
        count += len(rows)
    return count
