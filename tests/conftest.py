import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
import tiny_encoder
from hypothesis import HealthCheck, settings

import sortal
from sortal._apps.command import main

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
TICKETS, LABELS = EXAMPLES / "tickets.csv", EXAMPLES / "labels.yaml"
TOPICS = ["account access", "billing", "delivery", "faulty product"]

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


def read_csv(path, **options):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def write_csv(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def varied(texts, count):
    """As many distinct texts as a test needs."""
    return [f"{texts[at % len(texts)]} Ref {at}" for at in range(count)]


def start_sortal(*arguments, **options):
    command = [sys.executable, "-m", "sortal", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def serving(*arguments, **options):
    """The address of a real server."""
    with start_sortal("serve", "--port=0", *arguments, **options) as process:
        try:
            found = (re.search(r"Serving at (\S+)", line) for line in process.stderr)
            yield next(filter(None, found))[1]
        finally:
            process.kill()


def run_python(*arguments, cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        timeout=300,
    )
    return Run(done.returncode, done.stdout, done.stderr)


def share_right(predicted, truth):
    return sum(a == b for a, b in zip(predicted, truth, strict=True)) / len(truth)


@contextmanager
def own_cache(tmp_path_factory):
    """A cache with no other test's answers or records of runs.

    Vectors and graphs are slow to make, and the same whoever makes them, so the whole run shares
    those.
    """
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared-cache"
    shared.mkdir(exist_ok=True)
    folder = tmp_path_factory.mktemp("cache")
    (folder / "vectors.sqlite").symlink_to(shared / "vectors.sqlite")
    link_blobs(shared, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SORTAL_CACHE", str(folder))
        yield folder
    link_blobs(folder, shared)


def link_blobs(source, target):
    for blob in source.glob("*.blob"):
        with suppress(FileExistsError):
            (target / blob.name).hardlink_to(blob)


@pytest.fixture(scope="session", autouse=True)
def _cache_of_lasting_fixtures(tmp_path_factory):
    with own_cache(tmp_path_factory):
        yield


@pytest.fixture(autouse=True)
def _cache_of_one_test(tmp_path_factory):
    with own_cache(tmp_path_factory) as folder:
        yield folder


@pytest.fixture
def empty_cache(_cache_of_one_test):
    """A cache folder that shares nothing, for a test that counts, fakes or damages its entries."""
    for link in [*_cache_of_one_test.iterdir()]:
        link.unlink()
    return _cache_of_one_test


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell's background job ignores Ctrl-C, and so would the commands that the tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module", autouse=True)
def _nothing_left_behind():
    """dask sets environment variables, and a workbench goes on sorting after its server stops."""
    with mock.patch.dict(os.environ):
        yield
    wait_until(lambda: not any(x.name.startswith("sortal-") for x in threading.enumerate()))


@pytest.fixture(scope="session")
def tickets():
    """The example tickets of the four named topics, and the topic that each was written for."""
    rows = [row for row in read_csv(EXAMPLES / "tickets.csv") if row["topic"] != "other"]
    return [row["message"] for row in rows], [row["topic"] for row in rows]


@pytest.fixture(scope="session")
def model(tickets):
    """On the real encoder."""
    return sortal.Classifier(TOPICS, teacher="none").fit(tickets[0])


@pytest.fixture(scope="session")
def saved_model(model, tmp_path_factory):
    """No test may change it."""
    model.save(path := tmp_path_factory.mktemp("model") / "tickets.sortal")
    return path


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """An estimator's options for a tiny encoder, which goes by shared words and not by meaning."""
    return {"encoder": tiny_encoder.build(tmp_path_factory.mktemp("tiny")), "teacher": "none"}


@pytest.fixture(scope="session")
def tiny_flags(tiny):
    """The same, for `classify` and `tag`."""
    return [f"--{name}={value}" for name, value in tiny.items()]


@pytest.fixture(scope="session")
def tiny_model(tiny, tickets, tmp_path_factory):
    """The folder of a model on the tiny encoder. No test may change it."""
    path = tmp_path_factory.mktemp("model") / "tiny.sortal"
    sortal.Classifier(TOPICS, **tiny).fit(*tickets).save(path)
    return path


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    # Or each new window spends most of a second on its own toolbar, which no test sees.
    toolbar = "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup"
    flags.append(f"--disable-features={toolbar},WebUIReloadButton")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sortal", *map(str, arguments)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def encoded(empty_cache, monkeypatch):
    """Every text that reaches the real engine."""
    from sortal._engines.encoders.engine import OnnxEncoder

    seen, encode = [], OnnxEncoder.encode

    def spy(self, texts):
        seen.extend(texts)
        return encode(self, texts)

    monkeypatch.setattr(OnnxEncoder, "encode", spy)
    return seen
