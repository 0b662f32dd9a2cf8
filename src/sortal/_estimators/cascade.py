"""Referring a finished model's doubtful rows to a teacher.

The answers settle their own rows, and teach nothing more: a model that changed would no longer be
the one that the promise of --agreement was measured on.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._estimators.consulting import Consultation, usual_budget
from sortal._estimators.learning import add_lessons
from sortal._io.messages import collecting_notices, counted, notify
from sortal._io.values import chunks, each
from sortal._methods import cascade
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._methods.recall import unseen_between
from sortal._model import Model, Source
from sortal._model.predictor import Predictor
from sortal._text.labels import is_catch_all

_DOUBTFUL = 0.5  # with neither --budget nor --agreement, the rows that are surer stay unasked
# Neighbours outvote a teacher, and look sure in doing so. For agreement, they keep this weight.
_NEIGHBOURS_WEIGHT = 0.5
_ASKED_AT_ONCE = 1024
# A label is rare if it has fewer rows than this many times those that may disagree. The promise
# then says little about it.
_RARE = 2
_MAX_RARE_NAMED = 5


class _OpenRows(NamedTuple):
    """Those that neither a person nor this teacher has settled, the surest first."""

    rows: Ints
    doubt: Floats
    settled: int  # how many this teacher has
    sizes: Ints  # how many rows of the whole file have each label


def run_cascade(
    predictor: Predictor, texts: Iterable[object], teacher: Consultation, seed: int
) -> Model:
    """The model, with the teacher's answers for some of these rows, which are read thrice."""
    asking, neighbourhood = teacher.asking, predictor.model.neighbourhood
    if asking.agreement is not None and neighbourhood:
        weaker = replace(neighbourhood, strength=_NEIGHBOURS_WEIGHT * neighbourhood.strength)
        predictor = replace(predictor, model=replace(predictor.model, neighbourhood=weaker))
    found = _open_rows(predictor, texts, teacher)
    referral = _Referral(predictor, texts, teacher)
    if asking.agreement is not None:
        _keep_promise(referral, found, asking.agreement, seed)
        return referral.model

    if asking.budget is None:
        wanted = int((found.doubt > _DOUBTFUL).sum())
        budget = usual_budget(len(found.rows), is_judge=teacher.teacher.is_judge)
    else:
        wanted, budget = len(found.rows), asking.budget
    teacher.open(min(wanted, budget))
    referral.ask(found.rows[::-1][:wanted])
    return referral.model


