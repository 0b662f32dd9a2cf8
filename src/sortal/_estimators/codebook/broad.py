"""Broad themes: where fewer labels are wanted than there are themes, or the texts are too few.

Here k-means puts every clause in some group, and a whole group of the catalogue may be its name.
"""

import math
import warnings
from itertools import islice

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score

from sortal._estimators.codebook.collection import Collection
from sortal._estimators.codebook.names import (
    Group,
    Name,
    choose_name,
    choose_term,
    rank_entries,
)
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit
from sortal._methods.threads import at_most_threads
from sortal._text.terms import Root, find_root

# k-means starts afresh this often: among few clauses, luck counts for much.
_STARTS = 10
# Where the number of themes is not given, they have this many clauses each, or more.
_CLAUSES_A_THEME = 6
# It is chosen on no more clauses than this.
_MOST_JUDGED = 500
# A broad group is far from any one name, so this fit will do.
_BROAD_FIT = 0.9
# The mean of two entries, or of a heading's, fits more easily than one entry does.
_PAIR_HANDICAP = 0.12
_HEADING_HANDICAP = 0.0
# Of the best silhouette. More groups are easier to name, and to merge by hand.
_NEARLY_AS_CLEAR = 0.9
# A heading is described by this many of its entries.
_PARTS_NAMED = 4


def group_broadly(
    collection: Collection, clauses: Ints, number: int | None, seed: int
) -> list[Group]:
    """With no `number`, the silhouette chooses one, and a group that no name fits is left out."""
    points = collection.points[clauses]
    count = min(number or _choose_count(points[:_MOST_JUDGED], seed), len(clauses))
    found = _run_k_means(points, count, seed)
    members = [clauses[found == at] for at in np.unique(found)]
    groups: list[Group] = []
    for own in sorted(members, key=collection.count_rows, reverse=True):
        taken = {part for group in groups for part in _list_parts(group.name)}
        names = [
            name for name in _list_names(collection, own) if taken.isdisjoint(_list_parts(name))
        ]
        is_theme = names and names[0].fit >= _BROAD_FIT and len(collection.find_texts(own)) > 1
        if is_theme or (names and number):
            groups.append(Group(own, names[0]))
    return groups


def _list_parts(name: Name) -> list[Root]:
    return [find_root(part) for part in name.text.split(" & ")]


def _choose_count(points: Floats, seed: int) -> int:
    most = min(math.isqrt(len(points)) + 2, len(points) // _CLAUSES_A_THEME)
    silhouettes = {}
    for count in range(3, most + 1):
        found = _run_k_means(points, count, seed)
        silhouettes[count] = silhouette_score(points, found) if found.any() else 0
    least = _NEARLY_AS_CLEAR * max(silhouettes.values(), default=0)
    return max((count for count, score in silhouettes.items() if score >= least), default=2)


def _run_k_means(points: Floats, count: int, seed: int) -> Ints:
    # Principal components leave out most of what is only one clause's wording.
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred[:_MOST_JUDGED], full_matrices=False)[2]
    reduced = unit(centred @ axes[: max(count, math.isqrt(len(points)))].T)
    with at_most_threads(None), warnings.catch_warnings():  # k-means sets a limit of its own
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than groups
        model = KMeans(count, n_init=_STARTS, random_state=seed % 2**32)
        return np.asarray(model.fit_predict(reduced))


def _list_names(collection: Collection, clauses: Ints) -> list[Name]:
    """The best first, and last the nearest term, however poor."""
    term = choose_term(collection, clauses)
    first, *others = islice(rank_entries(collection, clauses), _PARTS_NAMED)
    names = [choose_name(collection, clauses) or first]
    if not collection.is_english:
        return [term, *names] if term else names
    headings = dict.fromkeys(entry.group for entry in (first, *others))
    names += [_name_by_heading(collection, clauses, heading) for heading in headings]
    names += [_name_by_pair(collection, clauses, first, second) for second in others]
    names.sort(key=lambda name: -name.fit)
    return [*names, term] if term else names


def _name_by_pair(collection: Collection, clauses: Ints, first: Name, second: Name) -> Name:
    vector = unit(first.vector + second.vector)
    fit = float(collection.measure_fit(vector, clauses)) - _PAIR_HANDICAP
    description = f"{first.description}. {second.description}"
    return Name(f"{first.text} & {second.text}", vector, fit, description, first.group)


def _name_by_heading(collection: Collection, clauses: Ints, heading: str) -> Name:
    """One of the catalogue's groups, described by its entries that are nearest."""
    members = [entry for entry in rank_entries(collection, clauses) if entry.group == heading]
    vector = unit(np.mean([entry.vector for entry in members], axis=0))
    fit = float(collection.measure_fit(vector, clauses)) - _HEADING_HANDICAP
    parts = ", ".join(entry.text for entry in members[:_PARTS_NAMED])
    return Name(heading.lower(), vector, fit, f"Such as {parts}")
