"""What the first release offered, and what it stored. The fixtures are never regenerated."""

import inspect
import json
import pickle
from functools import reduce

import httpx
import numpy as np
import pytest
from conftest import FIXTURES, read_csv, run_python, serving
from notices import DOUBT, UNLABELLED, allows
from sorted_files import counts, reported
from typer.main import get_command

import sortal
from sortal._apps.command.commands import app
from sortal._io.messages import collecting_notices

RELEASE = FIXTURES / "release-1"
SURFACE = json.loads((RELEASE / "surface.json").read_text())
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
TEXTS = EXPECTED.pop("texts")


def opened(name, folder=RELEASE):
    path = folder / name
    return pickle.loads(path.read_bytes()) if path.is_file() else sortal.load(path)


def assert_predicts_as_released(model, name):
    assert list(model.classes_) == EXPECTED[name]["classes"]
    for speed in EXPECTED[name].keys() - {"classes"}:
        model.set_params(speed=speed)
        assert model.predict(TEXTS) == EXPECTED[name][speed]["labels"]
        scores = EXPECTED[name][speed]["scores"]
        np.testing.assert_allclose(model.predict_proba(TEXTS), scores, atol=1e-3)


def test_the_released_names_are_there():
    assert set(SURFACE["names"]) <= set(sortal.__all__)
    assert all(hasattr(sortal, name) for name in sortal.__all__)


@pytest.mark.parametrize(
    ("name", "released"), [*SURFACE["functions"].items(), *SURFACE["methods"].items()]
)
def test_the_released_arguments_are_there_in_their_order(name, released):
    parameters = inspect.signature(reduce(getattr, name.split("."), sortal)).parameters
    assert set(released) <= set(parameters)
    positional = [
        key for key, each in parameters.items() if each.kind == each.POSITIONAL_OR_KEYWORD
    ]
    positional = [key for key in positional if key != "self"]
    shared = len(set(positional) & set(released))
    assert positional[:shared] == released[:shared]


@pytest.mark.parametrize(("name", "released"), SURFACE["commands"].items())
def test_the_released_commands_and_flags_are_there(name, released):
    parameters = get_command(app).commands[name].params
    flags = {flag for each in parameters for flag in each.opts if flag.startswith("-")}
    assert {flag for flag in released if flag.startswith("-")} <= flags
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    assert len(arguments) == sum(not flag.startswith("-") for flag in released)


@pytest.mark.parametrize("name", EXPECTED)
@allows(UNLABELLED)
def test_a_released_model_predicts_as_it_did_and_again_once_saved(name, tmp_path):
    model = opened(name)
    assert_predicts_as_released(model, name)
    model.save(tmp_path / "again")
    assert_predicts_as_released(sortal.load(tmp_path / "again"), name)
    assert_predicts_as_released(pickle.loads(pickle.dumps(model)), name)


@pytest.mark.parametrize(
    "name",
    [
        "model-v2/taught.sortal",
        "model-v2/tagger.sortal",
        "model-v2/classifier.pickle",
        "model-v3/taught.sortal",
        "model-v3/tagger.sortal",
        "model-v3/finder.sortal",
    ],
)
@allows(UNLABELLED, DOUBT)
def test_each_later_format_version_predicts_as_it_did(name):
    path = FIXTURES / name
    expected = json.loads((path.parent / "expected.json").read_text())
    found = opened(name, FIXTURES).predictions(expected["texts"])
    then = expected[path.name]["exact"]
    np.testing.assert_allclose(found.scores, then.pop("scores"), atol=2e-3)
    assert {field: getattr(found, field) for field in then} == then


@pytest.mark.parametrize("name", ["taught.sortal", "classifier.pickle"])
def test_a_released_model_keeps_its_lessons_when_taught_more(name):
    model = opened(name).teach(["Hello there."], ["delivery"])
    assert model.predict(["Please hold my mail.", "Hello there."]) == ["billing", "delivery"]


def test_a_released_pickle_opens_in_a_process_that_has_not_imported_sortal():
    code = (
        "import pickle, sys; model = pickle.load(open(sys.argv[1], 'rb')); "
        "print(type(model).__name__, model.seed, model.min_keywords, model.labels[0].matches)"
    )
    assert run_python("-c", code, RELEASE / "unfitted.pickle").out == "Tagger 3 1 ('money',)\n"


def test_a_released_corpus_is_retrieved_from(tickets):
    model = sortal.Classifier(
        ["billing", "delivery"], method="claret-external", corpus=RELEASE / "corpus"
    )
    retrieved = {text for text, _ in model.fit([]).pseudo_labelled_}
    assert len(retrieved & set(tickets[0])) >= 6


def test_the_released_routes_and_fields_are_there(saved_model, tmp_path):
    with serving(saved_model, cwd=tmp_path) as address:
        for route in SURFACE["routes"]:
            method, path = route.split()
            answer = httpx.request(method, address + path, json={} if method == "POST" else None)
            assert answer.status_code == (422 if method == "POST" else 200), route
        bodies = httpx.get(f"{address}/openapi.json").json()["components"]["schemas"]
    for name, fields in SURFACE["bodies"].items():
        assert set(fields) <= set(bodies[name]["properties"]), name


SECOND = FIXTURES / "release-2"


def test_pickled_questions_answer_as_they_did_and_again_once_saved(tmp_path):
    expected = json.loads((SECOND / "expected.json").read_text())
    questions = opened("questions.pickle", SECOND)
    questions.save(tmp_path / "again")
    for each in (questions, sortal.load(tmp_path / "again")):
        assert each.columns == {"topic": ["message"], "mentions": ["message"]}
        with collecting_notices():
            found = each.predictions(expected["table"])
        for name, then in expected["answers"].items():
            assert found[name].labels == then["labels"]
            assert found[name].decided_by == then["decided_by"]
        assert found["mentions"].sentiment[2] == ["negative"]  # which that release left out

    assert opened("unfitted-questions.pickle", SECOND)["topic"].seed == 3
    columns = opened("predictions.pickle", SECOND).to_dict()
    assert columns["predicted"] == expected["answers"]["topic"]["labels"]


def test_a_file_sorted_and_audited_with_the_second_release_still_counts_and_reports(cli):
    files = [SECOND / "sorted.csv", "--audit", SECOND / "audit.csv"]
    run = cli("count", *files)
    assert sum(float(row["estimate"] or 0) for row in counts(run)) == 24
    assert "are not known" in run.err
    every = [row["message"] for row in read_csv(SECOND / "sorted.csv")]
    page = reported(cli, *files[1:], source=files[0])
    assert not any(text in page for text in every)
    page = reported(cli, *files[1:], "--column=message", source=files[0])
    assert any(text in page for text in every)
