"""A short run pays for every import, so each command loads only what it uses."""

import re
import subprocess
import sys

import httpx
import pytest
from conftest import TICKETS, run_python, wait_until
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import sortal
from sortal._text import stop_words

# Each of these would take longer than all the work of a short run.
SLOW_IMPORTS = {"sklearn", "pandas", "torch", "scipy.stats", "scipy.optimize"}
ADDRESS = re.compile(r"Serving at (\S+)\s")


def imported(log):
    """The modules that `-X importtime` names."""
    lines = (line for line in log.splitlines() if line.startswith("import time:"))
    modules = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in modules
    # A part of SciPy that was loaded on first use shows only by its own modules.
    return modules | {".".join(name.split(".")[:2]) for name in modules}


def imported_by(*arguments):
    run = run_python("-X", "importtime", "-m", "sortal", *arguments)
    assert run.status == 0, run.err[-1000:]
    return imported(run.err)


def test_predict_and_count_import_nothing_slow(saved_model, tmp_path):
    output = tmp_path / "sorted.csv"
    modules = imported_by("predict", saved_model, TICKETS, "--column=message", "-o", output)
    assert not modules & {*SLOW_IMPORTS, "scipy.special", "huggingface_hub.file_download"}
    assert not imported_by("count", output) & SLOW_IMPORTS


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Do not (use|rely):sortal.Notice")
@pytest.mark.parametrize("kind", ["Classifier", "Tagger"])
def test_nor_does_a_taught_model_of_either_kind(kind, tickets, tmp_path):
    texts, topics = tickets
    answers = topics if kind == "Classifier" else [[topic] for topic in topics]
    model = getattr(sortal, kind)(sorted(set(topics)), teacher="none").fit(texts, answers)
    model.save(tmp_path / "model")
    for speed in ("exact", "balanced"):
        flags = ["--column=message", f"--speed={speed}"]
        modules = imported_by("predict", tmp_path / "model", TICKETS, *flags)
        assert not modules & SLOW_IMPORTS
    assert "onnx" not in modules  # which builds a graph, and the first run has cached that


@pytest.mark.slow
def test_nor_does_the_server(saved_model, tmp_path):
    log = tmp_path / "log"
    command = [sys.executable, "-X", "importtime", "-m", "sortal", "serve", "--port=0", saved_model]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as server:
        try:
            wait_until(lambda: ADDRESS.search(log.read_text()) or server.poll() is not None)
            address = ADDRESS.search(log.read_text())[1]
            reply = httpx.post(f"{address}/predict", json={"texts": ["Where is it?"]}, timeout=60)
        finally:
            server.kill()
    assert reply.status_code == 200
    assert not imported(log.read_text()) & SLOW_IMPORTS


def test_the_stop_words_are_scikit_learns():
    assert stop_words.ENGLISH_STOP_WORDS == ENGLISH_STOP_WORDS
