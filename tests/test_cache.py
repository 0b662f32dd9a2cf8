"""The cache saves work, and never changes or stops a run."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import copy

import pytest
from conftest import EXAMPLES, TOPICS, run_python

import sortal
from sortal._engines import cache
from sortal._engines.encoders import open_encoder, resolve

# These tests are not about how well the tiny encoder sorts.
pytestmark = pytest.mark.filterwarnings("ignore:Do not (use|rely):sortal.Notice")
TEXTS = ["A private note about a late parcel", "A private note about a wrong invoice"]


@pytest.fixture(scope="module")
def model(tiny_model):
    return sortal.load(tiny_model)


def test_other_labels_encode_no_text_again(encoded, tickets, tiny):
    sortal.classify(tickets[0], TOPICS, **tiny)
    encoded.clear()
    sortal.classify(tickets[0], ["praise", "complaint"], **tiny)
    assert encoded
    assert not set(encoded) & set(tickets[0])


@pytest.mark.parametrize("change", [{"prompt": "a: "}, {"max_tokens": 17}, {"precision": "fp32"}])
def test_other_settings_encode_again(encoded, change, tiny):
    usual = {"precision": "int8", "prompt": None, "max_tokens": None}
    for settings in (usual, usual, usual | change):
        open_encoder(resolve(tiny["encoder"], **settings), threads=1, cache=True).encode(TEXTS)
    assert encoded == TEXTS * 2


@pytest.mark.slow
def test_no_cache_stores_nothing_of_the_users(model, encoded, tiny):
    texts = ["A text that is never to be stored"]
    for _ in range(2):
        sortal.classify(texts, TOPICS, **tiny, cache=False)
    model.predict(texts)
    assert encoded.count(texts[0]) == 3
    assert sum("council voted" in text for text in encoded) == 1  # one of Sortal's own texts


def test_the_cache_holds_no_text_and_is_capped(model, empty_cache, monkeypatch, encoded):
    monkeypatch.setattr("sortal._engines.encoders.cached.MAX_VECTORS", 1)
    model.predict(TEXTS)
    model.predict(TEXTS)
    assert encoded == [*TEXTS, TEXTS[0]]
    assert b"private" not in (empty_cache / "vectors.sqlite").read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="permissions are POSIX's")
def test_the_files_are_private_in_a_folder_that_others_can_read(model, empty_cache):
    empty_cache.chmod(0o755)
    (empty_cache / "vectors.sqlite").touch(0o644)
    model.predict(TEXTS)
    cache.write_blob("graph", b"some bytes")
    cache.Store("answers", 1).write({b"key": b"row"})
    assert {path.stat().st_mode & 0o777 for path in empty_cache.iterdir()} == {0o600}


def test_a_corrupt_cache_is_replaced(model, empty_cache, encoded):
    expected = model.predict_proba(TEXTS)
    (empty_cache / "vectors.sqlite").write_bytes(b"rubbish" * 1000)
    with pytest.warns(sortal.Notice, match="cache cannot be used"):
        assert (model.predict_proba(TEXTS) == expected).all()
    model.predict(TEXTS)
    model.predict(TEXTS)
    assert encoded == TEXTS * 3


def test_damaged_entries_are_not_used(model, empty_cache):
    expected = model.predict_proba(TEXTS)
    with closing(sqlite3.connect(empty_cache / "vectors.sqlite")) as database, database:
        database.execute("UPDATE vectors SET row = zeroblob(length(row))")
    assert (model.predict_proba(TEXTS) == expected).all()
    cache.write_blob("graph", b"some bytes")
    assert cache.read_blob("graph") == b"some bytes"
    (blob,) = [path for path in empty_cache.glob("*.blob") if path.stat().st_size < 20]
    blob.write_bytes(blob.read_bytes().upper())
    assert cache.read_blob("graph") is None


@pytest.mark.parametrize(
    "pragma", ["max_page_count = 1", "query_only = ON"], ids=["full", "read-only"]
)
def test_a_cache_that_takes_nothing(model, empty_cache, monkeypatch, pragma):
    connect, expected = sqlite3.connect, copy(model).set_params(cache=False).predict(TEXTS)

    def limited(*arguments):
        database = connect(*arguments)
        database.execute(f"PRAGMA {pragma}")
        return database

    monkeypatch.setattr(sqlite3, "connect", limited)
    with pytest.warns(sortal.Notice, match="cache cannot be used"):
        assert model.predict(TEXTS) == expected


@pytest.mark.slow
def test_a_cache_folder_that_cannot_be_made_and_two_processes_on_one(tmp_path, tiny_flags):
    (tmp_path / "file").touch()

    def run(folder):
        arguments = [EXAMPLES / "tickets.csv", "--labels", EXAMPLES / "labels.yaml", *tiny_flags]
        return run_python("-m", "sortal", "classify", *arguments, SORTAL_CACHE=tmp_path / folder)

    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(run, ["shared", "shared", "file/below"]))
    assert {(run.status, run.out) for run in runs} == {(0, runs[0].out)}
    assert [run.err.count("cache cannot be used") for run in runs] == [0, 0, 1]
