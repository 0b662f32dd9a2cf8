"""What the workbench works out: sorting, finding rows, teachers, the audit and the downloads."""

import io
import threading

import openpyxl
import pytest
import yaml
from bench import Window, as_csv, running, service_for
from chat_server import chat_server
from conftest import LABELS, TICKETS, TOPICS, read_csv, varied, wait_until
from table_files import EXPORTS, TEXTS

import sortal
from sortal._workflows.projects import sorter


@pytest.fixture(scope="module")
def url(tiny, tmp_path_factory):
    with running(service_for(tiny), tmp_path_factory.mktemp("workspace")) as address:
        yield address


@pytest.fixture
def a(url):
    window = Window(url).open()
    window.settled()
    return window


def test_the_rows_get_the_librarys_labels_and_answers_teach(a, tiny):
    texts = [row["message"] for row in read_csv(TICKETS)]
    model = sortal.Classifier(TOPICS, **tiny).fit(texts)
    before = [keys for keys, _ in a.search().values()]
    assert before == [[label] for label in model.predict(texts)]
    a.answer({row: ["billing"] for row in range(1, 31)})
    a.settled()
    taught = model.teach(texts[:30], ["billing"] * 30).predict(texts)
    assert [keys for keys, _ in a.search().values()] == [[label] for label in taught]
    assert taught[30:] != [label for (label,) in before[30:]]


def test_the_verdict_has_a_next_step_for_the_page(url):
    verdict = Window(url).open(labels=["urgent", "not urgent"]).settled()["verdict"]
    assert verdict["warns"]
    assert "takes judgement" in verdict["finding"]
    assert verdict["next_step"].startswith("Ask the local judge")


def test_rows_can_be_reviewed_before_the_file_is_sorted(url, tickets, monkeypatch):
    go_on, sort = threading.Event(), sorter.Sorter._sort

    def held_up(self, start, end):
        assert not start or go_on.wait(120)
        sort(self, start, end)

    monkeypatch.setattr(sorter.Sorter, "_sort", held_up)
    monkeypatch.setattr(sorter, "_STAGES", (60, 150))
    monkeypatch.setattr(sorter, "_NEW_ROWS", 40)
    monkeypatch.setattr(sorter, "_OLD_ROWS", 25)
    a = Window(url).open(texts := as_csv(varied(tickets[0], 250)))
    wait_until(lambda: a.look()["waiting"] == 190)
    first = a.rows()
    assert {row["decided_by"] for row in first} == {"model"}
    a.answer({first[0]["row"]: ["billing"], 250: ["delivery"]})
    go_on.set()
    a.assert_download_agrees()
    assert (a.look()["waiting"], len(a.checked())) == (0, 2)
    calm = Window(url).open(texts)  # the same answers, given once all is sorted
    calm.settled()
    calm.answer(a.checked())
    assert calm.downloaded() == a.downloaded()


def test_searching_and_filtering(a):
    a.answer({1: ["delivery"]})
    a.settled()
    rows = dict(enumerate(a.downloaded(), 1))

    def those(test):
        found = [row for row, cells in rows.items() if test(cells)]
        assert 0 < len(found) < len(rows)
        return found

    assert [*a.search(words="MY passw")] == those(
        lambda x: "my" in x["message"].lower() and "passw" in x["message"]
    )
    assert [*a.search(label=a.labels["delivery"]["id"])] == those(
        lambda x: x["predicted"] == "delivery"
    )
    assert [*a.search(confidence=[0, 0.7])] == those(lambda x: float(x["confidence"]) < 0.7)
    assert [*a.search(decided_by="model")] == those(lambda x: x["decided_by"] == "model")
    shown = []
    for _ in range(2):
        page = a.call("POST", f"{a.path}/rows/more", json={"shown": shown}).json()
        shown = [row["row"] for row in page["rows"]]
    assert (sorted(shown), shown[-1], page["more"]) == ([*rows], 1, False)


def test_tags_have_reasons_and_a_sentiment_that_can_be_corrected(url):
    labels = [{"name": "invoice"}, {"name": "courier"}]
    a = Window(url).open(as_csv(TEXTS), labels, multi_label=True, sentiment=True)
    a.settled()
    (reason,) = a.call("POST", f"{a.path}/reasons", json=[4]).json()["4"]
    assert (reason["label"], reason["words"]) == (a.labels["courier"]["id"], ["courier"])
    a.act("add tag", rows=[4], label="courier", sentiment="mixed")
    assert a.downloaded()[3]["sentiment"] == "mixed"
    assert a.downloaded()[2]["sentiment"] in ("positive", "negative", "neutral")
    lines = a.call("GET", f"{a.path}/counts").json()["lines"]
    assert next(line for line in lines if line["label"] == "courier")["mixed"] == 1


def test_the_audit_is_blind_teaches_nothing_and_corrects_the_counts(a):
    before = a.search()
    drawn = a.rows(order="audit")
    assert {(row["decided_by"], *row["labels"]) for row in drawn} == {("hidden",)}
    rows = [row["row"] for row in drawn[:20]]
    assert rows != sorted(rows)
    a.answer({row: ["billing"] for row in rows}, audit=True)
    audit = a.settled()["audit"]
    right = sum(before[row][0] == ["billing"] for row in rows) / 20
    assert audit["low"] < audit["value"] == right < audit["high"]
    assert a.look()["verdict"]["finding"].startswith(
        f"Your audit of 20 random rows found {right:.0%}"
    )
    assert f"{right:.0%}" in a.download("report").decode()
    assert a.search() == before | dict.fromkeys(rows, (["billing"], "person"))
    billing = a.call("GET", f"{a.path}/counts").json()["lines"][0]
    assert (billing["count"], billing["estimate"]) == (a.labels["billing"]["count"], 60)
    a.answer({drawn[22]["row"]: ["billing"]}, audit=True)
    assert a.look()["audit"]["passed_over"] == 2


