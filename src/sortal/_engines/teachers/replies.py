"""Reading which labels a reply names. A reply that only mentions one in passing names none."""

import json
import re
from collections.abc import Iterable, Mapping

from sortal._engines.teachers.protocol import Question
from sortal._io.values import is_missing
from sortal._text.labels import Label, as_words, keys

Choice = list[int] | None  # the positions of the labels named; None if the reply is of no use

# Some servers put the opening tag in the prompt, and a reply that was cut has no closing one.
_THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL | re.IGNORECASE)
_FENCED = re.compile(r"```(?:json|text)?(.*?)```", re.DOTALL)
_LEAD_IN = re.compile(
    r"\A[\s*#]*(?:the )?(?:best |correct |final )?(?:labels?|categor(?:y|ies)|tags?|answer)"
    r"(?: is\b| are\b|\**:)[\s:*]*",
    re.IGNORECASE,
)
_MARKS = " .!?,;:*`'\"\u2018\u2019\u201c\u201d\u2022\u3002\ufe0f"  # not + or #, as in C++
_BULLET = re.compile(r"\A(?:-|\d+[.)]) ")
_NO_TAGS = {"none", "no tags", "no labels", "none of these", "none of the above"}
_LONGEST_LINE = 20_000  # characters; past any list of labels that a model would write
_MOST_COMMAS = 8  # within one label's name


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply).strip()


def _plain(name: str) -> str:
    """A name without regard to case, to how its words are joined, or to the marks around it."""
    words = as_words(_BULLET.sub("", name.strip()).strip(_MARKS)).casefold()
    return re.sub(r" ?([,/]) ?", r"\1", words)


class ReplyReader:
    def __init__(self, question: Question) -> None:
        self._multi_label = question.multi_label
        names = keys(question.labels)
        self._labels = {(label.group, label.name): at for at, label in enumerate(question.labels)}
        self._exact = {name: at for at, name in enumerate(names)}
        spelt: dict[str, set[int]] = {}
        for at, (name, label) in enumerate(zip(names, question.labels, strict=True)):
            for form in (name, name.casefold(), f"{label.group}/{label.name}"):
                spelt.setdefault(_plain(form), set()).add(at)
        self._plain = {form: min(ats) for form, ats in spelt.items() if form and len(ats) == 1}

    def read(self, reply: object) -> Choice:
        """From a model's words, or from what a function returned."""
        found = self._in_text(reply) if isinstance(reply, str) else self._in_value(reply)
        if found is None or (not self._multi_label and len(set(found)) != 1):
            return None
        return sorted(set(found))

    def _position(self, name: object) -> int | None:
        if isinstance(name, Label):
            return self._labels.get((name.group, name.name))
        if is_missing(name):
            return None
        return self._exact.get(str(name), self._plain.get(_plain(str(name))))

    def _in_value(self, value: object) -> Choice:
        if isinstance(value, Mapping):
            fields = [name for name in ("label", "labels") if name in value] or list(value)
            return self._in_value(value[fields[0]]) if len(fields) == 1 else None
        if isinstance(value, str) or not isinstance(value, Iterable):
            value = [value]
        positions = [self._position(name) for name in value]
        known = [at for at in positions if at is not None]
        return known if known or not positions else None

    def _in_text(self, reply: str) -> Choice:
        if reply in self._exact:
            return [self._exact[reply]]
        text = without_thinking(reply)
        text = fenced[1].strip() if (fenced := _FENCED.search(text)) else text
        if text.startswith(("{", "[")) and text not in self._exact:
            try:
                return self._in_value(json.loads(text))
            except (ValueError, RecursionError):
                text = text.strip("[]")
        lines = [line[:_LONGEST_LINE] for line in _LEAD_IN.sub("", text).splitlines() if line]
        # Lines of labels may come before an explanation, but not after one.
        found: Choice = None
        for line in lines:
            if (named := self._in_line(line)) is None:
                break
            found = (found or []) + named
        return found

    def _in_line(self, line: str) -> Choice:
        if (at := self._position(line)) is not None:
            return [at]
        if not self._multi_label:
            return None
        if _plain(line) in _NO_TAGS:
            return []
        pieces, found, unknown = re.split(r"[,;]", line), [], 0
        while pieces:
            # The longest run of pieces first, since a name may hold commas.
            for size in range(min(len(pieces), _MOST_COMMAS + 1), 0, -1):
                name = ",".join(pieces[:size]).strip().removeprefix("and ")
                if (at := self._position(name)) is not None:
                    found.append(at)
                    break
            else:
                unknown += 1
            del pieces[:size]
        return found if len(found) >= unknown else None
