"""Proposing labels: group the texts, and name each group by the phrase that is nearest to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._io.messages import InputError, counted
from sortal._methods import clusters
from sortal._methods.head import Floats, unit
from sortal._text.bundled import common_themes
from sortal._text.labels import Label, as_words
from sortal._text.labels.phrasing import named, phrases
from sortal._text.words import Vocabulary, stem, words

MOST_TEXTS, FEWEST_TEXTS = 4000, 6
_CANDIDATES, _KEYWORDS, _EXAMPLES = 12, 6, 3
_READ_CHARACTERS, _LONGEST_EXAMPLE = 1500, 300
_SECOND_NAME = 1.15  # how much nearer a second phrase has to bring a name, to be part of it


class Topic(NamedTuple):
    label: Label
    share: float  # of the texts


def suggest_topics(
    texts: Sequence[str],
    embedder: Embedder,
    known: Sequence[Label] = (),
    number: int | None = None,
    seed: int = 0,
) -> list[Topic]:
    """`texts` are distinct, cleaned and in a random order. What `known` covers is left out."""
    if len(texts := texts[:MOST_TEXTS]) < FEWEST_TEXTS:
        raise InputError(
            f"Labels cannot be suggested from {counted(len(texts), 'different text')}. "
            f"Give at least {FEWEST_TEXTS}."
        )
    vectors, ordinary = embedder.hold(texts).vectors, embedder.decoys().mean(axis=0)
    groups = clusters.cluster(vectors, None if known else number, seed % 2**32)
    directions = clusters.directions(vectors, groups)
    wanted = np.ones(len(groups), bool)
    if topical := named(known):
        labels = embedder.means([phrases(label) for label in topical])
        wanted = clusters.unlabelled(directions, unit(labels - ordinary))
    vocabulary = Vocabulary((text[:_READ_CHARACTERS] for text in texts), pairs=True)
    taken, topics = {as_words(label.name).casefold() for label in known}, []
    for at in np.flatnonzero(wanted)[:number]:
        rows = groups[at].tolist()
        keywords = vocabulary.keywords(rows, _CANDIDATES)
        name, keywords = _name(keywords, directions[at], embedder, taken)
        taken.add(name)
        typical = [texts[row] for row in rows[: max(_EXAMPLES, len(rows) // 4)]]
        typical.sort(key=lambda text: len(text) > _LONGEST_EXAMPLE)
        label = Label(name, keywords=keywords, examples=[*map(_short, typical[:_EXAMPLES])])
        topics.append(Topic(label, len(rows) / len(texts)))
    return topics


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_EXAMPLE else text[:_LONGEST_EXAMPLE].rsplit(" ", 1)[0]


def _name(
    keywords: list[str], group: Floats, embedder: Embedder, taken: set[str]
) -> tuple[str, list[str]]:
    """The name, and the keywords that it leaves. A common theme may name a group too."""
    candidates = list(dict.fromkeys([*keywords, *common_themes()]))
    vectors = embedder.hold(candidates, "Naming").vectors
    vectors = unit(vectors - vectors.mean(axis=0))
    order = np.argsort(-vectors @ group)
    first = order[0]
    roots = {*map(stem, words(candidates[first]))}
    rest = [
        at
        for at in order[1 : 2 * _CANDIDATES]
        if roots.isdisjoint(map(stem, words(candidates[at])))
    ]
    rest.sort(key=lambda at: -unit(vectors[first] + vectors[at]) @ group)
    names = [f"{candidates[first]} & {candidates[at]}" for at in rest]
    gains = (
        rest
        and unit(vectors[first] + vectors[rest[0]]) @ group > _SECOND_NAME * vectors[first] @ group
    )
    names.insert(len(names) if gains else 0, candidates[first])
    names += [f"{candidates[first]} {number}" for number in range(2, len(taken) + 3)]
    name = next(name for name in names if name not in taken)
    return name, [word for word in keywords if word not in name.split(" & ")][:_KEYWORDS]
