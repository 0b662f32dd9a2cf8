"""Where a sorted file's answers came from. It travels with the file, and holds no text.

A workbook or a Parquet file has it inside. Any other has it beside it, as NAME.sortal.json.
"""

import json
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from sortal._engines.encoders import EncoderSpec
from sortal._io.files import replacing
from sortal._io.messages import InputError, notify
from sortal._io.tables import Row, Table, find_column, holds_provenance, save_rows
from sortal._io.tables.cells import as_cell
from sortal._io.tables.columns import text_of
from sortal._model import Model
from sortal._model.saved_format import fingerprint
from sortal._text.labels import Label
from sortal._text.labels.gold import as_name, as_names
from sortal._workflows.ledger import Ledger, check_digit, digest_text

SUFFIX = ".sortal.json"
_FORMAT = "sortal-provenance"
_VERSION = 1
# These say how a model is run. One that is saved with others is still the same model.
_RUNNING_OPTIONS = ("speed", "min_confidence")
_VERIFIED_ROWS = 200  # enough to tell a file's own record from another's


@dataclass(frozen=True)
class Provenance:
    """Of the answers to one question."""

    multi_label: bool
    text_columns: Sequence[str]
    labels: Sequence[Label]  # with no examples, which are texts
    encoder: EncoderSpec
    model: str  # its fingerprint
    speed: str = "exact"
    min_confidence: float | None = None
    question: str = ""  # its wording
    reliable: bool | None = None  # None if the model was never checked
    verdict: str = ""  # for a reader who runs no commands
    doubted: Sequence[str] = ()  # the keys of the labels that the verdict doubts
    doubts_sentiment: bool = False
    added: Sequence[str] = ()  # the run's columns, without their prefix
    shares: Mapping[str, float] = field(default_factory=dict)  # each label's, of the texts
    conditions: Sequence[str] = ()  # that a sample was drawn under, and its shares taken
    ledger: Ledger | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        text_columns: Sequence[str],
        speed: str = "exact",
        min_confidence: float | None = None,
        fitted_on_these: bool = False,
    ) -> Self:
        verdict = model.verdict if fitted_on_these else model.verdict.for_new_texts()
        return cls(
            multi_label=model.rule.multi_label,
            text_columns=list(text_columns),
            labels=[Label(x.name, group=x.group, other=x.other, code=x.code) for x in model.labels],
            encoder=replace(model.encoder, files=None),
            model=identify_model(model),
            speed=speed,
            min_confidence=min_confidence,
            question=model.options.get("question") or "",
            reliable=verdict.reliable if verdict.cause != "unchecked" else None,
            verdict=verdict.finding,
            doubted=list(verdict.doubted),
            doubts_sentiment=bool(verdict.sentiment),
        )

    @property
    def is_search(self) -> bool:
        return "match" in self.added

    def is_in(self, table: Table) -> bool:
        """Whether the table still has the columns that were sorted."""
        try:
            for name in self.text_columns:
                find_column(table, name, "column")
        except InputError:
            return False
        return True

    def describe_difference(self, other: Self) -> str:
        """Why the two may give one text different answers, or "" if they cannot."""
        if self.model != other.model:
            return "by different models"
        if self.speed != other.speed:
            return f"at different speeds, {self.speed} and {other.speed}"
        if self.min_confidence != other.min_confidence:
            return "with different least confidences"
        return ""


def identify_model(model: Model) -> str:
    """The student is left out: it only stands in for the encoder, and a run may have none."""
    options = {name: x for name, x in model.options.items() if name not in _RUNNING_OPTIONS}
    encoder = replace(model.encoder, files=None)
    judge = model.judge and replace(model.judge, files=None)
    bare = replace(model, student=None, options=options, encoder=encoder, judge=judge, columns=())
    return fingerprint(bare).hex()


@dataclass
class Record:
    """Of a whole file."""

    questions: dict[str, Provenance] = field(default_factory=dict)  # by their prefixes
    width: int = 0  # the number of columns that were written
    checksum: int = 0  # of every answer that was written, in any order

    def watch(self, rows: Iterable[Row], prefixes: Sequence[str]) -> Iterator[Row]:
        """Passes the rows on, and adds their answers to the checksum."""
        names = ("predicted", "match", "confidence", "sentiment")
        columns = [[prefix + name for name in names] for prefix in prefixes]
        for row in rows:
            for predicted, match, confidence, sentiment in columns:
                answer = row[predicted] if predicted in row else as_name(row.get(match)).lower()
                self.checksum += _checksum(answer, row.get(confidence), row.get(sentiment))
            yield row

    def matches(self, table: Table) -> bool:
        """Whether the table's answers are still those that were written."""
        return sum_answers(table, list(self.questions)) == self.checksum

    def to_text(self) -> str:
        questions = {prefix: _to_json(each) for prefix, each in self.questions.items()}
        stored = {
            "format": _FORMAT,
            "version": _VERSION,
            "questions": questions,
            "width": self.width,
            "checksum": self.checksum,
        }
        return json.dumps(stored, indent=1) + "\n"

    @classmethod
    def from_text(cls, text: str | bytes) -> Self:
        """An empty record if it is none, is damaged, or is from a later release."""
        try:
            stored = json.loads(text)
            if (stored["format"], stored["version"]) != (_FORMAT, _VERSION):
                return cls()
            questions = {prefix: _from_json(x) for prefix, x in stored["questions"].items()}
            return cls(questions, int(stored["width"]), int(stored["checksum"]))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return cls()


