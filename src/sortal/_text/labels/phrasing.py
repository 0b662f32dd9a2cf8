"""The phrases whose vectors, averaged, stand for a label."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from sortal._text.labels.label import Label, as_words, is_catch_all, keys
from sortal._text.texts import as_text

Phrases = list[tuple[str, float]]  # each with its weight

# No one phrasing is best, and their mean is steadier than any of them.
_TEMPLATES = (
    "{}",
    "This is {}.",
    "This is about {}.",
    "Category: {}",
    "It is related to {}.",
    "An example of {}.",
    "A message about {}.",
    "This text expresses {}.",
    "A question about {}.",
    "Something to do with {}.",
)
_KEYWORD_TEMPLATES = _TEMPLATES[:4]
# Examples are sentences of the user's own domain, so at full weight they would draw every
# text towards the labels that have some.
_EXAMPLE_WEIGHT = 0.25


def named(labels: Sequence[Label]) -> list[Label]:
    """Every label but the catch-all, as the encoder should read it.

    A group's catch-all stands for the group at large. A name that two groups share is read
    with its group's. Where only symbols tell a name from nothing or from another, as with emoji,
    they are read by their Unicode names.
    """
    uses = Counter(map(_keep_letters, {label.name for label in labels}))

    def read(label: Label, key: str) -> Label:
        if label.other:
            return replace(label, name=label.group)
        if key != label.name:
            return replace(label, name=f"{label.group}: {label.name}")
        letters = _keep_letters(key)
        if not letters or uses[letters] > 1:
            return replace(label, name=_spell_symbols(key))
        return label

    pairs = zip(labels, keys(labels), strict=True)
    return [read(label, key) for label, key in pairs if not is_catch_all(label)]


def _keep_letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _spell_symbols(name: str) -> str:
    """An encoder knows few emoji, and reads all the others alike."""
    spelt = []
    for mark in name:
        category = unicodedata.category(mark)
        if category == "So":
            spelt.append(f" {unicodedata.name(mark, '').lower()} ")
        elif category not in ("Sk", "Cf") and mark != "\ufe0f":  # skin tones, joiners and styles
            spelt.append(mark)
    return as_text("".join(spelt)) or name


def _share_weight(texts: list[str], weight: float) -> Phrases:
    readable = list(filter(None, map(as_text, texts)))
    return [(text, weight / len(readable)) for text in readable]


def phrases(label: Label) -> Phrases:
    """The name, the description and the keywords count alike."""
    keywords = [
        form.format(as_words(word)) for word in label.keywords for form in _KEYWORD_TEMPLATES
    ]
    return [
        *_share_weight([form.format(as_words(label.name)) for form in _TEMPLATES], 1),
        *_share_weight([label.description], 1),
        *_share_weight(keywords, 1),
        *_share_weight(list(label.examples), _EXAMPLE_WEIGHT),
    ]


def bare_name(label: Label) -> Phrases:
    return [(as_words(label.name), 1.0)]


def blank(phrase: Callable[[Label], Phrases]) -> Phrases:
    """The phrases of a label that names nothing: the point from which nearness is measured."""
    return [each for word in ("something", "things", "a topic") for each in phrase(Label(word))]
