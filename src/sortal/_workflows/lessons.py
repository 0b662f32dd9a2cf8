"""`teach`, `forget` and `relabel` on files.

Each holds its destination from loading to saving, so that of two runs on one model the second
waits, and builds on the first.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sortal._estimators.given_answers import read_lessons
from sortal._estimators.loading import load, load_one
from sortal._estimators.questions import Questions
from sortal._io.files import check_folder_of
from sortal._io.locks import writing_alone
from sortal._io.messages import (
    Advice,
    InputError,
    Option,
    about,
    collecting_notices,
    counted,
    listed,
    notify,
)
from sortal._io.tables import output_format, read_texts, save_rows
from sortal._io.values import Rereadable
from sortal._model.question_sets import (
    check_is_one_model,
    check_set_destination,
    columns_of,
    is_set,
)
from sortal._model.store import check_model_destination
from sortal._text.labels import Label
from sortal._text.questions import subject
from sortal._workflows.answer_files import (
    DOUBT_COLUMNS,
    AnswerFile,
    Answers,
    Pupil,
    find_text_columns,
)
from sortal._workflows.destinations import GOLD, check_apart, check_output
from sortal._workflows.inputs import InputFile

# A row is written out as doubted if its answer is at least this likely to be wrong.
_LEAST_DOUBT = 0.5
_DECIMALS = 3


class Taught(NamedTuple):
    rows: int  # of this file
    lessons: int  # that the model now has
    source: str
    doubted: int


def teach(
    path: Path,
    labelled: InputFile,
    save: Path,
    options: dict[str, Any],
    *,
    gold: str | None = None,
    source: str | None = None,
    offered: Sequence[str] | None = None,
    doubts: Path | None = None,
) -> Taught:
    """With no `source`, Sortal's own log is a teacher's, and any other file a person's."""
    if doubts:
        _check_doubts_file(doubts, path, labelled, save)
    with _changing(path, save, options) as pupils:
        file = AnswerFile.open(labelled, gold, offered)
        source = source or ("teacher" if file.is_log else "person")
        rows = 0
        parts: list[Answers] = []
        for pupil in pupils:
            with _about(pupil, pupils):
                parts = file.read(pupil, is_alone=len(pupils) == 1)
                rows = max(rows, sum(_teach_part(pupil, part, source) for part in parts))
        if not rows:
            raise _nothing_to_teach(file, path, pupils, source)
        doubted = _save_doubts(pupils[0], file, parts, doubts) if doubts else 0
    return Taught(rows, _count_lessons(pupils), source, doubted)


def forget(
    path: Path,
    labelled: InputFile | None,
    save: Path,
    options: dict[str, Any],
    *,
    gold: str | None = None,
    source: str | None = None,
) -> tuple[int, int]:
    """Returns how many lessons went, and how many are left."""
    if not (labelled or source):
        raise InputError(
            "Say which lessons to forget: give the file that taught them, or ",
            Option("source"),
            ".",
        )
    with _changing(path, save, options) as pupils:
        before = _count_lessons(pupils)
        file = AnswerFile.open(labelled, gold) if labelled else None
        if file and file.is_log:
            source = source or "teacher"  # a person who has confirmed an answer since is heeded
        for pupil in pupils:
            with _about(pupil, pupils):
                if file is None:
                    pupil.estimator.forget(source=source)
                    continue
                for part in file.read(pupil, is_alone=len(pupils) == 1):
                    pupil.estimator.forget(part.texts, part.values, source=source)
        left = _count_lessons(pupils)
        if left == before:
            raise InputError(f"{path} has no such lessons, so nothing was saved.")
    return before - left, left


def relabel(
    path: Path,
    source: InputFile,
    labels: list[Label],
    save: Path,
    options: dict[str, Any],
    asking: dict[str, Any],
) -> None:
    """`asking` are an estimator's keywords for a teacher. A new teacher inherits no old limits."""
    check_is_one_model(path)
    with _changing(path, save, options) as (pupil,):
        if "teacher" in asking:
            asking = dict.fromkeys(["teacher_model", "budget", "agreement"]) | asking
        table = source.table()
        texts = Rereadable(partial(read_texts, table, find_text_columns(pupil, source, table)))
        pupil.estimator.set_params(**asking).relabel(labels, texts)


