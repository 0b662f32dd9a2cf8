"""A teacher's part in a fit: whether it is needed, a check of the names, and then the loop."""

from collections.abc import Iterable, Sequence

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.teachers import TeacherUnavailable
from sortal._estimators.asking import Classroom, UntilSettled, ask_in_rounds
from sortal._estimators.calibrating import recalibrate, vouched_for
from sortal._estimators.choosing import Pool
from sortal._estimators.consulting import Asking, Consultation, usual_budget
from sortal._estimators.judge_view import MAX_LABELS, JudgeTrial
from sortal._io.messages import notify
from sortal._io.values import each
from sortal._methods.drift import SAMPLE
from sortal._methods.evidence import Ints
from sortal._model import Model, Source
from sortal._model.lessons import digests, from_people

# The probe is some random texts, which are asked about first and learned from last. For the judge
# it has a fixed size, and otherwise it is a share of the budget, within limits.
_JUDGES_PROBE = 40
_PROBE_SHARE = 0.1
_MIN_PROBE = 5
_MAX_PROBE = 100
# Above this agreement on the probe, the judge has little to add to the names.
_NAMES_PASS = 0.8
_PROBE_FOR_HALF_WEIGHT = 20  # a probe of this size earns the names half of what it shows
# Before a cascade, the loop asks about no more than this share of the texts.
_MAX_BEFORE_CASCADE = 0.28


def open_teacher_for(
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
    is_few = len(model.labels) <= MAX_LABELS or model.verdict.cause == "judgement"
    return model.verdict.needs_judgement and is_few and model.encoder.english_only


def learn_from_teacher(
    model: Model,
    texts: Sequence[str],
    embedder: Embedder,
    teacher: Consultation,
    trial: JudgeTrial | None,
) -> Model:
    """`texts` are the fitted sample. With --teacher auto, a probe decides whether to go on."""
    asking, most = teacher.asking, teacher.left
    if asking.agreement is not None:  # the cascade needs answers of its own
        most = min(most // 2, round(_MAX_BEFORE_CASCADE * len(texts)))
    texts = open_texts(model, texts)[: max(SAMPLE, 2 * most)]
    if not texts or not most:
        return model
    room = Classroom(model, Pool.of(model, texts, embedder, model.options["speed"]), teacher, trial)

    is_handful = len(texts) <= min(most, _JUDGES_PROBE)
    probe = np.arange(len(texts) if is_handful else _probe_size(teacher, most))
    try:
        room.ask(probe)
    except TeacherUnavailable as error:
        if not asking.is_optional:
            raise
        notify(f"These labels may need judgement, but the run goes on without a teacher. {error}")
        return model
    agreed, answered = room.agreement(probe)
    if asking.is_optional and agreed >= (1 if is_handful else _NAMES_PASS) * answered > 0:
        teacher.held_out = (agreed, answered)
        return vouched_for(model, agreed, answered)
    if asking.is_optional and not is_handful:
        notify("The names alone did not pass their check, so the local judge is being asked.")
    if teacher.teacher.is_judge and asking.agreement is None:
        room.names_weight = _names_weight(room, probe)

    ask_in_rounds(room, UntilSettled(asking.agreement), most)

    if not is_handful:
        teacher.held_out = room.agreement(probe)
    room.learn(room.ask(probe))
    return recalibrate(trial.conclude(room.model) if trial else room.model, room.scores)


def open_texts(model: Model, texts: Sequence[str]) -> list[str]:
    """Those that no person has settled, and no teacher who was offered all of today's labels."""
    if model.lessons is None:
        return list(texts)
    rows, sources = model.lessons.find(digests(texts))
    is_complete = (sources == Source.TEACHER) & (model.lessons.truths[rows] >= 0).all(axis=1)
    is_settled = from_people(sources) | is_complete
    return [text for text, settled in zip(texts, is_settled, strict=True) if not settled]


def _probe_size(teacher: Consultation, most: int) -> int:
    if teacher.asking.agreement is not None:
        return 0  # a cascade draws a random sample of its own
    if teacher.teacher.is_judge:
        return min(_JUDGES_PROBE, most // 2)
    return min(int(np.clip(_PROBE_SHARE * most, _MIN_PROBE, _MAX_PROBE)), most // 2)


def _names_weight(room: Classroom, probe: Ints) -> float:
    """Cohen's kappa between the names and the judge, which is often no better than they are."""
    if not len(probe):
        return 0.0
    texts, scores = room.pool.at(probe), room.scores[probe]
    agreed, answered = room.agreement(probe)
    shuffled = [
        room.teacher.disagreements(texts, np.roll(scores, by, axis=0)) for by in range(len(probe))
    ]
    chance = 1 - np.mean(np.array(shuffled, bool))
    kappa = (agreed / answered - chance) / (1 - chance + 1e-9)
    return float(np.clip(kappa, 0, 1) * answered / (answered + _PROBE_FOR_HALF_WEIGHT))
