"""How a file was sorted, kept in Sortal's cache for the commands that read it afterwards.

The output may gain no column, and a file beside it would be lost at the first rename or pipe. So
the record is found by the rows themselves: it is filed under a digest of each of a few anchor
rows. Those are chosen by their results and not by their position, so a file is still recognised
once it has been converted, reordered, filtered or partly corrected. A record holds no text.
"""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any, Self

from sortal._engines.cache import Store, key_digest
from sortal._engines.encoders import EncoderSpec
from sortal._io.tables import Row, Table
from sortal._io.tables.cells import as_cell
from sortal._model import Model
from sortal._model.saved_format import fingerprint
from sortal._text.labels import Label

_ANCHORS = 200  # so that a twentieth of a large file still has ten of them
_MOST_ALIKE = 20  # anchors with one result, since a confidence of 1 says little about the model
_ENOUGH = 5  # two runs on the same texts may agree on a row or two, at a confidence of 1
_MOST_KEPT = 200_000  # a thousand runs, in about 15 MB
_MOST_ROWS = 50_000  # that anchors are chosen from, so that a large run is no slower
_MOST_COLUMNS = 300  # that are tried as the text column


@dataclass(frozen=True)
class RunRecord:
    multi_label: bool
    text_columns: Sequence[str]
    labels: Sequence[Label]  # with no examples, which are texts
    encoder: EncoderSpec
    fingerprint: str
    added: Sequence[str] = ()  # the columns that the run added, without their prefix
    question: str = ""
    reliable: bool | None = None
    verdict: str = ""  # its finding, for a reader who runs no commands

    @classmethod
    def of(cls, model: Model, text_columns: Sequence[str], added: Sequence[str] = ()) -> Self:
        return cls(
            model.rule.multi_label,
            list(text_columns),
            [Label(label.name, group=label.group, other=label.other) for label in model.labels],
            model.encoder,
            # The student only stands in for the encoder, and only a saved model has one.
            fingerprint(replace(model, student=None)).hex(),
            list(added),
            model.options.get("question") or "",
            model.verdict.reliable if model.verdict.cause != "unchecked" else None,
            model.verdict.finding,
        )

    def as_bytes(self) -> bytes:
        plain = replace(self, encoder=replace(self.encoder, files=None))
        return json.dumps(asdict(plain)).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields = json.loads(data)
        labels = [Label(**label) for label in fields["labels"]]
        return cls(**fields | {"labels": labels, "encoder": EncoderSpec(**fields["encoder"])})


def essence(cell: object) -> str:
    """What is left of a text after any spreadsheet has saved it."""
    return "".join(filter(str.isalnum, as_cell(cell)[:5000])).casefold()[:200].lstrip("0")


def _result(predicted: object, confidence: object) -> str:
    """The same in every format: a spreadsheet writes 1.0 as 1, and may use a decimal comma."""
    first = as_cell(confidence).partition("|")[0].replace(",", ".")
    return first and f"{as_cell(predicted).strip()} {first.removesuffix('.0')}"


class _Anchors:
    """The rows whose results have the lowest checksums."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns, self._bar, self._left = columns, 2**32, _MOST_ROWS
        self._keys: dict[tuple[int, int], list[bytes]] = {}
        self._seen: Counter[int] = Counter()

    def add(self, results: Iterable[tuple[Row, Any, Any]]) -> None:
        """Each is a row, with its cells of `predicted` and `confidence`."""
        for row, predicted, confidence in islice(results, self._left):
            self._left -= 1
            result = _result(predicted, confidence)
            number = zlib.crc32(result.encode(errors="replace"))
            if result and number < self._bar and self._seen[number] < _MOST_ALIKE:
                self._seen[number] += 1
                cells = ((name, result, essence(row.get(name))) for name in self._columns)
                self._keys[number, self._seen[number]] = [*map(key_digest, cells)]
                if len(self._keys) > _ANCHORS:
                    del self._keys[max(self._keys)]
                    self._bar = max(self._keys)[0]

    def by_column(self) -> list[list[bytes]]:
        """For each column, what the rows are filed under if it holds their texts."""
        return [[*{*keys}] for keys in zip(*self._keys.values(), strict=True)]


class Recorder:
    """Watches one model's results go by, and files its record at the end."""

    def __init__(
        self, model: Model, table: Table, text_columns: Sequence[str], added: Sequence[str]
    ) -> None:
        """`added` are the run's columns, without their prefix."""
        self._model, self._text_columns, self._added = model, text_columns, added
        self._anchors = _Anchors([outer_column(table, text_columns[0])])

    def add(self, rows: Sequence[Row], columns: Sequence[Sequence[Any]]) -> None:
        """`columns` are the cells that the rows gain, in step with `added`."""
        results = (columns[self._added.index(name)] for name in ("predicted", "confidence"))
        self._anchors.add(zip(rows, *results, strict=True))

    def keep(self) -> None:
        data = RunRecord.of(self._model, self._text_columns, self._added).as_bytes()
        for keys in self._anchors.by_column():
            Store("runs", _MOST_KEPT).write(
                dict.fromkeys(keys, name := key_digest(data)) | {name: data}
            )


def outer_column(table: Table, column: str) -> str:
    """The table's own column, where `column` is a path inside one, such as data.text."""
    holders = (name for name in table.columns if column.startswith(f"{name}."))
    return column if column in table.columns else next(holders, column)


def recall(table: Table, prefix: str) -> RunRecord | None:
    """The record of the run that wrote these columns, if it was on this machine."""
    anchors, store = _Anchors(table.columns[:_MOST_COLUMNS]), Store("runs", _MOST_KEPT)
    predicted, confidence = f"{prefix}predicted", f"{prefix}confidence"
    anchors.add((row, row.get(predicted), row.get(confidence)) for row in table.rows())
    votes = [
        (count / min(_ENOUGH, len(keys) / 2), name)
        for keys in anchors.by_column()
        for name, count in Counter(store.read(keys).values()).items()
    ]
    support, name = max(votes, default=(0, b""))
    with suppress(KeyError, TypeError, ValueError):  # it is another version's, or was dropped
        return RunRecord.from_bytes(store.read([name])[name]) if support >= 1 else None
    return None
