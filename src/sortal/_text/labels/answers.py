"""Whole answers that need no encoder: those that a label `matches`, and non-answers."""

from collections.abc import Sequence

from sortal._text.labels.label import Label, as_answer

NON_ANSWER = -1
_NON_ANSWERS = (
    "-|n/a|n.a.|na|nil|null|none|no|nope|nothing|nothing else|nothing really|nothing to add"
    "|no comment|no comments|no answer|not applicable|not sure|no idea|idk|don't know|dont know"
    "|i don't know|x|xx|xxx"
)
_ROOM = 20  # for the spaces and marks around an answer


class Answers:
    def __init__(self, labels: Sequence[Label]) -> None:
        self._labels = {as_answer(answer): NON_ANSWER for answer in _NON_ANSWERS.split("|")}
        # "No" is an answer where that is a label's name.
        names = {as_answer(label.name): at for at, label in enumerate(labels)}
        self._labels |= {name: at for name, at in names.items() if name in self._labels}
        self._labels |= {as_answer(m): at for at, label in enumerate(labels) for m in label.matches}
        self._longest = max(map(len, self._labels)) + _ROOM

    def of(self, text: str) -> int | None:
        """The position of the label that matches, NON_ANSWER, or None for an ordinary text."""
        return self._labels.get(as_answer(text)) if len(text) <= self._longest else None
