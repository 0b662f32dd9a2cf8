"""Reading which labels a reply names. A reply that only mentions one in passing names none."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sortal._engines.teachers.protocol import Question, Scores
from sortal._engines.teachers.responses import read_completion
from sortal._io.values import is_missing
from sortal._text.labels import Label, as_words, is_catch_all, keys
from sortal._text.labels.gold import as_name

# The positions of the labels named: empty for "none of these", and None if the reply is of no use.
Choice = list[int] | None

# Some servers put the opening tag in the prompt, and a reply that was cut has no closing one.
_THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL | re.IGNORECASE)
_FENCED = re.compile(r"```(?:json|text)?(.*?)```", re.DOTALL)
_LEAD_IN = re.compile(
    r"\A[\s*#]*(?:the )?(?:best |correct |final )?(?:labels?|categor(?:y|ies)|tags?|answer)"
    r"(?: is\b| are\b|\**:)[\s:*]*",
    re.IGNORECASE,
)
# Where an object or a list of names begins. Other brackets, as in "see [1]", are prose.
_JSON_START = re.compile(r"""\{\s*(?:["']|\Z)|\[\s*(?:["'{\]]|\Z)""")
# The fields that may hold the answer, the likeliest first.
_ANSWER_FIELDS = (
    *("label", "labels", "category", "categories", "tag", "tags"),
    *("answer", "class", "classification", "intent", "topic", "topics"),
)
# Around a name. Not + or #, as in C++.
_MARKS = " .!?,;:*`'\"\u2018\u2019\u201c\u201d\u2022\u3002\ufe0f"
_BULLET = re.compile(r"\A(?:-|\d+[.)]) ")
_NONE_OF_THESE = re.compile(
    r"(none( of (these|them|those|the( above| given| listed)?)( labels| categories| tags)?)?"
    r"|no (label|tag|match|category|categories)s?|neither)( (apply|applies|fit|fits))?"
)
# In characters, past any list of labels that a model would write.
_LONGEST_LINE = 20_000
# Within one label's name.
_MOST_COMMAS = 8


def read_replies(replies: Iterable[object], question: Question) -> list[Scores | None]:
    """The answer that each of an LLM's raw replies gives, as in `Answer.scores`."""
    reader = ReplyReader(question)
    return [reader.as_scores(reader.read(reply)) for reply in replies]


def find_heirs(labels: Sequence[Label]) -> dict[str, int]:
    """For each former name that only one label has taken over, that label's position."""
    claims = Counter(former for label in labels for former in set(label.formerly))
    return {x: at for at, label in enumerate(labels) for x in label.formerly if claims[x] == 1}


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply).strip()


def json_in(reply: str) -> list[Any]:
    """The objects and lists in a reply, wherever they stand. There are none if one is cut."""
    return _find_json(without_thinking(reply)) or []


def is_whole(reply: object) -> bool:
    """Whether a reply is neither empty nor cut, so that asking again would only repeat it."""
    if not isinstance(reply, str):
        return not is_missing(reply)
    text = without_thinking(reply)
    return bool(text) and _find_json(text) is not None


def _find_json(text: str) -> list[Any] | None:
    """None if it breaks off. What is whole inside a broken value is not read."""
    if '"' not in text:
        text = re.sub(r"(?<!\w)'|'(?!\w)", '"', text)  # as Python prints a list or a dict
    values = []
    start = _JSON_START.search(text)
    while start:
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return None
        values.append(value)
        start = _JSON_START.search(text, end)
    return values


def _simplify(name: str) -> str:
    """A name without regard to case, to how its words are joined, or to the marks around it."""
    words = as_words(_BULLET.sub("", name.strip()).strip(_MARKS)).casefold()
    return re.sub(r" ?([,/]) ?", r"\1", words)


def _find_answer_field(value: Mapping[Any, Any]) -> Any:
    fields = {str(field).lower(): field for field in value}
    return next((fields[name] for name in _ANSWER_FIELDS if name in fields), None)


class ReplyReader:
    def __init__(self, question: Question) -> None:
        self._question = question
        names = keys(question.labels)
        self._labels = {(label.group, label.name): at for at, label in enumerate(question.labels)}
        self._exact = {name: at for at, name in enumerate(names)}
        spelt: dict[str, set[int]] = {}
        for at, (name, label) in enumerate(zip(names, question.labels, strict=True)):
            for form in (name, name.casefold(), f"{label.group}/{label.name}"):
                spelt.setdefault(_simplify(form), set()).add(at)
        for former, at in find_heirs(question.labels).items():  # as an old log has it
            spelt.setdefault(_simplify(former), {at})
        self._simple = {form: min(ats) for form, ats in spelt.items() if form and len(ats) == 1}

    def read(self, reply: object) -> Choice:
        """From a model's words, or from what a function returned."""
        found = self._read_text(reply) if isinstance(reply, str) else self._read_value(reply)
        if found is None or (len(set(found)) > 1 and not self._question.multi_label):
            return None
        return sorted(set(found))

    def as_scores(self, choice: Choice) -> Scores | None:
        if choice is None:
            return None
        scores = np.zeros(len(self._question.labels))
        scores[choice] = 1
        if is_catch_all(self._question.labels[-1]):
            scores[-1] = not scores[:-1].any()
        return scores

    def _find_label(self, name: object) -> int | None:
        if isinstance(name, Label):
            return self._labels.get((name.group, name.name))
        if isinstance(name, Mapping):  # a tag with its confidence or its reason
            name = name.get(_find_answer_field(name) or "name")
        if is_missing(name):
            return None
        return self._exact.get(str(name), self._simple.get(_simplify(as_name(name))))

    def _read_value(self, value: object) -> Choice:
        if isinstance(value, Mapping):
            return self._read_object(value)
        if isinstance(value, str):
            return self._read_line(value)
        names = list(value) if isinstance(value, Iterable) else [value]
        if not names:
            return [] if self._question.multi_label else None
        if len(names) == 1 and isinstance(names[0], str):
            return self._read_line(names[0])
        known = [at for at in map(self._find_label, names) if at is not None]
        return known or None

    def _read_object(self, value: Mapping[Any, Any]) -> Choice:
        completion = read_completion(value)  # a log may hold the service's whole response
        if completion:
            is_usable = not (completion.is_cut or completion.is_filtered)
            return self._read_text(completion.text) if is_usable else None
        field = _find_answer_field(value)
        if field is None and len(value) == 1 and "error" not in value:
            (field,) = value
        if field is None or isinstance(value[field], Mapping):
            return None
        return self._read_value(value[field])

    def _read_text(self, reply: str) -> Choice:
        if reply in self._exact:
            return [self._exact[reply]]
        text = without_thinking(reply)
        fenced = _FENCED.search(text)
        if fenced:
            text = fenced[1].strip()
        values = _find_json(text)
        if values is None:
            return None
        if not text.startswith(("{", "[")):  # amid prose, an object may be quoted from the text
            values = [x for x in values if not isinstance(x, dict) or _find_answer_field(x)]
        answers = {tuple(sorted(x)) for x in map(self._read_value, values) if x is not None}
        if answers:
            return list(answers.pop()) if len(answers) == 1 else None
        return self._read_lines(text)

    def _read_lines(self, text: str) -> Choice:
        """Lines of labels may come before an explanation, but not after one."""
        text = _LEAD_IN.sub("", text)
        if text.startswith("[") and text not in self._exact:
            if not text.rstrip(_MARKS).endswith("]"):
                return None
            text = text.rstrip(_MARKS)[1:-1]
        found: Choice = None
        for line in filter(str.strip, text.splitlines()):
            named = self._read_line(line[:_LONGEST_LINE])
            if named is None:
                break
            found = (found or []) + named
        return found

    def _read_line(self, line: str) -> Choice:
        at = self._find_label(line)
        if at is not None:
            return [at]
        if _NONE_OF_THESE.fullmatch(_simplify(line)):
            return []
        return self._read_tags(line) if self._question.multi_label else None

    def _read_tags(self, line: str) -> Choice:
        pieces = re.split(r"[,;|]", line)
        found = []
        unknown = 0
        while pieces:
            # The longest run of pieces first, since a name may hold commas.
            for size in range(min(len(pieces), _MOST_COMMAS + 1), 0, -1):
                at = self._find_label(",".join(pieces[:size]).strip().removeprefix("and "))
                if at is not None:
                    found.append(at)
                    break
            else:
                unknown += 1
            del pieces[:size]
        return found if len(found) >= unknown else None
