"""The workbench's actions, through the routes that its page calls."""

import io
import re
import sqlite3
import zipfile

import pytest
from bench import Window, as_csv, running, service_for
from conftest import TOPICS
from table_files import EXPORTS, TEXTS

from sortal._apps import workbench
from sortal._workflows.projects import store, uploads


@pytest.fixture(scope="module")
def service(tiny):
    return service_for(tiny)


@pytest.fixture(scope="module")
def url(service, tmp_path_factory):
    with running(service, tmp_path_factory.mktemp("workspace")) as address:
        yield address


@pytest.fixture
def a(url):
    return Window(url).open(as_csv(TEXTS))


@pytest.fixture
def tags(url):
    return Window(url).open(as_csv(TEXTS), multi_label=True)


def test_a_stale_window_changes_only_what_it_edits(a):
    a.answer({1: ["billing"], 2: ["delivery"]})
    b = a.another()
    a.act("remove label", label="account access")
    a.act("edit label", label="delivery", description="Parcels")
    b.act("edit label", label="delivery", keywords=["courier"])
    assert a.checked() == {1: ["billing"], 2: ["delivery"]}
    assert [*a.labels] == TOPICS[1:]
    assert [a.labels["delivery"][x] for x in ("description", "keywords")] == [
        "Parcels",
        ["courier"],
    ]


def test_labels_added_in_two_windows_are_all_kept(a):
    b = a.another()
    a.act("add labels", labels=[{"name": "returns"}])
    a.answer({3: ["returns"]})
    b.act("add labels", labels=[{"name": "praise"}, {"name": "Returns"}])
    assert a.checked() == {3: ["returns"]}
    assert [*a.labels] == [*TOPICS, "returns", "praise"]


def test_each_window_keeps_its_own_file(a, url):
    b = Window(url).open(as_csv(["Another file.", "Quite another."]))
    a.answer({1: ["delivery"]})
    assert (b.checked(), len(a.downloaded()), len(b.downloaded())) == ({}, len(TEXTS), 2)
    assert b.attempt("answer", answers=a.answers({1: ["billing"]})).status_code == 422
    assert b.attempt("answer", question=a.question, answers=[]).status_code == 409


def test_the_second_to_answer_a_row_is_told_and_may_insist(a):
    b = a.another()
    a.answer({1: ["billing"]})
    body = b.sent("answer", answers=b.answers({2: ["billing"], 1: ["delivery"]}))
    refusal = b.send(body)
    assert refusal.status_code == 409
    assert refusal.json()["error"] == "In another window, row 1 became “billing”."
    assert a.checked() == {1: ["billing"]}
    assert b.attempt("answer", answers=b.answers({1: ["billing"], 3: ["billing"]})).is_success
    assert b.send(body | {"seen": refusal.json()["revision"]}).is_success
    assert a.checked() == {1: ["delivery"], 2: ["billing"], 3: ["billing"]}


def test_an_edit_to_a_label_that_changed_or_went_is_refused(a):
    b = a.another()
    a.act("edit label", label="billing", name="payments")
    a.act("remove label", label="delivery")
    assert b.attempt("edit label", label="billing", name="money").status_code == 409
    assert b.attempt("edit label", label="delivery", name="post").status_code == 409
    assert b.attempt("answer", answers=b.answers({1: ["delivery"]})).status_code == 409
    b.answer({2: ["billing"]})
    assert a.checked() == {2: ["payments"]}


def test_an_action_sent_twice_is_done_once(a):
    body = a.sent("answer", answers=a.answers({1: ["billing"]}))
    first = a.send(body).json()
    a.answer({1: ["delivery"]})
    assert a.send(body).json() == first
    for _ in range(2):  # a double click
        assert a.attempt("remove label", label="faulty product").is_success
    assert (a.checked(), [*a.labels]) == ({1: ["delivery"]}, TOPICS[:3])


def test_answers_stay_with_their_column(url):
    a = Window(url).open(
        (EXPORTS / "two_questions.csv").read_bytes(), columns=["What did you like?"]
    )
    a.answer({1: ["billing"]})
    labels = [{"name": "pay"}, {"name": "billing"}]
    added = a.attempt(
        "add question", name="Better", columns=["What should we improve?"], labels=labels
    )
    assert Window(url, a.project, added.json()["question"]).checked() == {}
    first = a.downloaded()[0]
    assert (first["topic_decided_by"], first["better_decided_by"]) == ("person", "model")


def test_removing_a_tag_takes_only_that_tag(tags):
    tags.answer({1: ["billing", "delivery"], 2: ["delivery"], 3: []})
    removal = tags.act("remove label", label="delivery")
    assert tags.checked() == {1: ["billing"], 2: [], 3: []}
    tags.answer({2: ["billing"]})
    tags.act("undo", action=removal)
    assert tags.checked() == {1: ["billing", "delivery"], 2: ["billing", "delivery"], 3: []}
    tags.assert_download_agrees()


