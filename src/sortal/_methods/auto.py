"""The `auto` method: learn from the unlabelled collection, whatever its class sizes.

Each encoder's view trains itself from the names. The views, and each text's neighbours, then
settle on one opinion, and a linear head on the first encoder learns to give it. The steps are
numbered as in docs/method.md.
"""

from dataclasses import dataclass, replace

import numpy as np

from sortal._methods import catch_all
from sortal._methods.evidence import Evidence, Ints
from sortal._methods.graph import MOST_TEXTS, Graph
from sortal._methods.head import Floats, Head, Linear, softmax, unit
from sortal._methods.reliability import above_chance
from sortal._methods.self_training import Opinion, View

_JOINT_ROUNDS = 2  # with more, the views only echo each other
_MAX_SECOND_VIEW_WEIGHT = 0.7  # against the first view's 1
# A second view whose classes stray from their names has found something else, such as products
# where the names are sentiments. Its weight falls by this power of how faithful it is to them.
_STRAYING_POWER = 3
# It has half of its weight with this many texts, from an even collection to an uneven one. With a
# few texts of mostly one class, it often takes that class for its neighbour.
_TEXTS_FOR_HALF_WEIGHT = (40, 440)
_MAX_NEIGHBOURS_WEIGHT = 0.5
# Between these, as how far above chance neighbours share a label, they go from no weight to that.
_NEIGHBOURS_ALIKE = (0.3, 0.6)
# A text on another subject has neighbours too, so they raise its nearness by no more than this.
_MOST_LIFT = 0.1
_FIRMNESS = 2  # the head learns the joint opinion's log odds, times this
_STEPS = 10  # of its logistic regression
_PENALTY = 0.2  # of the same
_CONSTANT = 0.3  # the feature that carries a bias: about as large as the largest of the others
_BORROWED = 600  # texts from a corpus in all, so that a collection as large borrows none
_MOST_NEIGHBOURS = 20  # that are borrowed for one text
_SELECTIVITY = 10  # they are at most one in so many of the corpus, or they would be no neighbours
# Texts that are too few to cover the labels have neighbours that are just as lopsided.
_FOR_EACH_TEXT_A_LABEL = 3
# Reported scores use a temperature of their own, at which they come closest to probabilities.
_REPORTED_TEMPERATURE = 0.07


@dataclass(frozen=True)
class Fit:
    head: Head
    # How often the two views agreed before they were joined. With one view, how often a text has
    # both its neighbour's label and the one that the names gave it.
    agreement: float = 0.0
    # The labels that each view gave the first texts. A lone view's second is from the names alone.
    opinions: tuple[Ints, ...] = ()


def fit_auto(evidence: Evidence) -> Fit:
    first = View(_with_neighbours(evidence))
    count = min(len((evidence.second or evidence).texts), MOST_TEXTS)
    if not count:
        return Fit(Head(first.scorer, _REPORTED_TEMPERATURE, first.nearness))
    views = [first] if evidence.second is None else [first, View(evidence.second)]
    for view in views:
        view.self_train()
    return _join_views(views, Graph.of([view.texts[:count] for view in views]))


def _join_views(views: list[View], graph: Graph) -> Fit:
    """Steps 8 and 9."""
    first, count = views[0], len(graph)
    agreement = _agreement(views, graph)
    second = views[1].opinion.labels if len(views) > 1 else first.from_names
    opinions = (first.opinion.labels[:count], second[:count])
    trust = _weigh_second_view(first, views[-1], count)
    belief = _belief_in_remoteness(first, views[-1])
    alike = graph.agreement(_joint(views, trust, graph, 0).labels[:count])
    alike = above_chance(alike, len(first.scorer.weights))
    say = trust * float(np.interp(alike, _NEIGHBOURS_ALIKE, (0, _MAX_NEIGHBOURS_WEIGHT)))
    for _ in range(_JOINT_ROUNDS):
        first.opinion = _joint(views, trust, graph, say)
        membership = first.opinion.membership()
        for view in views:
            view.refit(membership[: len(view.texts)])
        del membership  # with many labels it is large
    return Fit(_head(first, _joint(views, trust, graph, say), count, belief), agreement, opinions)


def _belief_in_remoteness(first: View, second: View) -> float:
    """Most texts are remote from a lone criterion, whatever two encoders make of them."""
    ours, theirs = first.opinion.nearness, second.opinion.nearness
    if ours is None or theirs is None or len(first.scorer.weights) == 1:
        return 1.0
    return catch_all.belief_in_remoteness(ours, theirs)


