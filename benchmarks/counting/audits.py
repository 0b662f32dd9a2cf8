"""Simulated audits: how near the corrected counts are to the true ones, and their intervals."""

from dataclasses import replace

import numpy as np

from benchmarks import sets
from benchmarks.counting.resampling import Collection
from benchmarks.results import publish
from sortal._workflows.analysis.measures import measure_labels
from sortal._workflows.analysis.row_weights import work_out_correction
from sortal._workflows.analysis.shares import count_shares
from sortal._workflows.analysis.truths import as_marks

AUDITS = 100  # of each size
SIZES = (20, 50, 100, 200, 300, 400)
USUAL = 300  # the size at which the unpooled estimate is shown too
SETS = ("agnews", "yahoo", "ride_reviews", "20news", "banking77")


def estimate_unpooled(given, true, picks):
    """Plain double sampling, in which each label goes by its own audited rows alone."""
    estimate = true[picks].sum(axis=0).astype(float)
    for side, as_given in ((given, 1), (~given, 0)):
        audited = side[picks].sum(axis=0)
        rate = (side & true)[picks].sum(axis=0) / np.maximum(audited, 1)
        estimate += (side.sum(axis=0) - audited) * np.where(audited > 0, rate, as_given)
    return estimate


def simulate(whole, title, rows):
    file, width = whole.file(rows), len(whole.labels)
    given = as_marks(file.given, width)
    true = as_marks([whole.truths[at] for at in rows], width)
    truth = true.sum(axis=0)
    raw_error = np.abs(given.sum(axis=0) - truth).mean()
    line = {"set": title, "labels": width, "raw error, rows": raw_error}
    random, held = np.random.default_rng(0), []
    for size in SIZES:
        found, unpooled = [], []
        for _ in range(AUDITS):
            picks = random.permutation(len(rows))[:size]
            corrected = replace(
                file, correction=work_out_correction(file, whole.audit(rows, picks))
            )
            found.append([each[0] for each in count_shares(measure_labels(corrected)).corrected])
            unpooled.append(estimate_unpooled(given, true, picks))
        estimate, low, high = np.transpose(found, (1, 0, 2))
        held.append(100 * ((low <= truth + 1e-6) & (truth - 1e-6 <= high)).mean())
        line[str(size)] = f"{np.abs(estimate - truth).mean() / raw_error:.2f}"
        if size == USUAL:
            plain = f"{np.abs(np.array(unpooled) - truth).mean() / raw_error:.2f}"
    return line | {f"{USUAL}, unpooled": plain, "held at worst, %": min(held)}


def measure(whole):
    if whole.name != "20news":
        return simulate(whole, whole.name, np.arange(len(whole)))
    odds = 1 / (1 + whole.gold)
    rows = np.random.default_rng(0).choice(len(whole), len(whole), p=odds / odds.sum())
    return simulate(whole, "20news, falling as 1/rank", rows)


def main():
    folder = sets.data_folder(__doc__)
    publish("audits", [measure(Collection(sets.load(folder, name))) for name in SETS])


if __name__ == "__main__":
    main()
