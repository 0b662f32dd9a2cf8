"""What the report claims."""

import datetime
import json
import re
from pathlib import Path

import numpy as np
import pytest
from chat_server import chat_server
from conftest import TICKETS, read_csv, write_csv
from sorted_files import audited, reported, rows_of, write_sorted

import sortal
from sortal._workflows.analysis.answers import read_answers
from sortal._workflows.analysis.frames import as_table
from sortal._workflows.analysis.passages import Passage
from sortal._workflows.report.quotes import choose_quotes, find_overlaps, find_phrases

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
    for note in ("column 'day', and not from 'closed'", "no readable date in 2 rows", "in row 1"):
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
    assert "“login” comes up most It is in 150 of" in page
    assert re.search(r"login 75% 150 rows billing 25% 50 rows", page)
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
    write_sorted("out.csv", rows)
    assert "1 2 no label 1. cat 6 4 2. dog 1 5" in reported(cli, "--no-texts", "--gold=truth")


def test_worth_a_look_has_only_claims_that_hold(cli):
    assert "Worth a look" not in page_of(cli, rows_of({"cat": 50, "dog": 50}))
    file = read_answers(as_table({"predicted": ["cat", "dog", "newt"]}, "pets"))
    kinds = np.repeat([0, 1], 20)
    vectors = np.eye(2, 8)[kinds] + np.random.default_rng(0).normal(0, 0.1, (40, 8))
    apart = [Passage("", at, (1 if at == 0 else kind,), [0.9]) for at, kind in enumerate(kinds)]
    assert not find_overlaps(file, apart, vectors)
    mixed = [x._replace(labels=(x.row % 2 if x.row < 20 else 2,)) for x in apart]
    assert [pair[:2] for pair in find_overlaps(file, mixed, vectors)] == [("cat", "dog")]


def test_quotes_are_typical_distinct_and_never_lessons():
    texts = {
        "The fare doubled and the driver was rude": ["fare", "driver"],
        "I taught the model this very text": ["fare"],
        "The fare was far too high today": ["fare"],
        "The fare was far too high again": ["fare"],
        "Surge pricing makes every trip expensive": ["fare"],
        "My driver shouted at me twice": ["driver"],
        "Something about the weather, oddly enough": ["fare"],
    }
    deciders = ["person" if "taught" in text else "model" for text in texts]
    file = read_answers(as_table({"predicted": [*texts.values()], "decided_by": deciders}, "t"))
    passages = [Passage(text, at, file.given[at], []) for at, text in enumerate(texts)]
    vectors = np.array([[1, 1, 0], *[[1, 0, 0]] * 4, [0, 1, 0], [0, 0, 1]], float)
    quotes = choose_quotes(file, passages, vectors, set(), 2)
    assert {label: [x.text[:9] for x in own] for label, own in quotes.items()} == {
        "driver": ["My driver", "The fare "],
        "fare": ["The fare ", "Surge pri"],
    }
    assert len({quote.text for own in quotes.values() for quote in own}) == 4


def test_phrases_are_a_labels_own():
    texts = [f"Nice app but extra money asked, trip {at}" for at in range(4)] + ["Nice app"] * 9
    file = read_answers(as_table({"predicted": ["fare"] * 4 + ["praise"] * 9}, "t"))
    found = find_phrases(file, [Passage(x, at, file.given[at], []) for at, x in enumerate(texts)])
    assert found["fare"][0] == ("extra money asked", 4)
    assert "nice app" not in dict(found["fare"])


def test_no_texts_leaves_every_text_out(cli, tiny_model):
    cli("predict", tiny_model, TICKETS, "-o", "out.csv")
    quoted, bare = reported(cli), reported(cli, "--no-texts")
    assert [
        any(x["message"][:20] in page for x in read_csv(TICKETS)) for page in (quoted, bare)
    ] == [True, False]


@pytest.mark.slow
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
    verdict, page = sortal.load("m").model_.verdict, reported(cli)
    assert verdict.warns
    assert "In doubt: see below" in page
    assert re.search("Do not rely on (all of )?these figures yet", page)
    assert f"own verdict: “{verdict.finding}”" in page


def test_the_teacher_summarises_only_what_was_sorted_and_is_marked(cli, tiny_model):
    rows = [{"message": row["message"], "note": "PRIVATE"} for row in read_csv(TICKETS)]
    cli("predict", tiny_model, write_csv("in.csv", rows), "--column=message", "-o", "out.csv")
    with chat_server(lambda _: f"People are upset. They say {ATTACK}. And a third.") as server:
        page = reported(cli, "--teacher", server.url)
    assert page.count(f"Model-written summary People are upset. They say {ATTACK}.") == 4
    assert (len(server.requests), "third" in page) == (4, False)
    assert not any("PRIVATE" in request.text for request in server.requests)
    assert not re.search("<script|127.0.0.1", Path("report.html").read_text("utf-8"))
    for flags in (["--teacher=local"], ["--teacher", server.url, "--no-texts"]):
        assert cli("report", "out.csv", "-o", "report.html", *flags).status == 2


