"""A saved set of questions, and zip files of a model or a set."""

import gc
import json
import os
import shutil
import stat
import zipfile
from pathlib import Path

import pytest
from conftest import FIXTURES, TICKETS, TOPICS, read_csv, write_csv

import sortal

TEXT = "The courier was lovely about the invoice."


def fitted(tiny, **labels):
    asked = {name: {"column": "message", "labels": each} for name, each in labels.items()}
    return sortal.Questions(asked, **tiny).fit([])


def classes(path):
    return {name: list(model.classes_) for name, model in sortal.load(path).items()}


@pytest.fixture(scope="module")
def questions(tiny):
    return fitted(tiny, topic=TOPICS, pet=["cats", "dogs"])


@pytest.fixture
def saved(cli, questions):
    questions.save("set")
    return Path("set")


def test_format_version_1_opens(cli):
    expected = json.loads((FIXTURES / "questions-v1.json").read_text())
    run = cli(
        "predict",
        FIXTURES / "questions-v1.sortal",
        write_csv("in.csv", expected["rows"]),
        "-o",
        "out.json",
    )
    assert run.status == 0, run.err
    for ours, theirs in zip(
        json.loads(Path("out.json").read_text()), expected["answers"], strict=True
    ):
        assert list(ours) == list(theirs)
        for name, value in theirs.items():
            # Every label and sentiment must be the same. A confidence may move in its second
            # decimal, since processors with VNNI and without round int8 weights differently.
            assert ours[name] == (pytest.approx(value, abs=0.02) if "confidence" in name else value)


def test_a_questions_model_is_taught_in_its_place_and_is_not_erased(cli, saved, tiny, tiny_flags):
    rows = [{"message": TEXT, "text": "Some longer notes that are not the texts.", "gold": "dogs"}]
    refused = cli("teach", "set", write_csv("lessons.csv", rows), "--save=set")
    assert (refused.status, "teach one question's model" in refused.err) == (2, True)
    assert cli("teach", "set/pet", "lessons.csv", "--save=set/pet").status == 0
    for content in ("pet: {labels: [cats, dogs]}", "topic: {labels: [billing, delivery]}"):
        Path("q.yaml").write_text(content)
        run = cli("run", "q.yaml", TICKETS, *tiny_flags, "--save=set")
        assert (run.status, run.out, "has been taught 1 text" in run.err) == (2, "", True)
    with pytest.raises(sortal.InputError, match="has been taught"):
        fitted(tiny, topic=TOPICS).save("set")
    loaded = sortal.load("set")
    loaded["topic"].teach([TEXT], ["billing"])
    loaded.save("set")
    answers = sortal.load("set").predictions([TEXT]).values()
    assert [(*x.labels, *x.decided_by) for x in answers] == [
        ("billing", "person"),
        ("dogs", "person"),
    ]


def test_a_set_is_taught_from_a_sample_with_a_gold_column_for_each_question(cli, saved):
    cli("predict", "set", TICKETS, "-o", "out.csv")
    cli("sample", "out.csv", "-n", 3, "-o", "sample.csv")
    assert (
        "no true labels under 'topic_gold'" in cli("teach", "set", "sample.csv", "--save=set").err
    )
    rows = [row | {"pet_gold": "cats"} for row in read_csv("sample.csv")]
    rows[0]["topic_gold"], rows[1]["topic_gold"], rows[2]["topic_gold"] = "billing", "", "tax"

    def taught(path):
        answers = sortal.load(path).predictions(rows).values()
        return [each.decided_by.count("person") for each in answers]

    run = cli("teach", "set", write_csv("sample.csv", rows), "--save=set")
    assert (run.status, "Question 'topic': " in run.err, taught("set")) == (2, True, [0, 0])
    assert cli("teach", "set/pet", "sample.csv", "--save=set/pet").status == 0
    rows[2]["topic_gold"] = "delivery"
    assert cli("teach", "set", write_csv("sample.csv", rows), "--save=new").status == 0
    assert (taught("set"), taught("new")) == ([0, 3], [2, 3])


def test_saving_replaces_a_set_and_nothing_else(saved, questions, tiny):
    (saved / "notes.txt").write_text("mine")
    fitted(tiny, topic=["a", "b"], mood=["glad", "sad"]).save(saved)
    assert classes(saved) == {"topic": ["a", "b"], "mood": ["glad", "sad"]}
    assert {x.name for x in saved.iterdir()} == {"manifest.json", "mood", "notes.txt", "topic"}
    (saved / "pet").write_text("mine too")
    for attempt in [
        lambda: questions.save(saved),
        lambda: questions.save(saved / "topic"),
        lambda: questions["pet"].save(saved),
    ]:
        with pytest.raises(sortal.InputError, match="exists and is not"):
            attempt()
    assert list(classes(saved)) == ["topic", "mood"]


class KilledError(BaseException):
    pass


