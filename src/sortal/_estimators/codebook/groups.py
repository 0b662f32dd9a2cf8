"""Grouping a collection's clauses by theme, with no teacher.

A bar is a cosine, as a multiple of the catalogue's `step` or of the collection's `reach`.
"""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from sortal._estimators.codebook.broad import find_missed_themes, merge_themes
from sortal._estimators.codebook.collection import Collection
from sortal._estimators.codebook.names import (
    Group,
    Name,
    choose_entry,
    choose_name,
    choose_term,
    place_groups,
)
from sortal._methods.dense_groups import assign, choose_covering, find_centres, find_groups
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._text.labels import Label
from sortal._text.labels.phrasing import named
from sortal._text.terms import find_root

# More labels than this are no longer one codebook that a person holds in mind.
MOST_THEMES = 40

# There are far more groups than themes at first, so that a rare theme gets one to itself: this
# many times the root of the number of clauses.
_GROUPS_FACTOR = 2.5
# In a small collection there is at most one group for this many clauses, or none would recur.
_CLAUSES_A_GROUP = 3
# A clause helps to make a group only if it is this near, so that stray ones move no centre.
_IN_GROUP = 0.93
# Once the themes are settled, a clause this near to one has it.
_IN_THEME = 0.8
# A broad theme also reaches as far as this quantile of the clauses that made it.
_EDGE = 0.1

# Two groups whose centres are this near are one theme.
_SAME_THEME = 1.44
# If the catalogue has a name for each, they have to be nearer: "lost card", "card not working".
_SAME_LISTED_THEME = 1.65
# Two names that are this near say the same, if one is a term: "tube" and "underground".
_SAME_NAME = 1.25
# A group of fewer texts than this may lack a name only for being small.
_SMALL_GROUP = 8
# So two such groups merge at this lower bar.
_SAME_SMALL_THEME = 0.7
# A group whose best entry fits this well may only be mixed with stray clauses.
_NEARLY_NAMED = 1.05
# It is named again by this share of its clauses, those nearest to that entry.
_CORE_SHARE = 2 / 3
# The clauses of no group are shared among the catalogue's entries, one for this many of them.
_STRAYS_AN_ENTRY = 5

# A theme's merit is its rows, times what its name's fit has over this. So a rare theme is kept
# if its name is exact, and a common one even if its name is only fair.
_POOR_FIT = 0.9
# The least merit of a theme is this times the root of the number of rows, as chance groups' is.
_LEAST_MERIT = 0.13
# Two texts make a theme among fewer than this many, and three among more.
_FEW_TEXTS = 45
# Where the collection's reach is under this many steps, few clauses have a close neighbour.
_SPARSE = 0.65
# A label that the user has covers a theme that is this near to its name.
_COVERED = 0.75


class _Candidate(NamedTuple):
    clauses: Ints
    name: Name | None


def group_by_theme(
    collection: Collection, known: Sequence[Label], number: int | None, seed: int
) -> list[Group]:
    """`number` themes, or as many as there are, that the `known` labels miss."""
    candidates = [
        _name_clauses(collection, clauses)
        for clauses in split_finely(collection, collection.subjects, seed)
    ]
    candidates = [_purify(collection, each) for each in _merge_duplicates(collection, candidates)]
    candidates = _merge_duplicates(collection, _regroup_strays(collection, candidates))
    candidates.sort(key=lambda candidate: -_measure_merit(collection, candidate))

    themes = [
        Group(each.clauses, each.name)
        for each in candidates
        if each.name and _is_theme(collection, each)
    ]
    if collection.reach < _SPARSE * collection.catalogue.step and not collection.inside:
        themes += find_missed_themes(collection, themes, seed)
    themes = [theme for theme in themes if not _is_covered(collection, *theme, known)]

    if number is None:
        return themes[:MOST_THEMES]
    if number < len(themes):
        return themes[:number] if known else merge_themes(collection, themes, number)
    lesser = [
        each
        for each in candidates
        if not _is_theme(collection, each) and not _is_covered(collection, *each, known)
    ]
    return _add_lesser(collection, themes, lesser, number)


def split_finely(collection: Collection, clauses: Ints, seed: int) -> list[Ints]:
    """Many small groups of like clauses. Some clauses are in none."""
    if not len(clauses):
        return []
    count = min(_GROUPS_FACTOR * math.sqrt(len(clauses)), len(clauses) / _CLAUSES_A_GROUP)
    points = collection.points[clauses]
    seeds = collection.catalogue.vectors
    found = find_groups(points, seeds, math.ceil(count), _IN_GROUP * collection.reach, seed)
    return [clauses[rows] for rows in found]


def gather_clauses(collection: Collection, groups: Sequence[Group]) -> list[Ints]:
    """Each theme's clauses, the most typical first, now that no other groups compete for them."""
    clauses = collection.subjects
    points = collection.points
    centres = place_groups(collection, groups)
    nearest = assign(points[clauses], centres, 0)
    gathered = []
    for group, centre, rows in zip(groups, centres, nearest, strict=True):
        least = _IN_THEME * collection.reach
        if len(group.clauses):
            least = min(least, np.quantile(points[group.clauses] @ centre, _EDGE))
        near = clauses[rows][points[clauses[rows]] @ centre >= least]
        gathered.append(sort_by_nearness(collection, near, centre))
    return gathered


def sort_by_nearness(collection: Collection, clauses: Ints, centre: Floats) -> Ints:
    return clauses[np.argsort(-collection.points[clauses] @ centre, kind="stable")]


