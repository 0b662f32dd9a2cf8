"""The workspace on the disk: earlier formats, damage, and servers that are killed."""

import json
import random
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from bench import Window, as_csv, running, service_for
from conftest import FIXTURES, serving, wait_until
from table_files import EXPORTS, TEXTS

import sortal
from sortal._workflows.projects.records import read_rows
from sortal._workflows.projects.workspace import Workspace


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def windows(url):
    listing = Window(url).call("GET", "/projects").json()
    assert not listing["notices"]
    return {
        each["files"][0]["file_name"]: Window(url, each["id"])
        for each in listing["projects"]
        if not each["removed"]
    }


def test_released_workspaces_open_whole_and_once_and_are_left_alone(tiny, tmp_path):
    for fixture in ("workbench-v1", "release-1/workspace"):
        shutil.copytree(FIXTURES / fixture, tmp_path, dirs_exist_ok=True)
    before = contents(tmp_path)
    with running(service_for(tiny), tmp_path) as url:
        found = windows(url)
        assert {name: window.checked() for name, window in found.items()} == {
            "notes.csv": {2: ["billing"]},
            "tickets.csv": {1: ["delivery"], 3: ["billing"], 6: ["other"]},
            "tags.csv": {1: ["delivery"], 3: ["billing", "delivery"], 6: [], 7: []},
        }
        for window in (found["tickets.csv"], found["tags.csv"]):
            assert window.labels["billing"]["keywords"] == ["refund"]
            assert window.labels["delivery"]["description"] == "Late or lost parcels"
            assert window.labels["other"]["other"]
            (window.labels["returns"],) = window.state["question"]["removed_labels"]
            window.act("restore label", label="returns")
            assert window.checked()[7] == ["returns"]
            window.assert_download_agrees()
    assert len(Workspace(tmp_path, {}).list_projects()) == 3
    assert before.items() <= contents(tmp_path).items()


@pytest.mark.slow
def test_a_released_review_gives_the_labels_that_it_gave(tmp_path):
    shutil.copytree(FIXTURES / "workbench-v1", tmp_path, dirs_exist_ok=True)
    with running(service_for({"encoder": sortal.Classifier([]).encoder}), tmp_path) as url:
        labels = [row["predicted"] for row in windows(url)["notes.csv"].downloaded()]
    assert labels == ["billing", "billing", "delivery"]


def review(folder, source, column, corrections, version=1):
    folder.mkdir()
    shutil.copy(source, folder / f"source{source.suffix}")
    fields = {"name": source.name, "source": f"source{source.suffix}", "column": column}
    fields |= {"several": False, "labels": [{"name": "a"}], "corrections": corrections}
    stored = json.dumps({"format": "sortal-review", "version": version, **fields})
    (folder / "review.json").write_text(stored)


@pytest.mark.parametrize(
    ("name", "column", "position", "text"),
    [
        # Each position is where the first release had that text.
        ("qualtrics.csv", "Q2", 7, TEXTS[5]),
        ("qualtrics.csv", "Q2", 0, "What went wrong with your order?"),
        ("one_question.csv", "text", 0, "What went wrong with your order?"),
        ("surveymonkey_wide.csv", "Open-Ended Response", 0, TEXTS[0]),
        (
            "no_header.csv",
            "I was charged twice for my order.",
            1,
            "I forgot my password again today.",
        ),
        ("sidenote.csv", "I was charged twice.", 0, "I forgot my password."),
        ("inch_mark.tsv", "message", 1, "My parcel never came to the house."),
        ("summary_first.xlsx", "Month", 11, "Dec"),
        ("title.xlsx", "column 5", 2, "My parcel never came to the house."),
    ],
)
def test_a_correction_follows_its_text_where_the_file_is_now_read_otherwise(
    tmp_path, name, column, position, text
):
    review(tmp_path / "old", EXPORTS / name, column, {position: ["a"]})
    (project,) = (workspace := Workspace(tmp_path, {})).list_projects()
    (question,) = project.questions.values()
    with workspace.store.reading() as db:
        rows = [*read_rows(db, project.id, project.first_file)]
    assert [rows[row - 1][question.columns[0]] for row in question.answers] == [text]


