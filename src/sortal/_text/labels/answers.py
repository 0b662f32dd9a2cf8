"""Whole answers that need no encoder: those that a label `matches`, yes and no, and non-answers."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from sortal._text.labels.label import Label, as_answer, as_words

NON_ANSWER = -1
_NON_ANSWERS = (
    "-|n/a|n.a.|na|nil|null|none|no|nope|nah|nothing|nothing else|nothing really|nothing to add"
    "|nothing to say|nothing in particular|nothing specific|nothing comes to mind|not really"
    "|no comment|no comments|no answer|no response|no opinion|i have no opinion|no view"
    "|no preference|no thanks|no thank you|not applicable|does not apply|doesn't apply"
    "|not sure|i'm not sure|im not sure|i am not sure|unsure|no idea|i have no idea|no clue"
    "|idk|dk|dunno|i dunno|don't know|dont know|do not know|i don't know|i dont know|i do not know"
    "|can't say|cant say|cannot say|can't think of anything|can't think of any"
    "|prefer not to say|i prefer not to say|prefer not to answer|i prefer not to answer"
    "|rather not say|i'd rather not say|i would rather not say|decline to answer|x|xx|xxx"
)
_YES = "yes|y|yep|yeah|yup|sure|of course|definitely|absolutely|agree|agreed|i agree|i do"
_NO = "no|n|nope|nah|no way|not at all|not really|definitely not|disagree|i disagree|i don't"
_GLAD = "👍👌👏🙌✅✔😀😃😄😁😊🙂😍🥰❤💯"
_SORRY = "👎❌😡😠🤬😞😢🙁☹😒🤮💩"


class _Side(NamedTuple):
    """One of two opposite labels."""

    names: str  # that it may have
    answers: list[str]  # that mean it


_OPPOSITES = (
    (
        _Side(
            "yes|agree|true|for|in favour|in favor|support|approve|accept",
            [*_YES.split("|"), *_GLAD],
        ),
        _Side("no|disagree|false|against|oppose|disapprove|reject", [*_NO.split("|"), *_SORRY]),
    ),
    (
        _Side("positive|good|satisfied|happy|👍", list(_GLAD)),
        _Side("negative|bad|dissatisfied|unsatisfied|not satisfied|unhappy|👎", list(_SORRY)),
    ),
)
_ROOM = 20  # for the spaces and marks around an answer
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Answers:
    def __init__(self, labels: Sequence[Label]) -> None:
        self._labels = {as_answer(answer): NON_ANSWER for answer in _NON_ANSWERS.split("|")}
        self._labels |= _find_opposites(labels)
        # "No" is an answer where that is a label's name, and so is an emoji.
        names = {as_answer(label.name): at for at, label in enumerate(labels)}
        self._labels |= {
            name: at
            for name, at in names.items()
            if name in self._labels or not _LETTER_OR_DIGIT.search(name)
        }
        self._labels |= {as_answer(m): at for at, label in enumerate(labels) for m in label.matches}
        self._longest = max(map(len, self._labels)) + _ROOM

    def of(self, text: str) -> int | None:
        """The position of the label that matches, NON_ANSWER, or None for an ordinary text."""
        found = self._labels.get(as_answer(text)) if len(text) <= self._longest else None
        if found is not None or _LETTER_OR_DIGIT.search(text):
            return found
        # An encoder reads most emoji alike, so they get a label only if they all mean that one.
        emoji = {mark for mark in text if unicodedata.category(mark) == "So"}
        meant = {self._labels.get(mark, NON_ANSWER) for mark in emoji}
        return meant.pop() if len(meant) == 1 else NON_ANSWER


def _find_opposites(labels: Sequence[Label]) -> dict[str, int]:
    """The answers that mean either of two opposite labels, if there are such."""
    positions = {as_answer(as_words(label.name)): at for at, label in enumerate(labels)}

    def find_labels(side: _Side) -> list[int]:
        return [positions[name] for name in side.names.split("|") if name in positions]

    for one, other in _OPPOSITES:
        ones = find_labels(one)
        others = find_labels(other)
        if len(ones) == len(others) == 1:
            return dict.fromkeys(one.answers, ones[0]) | dict.fromkeys(other.answers, others[0])
    return {}
