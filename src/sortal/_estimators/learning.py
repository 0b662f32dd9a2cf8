"""Teaching a model: from the user's true labels, the labels' examples, or an earlier model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.distilling import with_student_updated
from sortal._estimators.fine_tuning import tuned_further
from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.values import chunks, each
from sortal._model import Model
from sortal._model.model import Truths
from sortal._text.labels import Label, is_catch_all, keys
from sortal._text.labels.gold import UNKNOWN, Spellings, read_truths

Pairs = list[tuple[object, Truths]]  # a cell, and its truth for each label


def given(
    cells: Sequence[object], gold: Iterable[object], labels: Sequence[Label], *, multi_label: bool
) -> Pairs:
    values = list(each(gold, "labels"))
    if len(values) != len(cells):
        raise InputError(
            f"There are {len(cells):,} texts, but the true labels have {len(values):,} values."
        )
    truths = read_truths(values, labels, multi_label=multi_label)
    return [(cells[row], truth) for row, truth in truths.items()]


def examples(labels: Sequence[Label], *, multi_label: bool) -> Pairs:
    """To a tagger, an example of one label says nothing about the others."""
    truths: dict[object, Truths] = {}
    for at, label in enumerate(labels):
        for text in label.examples:
            if multi_label and not is_catch_all(label):
                truths.setdefault(text, np.full(len(labels), UNKNOWN, np.int8))
            else:
                truths[text] = np.zeros(len(labels), np.int8)
            truths[text][at] = 1
    return list(truths.items())


def teach(model: Model, pairs: Pairs, embedder: Embedder) -> Model:
    prepared = [(model.prepare(cell), truth) for cell, truth in pairs]
    if empty := sum(text is None for text, _ in prepared):
        notify(f"Skipped {counted(empty, 'true label')} with no text.")
    if not (truths := {text: truth for text, truth in prepared if text}):
        return model
    texts = list(truths)
    if model.options["fine_tune"]:
        model = tuned_further(model, texts, np.array([*truths.values()]), embedder.threads)
    embedder = embedder.of(model.encoder)
    embedder.hold(texts)
    for chunk in chunks(texts, 4096, len, 500_000):
        table = np.array([truths[text] for text in chunk])
        model = replace(model, lessons=model.lessons_from(chunk, table, embedder))
    assert model.lessons is not None
    # A fine-tuned model has learned the lessons itself, and keeps them only to recall them.
    model = model if model.options["fine_tune"] else model.taught(model.lessons)
    return with_student_updated(model, texts, embedder)


def carried_columns(earlier: Model, labels: Sequence[Label]) -> list[list[int]]:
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
    truths = np.zeros((0, 0)) if earlier.lessons is None else earlier.lessons.truths
    taught = np.flatnonzero((truths > 0).any(axis=0))
    heirs = [sum(at in olds for olds in columns) for at in range(len(earlier.labels))]
    if lost := [earlier.keys[at] for at in taught if heirs[at] != 1]:
        raise InputError(
            f"What was taught for {listed(lost)} has to go to exactly one of the new labels. "
            "Keep the name, or list it under `formerly` in the label that takes its place."
        )
    return columns


def carried(earlier: Model, model: Model, columns: list[list[int]]) -> Model:
    """`model`, taught all that `earlier` was."""
    if (old := earlier.lessons) is None:
        return model
    untaught = model.scores_of(old.vectors.astype(np.float32)).astype(np.float32)
    truths = np.full(untaught.shape, UNKNOWN if model.SEVERAL else 0, np.int8)
    for at, olds in enumerate(columns):
        if olds:
            merged = old.truths[:, olds]
            truths[:, at] = np.where((merged > 0).any(axis=1), 1, merged.min(axis=1))
            if model.SEVERAL:  # the earlier scores saw the sentences, and these do not
                untaught[:, at] = old.untaught[:, olds].max(axis=1)
    return model.taught(replace(old, truths=truths, untaught=untaught))
