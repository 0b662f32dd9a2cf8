"""How many rows each label has: a row of figures for each label in each part of the file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sortal._io.tables import Row
from sortal._methods.head import Floats
from sortal._text.labels import Label
from sortal._workflows.analysis.estimates import proportion
from sortal._workflows.analysis.grouping import Split, crossed, whole
from sortal._workflows.analysis.shares import Shares, shares_of
from sortal._workflows.analysis.sorted_file import DOUBTFUL, NO_LABEL, SENTIMENTS, Given, SortedFile
from sortal._workflows.analysis.truths import Checked, groups_of

_FIGURES = ("label", "group", "count", "share", "estimate", "low", "high")
_WEIGHTED = ("weighted", "share_low", "share_high", "base", "effective_base")


def as_audited(file: SortedFile, audit: Checked | None) -> SortedFile:
    """An audit may name labels that no row got, and show that the labels are tags."""
    if audit is None or (audit.labels, audit.multi_label) == (file.labels, file.multi_label):
        return file
    return replace(file, labels=audit.labels, multi_label=audit.multi_label)


def rolled_up(file: SortedFile) -> SortedFile:
    """With the labels' groups in their place. Two tags of one group count once."""
    groups, positions = groups_of(file.labels)
    rolled = {x: x and tuple({positions[at] for at in x}) for x in set(file.given)}
    return replace(file, labels=groups, given=[rolled[given] for given in file.given])


def unlabelled(file: SortedFile) -> SortedFile:
    """With two labels in place of the file's: for rows left in doubt, and for those with none."""
    kinds: dict[Given, Given] = {(): (int(file.multi_label),), None: (1,)}
    given = [kinds.get(each, ()) for each in file.given]
    return replace(file, labels=[Label(DOUBTFUL), Label(NO_LABEL)], given=given)


def by_sentiment(file: SortedFile) -> dict[str, SortedFile]:
    """For each sentiment, the file with only the tags that have it. Empty if there are none."""
    pairs = [*zip(file.given, file.sentiments or [], strict=False)]
    return {
        sentiment: replace(
            file,
            given=[
                given and tuple(at for at, x in zip(given, own, strict=False) if x == sentiment)
                for given, own in pairs
            ],
        )
        for sentiment in SENTIMENTS * bool(pairs)
    }


def commonest_first(file: SortedFile) -> list[int]:
    sizes = Counter(at for given in file.given for at in given or ())
    return sorted(range(len(file.labels)), key=lambda at: (-sizes[at], file.keys[at]))


def count(
    file: SortedFile,
    audit: Checked | None = None,
    by: Sequence[Split] = (),
    weights: Floats | None = None,
) -> list[Row]:
    """Several splits give a part for each combination. Groups have columns of their own."""
    file = as_audited(file, audit)
    split, values = crossed(by) if by else (whole(len(file.given)), [()])

    def figures(of: SortedFile, checked: Checked | None = None) -> list[list[Row]]:
        return _figures(shares_of(of, checked, split, weights), is_weighted=weights is not None)

    own, rest, order = figures(file, audit), figures(unlabelled(file)), commonest_first(file)
    felt = {name: figures(each) for name, each in by_sentiment(file).items()}
    groups, positions = groups_of(file.labels)
    has_groups = any(label.group for label in file.labels)
    above = figures(rolled_up(file), audit and audit.by_group()) if has_groups else []
    taken = [*_FIGURES, *_WEIGHTED * (weights is not None), *felt]
    headings, amount = _headings(by, taken), "count" if weights is None else "weighted"
    table = []
    for part, cells in enumerate(values):
        lines = [{"label": file.keys[at], **own[part][at]} for at in order]
        for line, at in zip(lines, order, strict=True):
            line |= {name: each[part][at][amount] for name, each in felt.items()}
            if has_groups:
                line["group"] = groups[positions[at]].name
                line |= {f"group_{name}": x for name, x in above[part][positions[at]].items()}
        blank = dict.fromkeys(lines[0] if lines else ())
        pairs = zip((DOUBTFUL, NO_LABEL), rest[part], strict=True)
        lines += [blank | {"label": name} | line for name, line in pairs if line["count"]]
        table += [dict(zip(headings, cells, strict=True)) | line for line in lines]
    return table


def count_each_sentiment(
    file: SortedFile, by: Sequence[Split], weights: Floats | None
) -> list[Row]:
    """For --by sentiment, which belongs to a tag and not to a row."""
    plain = replace(file.table, columns=[f"{file.prefix}predicted"])
    return [
        {"sentiment": name} | line
        for name, each in by_sentiment(file).items()
        for line in count(replace(each, table=plain), None, by, weights)
        if line["label"] != NO_LABEL
    ]


def _headings(by: Sequence[Split], taken: Sequence[str]) -> list[str]:
    headings: list[str] = []
    for name in (each.column for each in by):
        while name.removeprefix("group_") in taken or name in headings:
            name = f"by_{name}"
        headings.append(name)
    return headings


def _figures(shares: Shares, *, is_weighted: bool) -> list[list[Row]]:
    """For each part and label."""
    columns = {"count": shares.counts.astype(int), "share": shares.raw.round(4)}
    if is_weighted:
        _, low, high = proportion(shares.raw * shares.base, shares.base)
        extra = [shares.weighted.round(2), low.round(4), high.round(4)]
        extra += [shares.rows.astype(int), shares.base.round(1)]
        columns |= zip(_WEIGHTED, extra, strict=True)
    if shares.corrected:
        value, low, high = shares.corrected
        rounded = value.round(), np.floor(low + 1e-9), np.ceil(high - 1e-9)
        ends = (
            [x.round(2) for x in shares.corrected]
            if is_weighted
            else [x.astype(int) for x in rounded]
        )
        columns |= zip(("estimate", "low", "high"), ends, strict=True)
    tables = [np.broadcast_to(each, shares.counts.shape).tolist() for each in columns.values()]
    return [
        [dict(zip(columns, cells, strict=True)) for cells in zip(*part, strict=True)]
        for part in zip(*tables, strict=True)
    ]
