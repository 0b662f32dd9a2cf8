"""A verdict in two or three plain sentences: what was found, and what to do about it."""

from typing import TYPE_CHECKING

from sortal._io.messages import Advice, Command, Message, Option, counted, listed

if TYPE_CHECKING:
    from sortal._model.verdict import Verdict

_MOST_NAMED = 3  # labels in a sentence
_STEP = 5  # percentage points: an estimate is no finer
# An accuracy of this or more is stated only of a reliable run, and a lower one only of a doubted
# run, so that one figure never goes with both verdicts.
_GOOD_PERCENT = 75

_WHOSE = {"person": "checked row", "teacher": "teacher's answer", "judge": "judged row"}
_FROM_NAMES = {
    "unfit": "The texts are no nearer to {it} than to unrelated topics, so that takes judgement "
    "or is absent.",
    "unclear": "The names alone do not show which texts belong to {it}.",
    "overlap": "The names alone do not tell {it} from the other labels.",
    "unnamed": "Many texts seem to fit none of the labels, and are given the nearest.",
}
_TEACHING = Message(Command("sample", Option("to_teach", True)), " and ", Command("teach"))
_CHECK = Message("check 50 rows with ", _TEACHING, ".")
_ASK_OR_CHECK = Message("ask a teacher with ", Option("teacher"), ", or ", _CHECK)
_LLM_OR_CHECK = Message("ask an LLM with ", Option("teacher"), ", or ", _CHECK)
# Each follows "To mend this, ".
_ADVICE = {
    "unchecked": Message("fit it on your texts, or ", _CHECK),
    "not_language": Message("choose the column that holds the texts, in its right encoding."),
    "language": Message("use ", Option("encoder", "multilingual"), "."),
    "unfit": _ASK_OR_CHECK,
    "criterion": _ASK_OR_CHECK,
    "unclear": _ASK_OR_CHECK,
    "overlap": _LLM_OR_CHECK,
    "unnamed": Message("add a label named 'other', or labels for what those texts are about."),
    "lessons": Message("check 50 more rows with ", _TEACHING, "."),
    "teacher": Message("raise ", Option("budget"), ", or ", _CHECK),
    "judge": _LLM_OR_CHECK,
    "sentiment": Message("ask an LLM with ", Option("teacher"), "."),
}
_MAY_BE_DESCRIBED = ("unfit", "unclear", "overlap")


def state_finding(verdict: "Verdict") -> str:
    cause = verdict.cause
    if cause == "unchecked":
        return "These answers have not been checked against any texts."
    if cause == "not_language":
        return (
            "Do not use these answers: most of the cells are not texts that labels can fit, but "
            "ids, numbers, dates, codes or garbled letters."
        )
    if cause == "language":
        return (
            "Do not use these answers as they are: many of the texts are not in English, and this "
            "encoder reads English only."
        )
    if cause == "sound":
        return _state_reliable(verdict)
    if cause == "sentiment":
        return f"The tags passed their checks, but {_state_sentiment(verdict)}."
    if cause == "criterion":
        return (
            "These answers have not been checked: names alone cannot tell the texts of "
            f"{_name_doubted(verdict)} from the rest."
        )
    return f"{_state_doubt(verdict)} {_state_reason(verdict)}".strip()


def give_advice(verdict: "Verdict") -> Advice:
    if verdict.reliable:
        return Advice()
    bare = [key for key in verdict.doubted if not verdict.labels[key].is_described]
    describe = ""
    if bare and verdict.cause in _MAY_BE_DESCRIBED:
        is_all = len(bare) == len(verdict.doubted) > 1
        describe = f"describe {'those labels' if is_all else _name(bare)}, "
    return Advice("To mend this, ", describe, _ADVICE.get(verdict.cause, _CHECK))


def _state_reliable(verdict: "Verdict") -> str:
    percent = _round(verdict.accuracy or 0)
    finding = "These answers look reliable"
    if percent >= _GOOD_PERCENT:
        finding += f": about {percent}% may be right"
    finding += f", {_state_basis(verdict)}."
    if verdict.on_new_texts:
        doubted = _name_doubted(verdict.on_new_texts)
        finding += f" That counts the answered rows: on new texts, do not rely on {doubted}."
    return finding


def _state_doubt(verdict: "Verdict") -> str:
    is_general = 2 * len(verdict.doubted) > len(verdict.labels)
    doubt = "On texts that it was not fitted on, do" if verdict.is_about_new_texts else "Do"
    if is_general:
        doubt += f" not use these answers as they are, least of all for {_name_doubted(verdict)}"
    else:
        doubt += f" not rely on {_name_doubted(verdict)}"
    if verdict.accuracy is not None and _round(verdict.accuracy) < _GOOD_PERCENT:
        doubt += f": about {_round(verdict.accuracy)}% of all rows may be right"
    if verdict.sentiment:
        doubt += f", and {_state_sentiment(verdict)}"
    return f"{doubt}."


def _state_reason(verdict: "Verdict") -> str:
    key = verdict.doubted[0]
    worst = verdict.labels[key]
    if worst.cause in _FROM_NAMES:
        alike = [each for each in verdict.doubted if verdict.labels[each].cause == worst.cause]
        it = "it" if len(alike) == 1 else "them"
        if len(alike) < len(verdict.doubted):
            it = _name(alike)
        return _FROM_NAMES[worst.cause].format(it=it)
    if worst.precision is None or worst.recall is None:
        return ""
    basis = _state_basis(verdict).capitalize()
    if not worst.rows:
        return f"{basis}, the rows of {_name([key])} are being missed."
    return (
        f"{basis}, about {_round(worst.precision)}% of the rows called {_name([key])} are right, "
        f"and about {_round(worst.recall)}% of its true rows are found."
    )


def _state_sentiment(verdict: "Verdict") -> str:
    if verdict.sentiment == "unchecked":
        return "the sentiment has not been checked"
    return "the sentiment often differs from the teacher's"


def _state_basis(verdict: "Verdict") -> str:
    evidence = {label.evidence for label in verdict.labels.values()}
    for who, noun in _WHOSE.items():
        if who in evidence and verdict.answers:
            return f"going by {counted(verdict.answers, noun)}"
    return "at a rough estimate with no true labels"


def _name_doubted(verdict: "Verdict") -> str:
    return _name(list(verdict.doubted))


def _name(keys: list[str]) -> str:
    return listed(keys, _MOST_NAMED)


def _round(share: float) -> int:
    return min(_STEP * round(100 * share / _STEP), 100 - _STEP)
