"""Saving and loading."""

import errno
import json
import os
import pickle
import shutil

import numpy as np
import pytest
from conftest import FIXTURES, LABELS, TOPICS, run_python
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from notices import DOUBT, allows

import sortal


@pytest.fixture(scope="module")
def untaught(tiny, tickets):
    return sortal.Classifier(TOPICS, **tiny).fit(tickets[0])


@pytest.fixture
def saved(untaught, tmp_path):
    untaught.save(tmp_path / "tickets.sortal")
    return tmp_path / "tickets.sortal"


@pytest.mark.slow
@allows("The text was cut", DOUBT)
def test_a_moved_model_gives_the_same_scores_in_a_new_process(tiny, tickets, tmp_path):
    model = sortal.Classifier(LABELS, max_tokens=16, prompt="passage: ", **tiny)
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


@settings(max_examples=60)
@given(st.data())
def test_a_changed_manifest_gives_an_answer_or_is_blamed(cli, tiny_model, tmp_path, data):
    shutil.copytree(tiny_model, tmp_path / "m", dirs_exist_ok=True)
    (tmp_path / "in.jsonl").write_text('{"text": "Where is my parcel?"}')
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
    (tmp_path / "m/manifest.json").write_text(json.dumps(manifest))
    run = cli("predict", "m", "in.jsonl")
    if run.status == 0:
        assert 0 <= run.records[0]["confidence"] <= 1
    else:
        assert (run.status, run.out, "Error: " in run.err) == (2, "", True)


@pytest.mark.parametrize(
    "rewrite",
    [
        json.dumps,
        lambda manifest: json.dumps(manifest, sort_keys=True, indent=8).replace("\n", "\r\n"),
        lambda manifest: "\ufeff" + json.dumps(manifest),
        lambda manifest: json.dumps(manifest | {"note": "Fitted in May."}),
        lambda manifest: json.dumps(manifest | {"parts": manifest["parts"][::-1]}),
    ],
)
@allows(DOUBT)
def test_a_harmless_change_to_a_manifest_changes_nothing(saved, untaught, tickets, rewrite):
    manifest = saved / "manifest.json"
    manifest.write_text(rewrite(json.loads(manifest.read_text())), "utf-8")
    assert (
        sortal.load(saved).predict_proba(tickets[0]) == untaught.predict_proba(tickets[0])
    ).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.update(version=manifest["version"] + 1),
        lambda manifest: manifest.update(kind="ranker"),
        lambda manifest: manifest["options"].update(novelty=1),
        lambda manifest: manifest["labels"][0].update(novelty=1),
        lambda manifest: manifest["parts"][0].update(novelty=1),
        lambda manifest: manifest["parts"].append({"role": "novelty", "type": "novelty"}),
        lambda manifest: manifest["parts"].append(manifest["parts"][0] | {"role": "novelty"}),
    ],
    ids=["version", "kind", "option", "label", "field", "type", "role"],
)
def test_what_only_a_newer_release_knows_asks_for_an_upgrade(saved, change):
    change(manifest := json.loads((saved / "manifest.json").read_text()))
    (saved / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(sortal.InputError, match="Upgrade Sortal") as error:
        sortal.load(saved)
    assert "damaged" not in str(error.value).replace(str(saved), "")


def test_a_model_cannot_name_an_endpoint(saved):
    manifest = json.loads((saved / "manifest.json").read_text())
    manifest["options"]["teacher"] = "http://127.0.0.1:1/v1"
    (saved / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(sortal.InputError, match="an option that it cannot have"):
        sortal.load(saved)


@pytest.mark.parametrize("kind", [sortal.Classifier, sortal.Tagger])
@allows(DOUBT)
def test_a_pickle_holds_the_saved_format_and_no_text_or_url(kind, tiny, tickets, tmp_path):
    texts, truth = tickets
    model = kind(TOPICS, method="claret-task", **tiny).fit(texts).teach(texts[:4], truth[:4])
    assert model.pseudo_labelled_
    content = pickle.dumps(model.set_params(teacher="http://127.0.0.1:1/v1"))
    assert not any(x.encode() in content for x in ["127.0.0.1", "sortal._", *texts])
    model.save(tmp_path / "m")
    assert next((tmp_path / "m").glob("*.safetensors")).read_bytes() in content
    assert (pickle.loads(content).predict_proba(texts) == model.predict_proba(texts)).all()
    with pytest.warns(sortal.Notice, match="holds no URL"):
        assert b"127.0.0.1" not in pickle.dumps(kind(TOPICS, teacher="http://127.0.0.1:1/v1"))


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
        ({"format": "x"}, "another program's"),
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


def test_saving_replaces_a_model_and_nothing_else(untaught, tiny, saved, tmp_path):
    (saved / "notes.txt").write_text("mine")
    sortal.Classifier(["cats", "dogs"], **tiny).fit([]).save(saved)
    assert list(sortal.load(saved).classes_) == ["cats", "dogs"]
    assert len(list(saved.iterdir())) == 3
    for path in (tmp_path, saved / "notes.txt"):
        with pytest.raises(sortal.InputError, match="not a Sortal model"):
            untaught.save(path)
    assert (saved / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("whole_files", [0, 1])
def test_a_full_disk_leaves_the_earlier_model(tiny, saved, monkeypatch, whole_files):
    new = sortal.Classifier(["cats", "dogs"], **tiny).fit([])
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


@pytest.mark.slow
def test_a_kill_before_the_last_step_leaves_the_earlier_model(tiny, saved):
    code = """
import os, sys, sortal
model = sortal.Classifier(["cats", "dogs"], encoder=sys.argv[2], teacher="none").fit([])
replace = os.replace
os.replace = lambda a, b: os.kill(os.getpid(), 9) if "manifest" in str(b) else replace(a, b)
model.save(sys.argv[1])
"""
    assert run_python("-c", code, saved, tiny["encoder"]).status == -9
    assert list(sortal.load(saved).classes_) == TOPICS
