"""Having a chat endpoint write the descriptions and examples that labels lack."""

import json
import os
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sortal._engines.cache import Store, key_digest
from sortal._engines.teachers import TeacherFailed, TextRefused, is_url, json_in, open_chat
from sortal._engines.teachers.parallel import as_finished
from sortal._io.messages import Advice, InputError, Option, counted, listed, notify, progress
from sortal._text.labels import Label, Labels, as_label, as_words, gather, keys
from sortal._text.labels.files import as_entries, read_labels
from sortal._text.labels.label import as_answer
from sortal._text.labels.writing import as_prompt_line

# Five a label gained ten points on one set.
_EXAMPLES = 5
# Each request pays for the other labels, so only this many on either side of its own are shown.
_NEIGHBOURS = 50
# In characters. Anything longer is a model that has lost its way.
_LONGEST = 600
# If this many labels get no usable reply before any does, the rest would not either.
_MOST_FAILURES = 5
# Entries in the cache, at about 1 KB each.
_MOST_KEPT = 100_000

_SCHEMA = {
    "type": "object",
    "properties": {
        "description": {"type": "string"},
        "examples": {
            "type": "array",
            "items": {"type": "string"},
            "minItems": _EXAMPLES,
            "maxItems": _EXAMPLES,
        },
    },
    "required": ["description", "examples"],
    "additionalProperties": False,
}
_PROMPT = """\
You are writing a codebook for sorting texts.{question}

The labels:
{labels}

Write the entry for the label {name}.
- "description": one short sentence on what belongs under it. Do not name any other label.
- "examples": {examples} texts that belong under it and under no other label. Write them as the \
people behind such texts really write, in the language of the labels. Vary their length, wording \
and situation, and do not just repeat the label's name.

Reply with JSON alone, as {{"description": "...", "examples": ["..."]}}."""


class _Entry(NamedTuple):
    description: str = ""
    examples: Sequence[str] = ()


def describe(
    labels: Labels,
    teacher: str,
    *,
    teacher_model: str | None = None,
    question: str | None = None,
    cache: bool = True,
) -> list[Label]:
    """Have a chat endpoint write a description and five examples for each label that lacks them.

    It is sent the question and the labels' names, groups, descriptions and keywords. It is sent no
    text of yours, not even a label's examples. What you wrote stays, and so does a catch-all.

    Parameters
    ----------
    labels : list or pathlib.Path
        As for `Classifier`.
    teacher : str
        The endpoint's URL, such as "http://127.0.0.1:11434/v1".
    teacher_model : str, optional
        The endpoint's model.
    question : str, optional
        What the texts are and what is asked of them, such as "Why did this passenger complain?".
    cache : bool
        Whether to keep the replies, so that a run that stops does not pay for them again.

    Returns
    -------
    list of Label
        In the order given.
    """
    if not is_url(teacher):
        # What was given is not quoted, since a mistyped URL may hold a password.
        raise InputError(
            "Only a chat endpoint can describe labels.",
            Advice("Give ", Option("teacher"), " a URL that starts with http:// or https://."),
        )
    given = _read_in_order(labels)
    catch_alls = {(label.group, label.name) for label in gather(given) if label.other}
    lacking = [
        at
        for at, label in enumerate(given)
        if (label.group, label.name) not in catch_alls
        and not (label.description and label.examples)
    ]
    if not lacking:
        notify("Every label has a description and examples already, so nothing was asked.")
        return given

    prompts = {at: _write_prompt(given, at, question) for at in lacking}
    entries = _Writer(teacher, teacher_model, cache).write_entries(prompts)
    unwritten = [given[at].name for at in lacking if at not in entries]
    if unwritten:
        notify(f"No usable reply came for {listed(unwritten)}. Run this again, or write those.")
    return _fill_in(given, entries)


