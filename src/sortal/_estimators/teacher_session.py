"""A teacher, as one run sees it: what may be asked, what has been, and the lessons that gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.teachers import (
    AnswerLog,
    Query,
    Question,
    is_url,
    open_teacher,
    teacher_identity,
)
from sortal._estimators.learning import Lesson
from sortal._io.messages import (
    Advice,
    InputError,
    Option,
    check_whole_number,
    counted,
    notify,
    progress,
)
from sortal._methods.head import Floats
from sortal._model import Source
from sortal._model.lessons import TEACHERS_WEIGHT
from sortal._model.rules import Rule
from sortal._text.labels import is_catch_all
from sortal._text.labels.gold import UNKNOWN

NAMED_TEACHERS = ("auto", "none", "local")  # the only ones that a saved model may name
# With no budget, a teacher is asked about this share of the texts, but about at least so many.
_USUAL_SHARE = 0.05
_MIN_BUDGET = 200
_MIN_JUDGES_BUDGET = 500  # it costs only time
_CANDIDATES = 3  # the likeliest labels that the judge weighs: each costs it a pass over the text
_EVEN_SHARE = 0.2  # mixed into the names' scores, so that their overconfidence cannot silence it
_JUDGED_CHARACTERS = 500  # about the 128 tokens that the judge reads
_FEWEST_TO_GIVE_UP = 20  # replies, none of which named a label


def usual_budget(texts: int, *, is_judge: bool) -> int:
    return max(_MIN_JUDGES_BUDGET if is_judge else _MIN_BUDGET, round(_USUAL_SHARE * texts))


@dataclass(frozen=True)
class TeacherOptions:
    """The user's options about a teacher."""

    teacher: Any
    model: str | None = None
    budget: int | None = None
    agreement: float | None = None
    question: str | None = None
    log: AnswerLog | None = None  # to which each answer is added

    def check(self) -> None:
        if not (callable(self.teacher) or is_url(self.teacher) or self.teacher in NAMED_TEACHERS):
            # What was given is not quoted, since a mistyped URL may hold a password.
            raise InputError(
                Option("teacher"),
                " must be auto, none, local, or a URL that starts with http:// or https://. "
                "In Python it may also be a function.",
            )
        if self.budget is not None:
            check_whole_number(self.budget, "budget", 0)
        if not isinstance(self.question, str | None):
            raise InputError(Option("question"), f" must be text, not {self.question!r:.40}.")
        if self.agreement is not None:
            if not isinstance(self.agreement, int | float) or not 0 < self.agreement <= 1:
                raise InputError(
                    Option("agreement"),
                    f" must be above 0 and at most 1, such as 0.95, not {self.agreement!r:.40}.",
                )
            if self.teacher == "none":
                raise InputError(
                    Option("agreement"),
                    " is agreement with a teacher. Give ",
                    Option("teacher"),
                    " too.",
                )

    @property
    def is_optional(self) -> bool:
        """Whether it is left to Sortal to ask the judge or not."""
        return bool(self.teacher == "auto" and self.agreement is None)


