"""What every teacher is asked, and what it answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sortal._io.messages import InputError
from sortal._text.labels import Label

Scores = NDArray[np.float64]


class TeacherUnavailable(InputError):
    """The local judge is not on this machine, and could not be fetched."""


class TeacherFailed(InputError):
    """A teacher raised, hung, refused or kept failing."""


@dataclass(frozen=True)
class Question:
    """The labels as `gather` returns them, and what is being asked, if the user put it in words."""

    labels: Sequence[Label]
    text: str | None = None
    multi_label: bool = False


@dataclass(frozen=True)
class Query:
    """A text, and the positions of its likeliest labels, likeliest first.

    The judge looks at the candidates alone, or at every label if there are none. An endpoint or a
    function always sees every label.
    """

    text: str
    candidates: tuple[int, ...] = ()


@dataclass(frozen=True)
class Answer:
    """A number from 0 to 1 for each label, NaN where the teacher did not look.

    For one label a row they sum to 1, and for tags each stands alone. All are 0 where the teacher
    says "none of these" and there is no catch-all. An unusable reply has no scores. A kept answer
    costs no tokens.
    """

    scores: Scores | None
    tokens: int = 0


@dataclass
class Usage:
    """Counts of texts, but for the tokens."""

    calls: int = 0  # put to the teacher
    reused: int = 0  # answered from what was kept
    unusable: int = 0  # of either kind, that got no usable answer
    tokens: int = 0


class Teacher(Protocol):
    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        """Each query's position and its answer, as they arrive."""
        ...


class OpenTeacher(Teacher, Protocol):
    """A teacher that keeps each answer as it arrives, and is never asked for it again."""

    description: str  # ends "up to 400 texts may go to ...", and holds no key or password
    is_judge: bool
    usage: Usage

    def is_kept(self, query: Query) -> bool: ...
