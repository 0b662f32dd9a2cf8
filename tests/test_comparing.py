"""`compare`: changes in share, new themes, and files that were sorted differently."""

from pathlib import Path

import numpy as np
import pytest
from conftest import TICKETS, TOPICS, read_csv, varied, write_csv
from sorted_files import counts, reported, rows_of, write_sorted
from statsmodels.stats.proportion import confint_proportions_2indep

from sortal._methods.new_themes import draw_neighbourhoods, find_new_groups
from sortal._text.bundled import background_texts

LABEL_FLAGS = [f"--label={name}" for name in TOPICS]


def compared(cli, earlier, later, *flags):
    write_sorted("a.csv", earlier), write_sorted("b.csv", later)
    return cli("compare", "a.csv", "b.csv", "--no-texts", *flags)


def test_a_label_that_doubles_is_significant_and_its_interval_is_newcombes(cli):
    earlier = rows_of({"cat": 100, "dog": 600, "newt": 300})
    run = compared(cli, earlier, rows_of({"cat": 160, "dog": 408, "newt": 232}))
    table = {row["label"]: row for row in counts(run)}
    assert [*table["cat"]][:5] == ["label", "change", "low", "high", "significant"]
    assert {name: (row["change"], row["significant"]) for name, row in table.items()} == {
        "cat": ("0.1", "true"),
        "dog": ("-0.09", "true"),
        "newt": ("-0.01", "false"),
    }
    expected = confint_proportions_2indep(160, 800, 100, 1000, method="newcomb")
    assert [float(table["cat"][end]) for end in ("low", "high")] == pytest.approx(
        expected, abs=1e-4
    )


def test_significance_allows_for_the_number_of_labels(cli):
    def is_significant(others):
        earlier, later = (rows_of({"cat": n, "rest": 400 - n} | others) for n in (60, 95))
        (cat,) = (row for row in counts(compared(cli, earlier, later)) if row["label"] == "cat")
        assert float(cat["low"]) > 0
        return cat["significant"]

    assert is_significant({"dog": 600}) == "true"
    assert is_significant({f"label {at}": 20 for at in range(30)}) == "false"


def test_weights_and_a_label_that_one_file_lacks(cli):
    earlier = rows_of({"cat": 50}, w=3) + rows_of({"dog": 50}, w=1)
    run = compared(cli, earlier, rows_of({"ant": 50, "cat": 50}, w=1), "--weight=w")
    assert {x["label"]: x["change"] for x in counts(run)} == {
        "ant": "0.5",
        "cat": "-0.25",
        "dog": "-0.25",
    }
    assert "may have been sorted by different models" in run.err


def test_an_input_is_never_overwritten(cli):
    assert compared(cli, rows_of({"cat": 3}), rows_of({"cat": 3}), "-o", "b.csv").status == 2


@pytest.mark.parametrize("is_known", [True, False])
def test_it_warns_of_different_models_and_only_of_those(cli, tiny_flags, is_known):
    later = write_csv("later.csv", read_csv(TICKETS)[25:])
    cli("classify", TICKETS, *LABEL_FLAGS, *tiny_flags, "--save=m", "-o", "a.csv")
    if not is_known:
        Path("a.csv.sortal.json").unlink()
    cli("predict", "m", later, "-o", "same.xlsx")
    assert "different models" not in cli("compare", "a.csv", "same.xlsx", "--no-texts").err
    cli("classify", later, *LABEL_FLAGS, *tiny_flags, "-o", "other.csv")
    assert "different models" in cli("compare", "a.csv", "other.csv", "--no-texts").err


@pytest.mark.slow
def test_files_sorted_at_different_speeds_get_a_warning_and_no_claim(cli, tiny_model):
    write_csv("in.csv", [{"text": x} for x in varied(["A late parcel", "A wrong invoice"], 200)])
    cli("predict", tiny_model, "in.csv", "-o", "a.csv")
    cli("predict", tiny_model, "in.csv", "--speed=fastest", "-o", "b.csv")
    write_csv("b.csv", [row | {"predicted": "faulty product"} for row in read_csv("b.csv")])
    run = cli("compare", "a.csv", "b.csv", "--no-texts")
    assert float(counts(run)[0]["change"]) > 0.4
    assert {row["significant"] for row in counts(run)} == {"false"}
    assert "different speeds, exact and fastest" in run.err
    page = reported(cli, "b.csv", "--no-texts", source="a.csv")
    assert ("no change in a label is claimed" in page, "rose" in page) == (True, False)


@pytest.mark.slow
def test_a_planted_theme_is_shown_with_its_texts(cli, tiny_model):
    """The tiny encoder goes by shared words, so this tests the command and not the meaning."""
    usual = np.random.default_rng(0).permutation(background_texts()).tolist()
    planted = [f"Solar panel roof leak {word}" for word in " ".join(usual).split()[:25]]
    for name, texts in (("a", usual[:140]), ("b", usual[140:]), ("c", usual[140:] + planted)):
        cli(
            "predict",
            tiny_model,
            write_csv("in.csv", [{"text": x} for x in texts]),
            "-o",
            f"{name}.csv",
        )
    assert "Nothing new stands out" in cli("compare", "a.csv", "b.csv").err
    run = cli("compare", "a.csv", "c.csv", "-o", "changes.csv")
    assert (run.err.count("New theme:"), run.err.count("- Solar panel roof leak")) == (1, 3)
    assert "New theme" not in cli("compare", "c.csv", "a.csv").err


def test_the_scan_finds_a_new_cluster_and_seldom_anything_else():
    random = np.random.default_rng(0)
    centres = random.normal(size=(11, 24))
    kinds = random.permutation([*random.integers(10, size=570), *[10] * 30])
    vectors = centres[kinds] + random.normal(size=(600, 24))
    near, deals = draw_neighbourhoods(vectors), random.random((20, 600)) < 0.5
    assert sum(bool(find_new_groups(vectors, near, deal, 0.01)) for deal in deals) <= 1
    (theme,) = find_new_groups(vectors, near, deals[0] | (kinds == 10), 0.01)
    assert (kinds[theme] == 10).mean() > 0.8
