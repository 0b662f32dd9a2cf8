"""What a run's summary needs, gathered chunk by chunk in flat memory."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

from sortal._model.predictor import Results

_TYPICAL, _SHOWN_CHARACTERS = 2, 300
_MOST_TAGGED, _TAGGED_CHARACTERS = 2000, 1000  # of the texts that keywords are suggested from


@dataclass
class Digest:
    rows: int = 0
    unlabelled: int = 0
    sizes: Counter[str] = field(default_factory=Counter)
    typical: dict[str, list[Any]] = field(default_factory=dict)  # (confidence, text), best first
    tagged: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, results: Results, *, multi_label: bool) -> Self:
        rows = zip(results.labels, results.confidence, results.texts, strict=True)
        digest = cls(len(results.texts), sum(not cell for cell in results.labels))
        members: dict[str, list[tuple[float, Any]]] = {}
        for given, confidence, text in rows:
            if multi_label and text:
                digest.tagged[text[:_TAGGED_CHARACTERS]] = given or []
                for key, number in zip(given or [], confidence or [], strict=True):
                    members.setdefault(key, []).append((number, text))
            elif given:
                members.setdefault(given, []).append((confidence, text))
        for key, pairs in members.items():
            digest.sizes[key], digest.typical[key] = len(pairs), _surest(pairs)
        return digest

    def add(self, other: Self) -> None:
        self.rows += other.rows
        self.unlabelled += other.unlabelled
        self.sizes.update(other.sizes)
        for key, pairs in other.typical.items():
            self.typical[key] = _surest([*self.typical.get(key, []), *map(tuple, pairs)])
        self.tagged.update(islice(other.tagged.items(), _MOST_TAGGED - len(self.tagged)))


def _surest(pairs: list[Any]) -> list[Any]:
    best = sorted(set(pairs), reverse=True)[:_TYPICAL]
    return [(confidence, text[:_SHOWN_CHARACTERS]) for confidence, text in best]
