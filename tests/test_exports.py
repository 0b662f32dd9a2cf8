"""What survey tools, help desks, stores and annotation tools export."""

import datetime
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from table_files import EXPORTS, TEXTS, grid_of, opened, saved, sort_into

from sortal import InputError
from sortal._io.dates import looks_like_date, read_dates
from sortal._io.tables import cell_of, find_column, read_table
from sortal._text.labels.gold import as_names

REPLIES = [f"Thank you for writing to us about this, we will put case {x} right." for x in "abcdef"]
QUESTION = "What went wrong with your order?"


@pytest.mark.parametrize(
    ("name", "count", "last"),
    [
        ("app_reviews.csv", 6, TEXTS[-1]),
        ("argilla.json", 6, TEXTS[-1]),
        ("blank_heading.csv", 2, "My parcel never came"),
        ("formulas.xlsx", 2, "My parcel never came"),
        ("inch_mark.tsv", 4, "My parcel never came"),
        ("jira.csv", 6, TEXTS[-1]),
        ("labelstudio.json", 6, TEXTS[-1]),
        ("no_header.csv", 3, "I forgot my password"),
        ("one_question.csv", 60, " "),
        ("qualtrics.csv", 6, TEXTS[-1]),
        ("protected_ids.csv", 12, "Nobody came"),
        ("quote.tsv", 2, "I was charged twice"),
        ("sidenote.csv", 3, "I forgot my password"),
        ("slack_day.json", 6, TEXTS[-1]),
        ("spaces.csv", 2, "Hi, my parcel never came"),
        ("summary_first.xlsx", 60, " "),
        ("surveymonkey.csv", 6, TEXTS[-1]),
        ("surveymonkey_wide.csv", 6, TEXTS[-1]),
        ("tickets.ods", 2, "My parcel never came"),
        ("title.csv", 2, "My parcel never came"),
        ("title.xlsx", 2, "My parcel never came"),
        ("two_row_header.csv", 12, "Nobody came"),
        ("unicode_text.txt", 2, "My parcel never came"),
    ],
)
@pytest.mark.parametrize(
    "suffix", [".csv", *(pytest.param(x, marks=pytest.mark.slow) for x in (".xlsx", ".jsonl"))]
)
def test_each_export_is_read_and_its_output_reads_back(tmp_path, name, count, last, suffix):
    _, texts, _ = opened(EXPORTS / name)
    assert (len(texts), last in texts[-1]) == (count, True)
    sort_into(output := tmp_path / f"out{suffix}", EXPORTS / name)
    table, again, _ = opened(output)
    assert again == texts
    assert [row["predicted"] for row in table.rows()] == [text[:12] for text in texts]


