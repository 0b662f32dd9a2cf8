"""What the workbench works out: sorting, finding rows, counts and the audit."""

import json
import threading
from collections import Counter

import pytest
import yaml
from bench import Window, as_csv, running, service_for
from conftest import FIXTURES, LABELS, TICKETS, TOPICS, read_csv, varied, wait_until, write_csv
from table_files import TEXTS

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


@pytest.mark.filterwarnings("ignore:Do not:sortal.Notice")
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


def test_the_verdict_is_the_librarys_until_an_audit_settles_a_label(url, tiny):
    texts = [row["message"] for row in read_csv(TICKETS)]
    labels = ["urgent", "not urgent", "xylophone"]
    theirs = sortal.Classifier(labels, **tiny).fit(texts).verdict_
    a = Window(url).open(labels=labels)
    verdict = a.settled()["verdict"]
    assert (verdict["warns"], verdict["finding"]) == (True, theirs.finding)
    assert verdict["doubted"] == [a.labels[key]["id"] for key in theirs.doubted]
    assert not a.look()["notices"]

    guesses = a.search()
    drawn = {x["row"]: guesses[x["row"]][0] for x in a.rows(order="audit")[:24]}
    a.answer(drawn, audit=True)
    verdict = a.settled()["verdict"]
    assert verdict["finding"].startswith("Your audit of 24 random rows found 100% right")
    rare = [key for key in theirs.doubted if [*drawn.values()].count([key]) < 10]
    assert 0 < len(rare) < len(theirs.doubted)
    assert (verdict["warns"], verdict["doubted"]) == (True, [a.labels[x]["id"] for x in rare])


@pytest.mark.slow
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
    assert a.labels["billing"]["count"] == billing["count"] < 55 < billing["estimate"]
    a.answer({drawn[22]["row"]: ["billing"]}, audit=True)
    assert a.look()["audit"]["passed_over"] == 2


def test_counts_by_group_and_month_are_those_of_the_download(a):
    rows = a.downloaded()
    for query, parts in [
        ("by=topic", [row["topic"] for row in rows]),
        ("by=received&monthly=true", [row["received"][:7] for row in rows]),
    ]:
        lines = a.call("GET", f"{a.path}/counts?{query}").json()["lines"]
        counted = {(line["part"], line["label"]): line["count"] for line in lines if line["count"]}
        assert counted == Counter(zip(parts, (row["predicted"] for row in rows), strict=True))


def test_only_a_column_that_the_report_takes_is_offered_as_its_outcome(url):
    lines = [
        f"2026-01-0{1 + at},{('North', 'South')[at % 2]},{('yes', 'no')[at % 2]},{at % 3},{text}"
        for at, text in enumerate(TEXTS)
    ]
    a = Window(url).open("\n".join(["day,team,left,stars,text", *lines]).encode(), labels=[])
    assert a.call("GET", f"/projects/{a.project}/columns").json() == {
        "dates": ["day"],
        "groups": ["team", "left", "stars"],
        "outcomes": ["left", "stars"],
    }


def test_next_months_file_is_sorted_by_the_same_model(a, cli, tmp_path):
    a.answer({1: ["delivery"]})
    first = a.downloaded()
    later = write_csv(tmp_path / "june.csv", [{"message": x} for x in varied(TEXTS[2:3], 40)])
    a.preview("other.csv", as_csv(TEXTS))
    assert "no column “message”" in a.attempt("add file", **a.file).json()["error"]
    a.preview("june.csv", later.read_bytes())
    adding = a.act("add file", **a.file)
    june = a.state["files"][1]["id"]
    assert a.downloaded() == first
    (tmp_path / "model.zip").write_bytes(a.download("model"))
    assert cli("predict", "model.zip", later, "-o", "out.csv").status == 0
    assert [x["predicted"] for x in a.downloaded(file=june)] == [
        x["predicted"] for x in read_csv("out.csv")
    ]
    change = a.call("GET", f"{a.path}/changes?earlier=0&later={june}").json()["lines"][0]
    assert (change["label"], change["significant"]) == (read_csv("out.csv")[0]["predicted"], True)

    assert a.attempt("answer", answers=a.answers({61: ["billing"]})).json()["summary"] == (
        "Row 1 of june.csv: “billing”"
    )
    removal = a.act("undo", action=adding)
    assert (len(a.search()), a.checked(), a.downloaded()) == (60, {1: ["delivery"]}, first)
    a.act("undo", action=removal)
    assert (len(a.search(file=june)), a.checked()[61]) == (40, ["billing"])