@pytest.mark.parametrize(
    ("query", "part"),
    [("by=topic", lambda x: x["topic"]), ("by=received&monthly=true", lambda x: x["received"][:7])],
)
def test_counts_by_group_and_month_are_those_of_the_download(a, query, part):
    rows, counts = a.downloaded(), a.call("GET", f"{a.path}/counts?{query}").json()
    assert counts["dates"] == ["received"]
    assert sum(line["count"] for line in counts["lines"]) == len(rows)
    for line in counts["lines"]:
        wanted = (line["part"], line["label"])
        assert line["count"] == sum((part(x), x["predicted"]) == wanted for x in rows)


@pytest.mark.parametrize("prefix", ["", "topic_"])
def test_the_downloaded_model_runs_as_it_is(a, cli, tmp_path, prefix):
    a.answer({1: ["delivery"]})
    a.answer({2: ["billing"]}, audit=True)
    if prefix:
        a.act(
            "add question",
            name="Tags?",
            columns=["message"],
            multi_label=True,
            labels=[{"name": "parcel"}],
        )
    (tmp_path / "model.zip").write_bytes(a.download("model"))
    assert cli("predict", "model.zip", TICKETS, "-o", "out.csv").status == 0
    ours, theirs = (
        [x[f"{prefix}predicted"] for x in rows] for rows in (a.downloaded(), read_csv("out.csv"))
    )
    assert (ours[:2], ours) == (["delivery", "billing"], theirs)


def test_the_questions_file_runs_and_the_report_has_every_question(a, cli, tmp_path, tiny_flags):
    a.act(
        "add question",
        name="Tags?",
        columns=["message"],
        multi_label=True,
        labels=[{"name": "parcel"}],
    )
    (tmp_path / "questions.yaml").write_bytes(a.download("questions"))
    assert cli("run", "questions.yaml", TICKETS, "-o", "out.csv", *tiny_flags).status == 0
    for name in ("topic_predicted", "tags_predicted"):
        assert [x[name] for x in read_csv("out.csv")] == [x[name] for x in a.downloaded()]
    report = a.download("report").decode()
    assert all(words in report for words in ("Topic", "Tags?", "faulty product", "parcel"))


def test_a_workbook_comes_back_as_it_was(url):
    a = Window(url).open((source := EXPORTS / "summary_first.xlsx").read_bytes(), name="a.xlsx")
    book = openpyxl.load_workbook(io.BytesIO(a.download("results")))
    assert book.sheetnames == openpyxl.load_workbook(source).sheetnames
    assert "decided_by" in [cell.value for cell in book["Tickets"][3]]


def test_labels_come_from_a_file_or_are_suggested(a):
    loaded = a.call("PUT", "/labels?name=labels.yaml", content=LABELS.read_bytes()).json()["labels"]
    b = Window(a.url).open(labels=[])
    assert len(b.call("POST", f"{b.path}/suggestions").json()["labels"]) > 1
    b.act("add labels", labels=loaded)
    wanted = sortal.Classifier(yaml.safe_load(b.download("labels"))).labels
    assert [x["name"] for x in wanted] == [x["name"] for x in loaded] == [*b.labels]
    assert any(x.get("keywords") or x.get("description") for x in wanted)


@pytest.mark.slow
def test_the_local_judge_answers(url):
    a = Window(url).open(as_csv(TEXTS[:4]), ["money", "shipping"])
    a.call("PUT", f"{a.path}/asking?who=judge")
    wait_until(lambda: a.look()["teacher"]["answers"] or a.look()["teacher"].get("ending"))
    a.settled()
    assert [*a.search().values()] == [(["money"], "teacher"), (["shipping"], "teacher")] * 2


def test_an_endpoint_is_asked_only_if_the_server_was_given_it(a, tiny, tmp_path):
    assert a.request("PUT", f"{a.path}/asking?who=endpoint").status_code == 422
    may_answer = threading.Event()
    with chat_server(lambda request: may_answer.wait(120) and "delivery") as chat:
        service = service_for(tiny, teacher=chat.url, teacher_model="any", budget=30)
        with running(service, tmp_path) as url:
            a = Window(url).open(as_csv([f"{text} {tmp_path.name}" for text in varied(TEXTS, 40)]))
            a.settled()
            assert not chat.requests
            a.call("PUT", f"{a.path}/asking?who=endpoint")
            wait_until(lambda: chat.requests)
            a.call("DELETE", f"{a.path}/asking")
            may_answer.set()
            wait_until(lambda: not a.look()["teacher"]["running"])
            assert (a.look()["teacher"]["answers"], len(chat.requests) < 30) == (0, True)
            a.call("PUT", f"{a.path}/asking?who=endpoint")
            wait_until(lambda: a.look()["teacher"]["answers"])
            a.settled()
            answered = a.search(decided_by="teacher")
    assert [*answered.values()] == [(["delivery"], "teacher")] * a.state["question"]["teacher"][
        "answers"
    ]
    assert not any(chat.url.encode() in x.read_bytes() for x in tmp_path.rglob("*") if x.is_file())
    with running(service_for(tiny), tmp_path) as a.url:  # its answers need it no more
        a.settled()
        assert a.search(decided_by="teacher") == answered
        a.act("add labels", labels=[{"name": "returns"}])
        assert a.settled()["teacher"]["is_outdated"]
        assert not a.search(decided_by="teacher")
