"""`describe`, against a stand-in for a chat endpoint."""

import json
import re
from pathlib import Path

import pytest
from chat_server import Response, chat_server
from services import REFUSALS

import sortal
from sortal import Label
from sortal._text.labels import gather

# Where the labels go is checked through the command.
pytestmark = pytest.mark.filterwarnings("ignore:(To describe|'other' is treated):sortal.Notice")


def asked_about(request):
    return re.search(r'for the label "(.*)"', request.text)[1]


def write_entry(request):
    name = asked_about(request)
    examples = [f"My {name} went wrong, case {at}." for at in range(7)]
    entry = {"description": f"About\n{name}.", "examples": [name, "Please help!", *examples]}
    return f"Here you are:\n```json\n{json.dumps(entry)}\n```"


@pytest.fixture
def server():
    with chat_server(write_entry) as server:
        yield server


def test_it_fills_in_what_is_lacking_and_is_sent_no_text(server):
    labels = [
        Label("refund", description="Money back", matches=["private match"]),
        Label("delivery", examples=["A private row"], keywords=["courier"]),
        Label("account", description="Logins", examples=["Another private row"]),
        Label("other"),
    ]
    refund, delivery, *rest = sortal.describe(labels, server.url, question="Why did they write?")
    assert refund.description == "Money back"
    assert refund.examples == tuple(f"My refund went wrong, case {at}." for at in range(5))
    assert (delivery.description, delivery.examples) == ("About delivery.", ("A private row",))
    assert rest == labels[2:]
    assert sorted(map(asked_about, server.requests)) == ["delivery", "refund"]
    for request in server.requests:
        assert "private" not in json.dumps(request.body)
        assert all(x in request.text for x in ("Why did they write?", "Logins", "courier"))


def test_a_refused_label_is_named_and_a_rerun_asks_only_for_it(server):
    refusal = REFUSALS["OpenRouter's moderation"]
    server.respond = lambda x: refusal if asked_about(x) == "abuse" else write_entry(x)
    with pytest.warns(sortal.Notice, match="No usable reply came for 'abuse'"):
        abuse, billing = sortal.describe(["abuse", "billing"], server.url)
    assert (abuse, len(billing.examples)) == (Label("abuse"), 5)
    server.respond = write_entry
    assert all(label.examples for label in sortal.describe(["abuse", "billing"], server.url))
    assert len(server.requests) == 3


@pytest.mark.parametrize("name", ["new.yaml", "new.json"])
def test_the_command_writes_a_new_labels_file(cli, server, name):
    Path("labels.txt").write_text("yes\nCafé: {x}\n2024\n")
    command = ["describe", "labels.txt", "--teacher", server.url, "-o", name]
    assert cli(*command).err.startswith("Note: To describe 3 labels, the labels' names")
    written = gather(Path(name))
    assert [(x.name, len(x.examples)) for x in written] == [
        ("2024", 5),
        ("Café: {x}", 5),
        ("yes", 5),
    ]
    assert server.url not in Path(name).read_text()
    run = cli(*command)
    assert (run.status, "may hold your edits" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("reply", "message"),
    [("I would rather not.", "No label could be described"), (Response(401), "needs a key")],
)
def test_an_endpoint_that_writes_nothing_leaves_no_file(cli, server, reply, message):
    server.respond = lambda _: reply
    Path("labels.txt").write_text("billing\ndelivery\n")
    run = cli("describe", "labels.txt", "--teacher", server.url, "-o", "new.yaml")
    assert (run.status, message in run.err, Path("new.yaml").exists()) == (2, True, False)


def test_only_an_endpoint_describes():
    with pytest.raises(sortal.InputError, match="Only a chat endpoint"):
        sortal.describe(["billing", "delivery"], "local")
