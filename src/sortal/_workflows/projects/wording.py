"""The library's messages, for a reader who has a page and no terminal."""

import re
from typing import Any

from sortal._model.verdict import Verdict

_LONGEST_QUOTE = 80
_NOT_ENGLISH = "Tick “Not in English” in Question settings."
# What the page has in place of the command's advice. They are tried in order.
_REWORDED = {
    r"Use --encoder multilingual.*": _NOT_ENGLISH,
    r"(give|name its encoding with) --encoding( \(such[^)]*\))?": "choose its encoding",
    r"give --header-row 0": "choose “No header”",
    r"Give --date-order.*": "Choose whether the day or the month comes first.",
    r"`other: false`[^.]*": "another name",
    r"a label's `matches`": "the whole answers of a label",
    r": only the first (\d+) tokens are read\..*": r": only about the first \1 words are read.",
    r"Use `tag`, or add": "Add",
    r" ?\(\w+(Error|File|Exception)\(.*\)\)": "",
}
# By the verdict's cause.
_NEXT_STEPS = {
    "sound": "Check a few rows, and then measure it with an audit.",
    "unchecked": "Check some rows.",
    "judgement": "Ask the local judge, or check about 50 rows.",
    "overlap": "Merge them or describe how they differ, or check about 50 rows.",
    "unclear": "Describe what belongs there, ask the local judge, or check about 50 rows.",
    "unclear_tags": "Give those a description and keywords, or check about 50 rows.",
    "lessons": "Check about 50 more rows. Each one teaches it.",
    "language": _NOT_ENGLISH,
}
_FOR_A_TERMINAL = re.compile(r"(?<![\w'-])--[a-z]|`|\bin Python\b")


def in_plain_words(message: str) -> str:
    """Advice about flags becomes advice about the page, or is left out."""
    for pattern, words in _REWORDED.items():
        message = re.sub(pattern, words, message)
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z`])", message)
    return " ".join(x for x in sentences if not _FOR_A_TERMINAL.search(x)) or sentences[0]


def described(verdict: Verdict) -> dict[str, Any]:
    next_step = _NEXT_STEPS.get(verdict.cause, _NEXT_STEPS["lessons"])
    return {"warns": verdict.warns, "finding": verdict.finding, "next_step": next_step}


def quoted(name: str) -> str:
    return f"“{name if len(name) <= _LONGEST_QUOTE else name[: _LONGEST_QUOTE - 1] + '…'}”"
