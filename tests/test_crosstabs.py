"""Several --by, weights and crosstabs, with their statistics checked against statsmodels."""

import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy.stats import fisher_exact
from sorted_files import audited, counts, rows_of, write_sorted
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from sortal._methods.significance import exact_p, holm


@pytest.fixture
def sites(cli):
    """North complains of pay far more than the others. The annex is too small to say."""
    rows = rows_of({"pay": 70, "=hours": 30}, site="North") + rows_of({"pay": 9}, site="Annex")
    for site in ("South", "West"):
        rows += rows_of({"pay": 40, "=hours": 60}, site=site)
    write_sorted("out.csv", [{"shift": "AB"[at % 2]} | row for at, row in enumerate(rows)])


def test_several_splits_give_every_combination(cli, sites):
    table = counts(cli("count", "out.csv", "--by=site", "--by=shift"))
    assert [*table[0]] == ["site", "shift", "label", "count", "share"]
    assert len(table) == 4 * 2 * 2
    assert ["North", "B", "pay", "35", "0.7"] in [[*row.values()] for row in table]


@pytest.mark.parametrize(
    "values",
    [
        ["January", "February", "April"],
        ["Dec 2024", "Jan 2025", "Feb 2025"],
        ["Mon", "Tue", "Fri"],
        ["2", "9", "10"],
    ],
)
def test_groups_come_in_their_natural_order(cli, values):
    write_sorted("out.csv", [{"when": x, "predicted": "cat"} for x in sorted(values)])
    assert [row["when"] for row in counts(cli("count", "out.csv", "--by=when"))] == values


@pytest.mark.parametrize(
    ("flags", "group", "ends"),
    [([], "site", ("share_low", "share_high")), (["--crosstab"], "group", ("low", "high"))],
)
def test_weighted_shares_and_intervals_match_statsmodels(cli, flags, group, ends):
    random = np.random.default_rng(0)
    weights, site = random.lognormal(0, 0.7, 400).round(3), random.choice(["a", "b"], 400)
    labels = np.where(weights > 1.5, "cat", random.choice(["cat", "dog", "newt"], 400))
    rows = zip(site, weights, labels, strict=True)
    write_sorted(
        "out.csv", [{"site": s, "w": str(w).replace(".", ","), "predicted": x} for s, w, x in rows]
    )
    table = counts(cli("count", "out.csv", "--by=site", "--weight=w", *flags))
    assert len(table) == (9 if flags else 6)
    for row in table:
        own = (site == row[group]) | (row[group] == "All")
        share = DescrStatsW((labels[own] == row["label"]).astype(float), weights[own]).mean
        base = weights[own].sum() ** 2 / (weights[own] ** 2).sum()
        expected = [share, *proportion_confint(share * base, base, method="wilson")]
        assert [float(row[name]) for name in ("share", *ends)] == pytest.approx(expected, abs=1e-4)
        assert (int(row["base"]), float(row["effective_base"])) == (own.sum(), round(base, 1))


def test_weights_reach_an_audits_estimates(cli):
    write_sorted("out.csv", rows_of({"cat": 100}, w=3) + rows_of({"cat": 100}, w=1))
    audited(cli, ["dog"] * 100 + ["cat"] * 100, 200)
    Path("labels.txt").write_text("cat\ndog\n")
    cat, dog = counts(
        cli("count", "out.csv", "--weight=w", "--audit=audit.csv", "--labels=labels.txt")
    )
    assert [float(x) for x in (cat["weighted"], cat["estimate"], dog["estimate"])] == [
        400,
        100,
        300,
    ]


@pytest.mark.parametrize("weight", ["-1", "heavy", "inf", "nan"])
def test_a_bad_weight_names_its_row(cli, weight):
    write_sorted("out.csv", rows_of({"cat": 2}, w=1) + rows_of({"cat": 1}, w=weight))
    run = cli("count", "out.csv", "--weight=w")
    assert (run.status, "In row 3" in run.err) == (2, True)


def test_a_row_with_no_weight_is_left_out_with_a_notice(cli):
    write_sorted("out.csv", rows_of({"cat": 2, "dog": 2}, w=1) + rows_of({"cat": 1}, w=""))
    run = cli("count", "out.csv", "--weight=w")
    assert [(row["share"], row["base"]) for row in counts(run)] == [("0.5", "4")] * 2
    assert "Left out 1 row" in run.err


def test_a_crosstab_marks_small_bases_and_real_differences(cli, sites):
    table = counts(cli("count", "out.csv", "--by=site", "--by=shift", "--crosstab"))
    pay = {row["group"]: row for row in table if row["label"] == "pay"}
    assert [*pay] == ["All", "Annex", "North", "South", "West", "A", "B"]
    assert [pay["North"][name] for name in ("share", "base", "differs")] == ["0.7", "100", "higher"]
    assert [name for name, row in pay.items() if row["small_base"] == "true"] == ["Annex"]
    assert {pay[name]["significant"] for name in ("All", "Annex", "A", "B")} == {"false"}


def test_a_workbook_is_laid_out_for_slides(cli, sites):
    assert cli("count", "out.csv", "--by=site", "--crosstab", "-o", "table.xlsx").status == 0
    book = openpyxl.load_workbook("table.xlsx")
    assert book.sheetnames == ["Shares", "With intervals", "Data"]
    heading, base, pay, hours = [*book["Shares"].iter_rows(min_row=3, max_row=6)]
    assert [cell.value for cell in heading] == [None, "All", "Annex *", "North", "South", "West"]
    assert [cell.value for cell in base][1:] == [309, 9, 100, 100, 100]
    assert (pay[3].value, pay[3].number_format) == (0.7, '0%" ▲"')
    assert (hours[0].value, hours[0].data_type) == ("=hours", "s")
    assert book["With intervals"]["D6"].value == "60 to 78%"


def test_a_terminal_gets_the_grid(cli, sites, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "70% (60-78) ▲" in cli("count", "out.csv", "--by=site", "--crosstab").out


def test_a_column_of_ids_is_refused_as_groups(cli, sites):
    run = cli("count", "out.csv", "--by=id", "--crosstab")
    assert (run.status, "309 different values" in run.err) == (2, True)


def test_the_tests_match_scipy_and_statsmodels():
    random = np.random.default_rng(0)
    bases = random.integers(5, 400, (2, 40))
    hits = random.binomial(bases, random.uniform(0.02, 0.3, (2, 40)))
    p = exact_p(hits[0] / bases[0], bases[0], hits[1] / bases[1], bases[1])
    tables = np.array([hits, bases - hits]).transpose(2, 0, 1)
    tails = [min(fisher_exact(x, way).pvalue for way in ("less", "greater")) for x in tables]
    exact = np.minimum(2 * np.array(tails), 1)
    assert p[p < 1] == pytest.approx(exact[p < 1])
    assert exact[p == 1].min() > 0.1
    assert 0 < holm(p, 0.05).sum() < 40
    assert (holm(p, 0.05) == multipletests(p, 0.05, "holm")[0]).all()
