"""Two writers at once, and writing over what is already there. Nothing may be lost."""

import copy
import io
import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import TICKETS, TOPICS, read_csv, start_sortal, wait_until, write_csv

import sortal
from sortal._apps.command.terminal import prepare_streams
from sortal._io.locks import writing_alone
from sortal._io.messages import collecting_notices
from sortal._io.tables import read_table, save_rows

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
FORK = multiprocessing.get_context("fork")
NEW = [f"A new text, number {at}." for at in range(8)]
TWO = ["--label=billing", "--label=delivery"]


def classes(saved):
    """Of a model, or of each model of a set."""
    models = saved.values() if isinstance(saved, sortal.Questions) else [saved]
    return tuple(tuple(model.classes_) for model in models)


def taught(path, texts=NEW):
    with collecting_notices():  # the tiny encoder earns a poor verdict
        return sortal.load(path).predictions(texts).decided_by.count("person")


def lessons_file(path, texts):
    return write_csv(path, [{"text": text, "gold": "billing"} for text in texts])


@pytest.mark.slow
@pytest.mark.parametrize("is_set", [False, True])
def test_twenty_races_of_two_saves_each_leave_one_whole_model(tiny, tmp_path, is_set):
    """In the even races the folder is new. A reader looks on all the while."""

    def fitted(labels):
        asked = {"a": {"labels": labels}, "b": {"labels": [*labels, "birds"]}}
        return (
            sortal.Questions(asked, **tiny) if is_set else sortal.Classifier(labels, **tiny)
        ).fit([])

    def save(saved, path, start):
        start.wait()
        saved.save(path)

    rivals = [fitted(["cats", "dogs"]), fitted(["bills", "parcels"])]
    whole = {*map(classes, rivals)}
    for race in range(20):
        path, start = tmp_path / f"m{race // 2}", FORK.Barrier(2)
        writers = [FORK.Process(target=save, args=(each, path, start)) for each in rivals]
        for writer in writers:
            writer.start()
        while any(writer.is_alive() for writer in writers):
            assert not path.exists() or classes(sortal.load(path)) in whole
            writers[0].join(0.01)
        assert [writer.exitcode for writer in writers] == [0, 0]
        assert classes(sortal.load(path)) in whole
        assert sum(x.is_file() for x in path.rglob("*")) == (5 if is_set else 2)
    assert len([*tmp_path.iterdir()]) == 10


@pytest.mark.filterwarnings("ignore:Do not (use|rely):sortal.Notice")
def test_eight_lessons_from_four_threads_are_all_kept(tiny_model):
    model, start, earlier = sortal.load(tiny_model), threading.Barrier(4), sys.getswitchinterval()

    def teach(texts):
        start.wait()
        for text in texts:
            model.teach([text], ["billing"])

    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(teach, [NEW[at::4] for at in range(4)]))
    finally:
        sys.setswitchinterval(earlier)
    assert model.predictions(NEW).decided_by == ["person"] * 8


@pytest.mark.slow
def test_two_teach_commands_at_once_keep_both_sides_lessons(tiny_model, tmp_path):
    sortal.load(tiny_model).save(path := tmp_path / "m")
    files = [lessons_file(tmp_path / f"{at}.csv", NEW[at::2]) for at in range(2)]
    with writing_alone(path, wait=True):  # so that both have started before either can finish
        runs = [start_sortal("teach", path, file, "--save", path) for file in files]
        for run in runs:
            wait_for_lock(run)
    for run in runs:
        assert "Taught 4 rows" in run.communicate()[1]
    assert taught(path) == 8


def wait_for_lock(run):
    """Until it has got as far as importing the lock, and has stopped working."""
    import psutil

    process = psutil.Process(run.pid)
    while process.cpu_percent(0.3) > 10 or process.cpu_times().user < 0.3:
        assert run.poll() is None


def test_of_two_programs_that_teach_one_model_the_second_to_save_is_refused(tiny_model, tmp_path):
    first, second = (sortal.load(tiny_model).teach([text], ["billing"]) for text in NEW[:2])
    first.save(tmp_path / "m")
    with pytest.raises(sortal.InputError, match="taught 1 text that saving over it would erase"):
        second.save(tmp_path / "m")
    assert taught(tmp_path / "m", NEW[:1]) == 1
    copy.copy(first).teach(NEW[1:2], ["billing"]).save(tmp_path / "m")
    assert taught(tmp_path / "m") == 2