def _read_in_order(labels: Labels) -> list[Label]:
    """`gather` sorts them, and a codebook's order means something to its writer."""
    if isinstance(labels, os.PathLike):
        return read_labels(Path(labels))
    if isinstance(labels, str):
        return gather(labels)  # which explains what is wanted
    return [as_label(x) for x in (as_entries(labels) if isinstance(labels, Mapping) else labels)]


def _write_prompt(labels: list[Label], own: int, question: str | None) -> str:
    names = keys(labels)
    lines = []
    for at in range(max(0, own - _NEIGHBOURS), min(len(labels), own + _NEIGHBOURS + 1)):
        shown = replace(labels[at], examples=(), other=None)  # an example may be a user's text
        lines.append(as_prompt_line(names[at], shown))
    return _PROMPT.format(
        question=f" The question about each text: {question}" if question else "",
        labels="\n".join(lines),
        name=json.dumps(names[own], ensure_ascii=False),
        examples=_EXAMPLES,
    )


class _Writer:
    def __init__(self, url: str, model: str | None, cache: bool) -> None:
        self._chat = open_chat(url, model=model)
        self._kept = Store("descriptions", _MOST_KEPT) if cache else None
        self._keeping = threading.Lock()

    def write_entries(self, prompts: dict[int, str]) -> dict[int, _Entry]:
        """An entry for each label whose reply was usable."""
        notify(
            f"To describe {counted(len(prompts), 'label')}, the labels' names, descriptions and "
            f"keywords will go to {self._chat.description}."
        )
        entries = {}
        failures = []
        outcomes = as_finished(self._ask, prompts.items(), lambda: self._chat.pace.at_once)
        with progress("Describing", len(prompts), "labels") as bar:
            for at, outcome in outcomes:
                if isinstance(outcome, _Entry):
                    entries[at] = outcome
                else:
                    failures.append(outcome)
                if not entries and len(failures) == min(_MOST_FAILURES, len(prompts)):
                    raise TeacherFailed(f"No label could be described. {failures[-1]}")
                bar.update()
        return entries

    def _ask(self, job: tuple[int, str]) -> tuple[int, _Entry | str]:
        """The label's entry, or why there is none."""
        at, prompt = job
        key = key_digest((self._chat.cache_key, prompt))
        kept = self._kept.read([key]) if self._kept else {}
        if kept:
            return at, _Entry(*json.loads(kept[key]))
        try:
            entry = _read_entry(self._chat.reply(prompt, schema=_SCHEMA))
        except TextRefused as refusal:
            return at, str(refusal)
        if not any(entry):
            return at, "The replies held no description or examples: try a larger model."
        if self._kept and all(entry):
            with self._keeping:
                self._kept.write({key: json.dumps(entry).encode()})
        return at, entry


def _read_entry(reply: str) -> _Entry:
    fields: dict[str, Any] = next((x for x in json_in(reply) if isinstance(x, dict)), {})
    written = fields.get("examples")
    examples = map(_tidy, written) if isinstance(written, list) else ()
    return _Entry(_tidy(fields.get("description")), list(filter(None, examples)))


def _tidy(text: object) -> str:
    """On one line. It is empty if it is of no use, as the prompt's own "..." is."""
    if not isinstance(text, str) or len(text) > _LONGEST or not any(map(str.isalpha, text)):
        return ""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _fill_in(labels: list[Label], entries: dict[int, _Entry]) -> list[Label]:
    """An example that two labels claim would teach one of them wrongly, so neither gets it."""
    claims = Counter(as_answer(text) for label in labels for text in label.examples)
    claims.update(as_answer(as_words(label.name)) for label in labels)
    for entry in entries.values():
        claims.update({as_answer(text) for text in entry.examples})
    filled = []
    for at, label in enumerate(labels):
        entry = entries.get(at, _Entry())
        distinct = {as_answer(text): text for text in entry.examples}
        examples = [text for answer, text in distinct.items() if claims[answer] == 1]
        filled.append(
            replace(
                label,
                description=label.description or entry.description,
                examples=label.examples or examples[:_EXAMPLES],
            )
        )
    return filled
