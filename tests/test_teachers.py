"""A function as the teacher, the reading of replies, and kept answers."""

import sqlite3
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal import InputError, Label, Notice
from sortal._engines.teachers import Query, Question, TeacherFailed, Usage, open_teacher
from sortal._engines.teachers.replies import ReplyReader, read_replies
from sortal._text.labels import gather, keys

# Some of the questions have one.
pytestmark = pytest.mark.filterwarnings("ignore:'other' is treated as the catch-all:sortal.Notice")

LABELS = gather(
    ["billing", "card_arrival", "urgent", "not urgent", "C", "C++", "Food, Drink & Dining", "1"]
)
QUESTION = Question(gather(["billing", "delivery"]))
QUERIES = [Query(f"Where is parcel {at}?") for at in range(25)]


@pytest.fixture
def deliver():
    def deliver(texts):
        deliver.seen += texts
        return ["delivery"] * len(texts)

    deliver.seen = []
    return deliver


def read(reply, labels=LABELS, multi_label=False):
    choice = ReplyReader(Question(labels, None, multi_label)).read(reply)
    return None if choice is None else [keys(labels)[at] for at in choice]


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("billing", "billing"),
        (" BILLING.\n", "billing"),
        ('**"Billing"**', "billing"),
        ("Card arrival?", "card_arrival"),
        ("Not urgent.", "not urgent"),
        ("c++", "C++"),
        ("c.", "C"),
        ("food, drink & dining", "Food, Drink & Dining"),
        ("Label: billing", "billing"),
        ("The category is **billing**.", "billing"),
        ("billing\n\nIt is not urgent, and mentions a charge.", "billing"),
        ('{"label": "Billing"}', "billing"),
        ('```json\n{"category": "billing"}\n```', "billing"),
        ('{"reason": "not urgent", "label": "billing"}', "billing"),
        ('{"label": 1}', "1"),
        ('Here it is: {"label": "billing"}', "billing"),
        ('{"label": "billing"}\n\nIt mentions a charge [1].', "billing"),
        ('It says {"error": "urgent"}, so:\n{"Category": "billing", "sure": 0.9}', "billing"),
        ("{'label': 'billing'}", "billing"),
        ('{"choices": [{"message": {"content": "Billing."}}]}', "billing"),
        (1.0, "1"),
        ("<think>urgent\nor not?</think>\nbilling", "billing"),
        ("urgent\n</think>billing", "billing"),
        (1, "1"),
        (np.str_("billing"), "billing"),
        (["billing"], "billing"),
        (Label("billing"), "billing"),
    ],
)
def test_a_label_is_understood_however_it_is_dressed(reply, label):
    assert read(reply) == [label]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "refunds",
        "I cannot tell whether this is billing.",
        "billing or urgent",
        "billing\nurgent",
        "<think>billing",
        '{"label": "billing", ',
        'So: {"label": "billing", "reason": "It is',
        '{"label": "billing"} or {"label": "urgent"}',
        '{"choices": [{"message": {"content": "billing"}, "finish_reason": "length"}]}',
        '{"label": null}',
        pytest.param("[" * 100_000, id="deep"),
        None,
        float("nan"),
        [],
        ["billing", "urgent"],
    ],
)
def test_a_reply_that_does_not_name_one_label_is_of_no_use(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    ("reply", "tags"),
    [
        ('{"labels": ["urgent", "billing", "urgent"]}', ["billing", "urgent"]),
        ("Billing, and urgent.", ["billing", "urgent"]),
        ("- billing\n- urgent\nThat is all.", ["billing", "urgent"]),
        ("Food, Drink & Dining, billing", ["Food, Drink & Dining", "billing"]),
        (["billing", "refunds"], ["billing"]),
        ('{"labels": []}', []),
        ("None.", []),
        ([], []),
        ("billing|urgent", ["billing", "urgent"]),
        ("['billing', 'urgent']", ["billing", "urgent"]),
        ("[billing, urgent]", ["billing", "urgent"]),
        ('The tags are ["billing", "urgent"], I think.', ["billing", "urgent"]),
        ('{"labels": ["C", "billing", "urgent", "card_arr', None),
        ('["C", "billing", "urgent", "card_arr', None),
        ("[C, billing, urgent, card_arr", None),
        (["refunds"], None),
        ("Sorry, I cannot say, urgent", None),
        (None, None),
    ],
)
def test_tags_are_understood_and_no_tag_is_an_answer(reply, tags):
    assert read(reply, multi_label=True) == tags


@pytest.mark.parametrize("reply", ["None of these.", "none", '{"label": "None of the above"}'])
def test_none_of_these_is_the_catch_all_or_else_no_label(reply):
    assert list(read_replies([reply], QUESTION)[0]) == [0, 0]
    with_other = Question(gather(["billing", "delivery", "other"]))
    assert list(read_replies([reply], with_other)[0]) == [0, 0, 1]


@pytest.mark.parametrize(
    ("reply", "is_kept"),
    [("", False), (None, False), ("<think>Hm", False), ('{"label": "bil', False), ("Hm.", True)],
)
def test_no_cut_or_empty_reply_is_kept(reply, is_kept):
    list(open_teacher(lambda _: [reply], QUESTION, model="v1").answer(QUERIES[:1]))
    assert open_teacher(len, QUESTION, model="v1").is_kept(QUERIES[0]) == is_kept


def test_a_name_that_two_groups_share_needs_its_group():
    labels = gather([Label("price", group="food"), Label("price", group="rooms")])
    assert read("Rooms / Price", labels) == ["rooms/price"]
    assert read("price", labels) is None