@pytest.mark.slow
def test_every_action_can_be_undone_and_redone_after_a_restart(service, tmp_path):
    def shown(window):
        state = window.look() and window.state
        labels = [label | {"count": 0} for label in state["question"]["labels"]]
        return state["name"], state["questions"], labels, window.checked()

    with running(service, tmp_path) as url:
        a, done = Window(url).open(as_csv(TEXTS)), []
        for do, fields in [
            (
                "answer",
                {"answers": a.answers({1: ["billing"], 2: ["delivery"], 3: ["faulty product"]})},
            ),
            ("answer", {"answers": a.answers({1: ["delivery"], 3: None})}),
            ("add labels", {"labels": [{"name": "other"}]}),
            ("edit label", {"label": "billing", "name": "money", "other": True}),
            ("merge label", {"label": "delivery", "into": "account access"}),
            ("remove label", {"label": "account access"}),
            ("edit question", {"name": "Tags", "multi_label": True}),
            ("add question", {"name": "Second", "columns": ["text"]}),
            ("remove question", {}),
            ("rename project", {"name": "Renamed"}),
        ]:
            done.append((shown(a), a.act(do, **fields)))
        end = shown(a)
    with running(service, tmp_path) as url:
        b, undoings = Window(url, a.project), []
        for before, action in reversed(done):
            b.question = 0
            undoings.append(b.act("undo", action=action))
            b.question = 0
            assert shown(b) == before
        for undoing in reversed(undoings):
            b.act("undo", action=undoing)
        assert shown(b) == end


def test_undoing_never_overwrites_a_later_change(a):
    first = a.answer({1: ["billing"]})
    a.another().answer({1: ["delivery"]})
    assert "changed since" in a.attempt("undo", action=first).json()["error"]
    assert a.checked() == {1: ["delivery"]}


def test_merged_labels_pool_their_answers_and_words(a):
    a.answer({1: ["billing"], 2: ["delivery"]})
    a.act("merge label", label="billing", into="delivery")
    assert a.checked() == {1: ["delivery"], 2: ["delivery"]}
    assert a.labels["delivery"]["keywords"] == ["billing"]
    a.assert_download_agrees()


def test_a_label_that_is_typed_again_has_its_answers_and_key_back(a):
    a.answer({1: ["billing"]})
    a.act("remove label", label="billing")
    assert (a.checked(), a.look()["set_aside"]) == ({}, 1)
    a.act("add labels", labels=[{"name": "Billing"}])
    assert (a.checked(), a.labels["Billing"]["digit"]) == ({1: ["Billing"]}, "2")


def test_answers_outlast_a_change_of_kind(tags):
    tags.answer(answers := {1: ["billing", "delivery"], 2: ["delivery"]})
    tags.settled()
    tags.act("edit question", multi_label=False)
    assert tags.checked() == {2: ["delivery"]}
    tags.act("edit question", multi_label=True)
    assert tags.checked() == answers
    tags.assert_download_agrees()


def test_keys_keep_their_meaning(a):
    a.act("remove label", label="billing")
    a.act("add labels", labels=[{"name": f"topic {letter}"} for letter in "abcdefghi"])
    assert [x["digit"] for x in a.labels.values()] == [*"1345678902", None, None]


def test_a_renamed_catch_all_keeps_its_role(a):
    a.act("add labels", labels=[{"name": "other"}])
    a.act("edit label", label="other", name="the rest")
    assert [key for key, label in a.labels.items() if label["other"]] == ["the rest"]
    assert "other: true" in a.download("labels").decode()


def test_equal_texts_and_empty_rows_download_as_the_page_has_them(url):
    a = Window(url).open(as_csv([*TEXTS, TEXTS[0], TEXTS[0], "", "", "n/a"]))
    a.answer({1: ["billing"], 7: ["delivery"], 9: ["faulty product"]})
    a.assert_download_agrees()
    rows = [(x["predicted"], x["decided_by"]) for x in a.downloaded()]
    assert [rows[0], rows[6], *rows[8:10]] == [
        ("billing", "person"),
        ("delivery", "person"),
        ("faulty product", "person"),
        ("", ""),
    ]
    assert rows[7][1] == "match"
    assert (a.look()["unlabelled"], [*a.search(label="none")]) == (2, [10, 11])