def test_tiny_groups_are_folded_away(cli):
    rows = rows_of({"a": 30, "b": 10}, team="East") + rows_of({"a": 10, "b": 30}, team="West")
    ones = [{"team": f"Annex {at}", "predicted": "a", "confidence": 0.9} for at in range(12)]
    page = page_of(cli, rows + ones, "--by=team")
    assert "East 40 rows West 40 rows Smaller groups (12) * 12 rows" in page
    page = page_of(cli, rows + ones[:1], "--by=team")
    assert ("Annex" in page, "1 with 1 row in all are too small to show" in page) == (False, True)


def test_a_difference_and_a_heading_are_put_in_words(cli):
    low, high = rows_of({"bugs": 30, "fare": 20}), rows_of({"bugs": 5, "fare": 50, "x": 45})
    rows = [x | {"rating": 1, "WHERE_IN_THE_WORLD": "UK"} for x in low]
    rows += [x | {"rating": 5, "WHERE_IN_THE_WORLD": "UK"} for x in high]
    page = page_of(cli, rows, "--by=rating", "--by=WHERE_IN_THE_WORLD")
    assert "“bugs” comes up more where the rating is 1" in page
    assert ("where in the world" in page, "WHERE_IN" in page) == (True, False)


def test_bars_are_scaled_to_the_labels(cli):
    page_of(cli, [{"predicted": x} for x in ["a|b"] * 5 + ["a"] * 6 + [""] * 89])
    widths = re.findall(r'"fill [^>]*width:([\d.]+)%', Path("report.html").read_text("utf-8"))
    assert widths == ["100.00", "45.45", "100.00"]


@pytest.mark.parametrize(
    ("rows", "by_person", "audit", "said", "unsaid"),
    [
        (120, 80, 0, "A person has checked 80 of the 120 rows", "Not yet checked"),
        (120, 0, 1, "too few to measure", "and corrected"),
        (3, 0, 3, "Every row was checked by a person In all 3 rows", "likely \\d|200"),
    ],
)
def test_it_says_what_was_really_checked(cli, rows, by_person, audit, said, unsaid):
    deciders = ["person"] * by_person + ["model"] * (rows - by_person)
    lines = zip(rows_of({"cat": rows - 1, "dog": 1}), deciders, strict=True)
    write_sorted("out.csv", [row | {"decided_by": who} for row, who in lines])
    if audit:
        audited(cli, ["cat"] * rows, audit)
    page = reported(cli, "--no-texts", *(["--audit=audit.csv"] if audit else []))
    assert (said in page, re.search(unsaid, page)) == (True, None)


def test_a_tag_that_a_person_added_is_not_in_its_sentiments_base(cli):
    felt = [{"predicted": "food|staff", "confidence": "1|1", "sentiment": "positive|negative"}]
    added = {"predicted": "food|staff", "confidence": "1|1", "sentiment": "positive|"}
    assert "staff 100% negative of 1 row" in page_of(cli, [*felt, added, added])


def reviews(month, complaints):
    rows = rows_of({"fees": complaints}, rating=1) + rows_of({"fine": 300 - complaints}, rating=5)
    days = (f"2025-{month:02}-{1 + at % 28:02}" for at in range(300))
    return [row | {"day": day} for row, day in zip(rows, days, strict=True)]


def test_several_files_open_with_what_changed_and_why(cli):
    write_sorted("nov.csv", reviews(11, 30)), write_sorted("dec.csv", reviews(12, 75))
    page = reported(cli, "nov.csv", "--outcome=rating", "--no-texts", source="dec.csv")
    opening = page.partition("What stands out ")[2]
    assert opening.startswith("\N{MINUS SIGN}0.60 The average rating fell from 4.60 to 4.00")
    assert "4.60 in Nov 2025, and 4.00 in Dec 2025. Of that, “fees” accounts for 0.49" in opening
    assert "“fees” rose" in opening
    assert "<circle" in Path("report.html").read_text("utf-8")


def test_files_with_no_dates_are_the_periods(cli):
    for name, complaints in (("wave_b.csv", 30), ("wave_a.csv", 75)):
        write_sorted(name, [row | {"day": ""} for row in reviews(1, complaints)])
    page = reported(cli, "wave_a.csv", "--no-texts", "--where=rating<=5", source="wave_b.csv")
    assert "From 10% of 300 rows in wave_b, to 25% of 300 rows in wave_a." in page
    assert "those of 600 rows where rating<=5" in page


def test_the_labels_in_doubt_are_named_and_marked(cli, tiny_model):
    cli("predict", tiny_model, TICKETS, "-o", "out.csv")
    sidecar = Path("out.csv.sortal.json")
    record = json.loads(sidecar.read_text())
    verdict = sortal.load(tiny_model).verdict_.for_new_texts()
    assert record["questions"][""]["doubted"] == list(verdict.doubted)

    record["questions"][""] |= {"reliable": False, "doubted": ["delivery"]}
    sidecar.write_text(json.dumps(record))
    page = reported(cli, "--no-texts")
    assert "Do not rely on all of these figures yet" in page
    assert "In doubt: “delivery”." in page
    assert ("delivery in doubt" in page, "billing in doubt" in page) == (True, False)