class TeacherSession:
    """Every question of a run goes through this, so that it can never pass its budget."""

    def __init__(self, asking: TeacherOptions, rule: Rule, embedder: Embedder) -> None:
        self.asking, self._rule = asking, rule
        question = Question(rule.labels, asking.question, rule.multi_label)
        teacher = "local" if asking.teacher == "auto" else asking.teacher
        self.teacher = open_teacher(
            teacher,
            question,
            model=asking.model,
            cache=embedder.cache,
            threads=embedder.threads,
            log=asking.log,
        )
        self.identity = teacher_identity(teacher, asking.model, asking.question)
        self.answers: dict[str, Floats | None] = {}  # None is a reply that named no label
        self._budget = self._announced = 0
        self.held_out = (0, 0)  # the random rows that the model agreed on, and all of them

    def open(self, budget: int) -> None:
        """Set the most texts that may be asked about, and say so before any leaves the machine."""
        is_news, self._budget = budget > self._announced, budget
        if is_url(self.asking.teacher) and is_news:
            self._announced = budget
            notify(f"Up to {counted(budget, 'text')} may go to {self.teacher.description}.")

    @property
    def left(self) -> int:
        is_useless = len(self.answers) >= _FEWEST_TO_GIVE_UP and not self.usable
        return 0 if is_useless else self._budget - len(self.answers)

    @property
    def usable(self) -> int:
        return sum(answer is not None for answer in self.answers.values())

    def ask(self, texts: Sequence[str], scores: Floats) -> None:
        """About the first of these texts, as far as the budget goes. `scores` are the model's."""
        topics = len(self._rule.labels) - is_catch_all(self._rule.labels[-1])
        likeliest = np.argsort(-scores[:, :topics], axis=1, kind="stable")[:, :_CANDIDATES]
        new = {t: row for t, row in zip(texts, likeliest, strict=True) if t not in self.answers}
        queries = [Query(text, tuple(row.tolist())) for text, row in new.items()][: self.left]
        arrived = {}
        with progress("Asking the teacher", len(queries), "texts") as bar:
            for at, answer in self.teacher.answer(queries) if queries else ():
                arrived[at] = answer.scores
                bar.update()
        self.answers |= {query.text: arrived[at] for at, query in enumerate(queries)}

    def lessons(
        self, texts: Sequence[str], scores: Floats, names_weight: float | Floats = 0.0
    ) -> list[Lesson | None]:
        """One for each text that has a usable answer.

        The model's `scores` keep this weight, from 0 to 1, against an answer that is not certain.
        """
        found = (self.answers.get(text) for text in texts)
        return [
            None if answer is None else self._lesson(text, answer, own, names_weight)
            for text, answer, own in zip(texts, found, scores, strict=True)
        ]

    def _lesson(
        self, text: str, answer: Floats, own: Floats, names_weight: float | Floats
    ) -> Lesson:
        seen, weight = ~np.isnan(answer), TEACHERS_WEIGHT
        if self._rule.multi_label:
            own = own.clip(_EVEN_SHARE / 2, 1 - _EVEN_SHARE / 2)
            holds = answer * own**names_weight > (1 - answer) * (1 - own) ** names_weight
            if self.teacher.is_judge and len(text) > _JUDGED_CHARACTERS:
                seen &= holds  # the tag may have been earned past the part that it read
            if self.teacher.is_judge and is_catch_all(self._rule.labels[-1]):
                seen[-1] = False  # it follows from the other labels, of which the judge saw a few
            truth = np.where(seen, holds, UNKNOWN)
        elif np.nansum(answer):
            chances = np.nan_to_num(answer) * (own + _EVEN_SHARE / seen.sum()) ** names_weight
            truth = self._rule.marks(chances[None])[0]
            weight *= chances.max() / chances.sum()
        else:  # "none of these", where there is no catch-all
            truth = np.zeros(len(answer))
        return Lesson(text, truth.astype(np.int8), Source.TEACHER, weight, self.identity)

    def disagreements(self, texts: Sequence[str], scores: Floats) -> list[bool | None]:
        """Whether each text's answer differs from what these scores give, if it has one."""
        return [
            lesson and bool(((lesson.truth != UNKNOWN) & (lesson.truth != marks)).any())
            for lesson, marks in zip(
                self.lessons(texts, scores), self._rule.marks(scores), strict=True
            )
        ]

    def report(self) -> None:
        asked = len(self.answers)
        if not asked:
            return
        usage, unusable = self.teacher.usage, asked - self.usable
        costs = [counted(usage.calls, "call")]
        if usage.tokens:
            costs.append(counted(usage.tokens, "token"))
        if usage.reused:
            costs.append(f"{counted(usage.reused, 'answer')} kept from before")
        parts = [f"Asked {self.teacher.description} about {counted(asked, 'text')}: "]
        parts.append(f"{', '.join(costs)}.")
        if unusable:
            parts.append(f" {unusable:,} had no usable answer, and taught nothing.")
        if unusable == asked:
            parts.append(" So these results are not the teacher's.")
            parts.append(Advice("Try another, or ", Option("question"), "."))
        agreed, of = self.held_out
        if of:
            parts.append(
                f" On {counted(of, 'random row')} that it had not learned from, the model's "
                f"agreement with the teacher was {agreed / of:.0%}."
            )
        notify(*parts)
