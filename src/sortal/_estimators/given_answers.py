"""Lessons from answers that a user hands over: a person's, or a log of a teacher's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sortal._engines.teachers import Question, read_replies
from sortal._estimators.learning import TEACHERS_WEIGHT, Lesson, from_person
from sortal._estimators.lessons_check import recalibrate
from sortal._estimators.refit import doubts_about, held_out, refit
from sortal._estimators.true_labels import as_values
from sortal._io.messages import InputError, check_choice, counted, notify
from sortal._io.values import as_string, each
from sortal._model import Model, Source
from sortal._model.lessons import Truths, digests
from sortal._model.rules import Rule
from sortal._text.labels.gold import UNKNOWN, Spellings

SOURCES = {"person": (Source.PERSON,), "teacher": (Source.TEACHER, Source.LOG)}
_MAX_ROWS_NAMED = 5  # in a notice


def read_lessons(
    rule: Rule,
    cells: Sequence[object],
    answers: Iterable[object],
    source: str = "person",
    offered: Iterable[str] | None = None,
) -> list[Lesson]:
    """One for each text that has an answer. `offered` are the labels that were chosen among."""
    check_choice(source, "--source", SOURCES)
    if source == "person":
        truths = rule.read_truths(as_values(answers, len(cells), rule))
    else:
        truths = _read_log(rule, len(cells), answers)
    truths = _settle_conflicts(cells, truths)

    if offered is not None:
        was_offered = np.isin(np.arange(len(rule.labels)), _positions(rule, offered))
        for truth in truths.values():
            truth[~was_offered & (truth == 0)] = UNKNOWN
    if source == "person":
        return from_person(cells, truths)
    return [Lesson(cells[row], truth, Source.LOG, TEACHERS_WEIGHT) for row, truth in truths.items()]


def _positions(rule: Rule, names: Iterable[str]) -> list[int]:
    found = map(Spellings(rule.labels).find, map(str, each(names, "labels")))
    return [at for at in found if at is not None]


def _read_log(rule: Rule, count: int, answers: Iterable[object]) -> dict[int, Truths]:
    replies = list(each(answers, "answers"))
    if len(replies) != count:
        raise InputError(
            f"There are {counted(count, 'text')}, but {counted(len(replies), 'answer')}."
        )
    found = read_replies(replies, Question(rule.labels, None, rule.multi_label))
    truths = {row: scores.astype(np.int8) for row, scores in enumerate(found) if scores is not None}
    unusable = [
        row for row in range(count) if row not in truths and as_string(replies[row]).strip()
    ]
    if unusable:
        notify(
            f"Passed over {counted(len(unusable), 'answer')} that named no label. The first is in "
            f"row {unusable[0] + 1:,}."
        )
    return truths


def _settle_conflicts(cells: Sequence[object], truths: dict[int, Truths]) -> dict[int, Truths]:
    """Where one text has several answers, the commonest holds, and of those the latest."""
    rows_of = defaultdict(list)
    for row in truths:
        rows_of[" ".join(as_string(cells[row]).split())].append(row)
    settled, conflicts = dict(truths), []
    for text, rows in rows_of.items():
        votes = Counter(truths[row].tobytes() for row in rows)
        if text and len(votes) > 1:
            winner = max(reversed(rows), key=lambda row: votes[truths[row].tobytes()])
            settled |= dict.fromkeys(rows, truths[winner])
            conflicts.append(", ".join(f"{row + 1:,}" for row in rows[:_MAX_ROWS_NAMED]))
    if conflicts:
        notify(
            f"The answers disagree about {counted(len(conflicts), 'text')}, in rows "
            f"{'; '.join(conflicts[:_MAX_ROWS_NAMED])}. The commonest answer is taught, or the "
            "last where they tie."
        )
    return settled


def forget_lessons(
    model: Model,
    cells: Sequence[object] | None,
    answers: Iterable[object] | None,
    source: str | None,
) -> Model:
    """The model as if it had never had the lessons that meet every condition that is given."""
    if cells is None and (source is None or answers is not None):
        raise InputError("Say which lessons to forget: give their texts, or their source.")
    if source is not None:
        check_choice(source, "--source", SOURCES)
    if model.options["fine_tune"]:
        raise InputError("A fine-tuned model holds its lessons in its weights, and cannot forget.")
    lessons = model.lessons
    if lessons is None:
        return model

    is_forgotten = np.isin(
        lessons.sources, SOURCES[source] if source else sum(SOURCES.values(), ())
    )
    if cells is not None:
        is_forgotten &= _were_taught(model, cells, answers, source)
    if not is_forgotten.any():
        return model
    kept = lessons[~is_forgotten]
    tables = model.view_tables and model.view_tables.keeping(kept.digests)
    model = replace(
        model,
        lessons=kept if len(kept) else None,
        view_tables=tables,
        forgotten=model.forgotten | {*lessons.digests[is_forgotten].tolist()},
        judge=model.judge if tables and tables.judge else None,
    )
    return recalibrate(refit(model))


def _were_taught(
    model: Model, cells: Sequence[object], answers: Iterable[object] | None, source: str | None
) -> Any:
    """For each lesson, whether it is of one of these texts, and gives any answer that is."""
    assert model.lessons is not None
    if answers is None:
        return np.isin(model.lessons.digests, _digests_of(model, cells))
    given = read_lessons(model.rule, cells, answers, source or "teacher")
    rows, sources = model.lessons.find(_digests_of(model, [lesson.cell for lesson in given]))
    matches = np.zeros(len(model.lessons), bool)
    for row, found, lesson in zip(rows, sources, given, strict=True):
        if found and np.array_equal(model.lessons.truths[row] > 0, lesson.truth > 0):
            matches[row] = True
    return matches


def _digests_of(model: Model, cells: Sequence[object]) -> Any:
    return digests([model.prepare(cell) or "" for cell in cells])


def doubted_lessons(model: Model, cells: Sequence[object]) -> list[dict[str, Any]]:
    """For each of these texts that was taught, what the other lessons make of its answer."""
    if model.options["fine_tune"]:
        raise InputError("A fine-tuned model has learned every lesson, and so can doubt none.")
    refitted = refit(model)
    found = held_out(refitted)
    if found is None:
        return []
    rule, doubts = model.rule, doubts_about(refitted).chances.max(axis=1)
    suggested, _ = rule.decide(found.scores, found.scores, None)
    given, _ = rule.decide(*[(found.lessons.truths > 0).astype(float)] * 2, None)
    places, sources = found.lessons.find(_digests_of(model, cells))
    listing = [
        {
            "row": int(row),
            "given": given[places[row]],
            "suggested": suggested[places[row]],
            "doubt": float(doubts[places[row]]),
            "source": "teacher" if sources[row] in SOURCES["teacher"] else "person",
        }
        for row in np.flatnonzero(sources)
    ]
    return sorted(listing, key=lambda entry: -entry["doubt"])