def _weigh_second_view(first: View, second: View, count: int) -> float:
    faithfulness = max(second.faithfulness, 0) / max(first.faithfulness, 1e-6)
    weight = min(faithfulness**_STRAYING_POWER, _MAX_SECOND_VIEW_WEIGHT)
    for_half = float(np.interp(first.unevenness, (0, 1), _TEXTS_FOR_HALF_WEIGHT))
    return weight * count / (count + for_half)


def _agreement(views: list[View], graph: Graph) -> float:
    """A lone view can only be checked against itself, so it has two checks to pass."""
    ours, theirs = (view.opinion.labels[: len(graph)] for view in (views[0], views[-1]))
    if len(views) > 1:
        return float((ours == theirs).mean())
    kept = views[0].from_names == views[0].opinion.logits.argmax(axis=1)
    return graph.agreement(ours) * float(kept.mean())


def _with_neighbours(evidence: Evidence) -> Evidence:
    """A small collection, joined by the external texts that are nearest to its own."""
    corpus, texts, general = evidence.corpus, evidence.texts, evidence.background.mean(axis=0)
    if corpus is None or not len(texts):
        return evidence
    wanted = min(_BORROWED, len(corpus) // _SELECTIVITY)
    earned = _FOR_EACH_TEXT_A_LABEL * len(texts) // len(evidence.labels)
    each = min(_MOST_NEIGHBOURS, earned, wanted // len(texts))
    if not each:
        return evidence
    found = corpus.vectors(np.unique(np.concatenate(corpus.nearest(unit(texts - general), each))))
    # A corpus keeps directions from general text. Each is followed out to the unit sphere.
    along = found @ general
    borrowed = general + found * (np.sqrt(along**2 + 1 - general @ general) - along)[:, None]
    return replace(evidence, texts=np.vstack([texts, borrowed]))


def _joint(views: list[View], trust: float, graph: Graph, say: float) -> Opinion:
    """The first view's opinion, joined with the second's and the neighbours' where it has them."""

    def joined(first: Floats, second: Floats, most_lift: float = np.inf) -> Floats:
        count = len(graph)
        both = (first[:count] + trust * second[:count]) / (1 + trust)
        lift = np.minimum(say * (graph.around(both) - both), most_lift)
        return np.vstack([both + lift, first[count:]])

    ours, theirs = views[0].opinion, views[-1].opinion
    nearness = ours.nearness
    if nearness is not None and theirs.nearness is not None and views[-1].learns_nearness:
        nearness = joined(nearness, theirs.nearness, _MOST_LIFT)
    return Opinion(joined(ours.logits, theirs.logits), nearness)


def _head(view: View, opinion: Opinion, count: int, belief: float) -> Head:
    """Step 10: the view's own scorers, corrected to give `opinion` on the first `count` texts."""
    scorer, nearness, temperature = view.scorer, view.nearness, view.temperature
    points = unit(view.texts[:count] - scorer.centre)

    def corrected(linear: Linear, weights: Floats, biases: Floats) -> Linear:
        weights, biases = (
            linear.weights + temperature * weights,
            linear.biases + temperature * biases,
        )
        return Linear(linear.centre, weights.astype(np.float32), biases.astype(np.float32))

    if nearness is not None and opinion.nearness is not None and view.learns_nearness:
        bar = catch_all.bar(opinion.nearness, belief)
        nearness = replace(nearness, biases=nearness.biases - bar * view.typical)
        given, wanted = (
            np.column_stack([near / temperature, np.zeros_like(near)])
            for near in (
                nearness(view.texts[:count]).max(axis=1),
                (opinion.nearness[:count, 0] - bar) * view.typical,
            )
        )
        weights, biases = _correction(points, given, wanted)
        nearness = corrected(nearness, weights[0] - weights[1], biases[0] - biases[1])
    correction = _correction(points, view.opinion.logits[:count], opinion.logits[:count])
    return Head(corrected(scorer, *correction), _REPORTED_TEMPERATURE, nearness)


def _correction(points: Floats, given: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """The weights and biases that, added to the `given` logits, give the `wanted` ones' labels.

    It is ridge logistic regression, by accelerated steps under a fixed bound on the curvature.
    """
    mean, targets = points.mean(axis=0), softmax(_FIRMNESS * wanted)
    points = np.column_stack([points - mean, np.full(len(points), _CONSTANT, points.dtype)])
    identity = np.eye(points.shape[1], dtype=points.dtype)
    step = np.linalg.inv(points.T @ points / 4 + _PENALTY * identity)
    weights = before = np.zeros((points.shape[1], given.shape[1]), points.dtype)
    for done in range(_STEPS):
        ahead, before = weights + done / (done + 3) * (weights - before), weights
        errors = targets - softmax(given + points @ ahead)
        weights = ahead + step @ (points.T @ errors - _PENALTY * ahead)
    return weights[:-1].T, _CONSTANT * weights[-1] - mean @ weights[:-1]
