"""Lessons from answers that a user hands over: a person's, or a log of a teacher's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from sortal._engines.teachers import Question, read_replies
from sortal._estimators.learning import Lesson, from_person
from sortal._estimators.true_labels import as_values
from sortal._io.messages import Advice, InputError, Option, check_choice, counted, listed, notify
from sortal._io.values import as_string, each
from sortal._model import Source
from sortal._model.lessons import ONE_OF, TEACHERS_WEIGHT, Truths
from sortal._model.rules import Rule
from sortal._text.labels import Label
from sortal._text.labels.gold import UNKNOWN, Spellings

SOURCES = {"person": (Source.PERSON,), "teacher": (Source.TEACHER, Source.LOG)}
_MAX_ROWS_NAMED = 5  # in a notice
# With this many answers for each label, it is odd that a log never names one.
_ANSWERS_A_LABEL = 20


def read_lessons(
    rule: Rule,
    cells: Sequence[object],
    answers: Iterable[object],
    source: str = "person",
    offered: Iterable[str] | None = None,
) -> list[Lesson]:
    """One for each text that has an answer. `offered` are the labels that were chosen among."""
    check_choice(source, "source", SOURCES)
    if source == "person":
        truths = rule.read_truths(as_values(answers, len(cells), rule))
    else:
        truths = _read_log(rule, len(cells), answers)
    truths = _settle_conflicts(cells, truths)

    if offered is not None:
        was_offered = _mark_offered(rule, offered)
        for truth in truths.values():
            truth[~was_offered & (truth == 0)] = UNKNOWN
    elif source == "teacher":
        _notify_if_never_named(rule, list(truths.values()))
    if source == "person":
        return from_person(cells, truths)
    return [Lesson(cells[row], truth, Source.LOG, TEACHERS_WEIGHT) for row, truth in truths.items()]


def find_successors(labels: Sequence[Label]) -> dict[str, list[int]]:
    """For each name that the labels no longer have, the positions of those that took it over."""
    spellings = Spellings(labels)
    successors = defaultdict(list)
    for at, label in enumerate(labels):
        for name in dict.fromkeys(label.formerly):
            if spellings.find(name) is None:
                successors[name].append(at)
    return dict(successors)


def _mark_offered(rule: Rule, names: Iterable[str]) -> np.ndarray:
    spellings = Spellings(rule.labels)
    successors = find_successors(rule.labels)
    was_offered = np.zeros(len(rule.labels), bool)
    for name in map(str, each(names, "labels")):
        at = spellings.find(name)
        if at is None and name not in successors:
            raise InputError(
                Option("offered"), f" names {name!r}, but the labels are {listed(rule.keys)}."
            )
        was_offered[successors[name] if at is None else at] = True
    return was_offered


def _read_log(rule: Rule, count: int, answers: Iterable[object]) -> dict[int, Truths]:
    replies = list(each(answers, "answers"))
    if len(replies) != count:
        raise InputError(
            f"There are {counted(count, 'text')}, but {counted(len(replies), 'answer')}."
        )

    # An old log may name a label that has since been split, which means one of its parts.
    splits = {name: ats for name, ats in find_successors(rule.labels).items() if len(ats) > 1}
    question = Question([*map(Label, splits), *rule.labels], None, rule.multi_label)
    truths = {}
    for row, scores in enumerate(read_replies(replies, question)):
        if scores is None:
            continue
        truth = scores[len(splits) :].astype(np.int8)
        for parts, is_named in zip(splits.values(), scores, strict=False):
            if is_named and not truth[parts].any():
                truth[parts] = ONE_OF
        truths[row] = truth

    unusable = [
        row for row in range(count) if row not in truths and as_string(replies[row]).strip()
    ]
    if unusable:
        notify(
            f"Passed over {counted(len(unusable), 'answer')} that named no label. The first is in "
            f"row {unusable[0] + 1:,}."
        )
    return truths


def _notify_if_never_named(rule: Rule, truths: list[Truths]) -> None:
    """A log from before a label was added says no to that label on every row."""
    if len(truths) < _ANSWERS_A_LABEL * len(rule.labels):
        return
    is_named = np.any(truths, axis=0)
    never = [key for key, named in zip(rule.keys, is_named, strict=True) if not named]
    if never:
        notify(
            f"No answer names {listed(never)}, so the model learns that no such text has it.",
            Advice("If the teacher could not choose it, list the rest as ", Option("offered"), "."),
        )


def _settle_conflicts(cells: Sequence[object], truths: dict[int, Truths]) -> dict[int, Truths]:
    """Where one text has several answers, the commonest holds, and of those the latest."""
    rows_of = defaultdict(list)
    for row in truths:
        rows_of[" ".join(as_string(cells[row]).split())].append(row)

    settled = dict(truths)
    conflicts = []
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
