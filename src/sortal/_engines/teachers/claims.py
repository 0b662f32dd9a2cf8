"""The claim that stands for each label: a hypothesis about a text, for the judge to weigh."""

import math
import re
from typing import NamedTuple

from sortal._engines.teachers.deberta import emoji_names
from sortal._engines.teachers.protocol import Question
from sortal._text.labels import Label, as_words, is_catch_all

# One wording for subjects, feelings and purposes. With "This text is about", the judge finds that
# most texts have no sentiment and no urgency, and are not even neutral.
_HYPOTHESIS = "The category of this text is {}."
_REWORDED = 'This example belongs to the category "{}".'  # for close calls
# Told of "the" category, the judge picks a text's main point and denies the others.
_TAG_HYPOTHESIS = "One of the categories of this text is {}."
# A hypothesis is cut at 64 tokens, and the label's name must come before the cut.
_MOST_QUESTION_WORDS = 25
_MOST_KEYWORDS = 5  # that stand in for a description
# The log odds that a label gets at most if it stands for what is left over, such as "not billing":
# enough to beat the catch-all, and not a label that is clearly entailed.
_LEFT_OVER = 1.0

_NEGATION = re.compile(r"(?:not|non|no) (.+)")
_ARTICLE = re.compile(r"^(?:an?|about) ")

# The judge knows what is urgent, but takes "low priority" for any text about a problem. So levels
# of urgency, lowest first, are bands of how sure it is that a text is urgent.
_LEVELS = (
    "lowest|very low|trivial",
    "low|minor|not urgent|non urgent|can wait",
    "medium|moderate|normal|standard|routine|somewhat urgent",
    "high|major",
    "urgent",
    "highest|very high|top|critical|very urgent|emergency|blocker",
)
_URGENCY = re.compile(r"\b(?:priority|urgency|severity)\b")
_ABOUT_URGENCY = re.compile(r"priorit|urgen|sever|how (?:soon|quickly|fast)")
_BAND = 3.0  # in log odds, which run from about -6 to 6


class Claim(NamedTuple):
    """A label holds where the hypothesis's log odds lie between `low` and `high`."""

    hypothesis: str
    low: float = 0.0
    high: float = math.inf
    most: float = math.inf
    reworded: str = ""  # the same hypothesis in other words, if the label is just that

    def log_odds(self, entailed: float) -> float:
        return min(entailed - self.low, self.high - entailed, self.most)


def claims(question: Question) -> dict[int, Claim]:
    """By position, for every label but the catch-all, which is not judged by its name."""
    labels = {at: x for at, x in enumerate(question.labels) if not is_catch_all(x)}
    names = {at: _keep_words(label.name) for at, label in labels.items()}
    left_over = math.inf if question.multi_label else _LEFT_OVER
    wording = _TAG_HYPOTHESIS if question.multi_label else _HYPOTHESIS
    made = {}
    for at, label in labels.items():
        first = _write_hypothesis(wording, label, question.text)
        second = _write_hypothesis(_REWORDED, label, question.text)
        made[at] = Claim(first, most=left_over) if label.other else Claim(first, reworded=second)
    # Beside "billing", "not billing" is that claim's denial, and needs no pair of its own.
    positions = {(labels[at].group, _ARTICLE.sub("", name)): at for at, name in names.items()}
    for at, name in names.items():
        negated = _NEGATION.fullmatch(name)
        denied = (labels[at].group, _ARTICLE.sub("", negated[1])) if negated else None
        if denied in positions:
            made[at] = Claim(made[positions[denied]].hypothesis, -math.inf, 0, left_over)
    # A description says what this user means by a level, and that comes first.
    if not any(label.description for label in labels.values()):
        made |= _claim_levels_of_urgency(names, question.text or "")
    return made


def _keep_words(name: str) -> str:
    """Its words alone, or itself if it has none."""
    return " ".join(re.findall(r"[\w+#]+", as_words(name).lower())) or name


def _write_hypothesis(wording: str, label: Label, question: str | None) -> str:
    name = as_words(label.name)
    if name.endswith(".") and name.count(" ") > 1 and not label.description:
        return name  # it is a sentence already
    if label.group:
        name = as_words(label.group) + ("" if label.other else f": {name}")
    detail = label.description or ", ".join(label.keywords[:_MOST_KEYWORDS])
    if not any(map(str.isalnum, label.name)):
        detail = detail or emoji_names(label.name)
    detail = " ".join(detail.split()).rstrip(".")
    hypothesis = wording.format(f"{name} ({detail})" if detail else name)
    question = " ".join((question or "").split()[:_MOST_QUESTION_WORDS])
    if not question:
        return hypothesis
    return f"{question} {hypothesis}" if question[-1] in "?.:" else f"{question}? {hypothesis}"


def _claim_levels_of_urgency(names: dict[int, str], question: str) -> dict[int, Claim]:
    """Nothing, unless every label is such a level."""
    ranks = {word: rank for rank, words in enumerate(_LEVELS) for word in words.split("|")}
    levels = {at: ranks.get(_URGENCY.sub("", name).strip(), -1) for at, name in names.items()}
    is_urgency = _ABOUT_URGENCY.search(" ".join([*names.values(), question.lower()]))
    if not is_urgency or -1 in levels.values() or len(set(levels.values())) < len(levels):
        return {}
    order = sorted(levels, key=levels.__getitem__)
    hypothesis = _HYPOTHESIS.format("urgent")
    if len(order) == 1:
        is_high = levels[order[0]] >= ranks["high"]
        return {order[0]: Claim(hypothesis)} if is_high else {}
    cuts = [-math.inf, *(_BAND * (at - len(order) / 2) for at in range(1, len(order))), math.inf]
    return {at: Claim(hypothesis, cuts[step], cuts[step + 1]) for step, at in enumerate(order)}
