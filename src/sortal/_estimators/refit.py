"""From a model's lessons to all that they teach about other texts."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._methods.confirmations import Verdicts, confirmed
from sortal._methods.correction import MAX_LESSONS, TrainingSet, fit_correction, fit_rare_prior
from sortal._methods.head import Floats, Linear
from sortal._methods.neighbourhood import Neighbourhood, fit_neighbourhood
from sortal._methods.reach import Reach, fit_reach
from sortal._methods.reliability import above_chance
from sortal._methods.slips import chances_of_wrong_labels, chances_of_wrong_tags
from sortal._model import Lessons, Model, Source
from sortal._model.lessons import Truths, choose_label, choose_parts, from_people
from sortal._model.rules import OneCriterion
from sortal._text.labels import is_catch_all

# With fewer lessons that a view has read, its weight would be a guess.
_MIN_LESSONS_FOR_A_VIEW = 20
_FIRMNESS = 0.3  # how far a confirmed text's score is moved towards certainty
_VOUCHING = 0.5  # imaginary texts that a tagger gets right, for each tag wrongly held against it
_TAGGERS_CREDIT = 10  # more such texts, so that a few labels' mistakes do not weaken all the rest
_MISSED_TAG_STRESS = 0.6  # a tag that a person adds is taught as if missed by this much more
_MAX_CONFIRMED = 512  # texts of the collection
# Texts times labels, past which spreading the lessons through the collection takes too much memory.
_MAX_VOTES = 5_000_000
# A text is far from every label if it scores under all but this share of the fitted texts.
_FAR_FROM_LABELS = 0.1
# A new label's name takes texts from the lessons of others only if names agree with the lessons at
# least this far from chance to always.
_NAMES_WORK = 0.25
# A lone criterion is taken to be rare if under this share of the lessons that its name marks match.
_NAME_MARKS_WELL = 0.7
_JUDGED_AT_ONCE = 4096  # lessons, so that the kernel stays small


class HeldOut(NamedTuple):
    """What the model makes of each lesson that it learned from, judging by the others alone."""

    lessons: Lessons
    values: Floats  # on the scale of teaching
    scores: Floats


class Doubts(NamedTuple):
    """Each has a row for each lesson, and a column for each label."""

    chances: Floats  # that the lesson is wrong about it
    is_outweighed: NDArray[np.bool_]  # whether another answer is the likelier
    scores: Floats  # judging by the other lessons


def refit(model: Model) -> Model:
    """The model with all that its lessons teach. Its verdict is left as it was."""
    untaught = replace(model, correction=None, view_correction=None, neighbourhood=None, reach=None)
    if model.lessons is None or not model.lessons.are_learned_from(MAX_LESSONS).any():
        return replace(untaught, rule=getattr(model.scorer, "rule", model.rule))
    is_teaching = model.lessons.are_learned_from(MAX_LESSONS)
    lessons = model.lessons[is_teaching]
    model = _fit_corrections(untaught, lessons)

    # A log's probable slips count for less, and one that is outweighed no longer binds its row.
    assert model.lessons is not None
    overruled = np.zeros_like(model.lessons.overruled)
    is_logged = (model.lessons.sources == Source.LOG)[:, None]
    if is_logged.any():
        doubts = doubts_about(model)
        overruled = doubts.is_outweighed & is_logged
        belief = np.maximum(1 - (doubts.chances * is_logged).max(axis=1), 0.01)
        lessons = replace(lessons, weights=lessons.weights * belief[is_teaching].astype(np.float32))
        model = _fit_corrections(model, lessons)
    assert model.lessons is not None
    model = replace(model, lessons=replace(model.lessons, overruled=overruled))

    if model.correction and model.correction.prior:
        return model  # a rare criterion already gives no match far from its lessons
    model = replace(model, neighbourhood=_spread(model, lessons))
    return replace(model, reach=_reach(model, lessons))


def held_out(model: Model) -> HeldOut | None:
    """Of a model that has just been refitted. None if it has learned nothing."""
    correction = model.view_correction or model.correction
    if correction is None or correction.held_out is None or model.lessons is None:
        return None
    lessons = model.lessons[model.lessons.are_learned_from(MAX_LESSONS)]
    values = correction.held_out[: len(lessons)]
    scores = model.rule.completed(model.scorer.from_scale(values, correction.trust))
    return HeldOut(replace(lessons, truths=_definite_truths(model, lessons)), values, scores)


def doubts_about(model: Model) -> Doubts:
    """About each lesson of a model that has just been refitted."""
    found = held_out(model)
    assert found is not None
    assert model.lessons is not None
    assert model.correction is not None
    truths = _definite_truths(model, model.lessons)
    is_read = model.lessons.are_learned_from(MAX_LESSONS)
    values = np.zeros(truths.shape)
    values[is_read] = found.values

    # The correction has not seen the rest, so it judges them as it would any text.
    unread = np.flatnonzero(~is_read)
    for start in range(0, len(unread), _JUDGED_AT_ONCE):
        rows = unread[start : start + _JUDGED_AT_ONCE]
        vectors = model.lessons.vectors[rows].astype(np.float32)
        untaught = model.scorer.to_scale(model.lessons.untaught[rows])
        values[rows] = model.correction(vectors, untaught, {})

    chances, odds = np.zeros(truths.shape), np.zeros(truths.shape)
    find_slips = chances_of_wrong_tags if model.rule.multi_label else chances_of_wrong_labels
    for group in (is_read, ~is_read):
        chances[group], odds[group] = find_slips(values[group], truths[group])
    suggested = model.rule.completed(model.scorer.from_scale(values, model.correction.trust))
    return Doubts(chances, odds > 1, suggested)


def _definite_truths(model: Model, lessons: Lessons) -> Truths:
    """The names decide among a split label's parts, and about a label that was not on offer."""
    if model.rule.multi_label:
        return choose_parts(lessons.truths, lessons.untaught)
    may_move = np.full(len(lessons), _names_work(lessons))
    if is_catch_all(model.labels[-1]):
        may_move |= lessons.truths[:, -1] > 0
    return choose_label(lessons.truths, lessons.untaught, may_move)


