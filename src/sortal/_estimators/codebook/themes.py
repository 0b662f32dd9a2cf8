"""Themes as people read them: a label with its description, its share and its typical texts."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.codebook.collection import Collection
from sortal._estimators.codebook.groups import (
    gather_clauses,
    group_by_theme,
    sort_by_nearness,
)
from sortal._estimators.codebook.names import (
    Group,
    Name,
    choose_keywords,
    choose_name,
    choose_term,
    place_groups,
)
from sortal._methods.dense_groups import find_centres
from sortal._methods.evidence import Ints
from sortal._methods.head import unit
from sortal._text.labels import Label

# Few enough for a person to read.
_EXAMPLES = 3
# In characters. A longer text gives only its clause.
_LONGEST_EXAMPLE = 300
# The examples come from this share of a theme's clauses, the most typical ones.
_TYPICAL_SHARE = 0.5
# Two examples whose cosine is above this say the same.
_SAME_EXAMPLE = 0.85
# A description quotes a clause that has this many more words than the name.
_WORDS_ADDED = 3
# In characters, so that the description is one line.
_LONGEST_QUOTED = 80

# Texts that only praise, or only blame, get a label if they are this share of the rows.
_COMMON_REMARK = 0.01
_PRAISE = Label("general praise", description="Praise that names no subject")
_BLAME = Label("general complaint", description="Blame that names no subject")

# More labels than this are put in groups.
_MOST_UNGROUPED = 12
# A theme that has no group, or is alone in its own, joins one that is this many steps near.
_JOINS_GROUP = 0.45
_LAST_GROUP = "Further themes"

# To name some of a file's texts, this many of the others are read, to show what is ordinary.
_ORDINARY_TEXTS = 500
# Texts that are known to belong together may take a name that fits only this well.
_FAIR_FIT = 0.9


class Theme(NamedTuple):
    label: Label
    rows: int  # that have it
    texts: list[str]  # that have it, each once, the most typical first


def find_themes(texts: Sequence[str], embedder: Embedder, seed: int = 0) -> list[Theme]:
    """The subjects of one or more cleaned texts, the commonest first."""
    collection = Collection(Counter(texts), embedder)
    return describe_groups(collection, group_by_theme(collection, (), None, seed))


def name_groups(
    texts: Sequence[str], groups: Sequence[Sequence[int]], embedder: Embedder
) -> list[Label | None]:
    """A label for each group of positions in `texts`, or None if they share no subject."""
    if not groups:
        return []
    ordinary = texts[:: max(1, len(texts) // _ORDINARY_TEXTS)]
    read = Counter([*ordinary, *(texts[at] for group in groups for at in group)])
    collection = Collection(read, embedder)
    position = {text: at for at, text in enumerate(collection.texts)}
    return [_name_texts(collection, [position[texts[at]] for at in group]) for group in groups]


def _name_texts(collection: Collection, texts: list[int]) -> Label | None:
    clauses = collection.subjects[np.isin(collection.text_of[collection.subjects], texts)]
    if len(collection.find_texts(clauses)) <= len(set(texts)) / 2:
        return None
    # Each text's nearest clause, since the others are about other things.
    centre = find_centres(collection.points, [clauses])[0]
    clauses = _take_one_a_text(collection, sort_by_nearness(collection, clauses, centre))
    name = choose_name(collection, clauses) or choose_term(collection, clauses)
    if name is None or name.fit < _FAIR_FIT:
        return None
    return _write_label(collection, name, clauses, [clauses])


def describe_groups(collection: Collection, groups: list[Group]) -> list[Theme]:
    """The commonest comes first or, if they are in groups, the group of the commonest."""
    gathered = gather_clauses(collection, groups)
    headings = _choose_headings(collection, groups)
    themes = []
    for group, clauses, heading in zip(groups, gathered, headings, strict=True):
        label = replace(_write_label(collection, group.name, clauses, gathered), group=heading)
        themes.append(_make_theme(collection, label, clauses))
    return sort_themes(themes)


def describe_remarks(collection: Collection) -> list[Theme]:
    """General praise and general blame, where many texts say no more than that."""
    has_subject = np.isin(collection.text_of, collection.text_of[collection.has_subject])
    themes = []
    for label, kind in ((_PRAISE, "praise"), (_BLAME, "blame")):
        clauses = np.flatnonzero((collection.kinds == kind) & ~has_subject)
        if collection.count_rows(clauses) >= max(_EXAMPLES, _COMMON_REMARK * collection.rows.sum()):
            centre = find_centres(collection.points, [clauses])[0]
            clauses = sort_by_nearness(collection, clauses, centre)
            examples = _choose_examples(collection, clauses, [clauses])
            themes.append(_make_theme(collection, replace(label, examples=examples), clauses))
    return themes


def sort_themes(themes: list[Theme]) -> list[Theme]:
    rows: Counter[str] = Counter()
    for theme in themes:
        rows[theme.label.group] += theme.rows
    rows[_LAST_GROUP] = -1
    return sorted(themes, key=lambda each: (-rows[each.label.group], each.label.group, -each.rows))


def _make_theme(collection: Collection, label: Label, clauses: Ints) -> Theme:
    texts = collection.text_of[_take_one_a_text(collection, clauses)]
    return Theme(label, collection.count_rows(clauses), [collection.texts[at] for at in texts])


def _take_one_a_text(collection: Collection, clauses: Ints) -> Ints:
    """Each text's first, in the order given."""
    return clauses[np.sort(np.unique(collection.text_of[clauses], return_index=True)[1])]


