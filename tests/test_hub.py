"""Where an encoder's files are found, and what is said when they cannot be had."""

import json
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from conftest import TICKETS, TOPICS
from huggingface_hub import constants, hf_api
from safetensors.numpy import load_file, save_file

import sortal
from sortal._engines.corpus import Corpus, as_indexed
from sortal._engines.encoders import resolve
from sortal._engines.encoders.hub import PINNED, Role, Unavailable, locate
from sortal._io.defaults import ENCODER
from sortal._io.messages import Option

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture(scope="module")
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            status, code = self.server.answer
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.send_header("Content-Type", "text/html" if code == "page" else "text/plain")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hub(server, empty_cache, monkeypatch, tmp_path):
    """A hub on this machine that has no models, and empty caches."""
    server.requests, server.answer = [], (404, "RepoNotFound")
    monkeypatch.setattr(hf_api.api, "endpoint", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_TOKEN", "hf_for_tests")
    return server


@pytest.fixture
def downloaded(tiny, hub, tmp_path):
    """Puts the tiny encoder in Hugging Face's cache, as the latest commit of a name."""

    def put(name, commit):
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        folder = shutil.copytree(tiny["encoder"], repository / "snapshots" / commit)
        body = {"path": "", "type": "sentence_transformers.models.Transformer"}
        (folder / "modules.json").write_text(json.dumps([body]))
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs/main").write_text(commit)
        return folder

    return put


def spec_of(name, prompt=None):
    return resolve(name, precision="int8", prompt=prompt, max_tokens=None)


@pytest.mark.parametrize("status", [200, 403])
def test_a_companys_block_page_is_not_taken_for_a_misspelling(hub, status):
    hub.answer = (status, "page")
    with pytest.raises(Unavailable, match="proxy or a firewall"):
        spec_of("acme/tiny")


def test_a_cached_encoder_needs_no_request_and_none_of_sortals_cache(hub, downloaded):
    downloaded("acme/tiny", OLD)
    assert sortal.classify(["delivery"], TOPICS, encoder="acme/tiny", teacher="none") == [
        "delivery"
    ]
    assert hub.requests == []


def test_a_default_is_pinned_and_any_revision_can_be_named(hub, downloaded):
    downloaded(ENCODER, PINNED[ENCODER])
    downloaded(ENCODER, NEW)
    assert spec_of(ENCODER).revision == PINNED[ENCODER]
    assert [spec_of(f"{ENCODER}@{name}").revision for name in (NEW, "main")] == [NEW, NEW]
    assert (spec_of(f"{ENCODER}@main").prompt, hub.requests) == ("query: ", [])


def test_what_is_here_will_do_while_the_hub_is_down(hub, downloaded):
    (downloaded(ENCODER, OLD) / "modules.json").unlink()
    hub.answer = (503, "")
    assert spec_of(ENCODER).revision == OLD
    with pytest.raises(Unavailable):
        locate(ENCODER, NEW)  # as a saved model asks


def test_a_download_that_stopped_is_not_used(hub, downloaded):
    (downloaded("acme/tiny", OLD) / "model.safetensors").unlink()
    hub.answer = (503, "")
    with pytest.raises(Unavailable):
        spec_of("acme/tiny")


@pytest.mark.parametrize(
    ("name", "answer", "mend"),
    [
        ("intfloat/e5-smal-v2", (404, "RepoNotFound"), "Check its spelling"),
        ("not a name", (200, ""), "Check its spelling"),
        ("acme/gated", (403, "GatedRepo"), "Accept its terms.*log in"),
        ("acme/tiny@v9", (404, "RevisionNotFound"), "no revision 'v9'"),
        ("acme/tiny", (429, ""), "429.*Try again"),
        ("acme/tiny", (503, ""), "503.*Try again"),
    ],
)
def test_a_refusal_says_what_to_do(hub, name, answer, mend):
    hub.answer = answer
    with pytest.raises(sortal.InputError, match=mend):
        spec_of(name)
    assert len(hub.requests) <= 1


@pytest.mark.parametrize("offline", [False, True])
def test_no_network_and_no_cached_model(hub, monkeypatch, offline):
    with socket.socket() as deaf:  # bound but not listening, so connections are refused
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(hf_api.api, "endpoint", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        with pytest.raises(Unavailable, match=r"The judge .*Run once with a network.*as judge="):
            locate("acme/judge", role=Role("judge", Option("judge"), "a name"))


@pytest.fixture
def corpus(cli, downloaded, tmp_path):
    downloaded("acme/tiny", OLD)
    assert cli("index", TICKETS, "-o", "corpus", "--encoder=acme/tiny").status == 0
    return tmp_path / "corpus"


def test_a_corpus_knows_its_encoder_by_its_weights(corpus, downloaded):
    folder = downloaded("acme/tiny", NEW)
    assert len(Corpus(corpus, spec_of("acme/tiny"))) == len(Corpus(corpus, spec_of(folder))) > 0
    with pytest.raises(sortal.InputError, match="differ in prompt"):
        Corpus(corpus, spec_of("acme/tiny", prompt="topic: "))
    weights = load_file(folder / "model.safetensors")
    save_file({name: np.negative(x) for name, x in weights.items()}, folder / "model.safetensors")
    with pytest.raises(sortal.InputError, match=f"differ in weights.*acme/tiny@{OLD}"):
        Corpus(corpus, spec_of("acme/tiny"))
    assert len(Corpus(corpus, spec_of(f"acme/tiny@{OLD}")))


def test_a_corpus_of_the_first_release_keeps_its_encoder(corpus, downloaded):
    manifest = json.loads((corpus / "manifest.json").read_text())
    del manifest["encoder"]["weights"]
    (corpus / "manifest.json").write_text(json.dumps(manifest))
    declared = json.dumps({"prompts": {"Classification": "sort: "}, "truncate_dim": 8})
    (downloaded("acme/tiny", NEW) / "config_sentence_transformers.json").write_text(declared)
    spec = as_indexed(spec_of("acme/tiny"), corpus, None)
    assert (spec.revision, spec.pooling, spec.prompt) == (OLD, "mean", "")
    assert len(Corpus(corpus, spec))
