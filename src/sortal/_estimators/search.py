"""Looking for the rows that match one criterion: ask about the likeliest, learn, and repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sortal._estimators.judge_view import JudgeTrial
from sortal._estimators.lessons_check import recalibrate
from sortal._estimators.row_choice import Pool
from sortal._estimators.teacher_session import TeacherSession
from sortal._estimators.teaching_loop import MOSTLY_MEMBERS, Classroom, Round, ask_in_rounds
from sortal._io.values import chunks
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._methods.recall import most_missed, unseen_between
from sortal._model import Model
from sortal._model.predictor import Predictor

# The rounds choose among this many texts. In a larger file, those are picked afresh from all the
# rest each time that the answers have doubled.
POOL = 4096
_FIRST_STAGE = 60  # answers
# Rounds are small, since each match that is found leads to others.
_MIN_ROUND = 10
_ROUND_GROWTH = 1 / 8  # of the texts that have been asked about so far
# First, this many random texts show what most are like, and whether matches are rare at all.
_RANDOM_TEXTS = 20
_MAX_RANDOM_SHARE = 0.05  # of the budget
_PATIENCE = 100  # texts in a row that are no match, after which more are unlikely to be found
# Where the likeliest texts are mostly matches, and those that the model marks would fill this many
# rounds, the misses are looked for just outside them.
_ROUNDS_OF_MATCHES = 5
_SCORED_AT_ONCE = 1024


@dataclass
class Search:
    """The strategy, and what it has seen. A match has the first label."""

    texts: int  # distinct, in all
    recall: float | None  # that is to be promised
    answers: list[bool] = field(default_factory=list)  # the usable ones, in order
    asked: int = 0
    at_least: int = 0  # the matches that there are in all, going by the random texts
    marked_elsewhere: int = 0  # unasked texts outside the pool that the model takes for matches
    is_common: bool = False
    is_over: bool = False

    def round_size(self, model: Model, asked: int) -> int:
        return max(_MIN_ROUND, round(_ROUND_GROWTH * asked))

    def choose(self, model: Model, pool: Pool, scores: Floats, waiting: Ints, count: int) -> Ints:
        is_marked = model.rule.marks(scores[waiting])[:, 0]
        marked = int(is_marked.sum()) + self.marked_elsewhere
        self.is_over = self._has_found_enough(marked)
        if self.is_over:
            return waiting[:0]
        self.is_common = self.is_common and marked > _ROUNDS_OF_MATCHES * count
        is_put_off = is_marked & self.is_common
        return waiting[np.lexsort((-scores[waiting, 0], is_put_off))[:count]]

    def record(self, found: Round) -> None:
        answers = [bool(lesson.truth[0]) for lesson in found.lessons if lesson]
        self.answers += answers
        self.asked += len(found.rows)
        self.is_common |= sum(answers) >= MOSTLY_MEMBERS * len(answers) > 0

    def most_missed(self, marked: int) -> int:
        """With 95% confidence, if the model takes so many unasked texts for matches."""
        unanswered = self.texts - len(self.answers)
        return most_missed(self.answers, max(unanswered - marked, 0))

    def least_recall(self, marked: int) -> float:
        """Likewise. It is 0 until a match has been found."""
        missed, found = self.most_missed(marked), sum(self.answers)
        if not found:
            return 0.0
        return 1 - missed / max(self.at_least, found + missed)

    def _has_found_enough(self, marked: int) -> bool:
        is_dry = len(self.answers) >= _PATIENCE and not any(self.answers[-_PATIENCE:])
        if self.recall is None or not any(self.answers):
            return is_dry
        return self.least_recall(marked) >= self.recall


def search(
    ranker: Predictor,
    texts: Sequence[str],
    teacher: TeacherSession,
    trial: JudgeTrial | None,
    recall: float | None,
) -> tuple[Model, Search]:
    """The model, taught. `texts` are distinct, prepared, and in a random order."""
    state, model = Search(len(texts), recall), ranker.model
    is_large = len(texts) > POOL
    random = min(_RANDOM_TEXTS, round(_MAX_RANDOM_SHARE * teacher.left), len(texts))
    room = _open_room(
        model, texts[:random] if is_large and random else texts[:POOL], ranker, teacher, trial
    )
    _ask_at_random(room, state, random)

    while teacher.left and not state.is_over and state.asked < len(texts):
        most = len(texts)
        if is_large:
            waiting = [text for text in texts if text not in teacher.answers]
            chosen = _choose_pool(replace(ranker, model=room.model), waiting, state)
            room = _open_room(room.model, chosen, ranker, teacher, trial, room.taught)
            most = max(_FIRST_STAGE, min(2 * state.asked, state.asked + POOL // 2))
        ask_in_rounds(room, state, most)

    model = trial.conclude(room.model) if trial else room.model
    return recalibrate(model, None if is_large else room.rows()), state


def _open_room(
    model: Model,
    texts: Sequence[str],
    ranker: Predictor,
    teacher: TeacherSession,
    trial: JudgeTrial | None,
    taught: Sequence[str] = (),
) -> Classroom:
    ranker.embedder.hold(texts)
    pool = Pool.of(model, texts, ranker.embedder, ranker.speed)
    return Classroom(model, pool, teacher, trial, taught=list(taught))


def _ask_at_random(room: Classroom, state: Search, count: int) -> None:
    rows = np.arange(count)
    lessons = room.ask(rows)
    room.learn(lessons)
    state.record(Round(rows, lessons, 0, 0))
    hits = sum(state.answers)
    state.at_least = hits + unseen_between(hits, len(state.answers), state.texts)[0]


def _choose_pool(ranker: Predictor, waiting: list[str], state: Search) -> list[str]:
    """The likeliest of these texts, with the likeliest of those that the model does not mark."""
    parts = chunks(waiting, _SCORED_AT_ONCE, len, 500_000)
    scores = np.concatenate([ranker.assess(part).scores for part in parts])
    is_marked = ranker.model.rule.marks(scores)[:, 0]
    order = np.argsort(-scores[:, 0], kind="stable")
    inside = order[is_marked[order]][: POOL // 2]
    outside = order[~is_marked[order]][: POOL - len(inside)]
    state.marked_elsewhere = int(is_marked.sum()) - len(inside)
    return [waiting[row] for row in (*inside, *outside)]
