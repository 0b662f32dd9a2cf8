"""Runs that are stopped part of the way through."""

import signal

import pytest
from conftest import read_csv, start_sortal, varied, wait_until

from sortal._engines.corpus import Corpus


@pytest.fixture
def long_file(tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(varied(["Late parcel", "Wrong bill"], 1100)))
    return tmp_path / "in.txt"


def stop_after_a_chunk(number, model, source, output):
    journal = output.with_name(f".{output.name}.resume")
    with start_sortal("predict", model, source, "-o", output, "--no-cache", "--threads=1") as run:
        wait_until(lambda: journal.exists() and journal.read_bytes().endswith(b"\n"))
        run.send_signal(number)
        assert "Traceback" not in run.stderr.read()
        assert run.wait() != 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_the_earlier_file_and_resumes(
    cli, saved_model, long_file, tmp_path, number
):
    (output := tmp_path / "out.csv").write_text("earlier")
    stop_after_a_chunk(number, saved_model, long_file, output)
    assert output.read_text() == "earlier"
    assert "Resuming" in cli("predict", saved_model, long_file, "-o", output).err
    cli("predict", saved_model, long_file, "-o", "whole.csv")
    assert read_csv(output) == read_csv("whole.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.csv", "whole.csv"]


def test_a_changed_input_starts_again(cli, saved_model, long_file, tmp_path):
    stop_after_a_chunk(signal.SIGKILL, saved_model, long_file, tmp_path / "out.csv")
    long_file.write_text("I forgot my password\n" + long_file.read_text())
    assert "Resuming" not in cli("predict", saved_model, long_file, "-o", "out.csv").err
    assert read_csv("out.csv")[0]["predicted"] == "account access"


def test_a_killed_index_resumes(cli, model, long_file, tmp_path, encoded):
    work = tmp_path / ".c.resume"
    with start_sortal("index", long_file, "-o", tmp_path / "c", "--threads=1") as run:
        wait_until(lambda: work.exists() and work.stat().st_size > 800_000)
        run.kill()
    assert not (tmp_path / "c").exists()
    assert "Resuming" in cli("index", long_file, "-o", "c").err
    corpus = Corpus(tmp_path / "c", model._model.encoder)
    assert {corpus[at] for at in range(len(corpus))} == {*long_file.read_text().splitlines()}
    assert len(encoded) <= 1100 - 512
