"""What changed between two sorted files: each label's share, and the themes that are new."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._io.messages import InputError, listed, notify
from sortal._io.tables import Row
from sortal._methods.head import Floats, unit
from sortal._methods.new_themes import neighbourhoods, new_themes
from sortal._methods.significance import holm
from sortal._text.labels import is_catch_all
from sortal._text.labels.phrasing import phrases
from sortal._workflows.analysis import reading
from sortal._workflows.analysis.counting import unlabelled
from sortal._workflows.analysis.estimates import Marks, difference
from sortal._workflows.analysis.grouping import read_weights
from sortal._workflows.analysis.opening import can_be_quoted, embedder_of
from sortal._workflows.analysis.sampling import Passage, passages
from sortal._workflows.analysis.shares import shares_of
from sortal._workflows.analysis.sorted_file import NO_LABEL, SortedFile

# The chance of a false claim about any label, and about any theme. Together they are half of 5%,
# so that luck seldom takes a few hundred comparisons past that.
LABEL_LEVEL, THEME_LEVEL = 0.015, 0.01
FEWEST_TEXTS = 20  # in each file, for a search for themes
_MATCHED = 20_000  # rows of each file that are searched for texts which both have
_MOSTLY, _GROWN = 0.7, 1.5
_FEWEST_PEERS = 10  # of a label's other texts, that a theme's fit is measured against


class NewTheme(NamedTuple):
    theme: reading.Theme
    later_share: float
    earlier_share: float
    sorted_as: str  # the label that most of its texts got


class Comparison(NamedTuple):
    question: str
    changes: list[Row]
    themes: list[NewTheme] | None  # None if there was no search


def compare(
    earlier: Sequence[SortedFile],
    later: Sequence[SortedFile],
    weight: str | None = None,
    machine: Mapping[str, Any] | None = None,
) -> list[Comparison]:
    """A comparison for each question that both answer. With no `machine`, no text is read."""
    pairs = [_with_same_labels(a, b) for a in earlier for b in later if a.prefix == b.prefix]
    if not pairs:
        raise InputError(
            f"{earlier[0].table.path} and {later[0].table.path} answer no question in common: they "
            f"have {listed(f'{x.prefix}predicted' for x in earlier)} and "
            f"{listed(f'{x.prefix}predicted' for x in later)}. Sort both in the same way."
        )
    if alone := {file.name for file in (*earlier, *later)} - {a.name for a, _ in pairs}:
        notify(f"Only one of the files answers {listed(sorted(alone))}, so that is left out.")
    before, after = (read_weights(file.table, weight) for file in pairs[0])
    found = []
    for pair in pairs:
        _notify_if_sorted_differently(*pair)
        changes = label_changes(*pair, (before, after), LABEL_LEVEL / len(pairs))
        themes = None if machine is None else _search(*pair, machine, THEME_LEVEL / len(pairs))
        found.append(Comparison(pair[0].name, changes, themes))
    return found


def _with_same_labels(earlier: SortedFile, later: SortedFile) -> tuple[SortedFile, SortedFile]:
    earlier, later = earlier.with_recorded_labels(), later.with_recorded_labels()
    earlier = earlier.with_labels(later.labels)
    position = {(x.name, x.group): at for at, x in enumerate(earlier.labels)}
    moved = [position[x.name, x.group] for x in later.labels]
    given = {old: old and tuple(moved[at] for at in old) for old in {*later.given}}
    return earlier, replace(later, labels=earlier.labels, given=[given[x] for x in later.given])


def label_changes(
    earlier: SortedFile,
    later: SortedFile,
    weights: tuple[Floats | None, Floats | None] = (None, None),
    level: float = LABEL_LEVEL,
) -> list[Row]:
    """A row for each label, the largest change first. Both files have the same labels."""
    before, after = shares_of(earlier, weights=weights[0]), shares_of(later, weights=weights[1])
    change, low, high = difference(after.interval(), before.interval())
    used, significant = before.counts + after.counts > 0, np.zeros(change.shape, bool)
    significant[used] = holm(after.p_against(before)[used], level)
    columns = {
        "change": change.round(4) + 0,  # which is never -0.0
        "low": low.round(4),
        "high": high.round(4),
        "significant": significant,
        "earlier_share": before.raw.round(4),
        "later_share": after.raw.round(4),
        "earlier_count": before.counts.astype(int),
        "later_count": after.counts.astype(int),
    }
    lines = zip(earlier.keys, *(column[0].tolist() for column in columns.values()), strict=True)
    rows = [dict(zip(["label", *columns], line, strict=True)) for line in lines]
    return sorted(rows, key=lambda row: (-abs(row["change"]), -row["change"], row["label"]))


def _notify_if_sorted_differently(earlier: SortedFile, later: SortedFile) -> None:
    whose = f" for {earlier.name!r}" * bool(earlier.name)
    advice = (
        "so a change may come from the sorting and not from the texts. Save one model with "
        "--save, and sort both files with `sortal predict`."
    )
    if earlier.record and later.record and earlier.record.added and later.record.added:
        if earlier.record.fingerprint != later.record.fingerprint:
            notify(f"The two files were sorted by different models{whose}, {advice}")
    elif _answers_differ(earlier, later):
        notify(
            f"The same texts got other answers{whose}: the files were sorted by different "
            f"models, {advice}"
        )
    elif not earlier.model and (lone := _lone_labels(earlier, later)):
        notify(
            f"Only one file has {listed(lone)}. They may have been sorted by different "
            f"models, {advice}"
        )
    before, after = (shares_of(unlabelled(file)) for file in (earlier, later))
    if (after.p_against(before) < LABEL_LEVEL / 2).any():
        notify(
            f"The rows with no label{whose} went from {before.raw.sum():.0%} to "
            f"{after.raw.sum():.0%}, which moves the labels' shares too."
        )


def _answers_differ(earlier: SortedFile, later: SortedFile) -> bool:
    """One model gives a text the same confidence in every file."""
    if not (earlier.input_columns and later.input_columns):
        return False
    if any(not x.known_columns and len(x.possible_columns) > 1 for x in (earlier, later)):
        return False
    ours, theirs = (
        {
            hash(text): max(file.confidence(row), default=0)
            for row in islice(file.table.rows(), _MATCHED)
            if (text := file.text(row))
        }
        for file in (earlier, later)
    )
    differ = [abs(ours[text] - theirs[text]) > 0.001 for text in ours.keys() & theirs.keys()]
    return sum(differ) > len(differ) / 4


def _lone_labels(earlier: SortedFile, later: SortedFile) -> list[str]:
    """Those that one file has too often for the other to lack them by chance."""
    before, after = shares_of(earlier), shares_of(later)
    is_lone = (before.counts * after.counts == 0) & (after.p_against(before) < 1e-4)
    return [earlier.keys[at] for at in np.flatnonzero(is_lone)]


def _search(
    earlier: SortedFile, later: SortedFile, machine: Mapping[str, Any], level: float
) -> list[NewTheme] | None:
    if not (can_be_quoted(earlier) and can_be_quoted(later)):
        return None
    before, after = (passages(file, reading.MOST_READ) for file in (earlier, later))
    if min(len(before), len(after)) < FEWEST_TEXTS:
        notify(f"New themes were not looked for, which takes {FEWEST_TEXTS} texts in each file.")
        return None
    try:
        embedder = embedder_of(later, [passage.text for passage in after], machine)
        return themes_among(later, before, after, embedder, level)
    except InputError as error:  # the encoder is not to be had, and the shares need none
        notify(f"New themes were not looked for. {error}")
        return None


def themes_among(
    file: SortedFile,
    before: Sequence[Passage],
    after: Sequence[Passage],
    embedder: Embedder,
    level: float = THEME_LEVEL,
) -> list[NewTheme]:
    """`file` gives the labels that the passages' positions stand for."""
    order = np.random.default_rng(0).permutation(len(before) + len(after))
    both = [*before, *after]
    pool, is_later = [both[at] for at in order], order >= len(before)
    texts = [passage.text for passage in pool]
    vectors = embedder.hold(texts).vectors
    found = [
        (rows, rows[is_later[rows]].tolist())
        for rows in new_themes(vectors, neighbourhoods(vectors), is_later, level)
    ]
    if not found:
        return []
    fit = _fit(file, pool, vectors, embedder)
    found = [(rows, own) for rows, own in found if not _is_a_label(file, pool, is_later, fit, own)]
    themes = reading.described(texts, [own for _, own in found])
    return [
        NewTheme(
            theme,
            len(own) / len(after),
            (len(rows) - len(own)) / len(before),
            NO_LABEL if (label := _commonest(pool, own)[0]) is None else file.keys[label],
        )
        for theme, (rows, own) in zip(themes, found, strict=True)
    ]


