"""The flags that several commands share, in groups. A command takes a group as one argument."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sortal._io.defaults import ENCODER, MAX_TOKENS

if TYPE_CHECKING:
    from sortal import Label
    from sortal._workflows.sorting import Output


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


@dataclass(frozen=True)
class Labelling:
    label: Annotated[list[str] | None, flag("NAME", "A label. Repeat it for each.")] = None
    labels: Annotated[Path | None, flag("FILE", "Labels: YAML, JSON, CSV or a name a line.")] = None

    def chosen(self) -> "list[Label]":
        from sortal._workflows.options import chosen_labels

        return chosen_labels(self.label, self.labels)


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
    explain: Annotated[
        bool, switch("--explain", "Add who decided each row, and the words that earned each tag.")
    ] = False
    keep_layout: Annotated[
        bool, switch("--keep-layout", "Write the results into a copy of the input.")
    ] = False
    codes: Annotated[bool, switch("--codes", "Add each label's code, from a codebook.")] = False

    def where(self) -> "Output":
        from sortal._workflows.sorting import Output

        stream = None if self.output or sys.stdout.isatty() else sys.stdout.buffer
        added = (self.prefix, self.scores, self.wide, self.explain, self.keep_layout, self.codes)
        return Output(self.output, stream, *added)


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

    def options(self) -> dict[str, Any]:
        return _given(self)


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
        str | None,
        flag(
            "NAME",
            "A Hugging Face name, a folder, `multilingual` or KIND:PATH.  "
            f"[default: {ENCODER}, or `multilingual` if the texts need it]",
        ),
    ] = None
    prompt: Annotated[str | None, flag("TEXT", "Goes before every text.")] = None
    max_tokens: Annotated[
        int | None, flag("N", f"Read this much of a text.  [default: {MAX_TOKENS}]")
    ] = None
    precision: Annotated[str, flag("int8|fp32", "The encoder's arithmetic.")] = "int8"

    def options(self) -> dict[str, Any]:
        return _given(self)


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

    def options(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("method", "corpus", "fine_tune", "seed")}
        return own | {"clean": not self.no_clean}


@dataclass(frozen=True)
class TeacherOptions:
    teacher: Annotated[
        str | None,
        flag(
            "auto|none|local|URL",
            "Who is asked about a few rows: the local judge, or a chat endpoint such as "
            "http://127.0.0.1:11434/v1.  [default: auto when fitting, and otherwise none]",
        ),
    ] = None
    teacher_model: Annotated[
        str | None, flag("NAME", "The endpoint's model, or another local judge.")
    ] = None
    budget: Annotated[int | None, flag("N", "The most texts that the teacher is asked about.")] = (
        None
    )
    agreement: Annotated[
        float | None,
        flag(
            "0..1",
            "Ask as little as gives this agreement with the teacher, over all rows. For a rare "
            "label, a no on every row can meet it.",
        ),
    ] = None
    question: Annotated[str | None, flag("TEXT", "What is being asked, in words.")] = None

    def options(self) -> dict[str, Any]:
        return _given(self)


def _given(group: object) -> dict[str, Any]:
    """The library's keywords for the flags that have a value."""
    return {name: value for name, value in vars(group).items() if value is not None}


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer has to see it, with each group's flags as arguments of its own."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        _bound_pools(given.get("threads"))
        _called(command, given)

    flat = _flags_of(command)
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


def _flags_of(taker: Any) -> list[inspect.Parameter]:
    return [
        flag
        for each in inspect.signature(taker).parameters.values()
        for flag in (_flags_of(each.annotation) if is_dataclass(each.annotation) else [each])
    ]


def _called(taker: Any, given: dict[str, Any]) -> Any:
    """A command or a group, called with its own flags, and with its groups built from theirs."""
    return taker(
        **{
            name: _called(each.annotation, given) if is_dataclass(each.annotation) else given[name]
            for name, each in inspect.signature(taker).parameters.items()
        }
    )


def _bound_pools(threads: int | None) -> None:
    """The numerical libraries size their pools as they are imported."""
    if threads and threads > 0 and "numpy" not in sys.modules:
        for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
            os.environ[f"{library}_NUM_THREADS"] = str(threads)