@pytest.mark.parametrize("target", [".csv", ".xlsx"])
@pytest.mark.parametrize("source", [".csv", pytest.param(".xlsx", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["qualtrics", "surveymonkey", "surveymonkey_wide", "jira"])
def test_header_rows_come_back_as_they_went_in(tmp_path, name, source, target):
    grid = grid_of(EXPORTS / f"{name}.csv")
    sort_into(output := tmp_path / f"out{target}", saved(tmp_path / f"in{source}", grid))
    assert [row[:-2] for row in grid_of(output)] == grid
    results = ["predicted", *[""] * (len(grid) - 7)]
    assert [row[-2] for row in grid_of(output)][:-6] == results


@pytest.mark.parametrize("name", ["Q2", "q2", QUESTION, "what went wrong with your order"])
@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("titles", [[], [["Spring survey"], []]])
def test_a_column_by_its_code_or_its_question(tmp_path, name, has_ids, titles):
    grid = [row for at, row in enumerate(grid_of(EXPORTS / "qualtrics.csv")) if has_ids or at != 2]
    table, texts, _ = opened(saved(tmp_path / "in.csv", titles + grid), name)
    assert (table.columns, texts) == (grid[0], TEXTS)


def test_a_question_with_a_column_for_each_choice():
    table, _, _ = opened(EXPORTS / "surveymonkey.csv")
    assert find_column(table, "App", "by") == "Which did you use? - App"
    with pytest.raises(InputError, match="no column 'Fax'"):
        find_column(table, "Fax", "by")


@pytest.mark.parametrize(
    "others",
    [
        {"Timestamp": "2026/01/14 3:05:00 PM GMT+1", "I like the shop.": "Agree"},
        {
            "ID": "4",
            "Email": "anonymous",
            "Why did you come?": "A friend told me that it was the best shop in the town",
        },
        {"Ticket ID": "4", "Agent reply": REPLIES, "Status": "Waiting on Customer"},
        {"Review Title": "Not good", "Developer Reply Text": REPLIES},
        {"Link": "https://example.com/a-long/address-with/many-words", "Internal notes": REPLIES},
    ],
    ids=["google", "microsoft", "freshdesk", "play", "zendesk"],
)
def test_the_customers_words_are_the_texts(tmp_path, others):
    columns = [[x] * 6 if isinstance(x, str) else x for x in others.values()]
    grid = [[*others, "What went wrong, and why?\xa0"], *zip(*columns, TEXTS, strict=True)]
    assert opened(saved(tmp_path / "in.csv", grid))[1] == TEXTS


@pytest.mark.parametrize("reply", ["Latest comment", "Public reply", "Company response"])
@pytest.mark.parametrize("own", ["Description", "Issue", "review_text"])
def test_a_longer_reply_is_not_the_text(tmp_path, own, reply):
    grid = [[reply, own], *zip([f"{x} {x}" for x in REPLIES], TEXTS, strict=True)]
    assert opened(saved(tmp_path / "in.csv", grid))[1] == TEXTS


def test_a_response_is_the_text_unless_it_answers_a_message(tmp_path):
    grid = [["message", "response"], *zip(TEXTS, REPLIES, strict=True)]
    assert opened(saved(tmp_path / "in.csv", grid))[1] == TEXTS
    grid = [["question", "response"], *((QUESTION, text) for text in TEXTS)]
    assert opened(saved(tmp_path / "in.csv", grid))[1] == TEXTS


@pytest.mark.parametrize(
    ("name", "right", "wordier"),
    [("scopus.csv", "Abstract", "References"), ("tweets_with_bio.csv", "full_text", "description")],
)
def test_a_wordier_column_does_not_win_over_one_that_is_called_a_text(name, right, wordier):
    with pytest.raises(InputError, match=f"'{right}', '{wordier}' are as likely"):
        opened(EXPORTS / name)


LONG = "Thinking about your most recent order from our shop, tell us about {} in your own words."


@pytest.mark.parametrize(
    "headings",
    [
        grid_of(EXPORTS / "long_headings.csv")[0][1:],
        [f"{LONG.format(x)} {LONG.format('it')}" for x in ("the bad", "the good")],
        [LONG.format("it"), LONG.format("it") + " And why?"],
        [LONG.format("it")] * 2,
        ['What\'s "bad"?', "And\xa0what\nis good?"],
    ],
    ids=range(5),
)
def test_the_names_that_are_offered_work_as_they_are_printed(tmp_path, headings):
    columns = [TEXTS, [text.upper() for text in TEXTS]]
    path = saved(tmp_path / "in.csv", [["id", *headings], *zip(range(6), *columns, strict=True)])
    with pytest.raises(InputError) as error:
        opened(path)
    offers = str(error.value).partition("one of: ")[2]
    names = re.findall(r"""(?:^|, )(?:(\d) \(.*?['"]\)|'(.*?)'|"(.*?)")""", offers)
    assert [opened(path, "".join(name))[1] for name in names[:2]] == columns


def test_a_column_by_a_telling_part_or_by_its_number():
    path = EXPORTS / "long_headings.csv"
    assert opened(path, "what went wrong")[1] == opened(path, "2")[1]
    assert (len(opened(path, "2")[1]), opened(path, "2")[1][0]) == (12, TEXTS[0])
    for name, problem in [("what went", "fits several"), ("rong", "no column"), ("4", "no column")]:
        with pytest.raises(InputError, match=problem):
            opened(path, name)


def test_two_likely_columns_are_both_named():
    with pytest.raises(InputError, match=r"like\?', 'What should we improve\?' are as likely"):
        opened(EXPORTS / "two_questions.csv")


@pytest.mark.parametrize(
    ("record", "path"),
    [
        (
            lambda x: {"subject": x[:30], "description": x, "comments": [{"body": x * 3}]},
            "description",
        ),
        (lambda x: {"description": f"<div>{x}</div>", "description_text": x}, "description_text"),
        (
            lambda x: {"key": "S-1", "fields": {"summary": x[:25], "description": x}},
            "fields.description",
        ),
        (
            lambda x: {"type": "customerReviews", "attributes": {"title": "Bad", "body": x}},
            "attributes.body",
        ),
        (
            lambda x: {
                "comments": [{"userComment": {"text": x}}, {"developerComment": {"text": x * 3}}]
            },
            "comments[0].userComment.text",
        ),
        (lambda x: {"state": "open", "a.b": {"c": {"words": x}}}, "a.b.c.words"),
    ],
    ids=["zendesk", "freshdesk", "jira", "app store", "play", "dots"],
)
def test_nested_texts_are_found_and_records_come_back_whole(tmp_path, record, path):
    records = [*map(record, TEXTS)]
    source, output = tmp_path / "in.json", tmp_path / "out.json"
    source.write_text(json.dumps({"page": 1, "result": {"items": records}}))
    assert opened(source)[1] == opened(source, path)[1] == TEXTS
    results = [
        x | {"predicted": t[:12], "confidence": 0.5} for x, t in zip(records, TEXTS, strict=True)
    ]
    sort_into(output, source)
    assert json.loads(output.read_text()) == results
    sort_into(output, source, keep_layout=True)
    assert json.loads(output.read_text()) == {"page": 1, "result": {"items": results}}


def test_a_wrong_path_is_refused_with_the_right_one():
    with pytest.raises(InputError, match=r"no column 'data\.txt'.*'data\.text'"):
        opened(EXPORTS / "labelstudio.json", "data.txt")


def test_a_slack_export_is_one_table(tmp_path):
    (tmp_path / "help").mkdir()
    (tmp_path / "channels.json").write_text('[{"name": "help"}]')
    for day in ("2026-01-10", "2026-01-11"):
        shutil.copy(EXPORTS / "slack_day.json", tmp_path / f"help/{day}.json")
    assert opened(tmp_path)[1] == TEXTS * 2


def chose(*labels, question="topic", **more):
    return {"result": [{"from_name": question, "value": {"choices": [*labels]}}], **more}


@pytest.mark.parametrize(
    ("row", "name", "labels"),
    [
        ({"topic": '{"choices": ["a", "b"]}'}, "topic", ["a", "b"]),
        ({"annotations": [chose("a")]}, "annotations", ["a"]),
        ({"annotations": json.dumps([chose("a")])}, "annotations", ["a"]),
        ({"annotations": []}, "annotations", None),
        ({"annotations": [chose("a"), chose("b"), chose("b")]}, "topic", ["b"]),
        ({"annotations": [chose("a"), chose("b")]}, "annotations", None),
        ({"annotations": [chose("a", was_cancelled=True), chose("b")]}, "annotations", ["b"]),
        ({"annotations": [chose("a", ground_truth=True), chose("b")]}, "annotations", ["a"]),
        ({"annotations": [chose("a"), chose("b", question="x")]}, "annotations.x", ["b"]),
        ({"topic": [{"taxonomy": [["money", "a"], ["b"]]}]}, "topic", ["a", "b"]),
        ({"responses": {}}, "responses", None),
        ({"responses": {"topic": [{"value": "a", "user_id": "1"}]}}, "responses", ["a"]),
        (
            {
                "responses": {"topic": [{"value": ["a", "b"]}]},
                "suggestions": {"topic": {"value": "c"}},
            },
            "topic",
            ["a", "b"],
        ),
        ({"topic.responses": [["a", "b"]]}, "topic.responses", ["a", "b"]),
        ({"topic": "{x}"}, "topic", ["{x}"]),
    ],
)
def test_gold_labels_from_annotation_tools(tmp_path, row, name, labels):
    (path := tmp_path / "in.jsonl").write_text(json.dumps(row))
    assert as_names(cell_of(row, find_column(read_table(path), name, "gold"))) == labels


def test_gold_for_several_questions_is_refused():
    with pytest.raises(InputError, match=r"'responses\.topic', 'responses\.mood'"):
        as_names({"topic": [{"value": "a"}], "mood": [{"value": "b"}]})


@pytest.mark.parametrize(
    "cell",
    [
        "Wed Jan 14 22:20:20 +0000 2026",
        "Wed Jan 14 22:20:20 CET 2026",
        "Wed, 14 Jan 2026 23:05:00 -0800 (PST)",
        "14/Jan/26 3:05 PM",
        "January 14th, 2026 at 9:05am",
        "10:00 Jan 14 2026",
        "2026/01/14 3:05:00 PM GMT+1",
        "2026-01-14T23:30:00.5-08:00",
        "1/14/26 9:05",
        "14.01.2026",
        "2026年1月14日",
        "20260114",
        46036,
        "46036,75",
        1768400000,
        "1768400000.000200",
        1768400000123,
        datetime.datetime(2026, 1, 14, 9),
    ],
)
def test_dates_as_products_write_them(cell):
    assert read_dates([cell, None], "created", None) == [datetime.date(2026, 1, 14), None]
    assert looks_like_date(cell, "created")


@pytest.mark.parametrize(
    "cell", ["Jan 14", "Wed Jan 14 22:20:20", "7", "2026", "31/02/2026", "1.2.3"]
)
def test_no_part_of_a_date_is_made_up(cell):
    with pytest.raises(InputError, match="not a date"):
        read_dates([cell], "created", None)


def test_day_and_month_have_one_order_in_a_column():
    assert read_dates(["03/04/26", "25/04/26"], "day", None)[0] == datetime.date(2026, 4, 3)
    assert read_dates(["03/04/26"], "day", "ymd") == [datetime.date(2003, 4, 26)]
    with pytest.raises(InputError, match="not written like the others"):
        read_dates(["04/25/26", "25/04/26"], "day", None)
    with pytest.raises(InputError, match="date_order="):
        read_dates(["03/04/26"], "day", None)


def test_an_id_is_not_taken_for_a_date():
    assert not looks_like_date("46036", "Ticket ID")
    assert not looks_like_date(1768400000, "phone")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 command")
def test_a_pipe_from_and_to_a_database(cli, saved_model):
    def run(*command, given=None):
        return subprocess.run(command, input=given, capture_output=True, check=True).stdout

    texts = ['I was charged twice, "again".\nRefund it.', "My parcel never came, café."]
    saved(Path("in.csv"), [["id", "message"], *enumerate(texts, 1)])
    run("sqlite3", "help.db", ".import --csv in.csv tickets")
    rows = run("sqlite3", "-csv", "-header", "help.db", "select id, message from tickets")
    rows = run(sys.executable, "-m", "sortal", "predict", saved_model, "-", given=rows)
    Path("sorted.csv").write_bytes(rows)
    run("sqlite3", "help.db", ".import --csv sorted.csv sorted")
    stored = json.loads(run("sqlite3", "-json", "help.db", "select * from sorted"))
    assert [(x["message"], x["predicted"]) for x in stored] == [
        *zip(texts, ["billing", "delivery"], strict=True)
    ]