def _names_work(lessons: Lessons) -> bool:
    """Whether they agree with the lessons beyond chance, among the labels that were on offer."""
    lessons = lessons[(lessons.truths > 0).any(axis=1)]
    if not len(lessons):
        return True
    was_offered = lessons.truths >= 0
    best = np.where(was_offered, lessons.untaught, -1).argmax(axis=1)
    agreement = float((lessons.truths[np.arange(len(best)), best] > 0).mean())
    return above_chance(agreement, int(was_offered.sum(axis=1).max())) >= _NAMES_WORK


def _fit_corrections(model: Model, lessons: Lessons) -> Model:
    """One from the vectors alone, for where there is no text to read, and one from every view."""
    scorer, collection = model.scorer, model.collection
    lessons = replace(lessons, truths=_definite_truths(model, lessons))
    untaught = scorer.to_scale(lessons.untaught)
    truths = np.where(lessons.truths < 0, untaught, lessons.truths - scorer.neutral)
    vouching = 1.0
    if model.rule.multi_label and from_people(lessons.sources).any():
        # Most of a tagger's answers are noes, which would drown a label's few members.
        is_member = (lessons.truths > 0) & from_people(lessons.sources)[:, None]
        truths += _MISSED_TAG_STRESS * is_member * (truths - untaught)
        vouching = _TAGGERS_CREDIT + _VOUCHING * _excess_of_wrong_tags(model, lessons)
    training = TrainingSet(lessons.vectors.astype(np.float32), untaught, truths, lessons.weights)
    prior = _rare_prior(model, lessons)
    if prior is None:
        pairs = zip(training, _confirmations(model, lessons), strict=True)
        training = TrainingSet(*map(np.concatenate, pairs))
    settings = (collection.mean, collection.projection, vouching, prior)

    correction = fit_correction(training, {}, *settings)
    features = _features(model, lessons, len(training.weights))
    if prior is not None:
        features.pop("words", None)  # a few matches share words by luck, which misleads a search
    from_views = fit_correction(training, features, *settings) if features else None
    return replace(
        model,
        correction=correction,
        view_correction=from_views if from_views and from_views.views else None,
        rule=model.rule.taught(),
    )