def _keep_promise(referral: "_Referral", found: _OpenRows, agreement: float, seed: int) -> None:
    teacher, rows = referral.teacher, found.rows
    total = len(rows) + found.settled
    allowed = math.floor((1 - agreement) * total + 1e-9)
    most = len(teacher.answers) + len(rows)
    teacher.open(min(most, most if teacher.asking.budget is None else teacher.asking.budget))

    # A random sample shows where the disagreements start.
    sampled = min(cascade.sample_size(len(rows), allowed), teacher.left // 2)
    places = np.random.default_rng(seed).permutation(len(rows))[:sampled]
    referral.ask(rows[places])
    wrong, unusable = referral.outcomes(rows, places)
    teacher.held_out = (sampled - len(wrong) - len(unusable), sampled - len(unusable))

    # A row with no usable answer may disagree, so room is left for those. Where there are too many
    # for any promise, the usable answers alone place the cut-off.
    unusable_share = 1 - teacher.usable / max(len(teacher.answers), 1) if teacher.answers else 0
    expected_unusable = math.ceil(unusable_share * len(rows))
    suspects = np.concatenate([wrong, unusable])
    if expected_unusable < allowed:
        kept = cascade.rows_kept(len(rows), sampled, suspects, allowed - expected_unusable // 2)
    else:
        kept = cascade.rows_kept(len(rows), sampled - len(unusable), wrong, allowed)
    referral.ask(rows[kept:][::-1])
    if not teacher.usable:
        return

    unasked = [place for place in range(kept, len(rows)) if rows[place] not in referral.differing]
    reached = unasked[-1] + 1 if unasked else kept
    unanswered = sum(differs is None for differs in referral.differing.values())
    left = cascade.most_left(len(rows), sampled, suspects, reached) + unanswered
    if not unasked and (left <= allowed or not unanswered):
        promise = f"at least {100 * agreement:.4g}% of the rows agree with the teacher"
        notify(f"With 95% confidence, {promise}.{_rare_labels(referral, found, places, allowed)}")
        return
    least = max(math.floor(1000 * (1 - left / total)) / 1000, 0)
    if unasked:
        notify(
            f"The budget of {counted(teacher.asking.budget or 0, 'text')} could not give an "
            f"agreement of {agreement:.4g} with the teacher. With 95% confidence, it gave at least "
            f"{least}. Raise --budget, or leave it out."
        )
    else:
        notify(
            f"No agreement of {agreement:.4g} is promised, since {counted(unanswered, 'row')} that "
            "the teacher was asked about had no usable answer. Try another teacher, or --question."
        )


def _rare_labels(referral: "_Referral", found: _OpenRows, places: Ints, allowed: int) -> str:
    """What the promise leaves open: the recall of each label that it could miss altogether."""
    model = referral.model
    sizes = found.sizes + referral.gains
    unasked = len(found.rows) - len(referral.differing)
    missed_in_sample = referral.missed(found.rows[places])
    recalls = {}
    for at, (key, label) in enumerate(zip(model.keys, model.labels, strict=True)):
        if sizes[at] < _RARE * allowed and unasked and not is_catch_all(label):
            # The sample's misses are taken to lie among the unasked rows, which is cautious.
            population = unasked + len(places)
            missed = unseen_between(int(missed_in_sample[at]), len(places), population)[1]
            recalls[key] = sizes[at] / max(sizes[at] + min(missed, allowed), 1)
    if not recalls:
        return ""
    lowest = sorted(recalls, key=recalls.__getitem__)[:_MAX_RARE_NAMED]
    named = ", ".join(f"{key!r} {math.floor(100 * recalls[key])}%" for key in lowest)
    return (
        " That does not cover a rare label, all of whose rows could be among the rest. The recall "
        f"may be as low as: {named}. `sortal find --recall` promises a label's recall."
    )


def _open_rows(predictor: Predictor, texts: Iterable[object], teacher: Consultation) -> _OpenRows:
    model, cells = predictor.model, each(texts)
    columns = [*map(predictor.classes.index, model.keys)]
    is_open, doubts = [np.zeros(0, bool)], [np.zeros(0)]
    settled, sizes = 0, np.zeros(len(columns), np.int64)
    # The cells are read beside the predictions, in a pass of their own.
    with collecting_notices():  # the run itself will give them
        for found, *_ in predictor.batches(texts):
            pairs = zip(found.decided_by, islice(cells, len(found)), strict=True)
            is_ours = [who == "teacher" and _has_answered(teacher, model, x) for who, x in pairs]
            by_machine = np.isin(np.array(found.decided_by, object), ["model", "teacher"])
            is_open.append(by_machine & ~np.array(is_ours))
            scores = found.scores[:, columns]
            doubts.append(model.rule.doubt(scores[is_open[-1]]))
            settled += sum(is_ours)
            sizes += model.rule.marks(scores[scores.any(axis=1)]).sum(axis=0)
    doubt = np.concatenate(doubts)
    order = np.argsort(doubt, kind="stable")
    return _OpenRows(np.flatnonzero(np.concatenate(is_open))[order], doubt[order], settled, sizes)


def _has_answered(teacher: Consultation, model: Model, cell: object) -> bool:
    """Whether a taught text has this very teacher's answer, given among all of today's labels."""
    text = model.prepare(cell) or ""
    if teacher.answers.get(text) is not None:
        return True
    assert model.lessons is not None
    lesson = model.lessons.of_text(text)
    is_same_teacher = bool(teacher.identity) and lesson.teachers[0] == teacher.identity
    is_complete = (lesson.truths >= 0).all()
    return bool(lesson.sources[0] == Source.TEACHER and is_same_teacher and is_complete)


class _Referral:
    def __init__(
        self, predictor: Predictor, texts: Iterable[object], teacher: Consultation
    ) -> None:
        self._predictor, self._cells, self.teacher = predictor, texts, teacher
        self.model = predictor.model
        # For each asked row: whether the model had disagreed, or None for no usable answer.
        self.differing: dict[int, bool | None] = {}
        self._changes: dict[int, NDArray[np.int8]] = {}  # 1 for a label gained, -1 for one lost

    def ask(self, rows: Ints) -> None:
        """About these rows in this order, while the budget lasts."""
        wanted, last = set(rows.tolist()), rows.max(initial=-1) + 1
        cells = enumerate(islice(each(self._cells), last))
        text_of = {row: self.model.prepare(cell) or "" for row, cell in cells if row in wanted}
        teacher = self.teacher
        distinct = dict.fromkeys(text_of[row] for row in rows.tolist())
        known = [text for text in distinct if text in teacher.answers]
        new = [text for text in distinct if text not in teacher.answers][: teacher.left]

        differing: dict[str, bool | None] = {}
        changes = {}
        for texts in chunks([*known, *new], _ASKED_AT_ONCE, len, 500_000):
            scores = self._predictor.assess(texts).scores
            teacher.ask(texts, scores)
            differing |= dict(zip(texts, teacher.disagreements(texts, scores), strict=True))
            lessons = teacher.lessons(texts, scores)
            for lesson, marks in zip(lessons, self.model.rule.marks(scores), strict=True):
                if lesson and differing[str(lesson.cell)]:
                    changes[lesson.cell] = np.where(lesson.truth >= 0, lesson.truth - marks, 0)
            settling = [lesson._replace(weight=0) for lesson in lessons if lesson]
            self.model = add_lessons(self.model, settling, self._predictor.embedder)
        for row, text in text_of.items():
            if text in teacher.answers:
                self.differing[row] = differing[text]
            if text in changes:
                self._changes[row] = changes[text].astype(np.int8)

    def outcomes(self, rows: Ints, places: Ints) -> tuple[Ints, Ints]:
        """Those of the places whose rows disagreed, and those that have no usable answer."""
        found = [self.differing.get(row) for row in rows[places].tolist()]
        is_wrong = np.array([differs is True for differs in found], bool)
        is_unusable = np.array([differs is None for differs in found], bool)
        return places[is_wrong], places[is_unusable]

    @property
    def gains(self) -> Ints:
        """How many rows each label has gained by the answers, less those that it has lost."""
        return np.asarray(sum(self._changes.values(), np.zeros(len(self.model.labels), np.int64)))

    def missed(self, rows: Ints) -> Ints:
        """How many of these rows each label had missed."""
        gained = (self._changes[row] > 0 for row in rows.tolist() if row in self._changes)
        return np.asarray(sum(gained, np.zeros(len(self.model.labels), np.int64)))
