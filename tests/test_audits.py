"""Corrected counts: pooled, adding up, and lasting from one file to the next."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from conftest import read_csv, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from sorted_files import audited, build_once, counts, reported, rows_of, write_sorted

import sortal
from sortal._io.messages import collecting_notices


def make_rows(random, size, labels, right=0.7, *, tags=False):
    """Rows with a `truth`, whose first label is commoner at low ratings and in later months."""
    names = [f"label {at}" for at in range(labels)]
    rows = []
    for at in range(size):
        rating, month = int(random.integers(1, 6)), int(random.integers(1, 4))
        odds = np.r_[month * (6 - rating) / 6, 1 / np.arange(2, labels + 1)]
        truth = random.choice(labels, p=odds / odds.sum())
        guess = truth if random.random() < right else random.integers(labels)
        row = {"text": f"Text {at}", "rating": rating, "day": f"2025-0{month}-15"}
        row |= {"team": f"Team {random.geometric(0.5)}", "w": float(random.lognormal())}
        if tags:
            row["truth"] = [names[truth]] if rating < 5 else []
            row["predicted"] = [names[x] for x in {guess, random.integers(labels)} if x % 3 < 2]
        else:
            row |= {"truth": names[truth], "predicted": names[guess]}
        rows.append(row)
    return [{x: row[x] for x in row if x != "truth"} for row in rows], [x["truth"] for x in rows]


def fill(sample, truths):
    return [row | {"gold": truths[row["row"] - 1]} for row in sample]


def open_rows(rows, labels):
    return sortal.Results(rows, column="text", labels=[f"label {at}" for at in range(labels)])


def sum_by(table, *columns):
    sums = defaultdict(float)
    for row in table:
        sums[tuple(row[name] for name in columns)] += row["estimate"] or 0
    return sums


@pytest.mark.slow
@settings(max_examples=12)
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.sampled_from([1, 20, 150]))
def test_the_parts_add_up_to_the_whole(seed, tags, is_weighted, size):
    random = np.random.default_rng(seed)
    rows, truths = make_rows(random, 300, labels := int(random.integers(2, 12)), tags=tags)
    results = open_rows(rows, labels)
    options = {"audit": fill(results.sample(size, seed=seed), truths)}
    options["weight"] = "w" if is_weighted else None
    whole = {row["label"]: row for row in results.count(**options) if row["estimate"] is not None}
    if not tags:
        everything = sum(row["w"] for row in rows) if is_weighted else len(rows)
        assert sum(row["estimate"] for row in whole.values()) == pytest.approx(everything, abs=0.01)

    for by in ("rating", "rating:1-2,3,4-5", "team", "day:month", ["team", "day:month"]):
        parts = [row for row in results.count(by=by, **options) if row["label"] in whole]
        for (label,), estimate in sum_by(parts, "label").items():
            assert estimate == pytest.approx(whole[label]["estimate"], abs=1e-6)
        for row in parts:
            assert 0 <= row["low"] <= row["estimate"] <= row["high"] <= whole[row["label"]]["high"]

    # A condition, a crosstab and a group are the same sum.
    groups = sum_by(results.count(by="rating", **options), "rating", "label")
    with collecting_notices():
        kept = results.count(where="rating=1", **options)
    base = sum(row["w"] if is_weighted else 1 for row in rows if row["rating"] == 1)
    crosstab = results.count(by="rating", crosstab=True, **options)
    cells = {row["label"]: row["share"] for row in crosstab if row["group"] == "1"}
    for row in kept:
        if row["label"] in whole:
            assert row["estimate"] == pytest.approx(groups["1", row["label"]], abs=1.001)
            assert row["estimate"] == pytest.approx(cells[row["label"]] * base, abs=1.02)


def test_a_small_audit_of_many_labels_does_no_harm():
    rows, truths = make_rows(np.random.default_rng(0), 600, 40, right=0.85)
    results, true, errors = open_rows(rows, 40), Counter(truths), []
    for seed in range(10):
        table = results.count(audit=fill(results.sample(50, seed=seed), truths))
        assert all(row["estimate"] for row in table if row["count"] > 3)
        errors += [
            [abs(row[x] - true[row["label"]]) for x in ("count", "estimate")] for row in table
        ]
    raw, corrected = np.mean(errors, axis=0)
    assert corrected <= raw


@pytest.mark.slow
def test_intervals_hold_the_truth_in_the_whole_and_in_its_parts():
    rows, truths = make_rows(np.random.default_rng(0), 1500, 6)
    results, held = open_rows(rows, 6), []
    true = Counter(truths) + Counter((x["rating"], y) for x, y in zip(rows, truths, strict=True))
    for seed in range(12):
        audit = fill(results.sample(200, seed=seed), truths)
        for row in (*results.count(audit=audit), *results.count(audit=audit, by="rating")):
            key = (int(row["rating"]), row["label"]) if "rating" in row else row["label"]
            held.append(row["low"] <= true[key] <= row["high"])
    assert np.mean(held) >= 0.93


def test_an_audit_under_a_condition_corrects_only_those_rows(cli):
    pets = {"cat": 50, "dog": 50}
    write_sorted("out.csv", rows_of(pets, stars=1) + rows_of(pets, stars=5))
    audit = audited(cli, ["dog"] * 200, 100, "--where=stars<=2")
    assert {(row["stars"], row["drawn_where"]) for row in audit} == {("1", "stars<=2")}
    Path("audit.csv").rename("filled.csv")
    run = cli("count", "out.csv", "--audit=filled.csv", "--by=stars")
    assert [row["estimate"] for row in counts(run)] == ["0", "100", "50", "50"]
    assert "corrects only the rows where stars<=2" in run.err
    assert "Only those rows are corrected" in reported(cli, "--no-texts", "--audit=filled.csv")


@pytest.fixture
def months(cli, tiny):
    """A model that takes every courier for a parcel, where half of those are really refunds."""

    def build():
        sortal.Classifier(["parcel", "refund"], **tiny).fit([]).save("model")
        truths = {}
        for name, couriers, first in (("may", 200, 0), ("june", 260, 1000)):
            words = ["parcel courier"] * couriers + ["refund money"] * (400 - couriers)
            rows = [{"text": f"{text} {first + at}"} for at, text in enumerate(words)]
            assert (
                cli("predict", "model", write_csv("in.csv", rows), "-o", f"{name}.csv").status == 0
            )
            truths[name] = ["parcel" if at < couriers and at % 2 else "refund" for at in range(400)]
            cli("sample", f"{name}.csv", "-n", 150, "-o", f"{name}-audit.csv")
            write_csv(f"{name}-audit.csv", fill_csv(f"{name}-audit.csv", truths[name]))
        return truths

    return build_once(build)


def fill_csv(path, truths):
    return [row | {"gold": truths[int(row["row"]) - 1]} for row in read_csv(path)]


def parcels(run):
    return next(row for row in counts(run) if row["label"] == "parcel")


def test_an_audit_corrects_a_later_file_and_gives_one_figure_everywhere(cli, months):
    may = parcels(cli("count", "may.csv", "--audit=may-audit.csv"))
    run = cli("count", "june.csv", "--audit=may-audit.csv")
    june = parcels(run)
    assert (june["count"], "same errors" in run.err) == ("260", True)
    assert int(june["low"]) <= 130 <= int(june["high"]) < 260

    change = parcels(cli("compare", "may.csv", "june.csv", "--audit=may-audit.csv", "--no-texts"))
    shares = [400 * float(change[f"{side}_share"]) for side in ("earlier", "later")]
    assert shares == pytest.approx([int(may["estimate"]), int(june["estimate"])], abs=0.55)
    both = counts(cli("count", "june.csv", "--audit=may-audit.csv", "--audit=june-audit.csv"))
    alone = parcels(cli("count", "june.csv", "--audit=june-audit.csv"))
    assert int(alone["estimate"]) < int(both[0]["estimate"]) < int(june["estimate"])
    assert int(june["low"]) < int(both[0]["low"]) <= 130 <= int(both[0]["high"]) < int(june["high"])
    page = reported(cli, "--audit=may-audit.csv", "--no-texts", source="june.csv")
    assert "Corrected by a person\u2019s check of another file" in page
    assert f"about {june['estimate']} rows" in page

    # Under a new name it is found by what lies beside it. With nothing there, it takes the model.
    Path("may-audit.csv").rename("filled.csv")
    assert parcels(cli("count", "june.csv", "--audit=filled.csv")) == june
    for path in Path().glob("may*.json"):
        path.unlink()
    assert "give --model" in cli("count", "june.csv", "--audit=filled.csv").err
    assert (
        int(parcels(cli("count", "june.csv", "--audit=filled.csv", "--model=model"))["high"]) < 260
    )


def test_a_carried_audit_warns_of_drift_and_is_refused_for_another_model(cli, months, tiny_flags):
    for words, has_drifted in (
        (("parcel courier", "refund money"), False),
        (("solar", "roof"), True),
    ):
        rows = [{"text": f"{words[at % 2]} {5000 + at}"} for at in range(300)]
        cli("predict", "model", write_csv("in.csv", rows), "-o", "july.csv")
        assert (
            "have drifted" in cli("count", "july.csv", "--audit=may-audit.csv").err
        ) == has_drifted
    cli("classify", "in.csv", "--label=parcel", "--label=refund", *tiny_flags, "-o", "other.csv")
    run = cli("count", "other.csv", "--audit=may-audit.csv")
    assert (run.status, "by different models" in run.err) == (2, True)


def test_the_files_accuracy_is_told_from_the_models(cli, months):
    def correct(positions):
        rows = read_csv("may.csv")
        for at in positions:
            rows[at]["predicted"] = months["may"][at]
        write_csv("may.csv", rows)

    def evaluate():
        return sortal.Results("may.csv").evaluate(audit="may-audit.csv").overall

    untouched = evaluate()["accuracy"]
    assert 0.65 < untouched < 0.85
    correct(int(row["row"]) - 1 for row in read_csv("may-audit.csv"))  # what the audit found
    assert evaluate()["accuracy"] == untouched
    correct(range(400))
    with pytest.warns(sortal.Notice, match="a person has settled"):
        assert (evaluate()["accuracy"], evaluate()["model's accuracy"]) == (1, untouched)
    page = reported(cli, "--audit=may-audit.csv", "--no-texts", source="may.csv")
    assert "the file had the right label for 100%" in page
    assert f"the program had the right label for {untouched:.0%}" in page
    assert parcels(cli("count", "may.csv", "--audit=may-audit.csv"))["estimate"] == "100"
