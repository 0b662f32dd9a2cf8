"""Fitting a `TagHead` on a collection, with no labelled data.

The steps are numbered as in docs/method.md, and sizes are in the head's units of chance. The
constants were chosen together on the tasks of benchmarks/accuracy/tagging.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sortal._methods.evidence import Passages
from sortal._methods.head import Floats, Linear, unit
from sortal._methods.logistic import expit
from sortal._methods.tag_head import TagHead

# The number of texts that earns the collection as much say as general text.
_TEXTS_FOR_HALF = 20
# How much of what the labels have in common, such as "diseases", is taken out of each.
_SHARED_BY_LABELS = 0.4
# The second encoder's share of a score.
_SECOND_VIEW_WEIGHT = 0.5
# The ridge penalty with which the first encoder learns the second one's scores, in passages.
_IMITATION_PENALTY = 0.3
# The passages that a label does not win include many of its own, so their mean is an overestimate
# by about this factor's inverse.
_EVERYDAY_WEIGHT = 1.3

# A label learns from the best of the passages that it wins with at least this strength.
_CLEAR = 2.0
# It takes this share of them,
_LEARNED_SHARE = 0.25
# but at least this many if there are so many.
_FEWEST_LEARNED = 12
# The greatest weight of those passages beside the name.
_MOST_PULL = 1.0
# The number of them that earns half of that weight.
_PASSAGES_FOR_HALF = 5

# The threshold with no collection to go by.
_THRESHOLD = 2.35
# Otherwise it is a share of the label's peak, which is the mean strength of this many best texts.
_PEAK_TEXTS = 5
# A lower peak may be chance alone, so the threshold is at least what the peak falls short by.
_CONVINCING_PEAK = 7.0
# That goes no higher than this, which one clear text still reaches.
_BEYOND_CHANCE = 4.0
# The log odds of that share for a usual label, which make it about a quarter.
_USUAL_LOG_ODDS = -1.15
# The standard deviation of a usual label's scores. A common label's is wider, and lowers the share.
_USUAL_SPREAD = 2.0
_SPREAD_WEIGHT = 1.5
# A label's own spread is noisy, so it is averaged with that of all the labels, by this weight.
_OWN_SPREAD = 0.55
# Where most clear cases name their label, a text that only comes near it is seldom about it.
_NAMING_WEIGHT = 1.7
# That takes the tag from no more than this share of the texts that do name the label.
_MENTIONS_LOST = 0.33
# The strength of a clear case.
_CLEAR_CASE = 3.5
# A text this near to that counts in part, so that no one text tips the thresholds.
_SOFTNESS = 0.5


@dataclass(frozen=True)
class TagView:
    """What one encoder makes of the labels and the collection. Every row is a unit vector."""

    labels: Floats
    decoys: Floats  # everyday topics, which show how high a score comes by chance
    background: Floats  # general text
    passages: Floats  # the collection's. A second encoder may have read only the first of them


@dataclass(frozen=True)
class _Space:
    """A view's passages, measured from the collection and in units of chance."""

    centre: Floats
    scale: float
    points: Floats
    general: Floats  # where general text lies
    directions: Floats  # the labels'


def fit_tag_head(
    views: Sequence[TagView], passages: Passages, remarks: Linear, remark_effects: Floats
) -> TagHead:
    """The head reads the vectors of the first view, whose passages are those of `passages`."""
    say = len(passages.texts) / (len(passages.texts) + _TEXTS_FOR_HALF)
    has_subject = remarks(passages.sentences).sum(axis=1) < 0.5
    is_barred = ~has_subject[:, None] & (passages.mentions <= 0) & (remark_effects.max(axis=0) < 0)
    spaces = [_measure_from_collection(view, has_subject, say) for view in views]

    # A passage has to stand out from general text too, or a label that fits nothing here would go
    # to the texts that are least unlike it.
    remoteness = np.mean([space.directions @ space.general for space in spaces], axis=0).clip(0)

    def build_head(spaces: Sequence[_Space]) -> TagHead:
        first = spaces[0]
        directions = _join_views(spaces, is_barred)
        everyday = _estimate_everyday_scores(first.points[has_subject] @ directions.T)
        weights = directions / first.scale
        biases = -(weights @ first.centre) - say * everyday - remoteness
        thresholds = np.full(len(weights), _THRESHOLD, np.float32)
        return TagHead(weights, biases, thresholds, remarks, remark_effects)

    head = build_head(spaces)
    if not len(passages.texts):
        return head
    best = _choose_best_passages(head.strengths(passages.sentences, passages.mentions.clip(0)))
    head = build_head([_pull_labels(space, best) for space in spaces])
    return _set_thresholds(head, passages, say)


