"""The engine against sentence-transformers' vectors, and encoders that are folders."""

import json
import os
import shutil
import sys

import numpy as np
import pytest
from conftest import FIXTURES, TOPICS, run_python
from notices import DOUBT, allows
from safetensors.numpy import load_file, save_file

import sortal
from sortal._engines.encoders import engine, open_encoder, resolve, runtime
from sortal._engines.encoders.hub import MINILM, locate
from sortal._io.defaults import ENCODER

# From sentence-transformers in fp32, with each model's prompt and Sortal's length limit.
GOLDEN = json.loads((FIXTURES / "golden-vectors.json").read_text("utf-8"))
TEXTS = ["My parcel is late", "The invoice is wrong"]


def encode(encoder, texts=TEXTS, precision="fp32", threads=2, cache=False, max_tokens=None):
    spec = resolve(encoder, precision=precision, prompt=None, max_tokens=max_tokens)
    return open_encoder(spec, threads=threads, cache=cache).encode(texts).vectors


def cosines(encoder, golden, precision):
    return (encode(encoder, GOLDEN["texts"], precision) * GOLDEN["vectors"][golden]).sum(axis=1)


def edit(path, **settings):
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny["encoder"], tmp_path / "my-model")


@pytest.mark.parametrize(
    "encoder",
    [ENCODER, *(pytest.param(x, marks=pytest.mark.slow) for x in [MINILM, "multilingual"])],
)
def test_golden_vectors(encoder):
    assert cosines(encoder, encoder, "fp32").min() > 0.9999
    assert cosines(encoder, encoder, "int8").mean() > (0.995 if encoder == ENCODER else 0.95)


@pytest.mark.parametrize(("flags", "largest"), [("avx2", 63), ("avx2 avx512_vnni", 127)])
def test_weights_have_seven_bits_without_vnni(folder, tmp_path, monkeypatch, flags, largest):
    import onnx

    (tmp_path / "cpuinfo").write_text(f"flags: {flags}")
    monkeypatch.setattr(runtime, "_CPU", tmp_path / "cpuinfo")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    graphs = []
    monkeypatch.setattr(
        engine, "open_session", lambda x: graphs.append(x) or runtime.open_session(x)
    )
    encode(folder, precision="int8")
    constants = map(onnx.numpy_helper.to_array, onnx.load_from_string(*graphs).graph.initializer)
    assert max(np.abs(x).max() for x in constants if x.dtype == np.int8) == largest


@pytest.mark.slow
def test_a_copy_of_the_default_keeps_its_prompt_and_its_scales(tmp_path):
    folder = shutil.copytree(locate(ENCODER)[0], tmp_path / "my-model")
    spec = resolve(folder, precision="int8", prompt=None, max_tokens=None)
    assert (spec.prompt, spec.calibrated) == ("query: ", True)


@pytest.mark.slow
def test_a_model_notices_that_its_encoder_folder_changed(folder, tmp_path):
    sortal.Classifier(TOPICS, encoder=folder, teacher="none").fit([]).save(tmp_path / "model")
    with (folder / "model.safetensors").open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(b"\0\0\0\1")
    with pytest.raises(sortal.InputError, match="have changed"):
        sortal.load(tmp_path / "model").predict(TEXTS)


def test_an_edited_setting_gives_fresh_vectors(folder):
    before = encode(folder, cache=True)
    edit(folder / "tokenizer.json", post_processor=None)
    assert not np.allclose(encode(folder, cache=True), before)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_encoder_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(sortal.InputError, match=f"{name} is damaged"):
        encode(folder)


def test_another_architecture_without_the_extra(folder, monkeypatch):
    edit(folder / "config.json", model_type="t5")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(sortal.InputError, match=r'pip install "\.\[train\]"'):
        encode(folder)


@pytest.mark.parametrize("place", ["config.json", "modules.json"])
def test_custom_code_is_refused_before_any_extra_is_asked_for(folder, monkeypatch, place):
    if place == "config.json":
        edit(folder / place, model_type="new", auto_map={"AutoModel": "modeling.NewModel"})
    else:
        (folder / place).write_text('[{"path": "", "type": "custom_st.Transformer"}]')
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(sortal.InputError, match="never runs a model's code"):
        encode(folder)


def test_roberta_has_two_positions_fewer_than_it_states(folder):
    weights = load_file(folder / "model.safetensors")
    name = "embeddings.position_embeddings.weight"
    weights[name] = np.resize(weights[name], (514, weights[name].shape[1]))
    save_file(weights, folder / "model.safetensors")
    edit(folder / "config.json", model_type="roberta", pad_token_id=1, max_position_embeddings=514)
    assert np.isfinite(encode(folder, ["parcel " * 600], max_tokens=512)).all()
    with pytest.raises(sortal.InputError, match="to 512 for"):
        encode(folder, max_tokens=514)


@pytest.mark.slow
def test_a_declared_width_is_kept_and_a_model_from_before_keeps_its_own(folder, tmp_path):
    fitted = sortal.Classifier(TOPICS, encoder=folder, teacher="none").fit([])
    fitted.save(tmp_path / "model")
    whole, expected = encode(folder), fitted.predict_proba(TEXTS)
    edit(folder / "config_sentence_transformers.json", truncate_dim=8)
    first = whole[:, :8] / np.linalg.norm(whole[:, :8], axis=1, keepdims=True)
    np.testing.assert_allclose(encode(folder), first, atol=1e-6)
    assert (sortal.load(tmp_path / "model").predict_proba(TEXTS) == expected).all()


@pytest.mark.parametrize("place", ["", pytest.param("0_StaticEmbedding", marks=pytest.mark.slow)])
def test_a_static_encoder_works_end_to_end(tiny, tmp_path, place):
    """In model2vec's layout, and in that of sentence-transformers 3."""
    (inner := tmp_path / "static" / place).mkdir(parents=True)
    table = load_file(tiny["encoder"] / "model.safetensors")["embeddings.word_embeddings.weight"]
    save_file({"embedding.weight" if place else "embeddings": table}, inner / "model.safetensors")
    shutil.copy(tiny["encoder"] / "tokenizer.json", inner)
    if place:
        module = {"path": place, "type": "sentence_transformers.models.StaticEmbedding"}
        (inner.parent / "modules.json").write_text(json.dumps([module]))
    else:
        edit(inner / "config.json", model_type="model2vec")
    fitted = sortal.Classifier(TOPICS, encoder=tmp_path / "static", teacher="none").fit([])
    fitted.save(tmp_path / "model", with_encoder=True)
    shutil.rmtree(tmp_path / "static")
    for speed in ("exact", "fastest"):
        model = sortal.load(tmp_path / "model", speed=speed)
        assert model.predict(["my delivery", "my billing"]) == ["delivery", "billing"]
        assert np.isfinite(model.predict_proba(["\u0f00"])).all()


def test_telemetry_is_off_before_the_runtime_loads(tiny):
    code = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
from sortal._engines.encoders import open_encoder, resolve
spec = resolve(sys.argv[1], precision="int8", prompt=None, max_tokens=None)
open_encoder(spec, threads=1, cache=False).encode(["a text"])
"""
    assert run_python("-c", code, tiny["encoder"]).out == "1\n"


@pytest.mark.slow
@allows(DOUBT)
def test_the_multilingual_encoder_reads_german():
    texts = ["Mein Paket ist nicht angekommen.", "Die Rechnung ist zu hoch."]
    labels = ["Lieferung", "Bezahlung"]
    assert sortal.classify(texts, labels, encoder="multilingual", teacher="none") == labels
