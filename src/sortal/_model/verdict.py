"""Whether a model's answers can be used as they are and, if not, what to do about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sortal._io.messages import counted, listed

_CHECK = "check 50 rows with `sortal sample --to-teach` and `sortal teach`"
# For each cause: what is wrong, and the next step. Saved models hold the causes' names.
_WORDS = {
    "sound": ("", ""),
    "unchecked": (
        "",
        "Fit it on your texts, or check 50 rows with `sortal sample` and `sortal evaluate`.",
    ),
    "judgement": (
        "Choosing {labels} takes judgement, and a name alone shows only what a text is about.",
        f"Ask a teacher with --teacher, or {_CHECK}.",
    ),
    "few_texts": (
        "So few texts cannot show whether {labels} are understood.",
        "Read the answers, give more texts, or ask a teacher with --teacher.",
    ),
    "overlap": (
        "The labels {labels} are the hardest to tell apart.",
        f"Merge them or describe how they differ, or {_CHECK}.",
    ),
    "unclear": (
        "The texts fit {labels} least clearly.",
        f"Describe the labels, ask a teacher with --teacher, or {_CHECK}.",
    ),
    "unclear_tags": (
        "Many texts are on the edge of being tagged {labels}.",
        f"Give those a description and keywords, or {_CHECK}.",
    ),
    "lessons": (
        "Most of the mistakes concern {labels}.",
        "Check 50 more rows with `sortal sample --to-teach` and `sortal teach`, or keep only the "
        "surer rows with --min-confidence.",
    ),
    "teacher": (
        "The model differs from its teacher most on {labels}.",
        f"Raise --budget, give --agreement, or {_CHECK}.",
    ),
    "answered": ("", f"Before you use it on new texts, fit it on more, or {_CHECK}."),
    "language": (
        "Many of the texts are not in English, and this encoder reads English only.",
        "Use --encoder multilingual.",
    ),
}
_UNKNOWN = ("", f"Upgrade Sortal to see why, or {_CHECK}.")  # for a later release's cause
_BY_WORDING = ("judgement", "few_texts")  # causes whose estimate is not worth stating
_NAMED = 4  # labels in a sentence
_STEP = 5  # percentage points: an estimate is no finer


@dataclass(frozen=True)
class Verdict:
    """It holds none of the user's texts. The default is that of a model which was never checked."""

    cause: str = "unchecked"  # one of _WORDS
    labels: Sequence[str] = ()  # the troublesome ones
    accuracy: float | None = None  # a classifier's, as estimated
    from_names: float | None = None  # likewise, before any lessons
    lessons: int = 0  # that it was checked against

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(map(str, self.labels)))

    @property
    def reliable(self) -> bool:
        return self.cause == "sound"

    @property
    def warns(self) -> bool:
        """Whether something was found wrong, which is more than not having been checked."""
        return self.cause not in ("sound", "unchecked")

    @property
    def needs_judgement(self) -> bool:
        """Whether a judge may help. It is no better than the names at telling subjects apart."""
        return self.cause in ("judgement", "few_texts", "unclear")

    @property
    def finding(self) -> str:
        """With no word of commands or flags."""
        if self.cause == "unchecked":
            return "These answers have not been checked against any texts."
        if self.cause == "answered":
            return (
                "A teacher or a person answered nearly all of the texts that the model was fitted "
                "on, so those answers are as good as theirs. For new texts it is not yet reliable."
            )
        opening = "These answers look reliable"
        if not self.reliable:
            opening = "Do not use these answers as they are"
        basis = f"judging by {counted(self.lessons, 'lesson')}" if self.lessons else ""
        if self.accuracy is not None and (self.lessons or self.cause not in _BY_WORDING):
            about = min(_STEP * round(100 * self.accuracy / _STEP), 100 - _STEP)
            opening += f": about {about}% may be right"
            basis = basis or "at a rough estimate with no true labels"
        trouble = _WORDS.get(self.cause, _UNKNOWN)[0]
        is_vague = "{labels}" in trouble and not self.labels
        trouble = "" if is_vague else trouble.format(labels=listed(self.labels, _NAMED))
        return f"{opening}{basis and ', '}{basis}. {trouble}".strip()

    @property
    def next_step(self) -> str:
        return _WORDS.get(self.cause, _UNKNOWN)[1]

    @property
    def message(self) -> str:
        return self.sentence

    @property
    def sentence(self) -> str:
        return f"{self.finding} {self.next_step}".strip()