def test_the_preview_has_the_readers_choices_and_notices(url):
    a, book = Window(url), (EXPORTS / "summary_first.xlsx").read_bytes()
    shown = a.preview("book.xlsx", book).json()
    other = next(x for x in shown["sheets"] if x != shown["reading"]["sheet"])
    assert a.preview("book.xlsx", book, sheet=other, header_row=0).json()["rows"] != shown["rows"]
    russian = "id,text\n1,Где моя посылка?\n".encode("cp1251")
    (notice,) = a.preview("in.csv", russian).json()["notices"]
    assert re.fullmatch(r"Reading in\.csv as cp1251.* give “Encoding”\.", notice)
    chat = (EXPORTS / "whatsapp_android.txt").read_bytes()
    messages, lines = (a.preview("in.txt", chat, header_row=x).json() for x in (None, 0))
    assert "“Header row: No header”" in messages["notices"][0]
    assert messages["has_header_choice"]
    assert messages["size"] < lines["size"]
    assert a.preview("in.csv", russian, encoding="cp1251").json()["is_foreign"]
    assert not shown["is_foreign"]
    a.open(russian, reading={"encoding": "cp1251"})
    assert a.downloaded()[0]["text"] == "Где моя посылка?"


def test_refusals_are_in_the_pages_own_words(a, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_ROWS", 3)
    with zipfile.ZipFile(document := io.BytesIO(), "w") as parts:
        main = '<Relationship Id="1" Type="a/officeDocument" Target="word/document.xml"/>'
        parts.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
    refusals = [
        a.attempt("edit label", label="billing", name=" "),
        a.attempt("edit label", label="billing", name="delivery"),
        a.attempt("add labels", labels=[{"name": "other"}, {"name": "misc"}]),
        a.attempt("answer", answers=a.answers({99: ["billing"]})),
        a.attempt("fly"),
        a.preview("photo.xlsx", b"\x89PNG\r\n\x1a\n\0\0\0\0"),
        a.preview("photo.csv", b"\x89PNG\r\n\x1a\n\0\0\0\0"),
        a.preview("cut.xlsx", b"PK\3\4 and no more"),
        a.preview("empty.csv", b"id,text\n"),
        a.preview("long.csv", as_csv(TEXTS)),
        a.request("PUT", "/labels?name=bad.yaml", content=b"- [unclosed"),
        a.preview("letter.docx", document.getvalue()),
    ]
    assert "is a document" in refusals[-1].json()["error"]
    assert refusals[0].json()["error"] == "A label needs a name."
    for refusal in refusals:
        assert refusal.status_code == 422
        assert not re.search(r"--|`|\w=|body\.|Error|BadZip|/files/|/tmp", refusal.json()["error"])
    assert a.look()["labels"] == a.another().look()["labels"]


def test_no_request_can_name_a_file(a):
    wanted = {"upload": "../workbench.sqlite", "name": "x", "reading": {}}
    assert a.request("POST", "/preview", json=wanted).status_code == 404


def test_a_deleted_project_comes_back_until_it_is_erased(service, tmp_path):
    with running(service, tmp_path) as url:
        a = Window(url).open(as_csv(["A very private remark.", *TEXTS]))
        a.answer({1: ["billing"]})
        assert a.request("DELETE", f"/projects/{a.project}").status_code == 422
        assert a.attempt("delete project").is_success
        assert a.attempt("answer", answers=a.answers({2: ["billing"]})).status_code == 409
        a.act("restore project")
        assert a.checked() == {1: ["billing"]}
        a.attempt("delete project")
        a.call("DELETE", f"/projects/{a.project}")
        assert a.call("GET", "/projects").json()["projects"] == []
        assert not any(b"private" in x.read_bytes() for x in tmp_path.rglob("*") if x.is_file())


def test_a_full_disk_is_no_refusal_and_loses_nothing(a, monkeypatch):
    def full(db, table, question, row, value):
        write(db, table, question, row, value)
        raise sqlite3.OperationalError("database or disk is full")

    write, body = store.write_value, a.sent("answer", answers=a.answers({1: ["billing"]}))
    with monkeypatch.context() as patch:
        patch.setattr(store, "write_value", full)
        assert a.send(body).status_code == 507
    assert a.checked() == {}
    assert (a.send(body).status_code, a.checked()) == (200, {1: ["billing"]})


def test_the_guards_cover_every_route_and_an_api_leaves_no_workspace(service, tmp_path):
    routes = workbench.routes.make_router(None).routes
    assert len(routes) > 15
    with running(service, tmp_path / "workspace", "secret") as url:
        a, token = Window(url), {"Authorization": "Bearer secret"}
        for route in routes:
            path = re.sub(r"\{\w+\}", "12345678", route.path.removeprefix("/workbench"))
            (method,) = route.methods
            sent = [
                {},
                token | {"Host": "elsewhere.example"},
                token | {"Origin": "https://elsewhere.example"},
            ]
            assert [a.request(method, path, headers=x).status_code for x in sent] == [401, 403, 403]
        assert a._http.get(url).is_success
        assert not (tmp_path / "workspace").exists()
