"""A teacher's part in a fit: whether it is needed, a check of the names, and then the loop."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.teachers import TeacherUnavailable
from sortal._estimators.judge_view import MAX_LABELS, JudgeTrial
from sortal._estimators.lessons_check import Answers, recalibrate, weigh_answers
from sortal._estimators.row_choice import Pool, members_found
from sortal._estimators.tag_thresholds import settle_thresholds, weigh_settled_names
from sortal._estimators.teacher_session import TeacherOptions, TeacherSession, usual_budget
from sortal._estimators.teaching_loop import Classroom, UntilSettled, ask_in_rounds
from sortal._io.messages import notify
from sortal._io.values import each
from sortal._methods.drift import SAMPLE
from sortal._methods.evidence import Ints
from sortal._methods.reliability import curve_for
from sortal._model import Model, Source
from sortal._model.calibrator import Calibrator
from sortal._model.lessons import digests, from_people

# The probe is some random texts, which are asked about first and learned from last. For the judge
# it has a fixed size, and otherwise it is a share of the budget, within limits.
_JUDGES_PROBE = 40
_PROBE_SHARE = 0.1
_MIN_PROBE = 5
_MAX_PROBE = 100
# The judge also checks this many of a doubted label's rows, and as many of those just outside.
_CHECKED_FOR_A_LABEL = 8
# The doubts that the judge may settle. It is no better than the names at telling subjects apart.
_FOR_THE_JUDGE = ("unfit", "criterion", "unclear")
# Among many labels, a few that fit nothing are absent subjects, and no sign of a judgement.
_MANY_UNFIT = 1 / 3
_PROBE_FOR_HALF_WEIGHT = 20  # a probe of this size earns the names half of what it shows
_BELIEF = 5  # the judge's answers that the estimate of accuracy from the names is worth
_MOST_CONFIRMED = 0.92  # the accuracy that is believed where the judge agrees on every row
# Before a cascade, the loop asks about no more than this share of the texts.
_MAX_BEFORE_CASCADE = 0.28


def open_teacher_for(
    model: Model, asking: TeacherOptions, rows: Iterable[object], distinct: int, embedder: Embedder
) -> TeacherSession | None:
    """The teacher of a fit on these rows, of which `distinct` were sampled, if it needs one."""
    if asking.teacher == "none" or asking.budget == 0:
        return None
    if asking.is_optional and not _judge_may_help(model):
        return None
    teacher = TeacherSession(asking, model.rule, embedder)
    if asking.agreement is None:
        usual = usual_budget(distinct, is_judge=teacher.teacher.is_judge)
        teacher.open(min(asking.budget or usual, distinct))
    else:
        teacher.open(asking.budget or sum(1 for _ in each(rows)))
    return teacher


def _judge_may_help(model: Model) -> bool:
    causes = [label.cause for label in model.verdict.labels.values()]
    if not model.encoder.english_only:
        return False
    if len(model.labels) <= MAX_LABELS:
        return any(cause in _FOR_THE_JUDGE for cause in causes)
    return causes.count("unfit") >= _MANY_UNFIT * len(causes) > 0


def learn_from_teacher(
    model: Model,
    texts: Sequence[str],
    embedder: Embedder,
    teacher: TeacherSession,
    trial: JudgeTrial | None,
) -> Model:
    """`texts` are the fitted sample. With no teacher named, a check decides whether to go on."""
    if teacher.teacher.is_judge and teacher.asking.agreement is None:
        with suppress(TeacherUnavailable):  # which the probe then meets, and reports
            model = settle_thresholds(model, texts, embedder, teacher)
    asking, most, asked_before = teacher.asking, teacher.left, len(teacher.answers)
    if asking.agreement is not None:  # the cascade needs answers of its own
        most = min(most // 2, round(_MAX_BEFORE_CASCADE * len(texts)))
    texts = open_texts(model, texts)[: max(SAMPLE, 2 * most)]
    if not texts or not most:
        return model
    room = Classroom(model, Pool.of(model, texts, embedder, model.options["speed"]), teacher, trial)

    is_handful = len(texts) <= min(most, _JUDGES_PROBE)
    probe = np.arange(len(texts) if is_handful else _probe_size(teacher, most))
    checked = np.union1d(probe, _rows_to_check(room)) if asking.is_optional else probe
    try:
        room.ask(checked)
    except TeacherUnavailable as error:
        if not asking.is_optional:
            raise
        notify("These labels may need judgement, but the run goes on without a teacher. ", error)
        return model
    if asking.is_optional:
        confirmed = _confirm_names(room, checked, probe)
        if confirmed:
            return confirmed
        if not is_handful:
            notify("The names alone did not pass their check, so the local judge is being asked.")
    if teacher.teacher.is_judge and asking.agreement is None:
        room.names_weight = _names_weight(room, probe)
        if asked_before:
            room.names_weight = weigh_settled_names(model, room.names_weight)

    answered = np.flatnonzero([text in teacher.answers for text in texts])
    room.learn(room.ask(np.setdiff1d(answered, probe)))
    ask_in_rounds(room, UntilSettled(asking.agreement), asked_before + most)

    if not is_handful:
        teacher.held_out = room.agreement(probe)
    was_unseen = members_found(room.model) == 0
    room.learn(room.ask(probe))
    if members_found(room.model)[was_unseen].any():  # a label's first member may lead to others
        ask_in_rounds(room, UntilSettled(asking.agreement), asked_before + most)
    return recalibrate(trial.conclude(room.model) if trial else room.model, room.rows())


def open_texts(model: Model, texts: Sequence[str]) -> list[str]:
    """Those that no person has settled, and no teacher who was offered all of today's labels."""
    if model.lessons is None:
        return list(texts)
    rows, sources = model.lessons.find(digests(texts))
    is_complete = (sources == Source.TEACHER) & (model.lessons.truths[rows] >= 0).all(axis=1)
    is_settled = from_people(sources) | is_complete
    return [text for text, settled in zip(texts, is_settled, strict=True) if not settled]


