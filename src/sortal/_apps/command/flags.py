"""The flags that several commands share, in groups. A command takes a group as one argument."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sortal._io.defaults import ENCODER, MAX_TOKENS


def flag(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


def switch(name: str, help: str) -> Any:
    return Option(name, help=help)


def out(metavar: str, help: str) -> Any:
    return flag(metavar, help, "--output", "-o")


SavedModel = Annotated[Path, Argument(metavar="MODEL", help="A folder that --save wrote.")]
NewModel = Annotated[Path, flag("NEW_MODEL", "Where to save it. It may be MODEL itself.")]
Threads = Annotated[int | None, flag("N", "The most cores to use.  [default: all]")]
Device = Annotated[str, flag("cpu|cuda", "What the encoder runs on.")]
Seed = Annotated[int, flag("N", "Fixes every random choice.")]
NoClean = Annotated[bool, switch("--no-clean", "Keep markup, quoted replies and signatures.")]
Cluster = Annotated[str | None, flag("ADDRESS", "A Dask scheduler to run on, or `local`.")]
Gold = Annotated[str | None, flag("COLUMN", "The column of true labels.")]
Audit = Annotated[Path | None, flag("SAMPLE", "A file from `sortal sample`, filled in.")]
DateOrder = Annotated[str | None, flag("dmy|mdy|ymd", "How to read a date such as 03/04/25.")]


@dataclass(frozen=True)
class Labelling:
    label: Annotated[list[str] | None, flag("NAME", "A label. Repeat it for each.")] = None
    labels: Annotated[Path | None, flag("FILE", "Labels: YAML, JSON, CSV or a name a line.")] = None


@dataclass(frozen=True)
class Writing:
    output: Annotated[
        Path | None,
        out(
            "OUT",
            "A .csv, .tsv, .xlsx, .parquet, .json or .jsonl file. Without it, a terminal gets a "
            "short table and a pipe gets the data.",
        ),
    ] = None
    scores: Annotated[bool, switch("--scores", "Add a score:<label> column for each.")] = False
    wide: Annotated[bool, switch("--wide", "Add a 0/1 tag:<label> column for each.")] = False
    prefix: Annotated[str, flag("TEXT", "Goes before the added columns' names.")] = ""


@dataclass(frozen=True)
class Deciding:
    speed: Annotated[
        str | None,
        flag("exact|balanced|fastest", "Trade accuracy for time.  [default: exact, or as saved]"),
    ] = None
    min_confidence: Annotated[
        float | None,
        flag(
            "0..1",
            "Give no label below this. For tags it is 0.5: raise it for precision, and lower it "
            "for recall.",
        ),
    ] = None


@dataclass(frozen=True)
class Machine:
    threads: Threads = None
    device: Device = "cpu"
    no_cache: Annotated[bool, switch("--no-cache", "Keep the texts' vectors off the disk.")] = False

    def options(self) -> dict[str, Any]:
        return {"threads": self.threads, "device": self.device, "cache": not self.no_cache}


@dataclass(frozen=True)
class Encoding:
    encoder: Annotated[
        str,
        flag("NAME", "A Hugging Face name, a folder, `multilingual` or KIND:PATH."),
    ] = ENCODER
    prompt: Annotated[str | None, flag("TEXT", "Goes before every text.")] = None
    max_tokens: Annotated[
        int | None, flag("N", f"Read this much of a text.  [default: {MAX_TOKENS}]")
    ] = None
    precision: Annotated[str, flag("int8|fp32", "The encoder's arithmetic.")] = "int8"


@dataclass(frozen=True)
class Learning:
    save: Annotated[Path | None, flag("MODEL", "Save the model, for `sortal predict`.")] = None
    with_encoder: Annotated[
        bool, switch("--with-encoder", "Save the encoder inside, so that it needs no network.")
    ] = False
    method: Annotated[
        str, flag("NAME", "auto, similarity, claret-task, claret-external or claret-task-external.")
    ] = "auto"
    corpus: Annotated[Path | None, flag("FOLDER", "A corpus that `sortal index` built.")] = None
    fine_tune: Annotated[
        str | None, flag("NAME", "Train this whole transformer, such as roberta-base.")
    ] = None
    pseudo_labels: Annotated[
        Path | None, flag("FILE", "Write the texts that CLARET trained on, with their labels.")
    ] = None
    no_clean: NoClean = False
    seed: Seed = 0


@dataclass(frozen=True)
class Coding:
    """A file of predictions, and what is known about the labels in it."""

    predictions: Annotated[
        Path, Argument(metavar="PREDICTIONS", help="A file that classify, tag or predict wrote.")
    ]
    prefix: Annotated[str, flag("TEXT", "The --prefix that it was written with.")] = ""
    model: Annotated[
        Path | None, flag("FOLDER", "Its model, which knows the labels that no row got.")
    ] = None
    labels: Annotated[Path | None, flag("FILE", "Or else its labels file.")] = None


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer has to see it, with each group's flags as arguments of its own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {k: p.annotation for k, p in own.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def run(**given: Any) -> None:
        _bound_pools(given.get("threads"))
        for name, group in groups.items():
            given[name] = group(**{key: given.pop(key) for key in members[name]})
        command(**given)

    flat = [each for name in own for each in members.get(name, {name: own[name]}).values()]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


def _bound_pools(threads: int | None) -> None:
    """The numerical libraries size their pools as they are imported."""
    if threads and threads > 0 and "numpy" not in sys.modules:
        for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
            os.environ[f"{library}_NUM_THREADS"] = str(threads)