@pytest.mark.slow
def test_a_save_that_stops_at_any_step_leaves_one_whole_set(saved, tiny, questions, monkeypatch):
    """And whichever that is can be taught, and saved over."""
    new, earlier, fsync = fitted(tiny, topic=["a", "b"], mood=["c", "d"]), classes(saved), os.fsync
    later, found = {"topic": ["a", "b"], "mood": ["c", "d"]}, []
    for steps in range(10):
        shutil.copytree(saved, path := Path(f"after-{steps}"))
        room = iter(range(steps))

        def stopping(file, room=room):
            if next(room, None) is None:
                raise KilledError
            fsync(file)

        monkeypatch.setattr(os, "fsync", stopping)
        with pytest.raises(KilledError):
            new.save(path)
        monkeypatch.setattr(os, "fsync", fsync)
        found.append(classes(path))
        topic = sortal.load(path / "topic")
        topic.teach([TEXT], [topic.classes_[0]]).save(path / "topic")
        assert sortal.load(path)["topic"].predictions([TEXT]).decided_by == ["person"]
        sortal.load(path).save(path)
        assert not [*path.glob(".incoming-*")]
    assert found == [earlier] * 5 + [later] * 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade Sortal"),
        ({"questions": [{"name": "pet", "columns": [], "extra_columns": ["x"]}]}, "Upgrade Sortal"),
        ({"questions": []}, "is damaged"),
        ({"questions": [{"name": "../set/pet", "columns": [], "extra_columns": []}]}, "is damaged"),
        ({"questions": [{"name": "pet", "columns": "a", "extra_columns": []}]}, "is damaged"),
        ({"questions": [{"name": "gone", "columns": [], "extra_columns": []}]}, "gone is not a"),
        ({"incoming": {"folder": "..", "replaces": {}}}, "is damaged"),
    ],
)
def test_an_altered_manifest_is_explained(saved, change, message):
    manifest = saved / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(sortal.InputError, match=message):
        sortal.load(saved)


@pytest.mark.parametrize("folder", ["set", "set/topic"])
@pytest.mark.parametrize("in_a_folder", [False, True])
def test_a_zip_file_runs_as_its_folder_does(cli, saved, folder, in_a_folder):
    shutil.make_archive("download", "zip", *([".", folder] if in_a_folder else [folder]))
    with zipfile.ZipFile("download.zip", "a") as archive:
        archive.writestr("__MACOSX/._manifest.json", "what a Mac adds")
    run = cli("predict", "download.zip", TICKETS)
    assert (run.status, run.out) == (0, cli("predict", folder, TICKETS).out)


@pytest.mark.slow
def test_an_encoder_inside_a_zip_file_outlives_the_unpacking(cli, tiny, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(scratch := Path("scratch").absolute()))
    scratch.mkdir()
    own = tiny | {"encoder": shutil.copytree(tiny["encoder"], "encoder"), "max_tokens": 77}
    (questions := fitted(own, topic=TOPICS)).save("set", with_encoder=True)
    shutil.make_archive("download", "zip", "set")
    expected = questions["topic"].predict_proba([TEXT])
    for folder in ("set", "encoder"):
        shutil.rmtree(folder)
    loaded = sortal.load("download.zip", cache=False)["topic"]
    gc.collect()
    assert (loaded.predict_proba([TEXT]) == expected).all()
    loaded.save("again")
    assert [*Path("again").glob("encoder-*/model.safetensors")]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"manifest.json": "{}", "../escaped": "x"}, "leads out of it"),
        ({"manifest.json": "{}", "a\\..\\..\\escaped": "x"}, "leads out of it"),
        ({"manifest.json": "{}", "C:escaped": "x"}, "leads out of it"),
        ({"manifest.json": "{}", "zeros": 101_000_000}, "more than the limit of 100 MB"),
        ({"manifest.json": "{}", "manifest.json/a": "x"}, "a file and a folder have one name"),
        ({"a/manifest.json": "{}", "b/manifest.json": "{}"}, "holds several models"),
        ({"answers.csv": "a,b"}, "it has no manifest.json"),
        ({"m/manifest.json": "{"}, "The model bad.zip is damaged"),
    ],
)
def test_a_bad_zip_file_is_refused_and_leaves_nothing(cli, monkeypatch, members, message):
    monkeypatch.setattr("tempfile.tempdir", str(Path.cwd()))
    with zipfile.ZipFile("bad.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, bytes(content) if isinstance(content, int) else content)
    run = cli("predict", "bad.zip", TICKETS)
    assert (run.status, message in run.err) == (2, True), run.err
    assert [path.name for path in Path().iterdir()] == ["bad.zip"]


def test_a_link_in_a_zip_file_is_not_followed(cli, saved):
    link = zipfile.ZipInfo("manifest.json")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile("link.zip", "w") as archive:
        archive.writestr(link, str((saved / "manifest.json").absolute()))
    assert "manifest.json is truncated or is not JSON" in cli("predict", "link.zip", TICKETS).err


def test_a_truncated_zip_file_is_named(cli, saved):
    path = Path(shutil.make_archive("download", "zip", "set"))
    path.write_bytes(path.read_bytes()[:-100])
    assert "download.zip is damaged" in cli("predict", "download.zip", TICKETS).err
