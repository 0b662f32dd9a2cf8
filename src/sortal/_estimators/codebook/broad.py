"""Broad themes: where the texts are few, or fewer labels are wanted than themes."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from sortal._estimators.codebook.collection import Collection
from sortal._estimators.codebook.names import Group, Name, place_groups, rank_entries
from sortal._methods.dense_groups import assign, choose_covering
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit
from sortal._methods.threads import at_most_threads

# k-means starts afresh this often: among few points, luck counts for much.
_STARTS = 10
# Fewer clauses than this do not show a theme that each of them words differently.
_CLAUSES_A_GROUP = 12
# The principal components are taken from no more clauses than this, to bound the time.
_MOST_DECOMPOSED = 500
# A broad group is far from any one name, so this fit will do.
_BROAD_FIT = 0.9
# The further half of its clauses has to be this near, or the name suits only a few of them.
_LEAST_BREADTH = 0.2
# A group is missed if this share of its clauses are in no theme.
_MISSED = 0.6

# A heading is no better a name than a theme that has this share of its rows.
_STANDS_FOR_ALL = 2 / 3
# A theme is part of a broader one that is this many steps near. Any further, and it is left out.
_PART_OF = 0.6
# A merged theme's description lists this many of its parts, which fit on one line.
_PARTS_LISTED = 6


def find_missed_themes(collection: Collection, themes: Sequence[Group], seed: int) -> list[Group]:
    """Those whose clauses are no close neighbours: a leaking kettle, a snapped zip, a dead lamp."""
    clauses = collection.subjects
    count = min(len(clauses) // _CLAUSES_A_GROUP, math.isqrt(len(clauses)))
    if not count:
        return []
    found = _run_k_means(_reduce(collection.points[clauses]), count, seed)
    covered = [at for theme in themes for at in theme.clauses]
    missed: list[Group] = []
    for rows in found:
        rest = np.setdiff1d(clauses[rows], covered)
        if len(rest) < _MISSED * len(rows):
            continue
        name = _name_by_two_entries(collection, clauses[rows])
        breadth = collection.measure_breadth(name.vector, clauses[rows])
        taken = {part for theme in [*themes, *missed] for part in theme.name.text.split(" & ")}
        is_taken = not taken.isdisjoint(name.text.split(" & "))
        if name.fit >= _BROAD_FIT and breadth >= _LEAST_BREADTH and not is_taken:
            missed.append(Group(rest, name))
    return missed


def _name_by_two_entries(collection: Collection, clauses: Ints) -> Name:
    """No single entry spans such a group. The fit is that of the better one."""
    first, second = islice(rank_entries(collection, clauses), 2)
    return Name(
        f"{first.text} & {second.text}",
        unit(first.vector + second.vector),
        first.fit,
        f"{first.description}. {second.description}",
    )


def merge_themes(collection: Collection, themes: Sequence[Group], number: int) -> list[Group]:
    """The `number` themes, or headings of themes, that are nearest to the most rows."""
    rows = np.array([collection.count_rows(theme.clauses) for theme in themes])
    centres = place_groups(collection, themes)
    names = [theme.name for theme in themes]
    headings = Counter(name.group for name in names if name.group)
    for heading in [heading for heading, uses in headings.items() if uses > 1]:
        weights = rows * np.array([theme.name.group == heading for theme in themes])
        if weights.max() < _STANDS_FOR_ALL * weights.sum():
            names.append(Name(heading.lower(), unit(weights @ centres), 0))

    vectors = np.vstack([centres, *(name.vector for name in names[len(themes) :])])
    chosen = choose_covering(centres @ vectors.T, rows, number)
    members = assign(centres, vectors[chosen], _PART_OF * collection.catalogue.step)
    merged = []
    for at, positions in zip(chosen, members, strict=True):
        parts = [themes[part] for part in sorted(positions, key=lambda part: -rows[part])]
        if len(parts) == 1:
            merged.append(parts[0])
        elif parts:
            listed = ", ".join(part.name.text for part in parts[:_PARTS_LISTED])
            name = Name(names[at].text, names[at].vector, 0, f"Such as {listed}")
            merged.append(Group(np.concatenate([part.clauses for part in parts]), name))
    return merged


def _reduce(points: Floats) -> Floats:
    """The leading principal components leave out most of what is only one clause's wording."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred[:_MOST_DECOMPOSED], full_matrices=False).Vh
    return unit(centred @ axes[: math.isqrt(len(points))].T)


def _run_k_means(points: Floats, count: int, seed: int) -> list[Ints]:
    """The positions of each group's points."""
    from sklearn.cluster import KMeans  # slow to import, and only small collections need it
    from sklearn.exceptions import ConvergenceWarning

    with at_most_threads(None), warnings.catch_warnings():  # k-means sets a limit of its own
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than groups
        model = KMeans(count, n_init=_STARTS, random_state=seed % 2**32)
        found = model.fit_predict(points)
    return [np.flatnonzero(found == group) for group in np.unique(found)]
