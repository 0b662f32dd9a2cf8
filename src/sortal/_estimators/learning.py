"""The one way in which a model learns: from lessons, whoever gave them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.calibrating import rejudged
from sortal._estimators.distilling import with_student_updated
from sortal._estimators.fine_tuning import tuned_further
from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.values import chunks
from sortal._methods.confirmations import Verdicts, confirmed
from sortal._methods.correction import fit_correction
from sortal._methods.head import Floats
from sortal._methods.neighbourhood import fit_neighbourhood
from sortal._model import Lessons, Model, Source
from sortal._model.lessons import Truths, digests
from sortal._model.rules import Rule
from sortal._text.labels import Label, is_catch_all, keys
from sortal._text.labels.gold import Spellings

_FIRMNESS = 0.3  # how far a confirmed text's score is moved towards certainty
_VOUCHING = 0.5  # imaginary texts that a tagger gets right, for each tag in that excess
_CONFIRMABLE = 512  # texts of the collection
_MOST_VOTES = (
    5_000_000  # texts times labels, past which spreading the lessons takes too much memory
)


class Lesson(NamedTuple):
    cell: object  # the text, as the user has it
    truth: Truths  # for each label
    source: Source
    weight: float = 1.0


def from_person(cells: Sequence[object], truths: dict[int, Truths]) -> list[Lesson]:
    return [Lesson(cells[row], truth, Source.PERSON) for row, truth in truths.items()]


def from_examples(rule: Rule) -> list[Lesson]:
    """To a tagger, an example of one label says nothing about the others."""
    truths: dict[str, Truths] = {}
    for at, label in enumerate(rule.labels):
        for text in label.examples:
            if text not in truths or not rule.unsaid or is_catch_all(label):
                truths[text] = np.full(len(rule.labels), rule.unsaid * (not is_catch_all(label)))
            truths[text][at] = 1
    return [Lesson(text, truth, Source.EXAMPLE) for text, truth in truths.items()]


def learn(model: Model, lessons: Iterable[Lesson], embedder: Embedder) -> Model:
    """The model with these lessons on top of its own."""
    prepared = [lesson._replace(cell=model.prepare(lesson.cell)) for lesson in lessons]
    if empty := sum(lesson.cell is None for lesson in prepared):
        notify(f"Skipped {counted(empty, 'true label')} with no text.")
    if not (by_text := {str(lesson.cell): lesson for lesson in prepared if lesson.cell}):
        return model
    if model.options["fine_tune"]:
        truths = np.array([lesson.truth for lesson in by_text.values()])
        model = tuned_further(model, [*by_text], truths, embedder.threads)
    embedder = embedder.of(model.encoder)
    embedder.hold([*by_text])
    model = with_lessons(model, [*by_text.values()], embedder)
    # A fine-tuned model has learned the lessons itself, and keeps them only to recall them.
    model = model if model.options["fine_tune"] else calibrated(refitted(model))
    return with_student_updated(model, [*by_text], embedder)


def with_lessons(model: Model, lessons: Iterable[Lesson], embedder: Embedder) -> Model:
    """The model, knowing the answers for these prepared texts but not yet having learned more."""
    parts = [] if model.lessons is None else [model.lessons]
    for chunk in chunks(lessons, 4096, lambda lesson: len(str(lesson.cell)), 500_000):
        texts, truths, sources, weights = zip(*chunk, strict=True)
        scores, vectors, _ = model.scorer.score(texts, embedder)
        parts.append(
            Lessons(
                digests(texts),
                vectors.astype(np.float16),
                np.array(truths, np.int8),
                scores.astype(np.float32),
                np.array(sources, np.uint8),
                np.array(weights, np.float32),
            )
        )
    return replace(model, lessons=Lessons.merged(parts)) if parts else model


def refitted(model: Model) -> Model:
    """The model with all that its lessons teach about other texts."""
    lessons, scorer, collection = _learned_from(model), model.scorer, model.collection
    if not len(lessons):
        return model
    vectors, untaught = lessons.vectors.astype(np.float32), scorer.to_scale(lessons.untaught)
    truths = np.where(lessons.truths < 0, untaught, lessons.truths - scorer.neutral)
    pairs = zip(
        (vectors, untaught, truths, lessons.weights), _confirmations(model, lessons), strict=True
    )
    points, untaught, truths, weights = map(np.concatenate, pairs)
    vouching = 1 + _VOUCHING * _excess_of_wrong_tags(model, lessons)
    correction = fit_correction(
        points, untaught, truths, weights, collection.mean, collection.projection, vouching
    )
    model = replace(model, correction=correction, neighbourhood=None, rule=model.rule.taught())
    if model.rule.multi_label or len(collection.sample) * len(model.labels) > _MOST_VOTES:
        return model
    sample = collection.sample.astype(np.float32)
    scores = model.corrected(scorer.score_vectors(sample), sample)
    answers = lessons.truths * lessons.weights[:, None]
    return replace(model, neighbourhood=fit_neighbourhood(collection, scores, vectors, answers))


def calibrated(model: Model) -> Model:
    """A model that has just been refitted, with a confidence and a verdict to match."""
    if (correction := model.correction) is None or correction.held_out is None:
        return model
    lessons = _learned_from(model)[: len(correction.held_out)]
    held_out = model.scorer.from_scale(correction.held_out[: len(lessons)], correction.trust)
    return rejudged(model, lessons, model.rule.completed(held_out))


def _learned_from(model: Model) -> Lessons:
    assert model.lessons is not None
    return model.lessons[model.lessons.weights > 0]


def _excess_of_wrong_tags(model: Model, lessons: Lessons) -> int:
    """How many more of a tagger's tags people have taken away than confirmed.

    They seldom confirm a right one. Confirmations cannot make up for that, since most tags are
    earned by words, and the collection has only vectors.
    """
    if not model.rule.multi_label:
        return 0
    lessons = lessons[lessons.sources > np.uint8(Source.TEACHER)]
    given = lessons.truths[model.scorer.to_scale(lessons.untaught) >= 0]
    return max(0, int((given == 0).sum() - (given == 1).sum()))


def _confirmations(model: Model, lessons: Lessons) -> tuple[Floats, Floats, Floats, Floats]:
    """Imaginary lessons that confirm untaught answers: vectors, scores, truths and weights."""
    scorer, rule = model.scorer, getattr(model.scorer, "rule", model.rule)
    # A text that has been taught, and so perhaps corrected, is never confirmed.
    taught, sample = {x.tobytes() for x in lessons.vectors}, model.collection.sample[:_CONFIRMABLE]
    sample = sample[[x.tobytes() not in taught for x in sample]].astype(np.float32)
    if not len(sample):
        return sample, lessons.untaught[:0], lessons.untaught[:0], lessons.weights[:0]
    scores, own = (scorer.score_vectors(x.astype(np.float32)) for x in (sample, lessons.vectors))
    ours = Verdicts(rule.marks(lessons.untaught), rule.margin(own))
    theirs = Verdicts(rule.marks(scores), rule.margin(scores))
    by_people = lessons.sources > np.uint8(Source.TEACHER)
    rows = confirmed(lessons.truths, by_people, ours, theirs, round(1 / scorer.neutral))
    untaught, firm = scorer.to_scale(scores[rows]), theirs.marks[rows] - scorer.neutral
    weights = np.full(len(untaught), lessons.weights.mean())
    return sample[rows], untaught, untaught + _FIRMNESS * (firm - untaught), weights


def heirs(earlier: Model, labels: Sequence[Label]) -> list[list[int]]:
    """For each new label, the earlier ones whose lessons it takes over."""
    if earlier.options["fine_tune"]:
        raise InputError(
            "A fine-tuned model holds its lessons in its weights, so it cannot be relabelled. "
            "Fit a new one, and teach it the same files."
        )
    spellings, columns = Spellings(earlier.labels), []
    for label, key in zip(labels, keys(labels), strict=True):
        found = map(spellings.find, [f"{label.group}/{label.name}", key, *label.formerly])
        columns.append(sorted({at for at in found if at is not None}))
    if earlier.lessons is not None:
        truths = earlier.lessons.truths[earlier.lessons.sources > Source.TEACHER]
        taught = np.flatnonzero((truths > 0).any(axis=0))
        if lost := [earlier.keys[at] for at in taught if sum(at in x for x in columns) != 1]:
            raise InputError(
                f"What was taught for {listed(lost)} has to go to exactly one of the new labels. "
                "Keep the name, or list it under `formerly` in the label that takes its place."
            )
    return columns


def inherited(model: Model, earlier: Model | None) -> Model:
    """`model`, taught all that `earlier` was, but a teacher's answers for labels that are gone."""
    if earlier is None or (old := earlier.lessons) is None:
        return model
    columns = heirs(earlier, model.labels)
    orphans = [at for at in range(len(earlier.labels)) if sum(at in x for x in columns) != 1]
    if not len(old := old[~(old.truths[:, orphans] > 0).any(axis=1)]):
        return model
    untaught = model.scorer.score_vectors(old.vectors.astype(np.float32)).astype(np.float32)
    truths = np.full(untaught.shape, model.rule.unsaid, np.int8)
    for at, olds in enumerate(columns):
        if olds:
            merged = old.truths[:, olds]
            truths[:, at] = np.where((merged > 0).any(axis=1), 1, merged.min(axis=1))
            if model.rule.multi_label:  # the earlier scores saw the sentences, and these do not
                untaught[:, at] = old.untaught[:, olds].max(axis=1)
    lessons = replace(old, truths=truths, untaught=untaught)
    return calibrated(refitted(replace(model, lessons=lessons)))
