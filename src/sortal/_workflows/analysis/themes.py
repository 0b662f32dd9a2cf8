"""Themes that no label names: those that are new in a later file, and those left unplaced."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.codebook.themes import find_themes, name_groups
from sortal._io.messages import InputError, notify
from sortal._methods.head import Floats, unit
from sortal._methods.new_themes import draw_neighbourhoods, find_new_groups
from sortal._methods.prevalence import Marks
from sortal._text.labels import Label, is_catch_all
from sortal._text.labels.phrasing import phrases
from sortal._workflows.analysis.passages import (
    MOST_READ,
    Passage,
    check_quotable,
    find_named_labels,
    open_files_embedder,
    read_passages,
    shorten,
)
from sortal._workflows.analysis.sorted_file import NO_LABEL, SortedFile
from sortal._workflows.options import Machine

# The chance of a false claim about any new theme.
THEME_LEVEL = 0.01
# Nothing is claimed from fewer texts than this.
FEWEST_TEXTS = 5
# A label with less confidence is likelier wrong than right.
UNSURE = 0.5
# With fewer texts than this in a file, no group could pass the test.
_FEWEST_TO_SEARCH = 20
# A subject has no label of its own if this share of its texts is unplaced.
_MOSTLY_UNPLACED = 2 / 3
# A new theme may be only a label's growth if this share of its texts has that label.
_MOSTLY_ONE_LABEL = 0.7
# The label's share has to have grown by this factor.
_GROWN = 1.5
# The theme's texts have to fit the label as well as this quantile of its other texts do.
_USUAL_FIT = 0.4
# If the label has fewer other texts than this, those of every label stand in for them.
_FEWEST_PEERS = 10
# Few enough for a person to read.
_EXAMPLES = 3


class Theme(NamedTuple):
    name: str  # empty if its texts are alike, but share no subject that can be named
    keywords: list[str]
    examples: list[str]
    texts: int


class NewTheme(NamedTuple):
    theme: Theme
    later_share: float
    earlier_share: float
    sorted_as: str  # the label that most of its texts got


def search_for_themes(
    earlier: SortedFile, later: SortedFile, machine: Machine, level: float
) -> list[NewTheme] | None:
    if not (check_quotable(earlier) and check_quotable(later)):
        return None
    before, after = (read_passages(file, MOST_READ) for file in (earlier, later))
    if min(len(before), len(after)) < _FEWEST_TO_SEARCH:
        notify(
            f"New themes were not looked for, which takes {_FEWEST_TO_SEARCH} texts in each file."
        )
        return None
    try:
        embedder = open_files_embedder(later, [passage.text for passage in after], machine)
        return find_new_themes(later, before, after, embedder, level)
    except InputError as error:  # the encoder is not to be had, and the shares need none
        notify("New themes were not looked for. ", error)
        return None


def find_new_themes(
    file: SortedFile,
    before: Sequence[Passage],
    after: Sequence[Passage],
    embedder: Embedder,
    level: float = THEME_LEVEL,
) -> list[NewTheme]:
    """`file` gives the labels that the passages' positions stand for."""
    order = np.random.default_rng(0).permutation(len(before) + len(after))
    both = [*before, *after]
    pool = [both[at] for at in order]
    is_later = order >= len(before)
    texts = [passage.text for passage in pool]
    vectors = embedder.hold(texts).vectors
    found = [
        (rows, rows[is_later[rows]].tolist())
        for rows in find_new_groups(vectors, draw_neighbourhoods(vectors), is_later, level)
    ]
    if not found:
        return []
    fit = _measure_fit(file, pool, vectors, embedder)
    found = [(rows, own) for rows, own in found if not _is_a_label(file, pool, is_later, fit, own)]
    names = name_groups(texts, [own for _, own in found], embedder)
    themes = []
    for name, (rows, own) in zip(names, found, strict=True):
        theme = _make_theme(name, [texts[at] for at in own])
        label = _find_commonest(pool, own)[0]
        shares = len(own) / len(after), (len(rows) - len(own)) / len(before)
        themes.append(NewTheme(theme, *shares, NO_LABEL if label is None else file.keys[label]))
    return themes


def _find_commonest(pool: Sequence[Passage], rows: list[int]) -> tuple[int | None, int]:
    labels = (label for at in rows for label in pool[at].labels or (None,))
    return Counter(labels).most_common(1)[0]


def _measure_fit(
    file: SortedFile, pool: Sequence[Passage], vectors: Floats, embedder: Embedder
) -> Floats:
    """How near each text is to the name of each label that it got. Elsewhere it is NaN."""
    fit = np.full((len(pool), len(file.labels)), np.nan)
    used = sorted({at for passage in pool for at in find_named_labels(file, passage)})
    if used:
        names = embedder.means([phrases(file.labels[at]) for at in used])
        directions = unit(names - embedder.decoys().mean(axis=0))
        cosines = unit(vectors - vectors.mean(axis=0)) @ directions.T
        has = [[at in passage.labels for at in used] for passage in pool]
        fit[:, used] = np.where(has, cosines, np.nan)
    return fit


def _is_a_label(
    file: SortedFile, pool: Sequence[Passage], is_later: Marks, fit: Floats, rows: list[int]
) -> bool:
    """Whether a theme is only a label that has grown, which the table of changes shows already.

    Every text is forced into some label, so it also has to fit it as well as other texts do.
    """
    label, texts = _find_commonest(pool, rows)
    if label is None or is_catch_all(file.labels[label]) or texts < _MOSTLY_ONE_LABEL * len(rows):
        return False
    has = ~np.isnan(fit[:, label])
    if has[is_later].mean() < _GROWN * has[~is_later].mean():
        return False
    others = np.delete(fit, rows, axis=0)
    peers = others[:, label] if has.sum() - texts >= _FEWEST_PEERS else others
    peers = peers[~np.isnan(peers)]
    return bool(len(peers) and np.nanmedian(fit[rows, label]) >= np.quantile(peers, _USUAL_FIT))


def find_unplaced_themes(
    file: SortedFile, passages: Sequence[Passage], embedder: Embedder
) -> list[Theme]:
    """Subjects most of whose texts got no label, the catch-all or a doubtful label."""
    unplaced = {
        passage.text
        for passage in passages
        if not find_named_labels(file, passage) or max(passage.confidence, default=1) < UNSURE
    }
    if len(unplaced) < FEWEST_TEXTS:
        return []
    themes = []
    for found in find_themes([passage.text for passage in passages], embedder):
        texts = [text for text in found.texts if text in unplaced]
        if len(texts) >= max(FEWEST_TEXTS, _MOSTLY_UNPLACED * len(found.texts)):
            themes.append(_make_theme(found.label, texts))
    return sorted(themes, key=lambda theme: -theme.texts)


def _make_theme(label: Label | None, texts: Sequence[str]) -> Theme:
    """`texts` come with the most typical first."""
    examples = list(dict.fromkeys(map(shorten, texts)))[:_EXAMPLES]
    if label is None:
        return Theme("", [], examples, len(texts))
    return Theme(label.name, list(label.keywords), examples, len(texts))
