"""An action does what the user meant: tags in bulk, clashes, undo, merges and splits."""

import pytest
from bench import Window, as_csv, running, service_for
from conftest import TOPICS, varied
from table_files import EXPORTS, TEXTS


@pytest.fixture(scope="module")
def url(tiny, tmp_path_factory):
    with running(service_for(tiny), tmp_path_factory.mktemp("workspace")) as address:
        yield address


@pytest.fixture
def a(url):
    return Window(url).open(as_csv(TEXTS))


@pytest.fixture
def tags(url):
    window = Window(url).open(as_csv(varied(TEXTS, 80)), ["courier", "invoice"], multi_label=True)
    window.settled()
    return window


def step(window, verb="undo", **fields):
    return window.attempt(f"{verb} mine", **fields).json()["summary"]


def rows_with(window, key):
    window.settled()
    return {*window.search(label=window.labels[key]["id"])}


def test_a_tag_for_every_row_says_nothing_of_their_other_tags(tags):
    everything, couriers = [*range(1, 81)], rows_with(tags, "courier")
    assert couriers
    tags.act("add tag", rows=everything, label="invoice")
    assert {who for _, who in tags.search().values()} == {"partly"}
    assert rows_with(tags, "courier") == couriers
    tags.act("confirm", rows=everything)
    assert rows_with(tags, "invoice") == {*everything}
    assert rows_with(tags, "courier") == couriers
    assert {who for _, who in tags.search().values()} == {"person"}
    tags.act("remove tag", rows=everything, label="courier")
    assert tags.checked() == {row: ["invoice"] for row in everything}
    tags.assert_download_agrees()


def test_a_new_tag_reaches_rows_that_were_checked_without_it(tags):
    tags.answer({2: []})
    tags.act("add labels", labels=[{"name": "parcel"}])
    assert 2 in rows_with(tags, "parcel")
    assert tags.search()[2] == (["parcel"], "partly")


def test_confirming_keeps_what_was_on_the_screen_but_no_stale_answer(a):
    a.settled()
    b, unlikely = a.another(), next(x for x in TOPICS if [x] != a.search()[1][0])
    a.act("confirm", rows=[1], on_screen={1: [a.labels[unlikely]["id"]]})
    assert a.checked() == {1: [unlikely]}
    other = next(x for x in TOPICS if x != unlikely)
    stale = {"rows": [1], "on_screen": {1: [b.labels[other]["id"]]}}
    assert b.attempt("confirm", **stale).status_code == 409
    b.look()
    b.act("confirm", **stale, insist=True)
    assert a.checked() == {1: [other]}


def test_two_windows_can_give_one_row_different_tags(tags):
    b = tags.another()
    tags.act("add tag", rows=[1], label="invoice")
    stale = b.sent("remove tag", rows=[1], label="invoice")
    b.act("add tag", rows=[1], label="courier")
    assert sorted(tags.checked()[1]) == ["courier", "invoice"]
    c = tags.another()
    tags.act("remove tag", rows=[1], label="courier")
    assert c.attempt("add tag", rows=[1], label="courier").status_code == 409
    assert b.send(stale).status_code == 409


def test_a_bulk_clash_names_every_row(a):
    b = a.another()
    a.answer({1: ["billing"], 2: ["billing"], 4: ["faulty product"], 5: ["delivery"]})
    refusal = b.attempt("answer", answers=b.answers({x: ["delivery"] for x in range(1, 7)})).json()
    assert refusal["rows"] == {
        "1": "row 1 became “billing”",
        "2": "row 2 became “billing”",
        "4": "row 4 became “faulty product”",
    }


@pytest.mark.slow
def test_undo_takes_only_this_windows_actions_however_many(a):
    b = a.another()
    for number in range(60):
        a.attempt("answer", answers=a.answers({1: [TOPICS[number % 2]]}))
    b.answer({2: ["billing"]})
    a.look()
    assert "nothing to undo" in step(a.another())
    assert a.state["undoable"] == "Row 1: “billing”"
    for number in reversed(range(60)):
        assert step(a) == f"Undid: Row 1: “{TOPICS[number % 2]}”"
    assert "nothing to undo" in step(a)
    assert a.checked() == {2: ["billing"]}
    assert [step(a, "redo"), step(a, "redo")] == [f"Redid: Row 1: “{x}”" for x in TOPICS[:2]]
    step(a)
    a.answer({3: ["delivery"]})
    assert "nothing to redo" in step(a, "redo")


