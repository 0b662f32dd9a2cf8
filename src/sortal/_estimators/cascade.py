"""A finished model answers the rows that it is sure of, and a teacher the rest."""

import functools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sortal._estimators.referral import OpenRows, Referral, find_open_rows
from sortal._estimators.teacher_session import TeacherSession, usual_budget
from sortal._io.messages import Advice, Command, Option, Part, counted, notify
from sortal._methods import cascade
from sortal._methods.evidence import Ints
from sortal._methods.recall import unseen_between
from sortal._model import Model
from sortal._model.predictor import Predictor

# With neither a budget nor an agreement, the rows that are surer than this stay unasked.
_DOUBTFUL = 0.5
# Neighbours outvote a teacher, and look sure in doing so. For agreement, they keep this weight.
_NEIGHBOURS_WEIGHT = 0.25
# A label is rare if it has fewer rows than this many times those that may disagree. The promise
# then says little about it.
_RARE = 2
_MAX_RARE_NAMED = 5


def run_cascade(
    predictor: Predictor, texts: Iterable[object], teacher: TeacherSession, seed: int
) -> Model:
    """The model, with the teacher's answers for some of these rows, which are read thrice."""
    asking = teacher.asking
    neighbourhood = predictor.model.neighbourhood
    if asking.agreement is not None and neighbourhood:
        weaker = replace(neighbourhood, strength=_NEIGHBOURS_WEIGHT * neighbourhood.strength)
        predictor = replace(predictor, model=replace(predictor.model, neighbourhood=weaker))
    found = find_open_rows(predictor, texts, teacher)
    referral = Referral(predictor, texts, teacher)
    if asking.agreement is None:
        _ask_about_the_doubtful(referral, found)
    else:
        _keep_promise(referral, found, asking.agreement, seed)
    return referral.model


def _ask_about_the_doubtful(referral: Referral, found: OpenRows) -> None:
    teacher = referral.teacher
    if teacher.asking.budget is None:
        wanted = int((found.doubt > _DOUBTFUL).sum())
        budget = usual_budget(len(found.rows), is_judge=teacher.teacher.is_judge)
    else:
        wanted = len(found.rows)
        budget = teacher.asking.budget
    teacher.open(min(wanted, budget))
    referral.ask(found.rows[::-1][:wanted])


def _keep_promise(referral: Referral, found: OpenRows, agreement: float, seed: int) -> None:
    """A "place" is a position among the open rows, counting from the surest."""
    teacher = referral.teacher
    rows = found.rows
    total = len(rows) + found.settled
    allowed = math.floor((1 - agreement) * total + 1e-9)  # rows that may disagree
    most = len(teacher.answers) + len(rows)
    teacher.open(most if teacher.asking.budget is None else min(most, teacher.asking.budget))

    # A random sample shows where the disagreements start.
    sampled = min(cascade.sample_size(len(rows), allowed), teacher.left // 2)
    places = np.random.default_rng(seed).permutation(len(rows))[:sampled]
    referral.ask(rows[places])
    wrong = places[referral.changes_of(rows[places].tolist()).any(axis=1)]
    unusable = places[~np.isin(rows[places], list(referral.changes))]
    suspects = np.concatenate([wrong, unusable])

    # A row with no usable answer may disagree, so each one moves the cut-off towards the surer
    # rows. Where there are too many for any promise, the usable answers alone place it.
    cut_off = cascade.rows_kept(len(rows), sampled - len(unusable), wrong, allowed)
    referral.ask(rows[cut_off:][::-1])
    unusable_share = (len(teacher.answers) - teacher.usable) / max(len(teacher.answers), 1)
    while unusable_share * len(rows) < allowed and len(referral.unusable) <= allowed:
        surer = cascade.rows_kept(len(rows), sampled, suspects, allowed - len(referral.unusable))
        if surer >= cut_off:
            break
        referral.ask(rows[surer:cut_off][::-1])
        cut_off = surer
    if not teacher.usable:
        return

    # The budget may have run out before the cut-off.
    unasked = [at for at in range(cut_off, len(rows)) if not referral.was_asked(rows[at])]
    kept = unasked[-1] + 1 if unasked else cut_off
    left = cascade.most_left(len(rows), sampled, suspects, kept) + len(referral.unusable)
    if referral.unusable and left > allowed and not unasked:
        notify(
            f"No agreement of {agreement:.4g} is promised, since "
            f"{counted(len(referral.unusable), 'row')} that the teacher was asked about had no "
            "usable answer.",
            Advice("Try another teacher, or ", Option("question"), "."),
        )
        return

    caveat = _say_what_is_not_covered(referral, found, places[places < kept], kept, allowed)
    if unasked:
        least = max(math.floor(1000 * (1 - left / total)) / 1000, 0)
        notify(
            f"The budget of {counted(teacher.asking.budget or 0, 'text')} could not give an "
            f"agreement of {agreement:.4g} with the teacher. With 95% confidence, it gave at least "
            f"{least}.",
            Advice("Raise ", Option("budget"), ", or leave it out."),
            *caveat,
        )
    else:
        which = "rows that no person has taught" if found.by_people else "rows"
        notify(
            f"With 95% confidence, at least {100 * agreement:.4g}% of the {which} agree with the "
            "teacher.",
            *caveat,
            code="promise",
        )


def _say_what_is_not_covered(
    referral: Referral, found: OpenRows, sampled: Ints, kept: int, allowed: int
) -> list[Part]:
    """The least recall of each rare label. `sampled` are the sample's places among those `kept`."""
    if kept == len(sampled):
        return []
    model = referral.model
    sizes = found.sizes + referral.changes_of(referral.changes).sum(axis=0)
    answered = sampled[np.isin(found.rows[sampled], list(referral.changes))]
    changes = referral.changes_of(found.rows[answered].tolist())
    answers = [answer for answer in referral.teacher.answers.values() if answer is not None]
    confirmed = (np.array(answers) > 0.5).sum(axis=0)

    @functools.cache
    def most_unseen(seen: int) -> int:
        return unseen_between(seen, len(answered), kept)[1]

    recalls = {}
    for at, (key, label) in enumerate(zip(model.keys, model.labels, strict=True)):
        if sizes[at] < _RARE * allowed and not label.other:
            missed = most_unseen(int((changes[:, at] > 0).sum()))
            wrongly_given = most_unseen(int((changes[:, at] < 0).sum()))
            hits = max(sizes[at] - wrongly_given, confirmed[at])
            recalls[key] = hits / max(hits + missed, 1)

    caveat = " That says little of a rare label: a no on every row can meet it."
    if not recalls:
        return [caveat]
    lowest = sorted(recalls, key=recalls.__getitem__)[:_MAX_RARE_NAMED]
    named = ", ".join(f"{math.floor(100 * recalls[key])}% for {key!r}" for key in lowest)
    return [
        f"{caveat} Against the teacher, recall may be as low as {named}.",
        Advice("For a promise about one label, use ", Command("find", Option("recall")), "."),
    ]