def _measure_from_collection(view: TagView, has_subject: NDArray[np.bool_], say: float) -> _Space:
    """Step 1. A few texts cannot show what they all share, so general text stands in for more."""
    ordinary = view.decoys.mean(axis=0)
    decoys = unit(view.decoys - ordinary)
    centre = general = view.background.mean(axis=0)
    variance = np.mean(((view.background - general) @ decoys.T) ** 2)
    own = view.passages[has_subject[: len(view.passages)]]
    if len(own):
        centre = centre + say * (own.mean(axis=0) - centre)
        variance += say * (np.mean(((own - centre) @ decoys.T) ** 2) - variance)
    scale = max(float(np.sqrt(variance)), 1e-9)

    shared = _SHARED_BY_LABELS * (1 - 1 / len(view.labels)) * (view.labels.mean(axis=0) - ordinary)
    directions = unit(view.labels - ordinary - shared)
    points = (view.passages - centre) / scale
    return _Space(centre, scale, points, (general - centre) / scale, directions)


def _join_views(spaces: Sequence[_Space], is_barred: NDArray[np.bool_]) -> Floats:
    """Step 2: directions in the first space that give a blend of both encoders' scores.

    They also give nothing where `is_barred`. Remarks such as "Nice app" show what every text is
    about, so a label such as "app bugs" learns to look past that.
    """
    first, second = spaces[0], spaces[-1]
    points = first.points[: len(second.points)].astype(np.float64)
    if not len(points):
        return first.directions
    own = points @ first.directions.T
    wanted = own + _SECOND_VIEW_WEIGHT * (second.points @ second.directions.T - own)
    wanted -= is_barred[: len(points)] * np.maximum(wanted, 0)
    scatter = points.T @ points
    penalty = _IMITATION_PENALTY * np.trace(scatter) / len(points) + 1e-9
    change = np.linalg.solve(scatter + penalty * np.eye(len(scatter)), points.T @ (wanted - own))
    return np.asarray(first.directions + change.T, np.float32)


def _estimate_everyday_scores(scores: Floats) -> Floats:
    """What each label scores where it is not the subject: below the mean, if it is common."""
    elsewhere = (scores < scores.max(axis=1, keepdims=True)) | (scores < 0)
    mean = (scores * elsewhere).sum(axis=0) / (elsewhere.sum(axis=0, dtype=np.float32) + 1)
    return np.asarray(_EVERYDAY_WEIGHT * mean)


def _choose_best_passages(strengths: Floats) -> NDArray[np.bool_]:
    """For each passage and label, whether the label is to learn from it."""
    wins = (strengths >= strengths.max(axis=1, keepdims=True)) & (strengths > _CLEAR)
    for label, column in enumerate(wins.T):
        won = np.sort(strengths[column, label])[::-1]
        wanted = max(_FEWEST_LEARNED, int(_LEARNED_SHARE * len(won)))
        if len(won) > wanted:
            wins[:, label] &= strengths[:, label] >= won[wanted - 1]
    return np.asarray(wins)


def _pull_labels(space: _Space, best: NDArray[np.bool_]) -> _Space:
    """Step 3: move each label towards its best passages, which say it in the writers' words."""
    members = best[: len(space.points)].T.astype(np.float32)
    counts = members.sum(axis=1, keepdims=True)
    pull = _MOST_PULL * counts / (counts + _PASSAGES_FOR_HALF)
    return replace(space, directions=unit(space.directions + pull * unit(members @ space.points)))


def _set_thresholds(head: TagHead, passages: Passages, say: float) -> TagHead:
    """Step 4: a text has to come part of the way from chance to the label's strongest texts."""
    strengths = head.margins(passages) + head.thresholds
    peaks = np.sort(strengths, axis=0)[-_PEAK_TEXTS:].mean(axis=0)

    relevance = head.relevance(passages.sentences, passages.mentions.clip(0))
    spreads = passages.best(relevance).std(axis=0)
    spreads = _OWN_SPREAD * spreads + (1 - _OWN_SPREAD) * spreads.mean()

    # The more labels there are, the finer they are, and the less it means to come near one.
    clear_cases = expit((strengths - _CLEAR_CASE) / _SOFTNESS)
    named_share = (clear_cases * passages.named).sum() / (clear_cases.sum() + 1)
    naming = named_share**2 * np.log(len(peaks))

    log_odds = _USUAL_LOG_ODDS - _SPREAD_WEIGHT * (spreads - _USUAL_SPREAD)
    usual = peaks * expit(log_odds)
    raised = peaks * expit(log_odds + _NAMING_WEIGHT * naming)
    raised = np.minimum(raised, _find_weak_mentions(strengths, passages.named))
    lowest = np.minimum(_CONVINCING_PEAK - peaks, _BEYOND_CHANCE)
    thresholds = say * np.max([usual, raised, lowest], axis=0) + (1 - say) * _THRESHOLD
    return replace(head, thresholds=thresholds.astype(np.float32))


def _find_weak_mentions(strengths: Floats, named: Floats) -> Floats:
    """For each label, the strength that most of the texts which mention it reach, if any do."""
    weak = np.full(strengths.shape[1], np.inf)
    for label in np.flatnonzero(named.any(axis=0)):
        weak[label] = np.quantile(strengths[named[:, label] > 0, label], _MENTIONS_LOST)
    return weak
