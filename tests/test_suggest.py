"""`suggest` and `report`, which both look for groups of texts."""

from pathlib import Path

import pytest
import yaml
from conftest import LABELS, TICKETS, TOPICS, read_csv, write_csv
from sklearn.metrics import normalized_mutual_info_score

ATTACK = "<script>document.title='taken'</script><img src=x onerror=\"document.title='taken'\">"


@pytest.mark.parametrize("name", ["labels.yaml", "labels.json"])
def test_suggested_labels_sort_as_they_are(cli, name):
    assert cli("suggest", TICKETS, "-o", name).status == 0
    cli("classify", TICKETS, "--labels", name, "-o", "out.csv")
    pairs = [(row["topic"], row["predicted"]) for row in read_csv("out.csv")]
    assert normalized_mutual_info_score(*zip(*pairs, strict=True)) > 0.65
    assert cli("suggest", TICKETS, "-o", name).status == 2  # it may have been edited


def test_given_labels_it_proposes_only_what_they_miss(cli, tickets, model):
    source = write_csv("in.csv", [{"text": text} for text in tickets[0]])
    flags = [f"--label={name}" for name in TOPICS]

    def proposed(flags):
        found = yaml.safe_load(cli("suggest", source, *flags).out)
        return [set(model.predict(label["examples"])) for label in found]

    # Among so few texts, rounding decides whether a corner of billing stands as a group.
    whole, lacking = proposed(flags), proposed(flags[1:])
    assert len(whole) <= 1
    assert len(lacking) <= 2
    assert {"account access"} in lacking
    assert {"account access"} not in whole


def test_too_few_texts(cli):
    run = cli("suggest", write_csv("in.csv", [{"text": "The same"}] * 50))
    assert (run.status, "at least 6" in run.err) == (2, True)


@pytest.mark.parametrize("command", ["classify", "tag"])
def test_a_report_has_its_parts_and_can_leave_the_texts_out(cli, command):
    cli(command, TICKETS, "--labels", LABELS, "--save=m", "-o", "out.csv")
    cli("sample", "out.csv", "-n", 30, "-o", "audit.csv")
    write_csv("audit.csv", [row | {"gold": row["topic"]} for row in read_csv("audit.csv")])
    flags = ["out.csv", "--model=m", "--audit=audit.csv", "--gold=topic"]
    cli("report", *flags, "-o", "all.html")
    cli("report", *flags, "-o", "bare.html", "--no-texts")
    whole, bare = Path("all.html").read_text(), Path("bare.html").read_text()
    for part in ("95% interval", "Confusion matrix", "Share, 2026-W", "match almost nothing"):
        assert part in whole
        assert part in bare
    assert "charged twice" in whole
    assert not any(row["message"][:20] in bare for row in read_csv(TICKETS))


def test_a_report_shows_markup_as_text_and_loads_nothing(cli, browser, tickets, tmp_path):
    source = write_csv("in.csv", [{"text": f"{text} {ATTACK}"} for text in tickets[0][:12]])
    cli(
        "classify",
        source,
        f"--label=billing {ATTACK}",
        "--label=parcels",
        "--no-clean",
        "--save=m",
        "-o",
        "o.csv",
    )
    cli("report", "o.csv", "--model=m", "-o", "report.html")
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text("main").count(ATTACK) > 3
    assert (page.locator("script, img").count(), len(requests)) == (0, 1)
