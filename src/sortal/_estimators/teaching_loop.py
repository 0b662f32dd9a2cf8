"""The loop that teaches a model from a teacher: choose texts, ask, learn, and repeat."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from sortal._estimators.judge_view import JudgeTrial
from sortal._estimators.learning import Lesson, add_lessons
from sortal._estimators.lessons_check import Rows
from sortal._estimators.refit import refit
from sortal._estimators.row_choice import (
    SEARCH_SHARE,
    Pool,
    choose_rows,
    members_found,
    named_labels,
    rare_labels,
)
from sortal._estimators.teacher_session import TeacherSession
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._model import Model

# A round asks about at least this many texts, or one a label up to the second figure.
_MIN_ROUND = 20
_MAX_FIRST_ROUND = 100
_ROUND_GROWTH = 1 / 3  # of the texts that have been asked about so far
# A round is quiet if each of its answers changed fewer labels than this.
_LITTLE_CHANGE = 0.15
_QUIET_ROUNDS = 2  # in a row, after which there is no more to learn
# The search for a label ends once its likeliest rows have been no members so many times running:
# the first figure shared among the labels, but at least the second.
_MISSES_IN_ALL = 100
_MIN_MISSES = 3
# Where this share of a criterion's likeliest rows are members, the model's own rows can be trusted.
MOSTLY_MEMBERS = 0.7
# Before a cascade, a round is quiet if its doubtful texts were wrong less than this many times as
# often as all may be. That is about where the cascade's cut-off falls.
_NEAR_CUT_OFF = 4


@dataclass(frozen=True)
class Round:
    """What one round of asking found."""

    rows: Ints
    lessons: list[Lesson | None]  # for each row, unless its reply was unusable
    disagreements: int  # of those lessons, with what the model gave before
    moved: int  # the unasked rows whose labels changed


class Strategy(Protocol):
    """How to choose rows, and when to stop."""

    def round_size(self, model: Model, asked: int) -> int:
        """It does not depend on the budget, so a rerun with more finds its first answers kept."""

    def choose(self, model: Model, pool: Pool, scores: Floats, waiting: Ints, count: int) -> Ints:
        """Up to `count` of the `waiting` rows, the best first. None ends the asking."""

    def record(self, found: Round) -> None: ...


@dataclass
class Classroom:
    """A model, the texts that it may be taught, and its teacher."""

    model: Model
    pool: Pool
    teacher: TeacherSession
    trial: JudgeTrial | None
    names_weight: float | Floats = 0.0  # that the names keep against a teacher who is not sure
    taught: list[str] = field(default_factory=list)  # the texts that it has learned from

    def __post_init__(self) -> None:
        self.first_scores = self.scores = self.pool.scores(self.model)

    @cached_property
    def _names_evidence(self) -> Floats:
        """The first scores, less the labels' sizes, which names that fail get wrong above all."""
        if self.model.rule.multi_label:
            return self.first_scores
        ratios = self.first_scores / (self.first_scores.mean(axis=0) + 1e-9)
        return np.asarray(ratios / (ratios.sum(axis=1, keepdims=True) + 1e-9))

    def ask(self, rows: Ints) -> list[Lesson | None]:
        """As far as the budget goes. A row that has been asked about costs nothing."""
        texts = self.pool.at(rows)
        self.teacher.ask(texts, self.first_scores[rows])
        return self.teacher.lessons(texts, self._names_evidence[rows], self.names_weight)

    def learn(self, lessons: Sequence[Lesson | None]) -> None:
        usable = [lesson for lesson in lessons if lesson]
        if not usable:
            return
        self.taught += [str(lesson.cell) for lesson in usable]
        self.model = refit(add_lessons(self.model, usable, self.pool.embedder))
        if self.trial:
            self.model = self.trial.attempt(self.model, self.taught, self.pool.embedder)
        self.scores = self.pool.scores(self.model)

    def rows(self) -> Rows:
        """The pool's scores, and the teacher's answers as far as they go."""
        truths = np.full(self.scores.shape, -1, np.int8)
        lessons = self.teacher.lessons(self.pool.texts, self._names_evidence, self.names_weight)
        for row, lesson in enumerate(lessons):
            if lesson:
                truths[row] = lesson.truth
        return Rows(self.pool.untaught, self.scores, truths)

    def agreement(self, rows: Ints) -> tuple[int, int]:
        """How many of these rows' answers the model now agrees with, and how many are usable."""
        differing = self.teacher.disagreements(self.pool.at(rows), self.scores[rows])
        return differing.count(False), len(differing) - differing.count(None)


