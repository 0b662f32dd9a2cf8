"""Settling a tagger's thresholds with a few dozen of the judge's answers for each label.

The collection alone cannot tell a common label from a rare one that has a common neighbour.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.row_choice import Pool, named_labels
from sortal._estimators.teacher_session import TeacherSession
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._methods.logistic import logit
from sortal._methods.tag_head import TagHead
from sortal._model import Model
from sortal._model.passage_scorer import PassageScorer

# The texts to ask about are chosen from this many.
_SEARCHED = 3000
# With fewer texts than this, the judge can answer them all, which settles more.
_FEWEST_TEXTS = 100
# The most of the budget that this takes. The rest goes to lessons.
_BUDGET_SHARE = 0.5
# Texts are drawn evenly from these bands of margins, since the threshold may lie in any of them.
_BAND_EDGES = (-3, -1.5, 0, 1.5, 3, 4.5)
_TEXTS_A_BAND = 6
# The log odds that the judge gives a text the tag rise by about this much for each unit of margin.
_SLOPE = 0.7
# The standard deviation of a threshold's error, before any answer.
_USUAL_ERROR = 1.5
_SHIFTS = np.linspace(-4, 5, 91)
# The weight of a settled label's own log odds beside the judge's, which are about twice too sure.
_SETTLED_WEIGHT = 2.0


def settle_thresholds(
    model: Model, texts: Sequence[str], embedder: Embedder, teacher: TeacherSession
) -> Model:
    """Move each threshold to where the judge starts to give the tag. `texts` are in random order.

    A model with lessons is left alone, since they are stored with the scores that it gave.
    """
    scorer = model.scorer
    if not isinstance(scorer, PassageScorer) or not isinstance(scorer.head, TagHead):
        return model
    if model.lessons is not None or len(texts) < _FEWEST_TEXTS:
        return model
    topics = len(scorer.head.thresholds)
    pool = Pool.of(model, texts[:_SEARCHED], embedder)
    margins = logit(pool.untaught[:, :topics].astype(np.float64).clip(1e-6, 1 - 1e-6))

    chosen = _choose_rows(margins, int(_BUDGET_SHARE * teacher.left))
    if not chosen:
        return model
    rows = np.array(list(chosen))
    # The judge weighs a text's likeliest labels, so the one that it was chosen for is put first.
    scores = pool.untaught[rows]
    scores[np.arange(len(rows)), list(chosen.values())] = 1
    teacher.ask(pool.at(rows), scores)

    answers = np.array([teacher.answers[text] for text in pool.at(rows)])
    shifts = [_fit_shift(margins[rows, at], answers[:, at]) for at in range(topics)]
    head = replace(scorer.head, thresholds=scorer.head.thresholds + np.array(shifts, np.float32))
    return replace(model, scorer=replace(scorer, head=head))


def weigh_settled_names(model: Model, otherwise: float | Floats) -> Floats:
    """The weight that each label keeps against the judge, which errs too on a tag's near cases.

    A lone name, or one that does not describe its texts, has only the weight it has `otherwise`.
    """
    causes = [model.verdict.labels[key].cause for key in model.keys]
    is_weak = np.equal(causes, "unfit") | (named_labels(model) == 1)
    return np.where(is_weak, otherwise, _SETTLED_WEIGHT)


def _choose_rows(margins: Floats, most: int) -> dict[int, int]:
    """Up to `most` rows, each with the label that it was chosen for, which take turns."""
    bands = np.digitize(margins, _BAND_EDGES)
    queues: list[tuple[int, Ints]] = [
        (label, np.flatnonzero(bands[:, label] == band))
        for band in range(1, len(_BAND_EDGES))
        for label in range(margins.shape[1])
    ]
    chosen: dict[int, int] = {}
    for turn in range(_TEXTS_A_BAND):
        for label, rows in queues:
            if turn < len(rows) and len(chosen) < most:
                chosen.setdefault(int(rows[turn]), label)
    return chosen


def _fit_shift(margins: Floats, chances: Floats) -> float:
    """The margin at which the judge's chance of the tag is a half, by logistic regression.

    A chance is NaN where the judge did not weigh the label.
    """
    is_near = (margins >= _BAND_EDGES[0]) & (margins < _BAND_EDGES[-1])
    is_used = is_near & ~np.isnan(chances)
    log_odds = _SLOPE * (margins[is_used] - _SHIFTS[:, None])
    losses = (np.logaddexp(0, log_odds) - chances[is_used] * log_odds).sum(axis=1)
    return float(_SHIFTS[np.argmin(losses + (_SHIFTS / _USUAL_ERROR) ** 2 / 2)])
