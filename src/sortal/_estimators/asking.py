"""The loop that teaches a model from a teacher: choose texts, ask, learn, and repeat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.teachers import TeacherUnavailable
from sortal._estimators.calibrating import vouched_for
from sortal._estimators.choosing import most_worth_asking
from sortal._estimators.consulting import Asking, Consultation
from sortal._estimators.learning import calibrated, refitted, with_lessons
from sortal._io.messages import notify
from sortal._io.values import chunks, each
from sortal._methods.drift import SAMPLE
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._model import Model
from sortal._model.lessons import digests

# With no --budget: a twentieth of the texts, but at least this many. The judge costs only time.
_SHARE, _FEWEST, _FEWEST_FOR_JUDGE = 0.05, 200, 500
# The random texts that are asked first and learned from last: a tenth of the budget, within these.
_FEWEST_RANDOM, _MOST_RANDOM, _PROBE = 5, 100, 40
# The judge weighs only the likeliest labels, and among more than this it is worse than the names.
_MOST_LABELS = 12
# Above this agreement on the probe, the judge has little to add to the names.
_NAMES_PASS = 0.8
# A round asks about this many texts, one a label, or this share of those so far. None depends on
# the budget, so a larger one asks about much the same texts first, and finds their answers kept.
_SMALLEST_ROUND, _GROWTH = 20, 1 / 3
# Asking stops after two rounds in which each answer changed fewer labels than this.
_LITTLE_CHANGE = 0.15
# Before a cascade, it stops once the doubtful texts are wrong less than this many times as often
# as all may be, which is about where the cascade's cut-off falls; or at this share of the texts.
_NEAR_CUT_OFF, _MOST_BEFORE_CASCADE = 4, 0.28


def usual_budget(texts: int, *, is_judge: bool) -> int:
    return max(_FEWEST_FOR_JUDGE if is_judge else _FEWEST, round(_SHARE * texts))


def teacher_for(
    model: Model, asking: Asking, rows: Iterable[object], distinct: int, embedder: Embedder
) -> Consultation | None:
    """The teacher of a fit on these rows, of which `distinct` were sampled, if it needs one."""
    if asking.teacher == "none" or asking.budget == 0:
        return None
    if asking.is_optional and not _judge_may_help(model):
        return None
    teacher = Consultation(asking, model.rule, embedder)
    if asking.agreement is None:
        usual = usual_budget(distinct, is_judge=teacher.teacher.is_judge)
        teacher.open(min(asking.budget or usual, distinct))
    else:
        teacher.open(asking.budget or sum(1 for _ in each(rows)))
    return teacher


def _judge_may_help(model: Model) -> bool:
    is_few = len(model.labels) <= _MOST_LABELS or model.verdict.cause == "judgement"
    return model.verdict.needs_judgement and is_few and model.encoder.english_only


@dataclass
class _Pool:
    """The texts that may be asked about, in a random order, with their scores before any answer."""

    texts: list[str]
    vectors: Floats
    untaught: Floats
    near: Any = None  # their neighbours, once a model has needed them

    @classmethod
    def of(cls, model: Model, texts: Sequence[str], embedder: Embedder) -> "_Pool":
        parts = [model.scorer.score(x, embedder) for x in chunks(texts, 1024, len, 500_000)]
        untaught, vectors, _ = (np.concatenate(x) for x in zip(*parts, strict=True))
        return cls(list(texts), vectors, untaught.astype(np.float32))

    def at(self, rows: Ints) -> list[str]:
        return [self.texts[row] for row in rows]

    def scores(self, model: Model) -> Floats:
        if model.neighbourhood and self.near is None:
            self.near = model.neighbourhood.near(self.vectors)
        return model.corrected(self.untaught, self.vectors, self.near)


def taught_by_teacher(
    model: Model, texts: Sequence[str], embedder: Embedder, teacher: Consultation
) -> Model:
    """`texts` are the fitted sample. With --teacher auto, a probe decides whether to go on."""
    asking, most = teacher.asking, teacher.left
    if asking.agreement is not None:  # the cascade needs answers of its own
        most = min(most // 2, round(_MOST_BEFORE_CASCADE * len(texts)))
    if model.lessons is not None:
        settled = model.lessons.settled_by_people(digests(texts))
        texts = [text for text, known in zip(texts, settled, strict=True) if not known]
    if not texts or not most:
        return model
    pool = _Pool.of(model, texts[: max(SAMPLE, 2 * most)], embedder)
    before = pool.scores(model)

    count = (
        _PROBE if teacher.teacher.is_judge else np.clip(most // 10, _FEWEST_RANDOM, _MOST_RANDOM)
    )
    is_handful = len(pool.texts) <= min(most, _PROBE)
    count = count if asking.agreement is None else 0  # a cascade draws a sample of its own
    random = np.arange(len(pool.texts) if is_handful else min(count, most // 2))
    try:
        teacher.ask(pool.at(random), before[random])
    except TeacherUnavailable as error:
        if not asking.is_optional:
            raise
        notify(f"These labels may need judgement, but the run goes on without a teacher. {error}")
        return model
    agreed, of = _agreement(teacher, pool, random, before)
    if asking.is_optional and agreed >= (1 if is_handful else _NAMES_PASS) * of > 0:
        teacher.held_out = (agreed, of)
        return vouched_for(model, agreed, of)
    if asking.is_optional and not is_handful:
        notify("The names alone did not pass their check, so the local judge is being asked.")
    # The judge is often no better than the names, so they keep the say that the probe earns them.
    say = _say(teacher, pool, random, before) if asking.agreement is None else 0

    def learned(model: Model, rows: Ints) -> Model:
        lessons = [x for x in teacher.lessons(pool.at(rows), before[rows], say) if x]
        return refitted(with_lessons(model, lessons, embedder)) if lessons else model

    smallest = max(_SMALLEST_ROUND, min(len(model.labels), _MOST_RANDOM))
    waiting, scores, quiet = np.arange(len(random), len(pool.texts)), before, 0
    while len(waiting) and quiet < 2 and (left := min(teacher.left, most - len(teacher.answers))):
        size = max(smallest, round(_GROWTH * (len(pool.texts) - len(waiting))))
        rows = waiting[most_worth_asking(model, pool.vectors[waiting], scores[waiting], size)][
            :left
        ]
        teacher.ask(pool.at(rows), before[rows])
        waiting, model = np.setdiff1d(waiting, rows), learned(model, rows)
        agreed, of = _agreement(teacher, pool, rows, earlier := scores)
        scores = pool.scores(model)
        moved = (model.rule.marks(scores) != model.rule.marks(earlier))[waiting].any(axis=1).sum()
        if asking.agreement is None:
            is_quiet = of - agreed + moved < _LITTLE_CHANGE * of
        else:
            is_quiet = of - agreed < _NEAR_CUT_OFF * (1 - asking.agreement) * of
        quiet = quiet + 1 if is_quiet else 0
    if not is_handful:
        teacher.held_out = _agreement(teacher, pool, random, scores)
    return calibrated(learned(model, random))


def _agreement(teacher: Consultation, pool: _Pool, rows: Ints, scores: Floats) -> tuple[int, int]:
    """How many of these rows' answers the scores agree with, and how many answers there are."""
    differing = teacher.disagreements(pool.at(rows), scores[rows])
    return differing.count(False), len(differing) - differing.count(None)


def _say(teacher: Consultation, pool: _Pool, random: Ints, scores: Floats) -> float:
    """Cohen's kappa between the names and the judge, less for a small probe."""
    if not teacher.teacher.is_judge or not len(random):
        return 0.0
    texts, own = pool.at(random), scores[random]
    agreed, of = _agreement(teacher, pool, random, scores)
    shuffled = [teacher.disagreements(texts, np.roll(own, by, axis=0)) for by in range(len(own))]
    chance = 1 - np.mean(np.array(shuffled, bool))
    kappa = (agreed / of - chance) / (1 - chance + 1e-9)
    return float(np.clip(kappa, 0, 1) * of / (of + _SMALLEST_ROUND))