def _rare_prior(model: Model, lessons: Lessons) -> Linear | None:
    """For a lone criterion whose name, as the lessons show, marks far more texts than match it."""
    if model.rule.multi_label or len(model.labels) > 2 or not is_catch_all(model.labels[-1]):
        return None
    # Outside a search, people give only their corrections, which say nothing of how many match.
    is_fair = ~from_people(lessons.sources) | isinstance(model.rule, OneCriterion)
    matches = lessons.truths[is_fair & (lessons.untaught[:, 0] > 0.5), 0] > 0
    nearness = getattr(model.scorer.head, "nearness", None)
    if nearness is None or matches.sum() >= _NAME_MARKS_WELL * len(matches):
        return None
    return fit_rare_prior(nearness, model.collection.sample.astype(np.float32))


def _features(model: Model, lessons: Lessons, rows: int) -> dict[str, NDArray[Any]]:
    """The lessons' own, and then zeros for the confirmations, which have no text."""
    features = {}
    for name, table in (model.view_tables.by_name if model.view_tables else {}).items():
        known = table.of(lessons.digests[:MAX_LESSONS])
        if known.any(axis=1).sum() >= _MIN_LESSONS_FOR_A_VIEW:
            features[name] = np.pad(known, [(0, min(rows, MAX_LESSONS) - len(known)), (0, 0)])
    return features


def _spread(model: Model, lessons: Lessons) -> Neighbourhood | None:
    collection = model.collection
    if model.rule.multi_label or len(collection.sample) * len(model.labels) > _MAX_VOTES:
        return None
    sample = collection.sample.astype(np.float32)
    scores = model.corrected(model.scorer.score_vectors(sample), sample)
    answers = _definite_truths(model, lessons) * lessons.weights[:, None]
    found = fit_neighbourhood(collection, scores, lessons.vectors.astype(np.float32), answers)
    if found is None or model.view_correction is None:
        return found
    # Neighbours are near by their vectors, so they count only as far as those explain the lessons.
    return replace(found, strength=found.strength * model.view_correction.vector_weight)


def _reach(model: Model, lessons: Lessons) -> Reach | None:
    truths, collection = _definite_truths(model, lessons), model.collection
    if is_catch_all(model.labels[-1]):
        named = lessons.vectors[(truths[:, :-1] > 0).any(axis=1)]
        return fit_reach(named.astype(np.float32))
    if model.rule.multi_label:  # far from its lessons, a tagger gives no tag as it is
        return None
    vectors = lessons.vectors.astype(np.float32)
    reach = fit_reach(vectors)
    usual = (
        collection.sample[: collection.count].astype(np.float32) if collection.count else vectors
    )
    bar = np.quantile(model.scorer.head.named(usual).max(axis=1), _FAR_FROM_LABELS)
    return reach and replace(reach, far_from_labels=float(bar))


def _excess_of_wrong_tags(model: Model, lessons: Lessons) -> int:
    """How many more of a tagger's tags people have taken away than confirmed.

    They seldom confirm a right one. Confirmations cannot make up for that, since most tags are
    earned by words, and the collection has only vectors.
    """
    lessons = lessons[from_people(lessons.sources)]
    given = lessons.truths[model.scorer.to_scale(lessons.untaught) >= 0]
    return max(0, int((given == 0).sum() - (given == 1).sum()))


def _confirmations(model: Model, lessons: Lessons) -> TrainingSet:
    """Imaginary lessons that confirm untaught answers."""
    scorer, rule = model.scorer, getattr(model.scorer, "rule", model.rule)
    # A text that has been taught, and so perhaps corrected, is never confirmed.
    taught = {vector.tobytes() for vector in lessons.vectors}
    sample = model.collection.sample[:_MAX_CONFIRMED]
    sample = sample[[vector.tobytes() not in taught for vector in sample]].astype(np.float32)
    if not len(sample):
        return TrainingSet(sample, lessons.untaught[:0], lessons.untaught[:0], lessons.weights[:0])
    scores = scorer.score_vectors(sample)
    lessons_scores = scorer.score_vectors(lessons.vectors.astype(np.float32))
    of_lessons = Verdicts(rule.marks(lessons.untaught), rule.margin(lessons_scores))
    of_sample = Verdicts(rule.marks(scores), rule.margin(scores))
    choices = round(1 / scorer.neutral)
    rows = confirmed(lessons.truths, from_people(lessons.sources), of_lessons, of_sample, choices)
    untaught, firm = scorer.to_scale(scores[rows]), of_sample.marks[rows] - scorer.neutral
    weights = np.full(len(untaught), lessons.weights.mean())
    return TrainingSet(sample[rows], untaught, untaught + _FIRMNESS * (firm - untaught), weights)
