"""The student, the three speeds, and deployment."""

import shutil

import numpy as np
import pytest
from conftest import LABELS, TICKETS, TOPICS, run_python, share_right, varied
from scipy.sparse import csr_array

import sortal
from sortal._engines.encoders.files import read_tokenizer
from sortal._engines.encoders.hub import folder_of
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._estimators.fitting import fitting_sample
from sortal._methods.student import _ridge_duals


@pytest.fixture(params=[sortal.Classifier, sortal.Tagger])
def fitted(request, tickets):
    return request.param(TOPICS, teacher="none").fit(varied(tickets[0], 300))


def agreement(ours, theirs):
    """Of tags it is the F1: whole lists differ as soon as one tag of several is a near tie."""
    if not isinstance(ours[0], list):
        return share_right(ours, theirs)
    shared = sum(len(set(a) & set(b)) for a, b in zip(ours, theirs, strict=True))
    return 2 * shared / sum(map(len, ours + theirs))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:These texts have drifted:sortal.Notice")  # by their numbers
def test_fastest_never_runs_the_encoder_and_balanced_seldom(fitted, tickets, encoded):
    new = [f"{text} Ref {at + 500}" for at, text in enumerate(tickets[0])]
    fastest = fitted.set_params(speed="fastest", cache=False).predict(new)
    assert not encoded
    balanced = fitted.set_params(speed="balanced").predict(new)
    assert 0 < len(set(encoded) & set(new)) < len(new) / 2
    assert balanced == [fitted.predict([text])[0] for text in new]
    exact = fitted.set_params(speed="exact").predict(new)
    assert agreement(balanced, exact) >= agreement(fastest, exact) > 0.75


@pytest.mark.parametrize("seed", range(3))
def test_the_students_regression_converges_when_ill_conditioned(seed):
    random = np.random.default_rng(seed)
    sparse = (random.random((600, 2000)) < 0.01).astype(np.float32)
    dense = (random.standard_normal((600, 100)) * np.geomspace(30, 0.03, 100)).astype(np.float32)
    targets = random.standard_normal((600, 3)).astype(np.float32)
    duals = _ridge_duals(csr_array(sparse), dense, [0.05, 0.2], targets.copy())
    system = 0.05 * sparse @ sparse.T + 0.2 * dense @ dense.T + np.eye(600)
    assert np.linalg.norm(system @ duals - targets) < 0.02 * np.linalg.norm(targets)


def test_the_lexicon_gives_the_tokenizers_own_tokens(model):
    spec, text = model.model_.encoder, "Café's un-shippable, 3.50€ 包裹!"
    tokens = read_tokenizer(folder_of(spec)).encode(text, add_special_tokens=False).ids
    assert lexicon_of(spec).counts([text])[0].indices.tolist() == tokens


def test_the_agreement_is_stated_and_a_long_run_gets_advice(cli, tiny_model, monkeypatch):
    assert "agrees with the encoder" in cli("predict", tiny_model, TICKETS, "--speed=fastest").err
    assert "--speed balanced" not in cli("predict", tiny_model, TICKETS).err
    monkeypatch.setattr("sortal._workflows.sorting.files._LONG_RUN", 60)
    assert "--speed balanced" in cli("predict", tiny_model, TICKETS).err


def test_the_fitting_sample_covers_a_sorted_file(monkeypatch):
    monkeypatch.setattr("sortal._estimators.fitting.MAX_FITTED_TEXTS", 100)
    _, sample = fitting_sample(map(str, range(10_000)), [], clean=True, seed=0)
    assert 30 < sum(int(text) >= 5000 for text in sample) < 70


@pytest.mark.slow
def test_a_model_with_its_encoder_needs_no_network_and_writes_nothing(cli, tmp_path):
    flags = ["--labels", LABELS, "--teacher=none", "--save=m", "--with-encoder"]
    expected = cli("classify", TICKETS, *flags).out
    shutil.move("m", "moved")
    (blocked := tmp_path / "blocked").write_text("no folder can be made below a file")
    nowhere = {name: blocked / name for name in ("HF_HOME", "HF_HUB_CACHE", "SORTAL_CACHE")}
    run = run_python("-m", "sortal", "predict", "moved", TICKETS, HF_HUB_OFFLINE=1, **nowhere)
    assert run.out.splitlines() == expected.splitlines()


@pytest.mark.slow
def test_threads_bounds_every_pool(tiny_model):
    code = """
import atexit, os, threadpoolctl
sizes = lambda: {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
atexit.register(lambda: print(sizes(), os.environ["RAYON_NUM_THREADS"]))
import sortal.__main__
"""
    run = run_python("-c", code, "predict", tiny_model, TICKETS, "--threads=1")
    assert run.out.endswith("{1} 1\n")


@pytest.mark.slow
def test_cuda_with_no_gpu_is_a_clear_error(tiny_model):
    run = run_python(
        "-m", "sortal", "predict", tiny_model, TICKETS, "--device=cuda", CUDA_VISIBLE_DEVICES=""
    )
    assert (run.status, "--device cuda" in run.err) == (2, True)