@given(st.text(), st.booleans())
def test_any_reply_is_read_without_an_error(reply, multi_label):
    assert set(read(reply, multi_label=multi_label) or []) <= set(keys(LABELS))


def test_a_functions_answers_become_scores_and_are_counted():
    replies = {"a": "billing", "b": None, "c": "Delivery.", "d": "weather"}
    teacher = open_teacher(lambda texts: map(replies.get, texts), QUESTION)
    answers = dict(teacher.answer([Query(text, (0,)) for text in "abcda"]))
    scores = [None if (x := answers[at].scores) is None else list(x) for at in range(5)]
    assert scores == [[1, 0], None, [0, 1], None, [1, 0]]
    assert teacher.usage == Usage(calls=4, reused=1, unusable=2)


def test_a_taggers_catch_all_is_on_only_when_no_tag_is():
    replies = [["billing", "delivery"], [], ["billing", "other"]]
    question = Question(gather(["billing", "delivery", "other"]), multi_label=True)
    answers = open_teacher(lambda _: replies, question).answer(QUERIES[:3])
    assert [list(answer.scores) for _, answer in answers] == [[1, 1, 0], [0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    ("first", "second", "asks_again"),
    [
        ({"model": "v1"}, {"model": "v1"}, False),
        ({"model": "v1"}, {"model": "v2"}, True),
        ({}, {}, True),
        ({"model": "v1", "cache": False}, {"model": "v1"}, True),
        ({"model": "v1"}, {"model": "v1", "cache": False}, True),
    ],
)
def test_answers_last_only_under_a_name_and_with_the_cache_on(deliver, first, second, asks_again):
    teacher = open_teacher(deliver, QUESTION, **first)
    list(teacher.answer(QUERIES))
    list(teacher.answer(QUERIES))
    assert len(deliver.seen) == 25
    teacher = open_teacher(deliver, QUESTION, **second)
    assert teacher.is_kept(QUERIES[0]) != asks_again
    assert [list(answer.scores) for _, answer in teacher.answer(QUERIES)] == [[0, 1]] * 25
    assert len(deliver.seen) == (50 if asks_again else 25)


@pytest.mark.parametrize(
    ("question", "is_kept"),
    [
        (Question(gather(["delivery", "billing"])), True),
        (Question(gather(["billing", "delivery", "returns"])), False),
        (Question(gather(["billing", Label("delivery", description="Late parcels")])), False),
        (Question(QUESTION.labels, "Which team should answer?"), False),
        (Question(QUESTION.labels, multi_label=True), False),
    ],
)
def test_an_answer_is_reused_only_for_the_same_question(deliver, question, is_kept):
    list(open_teacher(deliver, QUESTION, model="v1").answer(QUERIES[:1]))
    assert open_teacher(deliver, question, model="v1").is_kept(QUERIES[0]) == is_kept


def stall(_):
    for _ in range(100):
        try:
            time.sleep(0.1)
        except Exception:  # noqa: BLE001 - as a function with its own retries would
            continue


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda texts: 1 / 0, "raised ZeroDivisionError"),
        (lambda texts: ["billing"], "10 texts and returned 1 answer"),
        (lambda texts: "x" * len(texts), "returned str"),
        (lambda texts: None, "returned NoneType"),
        (stall, "did not return within 0.25 seconds"),
    ],
)
def test_a_function_that_fails_loses_no_earlier_answer(deliver, monkeypatch, fault, message):
    monkeypatch.setenv("SORTAL_TEACHER_TIMEOUT", "0.05")
    teacher = open_teacher(lambda x: (fault if deliver.seen else deliver)(x), QUESTION, model="v1")
    with pytest.raises(TeacherFailed, match=f"{message}.*so far are kept"):
        list(teacher.answer(QUERIES))
    list(open_teacher(deliver, QUESTION, model="v1").answer(QUERIES))
    assert deliver.seen == [query.text for query in QUERIES]


def test_a_function_may_use_what_belongs_to_the_callers_thread():
    database = sqlite3.connect(":memory:")
    teacher = open_teacher(lambda _: database.execute("SELECT 'billing'").fetchone(), QUESTION)
    assert [list(answer.scores) for _, answer in teacher.answer(QUERIES[:1])] == [[1, 0]]
    database.close()


def test_a_damaged_cache_costs_a_notice_and_not_the_run(deliver, empty_cache):
    (empty_cache / "answers.sqlite").write_bytes(b"not a database" * 100)
    with pytest.warns(UserWarning, match="cache cannot be used"):
        assert len(list(open_teacher(deliver, QUESTION, model="v1").answer(QUERIES))) == 25


def test_a_failure_does_not_claim_answers_that_a_full_cache_lost(deliver, monkeypatch):
    connect = sqlite3.connect

    def full(*arguments):
        database = connect(*arguments)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", full)
    teacher = open_teacher(lambda x: 1 / 0 if deliver.seen else deliver(x), QUESTION, model="v1")
    with (
        pytest.warns(Notice, match="disk is full"),
        pytest.raises(TeacherFailed, match="pays for these answers again"),
    ):
        list(teacher.answer(QUERIES))


@pytest.mark.parametrize("teacher", ["ollama", "me:secret@127.0.0.1/v1", "http://me:secret@", 7])
def test_what_is_no_teacher_is_refused_without_being_quoted(teacher):
    with pytest.raises(InputError, match="http://") as refusal:
        open_teacher(teacher, QUESTION)
    assert "secret" not in str(refusal.value)
