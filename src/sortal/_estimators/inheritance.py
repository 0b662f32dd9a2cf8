"""Carrying lessons over to other labels. They keep all that they still say, and no more."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.lessons_check import recalibrate
from sortal._estimators.refit import refit
from sortal._io.messages import InputError, Key, counted, listed, notify
from sortal._methods.head import Floats
from sortal._model import Model, Source
from sortal._model.lessons import ONE_OF, Truths, digests
from sortal._text.labels import Label, is_catch_all, keys
from sortal._text.labels.gold import UNKNOWN, Spellings

_SCORED_AT_ONCE = 1024  # texts


def forebears(earlier: Model, labels: Sequence[Label]) -> list[list[int]]:
    """For each new label, the earlier ones whose lessons it takes over."""
    if earlier.options["fine_tune"]:
        raise InputError(
            "A fine-tuned model holds its lessons in its weights, so it cannot be relabelled. "
            "Fit a new one, and teach it the same files."
        )
    spellings = Spellings(earlier.labels)
    columns = []
    for label, key in zip(labels, keys(labels), strict=True):
        own = {spellings.find(name) for name in (f"{label.group}/{label.name}", key)}
        # A labels file keeps its `formerly` after the change, which must not be made twice.
        done = {name for at in own if at is not None for name in earlier.labels[at].formerly}
        others = {spellings.find(name) for name in label.formerly if name not in done}
        columns.append(sorted(at for at in own | others if at is not None))

    # One label gone and another come is as likely a new name, and a person's work would be lost.
    pairs = zip(labels, columns, strict=True)
    added = [label.name for label, olds in pairs if not olds and not is_catch_all(label)]
    lost = _taught_and_deleted(earlier, columns)
    if lost and added:
        raise InputError(
            f"A person has taught {listed(lost)}, which the new labels lack. If {listed(added)} "
            "takes the place of one, list that under ",
            Key("formerly"),
            " there. If not, delete the old labels first, and then add the new.",
        )
    return columns


def inherit_lessons(
    model: Model, earlier: Model | None, texts: Sequence[str], embedder: Embedder
) -> Model:
    """`model`, taught all that `earlier` was. `texts` are those that it is being fitted on."""
    if earlier is None:
        return model
    model = replace(model, forgotten=earlier.forgotten)
    if earlier.lessons is None:
        return model
    old, columns = earlier.lessons, forebears(earlier, model.labels)
    for name, count in _taught_and_deleted(earlier, columns).items():
        notify(f"{name!r} is deleted, and with it what a person said of {counted(count, 'text')}.")

    untaught = _untaught_scores(model, earlier, columns)
    if model.rule.multi_label:  # which reads more of a text than its vector
        rows, sources = old.find(digests(texts))
        at_hand = np.flatnonzero(sources)
        for start in range(0, len(at_hand), _SCORED_AT_ONCE):
            part = at_hand[start : start + _SCORED_AT_ONCE]
            untaught[rows[part]] = model.scorer.score([texts[at] for at in part], embedder).scores
    truths = _carry_over(old.truths, columns, multi_label=model.rule.multi_label)
    if model.rule.multi_label and is_catch_all(model.labels[-1]):
        # The catch-all follows from the other tags.
        is_open = (truths[:, :-1] == UNKNOWN).any(axis=1) & (truths[:, -1] > 0)
        truths[is_open, -1] = UNKNOWN

    lessons = replace(old, truths=truths, untaught=untaught, overruled=np.zeros(truths.shape, bool))
    if list(model.labels) != list(earlier.labels):
        # The same teacher may answer differently now, so no promise can count these as its own.
        lessons = replace(lessons, teachers=np.zeros_like(old.teachers))
    emptied = lessons.digests[~lessons.say_something]
    model = replace(model, forgotten=model.forgotten | set(emptied.tolist()))
    if len(emptied) == len(lessons):
        return model
    lessons = lessons[lessons.say_something]
    kept = replace(model, lessons=lessons, view_tables=earlier.view_tables, judge=earlier.judge)
    return recalibrate(refit(kept))


def _untaught_scores(model: Model, earlier: Model, columns: list[list[int]]) -> Floats:
    """Those of the earlier lessons under the new labels, as far as their vectors show."""
    assert earlier.lessons is not None
    vectors = earlier.lessons.vectors.astype(np.float32)
    scores = model.scorer.score_vectors(vectors).astype(np.float32)
    if not model.rule.multi_label:
        return scores
    # A tagger's earlier scores saw the sentences too. What those added is taken to hold still.
    from_vectors = earlier.scorer.score_vectors(vectors)
    for at, olds in enumerate(columns):
        if olds and not any(_is_split(old_at, columns) for old_at in olds):
            whole = earlier.lessons.untaught[:, olds].max(axis=1)
            added = whole - from_vectors[:, olds].max(axis=1)
            is_same = model.labels[at] in earlier.labels
            scores[:, at] = whole if is_same else np.clip(scores[:, at] + added, 0, 1)
    return scores


def _carry_over(old: Truths, columns: list[list[int]], *, multi_label: bool) -> Truths:
    """The truths under the new labels. `columns` has each one's forebears."""
    was_part = old == ONE_OF
    truths = np.full((len(old), len(columns)), UNKNOWN, np.int8)
    for at, olds in enumerate(columns):
        if not olds:
            continue
        whole = [old_at for old_at in olds if not _is_split(old_at, columns)]
        truths[(old[:, olds] == 0).all(axis=1), at] = 0
        truths[((old > 0) | was_part)[:, olds].any(axis=1), at] = ONE_OF
        truths[(old[:, whole] > 0).any(axis=1), at] = 1
        # The parts of a split label may be merged again.
        has_every_part = was_part[:, whole].sum(axis=1) == was_part.sum(axis=1)
        truths[was_part.any(axis=1) & has_every_part, at] = 1

    # "One of these" says nothing once one of them is deleted, or is given for another reason.
    is_part = truths == ONE_OF
    is_deleted = ~np.isin(np.arange(old.shape[1]), [at for olds in columns for at in olds])
    is_void = was_part[:, is_deleted].any(axis=1) | (is_part.sum(axis=1) == 1)
    truths[is_part & is_void[:, None]] = UNKNOWN

    if not multi_label:
        # That a deleted label suited a text best says nothing about which of the others does.
        had_label = ((old > 0) | was_part).any(axis=1)
        has_label = ((truths > 0) | (truths == ONE_OF)).any(axis=1)
        truths[had_label & ~has_label] = UNKNOWN
    return truths


def _is_split(old_at: int, columns: list[list[int]]) -> bool:
    return sum(old_at in olds for olds in columns) > 1


def _taught_and_deleted(earlier: Model, columns: list[list[int]]) -> dict[str, int]:
    """The earlier labels that have no heir, with how many texts a person gave each."""
    if earlier.lessons is None:
        return {}
    given = (earlier.lessons.truths[earlier.lessons.sources == Source.PERSON] > 0).sum(axis=0)
    return {
        key: int(given[at])
        for at, key in enumerate(earlier.keys)
        if given[at] and not any(at in olds for olds in columns)
    }
