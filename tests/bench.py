"""What the workbench's tests share: a real server, and a client that acts as the page does."""

import csv
import io
import secrets
import socket
import threading
import time
from contextlib import contextmanager
from urllib.parse import unquote

import httpx
from conftest import TICKETS, TOPICS

from sortal._apps.api import Access, application, server_for
from sortal._workflows.service import Service


def service_for(tiny, model=None, **asking):
    options = {"encoder": tiny["encoder"], "threads": 1, "device": "cpu", "cache": True}
    return Service(model, options, {}, asking, own_encoder=False)


@contextmanager
def running(service, workspace, token=None, port=0):
    """The address of a server on a thread of this process."""
    server = server_for(application(service, workspace, Access("127.0.0.1", token)))
    with socket.create_server(("127.0.0.1", port), backlog=256) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def as_csv(texts):
    file = io.StringIO()
    csv.writer(file).writerows([("id", "text"), *enumerate(texts, 1)])
    return file.getvalue().encode()


class Window:
    """One tab, on one question of one project. It knows only what it last looked at."""

    _http = httpx.Client(timeout=120)

    def __init__(self, url, project=None, question=0):
        self.url, self.project, self.question = url, project, question
        self.client = secrets.token_hex(8)
        if project:
            self.look()

    def request(self, method, path, **options):
        return self._http.request(method, f"{self.url}/workbench{path}", **options)

    def call(self, method, path, **options):
        while (response := self.request(method, path, **options)).status_code == 202:
            pass
        assert response.status_code == 200, response.text
        return response

    def preview(self, name, data, **reading):
        upload = self.call("PUT", "/uploads", params={"name": name}, content=data).json()["upload"]
        self.file = {"upload": upload, "name": name, "reading": reading}
        return self.request("POST", "/preview", json=self.file)

    def open(self, data=None, labels=TOPICS, name="in.csv", reading=(), **question):
        shown = self.preview(name, data or TICKETS.read_bytes(), **dict(reading)).json()
        asked = {"name": "Topic", "columns": shown["likeliest"], **question}
        asked["labels"] = [x if isinstance(x, dict) else {"name": x} for x in labels]
        self.project = secrets.token_hex(8)
        self.call("PUT", f"/projects/{self.project}", json=self.file | {"questions": [asked]})
        self.look()
        return self

    def another(self):
        return Window(self.url, self.project, self.question)

    def look(self):
        query = f"question={self.question}&client={self.client}"
        self.state = self.call("GET", f"/projects/{self.project}?{query}").json()
        asked = self.state["question"] or {"id": 0, "labels": []}
        self.question, self.labels = asked["id"], {x["key"]: x for x in asked["labels"]}
        return asked

    def settled(self):
        deadline = time.monotonic() + 120
        while not self.look()["is_settled"]:
            assert time.monotonic() < deadline
            time.sleep(0.04)  # looking more often would take the interpreter from the sorting
        assert not self.state["question"]["problem"]
        return self.state["question"]

    @property
    def path(self):
        return f"/projects/{self.project}/questions/{self.question}"

    def sent(self, do, **fields):
        """Labels are given by the keys that this window last saw."""
        fields |= {x: self.labels[fields[x]]["id"] for x in ("label", "into") if x in fields}
        self.last = secrets.token_hex(8)
        action = {"do": do, "question": self.question, **fields}
        return {"id": self.last, "client": self.client, "seen": self.state["revision"]} | {
            "action": action
        }

    def send(self, body):
        path = f"/projects/{self.project}/actions"
        while (response := self.request("POST", path, json=body)).status_code == 202:
            time.sleep(0.02)
        return response

    def attempt(self, do, **fields):
        return self.send(self.sent(do, **fields))

    def act(self, do, **fields):
        """Returns the action's id."""
        response = self.attempt(do, **fields)
        assert response.status_code == 200, response.text
        self.look()
        return self.last

    def answers(self, by_row):
        return [
            {"row": row, "labels": keys and [self.labels[key]["id"] for key in keys]}
            for row, keys in by_row.items()
        ]

    def answer(self, by_row, **fields):
        return self.act("answer", answers=self.answers(by_row), **fields)

    def search(self, **wanted):
        """Every row that matches, by its id: its labels' keys, and who decided."""
        self.look()
        keys = {label["id"]: key for key, label in self.labels.items()}
        shown = self.rows("all", **wanted)
        return {
            row["row"]: ([keys[x["label"]] for x in row["labels"]], row["decided_by"])
            for row in self.rows("shown", shown=shown)
        }

    def rows(self, which="more", **wanted):
        return self.call("POST", f"{self.path}/rows/{which}", json=wanted).json()["rows"]

    def checked(self):
        return {row: keys for row, (keys, _) in self.search(decided_by="person").items()}

    def download(self, what, **choices):
        path = f"/projects/{self.project}/downloads/{what}"
        return self.call("POST", path, json={"question": self.question, **choices}).content

    def download_notice(self):
        response = self.call("POST", f"/projects/{self.project}/downloads/results", json={})
        return unquote(response.headers["Sortal-Notice"])

    def downloaded(self, **choices):
        text = self.download("results", **choices).decode("utf-8-sig")
        return [*csv.DictReader(io.StringIO(text))]

    def assert_download_agrees(self):
        self.settled()
        rows = enumerate(self.downloaded(), 1)
        shown = self.search().items()
        assert {row: (keys, who.replace("partly", "person")) for row, (keys, who) in shown} == {
            row: ([*filter(None, x["predicted"].split("|"))], x["decided_by"] or "nobody")
            for row, x in rows
        }
