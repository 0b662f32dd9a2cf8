"""Runs that are stopped part of the way through."""

import signal
from pathlib import Path

import pytest
from conftest import read_csv, run_python, varied

import sortal
from sortal._engines.corpus import Corpus
from sortal._engines.encoders.engine import OnnxEncoder

TEXTS = varied(["Late parcel", "Wrong invoice"], 1100)
# The command, which sends itself a signal once it comes to encode the last of the texts.
STOPPING = f"""
import os, sys
from sortal._apps.command import main
from sortal._engines.encoders.engine import OnnxEncoder
number, encode = int(sys.argv.pop(1)), OnnxEncoder.encode
def stopping(self, texts):
    if {TEXTS[-1]!r} in texts:
        os.kill(os.getpid(), number)
    return encode(self, texts)
OnnxEncoder.encode = stopping
main()
"""


@pytest.fixture(autouse=True)
def _long_file(cli):
    Path("in.txt").write_text("\n".join(TEXTS))


@pytest.fixture
def stopped(cli, monkeypatch):
    """Runs the command here, until Ctrl-C is pressed as it comes to the last of the texts."""
    encode = OnnxEncoder.encode

    def stopping(self, texts):
        if TEXTS[-1] in texts:
            raise KeyboardInterrupt
        return encode(self, texts)

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(OnnxEncoder, "encode", stopping)
            assert cli(*arguments, "--no-cache").status not in (0, 2)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_the_earlier_file_and_resumes(cli, tiny_model, number):
    Path("out.csv").write_text("earlier")
    command = ["predict", tiny_model, "in.txt", "--no-cache", "-o"]
    run = run_python("-c", STOPPING, int(number), *command, "out.csv")
    assert (run.status != 0, "Traceback" in run.err) == (True, False)
    assert Path("out.csv").read_text() == "earlier"
    assert "Resuming: 1,024 rows" in cli(*command, "out.csv").err
    cli(*command, "whole.csv")
    assert read_csv("out.csv") == read_csv("whole.csv")
    names = {path.name.removesuffix(".sortal.json") for path in Path().iterdir()}
    assert names == {"in.txt", "out.csv", "whole.csv"}


def test_a_changed_input_starts_again(cli, stopped, tiny_model, tickets):
    stopped("predict", tiny_model, "in.txt", "-o", "out.csv")
    assert Path(".out.csv.resume").exists()
    Path("in.txt").write_text("\n".join([tickets[0][0], *TEXTS]))
    assert "Resuming" not in cli("predict", tiny_model, "in.txt", "-o", "out.csv").err
    assert read_csv("out.csv")[0]["predicted"] == tickets[1][0]


def test_the_resume_file_of_tags_holds_no_text(cli, stopped, tiny):
    sortal.Tagger(["parcel", "invoice"], **tiny).fit([]).save("m")
    stopped("predict", "m", "in.txt", "-o", "out.csv")
    kept = Path(".out.csv.resume").read_text()
    assert "parcel" in kept
    assert not any(words in kept for words in ("Late", "Wrong", "Ref"))
    resumed, whole = (cli("predict", "m", "in.txt", "-o", name) for name in ("out.csv", "all.csv"))
    assert read_csv("out.csv") == read_csv("all.csv")
    assert "Resuming" in resumed.err
    assert resumed.err.partition("\nlabel")[2] == whole.err.partition("\nlabel")[2].replace(
        "all.csv", "out.csv"
    )


@pytest.mark.slow
def test_a_killed_index_resumes(cli, tiny, tiny_model, encoded):
    command = ["index", "in.txt", "-o", "c", "--encoder", tiny["encoder"]]
    assert run_python("-c", STOPPING, int(signal.SIGKILL), *command).status == -signal.SIGKILL
    assert not Path("c").exists()
    assert "Resuming" in cli(*command).err
    corpus = Corpus(Path("c"), sortal.load(tiny_model).model_.encoder)
    assert {corpus[at] for at in range(len(corpus))} == {*TEXTS}
    assert len({*encoded} & {*TEXTS}) <= 1100 - 512