@contextmanager
def _changing(path: Path, save: Path, options: dict[str, Any]) -> Iterator[list[Pupil]]:
    """The model at `path`, or each of a set. They are saved at the end, unless that is an error."""
    check_folder_of(save)
    if not is_set(path):
        check_is_one_model(save)
        check_model_destination(save)
    with writing_alone(save, wait=True):
        if is_set(path):
            questions = load(path, **options)
            assert isinstance(questions, Questions)
            check_set_destination(save, {name: x.model_ for name, x in questions.items()})
            yield [Pupil(x, questions.columns[name], name) for name, x in questions.items()]
            questions.save(save)
        else:
            estimator = load_one(path, **options)
            question = path.resolve().name if is_set(path.resolve().parent) else None
            yield [Pupil(estimator, columns_of(path) or estimator.model_.columns, question)]
            estimator.save(save)


def _about(pupil: Pupil, pupils: list[Pupil]) -> AbstractContextManager[None]:
    return about(subject(pupil.question) if pupil.question and len(pupils) > 1 else "")


def _count_lessons(pupils: list[Pupil]) -> int:
    return sum(len(pupil.estimator.model_.lessons or ()) for pupil in pupils)


def _teach_part(pupil: Pupil, part: Answers, source: str) -> int:
    """Returns how many rows had a usable answer."""
    rule = pupil.estimator.model_.rule
    with collecting_notices():  # teaching gives them
        usable = len(read_lessons(rule, part.texts, part.values, source))
    if source == "person" and 0 < usable < len(part.values):
        blank = len(part.values) - usable
        notify(f"Skipped {counted(blank, 'row')} with no gold label.{rule.hint}")
    if usable:
        pupil.estimator.teach(part.texts, part.values, source=source, offered=part.offered)
    return usable


def _nothing_to_teach(file: AnswerFile, path: Path, pupils: list[Pupil], source: str) -> InputError:
    gold = file.gold or GOLD
    if len(pupils) > 1 and not file.is_log:
        wanted = listed(f"{pupil.question}_{gold}" for pupil in pupils)
        return InputError(
            f"{file.table.path} has no true labels under {wanted}. Fill those in, or teach one "
            f"question's model, such as {path / str(pupils[0].question)}."
        )
    if source == "teacher":
        names = listed(key for pupil in pupils for key in pupil.estimator.model_.keys)
        return InputError(f"No answer in {file.table.path} names one of the labels, {names}.")
    return InputError(
        f"The column {gold!r} of {file.table.path} is empty. Fill in the true labels."
    )


def _check_doubts_file(doubts: Path, model: Path, labelled: InputFile, save: Path) -> None:
    if is_set(model):
        raise InputError(
            Option("doubts"), f" is for one model. Give one question's folder inside {model}."
        )
    output_format(doubts)
    check_apart([("doubts", doubts), ("save", save)])
    check_output(doubts, "doubts", input=labelled.path)
    if doubts.exists():
        raise InputError(
            f"{doubts} exists, and may hold your edits.",
            Advice("Remove it, or change ", Option("doubts"), "."),
        )


def _save_doubts(pupil: Pupil, file: AnswerFile, parts: list[Answers], path: Path) -> int:
    """The file's most doubted rows, with a gold column for a person to fill in or correct."""
    answered = {at for part in parts for at, value in enumerate(part.values) if value is not None}
    doubted = [
        entry
        for entry in pupil.estimator.doubts(parts[0].texts)
        if entry["doubt"] >= _LEAST_DOUBT and entry["row"] in answered
    ]
    wanted = {entry["row"] for entry in doubted}
    originals = {at: row for at, row in enumerate(file.table.rows()) if at in wanted}
    rows = []
    for entry in doubted:
        added = {"suggested": entry["suggested"], "doubt": round(entry["doubt"], _DECIMALS)}
        row = originals[entry["row"]] | added
        rows.append(row | {GOLD: row.get(GOLD)})
    columns = list(dict.fromkeys([*file.table.columns, *DOUBT_COLUMNS, GOLD]))
    save_rows(path, columns, rows, file.table)
    return len(rows)