def test_counts_keep_empty_months_and_show_no_1970(url):
    days = ["2026-01-05", "2026-01-09", "2026-04-02", "1970-01-01", "2026-04-20", "2026-04-21"]
    lines = [f"{day},{text}" for day, text in zip(days * 5, varied(TEXTS, 30), strict=True)]
    a = Window(url).open("\n".join(["date,text", *lines]).encode())
    parts = a.call("GET", f"{a.path}/counts?by=date&monthly=true").json()["parts"]
    months = {x["name"]: x["rows"] for x in parts if x["name"][0].isdigit()}
    assert months == {"2026-01": 10, "2026-02": 0, "2026-03": 0, "2026-04": 15}


def test_a_find_question_ranks_the_rows_and_bounds_what_is_left(url):
    a = Window(url).open(labels=[], criterion="my password")
    before = a.settled()["matches"]["most_left"]
    picked = [*a.search().keys() - a.search(words="password")][:40]
    picking = a.answer({row: ["other"] for row in picked})
    assert a.look()["matches"]["most_left"] == 20  # rows that were picked prove nothing of the rest
    a.act("undo", action=picking)
    for _ in range(30):
        row = a.rows(order="likeliest")[0]
        a.answer(
            {row["row"]: ["my password" if "password" in row["text"] else "other"]}, in_turn=True
        )
    true = [at for at, x in enumerate(read_csv(TICKETS), 1) if "password" in x["message"]]
    progress = a.settled()["matches"]
    assert (progress["found"], before) == (len(true), 60)
    assert progress["most_left"] < 6
    best = sorted(enumerate(a.downloaded(), 1), key=lambda x: int(x[1]["rank"]))[: len(true)]
    assert (sorted(at for at, _ in best), {x["match"].lower() for _, x in best}) == (true, {"true"})
    assert a.attempt("add labels", labels=[{"name": "more"}]).status_code == 422


@pytest.mark.slow
def test_a_sorted_file_can_be_sorted_again_and_counted_by_its_earlier_labels(a):
    b = Window(a.url).open(a.download("results"), columns=["message"])
    lines = b.call("GET", f"{b.path}/counts?by=predicted").json()["lines"]
    assert {x["part"] for x in lines if x["count"]} == {x["label"] for x in lines if x["count"]}
    assert all(x["predicted"] == x["new_predicted"] for x in b.downloaded())


def test_labels_come_from_a_file_or_are_suggested(a):
    loaded = a.call("PUT", "/labels?name=labels.yaml", content=LABELS.read_bytes()).json()["labels"]
    b = Window(a.url).open(labels=[])
    assert len(b.call("POST", f"{b.path}/suggestions").json()["labels"]) > 1
    b.act("add labels", labels=loaded)
    wanted = sortal.Classifier(yaml.safe_load(b.download("labels"))).labels
    assert [x["name"] for x in wanted] == [x["name"] for x in loaded] == [*b.labels]
    assert any(x.get("keywords") or x.get("description") for x in wanted)


@pytest.mark.slow
def test_the_example_opens_on_right_answers_that_are_said_to_be(tmp_path):
    truth = json.loads((FIXTURES / "example-topics.json").read_bytes())  # as they were written
    with running(service_for({"encoder": sortal.Classifier([]).encoder}), tmp_path) as url:
        project = Window(url).call("PUT", "/examples/0123456789").json()["id"]
        a = Window(url, project)
        verdict, found = a.settled()["verdict"], a.search()
        right = [found[row][0] == [topic] for topic, rows in truth.items() for row in rows]
        assert sum(right) > 0.93 * len(right)
        assert ("look reliable" in verdict["finding"], verdict["cause"]) == (True, "sound")

        tags = Window(url, project, a.state["questions"][1]["id"])
        assert tags.settled()["verdict"]["cause"] == "sound"
        found = tags.search()
        tag_of = dict(zip(a.labels, tags.labels, strict=False))  # in the same order
        right = [found[row][0] == [tag] for topic, tag in tag_of.items() for row in truth[topic]]
        assert sum(right) > 0.85 * len(right)
        report = a.download("report", by=["line"], outcome="rating").decode()
        assert ("wifi" in report, "not rely" in report) == (True, False)
