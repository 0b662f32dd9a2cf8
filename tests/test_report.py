"""What the report claims, and how its page holds up on a phone and on paper."""

import datetime
import re
from pathlib import Path

import numpy as np
import pytest
from conftest import TICKETS, read_csv, write_csv
from sorted_files import audited, reported, rows_of, write_sorted

import sortal
from sortal._apps.report import render
from sortal._estimators.base import model_of
from sortal._io.tables import read_table
from sortal._workflows.analysis import checking, reading, report, truths
from sortal._workflows.analysis.opening import Question
from sortal._workflows.analysis.sampling import Passage
from sortal._workflows.analysis.sorted_file import from_predictions, read_predictions

ATTACK = "<script>alert(1)</script><img src=x>"
CLAIM = re.compile(r"\b(rose|fell|peaked|dipped)\b")


def months(shares, size=100):
    """Rows with billing at each month's share, from January 2025. None is an empty month."""
    return [
        row
        for month, share in enumerate(shares, 1)
        if share is not None
        for row in rows_of(
            {"billing": round(share * size), "login": round((1 - share) * size)},
            day=f"2025-{month:02}-01",
        )
    ]


def page_of(cli, rows, *flags):
    write_sorted("out.csv", rows)
    return reported(cli, "--no-texts", *flags)


def test_one_late_ticket_does_not_hide_a_real_trend(cli):
    rows = months([0.08, 0.15, 0.24, 0.33, 0.4, 0.49]) + rows_of({"login": 1}, day="2025-07-01")
    page = page_of(cli, rows)
    assert "“billing” rose From 8% of 100 rows in Jan 2025, to 49% of 100 rows in Jun 2025." in page
    assert "49% Jun 100 \N{EN DASH} Jul 1" in page


def test_a_spike_is_no_trend(cli):
    page = page_of(cli, months([0.1, 0.1, 0.5, 0.1, 0.1, 0.1]))
    assert "“billing” peaked It was 50% of 100 rows in Mar 2025, against 10% of 500 rows" in page


def test_random_dates_give_no_trend_and_short_weeks_are_marked(cli):
    random, start = np.random.default_rng(0), datetime.date(2025, 3, 1)  # which is a Saturday
    for _ in range(5):
        rows = rows_of({"a": 50, "b": 100, "c": 150})
        page = page_of(
            cli,
            [
                {"day": start + datetime.timedelta(at % 31)} | rows[x]
                for at, x in enumerate(random.permutation(300))
            ],
        )
        assert not CLAIM.search(page)
    assert "No share has changed by more than chance" in page
    assert re.search(r"24 Feb 20 part \d+% 3 Mar 70 \d+% .* 31 Mar 9 part", page)


def test_awkward_dates_are_named_and_do_no_harm(cli):
    rows = months([0.1, 0.2, None, 0.4, 0.5])
    rows[0]["day"], rows[-1]["day"] = "unknown", "1970-01-01"
    page = page_of(cli, [{"day": row["day"], "closed": "2025-06-30"} | row for row in rows])
    assert "“billing” rose" in page
    assert "1 Jan 2025 to 1 May 2025" in page
    assert "20% Feb 100 \N{EN DASH} Mar 0 40% Apr 100" in page
    for note in ("column 'day', and not from 'closed'", "'unknown' in row 1", "1970"):
        assert note in page.partition("Notes on the data")[2]


def test_dates_too_few_to_test_are_shown_only_on_request(cli):
    rows = months([0.2, 0.8], size=20)
    assert "Over time" not in page_of(cli, rows)
    page = page_of(cli, rows, "--by=day:month")
    assert ("too few rows or months" in page, bool(CLAIM.search(page))) == (True, False)


def test_groups_get_a_table_and_no_trend(cli):
    rows = rows_of({"pay": 17, "hours": 83}, team="East") + rows_of(
        {"pay": 57, "hours": 43}, team="West"
    )
    page = page_of(cli, rows, "--by=team")
    assert "All 200 rows East 100 rows West 100 rows" in page
    assert "pay 37% 17% ▼ 57% ▲" in page
    assert "Over time" not in page
    assert not CLAIM.search(page)