def sum_answers(table: Table, prefixes: Sequence[str]) -> int:
    record = Record()
    for _ in record.watch(table.rows(), prefixes):
        pass
    return record.checksum


def verify_provenance(table: Table, prefix: str, provenance: Provenance) -> bool:
    """Whether it is this table's, however that has been reordered, filtered or corrected.

    Another file may have taken the place of the one that it was written beside.
    """
    answers = prefix + ("match" if provenance.is_search else "predicted")
    if answers not in table.columns or provenance.ledger is None:
        return False
    ledger = provenance.ledger
    if not provenance.is_in(table):  # the texts were taken out, so only the answers can tell
        digits = {entry.check for entry in ledger.entries.values()}
        cells = (row.get(f"{prefix}confidence") for row in islice(table.rows(), _VERIFIED_ROWS))
        return all(check_digit(read_confidence(cell) or []) in {0, *digits} for cell in cells)

    def compare_rows() -> Iterator[bool]:
        for row in table.rows():
            confidence = read_confidence(row.get(f"{prefix}confidence"))
            digest = digest_text(text_of(row, provenance.text_columns))
            if not ledger.covers(digest):
                continue
            entry = ledger.entries.get(digest)
            if provenance.is_search and row.get(f"{prefix}decided_by"):  # it has no confidence
                yield entry is not None
            elif confidence:
                yield entry is not None and entry.check == check_digit(confidence)

    agree = list(islice(compare_rows(), _VERIFIED_ROWS))
    return 2 * sum(agree) >= len(agree)


def read_confidence(cell: object) -> list[float] | None:
    """None if it is no number. A spreadsheet may have saved it with a decimal comma."""
    try:
        numbers = [float(number.replace(",", ".")) for number in as_names(cell) or []]
    except ValueError:
        return None
    return numbers if all(map(math.isfinite, numbers)) else None


def _checksum(predicted: object, confidence: object, sentiment: object) -> int:
    """The same in every format: a spreadsheet writes 1.0 as 1, and may use a decimal comma."""
    if not isinstance(confidence, list):
        confidence = [confidence or ""]
    first = confidence[0] if confidence else ""
    digits = str(first).partition("|")[0].replace(",", ".").strip("0.")
    labels = as_cell(predicted) if isinstance(predicted, list) else as_name(predicted)
    answer = f"{labels.strip()} {digits} {as_cell(sentiment)}"
    return zlib.crc32(answer.encode(errors="replace")) if answer.strip() else 0


def _to_json(provenance: Provenance) -> dict[str, Any]:
    encoder = {name: x for name, x in asdict(provenance.encoder).items() if name != "files"}
    return vars(provenance) | {
        "labels": [[x.name, x.group, x.other, x.code] for x in provenance.labels],
        "encoder": encoder,
        "ledger": provenance.ledger and provenance.ledger.to_json(),
    }


def _from_json(stored: dict[str, Any]) -> Provenance:
    parsed: dict[str, Any] = {
        "labels": [
            Label(name, group=group, other=other, code=code)
            for name, group, other, code in stored["labels"]
        ],
        "text_columns": [str(name) for name in stored["text_columns"]],
        "encoder": EncoderSpec(**stored["encoder"]),
        "shares": {key: float(share) for key, share in stored["shares"].items()},
        "ledger": stored["ledger"] and Ledger.from_json(stored["ledger"]),
    }
    return Provenance(**stored | parsed)


def find_sidecar(path: Path) -> Path:
    return path.with_name(path.name + SUFFIX)


def read_record(table: Table) -> Record:
    """What lies inside the table's file or beside it. It may be that of an earlier file."""
    inside = table.provenance()
    if inside:
        return Record.from_text(inside)
    is_file = table.path.is_file() and not holds_provenance(table.path)
    return read_sidecar(find_sidecar(table.path)) if is_file else Record()


def find_provenance(table: Table) -> dict[str, Provenance]:
    """Of each question whose answers the table has, by its prefix."""
    recorded = read_record(table).questions
    return {x: each for x, each in recorded.items() if verify_provenance(table, x, each)}


def read_sidecar(path: Path) -> Record:
    try:
        return Record.from_text(path.read_bytes())
    except OSError:
        return Record()


def save_with_record(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Row],
    like: Table,
    describe: Callable[[], str],
    *,
    keep_layout: bool = False,
) -> None:
    """`describe` gives the record's text, once the last row has gone by."""
    save_rows(path, columns, rows, like, keep_layout=keep_layout, provenance=describe)
    if holds_provenance(path):
        return
    try:
        with replacing(find_sidecar(path)) as file:
            file.write(describe().encode())
    except OSError as error:
        notify(
            f"{path} is whole, but how it was sorted cannot be kept beside it: {error.strerror}."
        )