@pytest.mark.parametrize("suffix", [".csv", ".txt"])
def test_a_review_opens_even_if_its_file_would_now_be_refused(tmp_path, suffix):
    source = tmp_path / f"in{suffix}"
    source.write_bytes("text\nCafé naïve déjà.\nÜber alles.\n".encode() + b"One bad \xe9 byte.\n")
    review(tmp_path / "old", source, "text", {2: ["a"]})
    workspace = Workspace(tmp_path, {})
    assert not workspace.notices
    assert [len(x.questions[1].answers) for x in workspace.list_projects()] == [1]


@pytest.mark.parametrize("name", ["whatsapp_android.txt", "savedrecs.txt"])
def test_a_review_of_a_chat_or_of_papers_keeps_a_text_on_each_line(tmp_path, name):
    review(tmp_path / "old", EXPORTS / name, "text", {})
    (project,) = Workspace(tmp_path, {}).list_projects()
    assert project.first_file.size == len((EXPORTS / name).read_bytes().strip().splitlines())


def test_a_damaged_or_newer_review_is_named_and_the_rest_open(tmp_path):
    for name, version in (("good", 1), ("newer", 7), ("damaged", 1)):
        review(tmp_path / name, EXPORTS / "two_questions.csv", "id", {}, version)
    (tmp_path / "damaged" / "review.json").write_text("{")
    damaged, newer = (workspace := Workspace(tmp_path, {})).notices
    assert ("is damaged" in damaged, "newer format version 7" in newer) == (True, True)
    assert len(workspace.list_projects()) == 1


def test_format_version_2_opens(tiny, tmp_path):
    shutil.copytree(FIXTURES / "workbench-v2", tmp_path, dirs_exist_ok=True)
    with running(service_for(tiny), tmp_path) as url:
        a = windows(url)["notes.csv"]
        assert a.checked() == {1: ["billing"], 2: ["delivery"], 4: ["delivery"]}
        assert a.settled()["teacher"]["answers"] == 1
        assert a.look()["audit"]["rows"]
        a.assert_download_agrees()
        a.act(
            "undo",
            action=a.call("GET", f"/projects/{a.project}/actions").json()["actions"][0]["id"],
        )
        assert a.checked()[4] == ["couriers"]


def test_a_workspace_of_format_version_3_opens_whole(tiny, tmp_path):
    shutil.copytree(FIXTURES / "workbench-v3", tmp_path, dirs_exist_ok=True)
    with running(service_for(tiny), tmp_path) as url:
        (a,) = windows(url).values()
        assert a.checked() == {1: ["billing"], 2: ["delivery"]}
        (a.labels["returns"],) = a.state["question"]["removed_labels"]
        a.act("restore label", label="returns")
        assert a.checked() == {1: ["billing"], 2: ["returns"]}