def test_with_an_audit_every_figure_is_the_corrected_one(cli):
    """Truly billing goes from 10% to 40%, and every other login is taken for it."""
    rows = months([0.1, 0.4])
    truth = [row["predicted"] for row in rows]
    write_sorted(
        "out.csv", [x | {"predicted": "billing"} if at % 2 else x for at, x in enumerate(rows)]
    )
    assert "“billing” comes up most It is in 125 of" in reported(cli, "--no-texts")
    audited(cli, truth)
    page = reported(cli, "--no-texts", "--audit=audit.csv")
    assert "“login” comes up most It is in about 150 of" in page
    assert re.search(r"login 75% about 150 rows, .*? billing 25% about 50 rows", page)
    assert "10% Jan 100 40% Feb 100" in page
    assert not re.search("kappa|LRAP|gold|precision|recall|F1|125 rows|55% Jan", page)


def test_a_close_lead_or_a_tiny_file_makes_no_claim(cli):
    assert "It is not clearly ahead of “b”" in page_of(cli, rows_of({"a": 52, "b": 48}))
    page = page_of(cli, rows_of({"a": 3}))
    assert ("too little to draw a finding" in page, "comes up most" in page) == (True, False)


def test_sentiments_and_weights_are_reported(cli):
    def felt(size, sentiments, weight):
        cells = {"predicted": "food|staff", "confidence": "0.9|0.8", "sentiment": sentiments}
        return [{"w": weight} | cells] * size

    page = page_of(
        cli, felt(40, "positive|negative", 4) + felt(40, "positive|positive", 1), "--weight=w"
    )
    assert "“staff” draws the most complaints" in page
    assert "staff 80% negative, 20% positive of 80 rows" in page


def test_rows_with_no_label_have_a_column_among_the_mistakes(cli):
    rows = rows_of({"cat": 6, "": 4}, truth="cat") + rows_of({"dog": 5, "cat": 1}, truth="dog")
    file = read_predictions(read_table(Path(write_sorted("out.csv", rows))))
    grid = checking.check(truths.from_gold(file, "truth"), is_random=False).grid
    assert grid == (["cat", "dog"], ["cat", "dog", "(no label)"], [[6, 0, 4], [1, 5, 0]])
    assert "1 2 no label 1. cat 6 4 2. dog 1 5" in reported(cli, "--no-texts", "--gold=truth")


def test_worth_a_look_has_only_claims_that_hold(cli):
    assert "Worth a look" not in page_of(cli, rows_of({"cat": 50, "dog": 50}))
    file = read_predictions(read_table(Path("out.csv")))
    random, kinds = np.random.default_rng(0), np.repeat([0, 1, 2], 20)
    vectors = np.eye(3, 8)[kinds] + random.normal(0, 0.1, (60, 8))

    def passages(labels, sure):
        return [
            Passage(f"{['cat', 'dog', 'newt'][k]} {at}", at, (labels[k],), [sure[k]])
            for at, k in enumerate(kinds)
        ]

    assert not reading.unplaced_themes(file, passages([0, 1, 1], [0.9] * 3), vectors)
    themes = reading.unplaced_themes(file, passages([0, 1, 1], [0.9, 0.9, 0.3]), vectors)
    assert {word for theme in themes for word in theme.keywords} == {"newt"}
    apart = passages([0, 1, 1], [0.9] * 3)[:40]
    apart[0] = apart[0]._replace(labels=(1,))
    assert not reading.overlaps(file, apart, vectors[:40])
    mixed = [x._replace(labels=(x.row % 2 if x.row < 20 else 2,)) for x in apart]
    three = file.with_labels([sortal.Label("newt")])
    assert [pair[:2] for pair in reading.overlaps(three, mixed, vectors[:40])] == [("cat", "dog")]


def test_no_texts_leaves_every_text_out(cli, tiny_model):
    cli("predict", tiny_model, TICKETS, "-o", "out.csv")
    quoted, bare = reported(cli), reported(cli, "--no-texts")
    assert [
        any(x["message"][:20] in page for x in read_csv(TICKETS)) for page in (quoted, bare)
    ] == [True, False]


def test_the_models_verdict_is_passed_on(cli, tiny_flags):
    cli(
        "classify",
        TICKETS,
        "--label=urgent",
        "--label=not urgent",
        *tiny_flags,
        "--save=m",
        "-o",
        "out.csv",
    )
    verdict, page = model_of(sortal.load("m")).verdict, reported(cli)
    assert verdict.warns
    assert "In doubt: see below" in page
    assert "Do not rely on these figures yet" in page
    assert f"own verdict: “{verdict.finding}”" in page