def _commonest(pool: Sequence[Passage], rows: list[int]) -> tuple[int | None, int]:
    labels = (label for at in rows for label in pool[at].labels or (None,))
    return Counter(labels).most_common(1)[0]


def _fit(file: SortedFile, pool: Sequence[Passage], vectors: Floats, embedder: Embedder) -> Floats:
    """How near each text is to the name of each label that it got. Elsewhere it is NaN."""
    fit = np.full((len(pool), len(file.labels)), np.nan)
    if used := sorted({at for passage in pool for at in reading.named_labels(file, passage)}):
        names = embedder.means([phrases(file.labels[at]) for at in used])
        cosines = (
            unit(vectors - vectors.mean(axis=0)) @ unit(names - embedder.decoys().mean(axis=0)).T
        )
        has = [[at in passage.labels for at in used] for passage in pool]
        fit[:, used] = np.where(has, cosines, np.nan)
    return fit


def _is_a_label(
    file: SortedFile, pool: Sequence[Passage], is_later: Marks, fit: Floats, rows: list[int]
) -> bool:
    """Whether a theme is only a label that has grown, which the table of changes shows already.

    Every text is forced into some label, so it also has to fit it as well as other texts do.
    """
    label, texts = _commonest(pool, rows)
    if label is None or is_catch_all(file.labels[label]) or texts < _MOSTLY * len(rows):
        return False
    has = ~np.isnan(fit[:, label])
    if has[is_later].mean() < _GROWN * has[~is_later].mean():
        return False
    others = np.delete(fit, rows, axis=0)
    peers = others[:, label] if has.sum() - texts >= _FEWEST_PEERS else others
    peers = peers[~np.isnan(peers)]
    return bool(len(peers) and np.nanmedian(fit[rows, label]) >= np.quantile(peers, 0.4))
