"""The library's messages, for a reader who has a page and no terminal."""

import re
from collections.abc import Mapping
from typing import Any

from sortal._io.messages import counted
from sortal._model.verdict import Verdict

_LONGEST_QUOTE = 80
RELIABLE = 0.75  # the accuracy that an audit has to show
_ENOUGH = 50  # audited rows, which say more than an estimate made with no true labels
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
    "sound": "Check a few rows if you like, and then make the report.",
    "audited": "If that is good enough, make the report.",
    "unchecked": "Check some rows.",
    "judgement": "Ask the local judge, or check about 50 rows.",
    "few_texts": "Read the answers, or ask the local judge.",
    "answered": "Read the answers. Before you use it on new texts, check more rows.",
    "overlap": "Merge them or describe how they differ, or check about 50 rows.",
    "unclear": "Describe the labels, ask the local judge, or check about 50 rows.",
    "unclear_tags": "Give those a description and keywords, or check about 50 rows.",
    "lessons": "Check about 50 more rows under Review. Each one teaches it.",
    "language": _NOT_ENGLISH,
}
_FOR_A_TERMINAL = re.compile(r"(?<![\w'-])--[a-z]|`|\bin Python\b")


def in_plain_words(message: str) -> str:
    """Advice about flags becomes advice about the page, or is left out."""
    for pattern, words in _REWORDED.items():
        message = re.sub(pattern, words, message)
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z`])", message)
    return " ".join(x for x in sentences if not _FOR_A_TERMINAL.search(x)) or sentences[0]


def describe_verdict(
    verdict: Verdict, ids: Mapping[str, int], audit: dict[str, Any] | None
) -> dict[str, Any]:
    """An audit that is large enough to tell overrules the model's opinion of itself."""
    cause, finding, warns = verdict.cause, verdict.finding, verdict.warns
    if audit and (audit["high"] < RELIABLE or audit["low"] >= RELIABLE or audit["rows"] >= _ENOUGH):
        warns = audit["value"] < RELIABLE
        cause = "lessons" if warns else "audited"
        finding = (
            f"Your audit of {counted(audit['rows'], 'random row')} found {audit['value']:.0%} "
            f"right, which is probably {audit['low']:.0%} to {audit['high']:.0%} of the whole file."
        )
    doubted = [ids[key] for key in verdict.doubted if key in ids] if warns else []
    next_step = _NEXT_STEPS.get(cause, _NEXT_STEPS["lessons"])
    return {
        "warns": warns,
        "finding": finding,
        "next_step": next_step,
        "doubted": doubted,
        "leads_to": None if warns or cause == "unchecked" else "report",
    }


def quote(name: str) -> str:
    return f"“{name if len(name) <= _LONGEST_QUOTE else name[: _LONGEST_QUOTE - 1] + '…'}”"