def test_a_report_can_be_made_in_memory(tiny_model):
    table, model = read_table(TICKETS), sortal.load(tiny_model)
    found = model.predictions([row["message"] for row in table.rows()])
    file = from_predictions(table, ["message"], model_of(model), found.labels, found.confidence)
    audit = truths.from_answers(file, {at: [found.labels[at]] for at in range(20)})
    page = render(report.build([Question(file, audit)], title="Mine"))
    assert all(part in page for part in ("<h1>Mine</h1>", "<b>100%</b>", "In their own words"))


# Every line of text has to lie inside the page and inside its own box, and clear of all others.
FAULTS = """() => {
  const faults = [], lines = [], walker = document.createTreeWalker(document.body, 4);
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  for (let node; (node = walker.nextNode()); ) {
    const range = document.createRange(), text = node.data.trim();
    range.selectNodeContents(node);
    const own = node.parentElement.closest("td, th, li, figure, body").getBoundingClientRect();
    const boxes = text ? [...range.getClientRects()].filter(box => box.width > 0) : [];
    if (text && !boxes.length) faults.push(`hidden: ${text}`);
    if (/^[\\d.,]+%?$/.test(text) && boxes.length > 1) faults.push(`broken: ${text}`);
    for (const box of boxes) {
      if (box.left < own.left - 1 || box.right > Math.min(own.right, width) + 1)
        faults.push(`cut: ${text}`);
      lines.push([box, text, node]);
    }
  }
  lines.sort((a, b) => a[0].top - b[0].top);
  lines.forEach(([a, text, node], at) => {
    for (let next = at + 1; next < lines.length && lines[next][0].top < a.bottom - 3; next++) {
      const [b, other, its] = lines[next];
      if (its !== node && a.left < b.right - 1 && b.left < a.right - 1)
        faults.push(`overlap: ${text} / ${other}`);
    }
  });
  for (const track of document.querySelectorAll(".track"))
    if (track.offsetWidth < 100) faults.push("a bar has no room");
  return faults;
}"""
A4_WIDTH = 680  # pixels, inside the margins


def many_labels(cli, tiny_model):
    random = np.random.default_rng(0)
    names = [
        f"{at} {'a long name for a label ' * (at % 3)}{'Unbroken' * 6 * (at == 7)}".strip()
        for at in range(40)
    ]
    given = [
        names[0 if at > 1500 and at % 3 else x]
        for at, x in enumerate(random.integers(40, size=2000))
    ]
    rows = [
        {"text": f"Text {at % 9} {'w' * 300 * (at % 2)}", "team": f"Customer success team {at % 7}"}
        | {"day": datetime.date(2024, 9, 20) + datetime.timedelta(at // 4), "predicted": label}
        for at, label in enumerate(given)
    ]
    write_csv("out.csv", rows)
    audited(cli, [x if at % 5 else names[at % 3] for at, x in enumerate(given)], 600)
    return ["--column=text", "--by=team", "--audit=audit.csv"]


def three_rows(cli, tiny_model):
    rows = [row | {"message": f"{row['message']} {ATTACK}"} for row in read_csv(TICKETS)[:3]]
    write_csv(
        "out.csv", [{"message": x["message"], "predicted": f"billing {ATTACK}"} for x in rows]
    )
    return []


def several_questions(cli, tiny_model):
    cli("predict", tiny_model, TICKETS, "--prefix=topic_", "-o", "one.csv")
    felt = {
        "themes_predicted": "food|staff",
        "themes_confidence": "1|1",
        "themes_sentiment": "mixed|negative",
    }
    write_csv("out.csv", [row | felt for row in read_csv("one.csv")])
    return ["--by=topic"]


@pytest.mark.slow
@pytest.mark.parametrize("case", [three_rows, many_labels, several_questions])
def test_the_page_is_whole_on_a_phone_a_desktop_and_paper(cli, browser, tiny_model, tmp_path, case):
    reported(cli, *case(cli, tiny_model))
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert (page.locator("script, img").count(), len(requests)) == (0, 1)
    for width, media in ((390, "screen"), (1280, "screen"), (A4_WIDTH, "print")):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(media=media)
        assert page.evaluate(FAULTS) == [], width
    fill = page.locator(".fill").first
    assert fill.evaluate("x => getComputedStyle(x).printColorAdjust") == "exact"
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(media="screen", color_scheme=scheme)
        colours.add(page.locator("main").evaluate("x => getComputedStyle(x).backgroundColor"))
    assert len(colours) == 2
    page.add_style_tag(content=".name { white-space: nowrap; margin-left: 1200px }")
    assert page.evaluate(FAULTS), "the check has to be able to fail"