def _probe_size(teacher: TeacherSession, most: int) -> int:
    if teacher.asking.agreement is not None:
        return 0  # a cascade draws a random sample of its own
    if teacher.teacher.is_judge:
        return min(_JUDGES_PROBE, most // 2)
    return min(int(np.clip(_PROBE_SHARE * most, _MIN_PROBE, _MAX_PROBE)), most // 2)


def _rows_to_check(room: Classroom) -> Ints:
    """For each doubted label, some of its rows at random, and the likeliest of those without it."""
    model, rows = room.model, [np.zeros(0, np.int64)]
    marks = model.rule.marks(room.scores)
    for label in map(model.keys.index, model.verdict.doubted[:MAX_LABELS]):
        outside = np.argsort(-np.where(marks[:, label], -1, room.scores[:, label]), kind="stable")
        rows.append(np.flatnonzero(marks[:, label])[:_CHECKED_FOR_A_LABEL])
        rows.append(outside[:_CHECKED_FOR_A_LABEL])
    return np.concatenate(rows)


def _confirm_names(room: Classroom, checked: Ints, probe: Ints) -> Model | None:
    """The model as it is, with a better verdict, if the judge's answers leave no label in doubt."""
    model, rows = room.model, room.rows()
    agreed, answered = room.agreement(probe)
    if not answered:
        return None
    accuracy = None
    if not model.rule.multi_label:
        from_names = model.untaught_verdict.accuracy or 0
        accuracy = (_BELIEF * from_names + _MOST_CONFIRMED * agreed) / (_BELIEF + answered)
    answers = Answers(rows.scores[checked], rows.truths[checked], "judge")
    verdict = weigh_answers(model, answers, rows, accuracy, credits_answers=False)
    if len(probe) == len(room.pool):
        if agreed < len(probe):
            return None
        # Two opinions that agree about every text leave no answer to doubt.
        labels = {k: replace(x, evidence="judge", cause="") for k, x in verdict.labels.items()}
        verdict = replace(verdict, labels=labels, on_new_texts=None)
    if not verdict.reliable:
        return None

    room.teacher.held_out = (agreed, answered)
    if accuracy is not None and model.lessons is None:
        model = replace(model, calibrator=Calibrator(*curve_for(rows.scores, accuracy)))
    return replace(model, verdict=verdict, untaught_verdict=verdict)


def _names_weight(room: Classroom, probe: Ints) -> float:
    """Cohen's kappa between the names and the judge, which is often no better than they are."""
    agreed, answered = room.agreement(probe)
    if not answered:
        return 0.0
    texts, scores = room.pool.at(probe), room.scores[probe]
    shuffled = [
        room.teacher.disagreements(texts, np.roll(scores, by, axis=0)) for by in range(len(probe))
    ]
    chance = 1 - np.mean(np.array(shuffled, bool))
    kappa = (agreed / answered - chance) / (1 - chance + 1e-9)
    return float(np.clip(kappa, 0, 1) * answered / (answered + _PROBE_FOR_HALF_WEIGHT))
