"""The flags that several commands share, in groups. A command takes a group as one argument."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sortal._io.defaults import ENCODER, MAX_TOKENS

if TYPE_CHECKING:
    from sortal import Label
    from sortal._workflows.inputs import InputFile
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
INPUT_HELP = "CSV, TSV, a workbook, Parquet, JSON, JSONL, a text a line, a folder, or - for a pipe."
Input = Annotated[Path, Argument(metavar="INPUT", help=INPUT_HELP)]
Log = Annotated[
    Path | None, flag("FILE", "A .jsonl file to add the teacher's answers to, for `sortal teach`.")
]
Save = Annotated[Path | None, flag("MODEL", "Save the model, for `sortal predict`.")]
WithEncoder = Annotated[
    bool, switch("--with-encoder", "Save the encoder inside, so that it needs no network.")
]
Corpus = Annotated[Path | None, flag("FOLDER", "A corpus that `sortal index` built.")]
Prefix = Annotated[str, flag("TEXT", "Goes before the added columns' names.")]
KeepLayout = Annotated[bool, switch("--keep-layout", "Write the results into a copy of the input.")]
TeacherModel = Annotated[str | None, flag("NAME", "The endpoint's model, or another local judge.")]
EndpointModel = Annotated[str | None, flag("NAME", "The endpoint's model.")]
Question = Annotated[str | None, flag("TEXT", "What is being asked, in words.")]
Budget = Annotated[int | None, flag("N", "The most texts that the teacher is asked about.")]


@dataclass(frozen=True)
class Reading:
    column: Annotated[list[str] | None, flag("NAME", "The text column. Repeat to join.")] = None
    sheet: Annotated[str | None, flag("NAME", "The sheet of a workbook.")] = None
    encoding: Annotated[str | None, flag("NAME", "Such as cp1251.  [default: found]")] = None
    header_row: Annotated[
        int | None, flag("N", "The row that names the columns, or 0 for none.  [default: found]")
    ] = None

    def open(self, path: Path) -> "InputFile":
        from sortal._workflows.inputs import InputFile

        return InputFile(path, self.column or (), self.sheet, self.encoding, self.header_row)


@dataclass(frozen=True)
class Labelling:
    label: Annotated[list[str] | None, flag("NAME", "A label. Repeat it for each.")] = None
    labels: Annotated[Path | None, flag("FILE", "Labels: YAML, JSON, CSV or a name a line.")] = None

    def read(self) -> "list[Label]":
        from sortal._workflows.options import read_labels

        return read_labels(self.label, self.labels)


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
    prefix: Prefix = ""
    explain: Annotated[
        bool, switch("--explain", "Add who decided each row, and the words that earned each tag.")
    ] = False
    keep_layout: KeepLayout = False
    codes: Annotated[bool, switch("--codes", "Add each label's code, from a codebook.")] = False

    def to_output(self) -> "Output":
        from sortal._workflows.sorting import Output

        stream = None if self.output or sys.stdout.isatty() else sys.stdout.buffer
        return Output(
            self.output,
            stream,
            prefix=self.prefix,
            scores=self.scores,
            wide=self.wide,
            explain=self.explain,
            keep_layout=self.keep_layout,
            codes=self.codes,
        )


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
        return _collect_given(self)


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
        return _collect_given(self)


@dataclass(frozen=True)
class Learning:
    save: Save = None
    with_encoder: WithEncoder = False
    method: Annotated[
        str, flag("NAME", "auto, similarity, claret-task, claret-external or claret-task-external.")
    ] = "auto"
    corpus: Corpus = None
    fine_tune: Annotated[
        str | None, flag("NAME", "Train this whole transformer, such as roberta-base.")
    ] = None
    pseudo_labels: Annotated[
        Path | None, flag("FILE", "Write the texts that CLARET trained on, with their labels.")
    ] = None
    no_clean: NoClean = False
    seed: Seed = 0

    def options(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "corpus": self.corpus,
            "fine_tune": self.fine_tune,
            "clean": not self.no_clean,
            "seed": self.seed,
        }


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
    teacher_model: TeacherModel = None
    budget: Budget = None
    agreement: Annotated[
        float | None,
        flag(
            "0..1",
            "Ask as little as gives this agreement with the teacher, over all rows. For a rare "
            "label, a no on every row can meet it.",
        ),
    ] = None
    question: Question = None

    def options(self) -> dict[str, Any]:
        return _collect_given(self)


def _collect_given(group: object) -> dict[str, Any]:
    """The library's keywords for the flags that have a value."""
    return {name: value for name, value in vars(group).items() if value is not None}
