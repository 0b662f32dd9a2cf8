"""How the report's page holds up on a phone, a desktop and paper, in real Chromium."""

import datetime

import numpy as np
import pytest
from conftest import TICKETS, read_csv, write_csv
from sorted_files import audited, reported

ATTACK = "<script>alert(1)</script><img src=x>"

# Every line of text has to lie inside the page and inside its own box, and clear of all others.
FAULTS = """() => {
  const faults = [], lines = [], walker = document.createTreeWalker(document.body, 4);
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  for (let node; (node = walker.nextNode()); ) {
    const range = document.createRange(), text = node.data.trim();
    range.selectNodeContents(node);
    if (node.parentElement.closest("svg")?.getBoundingClientRect().width === 0) continue;
    const own = node.parentElement.closest("td, th, li, figure, body").getBoundingClientRect();
    const boxes = text ? [...range.getClientRects()].filter(box => box.width > 0) : [];
    if (text && !boxes.length) faults.push(`hidden: ${text}`);
    if (/^[\\d.,]+%?$/.test(text) && boxes.length > 1) faults.push(`broken: ${text}`);
    for (const word of node.data.matchAll(/\\b[a-z]{2,16}\\b/g)) {
      range.setStart(node, word.index), range.setEnd(node, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map(box => box.top)).size > 1)
        faults.push(`broken: ${word[0]}`);
    }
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
        | {"stars": 1 + at % 4 + label.startswith("1")}
        for at, label in enumerate(given)
    ]
    write_csv("out.csv", rows)
    audited(cli, [x if at % 5 else names[at % 3] for at, x in enumerate(given)], 600)
    return ["--column=text", "--by=team", "--audit=audit.csv", "--outcome=stars"]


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
    for width, media in ((360, "screen"), (1280, "screen"), (A4_WIDTH, "print")):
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
