"""Proposing labels: group the texts, and name each group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.encoder_choice import second_encoder
from sortal._estimators.naming import MOST_SHOWN, ChatNamer, in_own_words, term_vectors
from sortal._io.messages import InputError, counted
from sortal._methods import clusters
from sortal._methods.head import unit
from sortal._text.labels import Label, as_words
from sortal._text.labels.phrasing import named, phrases
from sortal._text.terms import Terms

MOST_TEXTS, FEWEST_TEXTS = 4000, 6
# The terms that are tried as names: in all, and at least for each group.
_MOST_TERMS, _FEWEST_TERMS = 400, 15
# More views help to group so few texts. Among thousands, they merge groups that should be apart.
_FEW_TEXTS = 200
_EXAMPLES = 3
_READ_CHARACTERS, _LONGEST_EXAMPLE = 1500, 300


class Topic(NamedTuple):
    label: Label
    share: float  # of the texts


def suggest_topics(
    texts: Sequence[str],
    embedder: Embedder,
    known: Sequence[Label] = (),
    number: int | None = None,
    seed: int = 0,
    namer: ChatNamer | None = None,
) -> list[Topic]:
    """`texts` are distinct, cleaned and in a random order. What `known` covers is left out."""
    if len(texts := texts[:MOST_TEXTS]) < FEWEST_TEXTS:
        raise InputError(
            f"Labels cannot be suggested from {counted(len(texts), 'different text')}. "
            f"Give at least {FEWEST_TEXTS}."
        )
    terms = Terms(text[:_READ_CHARACTERS] for text in texts)
    # Two encoders group few texts far better than one, and the second is the better at words.
    second = embedder.of(second_encoder(embedder.spec) or embedder.spec)
    views = [each.hold(texts).vectors for each in dict.fromkeys([embedder, second])]
    points = views[0]
    if len(texts) <= _FEW_TEXTS:
        points = clusters.joined(views, *term_vectors(terms.commonest(_MOST_TERMS), second))
    groups = clusters.cluster(points, None if known else number, seed % 2**32)
    if topical := named(known):
        labels = embedder.means([phrases(label) for label in topical])
        labels = unit(labels - embedder.decoys().mean(axis=0))
        wanted = clusters.unlabelled(clusters.directions(views[0], groups), labels)
        groups = [groups[at] for at in np.flatnonzero(wanted)]
    if not (groups := groups[:number]):
        return []

    most = int(np.clip(_MOST_TERMS // len(groups), _FEWEST_TERMS, 4 * _FEWEST_TERMS))
    marking = [terms.marking(rows.tolist(), most) for rows in groups]
    taken = [as_words(label.name) for label in known]
    own = in_own_words(marking, clusters.directions(views[-1], groups), second, taken)
    typical = [_typical([texts[row] for row in rows]) for rows in groups]
    names = namer(own, typical, taken) if namer else [name for name, _ in own]
    return [
        Topic(Label(name, keywords=keywords, examples=shown[:_EXAMPLES]), len(rows) / len(texts))
        for name, (_, keywords), shown, rows in zip(names, own, typical, groups, strict=True)
    ]


def _typical(texts: list[str]) -> list[str]:
    """From a group's texts, the most typical first: a few of those, and short if possible."""
    first = texts[: max(MOST_SHOWN, len(texts) // 4)]
    first.sort(key=lambda text: len(text) > _LONGEST_EXAMPLE)
    return [
        text if len(text) <= _LONGEST_EXAMPLE else text[:_LONGEST_EXAMPLE].rsplit(" ", 1)[0]
        for text in first[:MOST_SHOWN]
    ]