@pytest.mark.parametrize("verb", ["classify", pytest.param("tag", marks=pytest.mark.slow)])
def test_fitting_again_does_not_erase_lessons(cli, tiny_flags, encoded, verb):
    command = [verb, TICKETS, *TWO, *tiny_flags, "--no-cache", "--save=m"]
    assert cli(*command).status == cli(*command).status == 0
    assert cli("teach", "m", lessons_file("l.csv", NEW), "--save=m").status == 0
    encoded.clear()
    run = cli(*command)
    assert (run.status, encoded, "has been taught 8 texts" in run.err) == (2, [], True)
    assert taught("m") == 8


def test_a_labels_own_examples_do_not_stop_a_new_fit(tiny, tmp_path):
    labels = [sortal.Label("billing", examples=["Charged twice."]), "delivery"]
    sortal.Classifier(labels, **tiny).fit([]).save(tmp_path / "m")
    sortal.Classifier(TOPICS, **tiny).fit([]).save(tmp_path / "m")
    assert list(sortal.load(tmp_path / "m").classes_) == TOPICS


@pytest.mark.parametrize("verb", ["predict", "classify", "run"])
def test_an_output_replaces_no_filled_sample_and_no_part_of_a_model(
    cli, tiny_model, tiny_flags, verb
):
    sortal.load(tiny_model).save("m")
    Path("q.yaml").write_text("a: {labels: [billing, delivery]}")
    cli("predict", "m", TICKETS, "-o", "out.csv")
    cli("sample", "out.csv", "-n", 5, "-o", "sample.csv")
    write_csv("filled.csv", [row | {"gold": "billing"} for row in read_csv("sample.csv")])
    Path("link.json").symlink_to("m/manifest.json")
    command = {"predict": ["m", TICKETS], "run": ["q.yaml", TICKETS, *tiny_flags]}.get(
        verb, [TICKETS, *TWO, *tiny_flags]
    )
    for path, message in [
        ("filled.csv", "a sample with labels filled in"),
        ("m/manifest.json", "part of a saved model"),
        ("link.json", "part of a saved model"),
    ]:
        before, run = Path(path).read_bytes(), cli(verb, *command, "-o", path)
        assert (run.status, message in run.err, Path(path).read_bytes()) == (2, True, before)
    assert cli(verb, *command, "-o", "out.csv").status == 0


def test_a_second_run_for_one_output_is_refused(cli, tiny_model, monkeypatch):
    from sortal._model.predictor import SPEEDS, Predictor
    from sortal._workflows.inputs import InputFile
    from sortal._workflows.sorting import Output, sort

    started, refused, batch = threading.Event(), threading.Event(), Predictor.batch

    def held_up(self, cells):
        started.set()
        assert refused.wait(120)
        return batch(self, cells)

    monkeypatch.setitem(SPEEDS, "exact", 10)
    monkeypatch.setattr(Predictor, "batch", held_up)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(
            sort, sortal.load(tiny_model), InputFile(TICKETS, ["message"]), Output(Path("a.csv"))
        )
        wait_until(lambda: started.is_set() or first.done())
        assert started.is_set(), first.exception()
        second = cli("predict", tiny_model, TICKETS, "-o", Path("a.csv").absolute())
        refused.set()
        assert first.result().size == 60
    assert (second.status, "Another run is writing" in second.err) == (2, True)
    assert len(read_csv("a.csv")) == 60
    assert {path.name for path in Path().iterdir()} == {"a.csv", "a.csv.sortal.json"}


def test_an_output_that_is_open_in_excel_is_refused_first(cli, tiny_model, encoded, monkeypatch):
    """Windows refuses to open such a file for writing."""

    def open_unless_held(path, mode="r", *others, **options):
        if path.name == "out.xlsx" and mode != "rb":
            raise PermissionError(13, "Permission denied")
        return usual(path, mode, *others, **options)

    usual = Path.open
    Path("out.xlsx").touch()
    monkeypatch.setattr(Path, "open", open_unless_held)
    run = cli("predict", tiny_model, TICKETS, "-o", "out.xlsx")
    assert (run.status, "Close out.xlsx" in run.err, encoded) == (2, True, [])


def test_results_are_kept_if_the_output_is_opened_during_the_run(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    table = read_table(TICKETS)
    with pytest.raises(sortal.InputError, match=r"results are in out \(2\)\.csv\. Close out\.csv"):
        save_rows(tmp_path / "out.csv", table.columns, table.rows(), table)
    assert read_csv(tmp_path / "out (2).csv") == read_csv(TICKETS)


def test_output_that_windows_redirects_loses_no_letter(monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    prepare_streams()
    print("доставка ≥ 5", end="", flush=True)
    assert sys.stdout.buffer.getvalue().decode() == "доставка ≥ 5"
