"""A missing extra is named before any text is encoded, so that it costs no work."""

import sys
from pathlib import Path

import pytest
from conftest import LABELS, TICKETS

# Each extra's modules, and flags that need it.
USES = {
    "corpus": (["faiss"], []),
    "dask": (["distributed", "dask.distributed"], ["--cluster=local"]),
    "parquet": (["pyarrow", "pyarrow.parquet"], ["-o", "out.parquet"]),
    "train": (["torch", "transformers"], ["--fine-tune=tuned", "--method=claret-task"]),
}


@pytest.fixture
def commands(tiny, tiny_flags, tiny_model, cli):
    Path("questions.yaml").write_text("topic:\n  labels: [billing, delivery]")
    sorting = [TICKETS, "--labels", LABELS, *tiny_flags]
    return {
        "classify": sorting,
        "tag": sorting,
        "predict": [tiny_model, TICKETS],
        "run": ["questions.yaml", TICKETS, *tiny_flags],
        "index": [TICKETS, "--encoder", tiny["encoder"], "-o", "corpus"],
    }


@pytest.mark.parametrize(
    ("extra", "verb"),
    [
        ("corpus", "index"),
        ("dask", "predict"),
        *[("parquet", verb) for verb in ("classify", "tag", "predict", "run")],
        *[("train", verb) for verb in ("classify", "tag")],
    ],
)
def test_it_is_named_first(cli, commands, encoded, monkeypatch, extra, verb):
    modules, flags = USES[extra]
    for module in modules:
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "sortal._workflows.cluster", raising=False)
    run = cli(verb, *commands[verb], *flags)
    assert (run.status, f'pip install ".[{extra}]"' in run.err) == (2, True), run.err
    assert not encoded
