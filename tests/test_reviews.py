"""The guide for reviews, on the real encoder: its report says what was planted in them."""

import pytest
from conftest import EXAMPLES
from sorted_files import counts, reported

REVIEWS = EXAMPLES / "reviews"


@pytest.mark.slow
def test_the_report_opens_with_the_fall_and_what_accounts_for_it(cli):
    flags = ["--labels", REVIEWS / "labels.yaml", "--teacher=none", "--save=model"]
    assert cli("tag", REVIEWS / "may.csv", "--column=review", *flags, "-o", "may.csv").status == 0
    assert cli("predict", "model", REVIEWS / "june.csv", "-o", "june.csv").status == 0

    worst = counts(cli("drivers", "june.csv", "--outcome=stars"))[0]
    assert (worst["label"], worst["significant"]) == ("crashes", "true")
    page = reported(cli, "june.csv", "--outcome=stars", source="may.csv")
    opening = page.partition("What stands out")[2].partition("How far to trust")[0]
    assert " fell from " in opening
    assert "Of that, “crashes” accounts for" in opening