def test_the_last_workspace_of_format_version_2_opens_whole(tiny, tmp_path):
    shutil.copytree(FIXTURES / "workbench-v2-full", tmp_path, dirs_exist_ok=True)
    with running(service_for(tiny), tmp_path) as url:
        (a,) = windows(url).values()
        assert a.checked() == {1: ["billing"], 5: ["billing"], 10: ["delivery"]}
        assert a.settled()["audit"]["rows"] == 1
        assert a.search(decided_by="teacher") == dict.fromkeys(
            [2, 3, 6, 7], (["delivery"], "teacher")
        )
        history = a.call("GET", f"/projects/{a.project}/actions").json()["actions"]
        opinion = next(x["id"] for x in history if "second opinion" in x["summary"])
        undoing = a.act("undo", action=opinion)
        assert a.look()["teacher"]["answers"] == 0
        a.act("undo", action=undoing)
        assert a.look()["teacher"]["answers"] == 4

        assert a.labels["delivery"]["keywords"] == ["couriers", "driver"]
        (a.labels["couriers"],) = a.state["question"]["removed_labels"]
        a.act("restore label", label="couriers")
        assert (a.checked()[10], a.labels["delivery"]["keywords"]) == (["couriers"], [])

        tags = Window(url, a.project, a.state["questions"][1]["id"])
        (tags.labels["wifi"],) = tags.state["question"]["removed_labels"]
        tags.act("restore label", label="wifi")
        assert tags.checked() == {2: [], 3: ["courier"], 7: ["wifi"]}
        assert tags.downloaded()[2]["mentions_sentiment"] == "mixed"
        listed = a.call("GET", "/projects").json()["projects"]
        assert [x["name"] for x in listed if x["removed"]] == ["deleted"]


@pytest.mark.slow
def test_files_that_version_2_read_otherwise_keep_their_rows_and_layout(tiny, tmp_path):
    shutil.copytree(FIXTURES / "workbench-v2-guessed", tmp_path, dirs_exist_ok=True)
    with running(service_for(tiny), tmp_path) as url:
        found = windows(url)
        assert found["chat.txt"].downloaded()[2]["text"] == "It is on its way."
        assert found["bad_byte.csv"].download("results").decode("utf-8-sig").startswith("id;text;")
        assert not any(window.download_notice() for window in found.values())


@pytest.mark.slow
def test_an_erased_project_takes_its_folder_of_version_1_only_if_the_user_agrees(tiny, tmp_path):
    shutil.copytree(FIXTURES / "release-1/workspace", tmp_path, dirs_exist_ok=True)
    with running(service_for(tiny), tmp_path) as url:
        for window, agrees in zip(windows(url).values(), (False, True), strict=True):
            window.attempt("delete project")
            listed = window.call("GET", "/projects").json()["projects"]
            (folder,) = [Path(name) for each in listed for name in each["old_folders"]]
            window.call("DELETE", f"/projects/{window.project}?with_old_folders={agrees}")
            assert folder.exists() != agrees


def test_a_newer_or_damaged_store_says_which(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "workbench.sqlite")) as db:
        db.execute("PRAGMA user_version = 4")
    with pytest.raises(sortal.InputError, match="newer format version 4"):
        Workspace(tmp_path, {})
    path.write_bytes(b"Not a database at all. " * 50)
    with pytest.raises(sortal.InputError, match="is damaged"):
        Workspace(tmp_path, {})


class Person:
    """Acts at random on what it last saw, and sends each action until it is answered."""

    def __init__(self, seed, window):
        self.random, self.window, self.name = random.Random(seed), window, f"person{seed}"
        self.acknowledged, self.refused, self.resent = [], 0, 0

    def next_action(self):
        window, choose = self.window, self.random.choice
        keys, name = [*window.labels], f"{self.name} {self.random.randrange(10**9)}"
        own = [key for key in keys if key.startswith("person")]
        kind = choose(["answer"] * 8 + ["add", "add", "rename", "remove", "merge", "undo", "undo"])
        if kind == "add":
            return window.sent("add labels", labels=[{"name": name}])
        if kind == "rename" and own:
            return window.sent("edit label", label=choose(own), name=name)
        if kind == "remove" and own:
            return window.sent("remove label", label=choose(own))
        if kind == "merge" and own:
            return window.sent("merge label", label=choose(own), into=choose(keys))
        if kind == "undo" and self.acknowledged:
            return window.sent("undo", action=choose(self.acknowledged[-4:])[1]["id"])
        rows = self.random.sample(range(1, 21), choose([1, 1, 3]))
        return window.sent("answer", answers=window.answers({row: [choose(keys)] for row in rows}))

    def persist(self, work):
        outcome = []

        def attempt():
            try:
                outcome.append(work())
            except httpx.TransportError:
                self.resent += 1
            return outcome

        wait_until(attempt)
        return outcome[0]

    def work(self, is_over):
        while not is_over.is_set():
            if self.random.random() < 0.3:
                self.persist(self.window.look)
            body = self.next_action()
            response = self.persist(lambda body=body: self.window.send(body))
            assert response.status_code in (200, 409, 422), response.text
            if response.is_success:
                self.acknowledged.append((response.json()["revision"], body))
                if self.random.random() < 0.1:  # as if the reply had been lost
                    assert (
                        self.persist(lambda body=body: self.window.send(body)).text == response.text
                    )
            self.refused += response.status_code == 409