def ask_in_rounds(room: Classroom, strategy: Strategy, most: int) -> None:
    """Until the strategy has no more to ask, or the teacher has been asked about `most` texts."""
    teacher, pool = room.teacher, room.pool
    waiting = np.flatnonzero([text not in teacher.answers for text in pool.texts])
    while len(waiting):
        affordable = min(teacher.left, most - len(teacher.answers))
        if affordable <= 0:
            return
        size = strategy.round_size(room.model, len(teacher.answers))
        rows = strategy.choose(room.model, pool, room.scores, waiting, size)[:affordable]
        if not len(rows):
            return

        lessons = room.ask(rows)
        agreed, answered = room.agreement(rows)
        before = room.model.rule.marks(room.scores)
        room.learn(lessons)

        waiting = np.setdiff1d(waiting, rows)
        moved = (room.model.rule.marks(room.scores) != before)[waiting].any(axis=1).sum()
        strategy.record(Round(rows, lessons, answered - agreed, int(moved)))


class UntilSettled:
    """Asks about doubtful rows until answers change little, and about each rare label's likeliest
    rows for as long as they turn up members.
    """

    def __init__(self, agreement: float | None = None) -> None:
        """With an `agreement`, it stops where a cascade would take over."""
        self._agreement = agreement
        self._quiet_rounds = 0
        self._is_common = False  # whether the likeliest rows of a round were mostly members
        self._misses: Counter[int] = Counter()  # in a row, for each label
        self._sought: dict[int, int | None] = {}  # the label that each row was chosen for

    def round_size(self, model: Model, asked: int) -> int:
        one_a_label = min(len(model.labels), _MAX_FIRST_ROUND)
        return max(_MIN_ROUND, one_a_label, round(_ROUND_GROWTH * asked))

    def choose(self, model: Model, pool: Pool, scores: Floats, waiting: Ints, count: int) -> Ints:
        patience = max(_MIN_MISSES, _MISSES_IN_ALL // named_labels(model) ** 2)
        rare = rare_labels(model, scores[waiting], count)
        if named_labels(model) == 1 and not self._is_common:
            rare = [0]  # names give a lone criterion far too many rows, so those show nothing
        sought = [label for label in rare if self._misses[label] < patience]
        is_settled = self._quiet_rounds >= _QUIET_ROUNDS
        if is_settled and (not sought or self._agreement is not None):
            return waiting[:0]
        if not is_settled and named_labels(model) > 1:
            # Until then, the doubtful rows teach more about any label that has been seen at all.
            sought = [label for label in sought if not members_found(model)[label]]
        if is_settled:
            count = min(count, patience * len(sought))
        share = 1 if is_settled else SEARCH_SHARE
        chosen = choose_rows(model, pool.vectors[waiting], scores[waiting], count, sought, share)
        self._sought = {int(waiting[at]): label for at, label in chosen.items()}
        return np.array([*self._sought], np.int64)

    def record(self, found: Round) -> None:
        for row, lesson in zip(found.rows.tolist(), found.lessons, strict=True):
            label = self._sought[row]
            if label is not None and lesson:
                self._misses[label] = 0 if lesson.truth[label] > 0 else self._misses[label] + 1
        answered = sum(lesson is not None for lesson in found.lessons)
        members = sum(lesson.truth[0] > 0 for lesson in found.lessons if lesson)
        self._is_common |= members >= MOSTLY_MEMBERS * answered > 0
        if self._agreement is None:
            is_quiet = found.disagreements + found.moved < _LITTLE_CHANGE * answered
        else:
            is_quiet = found.disagreements < _NEAR_CUT_OFF * (1 - self._agreement) * answered
        self._quiet_rounds = self._quiet_rounds + 1 if is_quiet else 0
