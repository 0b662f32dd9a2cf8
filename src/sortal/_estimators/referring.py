"""Referring a finished model's doubtful rows to a teacher.

The answers settle their own rows, and teach nothing more: a model that changed would no longer be
the one that the promise of --agreement was measured on.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from sortal._estimators.asking import usual_budget
from sortal._estimators.consulting import Consultation
from sortal._estimators.learning import with_lessons
from sortal._io.messages import collecting_notices, counted, notify
from sortal._io.values import chunks, each
from sortal._methods import cascade
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._model import Model
from sortal._model.predictor import Predictor

_DOUBTFUL = 0.5  # with neither --budget nor --agreement, the rows that are surer stay unasked
# Neighbours outvote a teacher, and look sure in doing so. For agreement, they keep half their say.
_NEIGHBOURS_SAY = 0.5
_AT_ONCE = 1024


def referred(
    predictor: Predictor, texts: Iterable[object], teacher: Consultation, seed: int
) -> Model:
    """The model, with the teacher's answers for some of these rows, which are read thrice."""
    if teacher.asking.agreement is not None and (spread := predictor.model.neighbourhood):
        spread = replace(spread, strength=_NEIGHBOURS_SAY * spread.strength)
        predictor = replace(predictor, model=replace(predictor.model, neighbourhood=spread))
    rows, doubt, settled = _open_rows(predictor, texts)
    rows, asking = rows[np.argsort(doubt, kind="stable")], teacher.asking  # the surest first
    referral = _Referral(predictor, texts, teacher)
    if asking.agreement is None:
        doubtful = len(rows) if asking.budget is not None else int((doubt > _DOUBTFUL).sum())
        budget = usual_budget(len(rows), is_judge=teacher.teacher.is_judge)
        teacher.open(min(doubtful, budget if asking.budget is None else asking.budget))
        referral.ask(rows[::-1][:doubtful])
        return referral.model

    total = len(rows) + settled
    allowed = math.floor((1 - asking.agreement) * total + 1e-9)
    most = len(teacher.answers) + len(rows)
    teacher.open(most if asking.budget is None else min(most, asking.budget))
    sampled = min(cascade.sample_size(len(rows), allowed), teacher.left // 2)
    places = np.random.default_rng(seed).permutation(len(rows))[:sampled]
    differing = referral.ask(rows[places])
    wrong = np.array([place for place in places if differing.get(rows[place])], int)
    teacher.held_out = (sampled - len(wrong), sampled)
    kept = cascade.rows_kept(len(rows), sampled, wrong, allowed)
    asked = referral.ask(rows[kept:][::-1])

    unasked = [place for place in range(kept, len(rows)) if rows[place] not in asked]
    if teacher.usable and unasked:
        left = cascade.most_left(len(rows), sampled, wrong, unasked[-1] + 1)
        notify(
            f"The budget of {counted(asking.budget or 0, 'text')} could not give an agreement of "
            f"{asking.agreement:.4g} with the teacher. With 95% confidence, it gave at least "
            f"{math.floor(1000 * (1 - left / total)) / 1000}. Raise --budget, or leave it out."
        )
    elif teacher.usable:
        notify(
            f"With 95% confidence, at least {100 * asking.agreement:.4g}% of the rows agree with "
            "the teacher."
        )
    return referral.model


def _open_rows(predictor: Predictor, texts: Iterable[object]) -> tuple[Ints, Floats, int]:
    """The rows that the model decides, its doubt about each, and how many a teacher has settled."""
    columns = [*map(predictor.classes.index, predictor.model.keys)]
    is_open, settled = [np.zeros(0, bool)], 0
    doubt: list[Floats] = [np.zeros(0)]
    with collecting_notices():  # the run itself will give them
        for found, *_ in predictor.batches(texts):
            is_open.append(np.array([who == "model" for who in found.decided_by]))
            doubt.append(predictor.model.rule.doubt(found.scores[is_open[-1]][:, columns]))
            settled += found.decided_by.count("teacher")
    return np.flatnonzero(np.concatenate(is_open)), np.concatenate(doubt), settled


class _Referral:
    def __init__(
        self, predictor: Predictor, texts: Iterable[object], teacher: Consultation
    ) -> None:
        self._predictor, self._cells, self._teacher = predictor, texts, teacher
        self.model = predictor.model

    def ask(self, rows: Ints) -> dict[int, bool | None]:
        """Ask about these rows in this order, while the budget lasts.

        For each that was asked: whether the model had disagreed, or None for no usable answer.
        """
        wanted, last = set(rows.tolist()), rows.max(initial=-1) + 1
        cells = enumerate(islice(each(self._cells), last))
        text_of = {row: self.model.prepare(cell) or "" for row, cell in cells if row in wanted}
        teacher, differing = self._teacher, dict[str, bool | None]()
        distinct = dict.fromkeys(text_of[row] for row in rows.tolist())
        affordable = islice(
            (text for text in distinct if text not in teacher.answers), teacher.left
        )
        known = [text for text in distinct if text in teacher.answers]
        for texts in chunks([*known, *affordable], _AT_ONCE, len, 500_000):
            scores = self._predictor.assess(texts).scores
            teacher.ask(texts, scores)
            differing |= dict(zip(texts, teacher.disagreements(texts, scores), strict=True))
            lessons = [x._replace(weight=0) for x in teacher.lessons(texts, scores) if x]
            self.model = with_lessons(self.model, lessons, self._predictor.embedder)
        return {row: differing[text] for row, text in text_of.items() if text in teacher.answers}
