"""The one way in which a model learns: from lessons, whoever gave them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.distillation import with_student_updated
from sortal._estimators.fine_tuning import tuned_further
from sortal._estimators.judge_view import JudgeTrial
from sortal._estimators.lessons_check import recalibrate
from sortal._estimators.refit import refit
from sortal._io.messages import counted, notify
from sortal._io.values import chunks
from sortal._methods.correction import MAX_LESSONS
from sortal._model import Lessons, Model, Source
from sortal._model.lessons import Truths, digests
from sortal._model.rules import Rule
from sortal._model.view_tables import ViewTables
from sortal._text.labels import is_catch_all


class Lesson(NamedTuple):
    cell: object  # the text, as the user has it
    truth: Truths  # for each label
    source: Source
    weight: float = 1.0
    teacher: int = 0  # which one, if it is known


def from_person(cells: Sequence[object], truths: dict[int, Truths]) -> list[Lesson]:
    return [Lesson(cells[row], truth, Source.PERSON) for row, truth in truths.items()]


def from_examples(rule: Rule) -> list[Lesson]:
    """To a tagger, an example of one label says nothing about the others."""
    truths: dict[str, Truths] = {}
    for at, label in enumerate(rule.labels):
        for text in label.examples:
            if is_catch_all(label):
                truths[text] = np.zeros(len(rule.labels), np.int8)
            elif text not in truths or not rule.multi_label:
                truths[text] = np.full(len(rule.labels), rule.unsaid, np.int8)
            truths[text][at] = 1
    return [Lesson(text, truth, Source.EXAMPLE) for text, truth in truths.items()]


def learn(
    model: Model, lessons: Iterable[Lesson], embedder: Embedder, trial: JudgeTrial | None = None
) -> Model:
    """The model with these lessons on top of its own. A `trial` may give it the judge's view."""
    prepared = [lesson._replace(cell=model.prepare(lesson.cell)) for lesson in lessons]
    empty = sum(lesson.cell is None for lesson in prepared)
    if empty:
        notify(f"Skipped {counted(empty, 'true label')} with no text.")
    by_text = {str(lesson.cell): lesson for lesson in prepared if lesson.cell}
    if not by_text:
        return model
    texts = [*by_text]

    if model.options["fine_tune"]:
        truths = np.array([lesson.truth for lesson in by_text.values()])
        model = tuned_further(model, texts, truths, embedder.threads)
    embedder = embedder.of(model.encoder)
    embedder.hold(texts)
    model = add_lessons(model, by_text.values(), embedder)

    # A fine-tuned model has learned the lessons itself, and keeps them only to recall them.
    if not model.options["fine_tune"]:
        model = refit(model)
        if trial:
            model = trial.conclude(trial.attempt(model, texts, embedder))
        model = recalibrate(model)
    return with_student_updated(model, texts, embedder)


def add_lessons(model: Model, lessons: Iterable[Lesson], embedder: Embedder) -> Model:
    """The model, knowing the answers for these prepared texts but not yet having learned more."""
    parts = [] if model.lessons is None else [model.lessons]
    teaching = []  # the texts whose lessons reach beyond themselves
    for chunk in chunks(lessons, 4096, lambda lesson: len(str(lesson.cell)), 500_000):
        texts, truths, sources, weights, teachers = zip(*chunk, strict=True)
        scores, vectors, _ = model.scorer.score(texts, embedder)
        parts.append(
            Lessons(
                digests(texts),
                vectors.astype(np.float16),
                np.array(truths, np.int8),
                scores.astype(np.float32),
                np.array(sources, np.uint8),
                np.array(weights, np.float32),
                np.array(teachers, np.uint32),
                overruled=np.zeros(scores.shape, bool),
            )
        )
        teaching += [text for text, weight in zip(texts, weights, strict=True) if weight]
    if not parts:
        return model
    return _add_features(replace(model, lessons=Lessons.merged(parts)), teaching, embedder)


def _add_features(model: Model, texts: list[str], embedder: Embedder) -> Model:
    """Keeps every view of those of these texts that the regression will read."""
    assert model.lessons is not None
    read = model.lessons.digests[model.lessons.are_learned_from(MAX_LESSONS)]
    is_read = np.isin(digests(texts), read)
    texts = [text for text, wanted in zip(texts, is_read, strict=True) if wanted]
    if not texts or model.options["fine_tune"]:
        return model
    features = model.read_views(["middle", "words", "judge"], texts, embedder, hold=True)
    tables = (model.view_tables or ViewTables()).adding(digests(texts), features)
    return replace(model, view_tables=tables.keeping(read))