def place_labels(collection: Collection, labels: Sequence[Label]) -> list[Group]:
    """A group for each of the user's labels or an endpoint's, of the clauses nearest to it."""
    names = [
        Name(label.name, collection.embed_label(label), 0, label.description, label.group)
        for label in labels
    ]
    clauses = collection.subjects
    vectors = np.array([name.vector for name in names])
    found = assign(collection.points[clauses], vectors, _IN_THEME * collection.reach)
    return [Group(clauses[rows], name) for rows, name in zip(found, names, strict=True)]


def _name_clauses(collection: Collection, clauses: Ints) -> _Candidate:
    return _Candidate(clauses, choose_name(collection, clauses))


def _purify(collection: Collection, candidate: _Candidate) -> _Candidate:
    """A few stray clauses can cost a rare theme its name, so it is tried without them."""
    if candidate.name or _is_fragment(collection, candidate):
        return candidate
    entry = choose_entry(collection, candidate.clauses)
    if entry.fit < _NEARLY_NAMED:
        return candidate
    nearest_first = sort_by_nearness(collection, candidate.clauses, entry.vector)
    core = _name_clauses(collection, nearest_first[: int(_CORE_SHARE * len(nearest_first))])
    return core if core.name else candidate


def _measure_merit(collection: Collection, candidate: _Candidate) -> float:
    if candidate.name is None:
        return 0
    return collection.count_rows(candidate.clauses) * (candidate.name.fit - _POOR_FIT)


def _is_theme(collection: Collection, candidate: _Candidate) -> bool:
    fewest = 2 if len(collection.texts) < _FEW_TEXTS else 3
    if len(collection.find_texts(candidate.clauses)) < fewest:
        return False
    least = _LEAST_MERIT * math.sqrt(collection.rows.sum())
    return bool(_measure_merit(collection, candidate) >= least)


def _is_fragment(collection: Collection, candidate: _Candidate) -> bool:
    is_small = len(collection.find_texts(collection.drop_repeats(candidate.clauses))) < _SMALL_GROUP
    return is_small and not _is_theme(collection, candidate)


def _merge_duplicates(collection: Collection, candidates: list[_Candidate]) -> list[_Candidate]:
    """Merge the nearest two, and name them afresh, until none are near enough."""
    while len(candidates) > 1:
        centres = find_centres(collection.points, [each.clauses for each in candidates])
        margins = centres @ centres.T / collection.catalogue.step
        margins -= _find_merging_bars(collection, candidates)
        np.fill_diagonal(margins, -1)
        if margins.max() < 0:
            break
        pair = np.unravel_index(margins.argmax(), margins.shape)
        merged = _name_clauses(collection, np.concatenate([candidates[at].clauses for at in pair]))
        candidates = [merged, *(each for at, each in enumerate(candidates) if at not in pair)]
    return candidates


def _find_merging_bars(collection: Collection, candidates: list[_Candidate]) -> Floats:
    is_listed = [bool(each.name and each.name.is_listed) for each in candidates]
    is_fragment = [_is_fragment(collection, each) for each in candidates]
    bars = np.full((len(candidates), len(candidates)), _SAME_THEME)
    bars[np.ix_(is_listed, is_listed)] = _SAME_LISTED_THEME
    bars[np.ix_(is_fragment, is_fragment)] = _SAME_SMALL_THEME

    step = collection.catalogue.step
    names = [(at, each.name) for at, each in enumerate(candidates) if each.name]
    for (at, name), (other_at, other) in permutations(names, 2):
        are_listed = name.is_listed and other.is_listed
        if _is_repeated_by(name, other):
            bars[at, other_at] = -1 / step  # which any cosine passes
        elif not are_listed and name.vector @ other.vector > _SAME_NAME * step:
            bars[at, other_at] = _SAME_SMALL_THEME
    return bars


def _is_repeated_by(name: Name, other: Name) -> bool:
    """As "location" is by "maps and location", and the term "battery" by "battery life"."""
    root = find_root(name.text)
    if root in map(find_root, [other.text, *other.text.split(" and ")]):
        return True
    return other.is_listed and not name.is_listed and set(root) <= set(find_root(other.text))


def _regroup_strays(collection: Collection, candidates: list[_Candidate]) -> list[_Candidate]:
    """Among few or varied texts, a theme's clauses may be nearer to its name than to each other."""
    kept = [each for each in candidates if not _is_fragment(collection, each)]
    strays = np.setdiff1d(collection.subjects, [at for each in kept for at in each.clauses])
    points = collection.points[strays]
    entries = collection.catalogue.vectors
    least = _IN_THEME * collection.reach
    distinct = collection.points[collection.drop_repeats(strays)]
    count = min(MOST_THEMES, len(distinct) // _STRAYS_AN_ENTRY)
    chosen = choose_covering(distinct @ entries.T - least, np.ones(len(distinct)), count)
    found = assign(points, entries[chosen], least)
    return kept + [_name_clauses(collection, strays[rows]) for rows in found if len(rows) > 1]


def _is_covered(
    collection: Collection, clauses: Ints, name: Name | None, known: Sequence[Label]
) -> bool:
    if name and any(find_root(label.name) == find_root(name.text) for label in known):
        return True
    vectors = (collection.embed_label(label) for label in named(known))
    return any(collection.measure_fit(vector, clauses) >= _COVERED for vector in vectors)


def _add_lesser(
    collection: Collection, themes: list[Group], rest: list[_Candidate], number: int
) -> list[Group]:
    """More labels are wanted than there are clear themes, so small groups and poor names do."""
    themes = list(themes)
    for clauses, name in rest:
        name = name or choose_term(collection, clauses) or choose_entry(collection, clauses)
        taken = {find_root(theme.name.text) for theme in themes}
        if len(themes) < number and find_root(name.text) not in taken:
            themes.append(Group(clauses, name))
    return themes
