"""False alarms and power of `compare` and of the report's trend, and an audit's effect on them."""

import datetime
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import sets
from benchmarks.counting.resampling import Collection
from benchmarks.results import publish
from sortal._io.tables import Table
from sortal._methods.new_themes import draw_neighbourhoods, find_new_groups
from sortal._workflows.analysis import comparison, trends
from sortal._workflows.analysis.groups import as_split
from sortal._workflows.analysis.measures import measure_labels
from sortal._workflows.analysis.row_weights import work_out_correction
from sortal._workflows.analysis.shares import count_shares
from sortal._workflows.analysis.themes import THEME_LEVEL
from sortal._workflows.options import open_embedder
from sortal._workflows.report.contents import LEVEL

TRIALS, ROWS, AUDITED = 200, 1000, 200


def timeline(days):
    rows = [{"day": datetime.date(2025, 1, 1) + datetime.timedelta(int(day))} for day in days]
    return trends.make_timeline(
        Table(Path("dates"), ["day"], lambda: iter(rows), ".jsonl"), "day", "", None
    )


def trend_claims(file, over):
    names = [period.name for period in over.periods]
    return trends.find_changes(count_shares(measure_labels(file), over.split), names, LEVEL)


def false_alarms(whole, random):
    """Nothing has changed: the rows are dealt into two files, or over the dates, at random."""
    vectors = open_embedder({}).hold([*map(whole.model.prepare, whole.data.texts)]).vectors
    near, claims = draw_neighbourhoods(vectors), []
    year, month = timeline(random.integers(365, size=len(whole))), timeline(np.arange(300) % 31)
    for _ in range(TRIALS):
        order = random.permutation(len(whole))
        is_later = order < len(whole) // 2
        changes = comparison.compare_labels(whole.file(~is_later), whole.file(is_later))
        label = any(row["significant"] for row in changes)
        theme = bool(find_new_groups(vectors, near, is_later, THEME_LEVEL))
        over_time = (
            trend_claims(whole.file(order), year),
            trend_claims(whole.file(order[:300]), month),
        )
        claims.append([label, theme, label or theme, *map(bool, over_time)])
    columns = ["compare: a label", "a theme", "either", "report: a year", "300 rows in a month"]
    return {"set": whole.name} | dict(zip(columns, 100 * np.mean(claims, axis=0), strict=True))


def power(whole, random):
    """A label goes from 10% to 20%: as it was predicted, or truly, behind the model's errors."""
    halves, found = timeline(np.arange(2 * ROWS) * 181 // (2 * ROWS)), []
    common = np.flatnonzero(np.bincount(whole.given, minlength=len(whole.labels)) >= 10)
    for label in random.choice(common, TRIALS):
        trial = []
        for among in (whole.given, whole.gold):
            pair = [whole.drawn(random, ROWS, label, share, among) for share in (0.1, 0.2)]
            changes = comparison.compare_labels(*map(whole.file, pair))
            trial.append(
                any(x["significant"] and x["label"] == whole.model.keys[label] for x in changes)
            )
            claims = trend_claims(whole.file(np.concatenate(pair)), halves)
            trial.append(any(change.label == label and change.size > 0 for change in claims))
        found.append(trial)
    columns = ["compare", "report", "compare, true label", "report, true label"]
    return {"set": whole.name} | dict(zip(columns, 100 * np.mean(found, axis=0), strict=True))


def audited_change(whole, random):
    """Six months of 300 rows, in which a true label rises from 10% to 30%, or stays at 20%."""
    cells = np.repeat(list("123456"), 300).tolist()
    months = as_split("month", cells)
    row = {"set": whole.name}
    for name, course in (("rising", np.linspace(0.1, 0.3, 6)), ("steady", [0.2] * 6)):
        errors = []
        for label in random.choice(whole.gold, TRIALS):
            rows = np.concatenate([whole.drawn(random, 300, label, x, whole.gold) for x in course])
            picks = random.permutation(len(rows))[:AUDITED]
            file = whole.file(rows, month=cells)
            file = replace(file, correction=work_out_correction(file, whole.audit(rows, picks)))
            shares = count_shares(measure_labels(file), months)
            truth = (whole.gold[rows] == label).reshape(6, 300).sum(axis=1)
            off = np.array([shares.counts[:, label], shares.corrected.value[:, label]]) - truth
            errors.append([*np.abs(off[:, -1] - off[:, 0]), *np.abs(off).mean(axis=1)])
        means = np.mean(errors, axis=0)
        row |= {f"{name}: change, raw": means[0], f"{name}: audited": means[1]}
        if name == "rising":
            levels = {"a month's count, raw": means[2], "audited": means[3]}
    return row | levels


def main():
    folder = sets.data_folder(__doc__)
    wholes = [Collection(sets.load(folder, name)) for name in ("agnews", "yahoo", "banking77")]
    for table in (false_alarms, power, audited_change):
        publish(table.__name__, [table(whole, np.random.default_rng(0)) for whole in wholes])


if __name__ == "__main__":
    main()