def replayed(labels, bodies, ids):
    """What the actions should leave: each live label's name, and each answered row's label."""
    facts, done = {("name", x["id"]): key for key, x in labels.items()}, {}
    for body in bodies:
        action, label = body["action"], body["action"].get("label")
        match action["do"]:
            case "answer":
                new = {("row", x["row"]): x["labels"][0] for x in action["answers"]}
            case "add labels":
                facts["name", label := next(ids)] = action["labels"][0]["name"]
                facts["gone", label], new = True, {("gone", label): None}
            case "edit label":
                new = {("name", label): action["name"]}
            case "remove label":
                new = {("gone", label): True}
            case "merge label":
                new = {("gone", label): True, ("heir", label): action["into"]}
            case _:
                undone = ("undone", action["action"])
                new = {} if facts.get(undone) else done[action["action"]] | {undone: True}
        done[body["id"]] = {key: facts.get(key) for key in new if facts.get(key) != new[key]}
        facts |= new

    def heir(label, steps=99):
        return (
            label
            if not facts.get(("gone", label))
            else steps and heir(facts.get(("heir", label)), steps - 1)
        )

    names = {at: x for (kind, at), x in facts.items() if kind == "name" and heir(at) == at}
    rows = {at: heir(x) for (kind, at), x in facts.items() if kind == "row"}
    return [*names.values()], {row: [names[at]] for row, at in rows.items() if at}


@pytest.mark.slow
def test_two_people_on_two_servers_lose_nothing_while_one_is_killed(tiny, tmp_path):
    flags, is_over = (f"--encoder={tiny['encoder']}", "--workspace", tmp_path), threading.Event()
    with running(service_for(tiny), tmp_path) as steady, ThreadPoolExecutor(3) as pool:
        first = Window(steady).open(as_csv([*TEXTS * 3, "", "n/a"]))
        labels, people = first.labels, [Person(seed, first.another()) for seed in range(3)]
        working, chance = [], random.Random(0)
        try:
            for _ in range(2):
                with serving(*flags) as url:  # which ends by killing it
                    people[0].window.url = people[1].window.url = url
                    working = working or [pool.submit(x.work, is_over) for x in people[:2]]
                    with ThreadPoolExecutor(1) as beside:  # the third uses the second server
                        third = beside.submit(people[2].work, paused := threading.Event())
                        goal = len(people[0].acknowledged) + chance.randrange(25, 50)
                        wait_until(
                            lambda goal=goal, working=working: (
                                len(people[0].acknowledged) > goal or working[0].done()
                            )
                        )
                        paused.set()
                        third.result()
        finally:
            people[0].window.url = people[1].window.url = steady
            is_over.set()
        for each in working:
            each.result()

        acknowledged = sorted(
            (x for person in people for x in person.acknowledged), key=lambda x: x[0]
        )
        first.look()
        revisions = [revision for revision, _ in acknowledged]
        assert revisions == [*range(2, first.state["revision"] + 1)]  # each once, and no other
        assert all(person.refused for person in people)
        assert people[0].resent
        ids = iter(range(len(labels) + 1, 10**6))
        names, rows = replayed(labels, [body for _, body in acknowledged], ids)
        assert (first.checked(), [*first.labels]) == (rows, names)
        first.assert_download_agrees()
