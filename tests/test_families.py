"""GloVe, InferSent, LASER and USE, on small files in their official formats."""

import importlib.util
import os

import numpy as np
import pytest
from conftest import ROOT, TICKETS, run_python

import sortal
from sortal._engines.encoders import open_encoder, resolve
from sortal._methods.head import unit

WORDS = ["the", "<p>", "</p>", "do", "n't", "parcel", "delivery", "invoice", "billing", ". . ."]
VECTORS = np.random.default_rng(0).standard_normal((len(WORDS), 8)).round(3)
VECTORS[[5, 7]] = VECTORS[[6, 8]] + 0.1


def write_vectors(path, header=""):
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(WORDS, VECTORS, strict=True))
    path.write_text(header + "\n".join(lines))
    return path


def encode(name, texts):
    spec = resolve(name, precision="int8", prompt=None, max_tokens=None)
    return open_encoder(spec, threads=1, cache=False).encode(texts).vectors


def plain_lstm(weights, rows, suffix):
    """The textbook equations, with the gates in torch's order."""
    state = cell = np.zeros(weights[f"weight_hh_l0{suffix}"].shape[1])
    for row in rows:
        total = sum(
            weights[f"weight_{n}_l0{suffix}"].numpy() @ x + weights[f"bias_{n}_l0{suffix}"].numpy()
            for n, x in (("ih", row), ("hh", state))
        )
        enter, forget, _, leave = np.split(1 / (1 + np.exp(-total)), 4)
        cell = forget * cell + enter * np.tanh(np.split(total, 4)[2])
        yield (state := leave * np.tanh(cell))


def test_glove_is_the_mean_of_the_known_words_and_works_end_to_end(tmp_path):
    path = write_vectors(tmp_path / "glove.6B.8d.txt")
    expected = unit(np.array([VECTORS[[3, 4, 5]].mean(axis=0), VECTORS[0]]))
    np.testing.assert_allclose(
        encode(f"glove:{path}", ["Don't xyzzy Parcel", "xyzzy"]), expected, 1e-5
    )
    sortal.Classifier(["billing", "delivery"], encoder=path).fit([]).save(tmp_path / "m")
    assert sortal.load(tmp_path / "m").predict(["parcel", "invoice"]) == ["delivery", "billing"]
    assert len(sortal.load(tmp_path / "m", speed="fastest").predict(["parcel"])) == 1
    assert sortal.Tagger(["billing"], encoder=path).fit([]).predict_proba(["invoice"]).shape == (
        1,
        1,
    )


@pytest.mark.slow
def test_infersent_matches_a_plain_lstm(tmp_path):
    torch = pytest.importorskip("torch")
    weights = torch.nn.LSTM(8, 5, bidirectional=True).state_dict()
    torch.save({f"enc_lstm.{name}": x for name, x in weights.items()}, tmp_path / "infersent2.pkl")
    write_vectors(tmp_path / "crawl-300d-2M.vec", "10 8\n")
    rows = VECTORS[[1, 0, 5, 2]]
    halves = [[*plain_lstm(weights, rows, "")], [*plain_lstm(weights, rows[::-1], "_reverse")]]
    expected = unit(np.hstack(halves).max(axis=0))
    np.testing.assert_allclose(encode(tmp_path, ["the xyzzy parcel"])[0], expected, atol=1e-5)


@pytest.mark.slow
def test_laser_matches_nano_laser(tmp_path, tickets):
    reference = pytest.importorskip("nano_laser.models")
    import sentencepiece
    import torch

    with (tmp_path / "laser2.spm").open("wb") as file:
        options = {"vocab_size": 120, "model_writer": file, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(tickets[0]), **options)
    splitter = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "laser2.spm"))
    dictionary = {splitter.id_to_piece(at): at + 1 for at in range(3, 110)}
    params = {"num_embeddings": 120, "padding_idx": 1, "embed_dim": 8, "hidden_size": 6}
    params |= {"num_layers": 5, "bidirectional": True, "left_pad": False}
    state = {k: 4 * x for k, x in reference.LaserLstmEncoder(**params).state_dict().items()}
    torch.save({"params": params, "model": state, "dictionary": dictionary}, tmp_path / "laser2.pt")
    texts = [*tickets[0][:5], "\u2018Caf\u00e9\u2019 \u2014 \u201clate\u201d\u200b(again) \u2026"]
    theirs = reference.SentenceEncoder(tmp_path / "laser2.pt", spm_model=tmp_path / "laser2.spm")
    np.testing.assert_allclose(encode(f"laser:{tmp_path}", texts), unit(theirs(texts)), atol=1e-5)


@pytest.mark.slow
def test_a_saved_model_of_tensorflows_is_run(tmp_path):
    """In a process of its own, since TensorFlow's threads do not survive a fork."""
    if not importlib.util.find_spec("tensorflow"):
        pytest.skip("the use extra is not installed")
    code = """
import sys, numpy as np, tensorflow as tf
from test_families import encode, unit

class Averaging(tf.Module):
    def __init__(self):
        self.table = tf.Variable(tf.random.normal([64, 512], seed=0))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def __call__(self, texts):
        words = tf.strings.to_hash_bucket_fast(tf.strings.split(texts + " end"), 64)
        return tf.reduce_mean(tf.gather(self.table, words), axis=1)

tf.saved_model.save(model := Averaging(), sys.argv[1])
texts = ["a late parcel", "café"]
np.testing.assert_allclose(encode(sys.argv[1], texts), unit(model(texts).numpy()), atol=1e-6)
"""
    run = run_python("-c", code, tmp_path, cwd=ROOT / "tests")
    assert run.status == 0, run.err


@pytest.mark.parametrize(
    ("encoder", "maker"),
    [
        ("glove:absent.txt", "Stanford"),
        ("glove:junk.txt", "Stanford"),
        ("glove:cut.txt", "Stanford"),
        ("infersent:.", "Meta"),
        ("laser:.", "Meta"),
        ("use:.", "Google"),
    ],
)
def test_a_missing_or_malformed_file_says_what_to_get(cli, tmp_path, encoder, maker):
    (tmp_path / "junk.txt").write_text("<html>Not found here</html>")
    (tmp_path / "cut.txt").write_text("the 0.1 0.2 0.3\nof 0.1")
    run = cli("classify", TICKETS, "--label=a", "--label=b", "--encoder", encoder)
    assert (run.status, maker in run.err) == (2, True)


@pytest.mark.slow
def test_a_checkpoint_is_never_run_as_code(tmp_path):
    torch = pytest.importorskip("torch")

    class Acts:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"enc_lstm.weight_hh_l0": Acts()}, tmp_path / "infersent2.pkl")
    write_vectors(tmp_path / "words.vec")
    with pytest.raises(sortal.InputError, match=r"plain weights.*Meta"):
        encode(tmp_path, ["a"])
    assert not (tmp_path / "ran").exists()