def test_undo_spares_what_another_window_has_worked_on(a):
    a.answer({5: ["delivery"]})
    a.act("add labels", labels=[{"name": "returns"}])
    a.answer({row: ["billing"] for row in (1, 2, 3)})
    a.another().answer({1: ["returns"], 2: ["billing"]})
    assert "but for 2 rows that another window has changed" in step(a)
    assert step(a).startswith("Left “Added the label “returns”” as it is")
    assert step(a) == "Undid: Row 5: “delivery”"
    assert a.checked() == {1: ["returns"], 2: ["billing"]}


def test_undo_names_the_question_and_never_deletes_a_restored_project(a):
    a.act("add question", name="Second", columns=["text"])
    a.answer({1: ["billing"]})
    a.attempt("delete project")
    a.act("restore project")
    assert step(a, after="0123456789") == "Took back the change that was not saved"
    assert step(a) == "Undid: Row 1: “billing”, in “Topic”"


@pytest.mark.parametrize(
    ("multi_label", "into"),
    [
        (False, "password"),
        (True, "other"),
        pytest.param(False, "other", marks=pytest.mark.slow),
        pytest.param(True, "password", marks=pytest.mark.slow),
    ],
)
def test_a_merge_moves_the_rows_and_restore_takes_it_all_back(url, multi_label, into):
    labels = [{"name": "courier", "keywords": ["parcel"]}, "password", "invoice", "other"]
    a = Window(url).open(labels=labels, multi_label=multi_label)
    moving, before, labels = rows_with(a, "courier"), a.search(), a.labels
    assert moving
    a.act("merge label", label="courier", into=into)
    if multi_label and into == "other":  # a catch-all tag is only for rows with no other
        moving = {row for row in moving if before[row][0] == ["courier"]}
    assert moving <= rows_with(a, into)
    assert {a.search()[row][1] for row in moving} == {"merge"}
    a.assert_download_agrees()
    a.labels["courier"] = labels["courier"]
    a.act("restore label", label="courier")
    a.settled()
    assert (a.search(), a.labels) == (before, labels)


def test_a_split_shares_out_the_rows_and_restore_gathers_them(url):
    a = Window(url).open()
    a.answer({1: ["delivery"]})
    moving, whole = rows_with(a, "delivery"), a.labels["delivery"]
    a.act("split label", label="delivery", parts=[{"name": "courier"}, {"name": "parcel"}])
    assert moving <= rows_with(a, "courier") | rows_with(a, "parcel")
    assert (a.checked(), a.look()["set_aside"]) == ({}, 1)
    a.answer({2: ["parcel"]})
    a.labels["delivery"] = whole
    a.act("restore label", label="delivery")
    assert (a.checked(), [*a.labels]) == ({1: ["delivery"], 2: ["delivery"]}, TOPICS)


def test_labels_that_exist_take_what_a_file_says_of_them(a):
    loaded = [{"name": "Billing", "description": "Charges", "group": "money"}, {"name": "delivery"}]
    assert a.attempt("add labels", labels=loaded).json()["summary"] == "Updated 1 label"
    a.look()
    assert [*a.labels] == TOPICS
    assert (a.labels["billing"]["description"], a.labels["billing"]["group"]) == (
        "Charges",
        "money",
    )


def test_search_reads_curly_marks_as_straight_ones(url):
    a = Window(url).open(as_csv(["It didn\u2019t come.", "It didn't work.", "It did not."]))
    assert [*a.search(words="didn't")] == [*a.search(words="DIDN\u2019T")] == [1, 2]


def test_two_projects_never_have_one_name(url):
    names = [Window(url).open(as_csv(TEXTS), [], "twice.csv").state["name"] for _ in range(2)]
    assert names == ["twice", "twice (2)"]
    book = (EXPORTS / "summary_first.xlsx").read_bytes()
    sheets = [Window(url).open(book, [], "a.xlsx", {"sheet": x}) for x in ("Tickets", "Summary")]
    assert [window.state["name"] for window in sheets] == ["a", "a, Summary"]
