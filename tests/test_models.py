"""Saving and loading."""

import errno
import json
import os
import shutil

import numpy as np
import pytest
from conftest import EXAMPLES, FIXTURES, TOPICS, run_python
from hypothesis import assume, given
from hypothesis import strategies as st

import sortal


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "tickets.sortal")
    return tmp_path / "tickets.sortal"


def test_a_moved_model_gives_the_same_scores_in_a_new_process(tickets, tmp_path):
    model = sortal.Classifier(EXAMPLES / "labels.yaml", max_tokens=16, prompt="passage: ")
    model.fit(tickets[0]).save(tmp_path / "here")
    shutil.move(tmp_path / "here", tmp_path / "there")
    code = (
        "import sortal, sys; model = sortal.load(sys.argv[1], cache=False); "
        "print(model.predict_proba(sys.argv[2:]).tolist())"
    )
    run = run_python("-c", code, tmp_path / "there", *tickets[0])
    np.testing.assert_allclose(json.loads(run.out), model.predict_proba(tickets[0]), atol=1e-12)


@pytest.mark.parametrize("speed", ["exact", "fastest"])
@pytest.mark.parametrize("kind", ["classifier", "tagger"])
def test_format_version_1_opens(kind, speed):
    model = sortal.load(FIXTURES / f"{kind}-v1.sortal", speed=speed)
    expected = json.loads((FIXTURES / f"{kind}-v1.json").read_text())
    assert list(model.classes_) == expected["classes"]
    np.testing.assert_allclose(model.predict_proba(expected["texts"]), expected[speed], atol=1e-3)
    assert model.teach(["Hello there."], ["billing"]).predict_proba(["Hello there."])[0, 1] == 1


@given(st.data())
def test_any_change_to_a_manifest_gives_a_result_or_status_2(cli, tmp_path, data):
    shutil.copytree(FIXTURES / "classifier-v1.sortal", tmp_path / "m", dirs_exist_ok=True)
    manifest = json.loads((tmp_path / "m/manifest.json").read_text())
    parent = manifest
    while True:
        key = data.draw(
            st.sampled_from(list(parent if isinstance(parent, dict) else range(len(parent))))
        )
        if not (parent[key] and isinstance(parent[key], dict | list)) or data.draw(st.booleans()):
            break
        parent = parent[key]
    assume(key not in ("id", "revision"))  # another encoder would be looked for on the network
    parent[key] = data.draw(st.sampled_from([None, -1, 1.5, "x", [], {}, [[]], True]))
    content = data.draw(st.just(json.dumps(manifest).encode()) | st.binary())
    (tmp_path / "m/manifest.json").write_bytes(content)
    (tmp_path / "in.txt").write_text("Where is my parcel?")
    assert cli("predict", "m", "in.txt").status in (0, 2)


def test_a_model_holds_no_texts_and_no_pickle(saved, tickets):
    assert sorted(path.suffix for path in saved.iterdir()) == [".json", ".safetensors"]
    content = b"".join(path.read_bytes() for path in saved.iterdir())
    assert not any(text.encode() in content for text in tickets[0])


@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors"])
def test_a_truncated_file_is_named(saved, pattern):
    (path,) = saved.glob(pattern)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(sortal.InputError, match=f"{path.name} is truncated"):
        sortal.load(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2, which is newer"),
        ({"format": "x"}, "another program's"),
        ({"kind": "x"}, "unknown kind"),
        ({"arrays": "../x"}, "damaged"),
        ({"labels": [{"name": "a"}]}, "damaged"),
        ({"parts": []}, "damaged"),
    ],
)
def test_an_altered_manifest_is_explained(saved, change, message):
    manifest = saved / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(sortal.InputError, match=message):
        sortal.load(saved)


def test_saving_replaces_a_model_and_nothing_else(model, saved, tmp_path):
    (saved / "notes.txt").write_text("mine")
    sortal.Classifier(["cats", "dogs"]).fit([]).save(saved)
    assert list(sortal.load(saved).classes_) == ["cats", "dogs"]
    assert len(list(saved.iterdir())) == 3
    for path in (tmp_path, saved / "notes.txt"):
        with pytest.raises(sortal.InputError, match="not a Sortal model"):
            model.save(path)
    assert (saved / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("whole_files", [0, 1])
def test_a_full_disk_leaves_the_earlier_model(saved, monkeypatch, whole_files):
    new = sortal.Classifier(["cats", "dogs"]).fit([])
    for path in (saved, saved.with_name("new.sortal")):
        room = iter(range(whole_files))

        def fsync(_, room=room):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="space"):
            new.save(path)
    assert list(sortal.load(saved).classes_) == TOPICS
    assert list(saved.parent.iterdir()) == [saved]


def test_a_kill_before_the_last_step_leaves_the_earlier_model(saved):
    code = """
import os, sys, sortal
model = sortal.Classifier(["cats", "dogs"]).fit([])
replace = os.replace
os.replace = lambda a, b: os.kill(os.getpid(), 9) if "manifest" in str(b) else replace(a, b)
model.save(sys.argv[1])
"""
    assert run_python("-c", code, saved).status == -9
    assert list(sortal.load(saved).classes_) == TOPICS
