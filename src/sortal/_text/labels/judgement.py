"""Knowing by their wording the labels that take judgement, and are no subject of a text."""

from collections.abc import Sequence

from sortal._text.labels.label import Label, as_words, keys
from sortal._text.words import words

# An encoder places a text by what it is about. These say how much it matters, whether it is
# meant, or that it lacks something, and texts on any subject can be any of them.
_JUDGEMENTS = (
    "urgent urgency priority severity severe critical important importance unimportant serious "
    "emergency asap escalate escalation blocker trivial routine actionable risk risky p0 p1 p2 p3 "
    "neutral mixed indifferent ambivalent objective subjective factual "
    "spam ham phishing legitimate genuine fake sarcastic sarcasm ironic irony toxic offensive "
    "abusive polite impolite rude formal informal true false yes agree disagree correct incorrect "
    "resolved unresolved"
)
_DEGREES = "high highest medium moderate normal low lowest major minor very somewhat slightly"
# These leave a judgement one. Any other word makes it a subject: "priority mail", "urgent care".
_FILLERS = (
    "not non no un a an is or and top needs need strongly neither nor level sentiment tone feeling "
    "opinion message text email ticket request issue case review comment feedback statement"
)
_JUDGING, _GRADING, _FILLING = (frozenset(x.split()) for x in (_JUDGEMENTS, _DEGREES, _FILLERS))


def needing_judgement(labels: Sequence[Label]) -> list[str]:
    """Their keys. A degree, such as "high" or "very positive", counts where there are several."""
    named = {
        key: set(words(as_words(label.name)))
        for key, label in zip(keys(labels), labels, strict=True)
        if not label.other
    }
    found = {
        key
        for key, own in named.items()
        if own & _JUDGING and all(x in _JUDGING | _GRADING | _FILLING or x.isdigit() for x in own)
    }
    bare = {key: frozenset(own - _GRADING - _FILLING) for key, own in named.items()}
    for key, own in named.items():
        if own & _GRADING and sum(rest == bare[key] for rest in bare.values()) > 1:
            found.add(key)
    return [key for key in named if key in found]
