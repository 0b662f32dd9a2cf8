"""Knowing by their wording the labels that are no subject of a text. Names come as words."""

import re

# An encoder places a text by what it is about. These say how much it matters, whether it is
# meant, or that it lacks something, and a text on any subject can be any of them.
_JUDGEMENTS = (
    "urgent urgency priority severity severe critical important importance unimportant serious "
    "emergency asap escalate escalation blocker trivial routine actionable risk risky p0 p1 p2 p3 "
    "neutral mixed indifferent ambivalent objective subjective factual relevant "
    "spam ham phishing legitimate genuine fake sarcastic sarcasm ironic irony sincere toxic "
    "offensive abusive polite impolite rude formal informal true false yes agree disagree correct "
    "incorrect resolved unresolved"
)
# Feelings and purposes, which an encoder often reads well, though only many texts can show it.
_FEELINGS = (
    "positive negative good bad satisfied unsatisfied dissatisfied happy unhappy pleased angry "
    "calm sad frustrated impressed disappointed interested like liked dislike recommend "
    "recommended helpful useful easy acceptable likely ok okay "
    "complaint praise compliment question suggestion"
)
_DEGREES = "high highest medium moderate normal low lowest major minor very somewhat slightly"
# These leave a judgement one. Any other word makes it a subject: "priority mail", "urgent care".
_FILLERS = (
    "not non no a an is or and top needs need would strongly neither nor level sentiment tone "
    "feeling opinion message text email ticket request issue case review comment feedback statement"
)
_OPINION_WORDS = frozenset(f"{_JUDGEMENTS} {_FEELINGS}".split())
_NEUTRAL_WORDS = frozenset(f"{_DEGREES} {_FILLERS}".split())


def is_judgement_or_feeling(name: str) -> bool:
    words = set(re.findall(r"[^\W_]+", name.casefold()))
    subjects = [word for word in words - _OPINION_WORDS - _NEUTRAL_WORDS if not word.isdigit()]
    return bool(words & _OPINION_WORDS) and not subjects
