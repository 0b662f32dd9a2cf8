"""What goes with an outcome, checked against statsmodels, and what accounts for its change."""

import numpy as np
import pytest
import statsmodels.api as sm
from sorted_files import counts, rows_of, write_sorted

import sortal

NAMES = np.array(["fees", "waits", "manners", "bugs"])


def make_reviews(seed, size=600, shares=(0.2, 0.3, 0.15, 0.1)):
    """Waits come with fees, and have no effect of their own."""
    random = np.random.default_rng(seed)
    marks = random.random((size, 4)) < shares
    marks[:, 1] |= marks[:, 0] & (random.random(size) < 0.7)
    ratings = (4.5 + marks @ [-2, 0, 0.5, -1] + random.normal(0, 0.8, size)).round().clip(1, 5)
    weights = random.lognormal(0, 0.5, size)
    table = {"predicted": [NAMES[row].tolist() for row in marks], "stars": ratings, "w": weights}
    return table, marks


@pytest.mark.parametrize("weight", [None, "w"])
def test_effects_and_intervals_of_tags_match_statsmodels(weight):
    table, marks = make_reviews(0)
    weights = table["w"] if weight else np.ones(len(marks))
    model = sm.WLS(table["stars"], sm.add_constant(marks.astype(float)), weights)
    fit = model.fit(cov_type="HC3", use_t=True)
    found = sortal.Results(table).drivers("stars", weight=weight)
    assert [*found[0]] == [
        "label",
        "share",
        "mean",
        "effect",
        "low",
        "high",
        "significant",
        "impact",
    ]
    assert [row["label"] for row in found if row["significant"]] == ["fees", "bugs", "manners"]
    for row in found:
        at = NAMES.tolist().index(row["label"])
        share = np.average(marks[:, at], weights=weights)
        mean = np.average(table["stars"], weights=weights * marks[:, at])
        effect = fit.params[at + 1]
        expected = [share, mean, effect, *fit.conf_int()[at + 1], share * effect]
        figures = [row[name] for name in ("share", "mean", "effect", "low", "high", "impact")]
        assert figures == pytest.approx(expected, abs=1e-4)


def test_one_label_is_set_against_all_other_rows_and_the_outcome_may_be_yes_or_no():
    random = np.random.default_rng(0)
    labels = random.choice(NAMES, 500)
    left = random.random(500) < np.where(labels == "fees", 0.6, 0.2)
    table = {"predicted": labels, "left": np.where(left, "Yes", "no")}
    for row in sortal.Results(table).drivers("left"):
        has = labels == row["label"]
        fit = sm.OLS(left * 1.0, sm.add_constant(has * 1.0)).fit(cov_type="HC3", use_t=True)
        expected = [fit.params[1], *fit.conf_int()[1], left.mean() - left[~has].mean()]
        figures = [row[name] for name in ("effect", "low", "high", "impact")]
        assert figures == pytest.approx(expected, abs=1e-4)


def test_a_shuffled_outcome_is_seldom_claimed():
    table, _ = make_reviews(1, 200, (0.2, 0.3, 0.06, 0.02))
    random, claims = np.random.default_rng(0), 0
    for _ in range(60):
        results = sortal.Results(table | {"stars": random.permutation(table["stars"])})
        claims += any(row["significant"] for row in results.drivers("stars"))
    assert claims <= 3


def test_a_tag_is_split_by_its_sentiment(cli):
    def felt(tag, sentiment, stars):
        cells = {"predicted": tag, "confidence": tag and 1, "sentiment": sentiment}
        return [{"stars": stars + at % 2} | cells for at in range(20)]

    rows = felt("staff", "negative", 1) + felt("staff", "positive", 4) + felt("", "", 3)
    write_sorted("out.csv", rows)
    table = counts(cli("drivers", "out.csv", "--outcome=stars"))
    assert [(x["label"], x["sentiment"], x["effect"]) for x in table] == [
        ("staff", "negative", "-2.0"),
        ("staff", "positive", "1.0"),
    ]


def test_tags_that_always_come_together_get_no_effect():
    table = {"predicted": [["a", "b"], [], ["c"]] * 20, "stars": [1, 4, 3, 2, 5, 3] * 10}
    with pytest.warns(sortal.Notice, match="No effect is given for 'a', 'b'"):
        found = sortal.Results(table).drivers("stars")
    assert {row["label"]: row["effect"] for row in found} == {"a": None, "b": None, "c": -1.5}


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["good", "bad"], "has 'good', 'bad'. Give --outcome a column of numbers"),
        (["", ""], "is empty"),
        ([3, 3], "is the same in all"),
    ],
)
def test_an_outcome_that_is_no_number_gets_a_clear_error(cli, cells, words):
    write_sorted("out.csv", [{"x": cell, "predicted": "cat"} for cell in cells])
    run = cli("drivers", "out.csv", "--outcome=x")
    assert (run.status, words in run.err) == (2, True)


def test_a_few_cells_that_are_no_numbers_are_left_out(cli):
    rows = rows_of({"cat": 10}, nps="9") + rows_of({"dog": 10}, nps="2,0")
    write_sorted("out.csv", rows + rows_of({"dog": 2}, nps="n/a"))
    run = cli("drivers", "out.csv", "--outcome=nps")
    assert [(row["share"], row["effect"]) for row in counts(run)] == [
        ("0.5", "-7.0"),
        ("0.5", "7.0"),
    ]
    assert "Left out 2 rows" in run.err


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_change_is_split_among_the_labels_and_adds_up(weight):
    earlier, _ = make_reviews(0, 2000, (0.1, 0.3, 0.15, 0.1))
    later, _ = make_reviews(1, 2000, (0.3, 0.3, 0.15, 0.1))
    with pytest.warns(sortal.Notice, match="rows with no label"):
        changes = sortal.Results(earlier).compare(
            later, outcome="stars", weight=weight, no_texts=True
        )
    before, after = (np.average(x["stars"], weights=weight and x["w"]) for x in (earlier, later))
    parts = {row["label"]: row["contribution"] for row in changes}
    assert sum(parts.values()) == pytest.approx(after - before, abs=1e-3)
    assert parts.pop("fees") == pytest.approx(-0.2 * 1.85, abs=0.06)
    assert max(map(abs, parts.values())) < 0.05
    shift = changes.comparisons[0].shift
    assert (shift.earlier, shift.later) == pytest.approx((before, after))


def test_the_command_says_how_the_outcome_moved(cli):
    for name, fees in (("a.csv", 10), ("b.csv", 30)):
        write_sorted(name, rows_of({"fees": fees}, x=1) + rows_of({"fine": 100 - fees}, x=5))
    run = cli("compare", "a.csv", "b.csv", "--outcome=x", "--no-texts")
    assert "went from 4.60 to 3.80" in run.err
    parts = {row["label"]: float(row["contribution"]) for row in counts(run)}
    assert parts == {"fees": -0.64, "fine": -0.16, "(unexplained)": 0}
