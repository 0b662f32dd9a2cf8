"""The engines, against sentence-transformers' vectors, and where they find their files."""

import json
import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from conftest import FIXTURES, TOPICS, run_python

import sortal
from sortal._engines.encoders import open_encoder, resolve
from sortal._engines.encoders.hub import locate
from sortal._io.defaults import ENCODER

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# From sentence-transformers in fp32, with each model's prompt and Sortal's length limit.
GOLDEN = json.loads((FIXTURES / "golden-vectors.json").read_text("utf-8"))


def encode(encoder, texts, precision="fp32", threads=2):
    spec = resolve(encoder, precision=precision, prompt=None, max_tokens=None)
    return open_encoder(spec, threads=threads, cache=False).encode(texts).vectors


def cosines(encoder, golden, precision):
    return (encode(encoder, GOLDEN["texts"], precision) * GOLDEN["vectors"][golden]).sum(axis=1)


@pytest.fixture
def copy_of(tmp_path):
    return lambda name: shutil.copytree(locate(name)[0], tmp_path / "my-model")


@pytest.mark.parametrize("encoder", [ENCODER, MINILM, "multilingual"])
def test_golden_vectors(encoder):
    assert cosines(encoder, encoder, "fp32").min() > 0.9999
    assert cosines(encoder, encoder, "int8").mean() > (0.995 if encoder == ENCODER else 0.95)


def test_seven_bit_weights(monkeypatch):
    full = cosines(ENCODER, ENCODER, "fp32")
    monkeypatch.setattr("sortal._engines.encoders.engine.weight_bits", lambda _: 7)
    assert 0.995 < cosines(ENCODER, ENCODER, "int8").mean() < full.mean()


def test_a_vector_does_not_depend_on_its_batch_or_the_threads(tickets):
    together = encode(ENCODER, tickets[0], "int8")
    assert (encode(ENCODER, tickets[0][5:6], "int8", threads=1) == together[5]).all()


def test_the_multilingual_encoder_reads_german():
    texts = ["Mein Paket ist nicht angekommen.", "Die Rechnung ist zu hoch."]
    labels = ["Lieferung", "Bezahlung"]
    assert sortal.classify(texts, labels, encoder="multilingual") == labels


def test_a_folder_keeps_its_prompt(copy_of):
    assert cosines(copy_of(ENCODER), ENCODER, "fp32").min() > 0.9999


def test_a_model_notices_that_its_encoder_folder_changed(copy_of, tmp_path):
    folder = copy_of(MINILM)
    sortal.Classifier(TOPICS, encoder=folder).fit([]).save(tmp_path / "model")
    with (folder / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(b"\0\0\0\1")
    (tmp_path / "in.txt").write_text("A text that no cache has met")
    run = run_python("-m", "sortal", "predict", "model", "in.txt", cwd=tmp_path)
    assert (run.status, "have changed" in run.err) == (2, True)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_encoder_file_is_named(copy_of, name):
    folder = copy_of(MINILM)
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    with pytest.raises(sortal.InputError, match=f"{name} is damaged"):
        encode(folder, ["a text"])


@pytest.mark.parametrize(
    ("pooling", "dense", "engine"),
    [("cls", False, "cls"), ("max", False, "max"), ("mean", True, "model")],
)
def test_parity_with_sentence_transformers(tmp_path, tickets, pooling, dense, engine):
    library = pytest.importorskip("sentence_transformers", reason="needs the train extra")
    base = library.SentenceTransformer(str(locate(MINILM)[0]), device="cpu")
    modules = [base[0], type(base[1])(384, pooling_mode=pooling)]
    if dense:
        from sentence_transformers.sentence_transformer.modules import Dense

        modules.append(Dense(384, 32))
    theirs = library.SentenceTransformer(
        modules=modules, prompts={"sort": "Sort: "}, default_prompt_name="sort", device="cpu"
    )
    theirs.save(str(tmp_path))
    assert resolve(tmp_path, precision="fp32", prompt=None, max_tokens=None).pooling == engine
    expected = theirs.encode(tickets[0][:6], normalize_embeddings=True)
    np.testing.assert_allclose(encode(tmp_path, tickets[0][:6]), expected, atol=1e-4)


def test_another_architecture_without_the_extra(copy_of, monkeypatch):
    folder = copy_of(MINILM)
    (folder / "config.json").write_text('{"model_type": "mpnet"}')
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(sortal.InputError, match=r'pip install "\.\[train\]"'):
        encode(folder, ["a text"])


@pytest.fixture
def empty_hub():
    """A hub on this machine that has no models, and the requests that it got."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def classify_with(tmp_path, *options, **environment):
    (tmp_path / "in.txt").write_text("My parcel is late")
    arguments = ["classify", "in.txt", "--label=delivery", "--label=billing", *options]
    return run_python("-m", "sortal", *arguments, cwd=tmp_path, **environment)


@pytest.mark.usefixtures("model")
def test_a_cached_encoder_makes_no_request(tmp_path, empty_hub):
    address, requests = empty_hub
    run = classify_with(tmp_path, HF_ENDPOINT=address, SORTAL_CACHE=tmp_path / "new")
    assert (run.status, requests) == (0, [])


@pytest.mark.parametrize("name", ["intfloat/e5-smal-v2", "not a name"])
def test_a_misspelt_encoder(tmp_path, empty_hub, name):
    run = classify_with(tmp_path, "--encoder", name, HF_ENDPOINT=empty_hub[0])
    assert (run.status, "Check its spelling" in run.err) == (2, True)


@pytest.mark.parametrize("offline", [0, 1])
def test_no_network_and_no_cached_encoder(tmp_path, offline):
    with socket.socket() as deaf:  # bound but not listening, so connections are refused
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        run = classify_with(
            tmp_path, HF_ENDPOINT=address, HF_HUB_CACHE=tmp_path / "hub", HF_HUB_OFFLINE=offline
        )
    assert (run.status, "Run once with a network" in run.err) == (2, True)


def test_telemetry_is_off_before_the_runtime_loads():
    code = """
import os, sys, sortal
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
sortal.classify(["a text"], ["a", "b"], cache=False)
"""
    assert run_python("-c", code).out == "1\n"