def _write_label(collection: Collection, name: Name, clauses: Ints, themes: list[Ints]) -> Label:
    """`clauses` come with the most typical first. `themes` are every theme's clauses."""
    if not len(clauses):
        return Label(name.text, description=name.description)
    return Label(
        name.text,
        description=name.description or _write_description(collection, name.text, clauses),
        keywords=choose_keywords(collection, clauses, name.text),
        examples=_choose_examples(collection, clauses, themes),
    )


def _write_description(collection: Collection, name: str, clauses: Ints) -> str:
    """The catalogue lacks the name, so the most typical clause that says more explains it."""
    fewest_words = len(name.split()) + _WORDS_ADDED
    for at in clauses:
        clause = collection.clauses[at].strip(' ."')
        is_telling = name.lower() in clause.lower() and len(clause.split()) >= fewest_words
        if is_telling and len(clause) <= _LONGEST_QUOTED:
            return f'As in "{clause}"'
    return f"Anything about {name}"


def _choose_examples(collection: Collection, clauses: Ints, themes: list[Ints]) -> list[str]:
    """Examples are taught, so a text that has another theme too gives only its clause."""
    others = np.setdiff1d(np.concatenate(themes), clauses)
    has_other = np.isin(collection.text_of, collection.text_of[others])
    clauses = _take_one_a_text(collection, clauses)
    typical = clauses[: max(_EXAMPLES, int(_TYPICAL_SHARE * len(clauses)))]

    def is_whole(at: int) -> bool:
        text = collection.texts[collection.text_of[at]]
        return not has_other[at] and len(text) <= _LONGEST_EXAMPLE

    chosen: list[int] = []
    for at in sorted(typical, key=lambda at: not is_whole(at)):
        is_new = (collection.points[chosen] @ collection.points[at] < _SAME_EXAMPLE).all()
        if is_new and len(chosen) < _EXAMPLES:
            chosen.append(at)
    return [
        collection.texts[collection.text_of[at]]
        if is_whole(at)
        else _shorten(collection.clauses[at])
        for at in chosen
    ]


def _shorten(text: str) -> str:
    return textwrap.wrap(text, _LONGEST_EXAMPLE)[0]


def _choose_headings(collection: Collection, groups: list[Group]) -> list[str]:
    """The group of each theme, where there are many."""
    if collection.inside:
        return [collection.inside.name] * len(groups)
    own = np.array([group.name.group for group in groups])
    headings = [each for each, uses in Counter(own.tolist()).items() if each and uses > 1]
    if len(groups) <= _MOST_UNGROUPED or len(headings) < 2:
        return [""] * len(groups)
    centres = place_groups(collection, groups)
    cosines = centres @ unit(np.array([centres[own == each].mean(axis=0) for each in headings])).T
    chosen = []
    for heading, nearness in zip(own.tolist(), cosines / collection.catalogue.step, strict=True):
        if heading in headings:
            chosen.append(heading)
        elif nearness.max() >= _JOINS_GROUP:
            chosen.append(headings[nearness.argmax()])
        else:
            chosen.append(_LAST_GROUP)
    return chosen
