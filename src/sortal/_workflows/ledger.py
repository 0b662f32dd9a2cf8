"""What a model answered for each text of a file, kept under a digest of the text.

It shows that a record belongs to the file that it lies beside, which rows a person has changed
since, and what the model had said of an audit's rows. It holds no text.
"""

import base64
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

# Of a larger file, a random part is kept, so that the record stays small enough for a workbook.
_MOST_TEXTS = 5000
# Taught texts are kept besides. With those above, every answer's number fits in two bytes.
_MOST_TAUGHT = 50_000
_READ_CHARACTERS = 1000  # of each text, since a spreadsheet cuts a very long cell
_SPACE = bytes(range(33))
_PACKED = np.dtype([("text", "<u4"), ("answer", "<u2"), ("check", "u1"), ("taught", "u1")])


class Entry(NamedTuple):
    labels: tuple[str, ...]  # their keys
    check: int  # a check digit of the confidence, which another model would not give
    is_taught: bool  # whether a person had given the answer


def digest_text(text: str) -> int:
    """The same after any spreadsheet has saved it, which may change spaces and guard formulas."""
    data = text[: 2 * _READ_CHARACTERS].encode(errors="replace").translate(None, _SPACE)
    return zlib.crc32(data.lstrip(b"'0")[:_READ_CHARACTERS])


def check_digit(confidence: Sequence[float]) -> int:
    return round(round(max(confidence, default=0), 4) * 10_000) % 251


@dataclass
class Ledger:
    entries: dict[int, Entry] = field(default_factory=dict)
    limit: int = 2**32  # a text whose digest is not below this was left out, unless it was taught
    _taught: int = 0

    def covers(self, digest: int) -> bool:
        """Whether such a text would be here, had the model sorted it."""
        return digest < self.limit

    def add(self, texts: Iterable[str], answers: Iterable[tuple[Any, Any, str | None]]) -> None:
        """Each answer is a list of labels, a list of confidences, and who decided."""
        for text, (labels, confidence, decided_by) in zip(texts, answers, strict=True):
            digest = digest_text(text)
            is_taught = decided_by == "person" and self._taught < _MOST_TAUGHT
            if decided_by and digest not in self.entries and (is_taught or self.covers(digest)):
                self.entries[digest] = Entry(tuple(labels), check_digit(confidence), is_taught)
                self._taught += is_taught
        while len(self.entries) - self._taught > _MOST_TEXTS:
            self.limit //= 2
            self.entries = {
                digest: entry
                for digest, entry in self.entries.items()
                if entry.is_taught or self.covers(digest)
            }

    def to_json(self) -> dict[str, Any]:
        answers: dict[tuple[str, ...], int] = {}
        packed = [
            (digest, answers.setdefault(entry.labels, len(answers)), entry.check, entry.is_taught)
            for digest, entry in sorted(self.entries.items())
        ]
        texts = base64.b64encode(np.array(packed, _PACKED).tobytes()).decode()
        return {"limit": self.limit, "answers": list(answers), "texts": texts}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        answers = [tuple(map(str, labels)) for labels in stored["answers"]]
        packed = np.frombuffer(base64.b64decode(stored["texts"]), _PACKED).tolist()
        entries = {
            digest: Entry(answers[answer], check, bool(is_taught))
            for digest, answer, check, is_taught in packed
        }
        return cls(entries, int(stored["limit"]))
